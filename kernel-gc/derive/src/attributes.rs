//! The options inside `#[trace(...)]`.

use syn::{Attribute, LitStr, Path, meta::ParseNestedMeta, parse_quote};

pub struct TypeOptions {
    pub krate: Path,
    pub describe: bool,
}

impl TypeOptions {
    pub fn parse(attributes: &[Attribute]) -> syn::Result<Self> {
        let mut options = Self { krate: parse_quote!(::kernel_gc), describe: false };
        each_option(attributes, |option| {
            if option.path.is_ident("describe") {
                options.describe = true;
            } else if option.path.is_ident("crate") {
                options.krate = option.value()?.parse()?;
            } else {
                return Err(option.error("a type takes `describe` or `crate = path`"));
            }
            Ok(())
        })?;
        Ok(options)
    }
}

#[derive(Default)]
pub struct FieldOptions {
    pub skip: bool,
    pub name: Option<String>,
}

impl FieldOptions {
    pub fn parse(attributes: &[Attribute]) -> syn::Result<Self> {
        let mut options = Self::default();
        each_option(attributes, |option| {
            if option.path.is_ident("skip") {
                options.skip = true;
            } else if option.path.is_ident("name") {
                options.name = Some(option.value()?.parse::<LitStr>()?.value());
            } else {
                return Err(option.error("a field takes `skip` or `name = \"...\"`"));
            }
            Ok(())
        })?;
        Ok(options)
    }
}

fn each_option(
    attributes: &[Attribute],
    mut visit: impl FnMut(ParseNestedMeta) -> syn::Result<()>,
) -> syn::Result<()> {
    (attributes.iter())
        .filter(|attribute| attribute.path().is_ident("trace"))
        .try_for_each(|attribute| attribute.parse_nested_meta(&mut visit))
}
