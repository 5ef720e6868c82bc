//! `#[derive(Trace)]`. Use it through `kernel-gc`, which documents it.
//!
//! This crate only takes the item apart. `kernel_gc::__impl_trace!` writes the `unsafe impl` and
//! its checks with `$crate` paths, which a user's crate cannot redirect.

#![forbid(unsafe_code)]

mod attributes;
mod generics;

use attributes::{FieldOptions, TypeOptions};
use generics::Branded;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, Type, ext::IdentExt, parse_macro_input};

/// Implements `Trace` for a struct or an enum.
#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(item: &DeriveInput) -> syn::Result<TokenStream> {
    let TypeOptions { krate, describe } = TypeOptions::parse(&item.attrs)?;
    let Branded { brand, parameters, predicates, rebranded, traced_parameters } =
        Branded::new(&item.generics)?;
    let branded = item.generics.lifetimes().next().map(|_| quote!('__of));
    let mut traced = Vec::new();
    let arms = match &item.data {
        Data::Struct(data) => vec![arm(&quote!(Self), &data.fields, &mut traced)?],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let name = &variant.ident;
                arm(&quote!(Self::#name), &variant.fields, &mut traced)
            })
            .collect::<syn::Result<_>>()?,
        Data::Union(data) => {
            let why = "a union cannot derive `Trace`: nothing says which field is in use";
            return Err(Error::new(data.union_token.span, why));
        }
    };
    let name = &item.ident;
    let (_, arguments, _) = item.generics.split_for_impl();
    let describe = describe.then(|| quote!(describe));
    Ok(quote! {
        #krate::__impl_trace! {
            unsafe,
            brand: #brand,
            parameters: [#(#parameters),*],
            predicates: [#(#predicates),*],
            this: #name #arguments,
            rebranded: <'__of> #name [#branded] [#(#rebranded)*],
            traced_parameters: [#(#traced_parameters)*],
            traced: [#(#traced),*],
            options: [#describe],
            #(#arms)*
        }
    })
}

/// One variant: a pattern that names every field, then what to do with each. The types of those
/// that are traced join `traced`.
fn arm(path: &TokenStream, fields: &Fields, traced: &mut Vec<Type>) -> syn::Result<TokenStream> {
    let mut bindings = Vec::new();
    let mut steps = Vec::new();
    for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let options = FieldOptions::parse(&field.attrs)?;
        let binding = format_ident!("__field{index}");
        let name = options.name.or_else(|| Some(field.ident.as_ref()?.unraw().to_string()));
        traced.extend((!options.skip).then(|| field.ty.clone()));
        bindings.push(quote!(#member: ref #binding));
        steps.push(match name {
            _ if options.skip => quote!((skip #binding)),
            Some(name) => quote!((named #name #binding)),
            None => quote!((unnamed #binding)),
        });
    }
    Ok(quote!(arm: #path { #(#bindings),* } => [#(#steps)*]))
}
