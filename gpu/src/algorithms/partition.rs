//! Grouping `(row, item)` pairs by row, a few bits of the row at a time, from the top.
//!
//! Writing each item straight to its row touches a sector of memory for every item. A pass here
//! instead reorders a tile in shared memory, among few enough buckets that it leaves in runs.
//!
//! A pass counts its buckets, scans the counts, and scatters. Its input is already grouped by the
//! bits above its own, so a tile spans few buckets, which a window in shared memory covers. An item
//! outside the window goes by an atomic of its own.

use core::marker::PhantomData;

use super::{Routine, RowKernels};
use crate::arch::unroll::{items_within, unrolled, with_constant};
use crate::arch::{self, Op, Order, Shared, Word};
use crate::launch::{COMMON_BARRIER, Needs, Param, Setup};
use crate::plain::Layout;
use crate::storage::{Mark, RawStorage};
use crate::{Block, Plain, vec};

/// Threads in a block, and buckets in the window: two whole groups of the pass before.
const THREADS: u32 = 2 << Partition::MAX_BITS;

/// Pairs, as one array or as two.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pairs {
    /// The first row.
    pub rows: *mut u8,
    /// Bytes from one row to the next.
    pub row_stride: usize,
    /// The first item.
    pub items: *mut u8,
    /// Bytes from one item to the next.
    pub item_stride: usize,
}

impl Pairs {
    #[inline(always)]
    fn row(&self, index: usize) -> *mut u32 {
        self.rows.wrapping_add(index * self.row_stride).cast()
    }

    #[inline(always)]
    fn item<T>(&self, index: usize) -> *mut T {
        self.items.wrapping_add(index * self.item_stride).cast()
    }
}

/// What the count and the scatter of a pass share.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Partition {
    /// Storage whose length, as a vector's, is the number of pairs, and whose fault is passed on.
    pub source: RawStorage,
    /// The pairs, which nothing changes.
    pub from: Pairs,
    /// The rows that are being built. Pairs for any other row are left out, and mark these.
    pub packed: RawStorage,
    /// A word for each bucket: zero before the count, and its first slot before the scatter.
    pub buckets: *mut u64,
    /// A pair's bucket is its row, shifted right by this.
    pub shift: u32,
    /// The low bits of the bucket, by which the pairs are not yet grouped.
    pub bits: u32,
}

impl Partition {
    /// The most bits of a pass. With more, a tile's runs would be shorter than two sectors.
    pub const MAX_BITS: u32 = 8;

    #[inline(always)]
    fn has_row(&self, row: u32) -> bool {
        (row as usize) < self.packed.extent
    }

    /// The first bucket of the window for a tile, which starts at a pair that exists.
    #[inline(always)]
    unsafe fn window(&self, tile_start: usize) -> u32 {
        // SAFETY: the tile's first pair exists, and nothing writes the pairs in this launch.
        let row = unsafe { arch::read(self.from.row(tile_start)) };
        if self.has_row(row) { row >> self.shift >> self.bits << self.bits } else { 0 }
    }

    /// The rows of this thread's `K` pairs of a tile. Past the end they are `u32::MAX`, which is
    /// never a row.
    #[inline(always)]
    unsafe fn load_rows<const K: usize>(&self, first: usize, len: usize) -> [u32; K] {
        let mut rows = [u32::MAX; K];
        unrolled!(k < K => {
            let index = first + k * THREADS as usize;
            if index < len {
                // SAFETY: the pair exists.
                rows[k] = unsafe { arch::read(self.from.row(index)) };
            }
        });
        rows
    }

    /// Adds to a bucket that exists, and returns what it held.
    #[inline(always)]
    unsafe fn advance(&self, bucket: u32, by: u32) -> usize {
        // SAFETY: the caller's. A claim only has to be unique.
        unsafe {
            Word::fetch(self.buckets.add(bucket as usize), Op::Add, u64::from(by), Order::Relaxed)
                as usize
        }
    }
}

/// Counts the pairs in each bucket. It needs a block for each [`TILE`](Self::TILE) of pairs that
/// there may be, and at least one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountBuckets(pub Partition);

