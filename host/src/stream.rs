//! Queues of work.

use std::alloc::Layout;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use crate::backend::{Backend, Queue};
use crate::storage::{Memory, array};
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

struct Inner {
    /// Memory for one operation at a time. Its lock is held until the operation is queued.
    scratch: Mutex<Option<Memory>>,
    queue: Box<dyn Queue>,
    backend: Arc<dyn Backend>,
}

/// The use of a stream's scratch memory.
pub(crate) struct Scratch<'a> {
    /// Aligned to 16 bytes.
    pub words: *mut u64,
    _held: Option<MutexGuard<'a, Option<Memory>>>,
    _own: Option<Memory>,
}

impl Stream {
    pub(crate) fn of(backend: Arc<dyn Backend>, queue: Box<dyn Queue>) -> Self {
        Self(Arc::new(Inner { scratch: Mutex::default(), queue, backend }))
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

    /// Waits for all the work that has been queued. Reading a container does so by itself.
    ///
    /// # Errors
    ///
    /// If a kernel on the GPU has failed.
    pub fn wait(&self) -> Result<()> {
        self.queue().wait()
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
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?;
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
        let mut work = Some(work);
        self.queue().time(&mut || work.take().expect("a queue calls the work once")())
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

    /// Memory for the next operation on this stream, of which the first `zeroed` words are zero. It
    /// is kept for the one after, so a loop allocates only once.
    pub(crate) fn scratch(&self, words: usize, zeroed: usize) -> Result<Scratch<'_>> {
        let layout = array(Layout::new::<u64>(), words)?;
        // Another thread is queueing, or on the CPU is running a whole launch. To wait for it could
        // deadlock a thread pool that both are in.
        let Ok(mut held) = self.0.scratch.try_lock() else {
            let own = Memory::zeroed(layout, self)?;
            return Ok(Scratch { words: own.address() as *mut u64, _held: None, _own: Some(own) });
        };
        match &*held {
            Some(memory) if memory.bytes() >= layout.size() => {
                // SAFETY: only this stream uses its scratch, and the range is within it.
                unsafe { memory.fill(self, 0..zeroed * 8, 0) }?
            }
            _ => {
                *held = None;
                *held = Some(Memory::zeroed(layout, self)?);
            }
        }
        let words = held.as_ref().map_or(0, Memory::address) as *mut u64;
        Ok(Scratch { words, _held: Some(held), _own: None })
    }

    /// Frees the temporary memory that sorting, grouping and ordered appends keep for their next use.
    pub fn release_scratch(&self) {
        *lock(&self.0.scratch) = None;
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
