//! Sorting the longest rows by radix, each as a vector would be.
//!
//! Only the device knows whether there are any, so all the steps share one launch, which ends at once if
//! there are none. A block takes a ticket for one tile of one step, and a step starts when the last has ended.

use core::ptr::null_mut;

use super::by_turns;
use super::pass::{self, Pass};
use super::tally::{self, Counts, RADIX, Tally, digit_of};
use crate::algorithms::shares::Shares;
use crate::algorithms::tile::{self, Shelf, Turn};
use crate::algorithms::{Routine, RowKernels};
use crate::arch::unroll::with_constant;
use crate::arch::{self, Op, Order, WARP, Word};
use crate::launch::{COMMON_BARRIER, Needs, Setup};
use crate::plain::Layout;
use crate::scope::Strip;
use crate::storage::RawStorage;
use crate::{Plain, SortKey};

// The steps. A pass for each digit follows these, and the last step leaves the items in their row.
const CLEAR: u32 = 0;
const COUNT: u32 = 1;
const PLACE: u32 = 2;
const FIRST_PASS: u32 = 3;

/// A tile of a row. Those of one row are listed together, in order.
#[derive(Clone, Copy)]
#[repr(C)]
struct Task {
    /// The row's first slot.
    start: usize,
    /// The row's length.
    len: usize,
    tile: usize,
}

/// The scratch in which rows are listed and then sorted.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RadixRows<T> {
    /// [`COUNTERS`](Self::COUNTERS) zeroed words, or null if no row is to be sorted this way.
    pub counters: *mut u64,
    /// [`TILE_WORDS`](Self::TILE_WORDS) for each of `most_tiles`.
    pub words: *mut u64,
    /// The [`most_tiles`](Self::most_tiles) of the rows.
    pub most_tiles: usize,
    /// As many slots as the rows have.
    pub spare: *mut T,
}

impl<T: SortKey> RadixRows<T> {
    const DIGITS: usize = tally::digits::<T>();
    const TILE: usize = Pass::<T>::TILE;
    const TASK_WORDS: usize = size_of::<Task>() / 8;

    /// Takes no row.
    pub const NONE: Self =
        Self { counters: null_mut(), words: null_mut(), most_tiles: 0, spare: null_mut() };
    /// The size of `counters`: the tiles that are listed, and then the shares of the work on them.
    pub const COUNTERS: usize = 1 + Shares::WORDS;
    /// A task, a part of its row's tally, and its statuses.
    pub const TILE_WORDS: usize = Self::TASK_WORDS + Tally::DIGIT_WORDS + pass::status_words(1);
    /// The threads of a block.
    pub const THREADS: usize = RADIX as usize;

    /// Whether a row of `len` items gains by it.
    ///
    /// From this length on, the bitonic network makes more passes than there are digits. Such a row also has
    /// more tiles than digits, so its tiles' parts hold its tally, and each digit has a tile to place it.
    #[inline(always)]
    pub const fn suits(len: usize) -> bool {
        Self::DIGITS > 0 && len > Self::DIGITS * Self::TILE
    }

    /// The most tiles in such rows, if all the rows have `slots`.
    pub fn most_tiles(slots: usize) -> usize {
        let whole = slots / Self::TILE;
        whole + whole.checked_div(Self::DIGITS).unwrap_or(0)
    }

    #[inline(always)]
    fn shares(&self) -> Shares {
        Shares(self.counters.wrapping_add(1))
    }

    #[inline(always)]
    fn task(&self, index: usize) -> *mut Task {
        self.words.cast::<Task>().wrapping_add(index)
    }

    /// The tally of the row whose first task is `index`.
    #[inline(always)]
    fn tally(&self, index: usize) -> Tally {
        let tallies = self.most_tiles * Self::TASK_WORDS;
        Tally(self.words.wrapping_add(tallies + index * Tally::DIGIT_WORDS))
    }

    /// The statuses from those of task `index` on.
    #[inline(always)]
    fn statuses(&self, index: usize) -> *mut u64 {
        self.tally(self.most_tiles).0.wrapping_add(pass::status_words(index))
    }

    /// Lists the row of `len` items from slot `start`, and returns true, if it is to be sorted this way.
    ///
    /// Needs to be called at most once for a row, in a launch before the sort's.
    #[inline(always)]
    pub(crate) unsafe fn offer(&self, start: usize, len: usize) -> bool {
        if !Self::suits(len) || self.counters.is_null() {
            return false;
        }
        let tiles = len.div_ceil(Self::TILE);
        // SAFETY: there is room for the tiles of all such rows, and a claim only has to be unique.
        unsafe {
            let first = Word::fetch(self.counters, Op::Add, tiles as u64, Order::Relaxed);
            for tile in arch::rolled(tiles as u32) {
                arch::write(self.task(first as usize + tile), Task { start, len, tile });
            }
        }
        true
    }

