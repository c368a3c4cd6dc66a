//! Sorting networks over the registers of one lane, and of several.
//!
//! Every comparator puts the lesser item at the lower index. So a run can be padded at its end with
//! the greatest value, which never moves and need never be stored.

use crate::arch;
use crate::arch::unroll::unrolled;
use crate::scope::Group;
use crate::{AnyBits, SortKey};

#[inline(always)]
fn order<T: SortKey, const E: usize>(items: &mut [T; E], low: usize, high: usize) {
    let (a, b) = (items[low], items[high]);
    let swaps = b.precedes(&a);
    (items[low], items[high]) = (if swaps { b } else { a }, if swaps { a } else { b });
}

/// Compares each item with the one whose index differs by the bits of `flip`.
#[inline(always)]
fn stage<T: SortKey, const E: usize>(items: &mut [T; E], flip: usize) {
    unrolled!(i < E => {
        if i < i ^ flip {
            order(items, i, i ^ flip);
        }
    });
}

/// Sorts a bitonic sequence, or with `of_halves` two sorted halves.
#[inline(always)]
pub(crate) fn merge<T: SortKey, const E: usize>(items: &mut [T; E], of_halves: bool) {
    if of_halves {
        stage(items, E - 1)
    } else {
        stage(items, E / 2)
    }
    unrolled!(step < (E.ilog2() as usize).saturating_sub(1) => { stage(items, E >> (step + 2)) });
}

/// One stage of Batcher's odd-even merge of runs of `run` items.
#[inline(always)]
fn odd_even_stage<T: SortKey, const E: usize>(items: &mut [T; E], run: usize, distance: usize) {
    unrolled!(i < E => {
        if (i & distance == 0) == (distance == run) && i / (2 * run) == (i + distance) / (2 * run) {
            order(items, i, i + distance);
        }
    });
}

#[inline(always)]
fn odd_even_merge<T: SortKey, const E: usize>(items: &mut [T; E], run: usize) {
    unrolled!(step < E.ilog2() as usize => {
        if run >> step > 0 {
            odd_even_stage(items, run, run >> step);
        }
    });
}

/// Sorts the items of each `lanes` lanes of a whole warp, where `lanes` is a power of two. The first
/// lane of each ends with the least `E`, in order, and so on.
#[inline(always)]
pub(crate) fn sort<T: SortKey, const E: usize>(warp: Group, items: &mut [T; E], lanes: u32) {
    unrolled!(level < E.ilog2() as usize => { odd_even_merge(items, 1 << level) });

    // A bitonic merge for each doubling: against the mirror image first, then at halving distances.
    let mut half = 1;
    while half < lanes {
        T::COMPARISON.muster();
        across::<T, E, true>(warp, items, 2 * half - 1);
        let mut distance = half / 2;
        while distance > 0 {
            T::COMPARISON.muster();
            across::<T, E, false>(warp, items, distance);
            distance /= 2;
        }
        merge(items, false);
        half *= 2;
    }
}

/// [`sort`] over all 32 lanes, with no loop left: shorter to run, and longer to compile. Whatever a lane
/// that has panicked gives to a shuffle is such an item.
#[inline(always)]
pub(crate) fn sort_whole_warp<T: AnyBits + SortKey, const E: usize>(
    warp: Group,
    items: &mut [T; E],
) {
    #[inline(always)]
    fn double<T: SortKey, const E: usize>(warp: Group, items: &mut [T; E], half: u32) {
        across::<T, E, true>(warp, items, 2 * half - 1);
        unrolled!(step < 4 => {
            if half >> (step + 1) > 0 {
                across::<T, E, false>(warp, items, half >> (step + 1));
            }
        });
        merge(items, false);
    }
    unrolled!(level < E.ilog2() as usize => { odd_even_merge(items, 1 << level) });
    unrolled!(level < 5 => { double(warp, items, 1 << level) });
}

/// Compares each item with one in the lane whose number differs by the bits of `flip`.
#[inline(always)]
fn across<T: SortKey, const E: usize, const MIRRORED: bool>(
    warp: Group,
    items: &mut [T; E],
    flip: u32,
) {
    let (lane, partner) = (arch::lane(), arch::lane() ^ flip);
    // SAFETY: the warp is whole, so the partner is in it.
    let others = unsafe { warp.shuffle(*items, partner) };
    unrolled!(i < E => {
        let other = others[if MIRRORED { E - 1 - i } else { i }];
        if other.precedes(&items[i]) == (lane < partner) {
            items[i] = other;
        }
    });
}
