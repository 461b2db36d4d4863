//! What this project's tests need to run a search on a made-up machine. None of it is promised.

use crate::error::{Error, Failure};
pub use crate::host::Host;
use crate::install::Context;
use crate::library::Library;
pub use crate::model::{Access, Candidate, Module, Process};
use crate::model::{Os, Request, Step};
use crate::pipeline::each_candidate;

/// Every candidate in order, and the error of a search in which none of them was there.
pub fn search(library: &'static Library, host: &dyn Host) -> (Vec<Candidate>, Error) {
    let context = Context::new(&library.description.spec, Request::default(), host);
    let mut candidates = Vec::new();
    let log = each_candidate(&context, &mut |candidate| {
        candidates.push(candidate);
        false
    });
    let Context { spec, platform, request, .. } = context;
    let failure =
        Failure { spec, platform, request, log, refused: Vec::new(), cause: None, ignored_variables: false };
    (candidates, Error::after_search(failure))
}

/// The library as it would be on a machine that has no copy of its own.
pub fn without_system(library: &Library) -> &'static Library {
    let platform = library.description.spec.platform(Os::CURRENT);
    let mut order = platform.order.to_vec();
    order.retain(|step| *step != Step::System);
    let description = library.description.on(Os::CURRENT, platform.order(order.leak()).well_known(&[]));
    Box::leak(Box::new(Library::new(description).version(library.ask_version)))
}
