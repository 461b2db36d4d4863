//! What is known, asked and found, as plain data.

mod name;
mod origin;
mod place;
mod platform;
mod process;
mod refusal;
mod request;
mod spec;
mod system;
mod text;
mod version;

use std::cmp::Ordering;

pub use name::Name;
pub(crate) use name::{identify, identify_renamed, spellings};
pub use origin::Origin;
pub use place::{Access, Candidate};
pub(crate) use place::{Kind, Place, Places, SearchLog};
pub use platform::{Platform, Step};
pub use process::{Module, Process};
pub(crate) use refusal::{Cause, LoaderError, Refusal};
pub use request::Request;
pub(crate) use spec::Spec;
pub use system::Os;
pub(crate) use text::{between, contains, file_name, lines, numbers_in, position};
pub use version::Version;

/// The indices below `count` in ascending order of `compare`, with equal ones left in their order.
/// Every sort of the core goes through here, since each instance of a sort adds kilobytes to a program.
pub(crate) fn sorted(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    indices
}
