//! An ordered filter that looks back for one tile while the next is loading.
//!
//! Each warp packs its outputs into shared memory, which frees its registers for the next tile's
//! loads before the block knows where those outputs go.

use super::{STARTS, SUMS, TICKET, Tiling};
use crate::Plain;
use crate::arch::{self, Shared, WARP};
use crate::scope::{Group, Strip};
use crate::unroll::unrolled;

/// Unlike that of any batch.
const KIND: u64 = 127;

/// The items that a lane copies out at once.
const COPY_WIDTH: usize = 4;

impl Tiling {
    /// Whether the stage has room for `K` outputs from each thread. The CPU's fast schedule has no
    /// latency to hide, and pays for each vote.
    #[inline(always)]
    pub(in crate::vec) fn can_pipeline<T, const K: usize>(&self) -> bool {
        align_of::<T>() <= 16
            && K * size_of::<T>() <= self.stage.1 as usize
            && !arch::deals_stretches()
    }

    /// Appends what `select` makes of `input`, in order.
    ///
    /// # Safety
    ///
    /// As for an ordered [`append`](Self::append), and [`can_pipeline`](Self::can_pipeline) holds.
    #[inline(always)]
    pub(in crate::vec) unsafe fn select_in_order<I: Plain, T: Plain, const K: usize>(
        &self,
        input: &[I],
        mut select: impl FnMut(I) -> Option<T>,
    ) {
        let tile_len = arch::block_threads() as usize * K;
        let tiles = input.len().div_ceil(tile_len);

        // SAFETY: the launch fails unless all threads have the same tiles and width. Barriers
        // separate the block's writes to shared memory from its reads, and the warp's sync does so
        // for its own slots. `place` gives each warp as many slots as it has outputs.
        arch::fail_on_unwind(
            #[inline(always)]
            || unsafe {
                let call = self.announce::<true>(input.len(), KIND - K as u64, tiles);
                if arch::thread_in_block() == 0 {
                    self.word(TICKET).write(self.lookback().take_ticket());
                }
                arch::barrier(self.barrier);
                self.check_call(call);

                // The tile whose outputs are in shared memory, and how many of them are this warp's.
                let (mut packed_tile, mut packed) = (None, 0);
                loop {
                    let (warp, thread, lane) =
                        (Group::warp(), arch::thread_in_block(), arch::lane());
                    let (own_warp, tile) = (thread / WARP, self.word(TICKET).read::<usize>());
                    let first = (own_warp * WARP) as usize * K;
                    let strip = Strip::<I, K>::load(
                        input,
                        tile * tile_len + first + lane as usize,
                        warp.len() as usize,
                    );
                    if own_warp == 0
                        && let Some(packed_tile) = packed_tile
                    {
                        self.place::<true>(warp, packed_tile, tiles);
                    }
                    arch::barrier(self.barrier);

                    let next = if thread == 0 { self.lookback().take_ticket() } else { 0 };
                    let slots = self.stage.0.offset((first * size_of::<T>()) as u32);
                    if packed > 0 {
                        self.copy_out::<T>(slots, packed, self.word(STARTS + own_warp).read());
                    }
                    if tile >= tiles {
                        break;
                    }
                    warp.sync();

                    let below = arch::lanes_below();
                    (packed_tile, packed) = (Some(tile), 0);
                    unrolled!(k < K => {
                        let item = strip.get(k).and_then(&mut select);
                        let lanes = warp.ballot(item.is_some());
                        if let Some(item) = item {
                            slots.offset((packed + (lanes & below).count_ones()) * size_of::<T>() as u32).write(item);
                        }
                        packed += lanes.count_ones();
                    });
                    if lane == 0 {
                        self.word(SUMS + own_warp).write(u64::from(packed));
                    }
                    if thread == 0 {
                        self.word(TICKET).write(next);
                    }
                    arch::barrier(self.barrier);
                }
            },
        );
        self.duty.done();
    }

    /// Has the warp copy `len` items from `slots` to the vector, where it has claimed from `start`.
    #[inline(always)]
    unsafe fn copy_out<T: Plain>(&self, slots: Shared, len: u32, start: usize) {
        let vec = &self.raw.storage;
        let len = vec.capacity.saturating_sub(start).min(len as usize) as u32;
        let (to, lanes, mut index) = (vec.slot::<T>(start), arch::warp_lanes(), arch::lane());
        while index < len {
            unrolled!(k < COPY_WIDTH => {
                let index = index + k as u32 * lanes;
                if index < len {
                    // SAFETY: the item was packed, and its slot is claimed and inside the allocation.
                    unsafe { arch::write(to.add(index as usize), slots.offset(index * size_of::<T>() as u32).read::<T>()) };
                }
            });
            index += COPY_WIDTH as u32 * lanes;
        }
    }
}
