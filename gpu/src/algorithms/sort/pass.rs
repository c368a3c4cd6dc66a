//! One pass of a radix sort, which reads and writes each item once: the method of Adinets and Merrill,
//! "Onesweep: A Faster Least Significant Digit Radix Sort for GPUs" (2022).
//!
//! A block ranks its tile by one digit, and reorders it in shared memory so that it leaves in runs. Each
//! thread stands for one value of the digit, and looks back for how many the earlier tiles have of it.

use core::mem::MaybeUninit;

use super::tally::{RADIX, Tally};
use crate::algorithms::tile::{self, Shelf, Turn};
use crate::arch::unroll::{unrolled, with_constant};
use crate::arch::{self, Order, WARP, Word};
use crate::launch::{COMMON_BARRIER, Needs, Setup};
use crate::scope::{BlockScan, Group, Strip};

const WARPS: u32 = RADIX / WARP;

/// A status is a count, below a stamp that rises with each pass. So the statuses are zeroed only once.
const STAMP_SHIFT: u32 = 58;

/// The statuses that a thread reads at once. A dozen tiles start in the time of one read.
const LOOK_BACK_DEPTH: usize = 4;

/// Moves items to another array, stably sorted by one digit. The passes for the digits below it have run.
pub(super) struct Pass<T> {
    pub from: *const T,
    pub to: *mut T,
    /// The tally of those items, with the starts in place.
    pub tally: Tally,
    /// [`status_words`] that were zero before the first pass.
    pub statuses: *mut u64,
    pub digit: u32,
}

/// The statuses of so many tiles.
pub(super) const fn status_words(tiles: usize) -> usize {
    tiles * RADIX as usize
}

/// Where a thread's item goes in the reordered tile.
#[derive(Clone, Copy)]
struct Rank(u32);

impl Rank {
    /// What is past the end of the vector comes last in the tile, and so is never stored.
    const MISSING: Self = Self(RADIX - 1);

    #[inline(always)]
    fn value(self) -> u32 {
        self.0 % RADIX
    }

    /// The warp's earlier items with that value.
    #[inline(always)]
    fn in_warp(self) -> u32 {
        self.0 / RADIX
    }
}

impl<T: Copy> Pass<T> {
    /// Larger items fill their sectors anyway, so the tile holds only where each came from.
    const STAGES_ITEMS: bool = size_of::<T>() <= 32 && align_of::<T>() <= 16;
    const STAGED_BYTES: usize = if Self::STAGES_ITEMS { size_of::<T>() } else { 4 };
    /// As many as leave room for three blocks in a multiprocessor's registers.
    pub const WIDTH: usize = match size_of::<T>() {
        ..=4 => 24,
        5..=8 => 16,
        9..=16 => 8,
        _ => 4,
    };
    /// The items that a block moves.
    pub const TILE: usize = RADIX as usize * Self::WIDTH;
    /// With the shared memory of a [`Turn`].
    pub const NEEDS: Needs = {
        let arrays = RADIX * (4 * WARPS + 8) + (Self::TILE * (Self::STAGED_BYTES + 1)) as u32;
        Needs { block_threads: RADIX, ..Needs::common(arrays + Turn::BYTES + BlockScan::BYTES) }
    };

    /// This thread's status in a tile.
    #[inline(always)]
    fn status(&self, tile: usize) -> *mut u64 {
        self.statuses.wrapping_add(status_words(tile) + arch::thread_in_block() as usize)
    }

    /// The stamp of a count that is one tile's, or that is of all the tiles up to one.
    #[inline(always)]
    fn stamp(&self, is_inclusive: bool) -> u64 {
        u64::from(2 * self.digit + 1 + u32::from(is_inclusive)) << STAMP_SHIFT
    }

    /// How many items with this thread's value the tiles before `tile` have. Count and stamp share a
    /// word, and nothing else is published, so the accesses are relaxed.
    #[inline(always)]
    unsafe fn look_back(&self, mut tile: usize) -> u64 {
        let mut before = 0;
        while tile > 0 {
            let mut seen = [self.stamp(true); LOOK_BACK_DEPTH];
            unrolled!(k < LOOK_BACK_DEPTH => {
                if k < tile {
                    // SAFETY: each earlier tile has statuses.
                    seen[k] = unsafe { Word::load(self.status(tile - 1 - k), Order::Relaxed) };
                }
            });
            let mut is_pending = false;
            unrolled!(k < LOOK_BACK_DEPTH => {
                is_pending |= tile > 0 && seen[k] < self.stamp(false);
                if tile > 0 && !is_pending {
                    before += seen[k] % (1 << STAMP_SHIFT);
                    tile = if seen[k] >= self.stamp(true) { 0 } else { tile - 1 };
                }
            });
            if is_pending {
                arch::spin();
            }
        }
        before
    }

    /// Counts a value from each lane of a whole warp in that warp's `counts`, and gives each lane its rank.
    #[inline(always)]
    unsafe fn rank(counts: &Shelf<u32>, Rank(value): Rank) -> Rank {
        // SAFETY: of the lanes with one value, all read its count and then the last writes it, with a sync
        // after each step.
        unsafe {
            let (warp, peers) = (Group::whole_warp(), arch::lanes_with_byte(value));
            let rank = counts.get(value) + (peers & arch::lanes_below()).count_ones();
            warp.sync();
            if peers >> arch::lane() == 1 {
                counts.set(value, rank + 1);
            }
            warp.sync();
            Rank(arch::opaque(rank * RADIX + value))
        }
    }

