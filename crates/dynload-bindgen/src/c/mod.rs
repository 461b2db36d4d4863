//! C functions, types and constants: bindgen for each release, our rules, the union, the file.

mod constants;
mod docs;
mod emit;
mod facts;
mod layout;
mod machine;
pub mod model;
mod parse;
mod rules;
mod run;
mod traits;
mod union;

use anyhow::{Context, Result, ensure};

use crate::job::{Job, Release};
use crate::output::generated_dir;
use crate::recipe::{Module, Recipe, matches};
use layout::Target;
use model::{Entry, Meaning, Model};
use run::Input;

pub(crate) fn generate(job: &Job, recipe: &Recipe, module: &Module) -> Result<String> {
    let mut models = Vec::new();
    for (index, release) in job.releases.iter().enumerate() {
        let model = match index + 1 == job.releases.len() {
            true => of_newest(job, module, release),
            false => of_release(job, module, release, false),
        };
        let model = model.with_context(|| format!("with the headers of {}", release.name))?;
        models.push((release.name.as_str(), model));
    }
    let model = if job.from_machine {
        let checked_in = generated_dir(&job.crate_dir).join(format!("{}.rs", module.name));
        let mut model = model::read(&checked_in)?;
        for warning in models.into_iter().flat_map(|(_, theirs)| machine::extend(&mut model, theirs, module))
        {
            println!("cargo::warning={warning}");
        }
        model
    } else {
        let mut model = union::of_pins(&models, module)?;
        require_matches(&model, module)?;
        docs::describe_functions(&mut model, &recipe.name, &models, module);
        model
    };
    emit::file(&model, recipe, module)
}

/// A slip in the recipe would otherwise give bindings that quietly lack something.
fn require_matches(model: &Model, module: &Module) -> Result<()> {
    let has_function = model.values().any(|entry| matches!(entry.meaning, Meaning::Function(_)));
    ensure!(has_function, "no function matches `{}` in {}", module.functions.source, module.header);
    for status in &module.statuses {
        let is_newtype = model.get(status).is_some_and(|entry| matches!(entry.meaning, Meaning::Newtype(_)));
        ensure!(
            is_newtype,
            "`statuses` has {status}, which is neither an enum's own name nor a typedef of an integer"
        );
    }
    Ok(())
}

/// The newest release, with what it declares only for the recipe's feature.
fn of_newest(job: &Job, module: &Module, release: &Release) -> Result<Model> {
    let is_newest_pin = !job.from_machine;
    let mut model = of_release(job, module, release, is_newest_pin)?;
    if let Some(feature) = &module.feature {
        let mut release = release.clone();
        release.defines.push(feature.define.clone());
        for (name, entry) in of_release(job, module, &release, is_newest_pin)? {
            model.entry(name).or_insert(Entry { needs_feature: true, ..entry });
        }
    }
    Ok(model)
}

fn of_release(job: &Job, module: &Module, release: &Release, is_newest_pin: bool) -> Result<Model> {
    let input = |target| Input::new(&job.crate_dir, module, release, target);
    // An older release may have a macro and not yet its type. The newest pin must have them all.
    let types = match is_newest_pin || module.macro_headers.is_empty() {
        true => Model::new(),
        false => parse::model(run::bindgen(module, &input(Target::Wide)?, "")?)?,
    };
    let is_missing = |ty: &str| !is_newest_pin && matches(&module.types, ty) && !types.contains_key(ty);
    let constants = constants::declarations(module, release, job.from_machine, &is_missing)?;
    let bind = |input: &Input| {
        let mut model = parse::model(run::bindgen(module, input, &constants)?)?;
        rules::apply(&mut model, module)?;
        anyhow::Ok(model)
    };
    // An assertion about what the machine adds could only break a build that works without it.
    if job.from_machine {
        return bind(&input(Target::Wide)?);
    }
    let measure = |target| {
        let input = input(target)?;
        let mut model = bind(&input)?;
        facts::attach(&mut model, &input)?;
        anyhow::Ok(model)
    };
    let mut model = measure(Target::Wide)?;
    union::add_narrow(&mut model, measure(Target::Narrow)?)?;
    Ok(model)
}
