//! Scanning and reducing a vector.
//!
//! Items are combined within a thread's stretch, then over a block, over a group of tiles, and then group after
//! group. That grouping depends only on the length, so a sum of floats is the same on every run and back end.

use core::mem::MaybeUninit;
use core::slice;

use super::carry::{Carry, GROUP, join};
use super::tile::{self, Shelf, Tile, Turn, tile_len, with_width};
use super::{Routine, ScanKernels};
use crate::arch::{self, WARP};
use crate::launch::{Needs, Setup};
use crate::plain::Layout;
use crate::scope::{BlockScan, Scanned};
use crate::storage::RawStorage;
use crate::{AnyBits, Plain, vec};

/// Scans the block's stretches of a tile that has `len` items. Needs every thread to call it.
#[inline(always)]
unsafe fn scan_stretches<T: AnyBits, const K: usize>(
    scanner: BlockScan,
    tile: &Tile<T, K>,
    len: u32,
    combine: impl Fn(T, T) -> T,
) -> Scanned<T> {
    // SAFETY: any bits are a `T`. The scan combines nothing of a thread that has no item.
    unsafe {
        let mut own = MaybeUninit::zeroed().assume_init();
        tile.for_each(
            #[inline(always)]
            |k, item| own = if k > 0 { combine(own, item) } else { item },
        );
        scanner.scan(own, len.div_ceil(K as u32), combine)
    }
}

/// What a warp's scan makes of a value from each lane, worked out by one thread.
#[inline(always)]
fn scan_lanes_alone<T: Copy>(lanes: &mut [T], combine: impl Fn(T, T) -> T) {
    for distance in (0..WARP.ilog2()).map(|round| 1 << round) {
        for lane in (distance..lanes.len()).rev() {
            lanes[lane] = combine(lanes[lane - distance], lanes[lane]);
        }
    }
}

/// What the threads of a block come to in [`scan_stretches`], worked out by one. It gives each stretch what
/// comes before it in the tile, and returns the total.
#[inline(always)]
fn scan_stretches_alone<T: AnyBits, const K: usize>(
    tile: &[T],
    combine: impl Fn(T, T) -> T + Copy,
    mut before_stretch: impl FnMut(Option<T>),
) -> Option<T> {
    tile.chunks(K * WARP as usize).fold(None, |warps, of_warp| {
        let (mut lanes, len) = ([of_warp[0]; WARP as usize], of_warp.len().div_ceil(K));
        for (lane, stretch) in lanes.iter_mut().zip(of_warp.chunks(K)) {
            *lane = stretch[1..].iter().copied().fold(stretch[0], combine);
        }
        scan_lanes_alone(&mut lanes[..len], combine);
        (0..len).for_each(|lane| {
            before_stretch(join(warps, lane.checked_sub(1).map(|lane| lanes[lane]), combine))
        });
        join(warps, Some(lanes[len - 1]), combine)
    })
}

/// One level of a reduction, which makes each tile of its values one. It needs a block for each tile that
/// there may be, and at least one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduce<R: ScanKernels> {
    /// A vector that nothing changes, and whose fault is passed on.
    pub vec: RawStorage,
    /// A cell that nothing else reaches, and that the last level sets.
    pub cell: RawStorage,
    /// The vector's items, or what the level before has made of them.
    pub values: *const R::Item,
    /// How many of the vector's items each value stands for.
    pub covered: usize,
    /// Room for a result from each block, or null for the last level, which has one block.
    pub results: *mut R::Item,
    /// What comes before the first item.
    pub initial: R::Item,
    /// The operation.
    pub kernels: R,
}

impl<R: ScanKernels> Reduce<R> {
    /// Leaves what tile number `tile` comes to, which is nothing if it is past the end.
    #[inline(always)]
    unsafe fn leave(&self, tile: usize, total: Option<R::Item>) {
        // SAFETY: each tile has a result of its own, and the last level has one tile.
        unsafe {
            if self.results.is_null() {
                let result =
                    total.map_or(self.initial, |total| self.kernels.combine(self.initial, total));
                arch::write(self.cell.slot(0), result);
            } else if let Some(total) = total {
                arch::write(self.results.add(tile), total);
            }
        }
    }

    #[inline(always)]
    unsafe fn reduce<const K: usize>(&self, mut setup: Setup) {
        let (combine, tile_len) = (|a, b| self.kernels.combine(a, b), tile_len::<R::Item>());
        // SAFETY: a block has a tile or not as a whole, and the tile's values exist.
        unsafe {
            if arch::thread_index() == 0 {
                self.cell.inherit_from(&self.vec);
            }
            let (len, mut total) = (vec::len(&self.vec).div_ceil(self.covered), None);
            if arch::runs_alone() && len > 0 {
                for (tile, values) in
                    slice::from_raw_parts(self.values, len).chunks(tile_len).enumerate()
                {
                    self.leave(tile, scan_stretches_alone::<_, K>(values, combine, drop));
                }
                return;
            }
            if let Some(turn) = Turn::of(arch::block_index(), tile_len, len) {
                let tile = Tile::<_, K>::load(&mut setup, self.values.add(turn.start), turn.len);
                total =
                    Some(scan_stretches(tile::scanner(&mut setup), &tile, turn.len, combine).total);
            }
            if arch::thread_in_block() == 0 {
                self.leave(arch::block_index(), total);
            }
        }
    }
}

impl<R: ScanKernels> Routine for Reduce<R> {
    const NAME: &'static str = "reduce";
    const SYMBOL: &'static str = R::SYMBOLS[0];
    const ITEMS: Layout = R::LAYOUT.and(<R::Item as Plain>::LAYOUT);
    const NEEDS: Needs = tile::needs::<R::Item>(0);
    const IS_SERIAL_ALONE: bool = true;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.cell)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the fields are as documented, and `K` is the tile's width.
        unsafe { with_width!(K = R::Item => self.reduce::<K>(setup)) }
    }
}

