//! Sharing contexts, streams and buffers with existing `cust` code.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use cust::context::{Context, ContextHandle};
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::sys::{CUcontext, CUpointer_attribute, CUstream};
use warpvec_gpu::Plain;

use super::driver::driver;
use super::queue::CudaStream;
use super::{Cuda, discovery, in_context};
use crate::{Device, DeviceVec, Error, Result, Stream};

/// The GPU of a live context.
unsafe fn device_of(context: CUcontext) -> Result<i32> {
    let mut device = 0;
    // SAFETY: the caller's, and the pointer is to a local.
    unsafe { in_context(context, || driver!(cuCtxGetDevice(&raw mut device))) }?;
    Ok(device)
}

/// The back end of `device`, if `context`, which is live and owns `what`, is its context.
unsafe fn same_context(what: &str, context: CUcontext, device: &Device) -> Result<Arc<Cuda>> {
    let backend: Arc<dyn Any + Send + Sync> = device.stream().backend().clone();
    match backend.downcast::<Cuda>() {
        Ok(cuda) if cuda.context == context => Ok(cuda),
        _ => {
            // SAFETY: the caller's.
            let owner = format!("cuda:{}", unsafe { device_of(context) }?);
            let used_on = device.to_string();
            let belongs_to =
                if owner == used_on { format!("another context of {owner}") } else { owner };
            Err(Error::WrongDevice { what: what.to_owned(), belongs_to, used_on })
        }
    }
}

/// Checks that `stream` can use the live allocation at `address`, and puts it after `cust`'s work.
unsafe fn adopt(address: u64, stream: &Stream) -> Result<()> {
    use CUpointer_attribute::{CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};

    let (mut context, mut ordinal): (CUcontext, i32) = (ptr::null_mut(), 0);
    // SAFETY: the caller's, and the pointers are to locals of the attributes' types.
    unsafe {
        driver!(cuPointerGetAttribute(
            (&raw mut context).cast(),
            CU_POINTER_ATTRIBUTE_CONTEXT,
            address
        ))?;
        if context.is_null() {
            // The stream-ordered allocator's memory belongs to a GPU, and to no one context.
            driver!(cuPointerGetAttribute(
                (&raw mut ordinal).cast(),
                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                address
            ))?;
            let (belongs_to, used_on) = (format!("cuda:{ordinal}"), stream.device().to_string());
            if belongs_to != used_on {
                return Err(Error::WrongDevice {
                    what: "the buffer".to_owned(),
                    belongs_to,
                    used_on,
                });
            }
        } else {
            same_context("the buffer", context, &stream.device())?;
        }
        // `cust` fills a buffer on the default stream, and may return before that is done. The
        // library's own streams do not wait for that one by themselves.
        CudaStream::of(stream.queue()).follow_raw(ptr::null_mut())
    }
}

impl Device {
    /// The device of an existing `cust` context, which then shares its memory and streams.
    ///
    /// warpvec never leaves a thread's current context changed.
    ///
    /// ```no_run
    /// use warpvec::Device;
    ///
    /// let context = cust::quick_init()?;
    /// assert_eq!(Device::from_cust(&context)?, Device::cuda(0)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`cuda`](Self::cuda).
    pub fn from_cust(context: &Context) -> Result<Self> {
        // SAFETY: the reference keeps the context alive. It is always its GPU's primary context.
        Self::cuda(unsafe { device_of(context.get_inner()) }? as usize)
    }

    /// The device of any CUDA context, such as one of `cust`'s legacy kind.
    ///
    /// # Errors
    ///
    /// If the GPU is too old.
    ///
    /// # Safety
    ///
    /// The context outlives the device and all that is made on it.
    pub unsafe fn from_raw_context(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller's.
        let device = unsafe { device_of(context) }?;
        Self::of(Arc::new(Cuda::with_context(
            discovery::describe(device)?,
            discovery::memory_bytes(device)?,
            device,
            context,
            false,
        )?))
    }
}

