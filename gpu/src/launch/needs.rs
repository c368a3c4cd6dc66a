//! What parameters ask of a launch, and how each then gets its share of the block.

use super::{Input, Plan, Watched};
use crate::arch::{self, ReadOnly, Shared};
use crate::scope::{Ahead, WarpPlace};

/// The barrier of [`Needs::common_barrier`].
pub(crate) const COMMON_BARRIER: u32 = 0;

/// What a parameter, or a whole kernel, asks of its launch.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Shared memory for a block of any size, as a multiple of 16 bytes.
    pub shared_bytes: u32,
    /// More of it for each warp, likewise.
    pub warp_bytes: u32,
    /// Stages, each of which takes as much shared memory for each thread as the host can spare.
    pub stages: u32,
    /// Barriers that a parameter has to itself, so that a wrong call elsewhere cannot pair with them.
    pub own_barriers: u32,
    /// Whether it uses the barrier that guards only data for which any bits are valid. That one's id
    /// is a constant, even in a function that is not inlined.
    pub common_barrier: bool,
    /// Whether threads may spin, and so look now and then for a failure.
    pub spins: bool,
    /// Whether the kernel can tell which threads are its neighbours, so that they must be the GPU's.
    pub knows_lanes: bool,
    /// The shared memory for a block of the launch that settles the arguments.
    pub settle_bytes: u32,
    /// Whether threads wait for others of their block.
    pub cooperative: bool,
    /// Whether the kernel knows its threads by position, so that none may stand in for another.
    pub thread_for_each_item: bool,
    /// The items that a thread should take, given enough of them.
    pub items_per_thread: u32,
    /// The best size of block, or zero for any.
    pub block_threads: u32,
    /// Whether to launch no more blocks than the device holds at once.
    pub resident: bool,
    /// Whether to launch no fewer either, since the kernel makes its own work.
    pub fills_device: bool,
    /// Whether the kernel can neither fail nor pass a fault on, and so need not post itself.
    pub is_bare: bool,
}

impl Needs {
    /// Asks for nothing.
    pub const NONE: Self = Self {
        shared_bytes: 0,
        warp_bytes: 0,
        stages: 0,
        own_barriers: 0,
        common_barrier: false,
        spins: false,
        knows_lanes: false,
        settle_bytes: 0,
        cooperative: false,
        thread_for_each_item: false,
        items_per_thread: 1,
        block_threads: 0,
        resident: false,
        fills_device: false,
        is_bare: false,
    };

    /// The common barrier, and shared memory for it to guard.
    pub(crate) const fn common(shared_bytes: u32) -> Self {
        Self {
            own_barriers: 0,
            common_barrier: true,
            knows_lanes: true,
            ..Self::block(shared_bytes)
        }
    }

    /// A barrier of its own, and shared memory for it to guard.
    pub(crate) const fn block(shared_bytes: u32) -> Self {
        Self {
            shared_bytes: shared_bytes.next_multiple_of(16),
            own_barriers: 1,
            cooperative: true,
            ..Self::NONE
        }
    }

    /// How many barriers that comes to. A kernel that spins has one at its start.
    pub const fn barriers(&self) -> u32 {
        let barriers = self.common_barrier as u32 + self.own_barriers;
        if barriers == 0 { self.spins as u32 } else { barriers }
    }

    /// The needs of both.
    pub const fn and(self, other: Self) -> Self {
        const fn max(a: u32, b: u32) -> u32 {
            if a > b { a } else { b }
        }
        Self {
            shared_bytes: self.shared_bytes.saturating_add(other.shared_bytes),
            warp_bytes: self.warp_bytes.saturating_add(other.warp_bytes),
            stages: self.stages + other.stages,
            own_barriers: self.own_barriers + other.own_barriers,
            common_barrier: self.common_barrier | other.common_barrier,
            spins: self.spins | other.spins,
            knows_lanes: self.knows_lanes | other.knows_lanes,
            settle_bytes: max(self.settle_bytes, other.settle_bytes),
            cooperative: self.cooperative | other.cooperative,
            thread_for_each_item: self.thread_for_each_item | other.thread_for_each_item,
            items_per_thread: max(self.items_per_thread, other.items_per_thread),
            block_threads: max(self.block_threads, other.block_threads),
            resident: self.resident | other.resident,
            fills_device: self.fills_device | other.fills_device,
            is_bare: self.is_bare | other.is_bare,
        }
    }
}

/// Hands out what the parameters asked for in their [`Needs`].
#[derive(Clone, Copy)]
pub struct Setup {
    shared_taken: u32,
    barriers_taken: u32,
    stage_bytes: u32,
    read_only: ReadOnly,
    input: Input,
    ahead: Ahead,
    warp: WarpPlace,
    watched: Watched,
}

impl Setup {
    #[inline(always)]
    pub(super) fn new(needs: &Needs, plan: &Plan, read_only: ReadOnly) -> Self {
        let barriers_taken = needs.common_barrier.into();
        // A thread that takes one item has no later round, and then its code needs no trace of one.
        let input = if needs.items_per_thread > 1 { plan.input } else { Input::default() };
        let warp = if needs.cooperative { WarpPlace::find() } else { WarpPlace::default() };
        let (Plan { stage_bytes, watched, .. }, ahead) = (*plan, Ahead(plan.ahead_bytes));
        Self {
            shared_taken: 0,
            barriers_taken,
            stage_bytes,
            read_only,
            input,
            ahead,
            warp,
            watched,
        }
    }

    /// Only a parameter that is cooperative may ask.
    #[inline(always)]
    pub(crate) fn warp(&self) -> WarpPlace {
        self.warp
    }

    #[inline(always)]
    pub(crate) fn watched(&self) -> Watched {
        self.watched
    }

    #[inline(always)]
    pub(crate) fn input(&self) -> Input {
        self.input
    }

    #[inline(always)]
    pub(crate) fn ahead(&self) -> Ahead {
        self.ahead
    }

    #[inline(always)]
    pub(crate) fn read_only(&self) -> ReadOnly {
        self.read_only
    }

    /// This warp's part of memory that has `bytes`, a multiple of 16, for each.
    #[inline(always)]
    pub(crate) fn shared_by_warp(&mut self, bytes: u32) -> Shared {
        self.shared(bytes * arch::block_warps()).offset(bytes * self.warp.index)
    }

    #[inline(always)]
    pub(crate) fn shared(&mut self, bytes: u32) -> Shared {
        let start = Shared::base().offset(self.shared_taken);
        self.shared_taken += bytes.next_multiple_of(16);
        start
    }

    #[inline(always)]
    pub(crate) fn barrier(&mut self) -> u32 {
        self.barriers_taken += 1;
        self.barriers_taken - 1
    }

    /// A stage's memory, and how many bytes of it there are for each thread.
    #[inline(always)]
    pub(crate) fn stage(&mut self) -> (Shared, u32) {
        (self.shared(self.stage_bytes * arch::block_threads()), self.stage_bytes)
    }
}
