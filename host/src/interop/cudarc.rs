//! Sharing contexts, streams and slices with `cudarc`.

use std::mem;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DevicePtrMut};
use warpvec_gpu::Plain;

use crate::backend::cuda::foreign;
use crate::{Device, DeviceVec, Error, Result, Stream, tape};

impl Device {
    /// The device of a `cudarc` context, which then shares its memory and streams, and keeps it alive.
    ///
    /// # Errors
    ///
    /// If the GPU is too old.
    pub fn from_cudarc(context: &Arc<CudaContext>) -> Result<Self> {
        // SAFETY: the clone keeps the context alive.
        Self::of(unsafe { foreign::backend_in(context.cu_ctx().cast(), context.clone()) }?)
    }
}

impl Stream {
    /// Queues warpvec's work on a `cudarc` stream, in order with the caller's own. What is made on its
    /// [`device`](Self::device) starts there.
    ///
    /// # Errors
    ///
    /// As for [`from_raw_handle`](Self::from_raw_handle).
    pub fn from_cudarc(stream: &Arc<CudaStream>, device: &Device) -> Result<Self> {
        // SAFETY: the clone keeps the stream and its context alive. Only the context tells whose a default stream is.
        unsafe {
            foreign::check_context(
                "the stream",
                stream.context().cu_ctx().cast(),
                device.stream().backend(),
            )?;
            Self::borrowing(stream.cu_stream().cast(), stream.clone(), device)
        }
    }
}

/// A slice's own stream and one of warpvec's, of the same context.
struct Loan<'a> {
    theirs: Arc<CudaStream>,
    ours: &'a Stream,
}

impl<'a> Loan<'a> {
    fn new<T>(slice: &CudaSlice<T>, ours: &'a Stream) -> Result<Self> {
        // A graph would use the memory after the loan had ended.
        tape::refuse("borrow a slice")?;
        // SAFETY: the slice keeps its context alive.
        unsafe {
            foreign::check_context("the slice", slice.context().cu_ctx().cast(), ours.backend())
        }?;
        foreign::check_uncaptured(ours.queue(), "borrow a slice")?;
        Ok(Self { theirs: slice.stream().clone(), ours })
    }

    /// A vector of the `len` items at `address`, whose work comes after that of the slice's stream.
    ///
    /// Needs what [`DeviceVec::in_memory`] does.
    #[track_caller]
    unsafe fn begin<T: Plain>(&self, address: u64, len: usize) -> Result<DeviceVec<T>> {
        // SAFETY: their stream is live and of this context, and the memory is as the vector needs it.
        unsafe {
            foreign::follow(self.ours.queue(), self.theirs.cu_stream().cast())?;
            DeviceVec::in_memory(address as *mut T, len, len, self.ours)
        }
    }

    /// Puts the later work of the slice's stream after all that has been queued on `vec`.
    fn end<T: Plain>(&self, vec: &mut DeviceVec<T>) -> Result<()> {
        vec.storage.expose_on(self.ours)?;
        // SAFETY: their stream is live and of this context.
        unsafe { foreign::lead(self.ours.queue(), self.theirs.cu_stream().cast()) }
    }
}

/// A vector in memory that it does not own. It ends its loan even as a panic unwinds.
struct Reading<'a, T: Plain>(DeviceVec<T>, &'a Loan<'a>);

impl<T: Plain> Drop for Reading<'_, T> {
    fn drop(&mut self) {
        if self.1.end(&mut self.0).is_err() {
            foreign::wait_for_all(self.1.ours.queue());
        }
    }
}

impl<T: Plain> DeviceVec<T> {
    /// Lends `work` a `cudarc` slice as a vector to read, with no copy of its items.
    ///
    /// What is queued on the slice comes first, and what is queued on it afterwards comes after all that
    /// `work` has queued.
    ///
    /// ```no_run
    /// use cudarc::driver::CudaContext;
    /// use warpvec::{Device, DeviceVec};
    ///
    /// let context = CudaContext::new(0)?;
    /// let slice = context.default_stream().clone_htod(&[1_u32, 2, 3])?;
    /// let device = Device::from_cudarc(&context)?;
    /// let copy = DeviceVec::with_cudarc(&slice, device.stream(), |vec| vec.to_vec())?;
    /// assert_eq!(copy, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `work` fails, the slice is not of the stream's device, or this is inside a recording or
    /// a capture.
    #[track_caller]
    pub fn with_cudarc<R>(
        slice: &CudaSlice<T>,
        stream: &Stream,
        work: impl FnOnce(&Self) -> Result<R>,
    ) -> Result<R> {
        let loan = Loan::new(slice, stream)?;
        // As it is dropped, this tells `cudarc`'s other streams of the read.
        let (address, _read) = slice.device_ptr(&loan.theirs);
        // SAFETY: the slice is borrowed until its stream follows the vector's work, and `work` can neither write
        // the vector nor keep it. A recording that has used it is stale once it is dropped.
        let reading = Reading(unsafe { loan.begin(address, slice.len()) }?, &loan);
        work(&reading.0)
    }

    /// Lends `work` a `cudarc` slice as a vector to change, with no copy of its items. It then waits for the
    /// vector's length, and the slice becomes exactly the vector's items, even if those are more or fewer.
    ///
    /// ```no_run
    /// # use cudarc::driver::CudaContext;
    /// # use warpvec::{Device, DeviceVec};
    /// # let context = CudaContext::new(0)?;
    /// # let (stream, device) = (context.default_stream(), Device::from_cudarc(&context)?);
    /// let mut slice = stream.clone_htod(&[1_u32, 2])?;
    /// DeviceVec::with_cudarc_mut(&mut slice, device.stream(), |vec| vec.extend_from_slice(&[3]))?;
    /// assert_eq!(stream.clone_dtoh(&slice)?, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`with_cudarc`](Self::with_cudarc), and [`check`](Self::check). The slice then has the items
    /// that were stored. It is left empty if `work` panics, or puts in the vector's place one that is of
    /// another device or does not own its memory.
    #[track_caller]
    pub fn with_cudarc_mut<R>(
        slice: &mut CudaSlice<T>,
        stream: &Stream,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let loan = Loan::new(slice, stream)?;
        let empty = loan.theirs.null().map_err(|error| Error::Driver {
            call: "cuMemAlloc",
            code: error.0 as u32,
            description: error.to_string(),
        })?;
        let address = slice.device_ptr_mut(&loan.theirs).0;
        // `work` could keep the vector, by a swap. So that owns the memory, and the slice is made anew.
        // SAFETY: either library can free the other's memory, and the slice gives it up. One with no bytes has none.
        let mut vec = unsafe {
            let mut vec = loan.begin(address, slice.len())?;
            vec.storage.items.take_ownership(stream);
            mem::replace(slice, empty).leak();
            vec
        };
        let result = work(&mut vec).and_then(|result| vec.check().map(|()| result));

        loan.end(&mut vec)?;
        let len = vec.partial_len()?;
        let address = vec.give_up_items(len, "cudarc")?;
        // SAFETY: the allocation holds `len` items and has no other owner, and the stream follows their writing.
        *slice = unsafe { loan.theirs.upgrade_device_ptr(address, len) };
        drop(slice.device_ptr_mut(&loan.theirs));
        result
    }
}
