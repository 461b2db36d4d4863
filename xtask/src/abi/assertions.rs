//! From one Rust declaration to the conditions that must hold in C.

use anyhow::{Context, Result, bail};
use dynload_bindgen::model::{Entry, Meaning, Model, name_of, resolve, wrapped_function};
use quote::ToTokens;
use regex::Regex;
use syn::{Expr, Item, Lit, ReturnType, Type, TypeFnPtr};

/// With `fits`, a struct need only be no larger in C than in Rust.
pub fn of(model: &Model, name: &str, entry: &Entry, fits: bool) -> Result<Vec<String>> {
    let same = |a: &str, b: &str| format!("__builtin_types_compatible_p({a}, {b})");
    Ok(match &entry.meaning {
        Meaning::Constant(ty, value) => vec![match literal(value)? {
            text if text.starts_with('"') => format!("!__builtin_strcmp({name}, {text})"),
            // The second part sees that the Rust type loses no bit of the value.
            number => {
                // An older release may have the constant, and not yet the typedef.
                let ty = c_type(&syn::parse_str(&resolve(model, name_of(ty).unwrap_or_default()))?)?;
                format!("({ty}) ({name}) == ({ty}) {number} && (({name}) < 0 || ({ty}) ({name}) == ({name}))")
            }
        }],
        Meaning::Newtype(inner) => {
            vec![format!("sizeof({}) == sizeof({})", name, c_type(inner)?)]
        }
        Meaning::Alias(ty) => vec![same(name, &c_type(ty)?)],
        Meaning::Function(function) => vec![same(&format!("__typeof__(&{name})"), &pointer_to(function)?)],
        Meaning::Record(_) if fits => {
            layout(name, entry)?.iter().take(1).map(|size| size.replace("==", "<=")).collect()
        }
        Meaning::Record(item) => {
            let mut conditions = layout(name, entry)?;
            let fields: Vec<_> = match &**item {
                Item::Struct(it) => it.fields.iter().collect(),
                Item::Union(it) => it.fields.named.iter().collect(),
                _ => bail!("{name} is no record"),
            };
            for field in fields.iter().filter(|field| field.vis != syn::Visibility::Inherited) {
                let member = field.ident.to_token_stream().to_string();
                let member = format!("__typeof__((({} *) 0)->{})", name, member.trim_end_matches('_'));
                conditions.push(same(&member, &c_type(&field.ty)?));
            }
            conditions
        }
    })
}

/// The numbers that rustc holds the Rust struct to on 64 bits: size first, then alignment and offsets.
fn layout(name: &str, entry: &Entry) -> Result<Vec<String>> {
    let checks = entry.checks.iter().map(|check| check.to_token_stream().to_string().replace(' ', ""));
    let wide: String = checks.filter(|check| check.contains("\"64\"")).collect();
    let (fact, ty) = (Regex::new(r"(size_of|align_of|offset_of!\(\w+,(\w+?)_?\))[^=]*==(\d+)")?, name);
    let conditions = fact.captures_iter(&wide).map(|found| match (&found[1], found.get(2)) {
        (_, Some(field)) => format!("offsetof({ty}, {}) == {}", field.as_str(), &found[3]),
        ("size_of", _) => format!("sizeof({ty}) == {}", &found[3]),
        _ => format!("_Alignof({ty}) == {}", &found[3]),
    });
    Ok(conditions.collect())
}

fn literal(value: &Expr) -> Result<String> {
    Ok(match value {
        Expr::Call(call) => literal(call.args.first().context("a newtype has no value")?)?,
        Expr::Cast(cast) => literal(&cast.expr)?,
        Expr::Unary(negative) => format!("-{}", literal(&negative.expr)?),
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => format!("{}ull", number.base10_digits()),
        Expr::Lit(syn::ExprLit { lit: Lit::CStr(text), .. }) => format!("{:?}", text.value()),
        _ => bail!("`{}` is no literal", value.to_token_stream()),
    })
}

/// A Rust type's C spelling. `__typeof__` spares the inside-out order of declarators.
fn c_type(ty: &Type) -> Result<String> {
    if let Some(function) = wrapped_function(ty) {
        return pointer_to(function);
    }
    Ok(match ty {
        Type::Ptr(pointer) => {
            let constant = pointer.to_token_stream().to_string().starts_with("* const");
            format!("__typeof__({}) {}*", c_type(&pointer.elem)?, if constant { "const " } else { "" })
        }
        Type::Array(array) => format!("__typeof__({})[{}]", c_type(&array.elem)?, literal(&array.len)?),
        _ => {
            let name =
                name_of(ty).with_context(|| format!("`{}` has no C spelling", ty.to_token_stream()))?;
            PRIMITIVES.iter().find(|(rust, _)| *rust == name).map_or(name.clone(), |(_, c)| c.to_string())
        }
    })
}

fn pointer_to(function: &TypeFnPtr) -> Result<String> {
    let mut inputs = function.inputs.iter().map(|input| c_type(&input.ty)).collect::<Result<Vec<_>>>()?;
    inputs.extend(function.variadic.as_ref().map(|_| "...".into()));
    let output = match &function.output {
        ReturnType::Default => "void".into(),
        ReturnType::Type(_, ty) => c_type(ty)?,
    };
    Ok(format!(
        "__typeof__({output}) (*)({})",
        if inputs.is_empty() { "void".into() } else { inputs.join(", ") }
    ))
}

const PRIMITIVES: [(&str, &str); 24] = [
    ("c_void", "void"),
    ("c_char", "char"),
    ("c_schar", "signed char"),
    ("c_uchar", "unsigned char"),
    ("c_short", "short"),
    ("c_ushort", "unsigned short"),
    ("c_int", "int"),
    ("c_uint", "unsigned"),
    ("c_long", "long"),
    ("c_ulong", "unsigned long"),
    ("c_longlong", "long long"),
    ("c_ulonglong", "unsigned long long"),
    ("i8", "__INT8_TYPE__"),
    ("u8", "__UINT8_TYPE__"),
    ("i16", "__INT16_TYPE__"),
    ("u16", "__UINT16_TYPE__"),
    ("i32", "__INT32_TYPE__"),
    ("u32", "__UINT32_TYPE__"),
    ("i64", "__INT64_TYPE__"),
    ("u64", "__UINT64_TYPE__"),
    ("isize", "ptrdiff_t"),
    ("usize", "size_t"),
    ("f32", "float"),
    ("f64", "double"),
];
