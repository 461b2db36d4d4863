//! A transform of four points.

use std::ptr::null_mut;

use anyhow::{Context, Result};
use mkl_dfti_dyn_sys::*;

use super::{SIGNAL, SPECTRUM, verify};

pub fn run() -> Result<String> {
    let (mut descriptor, mut data, length) = (null_mut(), SIGNAL, MKL_LONG::from(4_u8));
    // SAFETY: `data` has the size that the descriptor is given.
    let threads = unsafe {
        DftiCreateDescriptor_s_1d.get()?(&mut descriptor, DFTI_COMPLEX, length)
            .ok()
            .context("no descriptor")?;
        DftiCommitDescriptor.get()?(descriptor).ok().context("DftiCommitDescriptor failed")?;
        DftiComputeForward.get()?(descriptor, data.as_mut_ptr().cast()).ok().context("no transform")?;
        MKL_Get_Max_Threads.get().map_or(1, |get| get())
    };
    verify(&data, &SPECTRUM, 1e-4)?;
    Ok(format!(
        "It computed a transform, and may use {threads} thread{}.",
        if threads == 1 { "" } else { "s" }
    ))
}
