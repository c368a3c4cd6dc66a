//! A block's tile of a vector, of which each thread has a stretch.
//!
//! The tile waits for its turn in shared memory. In registers it would leave room for fewer blocks, and it takes
//! many to keep memory busy meanwhile.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Shared, TILE_THREADS as THREADS, WARP, Word};
use crate::launch::{COMMON_BARRIER, Needs, Setup};
use crate::scope::{BlockScan, Group, Lookback, Steps, Strip};

/// The lanes of each warp.
pub(super) const LANES: u32 = if THREADS < WARP { THREADS } else { WARP };

/// The items in a thread's stretch. Some 90 bytes keep the memory bus full while other blocks wait for
/// their turn, and an odd number puts the lanes' stretches in different banks of shared memory.
pub(super) const fn width<T>() -> usize {
    match size_of::<T>() {
        _ if align_of::<T>() > 16 => 1,
        ..=4 => 23,
        5..=8 => 11,
        9..=16 => 5,
        17..=32 => 3,
        _ => 1,
    }
}

/// Evaluates the body with the [`width`] of a type as a constant.
macro_rules! with_width {
    ($name:ident = $item:ty => $body:expr) => {
        $crate::arch::unroll::with_constant!(
            $name = $crate::algorithms::tile::width::<$item>(), in [1, 3, 5, 11, 23] => $body
        )
    };
}

pub(super) use with_width;

/// The items in a whole tile.
pub const fn tile_len<T>() -> usize {
    THREADS as usize * width::<T>()
}

/// What a [`Tile`] of `T` needs, with a [`Turn`], a [`scanner`] and `more_bytes` of shared memory.
pub(super) const fn needs<T>(more_bytes: u32) -> Needs {
    let bytes = Turn::BYTES + BlockScan::BYTES + shelf_bytes::<T>() + more_bytes;
    Needs { block_threads: THREADS, ..Needs::common(bytes) }
}

/// A stretch of one item needs no shared memory to get to its thread.
const fn shelf_bytes<T>() -> u32 {
    if width::<T>() > 1 { Shelf::<T>::bytes(tile_len::<T>()) } else { 0 }
}

#[inline(always)]
pub(super) fn scanner(setup: &mut Setup) -> BlockScan {
    BlockScan { partials: setup.shared(BlockScan::BYTES), barrier: COMMON_BARRIER }
}

/// Waits for the block, and ends this thread if another has panicked. Needs every thread to call it.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn muster() {
    // SAFETY: every thread arrives, but for those that have panicked.
    unsafe { arch::muster_block(COMMON_BARRIER) }
}

/// Visits this thread's share of `len` places, of which each of the block's `threads` has at most `K`.
#[inline(always)]
pub(super) fn deal<const K: usize>(threads: u32, len: u32, visit: impl Fn(u32)) {
    let own = arch::thread_in_block();
    if len == threads * K as u32 {
        // With no branch between them, the visits overlap.
        unrolled!(k < K => { visit(own + k as u32 * threads) });
    } else {
        Steps::new(len, own, threads).for_each(|place| visit(place as u32));
    }
}

/// An array in shared memory, of items that are aligned to at most 16 bytes.
///
/// Its accesses need an index within the array, and no other thread to be writing that item.
pub(super) struct Shelf<T>(Shared, PhantomData<T>);

impl<T> Shelf<T> {
    pub const fn bytes(len: usize) -> u32 {
        (len * size_of::<T>()).next_multiple_of(16) as u32
    }

    #[inline(always)]
    pub fn new(setup: &mut Setup, len: usize) -> Self {
        Self(setup.shared(Self::bytes(len)), PhantomData)
    }

    /// The part from `index` on.
    #[inline(always)]
    pub fn starting_at(&self, index: u32) -> Self {
        Self(self.place(index), PhantomData)
    }

    #[inline(always)]
    pub fn place(&self, index: u32) -> Shared {
        self.0.offset(index * size_of::<T>() as u32)
    }
}

impl<T: Copy> Shelf<T> {
    #[inline(always)]
    pub unsafe fn get(&self, index: u32) -> T {
        // SAFETY: the item has been set, and nothing races with this.
        unsafe { self.place(index).load() }
    }

    #[inline(always)]
    pub unsafe fn set(&self, index: u32, item: T) {
        // SAFETY: the index is within the array, and nothing races with this.
        unsafe { self.place(index).store(item) }
    }
}

/// A block's turn in a launch whose tiles wait for those before them.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The number of the tile.
    pub tile: usize,
    /// Its first item.
    pub start: usize,
    /// Its items, of which it has at least one.
    pub len: u32,
    /// Those, and the items of all later tiles.
    pub rest: usize,
}

impl Turn {
    pub const BYTES: u32 = 32;

    /// The next tile of `total()` items, if there is one. Tiles go out in order to blocks that are
    /// running, so one that is waited for always makes progress.
    ///
    /// Needs every thread of the block to call it, with a counter that began the launch as zero.
    #[inline(always)]
    pub unsafe fn take(
        setup: &mut Setup,
        tickets: *mut u64,
        tile_len: usize,
        total: impl FnOnce() -> usize,
    ) -> Option<Self> {
        let words = Shelf::<usize>::new(setup, 2);
        // SAFETY: the barrier puts the two writes before the reads.
        let (tile, total) = unsafe {
            if arch::thread_in_block() == 0 {
                words.set(0, Word::fetch(tickets, Op::Add, 1, Order::Relaxed) as usize);
            }
            // In another warp, its wait for memory overlaps the ticket's.
            if arch::thread_in_block() == THREADS - 1 {
                words.set(1, total());
            }
            arch::barrier(COMMON_BARRIER);
            (words.get(0), words.get(1))
        };
        Self::of(tile, tile_len, total)
    }

