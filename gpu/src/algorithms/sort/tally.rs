//! How many keys have each value of each digit, which a radix sort must know before its first pass.

use core::marker::PhantomData;

use crate::SortKey;
use crate::algorithms::tile::{self, Shelf};
use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Word};
use crate::launch::{COMMON_BARRIER, Setup};

/// The values of a digit, and the threads of a block.
pub(super) const RADIX: u32 = 256;

/// Zeroed words, in which the first steps of a radix sort leave what the passes need.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Tally(pub *mut u64);

impl Tally {
    /// A ticket counter, and where the items with each value start and the last of them end.
    pub(super) const DIGIT_WORDS: usize = RADIX as usize + 2;

    /// The size of the tally for a key of so many digits.
    pub const fn words(digits: usize) -> usize {
        1 + digits * Self::DIGIT_WORDS
    }

    /// A bit for each digit in which the keys differ. The others need no pass.
    #[inline(always)]
    fn moving(self) -> *mut u64 {
        self.0
    }

    #[inline(always)]
    pub(super) fn tickets(self, digit: u32) -> *mut u64 {
        self.0.wrapping_add(Self::words(digit as usize))
    }

    /// Where the items whose `digit` is `value` start. At first it counts those of the value before.
    #[inline(always)]
    pub(super) fn start(self, digit: u32, value: u32) -> *mut u64 {
        self.tickets(digit).wrapping_add(1 + value as usize)
    }

    /// Turns the counts of a digit into starts. Needs every thread of a block to call it, once all are counted.
    #[inline(always)]
    pub(super) unsafe fn place(self, mut setup: Setup, digit: u32) {
        let (end, add) = (self.start(digit, arch::thread_in_block() + 1), |a: u64, b: u64| a + b);
        // SAFETY: every thread of the block scans, and has a word of its own.
        unsafe {
            let count = arch::read(end);
            let scanned = tile::scanner(&mut setup).scan(count, RADIX, add);
            arch::write(end, scanned.inclusive(add));
            if count != 0 && count != scanned.total {
                Word::fetch(self.moving(), Op::Or, 1 << digit, Order::Relaxed);
            }
        }
    }

    /// The passes that run before that of `digit`, unless it needs none. Needs all the starts to be in place.
    #[inline(always)]
    pub(super) unsafe fn passes_before(self, digit: u32) -> Option<u32> {
        // SAFETY: the word no longer changes.
        let moving = unsafe { arch::read(self.moving()) } as u32;
        (moving >> digit & 1 != 0).then(|| (moving % (1 << digit)).count_ones())
    }

    /// All the passes that run. Needs the same.
    #[inline(always)]
    pub(super) unsafe fn passes(self) -> u32 {
        // SAFETY: the word no longer changes.
        (unsafe { arch::read(self.moving()) } as u32).count_ones()
    }
}

/// The digits of a key, or zero if it cannot be sorted by radix.
pub(super) const fn digits<K: SortKey>() -> usize {
    match K::COMPARISON.radix_bytes() {
        Some(digits) => digits,
        None => 0,
    }
}

/// Digit number `digit` of a key, from the least significant.
#[inline(always)]
pub(super) fn digit_of<K: SortKey>(key: &K, digit: u32) -> u32 {
    let (number, shift) = (key.radix(), 8 * digit);
    let shifted = match const { K::COMPARISON.radix_bytes() } {
        Some(..=4) => (number as u32).wrapping_shr(shift),
        Some(..=8) => (number as u64).wrapping_shr(shift) as u32,
        _ => number.wrapping_shr(shift) as u32,
    };
    shifted % RADIX
}

/// One block's part of a tally, in shared memory.
pub(super) struct Counts<K>(Shelf<u32>, PhantomData<K>);

impl<K: SortKey> Counts<K> {
    pub const BYTES: u32 = Shelf::<u32>::bytes(digits::<K>() * RADIX as usize);

    /// Needs every thread of the block to call it, and then [`finish`](Self::finish).
    #[inline(always)]
    pub unsafe fn new(setup: &mut Setup) -> Self {
        let counts = Shelf::new(setup, digits::<K>() * RADIX as usize);
        // SAFETY: each count has one writer, and the barrier comes before any other use.
        unsafe {
            unrolled!(digit < digits::<K>() => { counts.set(digit as u32 * RADIX + arch::thread_in_block(), 0) });
            arch::barrier(COMMON_BARRIER);
        }
        Self(counts, PhantomData)
    }

    #[inline(always)]
    pub fn add(&self, key: K) {
        unrolled!(digit < digits::<K>() => {
            let place = self.0.place(digit as u32 * RADIX + digit_of(&key, digit as u32));
            // SAFETY: the count exists, and until `finish` it is accessed atomically.
            unsafe { u32::fetch_shared(place, Op::Add, 1) };
        });
    }

    /// Adds the counts to a `tally` for such keys, which is live and is accessed atomically meanwhile.
    #[inline(always)]
    pub unsafe fn finish(self, tally: Tally) {
        let own = arch::thread_in_block();
        // SAFETY: the barrier follows the block's last addition.
        unsafe {
            tile::muster();
            for digit in 0..digits::<K>() as u32 {
                if let count @ 1.. = self.0.get(digit * RADIX + own) {
                    Word::fetch(tally.start(digit, own + 1), Op::Add, count.into(), Order::Relaxed);
                }
            }
        }
    }
}
