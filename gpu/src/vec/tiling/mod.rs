//! How a block takes a tile of the input, and finds slots for its outputs.
//!
//! Atomics on one address hold up the loads that share their part of the cache, so it pays to make
//! one claim for a whole block.

mod alone;
mod pipelined;

use super::batch::{Batch, Room};
use super::claim::claim;
use crate::Plain;
use crate::arch::{self, Op, Order, Shared, WARP, Word};
use crate::launch::{Duty, Needs, Setup, Watched};
use crate::scope::{Ahead, Group, Lookback, Strip};
use crate::storage::{MAX_NEED, WithScratch};

// Shared memory holds two `u64`s for each warp, and two for the block.
const SUMS: u32 = 0;
const STARTS: u32 = WARP;
const CALL: u32 = 2 * WARP;
const TICKET: u32 = CALL + 1;
const SHARED_BYTES: u32 = (TICKET + 1) * 8;

/// One thread's part in a tile append.
pub struct Tiling {
    /// For an ordered append the scratch is zeroed, and holds a word that describes the call and
    /// then a [`Lookback`].
    raw: WithScratch,
    shared: Shared,
    /// Shared memory for outputs, and the bytes of it for each thread.
    stage: (Shared, u32),
    ahead: Ahead,
    barrier: u32,
    watched: Watched,
    duty: Duty,
}

impl Tiling {
    pub(super) const NEEDS: Needs = Needs { stages: 1, ..Needs::block(SHARED_BYTES) };

    /// The word that sums up a call has room for a length below this.
    pub(super) const MOST_INPUTS: usize = 1 << 56;

    pub(super) const fn scratch_words(tiles: usize) -> usize {
        2 + tiles
    }