    /// Tile number `tile` of `total` items, if there are that many.
    #[inline(always)]
    pub fn of(tile: usize, tile_len: usize, total: usize) -> Option<Self> {
        let start = tile * tile_len;
        (start < total).then(|| Self {
            tile,
            start,
            len: tile_len.min(total - start) as u32,
            rest: total - start,
        })
    }

    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.rest == self.len as usize
    }

    /// The outputs of the tiles before this one, which has `count`. The first thread gives that number to
    /// `prepare`, and the others wait for it.
    ///
    /// Needs every thread of the block to call it.
    #[inline(always)]
    pub unsafe fn outputs_before(
        &self,
        setup: &mut Setup,
        lookback: Lookback,
        count: u32,
        prepare: impl FnOnce(usize),
    ) -> usize {
        let (result, thread) = (Shelf::<u64>::new(setup, 1), arch::thread_in_block());
        // SAFETY: the first warp is whole, the tile has a status, and the barrier follows the write.
        unsafe {
            if thread < WARP {
                let (warp, has_failed) = (Group::whole_warp(), arch::glimpses_failure);
                if thread == 0 {
                    lookback.publish(self.tile, count.into());
                }
                let before = lookback.sum_before(warp, self.tile, count.into(), || 0, has_failed);
                if thread == 0 {
                    result.set(0, before);
                    prepare(before as usize);
                }
            }
            muster();
            result.get(0) as usize
        }
    }
}

/// One thread's part of a tile.
pub(super) struct Tile<T, const K: usize> {
    /// The items from its stretch to the end of the tile.
    own: u32,
    /// The tile, if a stretch has several items.
    shelf: Shelf<T>,
    /// Otherwise this thread's, if it has one.
    only: MaybeUninit<T>,
}

impl<T: Copy, const K: usize> Tile<T, K> {
    /// Loads so that neighbouring threads take neighbouring items.
    ///
    /// Needs every thread of the block to call it, with `len` items that nothing changes meanwhile.
    #[inline(always)]
    pub unsafe fn load(setup: &mut Setup, items: *const T, len: u32) -> Self {
        let (thread, lane) = (arch::thread_in_block(), arch::lane());
        let shelf = Shelf::new(setup, if K > 1 { tile_len::<T>() } else { 0 });
        let first = (thread - lane) * K as u32 + lane;
        // SAFETY: each place on the shelf has one writer, and the barrier follows the writes. A place
        // past the tile's end holds an uninitialised item, which `own` keeps from use.
        unsafe {
            let items = slice::from_raw_parts(items, len as usize);
            let items = Strip::<T, K>::load(items, first as usize, LANES as usize).into_items();
            if K > 1 {
                unrolled!(k < K => { shelf.place(first + k as u32 * LANES).store(items[k]) });
                arch::barrier(COMMON_BARRIER);
            }
            Self { own: len.saturating_sub(Self::first()), shelf, only: items[0] }
        }
    }

    /// Where this thread's stretch starts in the tile.
    #[inline(always)]
    pub fn first() -> u32 {
        arch::thread_in_block() * K as u32
    }

    /// Whether the tile reaches this thread's stretch.
    #[inline(always)]
    pub fn has_items(&self) -> bool {
        self.own > 0
    }

    /// The item at `place`. Needs there to be one, which is this thread's own if stretches are of one.
    #[inline(always)]
    pub unsafe fn get(&self, place: u32) -> T {
        // SAFETY: the item was loaded.
        unsafe { if K > 1 { self.shelf.get(place) } else { self.only.assume_init() } }
    }

    /// Visits each item of this thread's stretch, with its place there. If that is whole, no branch comes
    /// between the visits.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, T)) {
        // SAFETY: each is asked for below `own`.
        let item = |k: usize| unsafe { self.get(Self::first() + k as u32) };
        if self.own >= K as u32 {
            unrolled!(k < K => { visit(k, item(k)) });
        } else {
            arch::rolled(self.own).for_each(|k| visit(k, item(k)));
        }
    }

    /// The item before this thread's stretch, of those at `items` that were loaded.
    ///
    /// Needs there to be one, which nothing changes meanwhile.
    #[inline(always)]
    pub unsafe fn previous(&self, items: *const T) -> T {
        // SAFETY: the shelf holds the whole tile.
        unsafe {
            match Self::first() {
                first @ 1.. if K > 1 => self.shelf.get(first - 1),
                first => arch::read(items.add(first as usize).sub(1)),
            }
        }
    }

    /// Replaces item `k` of this thread's stretch, of those that the block stores at `to`.
    ///
    /// Needs that item to exist, and no other thread to read it.
    #[inline(always)]
    pub unsafe fn put(&self, to: *mut T, k: usize, item: T) {
        let place = Self::first() + k as u32;
        // SAFETY: the place is within the tile, and is this thread's.
        unsafe {
            if K > 1 {
                self.shelf.set(place, item)
            } else {
                arch::write(to.add(place as usize), item)
            }
        }
    }

    /// Stores the `len` items that the block has [`put`](Self::put), with neighbouring threads at neighbouring
    /// places. Needs every thread of the block to call it, and room that nothing else reaches.
    #[inline(always)]
    pub unsafe fn flush(&self, to: *mut T, len: u32) {
        if K > 1 {
            // SAFETY: each place has been put, and the barrier follows that.
            unsafe {
                muster();
                deal::<K>(
                    THREADS,
                    len,
                    #[inline(always)]
                    |place| arch::write_global(to.add(place as usize), self.shelf.get(place)),
                );
            }
        }
    }
}
