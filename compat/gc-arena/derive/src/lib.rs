//! The macros of the gc-arena facade.

mod collect;
mod options;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::{Lifetime, Type, parse_macro_input, parse_quote, visit_mut::VisitMut};

synstructure::decl_derive! {
    [Collect, attributes(collect)] =>
    /// Implements `Collect`, and gives profilers the names of the fields.
    ///
    /// | `#[collect(…)]` | On | Effect |
    /// |---|---|---|
    /// | `no_drop` | the type | Traces every field. The type must not implement `Drop` |
    /// | `unsafe_drop` | the type | Allows a `Drop`, which must not follow any `Gc` |
    /// | `require_static` | the type, or a field | Traces nothing there, and requires `'static` |
    /// | `bound = "where …"` | the type | Replaces the `Collect` bounds on its type parameters |
    ///
    /// The type needs exactly one of the first three.
    collect::derive
}

/// Replaces each `'_` in a type with `'__gc`, for `Rootable!`.
#[doc(hidden)]
#[proc_macro]
pub fn __brand(input: TokenStream) -> TokenStream {
    struct Brand;
    impl VisitMut for Brand {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = parse_quote!('__gc);
            }
        }
    }
    let mut root = parse_macro_input!(input as Type);
    Brand.visit_type_mut(&mut root);
    root.into_token_stream().into()
}
