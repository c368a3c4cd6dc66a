//! Keeping some of a vector's items, in their order and in one pass.
//!
//! In place, a tile writes only at or below its own items, and only once the tiles that lay there
//! have said that they are read.

use super::tile::{self, Shelf, Tile, Turn, tile_len, with_width};
use super::{RetainKernels, Routine, SortKernels};
use crate::arch::unroll::unrolled;
use crate::arch::{self, Order, Word};
use crate::launch::{Needs, Role, Setup};
use crate::plain::Layout;
use crate::scope::{Indices, Lookback};
use crate::storage::RawStorage;
use crate::{Plain, SortKey, vec};

/// A vector that is selected from. The launch needs a block for each tile that there may be.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Selection {
    /// A vector that nothing else changes.
    pub vec: RawStorage,
    /// [`scratch_words`](Self::scratch_words) that are zero.
    pub scratch: *mut u64,
}

/// What a block has selected of its tile.
struct Selected<T, const K: usize> {
    turn: Turn,
    tile: Tile<T, K>,
    /// Whether this thread keeps any item.
    keeps: bool,
    /// How many the earlier threads keep, and all of them.
    before: u32,
    total: u32,
    /// Where each of those is in the tile, if a stretch has several items.
    places: Shelf<u16>,
}

/// What a block needs to select from items of `T`.
const fn needs<T>() -> Needs {
    tile::needs::<T>(Shelf::<u16>::bytes(tile_len::<T>()))
}

impl<T: Copy, const K: usize> Selected<T, K> {
    /// Visits this thread's share of the items that the block keeps, with the number of each among those and its
    /// place in the tile. Neighbouring threads take neighbouring numbers.
    ///
    /// Needs a barrier since the selection.
    #[inline(always)]
    unsafe fn for_each(&self, visit: impl Fn(usize, u32)) {
        if K > 1 {
            tile::deal::<K>(
                arch::TILE_THREADS,
                self.total,
                #[inline(always)]
                // SAFETY: each place below the total was set before the barrier.
                |number| visit(number as usize, unsafe { self.places.get(number) }.into()),
            );
        } else if self.keeps {
            visit(self.before as usize, Tile::<T, K>::first());
        }
    }
}

impl Selection {
    /// The scratch for so many blocks: a look-back, and a word that each sets once it has read its tile.
    pub const fn scratch_words(blocks: usize) -> usize {
        1 + 2 * blocks
    }

    #[inline(always)]
    fn is_read(&self, tile: usize) -> *mut u64 {
        self.scratch.wrapping_add(1 + arch::block_count() + tile)
    }

    /// Waits until no tile before `turn` will read the `len` slots from `start`.
    #[inline(always)]
    unsafe fn wait_for_readers<T>(&self, turn: Turn, start: usize, len: u32) {
        // A tile also reads the item before its own.
        let last = (start + len as usize) / tile_len::<T>();
        for tile in start / tile_len::<T>()..turn.tile.min(last + 1) {
            // SAFETY: each tile has such a word. The acquire pairs with the release in `compact`.
            while unsafe { Word::load(self.is_read(tile), Order::Acquire) } == 0 {
                arch::spin();
            }
        }
    }

    /// Takes a tile, if one is left. `keeps` gets each item, and if `LOOKS_BACK` any that is before it.
    ///
    /// Needs every thread of the block to call it.
    #[inline(always)]
    unsafe fn select<T: Plain, const K: usize, const LOOKS_BACK: bool>(
        &self,
        setup: &mut Setup,
        keeps: impl Fn(Option<&T>, &T) -> bool,
    ) -> Option<Selected<T, K>> {
        // SAFETY: a block has a tile or not as a whole. The item before the tile is the last of another,
        // which only a later one replaces. The scan ends the block if `keeps` has panicked.
        unsafe {
            let len = || vec::live_len(&self.vec);
            let turn = Turn::take(setup, self.scratch, tile_len::<T>(), len)?;
            let items = self.vec.slot::<T>(turn.start);
            setup.ahead().of(items, tile_len::<T>(), turn.rest);
            let tile = Tile::<T, K>::load(setup, items, turn.len);

            let is_first = turn.tile == 0 && arch::thread_in_block() == 0;
            let has_previous = LOOKS_BACK && !is_first && tile.has_items();
            let (mut previous, mut kept) = (has_previous.then(|| tile.previous(items)), 0_u32);
            tile.for_each(
                #[inline(always)]
                |k, item| {
                    kept |= u32::from(keeps(previous.as_ref(), &item)) << k;
                    previous = Some(item);
                },
            );
            let kept = arch::opaque(kept);

            let add = |a: u32, b: u32| a.wrapping_add(b);
            let scanned = tile::scanner(setup).scan(kept.count_ones(), arch::TILE_THREADS, add);
            let (before, total) = (scanned.exclusive(add).unwrap_or(0), scanned.total);
            let (places, mut number) = (Shelf::new(setup, tile_len::<T>()), before);
            unrolled!(k < K => {
                if K > 1 && kept >> k & 1 != 0 {
                    places.set(number, (Tile::<T, K>::first() + k as u32) as u16);
                    number += 1;
                }
            });
            Some(Selected { turn, tile, keeps: kept != 0, before, total, places })
        }
    }

