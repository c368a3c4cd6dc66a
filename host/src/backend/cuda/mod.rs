//! A GPU, through the CUDA driver.

mod capture;
mod discovery;
mod driver;
pub(crate) mod foreign;
mod graph;
mod library;
mod module;
mod overlap;
mod panics;
mod pending;
mod pool;
mod program;
mod queue;
mod relay;
mod suspects;
mod sys;
mod watches;

use std::alloc::Layout;
use std::ptr;
use std::sync::{Arc, Mutex};

pub(crate) use discovery::count;
use driver::{Failure, OUT_OF_MEMORY, driver};
use sys::{CUcontext, CUdevice};

use super::{Address, Allocation, Backend, Held, Identity, Program, Queue, Traits};
use crate::{Error, Result, lock};

/// A context on a GPU.
pub(crate) struct Cuda {
    traits: Traits,
    device: CUdevice,
    context: CUcontext,
    overlap: Option<overlap::Overlap>,
    pool: Arc<pool::Pool>,
    slots: Mutex<pending::Slots>,
    watches: Mutex<watches::Watches>,
    /// The pinned memory of a large copy, kept for the next.
    relay: Mutex<Option<Address>>,
    /// What keeps another library's context alive. Without one, this holds a reference to the primary context.
    owner: Option<Held>,
}

// SAFETY: the driver's handles may be used from any thread that makes their context current.
unsafe impl Send for Cuda {}
// SAFETY: the driver does its own locking.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// Uses the GPU's primary context, which `cust` and the CUDA runtime share.
    pub fn open(ordinal: usize) -> Result<Self> {
        let device = discovery::find(ordinal)?;
        let (traits, card_bytes) = (discovery::describe(device)?, discovery::memory_bytes(device)?);
        let mut context = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuDevicePrimaryCtxRetain(&raw mut context, device)) }.map_err(
            |failure| Error::DeviceUnavailable {
                device: traits.name.clone(),
                reason: Error::from(failure).to_string(),
            },
        )?;
        Self::with_context(traits, card_bytes, device, context, None)
    }

    fn with_context(
        traits: Traits,
        card_bytes: usize,
        device: CUdevice,
        context: CUcontext,
        owner: Option<Held>,
    ) -> Result<Self> {
        let traits = Traits { identity: Identity::Cuda { context: context.addr() }, ..traits };
        let cuda = Self {
            traits,
            device,
            context,
            owner,
            overlap: overlap::Overlap::of(device),
            pool: pool::Pool::of(context, card_bytes),
            slots: Mutex::default(),
            watches: Mutex::default(),
            relay: Mutex::default(),
        };
        cuda.with(|| lock(&cuda.slots).add_page())?;
        Ok(cuda)
    }

    /// Makes driver calls in this context.
    fn with<R>(&self, calls: impl FnOnce() -> Result<R, Failure>) -> Result<R> {
        self.queueing(|| capture::relaxed(calls))
    }

    /// The same at less cost, for calls that only queue work.
    fn queueing<R>(&self, calls: impl FnOnce() -> Result<R, Failure>) -> Result<R> {
        // SAFETY: this keeps the context alive.
        unsafe { in_context(self.context, calls) }.map_err(|failure| self.explain(failure))
    }

    /// New memory from the driver, for which the pool is emptied if need be.
    fn allocate_anew(&self, bytes: usize) -> Result<Address> {
        let (mut address, mut free, mut total) = (0, 0, 0);
        // SAFETY: the pointer is to a local.
        let mut allocate = || unsafe { driver!(cuMemAlloc_v2(&raw mut address, bytes)) };
        let allocated = self.with(|| match allocate() {
            Err(Failure { code: OUT_OF_MEMORY, .. }) => self.pool.empty().and_then(|()| allocate()),
            other => other,
        });
        if let Err(Error::Driver { code: OUT_OF_MEMORY, .. }) = allocated {
            // SAFETY: the pointers are to locals.
            let known =
                self.with(|| unsafe { driver!(cuMemGetInfo_v2(&raw mut free, &raw mut total)) });
            let (device, free) = (self.traits.name.clone(), known.is_ok().then_some(free));
            return Err(Error::OutOfMemory { device, bytes, free });
        }
        allocated.map(|()| address as Address)
    }

    /// Waits for all the work of the context. If that fails, no work runs any more.
    fn wait_for_all(&self) {
        let _ = self.with(capture::wait_for_context);
    }

    fn explain(&self, failure: Failure) -> Error {
        if failure.is_kernel_fault() {
            suspects::blame(self.context, failure)
        } else {
            failure.into()
        }
    }
}

