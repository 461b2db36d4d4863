//! Writes a model as Rust.

use anyhow::Result;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::{Attribute, TypeFnPtr};

use super::model::{Entry, Meaning, Model, constants_of};
use super::{docs, traits};
use crate::output::BANNER;
use crate::recipe::{Module, Recipe, matches};

struct Function<'a> {
    name: Ident,
    signature: &'a TypeFnPtr,
    doc: &'a [Attribute],
    cfg: Option<TokenStream>,
}

pub(super) fn file(model: &Model, recipe: &Recipe, module: &Module) -> Result<String> {
    let imports = module.imports.iter().map(|path| syn::parse_str(path));
    let imports = imports.collect::<Result<Vec<syn::UseTree>, _>>()?;
    let mut declarations = Vec::new();
    let mut functions = Vec::new();
    for (name, entry) in model {
        let cfg = cfg(module, entry);
        let items = syn::parse2::<syn::File>(declaration(model, recipe, module, name, entry)?)?.items;
        declarations.extend(items.iter().map(|item| quote!(#cfg #item)));
        if let Meaning::Function(signature) = &entry.meaning {
            functions.push(Function { name: format_ident!("{name}"), signature, doc: &entry.doc, cfg });
        }
    }
    let (extensions, exports): (Vec<_>, Vec<_>) =
        functions.into_iter().partition(|function| matches(&module.extensions, &function.name.to_string()));
    let library = syn::parse_str(module.library.as_deref().unwrap_or("crate::LIBRARY"))?;
    let exports = symbols(&exports, &library, module);
    let extensions = module.extensions.as_ref().map(|_| extension_table(&extensions));
    let roots = recipe.machine.iter().flat_map(|machine| &machine.root_variables);
    let file = quote! {
        use core::ffi::*;
        use core::mem::offset_of;
        #(use #imports;)*
        #(#declarations)*
        pub(crate) const ROOT_VARIABLES: &[&str] = &[#(#roots),*];
        #exports
        #extensions
    };
    // Inside `assert!`, prettyplease prints bare tokens.
    let text = prettyplease::unparse(&syn::parse2(file)?).replace(":: < ", "::<").replace(" > ()", ">()");
    Ok(format!("{BANNER}\n{text}"))
}

/// The attribute for what only the recipe's feature brings.
fn cfg(module: &Module, entry: &Entry) -> Option<TokenStream> {
    let feature = &module.feature.as_ref().filter(|_| entry.needs_feature)?.name;
    Some(quote!(#[cfg(feature = #feature)]))
}

fn declaration(
    model: &Model,
    recipe: &Recipe,
    module: &Module,
    name: &String,
    entry: &Entry,
) -> Result<TokenStream> {
    let ident = format_ident!("{name}");
    Ok(match &entry.meaning {
        Meaning::Constant(ty, value) => quote!(pub const #ident: #ty = #value;),
        Meaning::Alias(ty) => {
            let doc = docs::of_alias(model, name, ty);
            quote!(#(#doc)* pub type #ident = #ty;)
        }
        Meaning::Newtype(inner) => {
            let is_status = module.statuses.contains(name);
            let doc = docs::of_newtype(model, name, is_status);
            let must_use =
                is_status.then(|| quote!(#[must_use = "this status may be a failure: call `.ok()?` on it"]));
            let names = names(model, module, &ident);
            let status = is_status.then(|| traits::status(&ident, &recipe.name));
            quote! {
                #(#doc)*
                #must_use
                #[repr(transparent)]
                #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
                pub struct #ident(pub #inner);
                #names
                #status
            }
        }
        Meaning::Record(item) => {
            let layouts = entry.layouts.iter().map(|layout| layout.to_assertions(&ident));
            let default = (!entry.meaning.is_opaque()).then(|| traits::zeroed(&ident));
            let complex =
                matches(&module.complex, name).then(|| traits::complex(&ident, item)).transpose()?;
            quote!(#item #(#layouts)* #default #complex)
        }
        Meaning::Function(_) => quote!(),
    })
}

/// Makes a newtype print the names of its constants, of which the recipe's feature may bring some.
fn names(model: &Model, module: &Module, ty: &Ident) -> TokenStream {
    let name = ty.to_string();
    let (optional, always): (Vec<_>, Vec<_>) =
        constants_of(model, &name).partition(|(_, it)| it.needs_feature);
    let [optional, always] =
        [optional, always].map(|list| Vec::from_iter(list.iter().map(|(name, _)| format_ident!("{name}"))));
    match module.feature.as_ref().map(|feature| &feature.name) {
        Some(feature) if !optional.is_empty() => quote! {
            #[cfg(not(feature = #feature))]
            dynload_core::c_names!(#ty: #(#always)*);
            #[cfg(feature = #feature)]
            dynload_core::c_names!(#ty: #(#always)* #(#optional)*);
        },
        _ => quote!(dynload_core::c_names!(#ty: #(#always)*);),
    }
}

/// bindgen's table, and the static in front of each field.
///
/// The table keeps bindgen's fields and loses its methods, which panic without a name and skip
/// variadics. It borrows the library, which must outlive it, and holds `Option`s, since the
/// error for a missing function is made when it is asked for.
fn symbols(functions: &[Function<'_>], library: &syn::Path, module: &Module) -> TokenStream {
    let names: Vec<_> = functions.iter().map(|function| &function.name).collect();
    let strings: Vec<_> = names.iter().map(ToString::to_string).collect();
    let signatures: Vec<_> = functions.iter().map(|function| function.signature).collect();
    let docs = functions.iter().map(|function| function.doc);
    let cfgs: Vec<_> = functions.iter().map(|function| &function.cfg).collect();
    let exports = strings.iter().map(|name| match module.rename.values().any(|renamed| renamed == name) {
        true => quote!(library.export_name(#name)),
        false => quote!(#name),
    });
    quote! {
        pub(crate) const FUNCTIONS: &[&str] = &[#(#cfgs #strings),*];

        struct Table {
            #(#cfgs #names: Option<#signatures>,)*
        }

        static TABLE: dynload_core::vendor::LazyTable<Table> = dynload_core::vendor::LazyTable::new(|library| unsafe {
            Table { #(#cfgs #names: library.export(#exports),)* }
        });

        #(
            #(#docs)*
            #cfgs
            pub static #names: dynload_core::Symbol<#signatures> =
                dynload_core::Symbol::new(&#library, #strings, |library| &TABLE.of(library).#names);
        )*
    }
}

fn extension_table(functions: &[Function<'_>]) -> TokenStream {
    let names: Vec<_> = functions.iter().map(|function| &function.name).collect();
    let signatures = functions.iter().map(|function| function.signature);
    let docs = functions.iter().map(|function| function.doc);
    let cfgs: Vec<_> = functions.iter().map(|function| &function.cfg).collect();
    let strings = names
        .iter()
        .map(|name| Literal::c_string(&std::ffi::CString::new(name.to_string()).unwrap_or_default()));
    quote! {
        /// The extension functions of one platform.
        #[non_exhaustive]
        pub struct Extensions {
            #(#(#docs)* #cfgs pub #names: crate::Extension<#signatures>,)*
        }

        impl Extensions {
            #[inline]
            pub(crate) unsafe fn fill(address: &dyn Fn(&CStr) -> *mut c_void) -> Self {
                unsafe { Self { #(#cfgs #names: crate::Extension::new(#strings, address),)* } }
            }
        }
    }
}