impl CountBuckets {
    const WIDTH: usize = 16;
    /// The pairs that a block counts.
    pub const TILE: usize = THREADS as usize * Self::WIDTH;
}

impl Routine for CountBuckets {
    const NAME: &'static str = "group_sorted";
    const SYMBOL: &'static str = crate::__symbol!(CountBuckets);
    const NEEDS: Needs = Needs { block_threads: THREADS, ..Needs::block(THREADS * 4) };

    #[inline(always)]
    unsafe fn run(&self, mut setup: Setup) {
        let (pass, thread) = (&self.0, arch::thread_in_block());
        let (counts, barrier) = (setup.shared(THREADS * 4), setup.barrier());
        // SAFETY: a block returns whole or not at all, and barriers separate the clearing, atomic
        // use and reading of the window. Only buckets of rows that exist are counted.
        unsafe {
            if arch::thread_index() == 0 && pass.source.header != pass.packed.header {
                pass.packed.inherit_from(&pass.source);
            }
            let (start, len) = (arch::block_index() * Self::TILE, vec::len(&pass.source));
            if start >= len {
                return;
            }
            let (window, first) = (pass.window(start), start + thread as usize);
            let rows = pass.load_rows::<{ Self::WIDTH }>(first, len);
            counts.offset(thread * 4).write(0_u32);
            arch::barrier(barrier);

            let mut stray = None;
            unrolled!(k < CountBuckets::WIDTH => {
                let bucket = rows[k] >> pass.shift;
                if !pass.has_row(rows[k]) {
                    if first + k * (THREADS as usize) < len {
                        stray = Some(rows[k]);
                    }
                } else if bucket.wrapping_sub(window) < THREADS {
                    u32::fetch_shared(counts.offset((bucket - window) * 4), Op::Add, 1);
                } else {
                    pass.advance(bucket, 1);
                }
            });
            if let Some(row) = stray {
                let (value, limit) = (row.into(), pass.packed.extent as u64);
                pass.packed.inherit(Mark {
                    kind: Mark::NO_SUCH_ROW,
                    origin: pass.packed.label,
                    value,
                    limit,
                });
            }
            arch::barrier(barrier);

            let count = counts.offset(thread * 4).read::<u32>();
            if count > 0 {
                pass.advance(window + thread, count);
            }
        }
    }
}

/// Moves each pair to its bucket. It needs a block for each [`TILE`](Self::TILE) of pairs that there
/// may be.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ScatterPairs<K> {
    /// The pass, whose buckets end up holding where each ends.
    pub pass: Partition,
    /// Room for the pairs. The rows are null if they are not wanted.
    pub to: Pairs,
    /// The type of item.
    pub kernels: PhantomData<K>,
}

impl<R: RowKernels> ScatterPairs<R> {
    /// Larger items fill their sectors anyway, so the tile holds only where each came from.
    const STAGES_ITEMS: bool = size_of::<R::Item>() <= 16;
    const STAGED_BYTES: usize = if Self::STAGES_ITEMS { size_of::<R::Item>() } else { 4 };
    const WIDTH: usize = items_within(80, 4 + Self::STAGED_BYTES, 8);
    /// The pairs that a block moves.
    pub const TILE: usize = THREADS as usize * Self::WIDTH;

    /// Needs `slot` to be this thread's.
    #[inline(always)]
    unsafe fn store(&self, slot: usize, row: u32, item: R::Item) {
        // SAFETY: the slot is inside the output, and is this thread's alone.
        unsafe {
            if !self.to.rows.is_null() {
                arch::write(self.to.row(slot), row);
            }
            arch::write(self.to.item(slot), item);
        }
    }

