//! Filtering and expanding a whole input into a vector, in the input's order.

use core::marker::PhantomData;

use super::batch::{Batch, tile_appends};
use crate::Plain;
use crate::arch::{self, Op, Order, Shared, WARP, Word};
use crate::launch::{Duty, Needs, Param, Setup};
use crate::plain::Layout;
use crate::scope::{Group, InKernel, Lookback};
use crate::storage::{MAX_NEED, Mark, WithScratch};

/// A `u64` for each warp, and the block's ticket.
const SHARED_BYTES: u32 = (WARP + 1) * 8;

/// Appends to a `DeviceVec` what a closure makes of each item of an input, in the input's order and
/// in one pass. The host passes `&mut vec`.
///
/// The result is the same on every run and for every shape of launch. The input is a slice of
/// something that the launch reads, such as an [`Items`](crate::Items).
///
/// **Every thread of the launch must make the same call, with the same input.** Otherwise the
/// launch fails.
pub struct OrderedTiles<'a, T> {
    state: &'a State,
    scope: InKernel<'a, T>,
}

pub struct State {
    /// The scratch is zeroed, and holds a word that describes the call and then a [`Lookback`].
    raw: WithScratch,
    shared: Shared,
    barrier: u32,
    duty: Duty,
}

// SAFETY: `append` checks that all threads agree, and then stores each output in a slot of its own.
unsafe impl<T: Plain> Param for OrderedTiles<'static, T> {
    type Raw = WithScratch;
    type State = State;
    type View<'a> = OrderedTiles<'a, T>;

    const LAYOUT: Layout = Layout::named("OrderedTiles").and(T::LAYOUT);
    // The look-back bounds the rate of tiles, not of items, so tiles are large.
    const NEEDS: Needs = Needs { block_threads: 512, resident: true, ..Needs::block(SHARED_BYTES) };

    #[inline(always)]
    unsafe fn enter(raw: &WithScratch, setup: &mut Setup) -> State {
        State {
            raw: *raw,
            shared: setup.shared(SHARED_BYTES),
            barrier: setup.barrier(),
            duty: Duty::new(),
        }
    }

    #[inline(always)]
    unsafe fn view(state: &State) -> OrderedTiles<'_, T> {
        OrderedTiles { state, scope: PhantomData }
    }

    #[inline(always)]
    unsafe fn leave(state: &State) {
        assert!(
            state.duty.is_done(),
            "a thread returned without using its `OrderedTiles`; every thread must"
        );
    }

    #[inline(always)]
    unsafe fn inherit(raw: &WithScratch, mark: Mark) {
        // SAFETY: `Param`'s contract.
        unsafe { raw.storage.inherit(mark) }
    }
}

impl<T: Plain> OrderedTiles<'_, T> {
    tile_appends!();

    /// The words of scratch that a launch needs, if no input is longer than `inputs`.
    #[doc(hidden)]
    pub fn scratch_words(inputs: usize, block_threads: u32) -> usize {
        2 + inputs.div_ceil(block_threads as usize)
    }

    #[inline(always)]
    fn append<B: Batch>(self, inputs: usize, mut batch: impl FnMut(usize, usize) -> B) {
        let State { raw, shared, barrier, duty } = self.state;
        let (own_warp, lane) = (arch::warp_in_block(), arch::lane());
        let tile_len = arch::block_threads() as usize * B::WIDTH;
        let tiles = inputs.div_ceil(tile_len);
        assert!(
            tiles + 2 <= raw.scratch_words,
            "the input of an ordered append must be part of a container that the launch reads"
        );
        let warp_sum = |warp: u32| shared.offset(warp * 8);
        let (ticket, lookback) = (warp_sum(WARP), Lookback(raw.scratch.wrapping_add(1)));

        // SAFETY: `agree` fails the launch unless all threads have the same tiles and kind of
        // batch, and `leave` unless all come here. So all make the same calls. Barriers separate
        // each write to shared memory from its reads, and the look-back gives each warp the sum of
        // the outputs before its own.
        arch::fail_on_unwind(
            #[inline(always)]
            || unsafe {
                let warp = Group::warp();
                agree(warp, raw.scratch, (inputs as u64) << 7 | B::KIND);
                loop {
                    if own_warp == 0 && lane == 0 {
                        ticket.write(lookback.take_ticket());
                    }
                    arch::barrier(*barrier);
                    let tile = ticket.read::<usize>();
                    if tile >= tiles {
                        break;
                    }

                    let first =
                        tile * tile_len + (own_warp * WARP) as usize * B::WIDTH + lane as usize;
                    let batch = batch(first, arch::warp_lanes() as usize);
                    let (_, total) = warp.prefix_sum(batch.len());
                    if lane == 0 {
                        warp_sum(own_warp).write(total);
                    }
                    arch::barrier(*barrier);

                    if own_warp == 0 {
                        let warps = arch::block_warps();
                        let own: u64 = if lane < warps { warp_sum(lane).read() } else { 0 };
                        let inclusive = warp.scan(own, warps, |a, b| a + b);
                        let sum = warp.shuffle(inclusive, warps - 1);
                        let need = raw.storage.need();
                        let start = lookback
                            .sum_before(warp, tile, sum, || Word::load(need, Order::Relaxed));
                        if lane < warps {
                            warp_sum(lane).write(start + inclusive - own);
                        }
                        if lane == 0 && tile == tiles - 1 {
                            // The first tile read the old need before it published what this is made of.
                            Word::fetch(need, Op::Max, (start + sum).min(MAX_NEED), Order::Relaxed);
                        }
                    }
                    arch::barrier(*barrier);

                    if total > 0 {
                        batch.store(&raw.storage, warp, warp_sum(own_warp).read());
                    }
                }
            },
        );
        duty.done();
    }
}

/// Panics unless every thread that calls passes the same `call`, which is not zero.
///
/// # Safety
///
/// `word` is live, began as zero, and is used for nothing else.
#[inline(always)]
unsafe fn agree(warp: Group, word: *mut u64, call: u64) {
    let in_warp = warp.all_equal(call);
    // SAFETY: the caller's.
    let first = warp.once(|| unsafe {
        match Word::load(word, Order::Relaxed) {
            0 => Word::compare_and_swap(word, 0, call),
            first => first,
        }
    });
    assert!(
        in_warp && (first == 0 || first == call),
        "the threads of an ordered append made different calls, or passed inputs of different lengths"
    );
}
