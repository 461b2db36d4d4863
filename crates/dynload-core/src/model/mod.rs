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
use std::collections::HashSet;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;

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

/// The usual hasher would ask the system for random numbers, at a cost in size and time.
pub(crate) type PathSet = HashSet<PathBuf, BuildHasherDefault<DefaultHasher>>;

/// The indices below `count` in ascending order of `compare`, with equal ones left in their order.
/// Our lists are short, and each instance of the standard library's sort adds 12 KiB to a program.
pub(crate) fn sorted(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::with_capacity(count);
    for index in 0..count {
        let place = indices.partition_point(|&earlier| compare(earlier, index).is_le());
        indices.insert(place, index);
    }
    indices
}
