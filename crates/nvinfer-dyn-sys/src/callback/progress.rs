//! `IProgressMonitor`, which follows a build and can cancel it.

use core::{
    ffi::c_char,
    fmt,
    ops::ControlFlow,
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};
use std::sync::Arc;

use super::{
    contained,
    interface::{Function, Identity, Instance},
    text,
};
use crate::{Error, IProgressMonitor, object::slots};

/// An event in the building of an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// A phase begins.
    Start {
        /// Its name.
        phase: &'a str,
        /// The phase that it is part of.
        parent: Option<&'a str>,
        /// How many steps it has. Some may be skipped.
        steps: i32,
    },
    /// A step is done.
    Step {
        /// The name of its phase.
        phase: &'a str,
        /// Its number, from 0.
        step: i32,
    },
    /// A phase ends, whether done or cancelled.
    Finish {
        /// Its name.
        phase: &'a str,
    },
}

type Watch = dyn Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync;

struct State {
    watch: Box<Watch>,
    cancelled: AtomicBool,
}

/// Follows builds. Give [`as_ptr`](Self::as_ptr) to
/// [`setProgressMonitor`](crate::IBuilderConfig::setProgressMonitor), and keep this alive for as
/// long as that configuration is used.
// Not a `Box`: moving one claims sole access, and TensorRT holds a pointer.
pub struct ProgressMonitor(Arc<Instance<State>>);

impl ProgressMonitor {
    /// A monitor that calls `watch`, from any thread.
    ///
    /// Once `watch` returns `Break` or panics, the monitor cancels any build at its next step.
    ///
    /// # Errors
    /// If TensorRT cannot be loaded, or is a release that we do not know.
    pub fn new(
        watch: impl Fn(Progress<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let identity = Identity {
            name: c"IProgressMonitor",
            language: slots::IVersionedInterface_getAPILanguage,
            info: slots::IVersionedInterface_getInterfaceInfo,
        };
        let methods = [
            (slots::IProgressMonitor_phaseStart, start as Function),
            (slots::IProgressMonitor_stepComplete, step as Function),
            (slots::IProgressMonitor_phaseFinish, finish as Function),
        ];
        let state = State { watch: Box::new(watch), cancelled: AtomicBool::new(false) };
        Ok(Self(Arc::new(Instance::new(identity, &methods, state)?)))
    }

    /// The C++ object, which is valid until this is dropped.
    pub fn as_ptr(&self) -> *mut IProgressMonitor {
        ptr::from_ref(&*self.0).cast_mut().cast()
    }
}

impl fmt::Debug for ProgressMonitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ProgressMonitor").field(&self.as_ptr()).finish()
    }
}

impl State {
    /// Whether the build may go on.
    fn report(&self, event: Progress<'_>) -> bool {
        if contained(|| (self.watch)(event)) != Some(ControlFlow::Continue(())) {
            self.cancelled.store(true, Ordering::Relaxed);
        }
        !self.cancelled.load(Ordering::Relaxed)
    }
}

unsafe extern "C" fn start(this: &Instance<State>, phase: *const c_char, parent: *const c_char, steps: i32) {
    // SAFETY: TensorRT passes C strings, or null for no parent.
    let (phase, parent) = unsafe { (text(phase).unwrap_or_default(), text(parent)) };
    this.state.report(Progress::Start { phase: &phase, parent: parent.as_deref(), steps });
}

unsafe extern "C" fn step(this: &Instance<State>, phase: *const c_char, step: i32) -> bool {
    // SAFETY: TensorRT passes a C string.
    let phase = unsafe { text(phase) }.unwrap_or_default();
    this.state.report(Progress::Step { phase: &phase, step })
}

unsafe extern "C" fn finish(this: &Instance<State>, phase: *const c_char) {
    // SAFETY: TensorRT passes a C string.
    let phase = unsafe { text(phase) }.unwrap_or_default();
    this.state.report(Progress::Finish { phase: &phase });
}
