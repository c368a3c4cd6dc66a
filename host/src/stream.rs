//! Queues of work.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::backend::{Address, Backend, Identity, Queue};
use crate::failure::error_of;
use crate::tape::{self, Op};
use crate::{Device, Result, lock};

/// A queue of work on one device. Work on different streams may overlap. Clones are cheap, and are
/// the same stream.
///
/// Streams need no waits to be correct: work that uses a container is always put after the work, on
/// any stream, that it could conflict with. The CPU does each piece of work as it is queued.
///
/// ```
/// use warpvec::{Code, Device, Kernels, Stream};
///
/// let device = Device::cpu();
/// let kernels = Kernels::load_in(Code::CPU_ONLY, &device)?;
/// let beside = kernels.on(&Stream::new(&device)?)?;
/// assert_ne!(beside.stream(), kernels.stream());
/// # Ok::<(), warpvec::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(Arc<Inner>);

/// What a stream keeps from one operation to the next, and gives up when memory is short.
pub(crate) type Spare = Box<dyn Any + Send + Sync>;

struct Inner {
    spare: Mutex<Option<Spare>>,
    queue: Box<dyn Queue>,
    backend: Arc<dyn Backend>,
}

impl Stream {
    pub(crate) fn of(backend: Arc<dyn Backend>, queue: Box<dyn Queue>) -> Self {
        Self(Arc::new(Inner { spare: Mutex::default(), queue, backend }))
    }

    /// A new stream on `device`.
    ///
    /// # Errors
    ///
    /// If the driver cannot make one.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Device::of(device.stream().backend().clone())?.0)
    }

    /// The stream's device, with this as its [`stream`](Device::stream).
    pub fn device(&self) -> Device {
        Device(self.clone())
    }

    pub(crate) fn is_cpu(&self) -> bool {
        matches!(self.backend().traits().identity, Identity::Cpu { .. })
    }

    /// Waits for all the work that has been queued. Reading a container does so by itself.
    ///
    /// # Errors
    ///
    /// If a kernel on the GPU has failed, and no error has told of that yet.
    pub fn wait(&self) -> Result<()> {
        tape::refuse("wait")?;
        self.queue().wait()?;
        self.tell_of_failure()
    }

    fn tell_of_failure(&self) -> Result<()> {
        self.queue().untold().take().map_or(Ok(()), |cause| Err(error_of(cause, None)))
    }

    /// Calls `work`, waits for what it queues on this stream, and returns how long the device took
    /// from the start of that to its end.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// # #[kernel]
    /// # pub fn repeat(thread: Thread, copies: usize, output: Stage<u32>) {
    /// #     for _ in thread.grid_stride(copies) {
    /// #         output.push(7);
    /// #     }
    /// # }
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut output = DeviceVec::with_capacity(1000)?;
    /// let work = || kernels.launch(repeat, over(1000), (1000, &mut output));
    /// let took = kernels.stream().time(work)?;
    /// println!("1,000 pushes took {took:?}");
    /// assert_eq!(output.len()?, 1000);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `work` or a kernel fails.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        tape::refuse("time work")?;
        let mut work = Some(work);
        let took =
            self.queue().time(&mut || work.take().expect("a queue calls the work once")())?;
        self.tell_of_failure().map(|()| took)
    }

    pub(crate) fn is_last_handle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub(crate) fn backend(&self) -> &Arc<dyn Backend> {
        &self.0.backend
    }

    pub(crate) fn queue(&self) -> &dyn Queue {
        &*self.0.queue
    }

    /// As [`Queue::fill_once`], and part of any recording.
    pub(crate) unsafe fn fill(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.queue().fill_once(to, byte, bytes) }?;
        tape::note(self, || Op::Fill { to, byte, bytes })
    }

    /// As [`Queue::copy_once`], and part of any recording.
    pub(crate) unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { self.queue().copy_once(to, from, bytes) }?;
        tape::note(self, || Op::Copy { to, from, bytes })
    }

    pub(crate) fn spare(&self) -> &Mutex<Option<Spare>> {
        &self.0.spare
    }

    /// Drops the scratch, and tells whether there was any.
    pub(crate) fn drop_scratch(&self) -> bool {
        let kept = lock(self.spare()).take();
        kept.is_some()
    }

    /// Frees the temporary memory that sorting, grouping and ordered appends keep for their next use, and
    /// what a GPU has kept of dropped containers. If there is any, it waits for the device.
    pub fn release_scratch(&self) {
        self.drop_scratch();
        self.backend().release();
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Stream({:p} on {})", Arc::as_ptr(&self.0), self.device())
    }
}
