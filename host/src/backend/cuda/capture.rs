//! Living beside the graphs that other libraries capture.
//!
//! While a capture is open, the driver refuses any thread's call that could wait, and that spoils the capture.
//! A thread can be excused from this, but never for a wait on the captured stream or on its whole context.

use std::ffi::c_void;
use std::sync::Arc;
use std::{ptr, thread};

use super::driver::{Failure, OUT_OF_MEMORY, driver};
use super::sys::{CUgraph, CUstream};
use crate::backend::Capture;

const RELAXED_MODE: u32 = 2;
const NOT_CAPTURING: u32 = 0;
const NO_DESTRUCTOR_SYNC: u32 = 1;
const MOVE_REFERENCE: u32 = 1;

/// Makes driver calls that no open capture objects to.
pub(super) fn relaxed<R>(calls: impl FnOnce() -> Result<R, Failure>) -> Result<R, Failure> {
    let mut mode = RELAXED_MODE;
    // SAFETY: the pointer is to a local.
    let mut exchange = || unsafe { driver!(cuThreadExchangeStreamCaptureMode(&raw mut mode)) };
    exchange()?;
    let (result, restored) = (calls(), exchange());
    result.and_then(|value| restored.map(|()| value))
}

/// Waits for all the work of the current context.
///
/// `cuCtxSynchronize` would spoil a capture on any of its streams. To free memory waits as well, and does not.
pub(super) fn wait_for_context() -> Result<(), Failure> {
    let mut address = 0;
    // SAFETY: the pointer is to a local, and nothing uses the memory.
    unsafe {
        match driver!(cuMemAlloc_v2(&raw mut address, 1)) {
            Err(Failure { code: OUT_OF_MEMORY, .. }) => driver!(cuCtxSynchronize()),
            allocated => allocated.and_then(|()| driver!(cuMemFree_v2(address))),
        }
    }
}

/// The number of the capture that is open on a live stream, and its graph, which is null if it has been spoilt.
pub(super) unsafe fn open_on(stream: CUstream) -> Result<Option<(u64, CUgraph)>, Failure> {
    let (mut status, mut number, mut graph) = (0_u32, 0, ptr::null_mut());
    // SAFETY: the pointers are to locals.
    unsafe {
        driver!(cuStreamGetCaptureInfo_v2(
            stream,
            &raw mut status,
            &raw mut number,
            &raw mut graph,
            ptr::null_mut(),
            ptr::null_mut()
        ))
    }?;
    Ok((status != NOT_CAPTURING).then_some((number, graph)))
}

/// Keeps `capture` alive for as long as a live `graph`, or anything that is made of it.
pub(super) unsafe fn tie(capture: &Arc<Capture>, graph: CUgraph) -> Result<(), Failure> {
    unsafe extern "C" fn release(capture: *mut c_void) {
        // SAFETY: it is the reference that `tie` gave away, and the driver calls this once.
        let capture = unsafe { Arc::from_raw(capture.cast::<Capture>()) };
        // Freeing calls the driver, which its own callbacks must not.
        thread::spawn(move || drop(capture));
    }
    let (mut object, reference) = (ptr::null_mut(), Arc::into_raw(Arc::clone(capture)));
    // SAFETY: the pointer is to a local, and the graph takes over the object's one reference.
    unsafe {
        driver!(cuUserObjectCreate(
            &raw mut object,
            reference.cast_mut().cast(),
            release,
            1,
            NO_DESTRUCTOR_SYNC
        ))?;
        driver!(cuGraphRetainUserObject(graph, object, 1, MOVE_REFERENCE))
    }
}
