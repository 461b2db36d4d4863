//! Picks the loaded release's column of the slot table.

use std::sync::OnceLock;

use dynload_core::vendor::Os;

use super::slots::{KNOWN, LAYOUTS, MINORS, SLOTS};
use crate::{Error, ErrorKind, product};

/// Windows builds of TensorRT follow MSVC's ABI, whichever toolchain built this crate.
pub(crate) const MSVC: bool = matches!(Os::CURRENT, Os::Windows);

/// How the loaded release arranges its classes.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    column: usize,
    /// The bit that stands for its minor version.
    minor: u32,
}

/// Where a virtual function is.
pub(crate) struct Slot {
    /// The word of the object that points to the table's owner, or 0 if the object owns it.
    pub field: usize,
    pub index: usize,
}

impl Layout {
    /// Loads TensorRT if need be. `wanted` names what cannot be done on a release we do not know.
    pub fn current(wanted: &str) -> Result<Self, Error> {
        static CURRENT: OnceLock<Layout> = OnceLock::new();
        if let Some(layout) = CURRENT.get() {
            return Ok(*layout);
        }
        let version = crate::load()?.version();
        match version.and_then(|version| Self::of(version.major, version.minor)) {
            Some(layout) => Ok(*CURRENT.get_or_init(|| layout)),
            None => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!(
                    "cannot use {wanted}: the C++ classes of {} are not known to this program.\n\
                     It knows {KNOWN}. Install one of those, or, for a newer release, rebuild \
                     against its headers with the `buildtime-bindgen` feature of nvinfer-dyn-sys.",
                    product::describe()
                ),
            )),
        }
    }

    /// The major version also tells the products apart: RTX counts from 1.
    fn of(major: u32, minor: u32) -> Option<Self> {
        let minor = 1 << minor.min(u32::BITS - 1);
        let column = LAYOUTS.iter().position(|&(own, minors)| own == major && minors & minor != 0);
        Some(Self { column: column?, minor })
    }

    /// `None` if this release lacks the method in `row`.
    pub fn slot(self, row: u16) -> Option<Slot> {
        let [minors, field, itanium, msvc] =
            SLOTS[usize::from(row)][self.column].to_be_bytes().map(usize::from);
        let index = if MSVC { msvc } else { itanium };
        (MINORS[minors] & self.minor != 0).then_some(Slot { field, index })
    }
}

/// The error for a method or constant that the loaded release does not have.
#[cold]
pub(crate) fn lacks(wanted: &str) -> Error {
    Error::new(
        ErrorKind::MissingFunction,
        format_args!(
            "{wanted} is not in {}. Its documentation lists the releases that have it.",
            product::describe()
        ),
    )
}

/// An enum's constants, each with its value in every layout.
pub(crate) type Constants<T> = [(&'static str, [Option<T>; LAYOUTS.len()])];

/// The value that the loaded release gives to `name`.
pub(crate) fn constant<T: Copy>(ty: &str, name: &str, all: &Constants<T>) -> Result<T, Error> {
    let wanted = format!("{ty}::{name}");
    let column = Layout::current(&wanted)?.column;
    let value = all.iter().find(|(own, _)| *own == name).and_then(|(_, values)| values[column]);
    value.ok_or_else(|| lacks(&wanted))
}
