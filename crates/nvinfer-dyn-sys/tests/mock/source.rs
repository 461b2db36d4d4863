//! Writes the mock's classes, and asks clang where MSVC puts their methods.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use super::headers::{Class, Headers, MSVC, parse};

/// The classes that need a mock: the given ones, and the tables behind them, tables first.
fn mocked<'a>(headers: &'a Headers, bound: &BTreeSet<&str>) -> Vec<(&'a str, &'a Class)> {
    let all = || headers.classes.iter().map(|(name, class)| (name.as_str(), class));
    let tables = all().filter(|(_, class)| class.ancestors.iter().any(|it| it == "VRoot"));
    tables.chain(all().filter(|(name, _)| bound.contains(name))).collect()
}

/// `Mock_X` for each class; `mock_new("X")`; and `mock_call("X::key", object)`, which calls the
/// public method from C++, and returns whether the release has it.
pub fn classes(headers: &Headers, bound: &BTreeSet<&str>) -> Result<String, std::fmt::Error> {
    let (mut out, mut new, mut call) = (String::new(), String::new(), String::new());
    for (name, class) in mocked(headers, bound) {
        let base = &class.qualified;
        writeln!(out, "struct Mock_{name} : {base} {{\n  Mock_{name}() {{")?;
        for (field, table, _) in &class.tables {
            writeln!(out, "    {field} = new Mock_{table};")?;
        }
        writeln!(out, "  }}\n  ~Mock_{name}() override {{ journal += \"{name}::~|\"; }}")?;
        writeln!(out, "  static void operator delete(void*) {{ journal += \"freed\"; }}")?;
        for method in class.methods.iter().filter(|method| method.is_virtual) {
            let (result, types) = (&method.result, &method.parameters);
            let declared: Vec<_> = types.iter().zip(0..).map(|(ty, i)| format!("{ty} a{i}")).collect();
            let passed: String = (0..types.len()).map(|i| format!(", a{i}")).collect();
            writeln!(
                out,
                "  {result} {}({}) {} noexcept override {{\n    \
                 return Recorder<{result}({})>::call(\"{name}::{}\"{passed});\n  }}",
                method.name,
                declared.join(", "),
                method.qualifier,
                types.join(", "),
                method.key,
            )?;
        }
        writeln!(out, "}};")?;
        if !bound.contains(name) {
            continue;
        }
        writeln!(new, "  if (is(\"{name}\")) return static_cast<{base}*>(new Mock_{name});")?;
        for method in class.methods.iter().filter(|method| method.public) {
            let types = method.parameters.iter().zip(0..);
            let arguments: Vec<_> = types.map(|(ty, i)| format!("argument<{ty}>({i})")).collect();
            writeln!(
                call,
                "  if (is(\"{name}::{}\")) \
                 return (void) static_cast<{}*>(static_cast<{base}*>(object))->{}({}), true;",
                method.key,
                method.owner,
                method.name,
                arguments.join(", "),
            )?;
        }
        if class.deletable {
            let delete = format!("delete static_cast<{base}*>(object)");
            writeln!(call, "  if (is(\"{name}::~\")) return {delete}, true;")?;
        }
    }
    writeln!(out, "#define is(text) !std::strcmp(name, text)")?;
    writeln!(out, "extern \"C\" void* mock_new(char const* name) {{\n{new}  return nullptr;\n}}")?;
    writeln!(out, "extern \"C\" bool mock_call(char const* name, void* object) {{\n{call}")?;
    writeln!(out, "  return false;\n}}\n#undef is")?;
    Ok(out)
}

/// Clang's own slot for each virtual function on Windows, by `Class::key`.
///
/// libclang cannot print a table. But a pointer to a virtual function is mangled with its offset
/// in the table, so each is made the argument of a template.
pub fn msvc_slots(include: &Path, headers: &Headers, bound: &BTreeSet<&str>) -> BTreeMap<String, usize> {
    let mut code = String::from("template <auto> struct Pointer {};\n");
    let mut labels = Vec::new();
    for (name, class) in mocked(headers, bound) {
        for method in class.methods.iter().filter(|method| method.is_virtual) {
            let (owner, types) = (&method.owner, method.parameters.join(", "));
            let ty = format!("{} ({owner}::*)({types}) {}", method.result, method.qualifier);
            let pointer = format!("static_cast<{ty}>(&{owner}::{})", method.name);
            code += &format!("void probe{}(Pointer<{pointer}>);\n", labels.len());
            labels.push(format!("{name}::{}", method.key));
        }
    }
    let names = parse(include, MSVC, &code, |items| {
        let probes = &items[items.len() - labels.len()..];
        probes.iter().map(|probe| probe.get_mangled_name().unwrap()).collect::<Vec<_>>()
    });
    let mut slots: BTreeMap<_, _> = labels.into_iter().zip(names.iter().map(|it| slot(it))).collect();

    // A destructor has no address, but it has the one slot that no method has.
    for (name, _) in mocked(headers, bound) {
        let own = slots.iter().filter(|(label, _)| label.starts_with(&format!("{name}::")));
        let taken: BTreeSet<_> = own.map(|(_, slot)| *slot).collect();
        slots.insert(format!("{name}::~"), (0..).find(|slot| !taken.contains(slot)).unwrap());
    }
    slots
}

/// Reads the offset after `$B`: a digit for 1 to 10, or else hexadecimal in `A` to `P` up to `@`.
fn slot(mangled: &str) -> usize {
    let number = mangled.split_once("@$B").unwrap_or_else(|| panic!("no offset in {mangled}")).1;
    let offset = match number.as_bytes()[0] {
        digit @ b'0'..=b'9' => usize::from(digit - b'0') + 1,
        _ => {
            let digits = number.bytes().take_while(|&byte| byte != b'@');
            digits.fold(0, |sum, digit| sum * 16 + usize::from(digit - b'A'))
        }
    };
    offset / size_of::<u64>()
}