/// A scan in place, in one pass. It needs a block for each tile that there may be.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scan<R: ScanKernels> {
    /// A vector that nothing else reaches.
    pub vec: RawStorage,
    /// [`scratch_words`](Self::scratch_words) that are zero.
    pub scratch: *mut u64,
    /// What comes before the first item in an exclusive scan, and nothing in an inclusive one.
    pub initial: MaybeUninit<R::Item>,
    /// Whether each item's own value is left out of what replaces it.
    pub is_exclusive: bool,
    /// The operation.
    pub kernels: R,
}

impl<R: ScanKernels> Scan<R> {
    /// The scratch for a launch of so many blocks: a ticket counter, and what they carry.
    pub const fn scratch_words(blocks: usize) -> usize {
        1 + Carry::<R::Item>::words(blocks)
    }

    #[inline(always)]
    fn initial(&self) -> Option<R::Item> {
        // SAFETY: an exclusive scan has one.
        self.is_exclusive.then(|| unsafe { self.initial.assume_init() })
    }

    /// What replaces `item`, and what it comes to with those `before` it.
    #[inline(always)]
    fn step(&self, before: Option<R::Item>, item: R::Item) -> (R::Item, R::Item) {
        let through = before.map_or(item, |before| self.kernels.combine(before, item));
        (before.filter(|_| self.is_exclusive).unwrap_or(through), through)
    }

    /// Scans `items` as the launch's only thread.
    #[inline(always)]
    fn scan_alone<const K: usize>(&self, items: &mut [R::Item]) {
        let (combine, mut groups) = (|a, b| self.kernels.combine(a, b), self.initial());
        for group in items.chunks_mut(GROUP * tile_len::<R::Item>()) {
            let (mut totals, mut in_group) = ([group[0]; GROUP], None);
            for (place, tile) in group.chunks_mut(tile_len::<R::Item>()).enumerate() {
                let carried = join(groups, in_group, combine);
                let (mut befores, mut stretches) = ([None; arch::TILE_THREADS as usize], 0);
                let total = scan_stretches_alone::<_, K>(tile, combine, |in_tile| {
                    befores[stretches] = join(carried, in_tile, combine);
                    stretches += 1;
                });
                for (stretch, mut before) in tile.chunks_mut(K).zip(befores) {
                    for item in stretch {
                        let (result, through) = self.step(before, *item);
                        (*item, before) = (result, Some(through));
                    }
                }
                totals[place] = total.expect("a tile has items");
                let mut scanned = totals;
                scan_lanes_alone(&mut scanned[..=place], combine);
                in_group = Some(scanned[place]);
            }
            groups = join(groups, in_group, combine);
        }
    }

    /// What comes before the tile, which comes to `total`. Needs every thread of the block to call it.
    #[inline(always)]
    unsafe fn carried_in(&self, setup: &mut Setup, turn: Turn, total: R::Item) -> Option<R::Item> {
        let (carry, combine) =
            (Carry::new(self.scratch.wrapping_add(1)), |a, b| self.kernels.combine(a, b));
        let (result, thread) = (Shelf::new(setup, 1), arch::thread_in_block());
        // SAFETY: the tile has a status, the first warp is whole, and the barrier follows the write.
        unsafe {
            if thread < WARP
                && let Some(before) = carry.before(turn.tile, total, self.initial(), combine)
                && thread == 0
            {
                result.set(0, before);
            }
            tile::muster();
            (turn.tile > 0 || self.is_exclusive).then(|| result.get(0))
        }
    }

    #[inline(always)]
    unsafe fn scan<const K: usize>(&self, mut setup: Setup) {
        let combine = |a, b| self.kernels.combine(a, b);
        // SAFETY: a block has a tile or not as a whole, and alone reaches it.
        unsafe {
            let len = || vec::len(&self.vec);
            if arch::runs_alone() {
                return self.scan_alone::<K>(slice::from_raw_parts_mut(self.vec.slot(0), len()));
            }
            let Some(turn) = Turn::take(&mut setup, self.scratch, tile_len::<R::Item>(), len)
            else {
                return;
            };
            let items = self.vec.slot::<R::Item>(turn.start);
            setup.ahead().of(items, tile_len::<R::Item>(), turn.rest);
            let tile = Tile::<_, K>::load(&mut setup, items, turn.len);
            let scanned = scan_stretches(tile::scanner(&mut setup), &tile, turn.len, combine);
            let has_items = tile.has_items();
            let in_tile = scanned.exclusive(|a, b| if has_items { combine(a, b) } else { a });

            let carried = self.carried_in(&mut setup, turn, scanned.total);
            if has_items {
                let mut before = join(carried, in_tile, combine);
                tile.for_each(
                    #[inline(always)]
                    |k, item| {
                        let (result, through) = self.step(before, item);
                        tile.put(items, k, result);
                        before = Some(through);
                    },
                );
            }
            tile.flush(items, turn.len);
        }
    }
}

impl<R: ScanKernels> Routine for Scan<R> {
    const NAME: &'static str = "scan";
    const SYMBOL: &'static str = R::SYMBOLS[1];
    const ITEMS: Layout = R::LAYOUT.and(<R::Item as Plain>::LAYOUT);
    const NEEDS: Needs = tile::needs::<R::Item>(Shelf::<R::Item>::bytes(1));
    const IS_SERIAL_ALONE: bool = true;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.vec)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the fields are as documented, and `K` is the tile's width.
        unsafe { with_width!(K = R::Item => self.scan::<K>(setup)) }
    }
}
