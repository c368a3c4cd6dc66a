//! What parameters ask of a launch, and how each then gets its share of the block.

use crate::arch::{self, Shared};

/// What a parameter, or a whole kernel, asks of its launch.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Shared memory for a block of any size, as a multiple of 16 bytes.
    pub shared_bytes: u32,
    /// Stages, each of which takes as much shared memory for each thread as the host can spare.
    pub stages: u32,
    /// Barriers. Each parameter has its own, so that one's can never pair with another's.
    pub barriers: u32,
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
}

impl Needs {
    /// Asks for nothing.
    pub const NONE: Self = Self {
        shared_bytes: 0,
        stages: 0,
        barriers: 0,
        cooperative: false,
        thread_for_each_item: false,
        items_per_thread: 1,
        block_threads: 0,
        resident: false,
    };

    /// A barrier, and shared memory for it to guard.
    pub(crate) const fn block(shared_bytes: u32) -> Self {
        Self {
            shared_bytes: shared_bytes.next_multiple_of(16),
            barriers: 1,
            cooperative: true,
            ..Self::NONE
        }
    }

    /// The needs of both.
    pub const fn and(self, other: Self) -> Self {
        const fn max(a: u32, b: u32) -> u32 {
            if a > b { a } else { b }
        }
        Self {
            shared_bytes: self.shared_bytes + other.shared_bytes,
            stages: self.stages + other.stages,
            barriers: self.barriers + other.barriers,
            cooperative: self.cooperative | other.cooperative,
            thread_for_each_item: self.thread_for_each_item | other.thread_for_each_item,
            items_per_thread: max(self.items_per_thread, other.items_per_thread),
            block_threads: max(self.block_threads, other.block_threads),
            resident: self.resident | other.resident,
        }
    }
}

/// Hands out what the parameters asked for in their [`Needs`].
#[derive(Clone, Copy)]
pub struct Setup {
    shared_taken: u32,
    barriers_taken: u32,
    stage_bytes: u32,
}

impl Setup {
    #[inline(always)]
    pub(super) fn new(stage_bytes: u32) -> Self {
        Self { shared_taken: 0, barriers_taken: 0, stage_bytes }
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
