//! Sharing contexts, streams and buffers with existing `cust` code.

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use cust::context::{Context, ContextHandle};
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::sys::{CUcontext, CUstream};
use warpvec_gpu::Plain;

use crate::backend::cuda::foreign;
use crate::{Device, DeviceVec, Error, Result, Stream};

/// Checks that `stream` can use the live allocation at `address`, and puts it after `cust`'s work.
unsafe fn adopt(address: u64, stream: &Stream) -> Result<()> {
    // SAFETY: the allocation is live, and the check shows that the stream is a GPU's.
    unsafe {
        foreign::check_memory("the buffer", address, stream.backend())?;
        // `cust` fills a buffer on the default stream, and may return before that is done. The
        // library's own streams do not wait for that one by themselves.
        foreign::follow(stream.queue(), ptr::null_mut())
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
        Self::cuda(unsafe { foreign::ordinal_of(context.get_inner().cast()) }? as usize)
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
        // SAFETY: it stays live with no owner.
        Self::of(unsafe { foreign::backend_in(context.cast(), Arc::new(())) }?)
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
        // SAFETY: it is live for as long as it is held.
        unsafe { Self::borrowing(stream.as_inner().cast(), stream, device) }
    }

    /// As [`raw_handle`](Self::raw_handle), with `cust`'s type.
    pub fn cuda_handle(&self) -> Option<CUstream> {
        self.raw_handle().map(<*mut _>::cast)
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
        let given = (|| {
            self.storage.stream_to_write()?.queue().wait()?;
            let len = self.len()?;
            Ok((self.give_up_items(len, "cust")?, len))
        })();
        let (address, len) = given.map_err(|error| (error, Box::new(self)))?;
        // SAFETY: the allocation came from `cuMemAlloc`, holds `len` items, and has no other owner.
        Ok(unsafe { DeviceBuffer::from_raw_parts(DevicePointer::from_raw(address), len) })
    }
}