    /// Selects as the launch's only thread, and returns how many. `keep` gets each one's number, index and value.
    #[inline(always)]
    unsafe fn select_alone<T: Plain>(
        &self,
        keeps: impl Fn(Option<&T>, &T) -> bool,
        keep: impl Fn(usize, usize, T),
    ) -> usize {
        let (mut previous, mut count) = (None, 0);
        // SAFETY: nothing else changes the vector.
        for index in 0..unsafe { vec::len(&self.vec) } {
            // SAFETY: the index is below the length.
            let item = unsafe { arch::read(self.vec.slot::<T>(index)) };
            if keeps(previous.as_ref(), &item) {
                keep(count, index, item);
                count += 1;
            }
            previous = Some(item);
        }
        count
    }

    /// Needs what [`select`](Self::select) does, and nothing else to read the vector.
    #[inline(always)]
    unsafe fn compact<T: Plain, const K: usize, const LOOKS_BACK: bool>(
        &self,
        mut setup: Setup,
        keeps: impl Fn(Option<&T>, &T) -> bool,
    ) {
        // SAFETY: a kept item exists. The slots are below the tile's end, and no other tile's outputs go there.
        // The last tile's start is made of what each other has found after it read the length.
        unsafe {
            if arch::runs_alone() {
                let len = self
                    .select_alone(keeps, |slot, _, item| arch::write(self.vec.slot(slot), item));
                return vec::shorten(&self.vec, len);
            }
            let Some(selected) = self.select::<T, K, LOOKS_BACK>(&mut setup, keeps) else { return };
            let Selected { turn, total, .. } = selected;
            // A release is slow, and in the last warp it does not hold up the look-back.
            if arch::thread_in_block() == arch::TILE_THREADS - 1 {
                Word::store(self.is_read(turn.tile), 1, Order::Release);
            }
            let start = turn.outputs_before(&mut setup, Lookback(self.scratch), total, |start| {
                self.wait_for_readers::<T>(turn, start, total)
            });
            // The next tile may still be reading this one's last item.
            if (start, total) != (turn.start, turn.len) {
                selected.for_each(
                    #[inline(always)]
                    |number, place| {
                        arch::write_global(self.vec.slot(start + number), selected.tile.get(place))
                    },
                );
            }
            if turn.is_last() && arch::thread_in_block() == 0 {
                vec::shorten(&self.vec, start + total as usize);
            }
        }
    }
}

/// Whether `item` is the first of a run of equal keys.
#[inline(always)]
fn starts_run<R: SortKernels>(kernels: &R, previous: Option<&R::Item>, item: &R::Item) -> bool {
    previous.is_none_or(|previous| {
        let (a, b) = (kernels.key(previous), kernels.key(item));
        a.precedes(&b) | b.precedes(&a)
    })
}

/// Keeps the items that pass a test.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Retain<R>(pub Selection, pub R);

impl<R: RetainKernels> Routine for Retain<R> {
    const NAME: &'static str = "retain";
    const SYMBOL: &'static str = R::SYMBOLS[0];
    const ITEMS: Layout = R::LAYOUT.and(<R::Item as Plain>::LAYOUT);
    const NEEDS: Needs = needs::<R::Item>();
    const IS_SERIAL_ALONE: bool = true;
    const ROLE: Role = Role::REBUILDS;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.0.vec)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the fields are as documented, and `K` is the tile's width.
        unsafe {
            with_width!(K = R::Item => self.0.compact::<_, K, false>(setup, |_, item| self.1.keeps(item)))
        }
    }
}

