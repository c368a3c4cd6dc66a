//! The outputs of one thread's strip of a tile, held in registers until they have slots.

use core::mem::MaybeUninit;

use super::claim::Rounds;
use crate::Plain;
use crate::arch::unroll::{items_within, unrolled};
use crate::arch::{self, Shared};
use crate::scope::{Group, Strip};
use crate::storage::RawStorage;

/// The inputs that a thread filters at once. 128 bytes fill about half of the registers that a
/// thread can have at good occupancy, and keep the memory bus full while other blocks wait.
pub(super) const fn filter_width<I, T>() -> usize {
    let size = if size_of::<I>() > size_of::<T>() { size_of::<I>() } else { size_of::<T>() };
    items_within(128, size, 32)
}

/// Shared memory that is one warp's own. If it has room for any items, the warp is whole.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub slots: Shared,
    pub items: u32,
}

pub(super) trait Batch {
    type Item;

    /// From 1 to 80, and the same only for batches that make the same calls on a group.
    const KIND: u64;

    fn len(&self) -> u32;

    /// Stores the group's outputs from `start` on, in the order of their inputs.
    ///
    /// # Safety
    ///
    /// The group has claimed, from `start`, the sum of its `len`s.
    unsafe fn store(self, vec: &RawStorage, group: Group, room: Room, start: usize);
}

/// At most one output for each input.
pub(super) struct Kept<T, const K: usize> {
    items: [MaybeUninit<T>; K],
    /// Bit `k` is set if item `k` is initialised.
    kept: u32,
}

impl<T: Plain, const K: usize> Kept<T, K> {
    /// Stores the warp's items from `slots` on, in the order of their inputs. Needs room for them.
    #[inline(always)]
    pub unsafe fn pack(self, warp: Group, slots: Shared) {
        let (below, mut len) = (arch::lanes_below(), 0);
        unrolled!(k < K => {
            let is_kept = self.kept >> k & 1 != 0;
            let lanes = warp.ballot(is_kept);
            if is_kept {
                let slot = slots.offset((len + (lanes & below).count_ones()) * size_of::<T>() as u32);
                // SAFETY: the slot is this lane's alone, and a kept item is initialised.
                unsafe { slot.write(self.items[k].assume_init()) };
            }
            len += lanes.count_ones();
        });
    }

    /// The items stay in the registers that they were loaded to.
    #[inline(always)]
    pub fn among(strip: Strip<T, K>, keep: &mut impl FnMut(&T) -> bool) -> Self {
        let mut kept = 0;
        unrolled!(k < K => { kept |= u32::from(strip.get(k).is_some_and(|item| keep(&item))) << k });
        Self { items: strip.into_items(), kept: arch::opaque(kept) }
    }

    #[inline(always)]
    pub fn new<I: Plain>(
        strip: Strip<I, K>,
        select: &mut impl FnMut(usize, I) -> Option<T>,
    ) -> Self {
        // They are zeroed for the reason that a strip's items are.
        let mut batch = Self { items: [MaybeUninit::zeroed(); K], kept: 0 };
        unrolled!(k < K => {
            if let Some(input) = strip.get(k) && let Some(item) = select(strip.index(k), input) {
                batch.items[k].write(item);
                batch.kept |= 1 << k;
            }
        });
        batch.kept = arch::opaque(batch.kept);
        batch
    }
}

impl<T: Plain, const K: usize> Batch for Kept<T, K> {
    type Item = T;
    const KIND: u64 = K as u64;

    #[inline(always)]
    fn len(&self) -> u32 {
        self.kept.count_ones()
    }

    #[inline(always)]
    unsafe fn store(self, vec: &RawStorage, group: Group, _: Room, start: usize) {
        // SAFETY: the caller claimed a slot for each kept item, and those are initialised.
        unsafe {
            let mut rounds = Rounds::new(vec, group, start);
            unrolled!(k < K => { rounds.put(self.kept >> k & 1 != 0, || self.items[k].assume_init()); });
        }
    }
}
