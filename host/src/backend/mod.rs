//! The narrow interface that containers and launches sit on, and the back ends behind it.

pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod cuda;

use std::alloc::Layout;
use std::any::Any;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use warpvec_gpu::__private::cpu::Dealing;
use warpvec_gpu::__private::{Arguments, Header, Plan};
use warpvec_gpu::Kernel;

use crate::failure::{Serial, Untold};
use crate::{Result, lock};

/// An address in a device's memory.
pub(crate) type Address = usize;

/// Memory that a back end has given out, which may be more than was asked for.
#[derive(Clone, Copy)]
pub(crate) struct Allocation {
    pub address: Address,
    pub bytes: usize,
    pub align: usize,
}

/// Equal for two back ends if either can use the other's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    Cpu {
        seed: Option<u64>,
    },
    #[cfg(feature = "gpu")]
    Cuda {
        context: usize,
    },
}

/// What a device is, and the shapes of launch that suit it.
pub(crate) struct Traits {
    pub identity: Identity,
    /// As `Device` parses it.
    pub name: String,
    pub model: String,
    /// The most shared memory that a block can have.
    pub shared_bytes: u32,
    /// The size of a block when the kernel has no preference.
    pub block_threads: u32,
    /// The most that it should be when warps or blocks take the items.
    pub team_threads: u32,
    /// The threads that should share a line of a 2-D launch, if the kernel cannot tell.
    pub line_threads: u32,
    /// How far it gains by dealing items otherwise than a GPU does.
    pub dealing: Dealing,
    /// Enough threads to keep the device busy.
    pub busy_threads: usize,
    /// The size of the cache that all threads share, where that matters to a launch.
    pub cache_bytes: Option<usize>,
    /// Set where threads are dear: the most blocks worth launching, whatever the kernel prefers.
    pub most_blocks: Option<u32>,
}

/// A device.
pub(crate) trait Backend: Any + Send + Sync {
    fn traits(&self) -> &Traits;

    /// Allocates a size that is not zero, aligned to at least 16 bytes. Work on `queue` can use it at
    /// once, and if it `is_zeroed` finds zeros.
    fn allocate(&self, layout: Layout, queue: &dyn Queue, is_zeroed: bool) -> Result<Allocation>;

    /// Takes back an allocation that queued work may still use. It `has_escaped` if its address has been
    /// outside the library, and then all the device's work is waited for.
    ///
    /// # Safety
    ///
    /// It came from `allocate`, and no new work uses it.
    unsafe fn free(&self, allocation: Allocation, has_escaped: bool);

    /// Gives up any memory that it has kept for later allocations.
    fn release(&self) {}

    /// The number of a capture that another library has open on one of the device's streams, if there is one.
    fn open_capture(&self) -> Option<u64> {
        None
    }

    /// Allocates host memory, of a size that is not zero, that the device can copy while the host goes on.
    fn pin(&self, layout: Layout) -> Result<Address>;

    /// # Safety
    ///
    /// It came from `pin` with this layout, no copy is under way, and it is not used again.
    unsafe fn unpin(&self, address: Address, layout: Layout);

    fn create_queue(self: Arc<Self>) -> Result<Box<dyn Queue>>;