    /// `stage` reduces a pair's index to what the tile holds, and `item` makes the item of that.
    #[inline(always)]
    unsafe fn scatter<S: Copy, const K: usize>(
        &self,
        mut setup: Setup,
        stage: impl Fn(usize) -> S,
        item: impl Fn(S) -> R::Item,
    ) {
        let (pass, thread) = (&self.pass, arch::thread_in_block());
        let word = |array: Shared, index: u32| array.offset(index * 4);
        // SAFETY: a block returns whole or not at all, and a barrier ends each phase. The count
        // saw the same pairs, so the claims on a bucket add up to its slots, and the ranks within a
        // tile to at most the tile.
        unsafe {
            let block = Block::enter(&(), &mut setup);
            let (starts, shifts) = (setup.shared(THREADS * 4), setup.shared(THREADS * 8));
            let (tile_rows, tile_items) = (setup.shared(Self::TILE as u32 * 4), setup.shared(0));
            let staged = |place: u32| tile_items.offset(place * size_of::<S>() as u32);

            let (start, len) = (block.index() * Self::TILE, vec::len(&pass.source));
            if start >= len {
                return;
            }
            let (window, first) = (pass.window(start), start + thread as usize);
            let in_window = |row: u32| (row >> pass.shift).wrapping_sub(window);
            let rows = pass.load_rows::<K>(first, len);
            let mut items = [stage(start); K];
            unrolled!(k < K => { items[k] = stage((first + k * THREADS as usize).min(len - 1)) });
            word(starts, thread).write(0_u32);
            arch::barrier(COMMON_BARRIER);

            // Rank each pair within its bucket.
            let mut ranks = [u32::MAX; K];
            unrolled!(k < K => {
                if pass.has_row(rows[k]) {
                    if in_window(rows[k]) < THREADS {
                        ranks[k] = u32::fetch_shared(word(starts, in_window(rows[k])), Op::Add, 1);
                    } else {
                        self.store(pass.advance(rows[k] >> pass.shift, 1), rows[k], item(items[k]));
                    }
                }
            });
            arch::barrier(COMMON_BARRIER);

            // Place each bucket within the tile, and in the output.
            let count = word(starts, thread).read::<u32>();
            let claimed = if count > 0 { pass.advance(window + thread, count) } else { 0 };
            let scan = block.scan(count, THREADS, |a, b| a + b);
            let before = scan.exclusive(|a, b| a + b).unwrap_or(0);
            word(starts, thread).write(before);
            arch::barrier(COMMON_BARRIER);

            unrolled!(k < K => {
                if ranks[k] != u32::MAX {
                    let place = word(starts, in_window(rows[k])).read::<u32>() + ranks[k];
                    word(tile_rows, place).write(rows[k]);
                    staged(place).write(items[k]);
                }
            });
            shifts.offset(thread * 8).write(claimed.wrapping_sub(before as usize));
            arch::barrier(COMMON_BARRIER);

            unrolled!(k < K => {
                let place = thread + k as u32 * THREADS;
                if place < scan.total {
                    let row = word(tile_rows, place).read::<u32>();
                    let shift = shifts.offset(in_window(row) * 8).read::<usize>();
                    self.store(shift.wrapping_add(place as usize), row, item(staged(place).read()));
                }
            });
        }
    }
}

impl<R: RowKernels> Routine for ScatterPairs<R> {
    const NAME: &'static str = "group_sorted";
    const SYMBOL: &'static str = R::SYMBOLS[0];
    const ITEMS: Layout = <R::Item as Plain>::LAYOUT;
    const NEEDS: Needs = Block::NEEDS.and(Needs {
        shared_bytes: THREADS * 12 + (Self::TILE * (4 + Self::STAGED_BYTES)) as u32,
        block_threads: THREADS,
        ..Needs::NONE
    });

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        let start = arch::block_index() * Self::TILE;
        // SAFETY: `scatter` asks only for pairs of its tile that exist.
        unsafe {
            let load = |index: usize| arch::read(self.pass.from.item::<R::Item>(index));
            with_constant!(K = Self::WIDTH, in [4, 8] => {
                if const { Self::STAGES_ITEMS } {
                    self.scatter::<_, K>(setup, load, |item| item)
                } else {
                    self.scatter::<_, K>(setup, |index| (index - start) as u32, |offset| load(start + offset as usize))
                }
            })
        }
    }
}