impl Stream {
    /// Queues warpvec's work on an existing `cust` stream, in order with the caller's own.
    ///
    /// ```no_run
    /// # use std::sync::Arc;
    /// use cust::stream::StreamFlags;
    /// use warpvec::{Device, Stream};
    ///
    /// let context = cust::quick_init()?;
    /// let own = Arc::new(cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)?);
    /// let stream = Stream::from_cust(Arc::clone(&own), &Device::from_cust(&context)?)?;
    /// assert_eq!(stream.cuda_handle(), Some(own.as_inner()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stream is not of `device`.
    pub fn from_cust(stream: Arc<cust::stream::Stream>, device: &Device) -> Result<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: the stream is live, and so its context is. The pointer is to a local.
        let cuda = unsafe {
            driver!(cuStreamGetCtx(stream.as_inner(), &raw mut context))?;
            same_context("the stream", context, device)?
        };
        Ok(Self::of(cuda.clone(), Box::new(CudaStream::borrowing(cuda, stream)?)))
    }

    /// The driver's handle, for cuBLAS, NCCL and the like, or `None` on the CPU. It lasts as long as
    /// this stream or a clone of it.
    pub fn cuda_handle(&self) -> Option<CUstream> {
        (self.queue() as &dyn Any).downcast_ref::<CudaStream>().map(CudaStream::share)
    }
}

impl<T: Plain + DeviceCopy> DeviceVec<T> {
    /// Takes over a `cust` buffer without a copy. Its first `len` items are the vector's, and its
    /// length is the vector's capacity. Work on the buffer that is queued on `stream`, on the
    /// default stream or on any of `cust`'s streams comes first.
    ///
    /// ```no_run
    /// use cust::memory::DeviceBuffer;
    /// use warpvec::{Device, DeviceVec};
    ///
    /// let context = cust::quick_init()?;
    /// let device = Device::from_cust(&context)?;
    /// let buffer = DeviceBuffer::from_slice(&[1_u32, 2, 0])?;
    /// let mut vec = DeviceVec::from_cust(buffer, 2, device.stream()).map_err(|(error, _)| error)?;
    /// vec.extend_from_slice(&[3])?;
    /// let buffer = vec.into_cust().map_err(|(error, _)| error)?;
    /// assert_eq!(buffer.as_host_vec()?, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the buffer back if it is shorter than `len`, or not of the stream's device.
    #[track_caller]
    pub fn from_cust(
        buffer: DeviceBuffer<T>,
        len: usize,
        stream: &Stream,
    ) -> Result<Self, (Error, DeviceBuffer<T>)> {
        let (address, capacity) = (buffer.as_device_ptr().as_raw(), buffer.len());
        // SAFETY: a buffer that has an address is live.
        let adopted = if address == 0 { Ok(()) } else { unsafe { adopt(address, stream) } };
        if let Err(error) = adopted {
            return Err((error, buffer));
        }
        // SAFETY: a `DeviceBuffer` holds `capacity` items, and is forgotten below.
        match unsafe { Self::from_raw_parts(address as *mut T, len, capacity, stream) } {
            Ok(mut vec) => {
                let _moved = ManuallyDrop::new(buffer);
                // SAFETY: `cust` allocates as the back end does, and no longer owns the memory.
                unsafe { vec.storage.items.take_ownership(stream) };
                Ok(vec)
            }
            Err(error) => Err((error, buffer)),
        }
    }

    /// Waits for the work on the vector, and gives its items to `cust` without a copy.
    ///
    /// The buffer's length is the vector's. Like any other, it must not outlive its context.
    ///
    /// # Errors
    ///
    /// Hands the vector back if it has overflowed, is on the CPU, or does not own its memory.
    pub fn into_cust(mut self) -> Result<DeviceBuffer<T>, (Error, Box<Self>)> {
        let len = (|| {
            let stream = self.storage.stream_to_write()?;
            let refuse = |belongs_to| Error::WrongDevice {
                what: self.storage.describe(),
                belongs_to,
                used_on: "cust".to_owned(),
            };
            if stream.is_cpu() {
                return Err(refuse(self.device().to_string()));
            }
            if self.storage.items.is_borrowed() {
                return Err(refuse("borrowed memory".to_owned()));
            }
            stream.queue().wait()?;
            self.len()
        })();
        let len = match len {
            Ok(len) => len,
            Err(error) => return Err((error, Box::new(self))),
        };
        // `cust` frees only a buffer that has bytes, so any other must own nothing.
        let address = if len * size_of::<T>() == 0 { 0 } else { self.storage.items.give_up() };
        // SAFETY: the allocation came from `cuMemAlloc`, holds `len` items, and has no other owner.
        Ok(unsafe { DeviceBuffer::from_raw_parts(DevicePointer::from_raw(address as u64), len) })
    }
}
