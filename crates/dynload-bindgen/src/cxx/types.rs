//! C++ types as Rust types. Spelling one records the definitions that it needs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use clang::{Entity, EntityKind, EvaluationResult, Type, TypeKind};

use super::{api::Struct, recipe::Recipe};

/// The definitions that the bound methods of one release refer to.
#[derive(Default)]
pub(super) struct Types {
    pub aliases: BTreeMap<String, String>,
    pub structs: BTreeMap<String, Struct>,
    /// Types that are only ever behind a pointer.
    pub opaque: BTreeSet<String>,
}

impl Types {
    pub fn spell(&mut self, recipe: &Recipe, ty: Type<'_>) -> Result<String> {
        let inner = |ty: Option<_>| ty.context("libclang gave an incomplete type");
        Ok(match ty.get_kind() {
            TypeKind::Void => "()".to_owned(),
            TypeKind::Bool => "bool".to_owned(),
            TypeKind::CharS | TypeKind::CharU => "c_char".to_owned(),
            TypeKind::Int => "i32".to_owned(),
            TypeKind::Float => "f32".to_owned(),
            TypeKind::Double => "f64".to_owned(),
            TypeKind::Elaborated => self.spell(recipe, inner(ty.get_elaborated_type())?)?,
            TypeKind::Pointer | TypeKind::LValueReference => {
                let pointee = inner(ty.get_pointee_type())?;
                let canonical = pointee.get_canonical_type();
                let access = if canonical.is_const_qualified() { "const" } else { "mut" };
                // Rust cannot name an instance of a standard library template.
                let template = canonical.get_template_argument_types().is_some();
                if template || canonical.get_kind() == TypeKind::Void {
                    format!("*{access} c_void")
                } else {
                    format!("*{access} {}", self.spell(recipe, pointee)?)
                }
            }
            TypeKind::ConstantArray => {
                let element = self.spell(recipe, inner(ty.get_element_type())?)?;
                format!("[{element}; {}]", ty.get_size().context("an array has no length")?)
            }
            TypeKind::Typedef => self.typedef(recipe, declaration(ty)?)?,
            TypeKind::Enum => name(recipe, declaration(ty)?),
            TypeKind::Record => self.record(recipe, declaration(ty)?)?,
            // `long` lands here on purpose: its size differs between Linux and Windows.
            _ => bail!("the type `{}` has no portable Rust spelling", ty.get_display_name()),
        })
    }

    fn typedef(&mut self, recipe: &Recipe, typedef: Entity<'_>) -> Result<String> {
        let alias = name(recipe, typedef);
        if let Some(integer) = fixed_integer(&alias) {
            return Ok(integer);
        }
        let target = typedef.get_typedef_underlying_type().context("a typedef has no target")?;
        let target = self.spell(recipe, target)?;
        let member = typedef.get_semantic_parent().is_some_and(is_record);
        // Releases use `char`, `char_t` and `AsciiChar` for one parameter, so none is kept.
        if member || target == alias || target.ends_with("c_char") {
            return Ok(target);
        }
        self.aliases.insert(alias.clone(), target);
        Ok(alias)
    }

    fn record(&mut self, recipe: &Recipe, record: Entity<'_>) -> Result<String> {
        let name = name(recipe, record);
        if self.structs.contains_key(&name) || self.opaque.contains(&name) {
            return Ok(name);
        }
        let members = record.get_definition().map(|it| it.get_children()).unwrap_or_default();
        let is_class = |member: &Entity<'_>| {
            member.is_virtual_method() || member.get_kind() == EntityKind::BaseSpecifier
        };
        if members.is_empty() || members.iter().any(is_class) {
            self.opaque.insert(name.clone());
            return Ok(name);
        }
        let mut plain = Struct::default();
        for member in members {
            let kind = member.get_kind();
            // Either would change how the struct is passed by value.
            ensure!(
                kind != EntityKind::Destructor && !member.is_copy_constructor(),
                "{name} is not trivially copyable"
            );
            if let (EntityKind::FieldDecl | EntityKind::VarDecl, Some(ty)) = (kind, member.get_type()) {
                let field = identifier(&member.get_name().unwrap_or_default());
                let ty = self.spell(recipe, ty)?;
                if kind == EntityKind::FieldDecl {
                    plain.fields.push((field, ty));
                } else {
                    plain.constants.push((field, ty, integer(member)?.to_string()));
                }
            }
        }
        self.structs.insert(name.clone(), plain);
        Ok(name)
    }
}

fn declaration(ty: Type<'_>) -> Result<Entity<'_>> {
    ty.get_declaration().with_context(|| format!("`{}` is not declared", ty.get_display_name()))
}

fn fixed_integer(name: &str) -> Option<String> {
    match name.strip_suffix("_t")? {
        "size" => Some("usize".to_owned()),
        stem => {
            let (sign, bits) = stem.split_once("int")?;
            let sign = [("", 'i'), ("u", 'u')].iter().find(|(c, _)| *c == sign)?.1;
            Some(format!("{sign}{}", bits.parse::<u8>().ok()?))
        }
    }
}

pub(super) fn is_record(entity: Entity<'_>) -> bool {
    matches!(entity.get_kind(), EntityKind::ClassDecl | EntityKind::StructDecl)
}

/// The value of an integer constant.
pub(super) fn integer(constant: Entity<'_>) -> Result<i128> {
    match constant.evaluate() {
        Some(EvaluationResult::SignedInteger(value)) => Ok(value.into()),
        Some(EvaluationResult::UnsignedInteger(value)) => Ok(value.into()),
        _ => bail!("{} is not an integer", constant.get_name().unwrap_or_default()),
    }
}

/// A type's name at the crate root: its own, unless the recipe gives it another.
pub(super) fn name(recipe: &Recipe, entity: Entity<'_>) -> String {
    let own = entity.get_name().unwrap_or_default();
    let scope = entity.get_semantic_parent().and_then(|scope| scope.get_name());
    let chosen = recipe.types.get(&format!("{}::{own}", scope.unwrap_or_default()));
    chosen.cloned().unwrap_or(own)
}

/// Escapes the Rust keywords that C++ allows as names, as bindgen does.
pub(super) fn identifier(name: &str) -> String {
    const KEYWORDS: &str = "abstract as async await become box crate dyn final fn gen impl in let \
        loop macro match mod move mut override priv pub ref self super trait type typeof unsafe \
        unsized use where yield";
    let keyword = KEYWORDS.split(' ').any(|keyword| keyword == name);
    format!("{name}{}", if keyword { "_" } else { "" })
}
