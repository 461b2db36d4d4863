#![doc = include_str!("../README.md")]

mod attempt;
mod check;
mod dependencies;
mod description;
mod error;
mod explain;
mod host;
mod install;
mod library;
mod loaded;
mod macros;
mod name;
mod open;
mod paths;
mod search;
mod symbol;
mod sys;

#[doc(hidden)]
pub mod cuda;

pub use attempt::{Attempt, Origin};
pub use error::{Error, ErrorKind};
pub use loaded::{Loaded, Version};
pub use symbol::Symbol;

/// For the vendor crates, the doctor and the tests, which pin this crate's exact version.
/// Nothing here is promised to anyone else.
#[doc(hidden)]
pub mod vendor {
    pub use crate::check::{Fault, check};
    pub use crate::description::{Description, Follows, Platform, Renamed, Step};
    pub use crate::explain::Failure;
    pub use crate::host::{Host, Listing, Os};
    pub use crate::install::{Install, is_resident, pin_this_code};
    pub use crate::library::{Library, Survey};
    pub use crate::macros::write_name;
    pub use crate::name::{Name, find};
    pub use crate::paths::Paths;
    pub use crate::search::{Candidate, Search, Trail};
    pub use crate::symbol::{LazyTable, fail};
    pub use log;
    pub use once_cell::race;
}
