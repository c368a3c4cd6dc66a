//! Counting, flipping and listing all the bits of a set.

use super::Routine;
use super::tile::{self, LANES, Shelf, Turn};
use crate::BitSet;
use crate::arch::{self, Op, Order, TILE_THREADS as THREADS, Word};
use crate::bit_set::WORD_BITS;
use crate::launch::{COMMON_BARRIER, Needs, Setup};
use crate::scope::{BlockScan, Group, Indices, Lookback};
use crate::storage::RawStorage;

/// Counts or flips the bits of a set. It deals words.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VisitWords {
    /// A bit set that nothing else changes, nor reads if it is flipped.
    pub set: RawStorage,
    /// A cell of a `usize` that is zero, which takes the count and the set's fault. A flip has no use for it.
    pub count: RawStorage,
    /// Whether this flips.
    pub flips: bool,
}

impl Routine for VisitWords {
    const NAME: &'static str = "count_ones or flip";
    const SYMBOL: &'static str = crate::__symbol!(VisitWords);
    const NEEDS: Needs = Needs { items_per_thread: 16, resident: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        let words = Indices::of_thread(self.set.capacity);
        // SAFETY: each word is dealt to one thread, and each group adds to the count once.
        unsafe {
            if self.flips {
                return words
                    .map(|word| self.set.slot::<u32>(word))
                    .for_each(|at| arch::write(at, !arch::read(at)));
            }
            if arch::thread_index() == 0 {
                self.count.inherit_from(&self.set);
            }
            let set = BitSet::new(self.set);
            let own: u64 = words.map(|word| u64::from(set.word(word).count_ones())).sum();
            if let Some(ones @ 1..) = Group::converged(0).gather(own, |a, b| a + b) {
                Word::fetch(self.count.slot::<u64>(0), Op::Add, ones, Order::Relaxed);
            }
        }
    }
}

/// Lists the bits that are set, in order. It needs a block for each [`TILE`](Self::TILE) of words, and at
/// least one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListOnes {
    /// A set of at most 2^32 bits that nothing changes, and whose fault is passed on.
    pub set: RawStorage,
    /// An empty vector of `u32`, which nothing else reaches.
    pub vec: RawStorage,
    /// Zeroed words: one more than there are blocks.
    pub scratch: *mut u64,
}

impl ListOnes {
    /// The words in a thread's stretch.
    const WIDTH: u32 = 4;
    /// The words that a block lists.
    pub const TILE: usize = (THREADS * Self::WIDTH) as usize;
}

impl Routine for ListOnes {
    const NAME: &'static str = "list_ones";
    const SYMBOL: &'static str = crate::__symbol!(ListOnes);
    const NEEDS: Needs = Needs {
        block_threads: THREADS,
        ..Needs::common(Turn::BYTES + BlockScan::BYTES + Shelf::<[u32; 2]>::bytes(Self::TILE))
    };

    #[inline(always)]
    unsafe fn run(&self, mut setup: Setup) {
        let (thread, lane, add) = (arch::thread_in_block(), arch::lane(), |a: u32, b: u32| a + b);
        // Each word, and the ones in the tile before it.
        let words = Shelf::<[u32; 2]>::new(&mut setup, Self::TILE);
        // SAFETY: a block has a tile or not as a whole, and a barrier follows the writes to shared memory.
        // Each bit that is set has a slot of its own.
        unsafe {
            if arch::thread_index() == 0 {
                self.vec.inherit_from(&self.set);
            }
            let Some(turn) = Turn::take(&mut setup, self.scratch, Self::TILE, || self.set.capacity)
            else {
                return;
            };
            let (set, own) =
                (BitSet::new(self.set), thread * Self::WIDTH..(thread + 1) * Self::WIDTH);
            let word = |place: u32| set.word(turn.start + place as usize);
            let ones = own.clone().map(|place| word(place).count_ones()).sum();
            let scanned = tile::scanner(&mut setup).scan(ones, THREADS, add);
            own.fold(scanned.inclusive(add) - ones, |before, place| {
                words.set(place, [word(place), before]);
                before + word(place).count_ones()
            });
            arch::barrier(COMMON_BARRIER);
            let start =
                turn.outputs_before(&mut setup, Lookback(self.scratch), scanned.total, drop);

            // A warp takes a word at a time, with a lane for each bit, so that its stores coalesce.
            for place in (thread - lane) * Self::WIDTH..(thread - lane + LANES) * Self::WIDTH {
                let [bits, before] = words.get(place);
                let slot = start + (before + (bits & arch::lanes_below()).count_ones()) as usize;
                if bits >> lane & 1 != 0 && slot < self.vec.capacity {
                    let index = (turn.start + place as usize) * WORD_BITS + lane as usize;
                    arch::write(self.vec.slot(slot), index as u32);
                }
            }
            if turn.is_last() && thread == 0 {
                Word::store(
                    self.vec.need(),
                    start as u64 + u64::from(scanned.total),
                    Order::Relaxed,
                );
            }
        }
    }
}