    /// Moves the tile that `turn` gives the block, if it gives one. `value` is the digit of an item.
    ///
    /// Needs every thread of a block that meets [`NEEDS`](Self::NEEDS) to call it, a `turn` that has a barrier,
    /// and each earlier tile to have gone to a block that is running.
    #[inline(always)]
    pub unsafe fn move_tile(
        &self,
        setup: Setup,
        turn: impl FnOnce(&mut Setup) -> Option<Turn>,
        value: impl Fn(&T) -> u32,
    ) {
        // SAFETY: the contracts are the same, and each place below the tile's length has an item.
        unsafe {
            with_constant!(K = Self::WIDTH, in [4, 8, 16, 24] => if const { Self::STAGES_ITEMS } {
                self.reorder::<_, K>(setup, turn, value, |item, _| item, |item, _| item.assume_init())
            } else {
                let item = |place: u32, tile: *const T| arch::read(tile.add(place as usize));
                self.reorder::<_, K>(setup, turn, value, |_, place| place, item)
            })
        }
    }

    /// `stage` reduces an item, if there is one, and its place in the tile to what the tile holds. `item`
    /// makes the item of that and of where the tile starts.
    #[inline(always)]
    unsafe fn reorder<S: Copy, const K: usize>(
        &self,
        mut setup: Setup,
        turn: impl FnOnce(&mut Setup) -> Option<Turn>,
        value: impl Fn(&T) -> u32,
        stage: impl Fn(MaybeUninit<T>, u32) -> S,
        item: impl Fn(S, *const T) -> T,
    ) {
        let (own, lane, own_warp) = (arch::thread_in_block(), arch::lane(), arch::warp_in_block());
        let counts = Shelf::<u32>::new(&mut setup, (WARPS * RADIX) as usize);
        let shifts = Shelf::<usize>::new(&mut setup, RADIX as usize);
        let staged = Shelf::<S>::new(&mut setup, Self::TILE);
        // The key is taken once, since it may not give the same value twice.
        let values = Shelf::<u8>::new(&mut setup, Self::TILE);
        // SAFETY: a block has a tile or not as a whole, and a barrier ends each phase. The ranks are a
        // permutation of the tile. No value gets more slots than the tally gave it, and those add up to
        // the length, so the tiles together fill each slot once.
        unsafe {
            unrolled!(warp < WARPS as usize => { counts.set(warp as u32 * RADIX + own, 0) });
            let Some(turn) = turn(&mut setup) else { return };

            let (from, first) = (self.from.add(turn.start), own_warp * WARP * K as u32 + lane);
            let items = core::slice::from_raw_parts(from, turn.len as usize);
            let strip = Strip::<_, K>::load(items, first as usize, WARP as usize);
            setup.ahead().of(from, Self::TILE, turn.rest);
            let mut ranks = [Rank::MISSING; K];
            strip.for_each(
                #[inline(always)]
                |k, item| ranks[k] = Rank(arch::opaque(value(&item))),
            );
            tile::muster();
            let own_counts = counts.starting_at(arch::opaque(own_warp * RADIX));
            unrolled!(k < K => { ranks[k] = Self::rank(&own_counts, ranks[k]) });
            arch::barrier(COMMON_BARRIER);

            // Place this thread's value within the tile, and each warp's items within that.
            let (mut before_warp, mut count) = ([0; WARPS as usize], 0);
            unrolled!(warp < WARPS as usize => {
                before_warp[warp] = count;
                count += counts.get(warp as u32 * RADIX + own);
            });
            if own == Rank::MISSING.value() {
                count -= Self::TILE as u32 - turn.len;
            }
            Word::store(
                self.status(turn.tile),
                self.stamp(false) | u64::from(count),
                Order::Relaxed,
            );
            let add = |a: u32, b: u32| a + b;
            let in_tile = tile::scanner(&mut setup).scan(count, RADIX, add).inclusive(add) - count;
            unrolled!(warp < WARPS as usize => {
                counts.set(warp as u32 * RADIX + own, in_tile + before_warp[warp]);
            });
            arch::barrier(COMMON_BARRIER);

            let items = strip.into_items();
            unrolled!(k < K => {
                let place = own_counts.get(ranks[k].value()) + ranks[k].in_warp();
                staged.set(place, stage(items[k], first + k as u32 * WARP));
                values.set(place, ranks[k].value() as u8);
            });
            let [start, end] =
                [own, own + 1].map(|value| arch::read(self.tally.start(self.digit, value)));
            let before = self.look_back(turn.tile);
            let through = before + u64::from(count);
            Word::store(self.status(turn.tile), self.stamp(true) | through, Order::Relaxed);
            assert!(start + through <= end, "the key of an item changed during the sort");
            shifts.set(own, ((start + before) as usize).wrapping_sub(in_tile as usize));
            tile::muster();

            let output = |place: u32| {
                let slot = shifts.get(values.get(place).into()).wrapping_add(place as usize);
                (self.to.add(slot), item(staged.get(place), from))
            };
            if arch::is_wide(self.to) {
                tile::deal::<K>(
                    RADIX,
                    turn.len,
                    #[inline(always)]
                    |place| {
                        let (slot, item) = output(place);
                        arch::write_wide(slot, item)
                    },
                );
            } else {
                tile::deal::<K>(
                    RADIX,
                    turn.len,
                    #[inline(always)]
                    |place| {
                        let (slot, item) = output(place);
                        arch::write_global(slot, item)
                    },
                );
            }
        }
    }
}
