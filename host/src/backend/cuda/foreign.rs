//! Contexts, streams and memory that another library has made. Its handles come as untyped pointers.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::driver::driver;
use super::queue::CudaStream;
use super::{Cuda, in_context};
use crate::backend::{Backend, Held, Queue};
use crate::{Error, Result};

/// `CU_STREAM_PER_THREAD`, which means another stream in each host thread.
const PER_THREAD: usize = 2;

/// The GPU of a live context.
pub(crate) unsafe fn ordinal_of(context: *mut c_void) -> Result<i32> {
    let mut device = 0;
    // SAFETY: the context is live, and the pointer is to a local.
    unsafe { in_context(context.cast(), || driver!(cuCtxGetDevice(&raw mut device))) }?;
    Ok(device)
}

/// A back end in a context that is live for as long as `owner`.
#[cfg(any(feature = "cuda", feature = "cudarc"))]
pub(crate) unsafe fn backend_in(context: *mut c_void, owner: Held) -> Result<Arc<dyn Backend>> {
    use super::discovery::{describe, memory_bytes};

    // SAFETY: the context is live.
    let device = unsafe { ordinal_of(context) }?;
    let (traits, card_bytes) = (describe(device)?, memory_bytes(device)?);
    Ok(Arc::new(Cuda::with_context(traits, card_bytes, device, context.cast(), Some(owner))?))
}

fn as_cuda(backend: &Arc<dyn Backend>) -> Option<Arc<Cuda>> {
    (backend.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
}

fn wrong_device(what: &str, belongs_to: String, backend: &Arc<dyn Backend>) -> Error {
    Error::WrongDevice { what: what.to_owned(), belongs_to, used_on: backend.traits().name.clone() }
}

/// Refuses a back end whose context is not this live one, which owns `what`.
pub(crate) unsafe fn check_context(
    what: &str,
    context: *mut c_void,
    backend: &Arc<dyn Backend>,
) -> Result<Arc<Cuda>> {
    if let Some(cuda) = as_cuda(backend).filter(|cuda| cuda.context == context.cast()) {
        return Ok(cuda);
    }
    // SAFETY: the context is live.
    let owner = format!("cuda:{}", unsafe { ordinal_of(context) }?);
    Err(wrong_device(
        what,
        if owner == backend.traits().name { format!("another context of {owner}") } else { owner },
        backend,
    ))
}

/// Refuses a back end that cannot use the live allocation at `address`.
#[cfg(feature = "cuda")]
pub(crate) unsafe fn check_memory(
    what: &str,
    address: u64,
    backend: &Arc<dyn Backend>,
) -> Result<()> {
    const CONTEXT: u32 = 1;
    const ORDINAL: u32 = 9;

    let (mut context, mut ordinal) = (ptr::null_mut::<c_void>(), 0_i32);
    // SAFETY: the allocation and its context are live, and the pointers are to locals of the attributes' types.
    unsafe {
        driver!(cuPointerGetAttribute((&raw mut context).cast(), CONTEXT, address))?;
        if !context.is_null() {
            return check_context(what, context, backend).map(drop);
        }
        // The stream-ordered allocator's memory belongs to a GPU, and to no one context.
        driver!(cuPointerGetAttribute((&raw mut ordinal).cast(), ORDINAL, address))?;
    }
    let owner = format!("cuda:{ordinal}");
    if owner == backend.traits().name { Ok(()) } else { Err(wrong_device(what, owner, backend)) }
}

/// A queue on a stream that is live for as long as `owner`.
pub(crate) unsafe fn queue_on(
    stream: *mut c_void,
    owner: Held,
    backend: &Arc<dyn Backend>,
) -> Result<Box<dyn Queue>> {
    const WHAT: &str = "the stream";
    if stream.addr() == PER_THREAD {
        return Err(wrong_device(WHAT, "one host thread".to_owned(), backend));
    }
    let mut context = ptr::null_mut();
    // SAFETY: the stream is live, and the pointer is to a local.
    let mut ask = || unsafe { driver!(cuStreamGetCtx(stream.cast(), &raw mut context)) };
    match as_cuda(backend) {
        // A default stream is that of whichever context is current.
        Some(cuda) => cuda.with(ask)?,
        None => ask().map_err(|_| wrong_device(WHAT, "a GPU".to_owned(), backend))?,
    }
    // SAFETY: a live stream's context is live, and is then the back end's.
    unsafe {
        let cuda = check_context(WHAT, context.cast(), backend)?;
        Ok(Box::new(CudaStream::borrowing(cuda, stream.cast(), owner)?))
    }
}

/// The stream of a queue that is on a GPU, for another library.
pub(crate) fn share(queue: &dyn Queue) -> Option<*mut c_void> {
    (queue as &dyn Any).downcast_ref::<CudaStream>().map(|stream| stream.share().cast())
}

/// Puts the later work of a GPU's queue after all that `stream` has so far. Needs a live stream of its context, or null
/// for the default stream.
#[cfg(any(feature = "cuda", feature = "cudarc"))]
pub(crate) unsafe fn follow(queue: &dyn Queue, stream: *mut c_void) -> Result<()> {
    let own = CudaStream::of(queue);
    // SAFETY: both streams are live, and of one context.
    unsafe { own.order(stream.cast(), own.raw) }
}

/// The other way round, with the same needs.
#[cfg(feature = "cudarc")]
pub(crate) unsafe fn lead(queue: &dyn Queue, stream: *mut c_void) -> Result<()> {
    let own = CudaStream::of(queue);
    // SAFETY: both streams are live, and of one context.
    unsafe { own.order(own.raw, stream.cast()) }
}

/// Refuses to do `action` on a GPU's queue while another library captures it.
#[cfg(feature = "cudarc")]
pub(crate) fn check_uncaptured(queue: &dyn Queue, action: &str) -> Result<()> {
    CudaStream::of(queue).check_uncaptured(action)
}

/// Waits for all the work in the context of a GPU's queue.
#[cfg(feature = "cudarc")]
pub(crate) fn wait_for_all(queue: &dyn Queue) {
    CudaStream::of(queue).cuda.wait_for_all();
}
