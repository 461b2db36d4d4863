//! Turns what bindgen made of one release into the types that we promise.

use anyhow::{Context, Result, bail, ensure};
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, ReturnType, Type, TypeFnPtr, parse_quote};

use super::model::{Meaning, Model, name_of, number, resolve};
use crate::recipe::{Module, Retype, matches};

pub(super) fn apply(model: &mut Model, module: &Module) -> Result<()> {
    for (export, name) in &module.rename {
        if let Some(entry) = model.shift_remove(export) {
            model.insert(name.clone(), entry);
        }
    }
    model.retain(|name, _| !matches(&module.drop, name));
    reject_long_double(model)?;
    flatten_anonymous(model, module)?;
    let enums = model.iter().filter(|(_, entry)| matches!(entry.meaning, Meaning::Newtype(_)));
    let enums: Vec<_> = enums.map(|(name, _)| name.clone()).collect();
    let is_enum = |ty: &Type| name_of(ty).is_some_and(|name| enums.contains(&name));
    for (name, entry) in model.iter_mut() {
        match &mut entry.meaning {
            // C leaves an enum's integer to the compiler, and MSVC picks another than GCC.
            Meaning::Newtype(inner) if name_of(inner).is_some_and(|it| it == "c_int" || it == "c_uint") => {
                *inner = parse_quote!(i32);
            }
            Meaning::Alias(inner) if module.statuses.contains(name) && !is_enum(inner) => {
                entry.meaning = Meaning::Newtype(inner.clone());
            }
            Meaning::Function(function) => {
                module.retype.iter().for_each(|rule| retype(name, function, rule));
                name_parameters(name, function, module);
            }
            _ => {}
        }
    }
    if let Some(abi) = &module.abi {
        set_abi(model, abi);
    }
    follow_functions(model);
    wrap_constants(model)?;
    remove_stray_aliases(model);
    Ok(())
}

/// bindgen writes `long double` as `u128`, which is passed in other registers.
fn reject_long_double(model: &Model) -> Result<()> {
    for (name, entry) in model {
        ensure!(
            !super::union::show(&entry.meaning)
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|it| it == "u128"),
            "{name} has a `long double` or an `__int128`, which cannot be bound. Leave it out with `drop`"
        );
    }
    Ok(())
}