    #[inline(always)]
    pub(super) fn new(raw: WithScratch, setup: &mut Setup) -> Self {
        Self {
            raw,
            shared: setup.shared(SHARED_BYTES),
            stage: setup.stage(),
            ahead: setup.ahead(),
            barrier: setup.barrier(),
            watched: setup.watched(),
            duty: Duty::new(),
        }
    }

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.duty.is_done()
    }

    #[inline(always)]
    fn word(&self, index: u32) -> Shared {
        self.shared.offset(index * 8)
    }

    #[inline(always)]
    fn lookback(&self) -> Lookback {
        Lookback(self.raw.scratch.wrapping_add(1))
    }

    /// This warp's part of the stage, if items of `T` gain by going through it. A large one fills a sector of
    /// memory by itself.
    #[inline(always)]
    fn room<T>(&self) -> Room {
        let (first, bytes) = (arch::warp_in_block() * WARP, arch::warp_lanes() * self.stage.1);
        let gains =
            const { size_of::<T>() > 0 && size_of::<T>() <= 32 } && self.can_pipeline::<T, 1>();
        let items = if gains { bytes / size_of::<T>() as u32 } else { 0 };
        Room { slots: self.stage.0.offset(first * self.stage.1), items }
    }

    /// Appends the batch that each strip of `input` gives.
    ///
    /// # Safety
    ///
    /// The thread calls it at most once, with batches of the vector's items, and the launch fails if
    /// any thread does not. There is scratch if `ORDERED`.
    #[inline(always)]
    pub(super) unsafe fn append<
        const ORDERED: bool,
        I: Plain,
        B: Batch,
        const K: usize,
        const P: usize,
    >(
        &self,
        input: &[I],
        mut batch: impl FnMut(Strip<I, K, P>) -> B,
    ) {
        if arch::cannot_wait() {
            return;
        }
        let tile_len = arch::block_threads() as usize * K;
        let tiles = input.len().div_ceil(tile_len);

        // SAFETY: the launch fails unless all threads that work together have the same `call`, and
        // so the same tiles and kind of batch. Barriers separate each write to shared memory from
        // its reads, and `place` gives each warp as many slots as it has outputs. No thread goes on to
        // read what one that has panicked was to write.
        arch::fail_on_unwind(
            #[inline(always)]
            || unsafe {
                let call = self.announce::<ORDERED>(input.len(), B::KIND, tiles);
                // An unordered block works once even with no tile, so that its calls are checked.
                let mut tile = arch::block_index();
                loop {
                    let (warp, thread, lane) =
                        (Group::warp(), arch::thread_in_block(), arch::lane());
                    let own_warp = thread / WARP;
                    if ORDERED {
                        if thread == 0 {
                            self.word(TICKET).write(self.lookback().take_ticket());
                        }
                        arch::muster_block(self.barrier);
                        self.check_call(call);
                        tile = self.word(TICKET).read();
                        if tile >= tiles {
                            break;
                        }
                        let rest = &input[tile * tile_len..];
                        self.ahead.of(rest.as_ptr(), tile_len, rest.len());
                    }
                    let batch = batch(if arch::deals_tiles_by_stretches() {
                        Strip::load(input, tile * tile_len + thread as usize * K, 1)
                    } else {
                        let first = (own_warp * WARP) as usize * K + lane as usize * P;
                        Strip::load(input, tile * tile_len + first, arch::warp_lanes() as usize)
                    });

                    if self.can_store_alone() {
                        self.store_alone::<ORDERED, B>(batch, call, tile, tiles);
                        tile += arch::block_count();
                        if !ORDERED && tile >= tiles {
                            break;
                        }
                        continue;
                    }

                    let is_whole = arch::block_threads().is_multiple_of(arch::WHOLE_WARPS);
                    let (before, total) = if is_whole {
                        Group::whole_warp().prefix_sum(batch.len())
                    } else {
                        warp.prefix_sum(batch.len())
                    };
                    if lane == 0 {
                        self.word(SUMS + own_warp).write(total);
                    }
                    arch::muster_block(self.barrier);
                    self.check_call(call);
                    if own_warp == 0 && is_whole {
                        self.place::<ORDERED>(Group::whole_warp(), tile, tiles);
                    } else if own_warp == 0 {
                        self.place::<ORDERED>(warp, tile, tiles);
                    }
                    // Only a look-back can give up.
                    if ORDERED {
                        arch::muster_block(self.barrier);
                    } else {
                        arch::barrier(self.barrier);
                    }

                    let start = self.word(STARTS + own_warp).read::<usize>();
                    let (vec, room) = (&self.raw.storage, self.room::<B::Item>());
                    if arch::deals_tiles_by_stretches() {
                        batch.store(
                            vec,
                            Group::alone(),
                            Room { items: 0, ..room },
                            start + before as usize,
                        );
                    } else if total > 0 {
                        batch.store(vec, warp, room, start);
                    }
                    tile += arch::block_count();
                    if !ORDERED && tile >= tiles {
                        break;
                    }
                }
            },
        );
        self.duty.done();
    }

    /// Turns each warp's sum into its first slot. Needs the block's first warp, between barriers.
    #[inline(always)]
    unsafe fn place<const ORDERED: bool>(&self, warp: Group, tile: usize, tiles: usize) {
        let (vec, warps, lane) = (&self.raw.storage, arch::block_warps(), arch::lane());
        // SAFETY: the first warp has a lane for each warp, and in an ordered append the tile has a
        // status.
        unsafe {
            let own: u64 = if lane < warps { self.word(SUMS + lane).read() } else { 0 };
            let inclusive = warp.scan(own, warps, |a, b| a + b);
            let sum = warp.shuffle(inclusive, warps - 1);
            let start = if ORDERED {
                if lane == 0 {
                    self.lookback().publish(tile, sum);
                }
                self.start_in_order(warp, tile, tiles, sum)
            } else if sum > 0 {
                claim(vec, warp, sum) as u64
            } else {
                0
            };
            if lane < warps {
                self.word(STARTS + lane).write(start + inclusive - own);
            }
        }
    }

    /// The first slot of a tile. Needs the warp whose first lane has published the tile's `sum`.
    #[inline(always)]
    unsafe fn start_in_order(&self, warp: Group, tile: usize, tiles: usize, sum: u64) -> u64 {
        let need = self.raw.storage.need();
        // SAFETY: the tile has a status, whose sum is published, and the header is live.
        unsafe {
            let start = self.lookback().sum_before(
                warp,
                tile,
                sum,
                || Word::load(need, Order::Relaxed),
                || arch::is_time_to_look() && self.watched.has_failed(),
            );
            if arch::lane() == 0 && tile == tiles - 1 {
                // The first tile read the old need before it published what this is made of.
                Word::fetch(need, Op::Max, (start + sum).min(MAX_NEED), Order::Relaxed);
            }
            start
        }
    }

    /// Sums up this thread's call in a word that is not zero. The block's first thread posts it for
    /// [`check_call`](Self::check_call), and in an ordered append holds it against other blocks'.
    ///
    /// Needs to be the warp's first collective in a call, which is the same for any kind of call.
    #[inline(always)]
    unsafe fn announce<const ORDERED: bool>(&self, inputs: usize, kind: u64, tiles: usize) -> u64 {
        let call = (inputs as u64) << 7 | kind;
        // SAFETY: the caller's. The scratch's first word began as zero, and has no other use.
        unsafe {
            check_agreement(Group::warp().all_equal(call));
            if arch::thread_in_block() == 0 {
                self.word(CALL).write(call);
                if ORDERED {
                    assert!(
                        Self::scratch_words(tiles) <= self.raw.scratch_words,
                        "the input of an ordered append is longer than any array in the containers that the launch reads, and than what it is `over`",
                    );
                    let first = Word::compare_and_swap(self.raw.scratch, 0, call);
                    check_agreement(first == 0 || first == call);
                }
            }
        }
        call
    }

    /// Needs a barrier to have followed [`announce`](Self::announce).
    #[inline(always)]
    unsafe fn check_call(&self, call: u64) {
        // SAFETY: a barrier has come between the first thread's write of the word and this read.
        check_agreement(unsafe { self.word(CALL).read::<u64>() } == call);
    }
}

#[inline(always)]
fn check_agreement(agrees: bool) {
    assert!(
        agrees,
        "the threads of a tile append made different calls, or passed inputs of different lengths"
    );
}
