//! Folds releases into one [`Api`], and refuses to where they disagree.

use anyhow::{Context, Result, bail, ensure};

use super::{
    api::{Api, Class, Constant, Enum, Layout, Method, Minors, Slot},
    read::{self, Headers},
    recipe::{Counts, Recipe},
    types,
};

/// The module, and the layout, of the headers on the machine.
const MACHINE: &str = "machine";

/// The union of the pinned releases. Every disagreement is an error until the recipe settles it.
pub(super) fn pinned(recipe: &Recipe, mut releases: Vec<Headers>) -> Result<Api> {
    releases.sort_by_key(|headers| headers.minor);
    let mut api = Api::default();
    for layout in &recipe.layouts {
        let members: Vec<_> = releases.iter().filter(|it| it.major == layout.major).collect();
        let newest = members.last().with_context(|| format!("{} has no pin", layout.module))?.minor;
        let last = if layout.stable { Minors::BITS - 1 } else { newest };
        api.layouts.push(Layout {
            module: layout.module.clone(),
            title: layout.title.clone(),
            major: layout.major,
            minors: span(layout.first_minor, last),
            newest,
        });
        for (i, headers) in members.iter().enumerate() {
            // A release between two pins is taken to have what the older one has.
            let until = members.get(i + 1).map_or(last, |next| next.minor.saturating_sub(1));
            let mut merge = Merge {
                api: &mut api,
                recipe,
                headers,
                module: &layout.module,
                minors: span(headers.minor, until),
                older: (i == 0).then_some((layout.first_minor, &layout.older)),
            };
            let version = format!("{} {}.{}", layout.title, headers.major, headers.minor);
            let problems = merge.run().with_context(|| format!("cannot add {version}"))?;
            ensure!(problems.is_empty(), "cannot add {version}:\n{}", problems.join("\n"));
        }
    }
    if let Some(stray) = releases.iter().find(|r| api.layouts.iter().all(|l| l.major != r.major)) {
        bail!("release {}.{} needs a [[cxx.layout]]", stray.major, stray.minor);
    }
    api.enums.values_mut().for_each(settle);
    Ok(api)
}

/// Adds the layout of the machine's headers and takes nothing away. Returns warnings.
pub(super) fn add_machine(api: &mut Api, recipe: &Recipe, headers: &Headers) -> Vec<String> {
    let (major, minor) = (headers.major, headers.minor);
    let family = recipe.layouts.iter().find(|layout| layout.major == major);
    let newer = api.layouts.iter().all(|layout| layout.major != major || layout.newest < minor);
    let stable = newer && family.is_some_and(|layout| layout.stable);
    let minors = span(minor, if stable { Minors::BITS - 1 } else { minor });
    let mut merge = Merge { api, recipe, headers, module: MACHINE, minors, older: None };
    let mut warnings = match merge.run() {
        Ok(problems) => problems,
        Err(why) => return vec![format!("no methods are bound for {major}.{minor}: {why}")],
    };
    let title = family.map_or("release", |layout| &layout.title).to_owned();
    let layout = Layout { module: MACHINE.to_owned(), title, major, minors, newest: minor };
    api.layouts.insert(0, layout);
    for (name, enumeration) in &api.enums {
        for constant in &enumeration.constants {
            if let (Some(root), Some(&own)) = (constant.everywhere, constant.values.get(MACHINE))
                && root != own
            {
                let path = format!("{name}::{}", constant.name);
                warnings.push(format!("{path} is {own} in {major}.{minor}: use {MACHINE}::{path}"));
            }
        }
    }
    warnings
}

fn span(first: u32, last: u32) -> Minors {
    (first..=last).fold(0, |set, minor| set | 1 << minor.min(Minors::BITS - 1))
}

/// Finds the constants that are right to pass to any layout. One that a layout lacks is not, if
/// that layout gives its value to another.
fn settle(enumeration: &mut Enum) {
    for i in 0..enumeration.constants.len() {
        let own = &enumeration.constants[i].values;
        let mut all = enumeration.constants.iter().flat_map(|other| &other.values);
        enumeration.constants[i].everywhere = own.values().next().copied().filter(|value| {
            own.values().all(|other| other == value)
                && !all.any(|(module, other)| other == value && !own.contains_key(module))
        });
    }
}

struct Merge<'a> {
    api: &'a mut Api,
    recipe: &'a Recipe,
    headers: &'a Headers,
    module: &'a str,
    /// The minor releases that these headers speak for.
    minors: Minors,
    /// The first minor release, and what those before these headers have.
    older: Option<(u32, &'a Counts)>,
}

