//! An ordered filter that looks back for one tile only after it has loaded the next.
//!
//! By then the tiles before have published their sums, so the look-back has nothing to wait for.
//! Meanwhile the tile's outputs lie packed in shared memory, each warp's by themselves.

use super::{STARTS, SUMS, TICKET, Tiling};
use crate::Plain;
use crate::arch::{self, WARP};
use crate::scope::{Group, Strip};
use crate::vec::batch::{Batch, Kept};
use crate::vec::claim::copy_out;

/// Unlike that of any batch.
const KIND: u64 = 127;

/// A tile whose outputs are in shared memory.
#[derive(Clone, Copy)]
struct Packed {
    tile: usize,
    /// The outputs of the block, of the warps before this one, and of this one.
    sum: u32,
    before: u32,
    len: u32,
}

impl Tiling {
    /// Whether the stage has room for `K` outputs from each thread, and warps are whole. The CPU's fast schedule has no
    /// latency to hide, and pays for each vote.
    #[inline(always)]
    pub(in crate::vec) fn can_pipeline<T, const K: usize>(&self) -> bool {
        align_of::<T>() <= 16
            && K * size_of::<T>() <= self.stage.1 as usize
            && arch::block_threads().is_multiple_of(arch::WHOLE_WARPS)
            && !arch::runs_alone()
    }

    /// Appends what `select` keeps of each strip of `input`, in order.
    ///
    /// # Safety
    ///
    /// As for an ordered [`append`](Self::append), and [`can_pipeline`](Self::can_pipeline) holds.
    #[inline(always)]
    pub(in crate::vec) unsafe fn select_in_order<I: Plain, T: Plain, const K: usize>(
        &self,
        input: &[I],
        mut select: impl FnMut(Strip<I, K>) -> Kept<T, K>,
    ) {
        if arch::cannot_wait() {
            return;
        }
        let tile_len = arch::block_threads() as usize * K;
        let tiles = input.len().div_ceil(tile_len);

        // SAFETY: the launch fails unless all threads have the same tiles and width. Barriers
        // separate the block's writes to shared memory from its reads, and the warp's sync does so
        // for its own slots. The look-back gives each warp as many slots as it has outputs.
        arch::fail_on_unwind(
            #[inline(always)]
            || unsafe {
                self.begin_pipeline(input.len(), KIND - K as u64, tiles);
                let mut packed: Option<Packed> = None;
                loop {
                    let (warp, thread, lane) =
                        (Group::whole_warp(), arch::thread_in_block(), arch::lane());
                    let (own_warp, tile) = (thread / WARP, self.word(TICKET).read::<usize>());
                    let first = (own_warp * WARP) as usize * K;
                    let kept = select(Strip::load(
                        input,
                        tile * tile_len + first + lane as usize,
                        warp.len() as usize,
                    ));
                    let len = warp.prefix_sum(kept.len()).1 as u32;
                    if lane == 0 {
                        self.word(SUMS + own_warp).write(len);
                    }
                    arch::muster_block(self.barrier);

                    let mut new = Packed { tile, sum: 0, before: 0, len };
                    for other in 0..arch::block_warps() {
                        let len = self.word(SUMS + other).read::<u32>();
                        new.sum += len;
                        new.before += if other < own_warp { len } else { 0 };
                    }
                    if thread == 0 && tile < tiles {
                        self.lookback().publish(tile, new.sum.into());
                    }
                    if own_warp == 0
                        && let Some(old) = packed
                    {
                        let start = self.start_in_order(warp, old.tile, tiles, old.sum.into());
                        if lane == 0 {
                            self.word(STARTS).write(start);
                        }
                    }
                    arch::muster_block(self.barrier);

                    let next =
                        if thread == 0 && tile < tiles { self.lookback().take_ticket() } else { 0 };
                    let slots = self.stage.0.offset((first * size_of::<T>()) as u32);
                    if let Some(old) = packed {
                        copy_out::<T>(
                            &self.raw.storage,
                            warp,
                            slots,
                            old.len,
                            self.word(STARTS).read::<usize>() + old.before as usize,
                        );
                    }
                    if tile >= tiles {
                        break;
                    }
                    warp.sync();
                    kept.pack(warp, slots);
                    packed = Some(new);
                    if thread == 0 {
                        self.word(TICKET).write(next);
                    }
                    arch::barrier(self.barrier);
                }
            },
        );
        self.duty.done();
    }

    /// Checks that the threads make one call, and gives the block its first ticket. Needs what `announce` does.
    #[inline(always)]
    unsafe fn begin_pipeline(&self, inputs: usize, kind: u64, tiles: usize) {
        // SAFETY: the barrier follows the first thread's writes.
        unsafe {
            let call = self.announce::<true>(inputs, kind, tiles);
            if arch::thread_in_block() == 0 {
                self.word(TICKET).write(self.lookback().take_ticket());
            }
            arch::muster_block(self.barrier);
            self.check_call(call);
        }
    }
}
