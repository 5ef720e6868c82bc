//! How an item's parameters change with the brand: each is rebranded or is `'static`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Error, GenericParam, Generics, Ident, Lifetime, Type, TypeParam, TypeParamBound,
    WherePredicate, parse_quote,
};

pub struct Branded {
    pub brand: Lifetime,
    /// The parameters of the impl.
    pub parameters: Vec<GenericParam>,
    /// Its `where` clause.
    pub predicates: Vec<TokenStream>,
    /// The item's arguments but for its lifetime: each `[traced] []` or `[] [fixed]`.
    pub rebranded: Vec<TokenStream>,
    pub traced_parameters: Vec<Ident>,
}

impl Branded {
    pub fn new(generics: &Generics) -> syn::Result<Self> {
        let mut lifetimes = generics.lifetimes();
        let declared = lifetimes.next().map(|parameter| parameter.lifetime.clone());
        if let Some(second) = lifetimes.next() {
            let why = "a traced type has at most one lifetime, the brand of its pointers";
            return Err(Error::new_spanned(second, why));
        }
        let is_branded = declared.is_some();
        let brand = declared.unwrap_or_else(|| parse_quote!('__gc));
        let mut this = Self {
            parameters: if is_branded { Vec::new() } else { vec![parse_quote!(#brand)] },
            predicates: predicates(generics).map(ToTokens::to_token_stream).collect(),
            rebranded: Vec::new(),
            traced_parameters: Vec::new(),
            brand,
        };
        for mut parameter in generics.params.iter().cloned() {
            this.rebranded.extend(match &mut parameter {
                GenericParam::Lifetime(_) => None,
                GenericParam::Const(constant) => {
                    constant.default = None;
                    let name = &constant.ident;
                    Some(quote!([] [#name]))
                }
                GenericParam::Type(ty) => {
                    ty.default = None;
                    let name = &ty.ident;
                    if is_static(ty, generics) {
                        Some(quote!([] [#name]))
                    } else {
                        this.traced_parameters.push(name.clone());
                        Some(quote!([#name] []))
                    }
                }
            });
            this.parameters.push(parameter);
        }
        Ok(this)
    }
}

fn predicates(generics: &Generics) -> impl Iterator<Item = &WherePredicate> {
    generics.where_clause.iter().flat_map(|clause| &clause.predicates)
}

fn is_static(parameter: &TypeParam, generics: &Generics) -> bool {
    let in_where_clause = predicates(generics).filter_map(|predicate| {
        let WherePredicate::Type(predicate) = predicate else { return None };
        let Type::Path(bounded) = &predicate.bounded_ty else { return None };
        bounded.path.is_ident(&parameter.ident).then_some(&predicate.bounds)
    });
    (parameter.bounds.iter().chain(in_where_clause.flatten()))
        .any(|bound| matches!(bound, TypeParamBound::Lifetime(life) if life.ident == "static"))
}