impl Merge<'_> {
    /// Fails, having changed nothing, if the types disagree. Returns the items that it left out.
    fn run(&mut self) -> Result<Vec<String>> {
        self.check_types()?;
        let (api, headers) = (&mut *self.api, self.headers);
        api.aliases.extend(headers.types.aliases.clone());
        for (name, plain) in &headers.types.structs {
            api.structs.entry(name.clone()).or_insert_with(|| plain.clone());
        }
        for name in &headers.types.opaque {
            let base = headers.classes.get(name).and_then(|class| class.base.clone());
            api.classes.entry(name.clone()).or_insert(Class { base });
        }
        let mut problems = headers.unbound.clone();
        self.constants(&mut problems);
        for (name, class) in &headers.classes {
            // A class that has gained a base takes its methods as its own: they are not in every
            // layout, as `Deref` would claim.
            let mut source = Some(class);
            while let Some(class) = source {
                let inherited = !std::ptr::eq(class, &headers.classes[name]);
                for method in class.methods.iter().filter(|it| !inherited || it.origin.is_some()) {
                    if let Err(why) = self.method(name, method) {
                        problems.push(format!("{name}::{} is left out: {why}", method.key));
                    }
                }
                let gained = class.base.as_ref().filter(|_| class.base != self.api.classes[name].base);
                source = gained.and_then(|base| headers.classes.get(base));
            }
        }
        Ok(problems)
    }

    fn check_types(&self) -> Result<()> {
        let (api, headers) = (&*self.api, self.headers);
        for (name, target) in &headers.types.aliases {
            ensure!(api.aliases.get(name).is_none_or(|it| it == target), "{name} is another type");
        }
        for (name, plain) in &headers.types.structs {
            let same = api.structs.get(name).is_none_or(|it| it.fields == plain.fields);
            ensure!(same && !api.classes.contains_key(name), "{name} has other fields");
        }
        for (name, (inner, _)) in &headers.enums {
            ensure!(api.enums.get(name).is_none_or(|it| it.inner == *inner), "{name} has changed");
        }
        for (name, class) in &headers.classes {
            if let Some(base) = api.classes.get(name).and_then(|known| known.base.as_ref()) {
                ensure!(class.base.as_ref() == Some(base), "{name} is not derived from {base}");
            }
        }
        Ok(())
    }

    fn constants(&mut self, problems: &mut Vec<String>) {
        for (name, (inner, constants)) in &self.headers.enums {
            let new = || Enum { inner: inner.clone(), constants: Vec::new() };
            let known = &mut self.api.enums.entry(name.clone()).or_insert_with(new).constants;
            for (constant, value) in constants {
                let i = known.iter().take_while(|it| it.name != *constant).count();
                if i == known.len() {
                    let name = constant.clone();
                    known.push(Constant { name, everywhere: None, values: [].into() });
                }
                if *known[i].values.entry(self.module.to_owned()).or_insert(*value) != *value {
                    problems.push(format!("{name}::{constant} changes its value within a layout"));
                }
            }
        }
    }

    fn method(&mut self, class: &str, method: &read::Method) -> Result<()> {
        let mut signature = method.signature.clone();
        if self.recipe.discard_result.contains(&format!("{class}::{}", method.name)) {
            ensure!(!signature.returns_struct, "a struct result cannot be discarded");
            signature.result = None;
        }
        let slot = Slot {
            field: method.field.try_into()?,
            itanium: method.position.itanium.try_into()?,
            msvc: method.position.msvc.try_into()?,
            minors: self.minors | self.older_minors(method)?,
        };
        let methods = &mut self.api.methods;
        let i = methods.iter().take_while(|it| it.class != class || it.key != method.key).count();
        if i == methods.len() {
            let chosen = self.recipe.overloads.get(&format!("{class}::{}", method.key));
            let name = chosen.cloned().unwrap_or_else(|| types::identifier(&method.name));
            if let Some(other) = methods.iter().find(|it| it.class == class && it.name == name) {
                bail!("it overloads {}; name one of them under [cxx.overloads]", other.key);
            }
            let (class, key, signature) = (class.to_owned(), method.key.clone(), signature.clone());
            methods.push(Method { class, key, name, signature, slots: [].into() });
        }
        ensure!(methods[i].signature.suits(&signature), "another release has other types for it");
        let known = methods[i].slots.entry(self.module.to_owned()).or_insert(slot);
        ensure!(Slot { minors: slot.minors, ..*known } == slot, "it moves within a layout");
        known.minors |= slot.minors;
        Ok(())
    }

    /// The minor releases before these headers that have `method` in the same slot.
    fn older_minors(&self, method: &read::Method) -> Result<Minors> {
        let Some((first, counts)) = self.older else {
            return Ok(0);
        };
        let mut minors = 0;
        for minor in first..self.headers.minor {
            ensure!(!counts.is_empty(), "minor release {minor} has neither a pin nor counts");
            if let Some(origin) = &method.origin
                && let Some(row) = counts.get(&origin.class)
            {
                let count = *row.get(minor as usize).context("the counts lack a column")?;
                if origin.index >= count {
                    // MSVC puts a later overload in front of the first, moving all that follow.
                    ensure!(origin.first_overload >= count, "it shifts minor release {minor}");
                    continue;
                }
            }
            minors |= 1 << minor;
        }
        Ok(minors)
    }
}
