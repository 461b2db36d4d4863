//! The header of a plan, which is a serialized engine.

use crate::{Error, Product, Version, plugins, reports::with_detail};

/// The bytes of a plan that tell its release.
pub(crate) const HEADER: usize = 28;

/// The release that built the plan which starts with these bytes, or `None` if it is no plan.
///
/// The first 28 bytes are enough. TensorRT-RTX counts its releases from 1.
pub fn plan_release(start: &[u8]) -> Option<Version> {
    // The first byte differs between releases. A timing cache starts alike, and has no release.
    match *start.get(..HEADER)? {
        [_, b't', b'r', b't', .., major @ 1..=u8::MAX, minor, patch, _build] => {
            Some(Version::new(major.into(), minor.into(), patch.into()))
        }
        _ => None,
    }
}

/// Adds what the start of a plan tells to the error with which TensorRT refused it.
#[cold]
pub(crate) fn explain(error: Error, start: &[u8]) -> Error {
    let Some(built) = plan_release(start) else {
        return with_detail(error, "It does not start as a plan does.");
    };
    let loaded = crate::load().ok().and_then(|library| library.version());
    let advice = match loaded.filter(|loaded| *loaded != built) {
        Some(loaded) => format!(", and {loaded} is loaded. Build it again with that release"),
        None => String::new(),
    };
    let product = if Product::is_rtx(built) { Product::Rtx } else { Product::Full };
    plugins::explain(with_detail(error, &format!("The plan was built by {product} {built}{advice}.")))
}
