//! Keeping the least items of a row that is full.
//!
//! The row's items become a heap with the greatest on top, which threads change under a lock. Most
//! items are not below the top, and must learn that without the lock. So the holder leaves a copy
//! of the top beside it, the *bound*. An item can be larger than an atomic access, so the bound is
//! stored 32 bits to a word, with a version in the other half: words of one version are one item.
//! A top only falls, so even an old bound turns away no item that belongs.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::Row;
use super::sorted::HEAP;
use crate::SortKey;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Word, Words};
use crate::scope::Group;
use crate::storage::WithScratch;

/// The children of an item in the heap. Their loads overlap, so a wide heap is a fast one.
const ARITY: usize = 4;

/// The scratch that the locks and bounds may take. Beyond that, rows share them.
const MOST_WORDS: usize = 1 << 20;

// A guard's words. The lock has the bound's version in its high half, and is held if it is odd.
const LOCK: usize = 0;
const BOUND_ROW: usize = 1;
const BOUND: usize = 2;

/// A row's guard: its lock, and the bound of whichever row last held that.
pub(super) struct Least<T> {
    guard: *mut u64,
    row: u32,
    is_shared: bool,
    items: PhantomData<T>,
}

impl<T: SortKey> Least<T> {
    const GUARD_WORDS: usize = (BOUND + Words::<T>::COUNT).next_multiple_of(2);
    const MOST_GUARDS: usize = 1 << MOST_WORDS.div_ceil(Self::GUARD_WORDS).ilog2();

    pub fn scratch_words(rows: usize) -> usize {
        rows.min(Self::MOST_GUARDS) * Self::GUARD_WORDS
    }

    #[inline(always)]
    pub fn new(raw: &WithScratch, row: usize) -> Self {
        Self {
            guard: raw.scratch.wrapping_add(row % Self::MOST_GUARDS * Self::GUARD_WORDS),
            row: row as u32,
            is_shared: raw.storage.extent > Self::MOST_GUARDS,
            items: PhantomData,
        }
    }

    /// Puts `item` in the place of the row's greatest, if it precedes that.
    ///
    /// Needs scratch that began as zero, and the row that this was made for, which has a capacity.
    /// Every slot is written, and is reached from now on only by this function.
    #[inline(always)]
    pub unsafe fn offer(&self, row: &Row<T>, item: T) {
        let mut round = 0;
        // SAFETY: the caller's. The group's one call is for all of it.
        unsafe {
            while self.bound().is_none_or(|bound| item.precedes(&bound)) {
                // One lane tries for all, and the others then look at the bound that it leaves.
                let group = Group::converged(self.guard as u64);
                let is_done = group.once(|| self.try_replace(row, item).into()) != 0;
                if !is_done {
                    arch::back_off(round);
                    round += 1;
                } else if group.rank() == 0 {
                    return;
                }
            }
        }
    }

    /// An item that has been the row's greatest, if one can be read whole.
    #[inline(always)]
    unsafe fn bound(&self) -> Option<T> {
        let mut bound = Words::new(MaybeUninit::<T>::uninit());
        // SAFETY: the loads are of the guard's own words, in aligned pairs. Words of one version that
        // is not zero were stored from one `T`.
        unsafe {
            let mut pair = arch::load_two(self.guard.add(BOUND));
            let version = pair[0] >> 32;
            let mut is_whole = version != 0;
            bound.for_each(
                #[inline(always)]
                |offset, word| {
                    let index = offset as usize / 4;
                    if index > 0 && index.is_multiple_of(2) {
                        pair = arch::load_two(self.guard.add(BOUND + index));
                    }
                    is_whole &= pair[index % 2] >> 32 == version;
                    word.write(pair[index % 2] as u32);
                },
            );
            if self.is_shared {
                let row = Word::load(self.guard.add(BOUND_ROW), Order::Relaxed);
                is_whole &= row == version << 32 | u64::from(self.row);
            }
            is_whole.then(|| bound.value.assume_init())
        }
    }

    /// Does what [`offer`](Self::offer) does, unless the lock is held. Returns whether it did.
    #[inline(always)]
    unsafe fn try_replace(&self, row: &Row<T>, item: T) -> bool {
        // SAFETY: the slots are reached only under the lock, and the guard only atomically.
        unsafe {
            let lock = self.guard.add(LOCK);
            // Loads do not hold up the holder's store as atomics would.
            if Word::load(lock, Order::Relaxed) & 1 != 0 {
                return false;
            }
            // Acquires the slots, as the last holder's store below released them.
            let held = Word::fetch(lock, Op::Or, 1, Order::Acquire);
            if held & 1 != 0 {
                return false;
            }
            if Word::load(row.count, Order::Relaxed) & HEAP == 0 {
                for parent in (0..(row.capacity - 1).div_ceil(ARITY)).rev() {
                    sink(row, parent, arch::read_slot(row.slots.add(parent)));
                }
                Word::fetch(row.count, Op::Or, HEAP, Order::Relaxed);
            }
            if item.precedes(&arch::read_slot(row.slots)) {
                sink(row, 0, item);
            }
            // A version is never used twice. After the last, the bound stays as it is.
            let version = held.checked_add(1 << 32);
            if let Some(version) = version {
                self.set_bound(version, arch::read_slot(row.slots));
            }
            Word::store(lock, version.unwrap_or(held), Order::Release);
        }
        true
    }

    /// Needs the lock, and a new version in the high half of a word.
    #[inline(always)]
    unsafe fn set_bound(&self, version: u64, bound: T) {
        // SAFETY: the words are the guard's own.
        let store = |index: usize, bits: u32| unsafe {
            Word::store(self.guard.add(index), version | u64::from(bits), Order::Relaxed);
        };
        store(BOUND_ROW, self.row);
        Words::new(MaybeUninit::new(bound)).for_each(
            #[inline(always)]
            |offset, word| store(BOUND + offset as usize / 4, arch::freeze(*word)),
        );
    }
}

/// Puts `item` at `hole` of a full row that this thread alone reaches, or as far below as it belongs.
#[inline(always)]
unsafe fn sink<T: SortKey>(row: &Row<T>, mut hole: usize, item: T) {
    // SAFETY: every index is below the capacity.
    unsafe {
        while ARITY * hole + 1 < row.capacity {
            let (mut place, mut greatest) = (hole, item);
            unrolled!(k < ARITY => {
                let index = (ARITY * hole + 1 + k).min(row.capacity - 1);
                let child = arch::read_slot(row.slots.add(index));
                if greatest.precedes(&child) {
                    (place, greatest) = (index, child);
                }
            });
            if place == hole {
                break;
            }
            arch::write_slot(row.slots.add(hole), greatest);
            hole = place;
        }
        arch::write_slot(row.slots.add(hole), item);
    }
}
