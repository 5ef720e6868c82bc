//! The `#[collect(…)]` attributes.

use syn::{Attribute, Error, Field, Ident, LitStr, Result, WhereClause, WherePredicate};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    RequireStatic,
    NoDrop,
    UnsafeDrop,
}

pub struct Options {
    pub mode: Mode,
    pub bound: Option<Vec<WherePredicate>>,
}

const MODES: &str = "`no_drop`, `require_static` or `unsafe_drop`";

fn only_attribute(attributes: &[Attribute]) -> Result<Option<&Attribute>> {
    let mut ours = attributes.iter().filter(|attribute| attribute.path().is_ident("collect"));
    match (ours.next(), ours.next()) {
        (_, Some(second)) => Err(Error::new_spanned(second, "write only one `#[collect(…)]`")),
        (first, None) => Ok(first),
    }
}

impl Options {
    pub fn of_type(name: &Ident, attributes: &[Attribute]) -> Result<Self> {
        let (mut mode, mut bound) = (None, None);
        if let Some(attribute) = only_attribute(attributes)? {
            attribute.parse_nested_meta(|option| {
                let word = option.path.require_ident()?.to_string();
                let repeated = match word.as_str() {
                    "require_static" => mode.replace(Mode::RequireStatic).is_some(),
                    "no_drop" => mode.replace(Mode::NoDrop).is_some(),
                    "unsafe_drop" => mode.replace(Mode::UnsafeDrop).is_some(),
                    "bound" => {
                        let text: LitStr = option.value()?.parse()?;
                        let clause: Option<WhereClause> = text.parse().map_err(|_| {
                            Error::new_spanned(&text, "a bound is empty, or a `where` clause")
                        })?;
                        let predicates = clause.into_iter().flat_map(|clause| clause.predicates);
                        bound.replace(predicates.collect()).is_some()
                    }
                    _ => return Err(option.error(format!("expected `bound`, {MODES}"))),
                };
                if repeated {
                    Err(option.error("give one mode, and at most one `bound`"))
                } else {
                    Ok(())
                }
            })?;
        }
        let missing = || Error::new_spanned(name, format!("add `#[collect(…)]` with {MODES}"));
        Ok(Self { mode: mode.ok_or_else(missing)?, bound })
    }
}

/// Whether a field has `#[collect(require_static)]`.
pub fn is_static(field: &Field) -> Result<bool> {
    let Some(attribute) = only_attribute(&field.attrs)? else { return Ok(false) };
    match attribute.parse_args::<Ident>() {
        Ok(word) if word == "require_static" => Ok(true),
        _ => Err(Error::new_spanned(attribute, "a field takes only `#[collect(require_static)]`")),
    }
}

pub fn refuse_on_variant(attributes: &[Attribute]) -> Result<()> {
    only_attribute(attributes)?.map_or(Ok(()), |attribute| {
        Err(Error::new_spanned(attribute, "`#[collect(…)]` goes on the enum or on a field"))
    })
}
