//! Sharing contexts, streams and memory with other libraries.

#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "cuda")]
mod cust;

use std::ffi::c_void;
use std::sync::Arc;

use crate::backend::Held;
use crate::backend::cuda::foreign;
use crate::{Device, Result, Stream};

impl Stream {
    /// Queues warpvec's work on any library's stream, in order with that library's own. `handle` is a
    /// `CUstream` or a `cudaStream_t`, and null is the device's default stream.
    ///
    /// ```no_run
    /// use warpvec::{Device, Stream};
    ///
    /// // SAFETY: the default stream lasts as long as its device.
    /// let stream = unsafe { Stream::from_raw_handle(std::ptr::null_mut(), &Device::cuda(0)?) }?;
    /// assert!(stream.raw_handle().is_some_and(|handle| handle.is_null()));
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
    pub unsafe fn from_raw_handle(handle: *mut c_void, device: &Device) -> Result<Self> {
        // SAFETY: it stays live with no owner.
        unsafe { Self::borrowing(handle, Arc::new(()), device) }
    }

    /// The driver's handle, for cuBLAS, NCCL and the like, or `None` on the CPU. It is a `CUstream` or a
    /// `cudaStream_t`, and lasts as long as this stream or a clone of it.
    pub fn raw_handle(&self) -> Option<*mut c_void> {
        foreign::share(self.queue())
    }

    /// Needs a stream that is live for as long as `owner`.
    unsafe fn borrowing(handle: *mut c_void, owner: Held, device: &Device) -> Result<Self> {
        let backend = device.stream().backend();
        // SAFETY: the queue holds the owner.
        Ok(Self::of(backend.clone(), unsafe { foreign::queue_on(handle, owner, backend) }?))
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
        Err(crate::Error::WrongDevice {
            what: self.storage.describe(),
            belongs_to,
            used_on: to.to_owned(),
        })
    }
}