    fn load(self: Arc<Self>, ptx: Option<&'static str>) -> Result<Box<dyn Program>>;
}

/// Work that a device does in order.
///
/// The unsafe methods need each range to lie in a live allocation of the device, and no other queue
/// to be writing it, or reading what they write. Ranges are not empty, and do not overlap.
pub(crate) trait Queue: Any + Send + Sync {
    /// Returns once the copy is done.
    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()>;
    /// Returns once the copy is done.
    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()>;
    /// Starts a copy from pinned memory, which must stay as it is until later work has ended.
    unsafe fn upload_pinned(&self, to: Address, from: *const u8, bytes: usize) -> Result<()>;
    /// Starts a copy to pinned memory, which nothing may reach until later work has ended.
    unsafe fn download_pinned(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()>;
    /// Starts a download that the host can look in on.
    unsafe fn download_later(&self, header: Address) -> Result<Box<dyn Pending>>;
    /// No recording does it again. All but a back end use `Stream::copy`.
    unsafe fn copy_once(&self, to: Address, from: Address, bytes: usize) -> Result<()>;
    /// Copies `rows` rows that lie end to end, to rows that lie `to_pitch` bytes apart.
    unsafe fn spread(
        &self,
        to: Address,
        to_pitch: usize,
        from: Address,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()>;
    /// Likewise, all but a back end use `Stream::fill`.
    unsafe fn fill_once(&self, to: Address, byte: u8, bytes: usize) -> Result<()>;

    /// Its launches that failed after they had returned. A wait, a download or a poll brings this up to date.
    fn untold(&self) -> &Arc<Untold>;

    /// Waits for all the work so far.
    fn wait(&self) -> Result<()>;
    /// Puts later work after all that `other`, a queue of the same device, has so far.
    fn follow(&self, other: &dyn Queue) -> Result<()>;
    /// How long the device takes over what `work` queues.
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;

    /// The [`Watch`](warpvec_gpu::__private::Watch) that its launches share, if they share one.
    fn watch(&self) -> Option<Address> {
        None
    }

    /// Prepares launches, of this device's functions, to be queued here again and again.
    fn graph(&self, launches: Vec<Prepared>) -> Result<Box<dyn Graph>>;

    /// The capture that another library has open on it, if there is one. Work then goes to that one's graph.
    fn capture(&self) -> Result<Option<Arc<Capture>>> {
        Ok(None)
    }
}

/// Something that queued work needs to stay alive.
pub(crate) type Held = Arc<dyn Any + Send + Sync>;

/// A graph that another library is making, and what lives as long as that does.
pub(crate) struct Capture {
    pub number: u64,
    pub held: Mutex<Vec<Held>>,
}

impl Capture {
    pub fn hold(&self, new: impl IntoIterator<Item = Held>) {
        let held = &mut *lock(&self.held);
        for new in new {
            if !held.iter().any(|old| Arc::ptr_eq(old, &new)) {
                held.push(new);
            }
        }
    }
}

/// A launch that can be queued later.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub function: Arc<dyn Function>,
    pub geometry: Geometry,
    /// The kernel's `Arguments`.
    arguments: Box<[MaybeUninit<u128>]>,
}

impl Prepared {
    pub fn new<K: Kernel>(
        function: Arc<dyn Function>,
        geometry: Geometry,
        arguments: &Arguments<K>,
    ) -> Self {
        const { assert!(align_of::<Arguments<K>>() <= align_of::<u128>()) };
        let mut copy = Box::new_uninit_slice(size_of_val(arguments).div_ceil(size_of::<u128>()));
        // SAFETY: the copy is large enough and aligned, and arguments are plain data.
        unsafe { copy.as_mut_ptr().cast::<Arguments<K>>().copy_from_nonoverlapping(arguments, 1) };
        Self { function, geometry, arguments: copy }
    }

    /// The arguments, which start with their plan.
    pub fn arguments(&mut self) -> *mut Plan {
        self.arguments.as_mut_ptr().cast()
    }
}

/// Launches that are queued by one call.
pub(crate) trait Graph: Send + Sync {
    /// # Safety
    ///
    /// `queue` is the one that made it, and each launch meets the contract of [`Function::launch`].
    unsafe fn launch(&mut self, queue: &dyn Queue) -> Result<()>;
}

/// A header on its way to the host.
pub(crate) trait Pending: Send + Sync {
    fn poll(&self) -> Result<Option<Header>>;
    /// Waits for it, and so for the work that was queued before it.
    fn wait(&self) -> Result<Header>;
}

/// A kernel crate, loaded on a device.
pub(crate) trait Program: Send + Sync {
    fn function(&self, entry: &Entry) -> Result<Arc<dyn Function>>;

    /// Does at once what finding each of these would do apart.
    fn compile(&self, _entries: &[Entry]) -> Result<()> {
        Ok(())
    }
}

/// A kernel, as each back end knows it.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "gpu"),
    expect(dead_code, reason = "the CPU has no symbols or second layout")
)]
pub(crate) struct Entry {
    pub name: &'static str,
    pub symbol: &'static str,
    pub layout: u64,
    pub cooperative: bool,
    /// Whether it must be able to run in the largest blocks, even if that takes spilling registers.
    pub is_lean: bool,
    /// Runs one thread on the CPU, given the kernel's `Arguments`.
    pub run: unsafe fn(*const ()),
}

/// The threads and memory of a launch. No dimension is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) dealing: Dealing,
}

impl Geometry {
    /// The launch of one thread, for any step but the body.
    pub(crate) const LONE: Self =
        Self { grid: [1; 3], block: [1; 3], shared_bytes: 0, dealing: Dealing::AsTheGpu };

    pub(crate) fn blocks(&self) -> usize {
        self.grid.iter().map(|&blocks| blocks as usize).product()
    }

    pub(crate) fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }
}

/// A kernel that is ready to launch.
pub(crate) trait Function: Any + Send + Sync {
    /// The largest block, which the registers that the kernel uses may limit.
    fn most_block_threads(&self) -> u32;

    /// The shared memory that a thread's stages should share.
    fn stage_bytes(&self) -> u32;

    /// How many such blocks the device holds at once.
    fn resident_blocks(&self, block_threads: u32, shared_bytes: u32) -> Result<u32>;

    /// Gives the plan its watch and its log, and launches.
    ///
    /// # Safety
    ///
    /// `queue` is the device's, and `arguments` points to the kernel's `Arguments`, which start with a
    /// plan and otherwise meet the contract of `run` in this geometry.
    unsafe fn launch(
        &self,
        queue: &dyn Queue,
        geometry: Geometry,
        serial: Serial,
        arguments: *mut Plan,
    ) -> Result<()>;
}
