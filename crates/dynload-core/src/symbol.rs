//! Functions that are found on first use.

use std::fmt;
use std::ops::Deref;

use once_cell::race::{OnceBox, OnceRef};

use crate::library::Library;
use crate::{Error, Loaded};

/// A function of a library that is loaded at run time.
///
/// Call it like the C function: it dereferences to the function pointer `F`, and `*symbol` is
/// that pointer. The first call loads the library. Later ones take no lock and allocate nothing.
///
/// # Panics
/// A plain call panics, at the caller's line and with the full text of the [`Error`], if the
/// library or the function is absent. [`get`](Self::get) returns that error instead.
pub struct Symbol<F: 'static> {
    resolved: OnceRef<'static, F>,
    library: &'static Library,
    name: &'static str,
    field: fn(&'static Loaded) -> &'static Option<F>,
}

impl<F> Symbol<F> {
    #[doc(hidden)]
    pub const fn new(
        library: &'static Library,
        name: &'static str,
        field: fn(&'static Loaded) -> &'static Option<F>,
    ) -> Self {
        Self { resolved: OnceRef::new(), library, name, field }
    }

    /// The function pointer. Loads the library if need be, and never panics.
    ///
    /// # Errors
    /// If the library cannot be loaded, or the loaded release lacks this function.
    #[inline]
    pub fn get(&self) -> Result<F, Error>
    where
        F: Copy,
    {
        match self.resolved.get() {
            Some(function) => Ok(*function),
            None => self.resolve().copied(),
        }
    }

    /// Whether the library loads and has this function.
    pub fn is_available(&self) -> bool {
        self.library.load().is_ok_and(|library| (self.field)(library).is_some())
    }

    #[cold]
    #[inline(never)]
    fn resolve(&self) -> Result<&'static F, Error> {
        let library = self.library.load()?;
        let Some(function) = (self.field)(library) else {
            return Err(library.lacks(self.name));
        };
        if let Some(before_use) = library.description.before_use {
            before_use(library, self.name)?;
        }
        // A thread that lost this race had the same pointer.
        let _ = self.resolved.set(function);
        Ok(function)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn resolve_or_panic(&self) -> &'static F {
        match self.resolve() {
            Ok(function) => function,
            Err(error) => fail(self.name, &error),
        }
    }
}

/// Panics at the caller's line for a plain call that cannot be made.
#[cold]
#[track_caller]
pub fn fail(function: &str, error: &Error) -> ! {
    panic!("cannot call {function}: {error}")
}

impl<F> Deref for Symbol<F> {
    type Target = F;

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &F {
        match self.resolved.get() {
            Some(function) => function,
            None => self.resolve_or_panic(),
        }
    }
}

impl<F> fmt::Debug for Symbol<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Symbol").field(&self.name).finish()
    }
}

/// A generated table of function pointers, filled when the first of them is wanted.
pub struct LazyTable<T> {
    table: OnceBox<T>,
    fill: fn(&Loaded) -> T,
}

impl<T> LazyTable<T> {
    /// A table that `fill` will make.
    pub const fn new(fill: fn(&Loaded) -> T) -> Self {
        Self { table: OnceBox::new(), fill }
    }

    /// The table of `library`, which must be the same on every call.
    pub fn of(&self, library: &Loaded) -> &T {
        self.table.get_or_init(|| Box::new((self.fill)(library)))
    }
}