    /// Does one step of task `index`. Needs the whole block, and the steps before to have finished.
    #[inline(always)]
    unsafe fn work<const K: usize>(
        &self,
        mut setup: Setup,
        slots: *mut T,
        step: u32,
        index: usize,
    ) {
        let thread = arch::thread_in_block();
        // SAFETY: the block branches as one. Tasks write only their own words and slots, but for the counts,
        // which are atomic, and the passes, which share out their row.
        unsafe {
            let Task { start, len, tile } = arch::read(self.task(index));
            let Some(turn) = Turn::of(tile, Self::TILE, len) else { return };
            let (own, spare, tally) =
                (slots.add(start), self.spare.add(start), self.tally(index - tile));
            let strip = |items: *mut T| {
                let items = core::slice::from_raw_parts(items.add(turn.start), turn.len as usize);
                let first = arch::warp_in_block() * WARP * K as u32 + arch::lane();
                Strip::<T, K>::load(items, first as usize, WARP as usize)
            };
            match step {
                CLEAR => {
                    arch::write(self.statuses(index).add(thread as usize), 0);
                    let part = self.tally(index).0;
                    tile::deal::<2>(RADIX, Tally::DIGIT_WORDS as u32, |word| {
                        arch::write(part.add(word as usize), 0)
                    });
                }
                COUNT => {
                    let (strip, counts) = (strip(own), Counts::new(&mut setup));
                    strip.for_each(
                        #[inline(always)]
                        |_, item| counts.add(item),
                    );
                    counts.finish(tally);
                }
                PLACE if tile < Self::DIGITS => tally.place(setup, tile as u32),
                PLACE => {}
                _ if step < FIRST_PASS + Self::DIGITS as u32 => {
                    let (digit, statuses) = (step - FIRST_PASS, self.statuses(index - tile));
                    let Some(passes) = tally.passes_before(digit) else { return };
                    let (from, to) = by_turns(own, spare, passes);
                    Pass { from, to, tally, statuses, digit }.move_tile(
                        setup,
                        #[inline(always)]
                        |_| {
                            arch::barrier(COMMON_BARRIER);
                            Some(turn)
                        },
                        #[inline(always)]
                        |item| digit_of(item, digit),
                    );
                }
                _ if tally.passes().is_multiple_of(2) => {}
                _ => {
                    let strip = strip(spare);
                    strip.for_each(
                        #[inline(always)]
                        |k, item| arch::write(own.add(turn.start + strip.index(k)), item),
                    );
                }
            }
        }
    }

    /// The next step and task, once that step may start. Needs `tiles` to be listed, and at least one.
    #[inline(always)]
    unsafe fn take_ticket(&self, tiles: u64) -> Option<(u32, usize)> {
        // SAFETY: the counters are live, and each step has a share for each tile.
        unsafe {
            let ticket = self.shares().take_ticket();
            let (step, index) = ((ticket / tiles) as u32, ticket % tiles);
            if step > FIRST_PASS + Self::DIGITS as u32 {
                return None;
            }
            self.shares().wait_for_step(ticket, index);
            Some((step, index as usize))
        }
    }
}

/// The last launch of `sort_rows`, with any number of blocks.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortRowsByRadix<R: RowKernels> {
    /// The rows, which nothing else reaches.
    pub storage: RawStorage,
    /// Those of them that the first launch has listed.
    pub rows: RadixRows<R::Item>,
}

impl<R: RowKernels> Routine for SortRowsByRadix<R> {
    const NAME: &'static str = "sort_rows";
    const SYMBOL: &'static str = R::SYMBOLS[3];
    const ITEMS: Layout = <R::Item as Plain>::LAYOUT;
    // The steps use the same shared memory in turn, and the ticket lies where a pass has room for a `Turn`.
    const NEEDS: Needs = {
        let pass = Pass::<R::Item>::NEEDS;
        assert!(Turn::BYTES + Counts::<R::Item>::BYTES <= pass.shared_bytes);
        Needs { resident: true, spins: true, ..pass }
    };

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.storage)
    }

    #[inline(always)]
    unsafe fn run(&self, mut setup: Setup) {
        const { assert!(size_of::<Option<(u32, usize)>>() <= Turn::BYTES as usize) };
        let (rows, is_first) = (&self.rows, arch::thread_in_block() == 0);
        let ticket = Shelf::<Option<(u32, usize)>>::new(&mut setup, 1);
        if const { RadixRows::<R::Item>::DIGITS > 0 } {
            // SAFETY: the list is complete. One barrier hands the ticket to the block, with what the first
            // thread has acquired, and the other puts the block's work before that thread's release.
            unsafe {
                let tiles @ 1.. = arch::read(rows.counters) else { return };
                loop {
                    if is_first {
                        ticket.set(0, rows.take_ticket(tiles));
                    }
                    tile::muster();
                    let Some((step, index)) = ticket.get(0) else { return };
                    with_constant!(K = Pass::<R::Item>::WIDTH, in [4, 8, 16, 24] => {
                        rows.work::<K>(setup, self.storage.slot(0), step, index)
                    });
                    tile::muster();
                    if is_first {
                        rows.shares().finish();
                    }
                }
            }
        }
    }
}