/// Makes driver calls in a live context, and leaves the thread's current context as it was.
unsafe fn in_context<R>(
    context: CUcontext,
    calls: impl FnOnce() -> Result<R, Failure>,
) -> Result<R, Failure> {
    let mut current = ptr::null_mut();
    // SAFETY: the pointers are to a local, and the caller's context is live.
    unsafe {
        driver!(cuCtxGetCurrent(&raw mut current))?;
        if current == context {
            return calls();
        }
        driver!(cuCtxPushCurrent_v2(context))?;
        let result = calls();
        let popped = driver!(cuCtxPopCurrent_v2(&raw mut current));
        result.and_then(|value| popped.map(|()| value))
    }
}

impl Backend for Cuda {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    fn allocate(&self, layout: Layout, queue: &dyn Queue, is_zeroed: bool) -> Result<Allocation> {
        let (stream, wanted) = (queue::CudaStream::of(queue).raw, layout.size());
        let (address, bytes) = match self.with(|| self.pool.take(wanted, stream))? {
            Some(block) => block,
            None => (self.allocate_anew(wanted)?, wanted),
        };
        let allocation = Allocation { address, bytes, align: layout.align() };
        if is_zeroed {
            // SAFETY: any earlier work on the block has ended or is on this stream, and it is not yet shared.
            unsafe {
                queue.fill_once(address, 0, wanted).inspect_err(|_| self.free(allocation, false))
            }?;
        }
        Ok(allocation)
    }

    unsafe fn free(&self, Allocation { address, bytes, .. }: Allocation, has_escaped: bool) {
        // If a wait fails the context is dead, and the next call that can return an error says so.
        // SAFETY: nothing new uses it, and unless it has escaped, all that does is on the library's streams.
        let _ = self.with(|| unsafe {
            if has_escaped {
                // It may be from the driver's own pools, whose memory is freed with no wait.
                capture::wait_for_context().and_then(|()| pool::free([address]))
            } else {
                self.pool.keep(address, bytes)
            }
        });
    }

    fn release(&self) {
        let _ = self.with(|| self.pool.empty());
    }

    fn open_capture(&self) -> Option<u64> {
        let open = self.pool.is_shared().then(|| self.queueing(|| self.pool.open_capture()));
        open?.ok()?
    }

    fn pin(&self, layout: Layout) -> Result<Address> {
        let (mut address, bytes) = (ptr::null_mut(), layout.size());
        // SAFETY: the pointer is to a local.
        match self.with(|| unsafe { driver!(cuMemAllocHost_v2(&raw mut address, bytes)) }) {
            Err(Error::Driver { code: OUT_OF_MEMORY, .. }) => Err(Error::OutOfMemory {
                device: "the host's pinned memory".to_owned(),
                bytes,
                free: None,
            }),
            other => other.map(|()| address.expose_provenance()),
        }
    }

    unsafe fn unpin(&self, address: Address, _: Layout) {
        // SAFETY: it came from `cuMemAllocHost`, and nothing uses it.
        let _ = self.with(|| unsafe { driver!(cuMemFreeHost(address as *mut _)) });
    }

    fn create_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CudaStream::new(self)?))
    }

    fn load(self: Arc<Self>, ptx: Option<&'static str>) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CudaProgram::load(self, ptx)?))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let slots = std::mem::take(&mut *lock(&self.slots));
        // SAFETY: a download that holds a slot also holds this.
        let _ = self.with(|| unsafe { slots.destroy() });
        let watches = std::mem::take(&mut *lock(&self.watches));
        // SAFETY: so does a stream that holds a watch, and each has waited for its work.
        let _ = self.with(|| unsafe { watches.destroy() });
        relay::keep(self, None);
        self.release();
        if self.owner.is_none() {
            // SAFETY: gives back the reference that `open` took.
            let _ = unsafe { driver!(cuDevicePrimaryCtxRelease_v2(self.device)) };
        }
    }
}
