//! Sharing contexts, streams and memory with other libraries.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cuda")]
mod cust;

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use super::driver::driver;
use super::queue::CudaStream;
use super::sys::{CUcontext, CUstream};
use super::{Cuda, in_context};
use crate::backend::Held;
use crate::{Device, Error, Result, Stream};

/// `CU_STREAM_PER_THREAD`, which means another stream in each host thread.
const PER_THREAD: usize = 2;

/// The GPU of a live context.
unsafe fn device_of(context: CUcontext) -> Result<i32> {
    let mut device = 0;
    // SAFETY: the context is live, and the pointer is to a local.
    unsafe { in_context(context, || driver!(cuCtxGetDevice(&raw mut device))) }?;
    Ok(device)
}

fn backend_of(device: &Device) -> Option<Arc<Cuda>> {
    let backend: Arc<dyn Any + Send + Sync> = device.stream().backend().clone();
    backend.downcast().ok()
}

/// The back end of `device`, if `context`, which is live and owns `what`, is its context.
unsafe fn same_context(what: &str, context: CUcontext, device: &Device) -> Result<Arc<Cuda>> {
    if let Some(cuda) = backend_of(device).filter(|cuda| cuda.context == context) {
        return Ok(cuda);
    }
    // SAFETY: the context is live.
    let (owner, used_on) = (format!("cuda:{}", unsafe { device_of(context) }?), device.to_string());
    let belongs_to = if owner == used_on { format!("another context of {owner}") } else { owner };
    Err(Error::WrongDevice { what: what.to_owned(), belongs_to, used_on })
}

/// The device of a context that is live for as long as `owner`.
#[cfg(any(feature = "cuda", feature = "cudarc"))]
unsafe fn device_in(context: CUcontext, owner: Held) -> Result<Device> {
    use super::discovery::{describe, memory_bytes};

    // SAFETY: the context is live.
    let device = unsafe { device_of(context) }?;
    let (traits, card_bytes) = (describe(device)?, memory_bytes(device)?);
    Device::of(Arc::new(Cuda::with_context(traits, card_bytes, device, context, Some(owner))?))
}

impl Stream {
    /// Queues warpvec's work on any library's stream, in order with that library's own. `handle` is a
    /// `CUstream` or a `cudaStream_t`, and null is the device's default stream.
    ///
    /// ```no_run
    /// use warpvec::{Device, Stream};
    ///
    /// // SAFETY: the default stream lasts as long as its device.
    /// let stream = unsafe { Stream::from_raw(std::ptr::null_mut(), &Device::cuda(0)?) }?;
    /// assert!(stream.as_raw().is_some_and(|handle| handle.is_null()));
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stream is not of `device`, or is the per-thread default stream, which a `Stream` would lose
    /// as it moved between threads.
    ///
    /// # Safety
    ///
    /// The stream outlives this value, its clones, and all that has been used on it.
    pub unsafe fn from_raw(handle: *mut c_void, device: &Device) -> Result<Self> {
        // SAFETY: it stays live with no owner.
        unsafe { Self::borrowing(handle.cast(), Arc::new(()), device) }
    }

    /// The driver's handle, for cuBLAS, NCCL and the like, or `None` on the CPU. It is a `CUstream` or a
    /// `cudaStream_t`, and lasts as long as this stream or a clone of it.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        (self.queue() as &dyn Any).downcast_ref::<CudaStream>().map(|stream| stream.share().cast())
    }

    /// Needs a stream that is live for as long as `owner`.
    unsafe fn borrowing(raw: CUstream, owner: Held, device: &Device) -> Result<Self> {
        let refuse = |belongs_to: &str| Error::WrongDevice {
            what: "the stream".to_owned(),
            belongs_to: belongs_to.to_owned(),
            used_on: device.to_string(),
        };
        if raw.addr() == PER_THREAD {
            return Err(refuse("one host thread"));
        }
        let mut context = ptr::null_mut();
        // SAFETY: the stream is live, and the pointer is to a local.
        let mut ask = || unsafe { driver!(cuStreamGetCtx(raw, &raw mut context)) };
        match backend_of(device) {
            // A default stream is that of whichever context is current.
            Some(cuda) => cuda.with(ask)?,
            None => ask().map_err(|_| refuse("a GPU"))?,
        }
        // SAFETY: a live stream's context is live, and is then the back end's.
        unsafe {
            let cuda = same_context("the stream", context, device)?;
            Ok(Self::of(cuda.clone(), Box::new(CudaStream::borrowing(cuda, raw, owner)?)))
        }
    }
}

#[cfg(any(feature = "cuda", feature = "cudarc"))]
impl<T: warpvec_gpu::Plain> crate::DeviceVec<T> {
    /// The address of the first `len` items, which the library `to` must now free. It is zero if they have no
    /// bytes, since that library then frees nothing.
    fn give_up_items(&mut self, len: usize, to: &str) -> Result<u64> {
        let belongs_to = if self.device().is_cpu() {
            self.device().to_string()
        } else if self.storage.items.is_borrowed() {
            "borrowed memory".to_owned()
        } else {
            return Ok(if len * size_of::<T>() == 0 {
                0
            } else {
                self.storage.items.give_up() as u64
            });
        };
        Err(Error::WrongDevice {
            what: self.storage.describe(),
            belongs_to,
            used_on: to.to_owned(),
        })
    }
}
