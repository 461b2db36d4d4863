//! Decides how an install is to start in this process, or why it cannot. Nothing is opened here.

use std::ffi::c_int;
use std::path::PathBuf;

use dynload_core::vendor::Install;

use crate::layers::{INTEL, Interface, Layer, SEQUENTIAL};
use crate::parts::{CORE, Parts};
use crate::problem::Problem;
use crate::{kernels, neighbours, openmp, release, surroundings};

/// The codes of the layers that the dispatcher has been given, by the program or by a start.
#[derive(Clone, Copy, Default)]
pub(crate) struct Given {
    pub threading: Option<c_int>,
    pub interface: Option<c_int>,
}

pub(crate) struct Plan {
    pub interface: Interface,
    pub layer: &'static Layer,
    pub kernel: &'static str,
    /// What the layer runs its threads on.
    pub runtime: Option<PathBuf>,
    /// Whether nobody chose the layer, so that another would do.
    pub is_default: bool,
    /// Why the layer is not the one that was chosen or preferred.
    pub warning: Option<Problem>,
}

impl Plan {
    /// The parts to open that are installed, in the order in which they see each other's symbols.
    pub fn parts(&self, parts: &Parts<'_>) -> Vec<String> {
        let mut names = Vec::from_iter(self.interface.part().ok().flatten().map(String::from));
        names.extend([self.layer.part, CORE, self.kernel].map(String::from));
        names.extend(Some(format!("vml_{}", self.kernel)).filter(|maths| parts.path(maths).exists()));
        names
    }
}

/// Fails for a copy that could not start as the variables ask, or in any way.
pub(crate) fn check(install: &Install) -> Result<(), Problem> {
    let Some(parts) = Parts::of(install) else { return Ok(()) };
    let planner = Planner::new(&parts, Given::default())?;
    kernels::require_all_valid(&parts)?;
    // Which runtime to take by default can wait, since the neighbours may change before the start.
    let by_default = || planner.with(SEQUENTIAL).or_else(|_| planner.by_default());
    planner.unless_loaded(None, planner.as_chosen(None).unwrap_or_else(by_default)).map(drop)
}

pub(crate) fn make(parts: &Parts<'_>, given: Given) -> Result<Plan, Problem> {
    let planner = Planner::new(parts, given)?;
    let plan = planner.as_chosen(given.threading).unwrap_or_else(|| planner.by_default());
    planner.unless_loaded(given.threading, plan)
}

/// What a copy needs for transforms on any processor, on threads or without.
pub(crate) fn files(install: &Install) -> Vec<PathBuf> {
    let Some(parts) = Parts::of(install) else { return Vec::new() };
    let named =
        [INTEL.part, SEQUENTIAL.part, CORE].into_iter().chain(Interface::DEFAULT.part().ok().flatten());
    let mut files: Vec<_> = named.chain(kernels::kernels()).map(|part| parts.path(part)).collect();
    files.extend(kernels::vector_maths().map(|part| parts.path(&part)));
    files.retain(|file| file.exists());
    files.extend(INTEL.runtime().and_then(|name| install.find(name).ok()));
    files
}

/// An install of which all but the threading is known to be valid.
struct Planner<'a> {
    parts: &'a Parts<'a>,
    interface: Interface,
    kernel: &'static str,
}

impl<'a> Planner<'a> {
    fn new(parts: &'a Parts<'a>, given: Given) -> Result<Self, Problem> {
        surroundings::require(parts)?;
        parts.require(CORE)?;
        neighbours::require_no_other_mkl(parts)?;
        let kernel = kernels::choose(parts)?;
        let mut interface =
            parts.interface.or(given.interface.map(Interface)).unwrap_or_else(Interface::from_variable);
        // DFTI is the same in every interface layer. The variable's is taken only so that a neighbour which
        // shares the install agrees with us, and none can use a layer that is not installed.
        if let (None, Some(part)) = (given.interface, interface.part()?)
            && !parts.has(part)?
        {
            interface = Interface::DEFAULT;
        }
        interface.part()?.map_or(Ok(()), |part| parts.require(part))?;
        Ok(Self { parts, interface, kernel })
    }

    /// The plan for the layer that the program or the user chose, if either did.
    fn as_chosen(&self, given: Option<c_int>) -> Option<Result<Plan, Problem>> {
        if let Some(code) = given {
            return Some(Layer::with_code(code).and_then(|layer| self.with(layer)));
        }
        let with = |layer: &'static Layer| {
            let problem = match self.with(layer) {
                Err(problem) => Problem::Variable(Box::new(problem)),
                plan => return plan,
            };
            // The variable is often set for other programs, and a bundle has only the layers that it needs.
            if layer == SEQUENTIAL || self.parts.has(layer.part)? {
                return Err(problem);
            }
            let plan = self.by_default()?;
            Ok(Plan { warning: plan.warning.or(Some(problem)), ..plan })
        };
        Some(Layer::from_variable().transpose()?.and_then(with))
    }

    /// Intel's threads if they are safe, or else one thread. GNU's would hang a forked child.
    fn by_default(&self) -> Result<Plan, Problem> {
        match self.with(INTEL) {
            Ok(plan) => Ok(Plan { is_default: true, ..plan }),
            Err(problem) => match self.with(SEQUENTIAL) {
                Ok(plan) => Ok(Plan { warning: Some(problem), ..plan }),
                Err(_) => Err(problem),
            },
        }
    }

    /// A threading layer that the process has loaded replaces the plan's. This is asked after the plan is
    /// made, because another thread may have started MKL meanwhile.
    fn unless_loaded(&self, given: Option<c_int>, plan: Result<Plan, Problem>) -> Result<Plan, Problem> {
        let Some(loaded) = neighbours::loaded_layer(self.parts) else { return plan };
        if let Some(chosen) = given.map(Layer::with_code).transpose()?.filter(|chosen| *chosen != loaded) {
            return Err(Problem::LayerTaken { chosen: chosen.name, taken: loaded.name });
        }
        let plan = || {
            let global =
                if neighbours::has_loaded(self.parts) { openmp::global_runtime(loaded)? } else { None };
            self.on_runtime(
                loaded,
                global.map_or_else(|| openmp::runtime(loaded, self.parts.install), |it| Ok(Some(it)))?,
            )
        };
        plan().map_err(|problem| loaded.blame(problem))
    }

    fn with(&self, layer: &'static Layer) -> Result<Plan, Problem> {
        let plan = || {
            self.parts.require(layer.part)?;
            let runtime = openmp::runtime(layer, self.parts.install)?;
            runtime.iter().try_for_each(|runtime| openmp::require_safe_start(layer, runtime))?;
            self.on_runtime(layer, runtime)
        };
        plan().map_err(|problem| layer.blame(problem))
    }

    fn on_runtime(&self, layer: &'static Layer, runtime: Option<PathBuf>) -> Result<Plan, Problem> {
        let Self { parts, interface, kernel } = *self;
        let plan = Plan { interface, layer, kernel, runtime, is_default: false, warning: None };
        let names = plan.parts(parts);
        release::require_one_build(parts, &names)?;
        surroundings::require_room(parts, &names, plan.runtime.is_some())?;
        Ok(plan)
    }
}
