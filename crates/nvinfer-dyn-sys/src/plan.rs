//! The header of a plan, which is a serialized engine.

use crate::{Error, Product, Version, plugins, reports::with_detail};

/// The bytes of a plan that tell its release.
pub(crate) const HEADER: usize = 39;

/// The release that built the plan which starts with these bytes, or `None` if it is no plan.
///
/// The first 39 bytes are enough. TensorRT-RTX counts its releases from 1.
pub fn plan_release(start: &[u8]) -> Option<Version> {
    // The first byte differs between releases. A timing cache starts alike, and has no release.
    let [_, b't', b'r', b't', ..] = start else { return None };
    let [major, minor, patch] = match *start.get(24..)? {
        // TensorRT 8 puts a tag before each value, and this one stands for a byte.
        [2, 0x80, 1, 0, major, 2, 0x80, 1, 0, minor, 2, 0x80, 1, 0, patch, ..] => [major, minor, patch],
        [major @ 1..=u8::MAX, minor @ ..0x80, patch, _build, ..] => [major, minor, patch],
        _ => return None,
    };
    Some(Version::new(major.into(), minor.into(), patch.into()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_of_tensorrt_8_tells_its_release_and_a_timing_cache_is_no_plan() {
        // Both are as 8.5.3 wrote them.
        let file = |rest: &[u8]| [b"ptrt\0\0\0\0\xe8\0\0\0\0\0\0\0\x1f\x01\0\0\0\0\0\0", rest].concat();
        let plan = file(b"\x02\x80\x01\0\x08\x02\x80\x01\0\x05\x02\x80\x01\0\x03\x02\x80\x01\0\x01");
        let cache = file(b"\x18\x80\x01\0\x10\0\0\0\0\0\0\0\x01\x80\x0c\x80\x01\0\x10\0");
        assert_eq!(plan_release(&plan[..HEADER]), Some(Version::new(8, 5, 3)));
        assert_eq!(plan_release(&cache), None);
        assert!((0..HEADER).all(|length| plan_release(&plan[..length]).is_none()));
    }
}
