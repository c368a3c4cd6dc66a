//! From the lengths of rows to their offsets.

use super::Routine;
use crate::Block;
use crate::arch::unroll::unrolled;
use crate::arch::{self, WARP};
use crate::launch::{COMMON_BARRIER, Needs, Param, Setup};
use crate::scope::{Group, Lookback};
use crate::storage::MAX_NEED;

const THREADS: usize = 256;
const WIDTH: usize = 8;

/// An exclusive running sum, in one pass. It needs a block for each [`TILE`](Self::TILE), and at
/// least one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Offsets {
    /// `len` counts.
    pub counts: *const u8,
    /// The size of a count: 4 or 8.
    pub count_bytes: usize,
    /// What a greater count is taken to be: at most [`MAX_NEED`].
    pub most: u64,
    /// How many there are.
    pub len: usize,
    /// Room for the sum before each count. It may be where the counts are, if they are 8 bytes.
    pub sums: *mut u64,
    /// Room for the sum of all, which stops at [`MAX_NEED`].
    pub total: *mut u64,
    /// Zeroed words: one more than there are blocks.
    pub scratch: *mut u64,
}

impl Offsets {
    /// The counts that a block sums.
    pub const TILE: usize = THREADS * WIDTH;

    #[inline(always)]
    unsafe fn count(&self, index: usize) -> u64 {
        // SAFETY: the caller's index is below `len`.
        let count = unsafe {
            match self.count_bytes {
                4 => arch::read(self.counts.cast::<u32>().add(index)).into(),
                _ => arch::read(self.counts.cast::<u64>().add(index)),
            }
        };
        count.min(self.most)
    }
}

impl Routine for Offsets {
    const NAME: &'static str = "the scan of row lengths";
    const SYMBOL: &'static str = crate::__symbol!(Offsets);
    const NEEDS: Needs =
        Block::NEEDS.and(Needs { shared_bytes: 16, block_threads: THREADS as u32, ..Needs::NONE });

    #[inline(always)]
    unsafe fn run(&self, mut setup: Setup) {
        let add = |a: u64, b: u64| (a + b).min(MAX_NEED);
        // SAFETY: all threads take the same path through the collectives, and a barrier follows each
        // write to shared memory. A thread reads its own counts before it writes their sums.
        unsafe {
            let block = Block::enter(&(), &mut setup);
            let ticket = setup.shared(16);
            let (before_tile, lookback, thread) =
                (ticket.offset(8), Lookback(self.scratch), block.thread());
            if thread == 0 {
                ticket.write(lookback.take_ticket());
            }
            arch::barrier(COMMON_BARRIER);
            let tile = ticket.read::<usize>();
            let first = tile * Self::TILE + thread as usize * WIDTH;

            let (mut before, mut own) = ([0; WIDTH], 0);
            unrolled!(k < WIDTH => {
                before[k] = own;
                if first + k < self.len {
                    own = add(own, self.count(first + k));
                }
            });
            let scan = block.scan(own, THREADS as u32, add);
            if thread < WARP {
                if thread == 0 {
                    lookback.publish(tile, scan.total);
                }
                let start = lookback.sum_before(Group::warp(), tile, scan.total, || 0, || false);
                if thread == 0 {
                    before_tile.write(start);
                    if tile + 1 == arch::block_count() {
                        arch::write(self.total, add(start, scan.total));
                    }
                }
            }
            arch::barrier(COMMON_BARRIER);

            let start = add(before_tile.read(), scan.exclusive(add).unwrap_or(0));
            unrolled!(k < WIDTH => {
                if first + k < self.len {
                    arch::write(self.sums.add(first + k), add(start, before[k]));
                }
            });
        }
    }
}
