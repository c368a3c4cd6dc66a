//! Storing a tile's outputs on the CPU's fast schedule.
//!
//! There each vote or shuffle switches through all the threads of a warp, so one thread does the block's sums.

use super::Tiling;
use crate::arch;
use crate::scope::Group;
use crate::vec::batch::{Batch, Room};
use crate::vec::claim::claim;

impl Tiling {
    /// Whether this is that schedule, each thread's inputs lie together, and the stage, which then holds no
    /// outputs, has a word for each thread.
    #[inline(always)]
    pub(super) fn can_store_alone(&self) -> bool {
        arch::runs_alone() && arch::deals_tiles_by_stretches() && self.stage.1 >= 8
    }

    /// Stores this thread's outputs after those of the threads before it.
    ///
    /// # Safety
    ///
    /// All the block's threads call it, after `announce` has given each its `call`. If `ORDERED`, the block
    /// holds the ticket for `tile`. [`can_store_alone`](Self::can_store_alone) holds, and the batch is of
    /// the vector's items.
    #[inline(always)]
    pub(super) unsafe fn store_alone<const ORDERED: bool, B: Batch>(
        &self,
        batch: B,
        call: u64,
        tile: usize,
        tiles: usize,
    ) {
        let no_room = Room { slots: self.stage.0, items: 0 };
        // SAFETY: the whole block is here, and the thread gets as many slots as it has outputs.
        unsafe {
            let start = self.place_alone::<ORDERED>(batch.len(), call, tile, tiles);
            batch.store(&self.raw.storage, Group::alone(), no_room, start);
        }
    }

    /// The first slot for this thread's `len` outputs. Needs what `store_alone` does.
    unsafe fn place_alone<const ORDERED: bool>(
        &self,
        len: u32,
        call: u64,
        tile: usize,
        tiles: usize,
    ) -> usize {
        let (thread, threads) = (arch::thread_in_block(), arch::block_threads());
        let word = |thread: u32| self.stage.0.offset(thread * 8);
        // SAFETY: the first thread has all the words between the barriers, and outside them each has its own.
        unsafe {
            word(thread).write(u64::from(len));
            arch::muster_block(self.barrier);
            self.check_call(call);
            if thread == 0 {
                let sum = (0..threads).map(|other| word(other).read::<u64>()).sum();
                let mut start = if ORDERED {
                    self.lookback().publish(tile, sum);
                    self.start_in_order(Group::alone(), tile, tiles, sum)
                } else if sum > 0 {
                    claim(&self.raw.storage, Group::alone(), sum) as u64
                } else {
                    0
                };
                for other in (0..threads).map(word) {
                    let len = other.read::<u64>();
                    other.write(start);
                    start += len;
                }
            }
            arch::muster_block(self.barrier);
            word(thread).read()
        }
    }
}
