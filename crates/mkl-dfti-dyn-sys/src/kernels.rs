//! The parts that hold the code for one kind of processor. MKL opens one, with its vector maths.

use std::env;

use dynload_core::vendor::Os;

use crate::parts::Parts;
use crate::problem::Problem;
use crate::release;

/// Every kernel of any release, from the plainest. Those with `p4` are for 32-bit programs.
const ALL: [&str; 11] =
    ["def", "p4", "p4m", "mc", "p4m3", "mc3", "avx", "avx2", "avx512_mic", "avx512", "avx10"];
/// Vector maths that goes with no kernel of the same name.
const OTHER_MATHS: [&str; 3] = ["vml_cmpt", "vml_mc2", "vml_ia"];
/// What MKL falls back on. macOS and 32-bit installs do not have it.
const DEFAULT: &str = "def";
const HAS_DEFAULT: bool = cfg!(target_pointer_width = "64") && !matches!(Os::CURRENT, Os::MacOs);

/// Fixes a kernel, and rules out the default.
const BRANCH: &str = "MKL_CBWR";
/// Bounds the kernel.
const LIMIT: &str = "MKL_ENABLE_INSTRUCTIONS";

pub(crate) fn kernels() -> impl Iterator<Item = &'static str> {
    ALL.into_iter()
}

pub(crate) fn vector_maths() -> impl Iterator<Item = String> {
    kernels().map(|kernel| format!("vml_{kernel}")).chain(OTHER_MATHS.map(String::from))
}

/// Fails if MKL could open a broken kernel, or broken vector maths. Any of them may be absent.
pub(crate) fn require_all_valid(parts: &Parts<'_>) -> Result<(), Problem> {
    for kernel in kernels() {
        if parts.has(kernel)? {
            parts.has(&format!("vml_{kernel}"))?;
        }
    }
    Ok(())
}

/// The kernel that MKL would open, for this processor and these variables.
pub(crate) fn choose(parts: &Parts<'_>) -> Result<&'static str, Problem> {
    let year = || release::of_install(parts.install).map_or(u32::MAX, |version| version.major);
    let [branch, limit] = [BRANCH, LIMIT].map(|variable| named_by(variable, &year));
    if branch.is_some() {
        OTHER_MATHS.iter().try_for_each(|maths| parts.has(maths).map(drop))?;
    }
    let own = of_this_processor(&year);
    let bounds = [(Some(own), None), (branch, Some(BRANCH)), (limit, Some(LIMIT))];
    let bounds = bounds.into_iter().filter_map(|(kernel, variable)| Some((kernel?, variable)));
    let (kernel, variable) = bounds.min_by_key(|(kernel, _)| rank(kernel)).unwrap_or((own, None));
    if parts.has(kernel)? {
        return Ok(kernel);
    }
    if branch.is_none() && parts.has(DEFAULT)? {
        return Ok(DEFAULT);
    }
    // Where there is no default, the plainest kernels have other names from release to release.
    let is_plain = !HAS_DEFAULT && rank(kernel) <= rank("avx");
    let mut plainer = kernels().filter(|plain| is_plain && rank(plain) < rank(kernel));
    let default = (HAS_DEFAULT && branch.is_none() && kernel != DEFAULT).then(|| parts.path(DEFAULT));
    let missing = Problem::NoKernel { file: parts.path(kernel), default, variable };
    plainer.find(|plain| parts.require(plain).is_ok()).ok_or(missing)
}

fn rank(kernel: &str) -> Option<usize> {
    kernels().position(|known| known == kernel)
}

/// The kernel that a variable stands for in the release of that year. MKL ignores other values.
fn named_by(variable: &str, year: &dyn Fn() -> u32) -> Option<&'static str> {
    let value = env::var(variable).ok()?;
    let word = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').find(|word| !word.is_empty())?;
    // 2024 dropped two kernels, and 2026 their names.
    let dropped = |kernel, heir| match year() {
        ..2024 => Some(kernel),
        2024..2026 => Some(heir),
        _ => None,
    };
    match word {
        "COMPATIBLE" | "SSE2" | "SSE3" if variable == BRANCH => {
            Some(if HAS_DEFAULT { DEFAULT } else { "mc3" })
        }
        "SSSE3" | "SSE4_1" if variable == BRANCH => dropped("mc", DEFAULT),
        "SSE4_2" => Some("mc3"),
        "AVX" => dropped("avx", "mc3"),
        "AVX2" => Some("avx2"),
        "AVX10" => Some("avx10"),
        _ => word.starts_with("AVX512").then_some("avx512"),
    }
}

/// The kernel that MKL picks by itself.
#[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
fn of_this_processor(year: &dyn Fn() -> u32) -> &'static str {
    #[cfg(target_arch = "x86")]
    use std::arch::x86::__cpuid_count;
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::__cpuid_count;
    const AVX10: u32 = 1 << 19;
    #[allow(unused_unsafe, reason = "it is unsafe on older compilers only")]
    // SAFETY: every processor that Rust runs on has the instruction.
    let [vendor, features] = [(0, 0), (7, 1)].map(|(leaf, subleaf)| unsafe { __cpuid_count(leaf, subleaf) });
    if vendor.ebx.to_le_bytes() != *b"Genu" {
        if HAS_DEFAULT { DEFAULT } else { "mc3" }
    } else if is_x86_feature_detected!("avx512vl") {
        if features.edx & AVX10 != 0 && year() >= 2026 { "avx10" } else { "avx512" }
    } else if is_x86_feature_detected!("avx2") {
        "avx2"
    } else if is_x86_feature_detected!("avx") && year() < 2024 {
        "avx"
    } else {
        "mc3"
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "x86")))]
fn of_this_processor(_: &dyn Fn() -> u32) -> &'static str {
    DEFAULT
}
