//! `#[derive(Collect)]`.

use crate::options::{Mode, Options, is_static, refuse_on_variant};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Data, Ident, Result, ext::IdentExt, parse_quote, spanned::Spanned};
use synstructure::{AddBounds, Structure};

pub fn derive(mut item: Structure) -> Result<TokenStream> {
    let ast = item.ast();
    let Options { mode, bound } = Options::of_type(&ast.ident, &ast.attrs)?;
    if let Data::Enum(data) = &ast.data {
        data.variants.iter().try_for_each(|variant| refuse_on_variant(&variant.attrs))?;
    }
    item.add_bounds(AddBounds::None);
    if mode == Mode::RequireStatic {
        return Ok(item.gen_impl(quote! {
            #[automatically_derived]
            gen unsafe impl gc_arena::Collect for @Self where Self: 'static {
                #[inline]
                fn needs_trace() -> bool { false }
            }
        }));
    }
    let no_drop = (mode == Mode::NoDrop).then(|| {
        item.gen_impl(quote!(gen impl gc_arena::__private::MustNotImplementDrop for @Self {}))
    });

    let fields: Vec<_> = item.variants().iter().flat_map(|variant| variant.ast().fields).collect();
    for field in fields {
        if is_static(field)? {
            let ty = &field.ty;
            item.add_where_predicate(parse_quote!(#ty: 'static));
        }
    }
    item.filter(|field| matches!(is_static(field.ast()), Ok(false)));
    if bound.is_none() {
        item.add_bounds(AddBounds::Generics);
    }
    for predicate in bound.into_iter().flatten() {
        item.add_where_predicate(predicate);
    }

    let needs_trace = item.variants().iter().flat_map(|variant| variant.bindings()).map(|field| {
        let ty = &field.ast().ty;
        // Asking a `Vec<Self>` would ask `Self` again, for ever.
        if mentions(ty.to_token_stream(), &ast.ident) {
            return quote!(true);
        }
        quote_spanned!(ty.span()=> <#ty as gc_arena::Collect>::needs_trace())
    });
    let collection = quote!(__collection);
    let arms = item.each(|field| {
        let at = field.ast().ty.span();
        match field.ast().ident.as_ref().map(|name| name.unraw().to_string()) {
            Some(name) => quote_spanned!(at=> #collection.__field(#name, #field)),
            None => quote_spanned!(at=> gc_arena::Collect::trace(#field, #collection)),
        }
    });
    let collect = item.gen_impl(quote! {
        #[automatically_derived]
        gen unsafe impl gc_arena::Collect for @Self {
            #[inline]
            fn needs_trace() -> bool { false #(|| #needs_trace)* }

            #[inline]
            fn trace(&self, #collection: &gc_arena::Collection) { match *self { #arms } }
        }
    });
    Ok(quote!(#collect #no_drop))
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == *name || word == "Self",
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