/// Keeps the first of each run of equal keys.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dedup<R>(pub Selection, pub R);

impl<R: SortKernels> Routine for Dedup<R> {
    const NAME: &'static str = "dedup";
    const SYMBOL: &'static str = R::SYMBOLS[3];
    const ITEMS: Layout = R::LAYOUT.and(<R::Item as Plain>::LAYOUT);
    const NEEDS: Needs = needs::<R::Item>();
    const IS_SERIAL_ALONE: bool = true;
    const ROLE: Role = Role::REBUILDS;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.0.vec)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the fields are as documented, and `K` is the tile's width.
        unsafe {
            with_width!(K = R::Item => self.0.compact::<_, K, true>(setup, |a, b| starts_run(&self.1, a, b)))
        }
    }
}

/// One of the two launches that list the runs of equal keys.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RunLengths<R> {
    /// The vector, whose fault is passed on. The second launch can have any number of blocks.
    pub selection: Selection,
    /// An empty vector of each run's first item and length, which nothing else reaches.
    pub runs: RawStorage,
    /// A zeroed word, for the number of runs.
    pub count: *mut u64,
    /// Room for the start of each run that is stored, and of one more.
    pub starts: *mut usize,
    /// Whether this is the second launch, which makes the runs of their starts.
    pub has_starts: bool,
    /// The order.
    pub kernels: R,
}

impl<R: SortKernels> RunLengths<R> {
    #[inline(always)]
    unsafe fn find_starts<const K: usize>(&self, mut setup: Setup) {
        // SAFETY: each run has a number of its own.
        unsafe {
            if arch::thread_index() == 0 {
                self.runs.inherit_from(&self.selection.vec);
            }
            let keeps = |a: Option<&_>, b: &_| starts_run(&self.kernels, a, b);
            let note = |run: usize, start: usize| {
                if run <= self.runs.capacity {
                    arch::write(self.starts.add(run), start);
                }
            };
            if arch::runs_alone() {
                let count = self.selection.select_alone(keeps, |run, start, _| note(run, start));
                return arch::write(self.count, count as u64);
            }
            let Some(selected) = self.selection.select::<R::Item, K, true>(&mut setup, keeps)
            else {
                return;
            };
            let (Selected { turn, total, .. }, lookback) =
                (&selected, Lookback(self.selection.scratch));
            let start = turn.outputs_before(&mut setup, lookback, *total, drop);
            selected.for_each(|run, place| note(start + run, turn.start + place as usize));
            if turn.is_last() && arch::thread_in_block() == 0 {
                arch::write(self.count, start as u64 + u64::from(*total));
            }
        }
    }

    #[inline(always)]
    unsafe fn measure(&self) {
        let vec = &self.selection.vec;
        // SAFETY: the count stays zero if the first launch fails. Otherwise each run that is stored has
        // its start, and so has the next unless it is the last.
        unsafe {
            let count = arch::read(self.count) as usize;
            for run in Indices::of_thread(count.min(self.runs.capacity)) {
                let start = arch::read(self.starts.add(run));
                let end = if run + 1 < count {
                    arch::read(self.starts.add(run + 1))
                } else {
                    vec::len(vec)
                };
                arch::write(
                    self.runs.slot(run),
                    (arch::read(vec.slot::<R::Item>(start)), end - start),
                );
            }
            if arch::thread_index() == 0 {
                Word::store(self.runs.need(), count as u64, Order::Relaxed);
            }
        }
    }
}

impl<R: SortKernels> Routine for RunLengths<R> {
    const NAME: &'static str = "run_lengths";
    const SYMBOL: &'static str = R::SYMBOLS[4];
    const ITEMS: Layout = R::LAYOUT.and(<(R::Item, usize) as Plain>::LAYOUT);
    const NEEDS: Needs = needs::<R::Item>();
    const IS_SERIAL_ALONE: bool = true;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.runs)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the fields are as documented, and `K` is the tile's width.
        unsafe {
            if self.has_starts {
                self.measure();
            } else {
                with_width!(K = R::Item => self.find_starts::<K>(setup))
            }
        }
    }
}