fn retype(name: &str, function: &mut TypeFnPtr, rule: &Retype) {
    if !matches(&rule.functions, name) {
        return;
    }
    let replace = |ty: &mut Type| {
        let ty = match ty {
            Type::Ptr(pointer) => &mut *pointer.elem,
            _ => ty,
        };
        if name_of(ty).is_some_and(|name| name == rule.from) {
            let to = format_ident!("{}", rule.to);
            *ty = parse_quote!(#to);
        }
    };
    for input in &mut function.inputs {
        if input.name.as_ref().is_some_and(|(name, _)| matches(&rule.at, &name.to_string())) {
            replace(&mut input.ty);
        }
    }
    if let ReturnType::Type(_, ty) = &mut function.output
        && matches(&rule.at, "return")
    {
        replace(ty);
    }
}

fn name_parameters(name: &str, function: &mut TypeFnPtr, module: &Module) {
    let Some((_, names)) = module.parameters.iter().find(|(pattern, _)| matches(pattern, name)) else {
        return;
    };
    for (input, name) in function.inputs.iter_mut().zip(names) {
        input.name = Some((format_ident!("{name}"), Default::default()));
    }
}

/// bindgen's own override does not reach callbacks.
fn set_abi(model: &mut Model, abi: &str) {
    struct SetAbi<'a>(&'a str);
    impl VisitMut for SetAbi<'_> {
        fn visit_type_fn_ptr_mut(&mut self, function: &mut TypeFnPtr) {
            let abi = self.0;
            function.abi = Some(parse_quote!(extern #abi));
            visit_mut::visit_type_fn_ptr_mut(self, function);
        }
    }
    model.values_mut().for_each(|entry| entry.meaning.visit(&mut SetAbi(abi)));
}

/// Gives the typedef of a pointer to one function, `name_fn`, that function's final signature.
fn follow_functions(model: &mut Model) {
    for index in 0..model.len() {
        let Some((name, entry)) = model.get_index(index) else { continue };
        if let Meaning::Function(function) = entry.meaning.clone()
            && let Some(typedef) = model.get_mut(&format!("{name}_fn"))
        {
            typedef.meaning = Meaning::Alias(parse_quote!(Option<#function>));
        }
    }
}

/// Writes each constant of a newtype as `Newtype(value)`.
fn wrap_constants(model: &mut Model) -> Result<()> {
    for index in 0..model.len() {
        let Meaning::Constant(ty, value) = &model[index].meaning else { continue };
        let Some(name) = name_of(ty).map(|name| resolve(model, name)) else { continue };
        if let Some(Meaning::Newtype(inner)) = model.get(&name).map(|entry| &entry.meaning) {
            let number = match number(value).parse::<u32>() {
                // An enumerator such as 0xffffffff keeps its bits.
                Ok(bits) if **inner == parse_quote!(i32) => bits.cast_signed().to_string(),
                _ => number(value),
            };
            let number: Expr = syn::parse_str(&number)?;
            let name = format_ident!("{name}");
            model[index].meaning = Meaning::Constant(parse_quote!(#name), parse_quote!(#name(#number)));
        }
    }
    Ok(())
}

/// Removes aliases of a type to itself, which `typedef enum x x` leaves.
fn remove_stray_aliases(model: &mut Model) {
    model.retain(
        |name, entry| !matches!(&entry.meaning, Meaning::Alias(ty) if name_of(ty).as_ref() == Some(name)),
    );
}

/// Rust has no anonymous members, and bindgen's names for them change with the header. The
/// anonymous unions here are other views of their first member, so that alone is kept.
fn flatten_anonymous(model: &mut Model, module: &Module) -> Result<()> {
    let is_anonymous =
        |field: &syn::Field| name_of(&field.ty).is_some_and(|name| name.contains("_bindgen_ty_"));
    let originals = model.clone();
    model.retain(|name, _| !name.contains("_bindgen_ty_"));
    for (name, entry) in model.iter_mut() {
        let Meaning::Record(item) = &mut entry.meaning else { continue };
        let (attrs, fields): (_, Vec<_>) = match &**item {
            Item::Union(it) if it.fields.named.iter().any(is_anonymous) => {
                let first = &it.fields.named[0];
                ensure!(!is_anonymous(first), "{name} starts with an anonymous member");
                (&it.attrs, vec![first.clone()])
            }
            Item::Struct(it) if it.fields.iter().any(is_anonymous) => {
                let first_member = |field: &syn::Field| {
                    let inner = name_of(&field.ty).and_then(|name| originals.get(&name));
                    match inner.map(|entry| &entry.meaning) {
                        Some(Meaning::Record(item)) => match &**item {
                            Item::Union(it) => it.fields.named.first().cloned().context("an empty union"),
                            _ => bail!("{name} has an anonymous struct"),
                        },
                        _ => bail!("{name} has an anonymous enum"),
                    }
                };
                let flat = |field: &syn::Field| {
                    if is_anonymous(field) { first_member(field) } else { Ok(field.clone()) }
                };
                (&it.attrs, it.fields.iter().map(flat).collect::<Result<_>>()?)
            }
            _ => continue,
        };
        ensure!(
            matches(&module.first_member, name),
            "{name} has a union of which only the first member would be bound. Allow that with `first_member`"
        );
        let reprs = attrs.iter().filter(|attr| attr.path().is_ident("repr"));
        let name = format_ident!("{name}");
        **item = parse_quote!(#(#reprs)* #[derive(Debug, Copy, Clone)] pub struct #name { #(#fields),* });
    }
    Ok(())
}
