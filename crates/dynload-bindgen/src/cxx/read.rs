//! Reads one release's headers with libclang.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use clang::{
    Accessibility, Entity, EntityKind, EntityVisitResult, Index, Type, TypeKind, diagnostic::Severity,
};

use super::{
    api::{DESTRUCTOR, Signature},
    recipe::Recipe,
    types::{self, Types},
    vtable::{self, Position, Vtable},
};
use crate::Release;

/// Fixed, with our own stand-ins for system headers, so that every machine gives the same output.
const TARGET: &str = "--target=x86_64-unknown-linux-gnu";
const POINTER_BITS: usize = 64;

/// What one release declares.
#[derive(Default)]
pub(super) struct Headers {
    pub major: u32,
    pub minor: u32,
    pub types: Types,
    /// Each enum's inner type and constants.
    pub enums: BTreeMap<String, (String, Vec<(String, i64)>)>,
    pub classes: BTreeMap<String, Class>,
    /// Methods that could not be bound, each with the reason.
    pub unbound: Vec<String>,
}

pub(super) struct Class {
    /// The nearest base class that is bound.
    pub base: Option<String>,
    pub methods: Vec<Method>,
}

pub(super) struct Method {
    pub name: String,
    /// Tells overloads apart: `name(ITensor&, _)`, with `_` for all but classes and enums.
    pub key: String,
    pub signature: Signature,
    /// Which word of the object points to the owner of the table; 0 for the object itself.
    pub field: usize,
    pub position: Position,
    /// Where the virtual function is declared. A destructor has none.
    pub origin: Option<Origin>,
}

pub(super) struct Origin {
    pub class: String,
    /// Among the class's virtual methods, in declaration order.
    pub index: usize,
    /// The index of the first of them with the same name.
    pub first_overload: usize,
}

pub(super) fn headers(index: &Index<'_>, recipe: &Recipe, release: &Release) -> Result<Headers> {
    let ours = Path::new(dynload_headers::DIR);
    let mut arguments = Vec::from(["-xc++", "-std=c++17", "-nostdinc", "-w", TARGET].map(str::to_owned));
    for dir in [ours.join("libcxx")].iter().chain(&release.include) {
        let dir = dir.to_str().with_context(|| format!("libclang needs UTF-8 paths: {dir:?}"))?;
        arguments.push(format!("-I{dir}"));
    }
    arguments.extend(release.defines.iter().map(|define| format!("-D{define}")));
    let unit = index.parser(ours.join(&recipe.header)).arguments(&arguments).parse()?;
    if let Some(error) = unit.get_diagnostics().iter().find(|d| d.get_severity() >= Severity::Error) {
        bail!("{error}");
    }

    let mut reader = Reader { recipe, headers: Headers::default() };
    for item in unit.get_entity().get_children() {
        match item.get_name().unwrap_or_default().as_str() {
            "dynload_major" => reader.headers.major = types::integer(item)?.try_into()?,
            "dynload_minor" => reader.headers.minor = types::integer(item)?.try_into()?,
            name if recipe.namespaces.iter().any(|bound| bound == name) => reader.scope(item)?,
            _ => {}
        }
    }
    Ok(reader.headers)
}

struct Reader<'a> {
    recipe: &'a Recipe,
    headers: Headers,
}

