//! The kernel thread that the current OS thread is running, and its link to the scheduler.

use core::cell::Cell;
use core::panic::Location;
use core::ptr;

use crate::arch::{Access, WARP, thread_in_block};

/// A place in the source.
pub type Site = &'static Location<'static>;

/// What a thread needs from whatever runs it. The methods that wait end the thread by unwinding if
/// the launch has failed. For one that is unwinding already, they return at once.
pub trait Scheduler {
    /// Offers to run another thread before the next access to memory.
    fn preempt(&self);
    /// Lets other threads run, because this one is waiting for them.
    fn spin(&self);
    /// Hears that the kernel's own atomic access saw these bits at this place. If it keeps doing so, it
    /// may be waiting for another thread.
    fn poll(&self, _place: usize, _seen: u64) {}
    /// Whether the thread is unwinding, in which case this fails the launch.
    fn cannot_wait(&self) -> bool {
        let is_unwinding = std::thread::panicking();
        if is_unwinding {
            self.fail();
        }
        is_unwinding
    }
    /// Groups this thread with some lanes of its warp that call with the same site and key.
    fn converge(&self, site: Site, key: u64) -> u32;
    /// Waits for the lanes of `mask`, and passes their requests to [`Exchange::resolve`].
    fn exchange(&self, mask: u32, request: Exchange);
    /// Waits for all the block's threads.
    fn barrier(&self, id: u32, site: Site);
    /// Fails the launch, whether or not the current panic is caught.
    fn fail(&self);
    /// Hears that a seeded thread reaches item `index` of an array, at this address in shared memory.
    /// The launch fails if that races with another thread's access.
    fn access(&self, _address: usize, _index: u32, _access: Access, _site: Site) {}
    /// Hears that a seeded thread's warp has synchronised.
    fn warp_synced(&self) {}
}

/// One lane's part in a warp instruction.
#[derive(Clone, Copy)]
pub struct Exchange {
    pub(super) site: Site,
    pub(super) size: usize,
    pub(super) input: *const u8,
    pub(super) output: *mut u8,
    /// The lane whose input this one takes, or `None` for a mask of those whose input is not zero.
    pub(super) from: Option<u32>,
}

impl Exchange {
    /// Where the instruction was issued.
    pub fn site(&self) -> Site {
        self.site
    }

    /// Whether the two requests are one instruction.
    pub fn pairs_with(&self, other: &Self) -> bool {
        self.size == other.size
            && self.from.is_some() == other.from.is_some()
            && (ptr::eq(self.site, other.site) || self.site == other.site)
    }

    /// Gives the request the result that it would have if its lane were alone in the warp.
    ///
    /// # Safety
    ///
    /// The lane that made it is still waiting.
    pub unsafe fn resolve_alone(self) {
        // SAFETY: the caller's, and a request pairs with itself.
        unsafe { Self::resolve(1 << lane(), |_| self) }
    }

    /// Gives each lane of `mask` its result.
    ///
    /// # Safety
    ///
    /// `request` gives the requests of lanes that are all still waiting, and that pair.
    pub unsafe fn resolve(mask: u32, request: impl Fn(u32) -> Self) {
        let lanes = || (0..WARP).filter(|lane| mask >> lane & 1 != 0);
        let mut ballot = None;
        for own in lanes().map(&request) {
            // SAFETY: waiting lanes keep their inputs and outputs alive. A ballot's input is a
            // `bool` and its output a `u32`; a shuffle's are both `size` bytes.
            unsafe {
                match own.from {
                    Some(from) => {
                        own.output.copy_from_nonoverlapping(request(from).input, own.size)
                    }
                    None => own.output.cast::<u32>().write(*ballot.get_or_insert_with(|| {
                        lanes().map(|lane| u32::from(*request(lane).input) << lane).sum()
                    })),
                }
            }
        }
    }
}

/// How far the dealing of items may depart from the GPU's, because the kernel could not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dealing {
    /// Not at all.
    AsTheGpu,
    /// A thread's part of a tile lies together.
    StretchesInTiles,
    /// So do its other items, for the most part, and it may have more of them than others.
    Stretches,
}

/// A kernel thread.
#[derive(Clone, Copy)]
pub struct Lane {
    /// The thread's place in its block.
    pub thread: [u32; 3],
    /// The block's place in the grid.
    pub block: [u32; 3],
    /// Threads in a block.
    pub block_shape: [u32; 3],
    /// Blocks in the grid.
    pub grid_shape: [u32; 3],
    /// The block's shared memory, aligned to 16 bytes.
    pub shared: *mut u8,
    /// Whether the schedule hunts for bugs: it preempts, and groups lanes. Otherwise a thread runs until
    /// it must wait.
    pub seeded: bool,
    /// Which items fall to the thread.
    pub dealing: Dealing,
    /// What runs the thread.
    pub scheduler: *const dyn Scheduler,
}

#[cfg(not(loom))]
std::thread_local! {
    static CURRENT: Cell<*const Lane> = const { Cell::new(ptr::null()) };
}

#[cfg(loom)]
loom::thread_local! {
    static CURRENT: Cell<*const Lane> = Cell::new(ptr::null());
}

impl Lane {
    /// The thread's number in its block.
    pub fn index(&self) -> u32 {
        let ([x, y, z], [width, height, _]) = (self.thread, self.block_shape);
        x + width * (y + height * z)
    }

    /// Runs `work` as this thread.
    ///
    /// # Safety
    ///
    /// The shared memory and the scheduler stay valid until `work` returns.
    #[inline]
    pub unsafe fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(*const Lane);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.with(|current| current.set(self.0));
            }
        }
        let _restore = Restore(CURRENT.with(|current| current.replace(self)));
        work()
    }

    #[inline(always)]
    pub(super) fn current() -> Self {
        let lane = CURRENT.with(Cell::get);
        assert!(!lane.is_null(), "a warpvec view was used outside its kernel's thread");
        // SAFETY: `enter` borrows the lane for as long as it is current.
        unsafe { *lane }
    }

    #[inline(always)]
    pub(super) fn scheduler(&self) -> &dyn Scheduler {
        // SAFETY: `enter`'s contract.
        unsafe { &*self.scheduler }
    }
}

#[inline(always)]
pub(crate) fn thread_xyz() -> [u32; 3] {
    Lane::current().thread
}

#[inline(always)]
pub(crate) fn block_xyz() -> [u32; 3] {
    Lane::current().block
}

#[inline(always)]
pub(crate) fn block_shape() -> [u32; 3] {
    Lane::current().block_shape
}

#[inline(always)]
pub(crate) fn grid_shape() -> [u32; 3] {
    Lane::current().grid_shape
}

#[inline(always)]
pub(crate) fn lane() -> u32 {
    thread_in_block() % WARP
}

#[inline(always)]
pub(crate) fn runs_alone() -> bool {
    !Lane::current().seeded
}

#[inline(always)]
pub(crate) fn deals_stretches() -> bool {
    Lane::current().dealing == Dealing::Stretches
}

#[inline(always)]
pub(crate) fn deals_tiles_by_stretches() -> bool {
    Lane::current().dealing >= Dealing::StretchesInTiles
}
