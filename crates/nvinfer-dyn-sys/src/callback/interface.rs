//! An object that C++ takes for an instance of one of its abstract classes.

use core::{ffi::CStr, ptr};

use crate::{APILanguage, Error, InterfaceInfo, object::Layout};

/// Both ABIs keep type information in front of a table. Ours is null, as with `-fno-rtti`.
const PREFIX: usize = 2;
/// More slots than any interface that we implement has.
const SLOTS: usize = 16;

pub(super) type Function = *const ();

/// What an interface has beside its own methods.
pub(super) struct Identity {
    pub name: &'static CStr,
    /// The row of `getAPILanguage`.
    pub language: u16,
    /// The row of `getInterfaceInfo`.
    pub info: u16,
}

#[repr(C)]
pub(super) struct Instance<T> {
    /// Points into `table`. C++ reads only this field, so it must come first.
    vtable: *const Function,
    name: &'static CStr,
    table: Vec<Function>,
    pub state: T,
}

impl<T> Instance<T> {
    /// Puts each method, given by its row, in the slot that the loaded release calls.
    pub fn new(identity: Identity, methods: &[(u16, Function)], state: T) -> Result<Self, Error> {
        let layout = Layout::current(&identity.name.to_string_lossy())?;
        // The slots left over are destructors, and the object is not TensorRT's to destroy.
        let mut table = vec![ignore as Function; PREFIX + SLOTS];
        table[..PREFIX].fill(ptr::null());
        let info = if crate::object::MSVC { msvc_info as Function } else { info as Function };
        let inherited = [(identity.language, language as Function), (identity.info, info)];
        for &(row, function) in inherited.iter().chain(methods) {
            if let Some(slot) = layout.slot(row) {
                table.resize(table.len().max(PREFIX + slot.index + 1), ignore as Function);
                table[PREFIX + slot.index] = function;
            }
        }
        let vtable = table.as_ptr().wrapping_add(PREFIX);
        Ok(Self { vtable, name: identity.name, table, state })
    }
}

// SAFETY: the pointers lead to functions and to a table that is never written again.
unsafe impl<T: Send> Send for Instance<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Instance<T> {}

extern "C" fn ignore() {}

extern "C" fn language() -> APILanguage {
    APILanguage::kCPP
}

extern "C" fn info(this: &Instance<()>) -> InterfaceInfo {
    InterfaceInfo { kind: this.name.as_ptr(), major: 1, minor: 0 }
}

/// # Safety
/// `result` must be writable.
unsafe extern "C" fn msvc_info(this: &Instance<()>, result: *mut InterfaceInfo) -> *mut InterfaceInfo {
    // SAFETY: the caller's promise.
    unsafe { result.write(info(this)) };
    result
}