impl Reader<'_> {
    fn scope(&mut self, scope: Entity<'_>) -> Result<()> {
        for item in scope.get_children().into_iter().filter(Entity::is_definition) {
            match item.get_kind() {
                EntityKind::Namespace => self.scope(item)?,
                EntityKind::EnumDecl => self.enumeration(item)?,
                _ if types::is_record(item) && self.is_bound(item)? => {
                    self.class(item)?;
                    self.scope(item)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn enumeration(&mut self, item: Entity<'_>) -> Result<()> {
        let inner = item.get_enum_underlying_type().context("an enum has no inner type")?;
        let inner = self.headers.types.spell(self.recipe, inner)?;
        let constants = item
            .get_children()
            .iter()
            .filter(|child| child.get_kind() == EntityKind::EnumConstantDecl)
            .filter_map(|it| Some((it.get_name()?, it.get_enum_constant_value()?.0)))
            .collect();
        let name = types::name(self.recipe, item);
        let clash = self.headers.enums.insert(name.clone(), (inner, constants));
        ensure!(clash.is_none(), "two enums are named {name}: rename one under [cxx.types]");
        Ok(())
    }

    fn is_bound(&self, class: Entity<'_>) -> Result<bool> {
        let mut ancestor = vtable::base(class)?;
        while let Some(base) = ancestor {
            if base.get_name().as_ref() == Some(&self.recipe.forwarding_base) {
                return Ok(true);
            }
            ancestor = vtable::base(base)?;
        }
        Ok(class.get_name().is_some_and(|name| self.recipe.direct.contains(&name)))
    }

    fn class(&mut self, class: Entity<'_>) -> Result<()> {
        let name = types::name(self.recipe, class);
        let members = class.get_children();
        let public = |member: &Entity<'_>| member.get_accessibility() == Some(Accessibility::Public);
        let mut methods = Vec::new();
        for &member in members.iter().filter(|it| it.get_kind() == EntityKind::Method) {
            let own = member.get_name().unwrap_or_default();
            // An override is reached through the base class.
            if public(&member) && own != "operator=" && member.get_overridden_methods().is_none() {
                match self.method(member) {
                    Ok(method) => methods.push(method),
                    Err(why) => self.headers.unbound.push(format!("{name}::{own}: {why}")),
                }
            }
        }
        // An object whose destructor is not public belongs to the library.
        let destructor = members.iter().find(|it| it.get_kind() == EntityKind::Destructor);
        if let (true, Some(position)) = (destructor.is_none_or(public), Vtable::of(class)?.destructor()) {
            methods.push(Method {
                name: DESTRUCTOR.to_owned(),
                key: DESTRUCTOR.to_owned(),
                signature: Signature::default(),
                field: 0,
                position,
                origin: None,
            });
        }
        let mut base = vtable::base(class)?;
        while let Some(unbound) = base {
            if self.is_bound(unbound)? {
                break;
            }
            base = vtable::base(unbound)?;
        }
        let base = base.map(|base| types::name(self.recipe, base));
        self.headers.types.opaque.insert(name.clone());
        self.headers.classes.insert(name, Class { base, methods });
        Ok(())
    }

    fn method(&mut self, public: Entity<'_>) -> Result<Method> {
        let (field, function) = if public.is_virtual_method() { (0, public) } else { forwarded(public)? };
        let signature = self.signature(public, function)?;
        let owner = function.get_semantic_parent().context("it has no class")?;
        let position = Vtable::of(owner)?.find(function).context("it has no slot")?;
        let mut siblings = owner.get_children();
        siblings.retain(|it| it.get_kind() == EntityKind::Method && it.is_virtual_method());
        let origin = Origin {
            class: owner.get_name().unwrap_or_default(),
            index: siblings.iter().take_while(|it| **it != function).count(),
            first_overload: siblings.iter().take_while(|it| it.get_name() != function.get_name()).count(),
        };
        let name = public.get_name().unwrap_or_default();
        let parameters = public.get_arguments().unwrap_or_default();
        let kinds: Vec<_> = parameters.iter().filter_map(Entity::get_type).map(key).collect();
        let key = format!("{name}({})", kinds.join(", "));
        Ok(Method { name, key, signature, field, position, origin: Some(origin) })
    }

    /// The signature of `function`, with the names that its `public` face gives.
    fn signature(&mut self, public: Entity<'_>, function: Entity<'_>) -> Result<Signature> {
        let mut signature = Signature::default();
        let (shown, real) = (public.get_arguments(), function.get_arguments());
        let (shown, real) = (shown.unwrap_or_default(), real.unwrap_or_default());
        for (i, (shown, real)) in shown.iter().zip(real).enumerate() {
            let name = shown.get_name().unwrap_or_else(|| format!("arg{i}"));
            let ty = passed(shown.get_type(), real.get_type())?;
            let ty = self.headers.types.spell(self.recipe, ty)?;
            signature.parameters.push((types::identifier(&name), ty));
        }
        let result = passed(public.get_result_type(), function.get_result_type())?;
        signature.returns_struct = result.get_canonical_type().get_kind() == TypeKind::Record;
        if result.get_kind() != TypeKind::Void {
            signature.result = Some(self.headers.types.spell(self.recipe, result)?);
        }
        Ok(signature)
    }
}

/// Takes apart a body of the form `return mImpl->function(a, b);` into the word of the object
/// that holds `mImpl`, and the function. Any other body would do something that we do not.
fn forwarded(method: Entity<'_>) -> Result<(usize, Entity<'_>)> {
    let children = method.get_children();
    let body = children.iter().find(|it| it.get_kind() == EntityKind::CompoundStmt);
    let body = body.context("it has no inline body")?;
    let mut named = Vec::new();
    body.visit_children(|node, _| {
        if matches!(node.get_kind(), EntityKind::MemberRefExpr | EntityKind::DeclRefExpr) {
            named.extend(node.get_reference());
        }
        EntityVisitResult::Recurse
    });
    match named.as_slice() {
        [function, field, arguments @ ..]
            if body.get_children().len() == 1
                && function.is_virtual_method()
                && field.get_kind() == EntityKind::FieldDecl
                && Some(arguments) == method.get_arguments().as_deref() =>
        {
            Ok((field.get_offset_of_field()? / POINTER_BITS, *function))
        }
        _ => bail!("it does more than pass its arguments to one virtual function"),
    }
}

/// The type to bind, given a public method's and its virtual function's. A few methods copy a
/// struct that the function takes or returns by reference: there the reference is what crosses.
fn passed<'tu>(shown: Option<Type<'tu>>, real: Option<Type<'tu>>) -> Result<Type<'tu>> {
    let (shown, real) = shown.zip(real).context("libclang gave no type")?;
    let (from, to) = (shown.get_canonical_type(), real.get_canonical_type());
    let same = kind(from) == kind(to);
    match (from.get_pointee_type(), to.get_pointee_type()) {
        (Some(_), Some(_)) if same => Ok(shown),
        (None, None) if same && from.get_kind() == to.get_kind() => Ok(shown),
        (None, Some(_)) | (Some(_), None) if same && kind(to) != "_" => Ok(real),
        _ => bail!("it converts `{}` to `{}`", from.get_display_name(), to.get_display_name()),
    }
}

/// A parameter's part in [`Method::key`].
fn key(ty: Type<'_>) -> String {
    match (kind(ty), ty.get_canonical_type().get_kind()) {
        (name, TypeKind::Pointer) if name != "_" => name + "*",
        (name, TypeKind::LValueReference) if name != "_" => name + "&",
        (name, _) => name,
    }
}

/// The class or enum behind any pointers and references, or `_`.
fn kind(ty: Type<'_>) -> String {
    let ty = ty.get_canonical_type();
    match ty.get_pointee_type() {
        Some(pointee) => kind(pointee),
        None => ty.get_declaration().and_then(|it| it.get_name()).unwrap_or_else(|| "_".to_owned()),
    }
}
