//! Turns the layouts that clang computed into one compile-time assertion for each type.

use anyhow::Result;
use quote::{ToTokens, format_ident, quote};
use regex::Regex;
use syn::{Item, parse_quote};

use super::model::{Meaning, Model};
use super::run::Target;

pub(super) fn attach(model: &mut Model, bindgen_output: &syn::File, target: Target) -> Result<()> {
    // bindgen writes each fact as `["Size of T"][size_of::<T>() - 8usize]`.
    let fact = Regex::new(r#""(Size|Alignment|Offset) of (?:field: )?(\w+)(?:::(\w+))?"[^"]*?- (\d+)usize"#)?;
    let condition = match target {
        Target::Wide => quote!(target_pointer_width = "64"),
        Target::Narrow => quote!(target_arch = "arm"),
    };
    let checks =
        bindgen_output.items.iter().filter(|item| matches!(item, Item::Const(it) if it.ident == "_"));
    for check in checks {
        let text = check.to_token_stream().to_string();
        let Some(name) = fact.captures(&text).map(|found| found[2].to_owned()) else { continue };
        let Some(entry) = model.get_mut(&name) else { continue };
        let Meaning::Record(record) = &entry.meaning else { continue };
        let fields: Vec<_> = match &**record {
            Item::Struct(it) => it.fields.iter().filter_map(|field| field.ident.clone()).collect(),
            _ => Vec::new(),
        };
        let ty = format_ident!("{name}");
        let mut facts = Vec::new();
        for found in fact.captures_iter(&text) {
            let number: syn::LitInt = syn::parse_str(&found[4])?;
            facts.extend(match (&found[1], found.get(3)) {
                ("Size", _) => Some(quote!(size_of::<#ty>() == #number)),
                ("Alignment", _) => Some(quote!(align_of::<#ty>() == #number)),
                (_, field) => (fields.iter())
                    .find(|kept| field.is_some_and(|field| *kept == field.as_str()))
                    .map(|field| quote!(offset_of!(#ty, #field) == #number)),
            });
        }
        entry.checks.push(parse_quote!(#[cfg(#condition)] const _: () = { #(assert!(#facts);)* };));
    }
    Ok(())
}
