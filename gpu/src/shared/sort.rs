//! Sorting a vector in shared memory.
//!
//! One warp sorts a short one in its registers, with as few as hold it. The whole team sorts any
//! other where it lies.

use super::SharedSlice;
use crate::arch::unroll::{items_within, unrolled};
use crate::arch::{self, WARP};
use crate::scope::{Crew, Group, network};
use crate::{AnyBits, SortKey};

/// Sorts up to `N` items for a team that has just waited, and waits again.
#[inline(always)]
#[track_caller]
pub(super) fn sort<T: AnyBits + SortKey, const N: usize>(crew: Crew, items: SharedSlice<'_, T>) {
    const LANES: usize = WARP as usize;
    // More would cost every thread of the kernel registers, for the sake of the longest lists.
    let most = const { items_within(64, size_of::<T>(), 4) };
    let len = items.len();
    if arch::runs_alone() {
        if crew.rank() == 0 {
            // SAFETY: the block's other threads do not run meanwhile, and any bits are a `T`.
            arch::fail_on_unwind(|| unsafe { arch::sort_alone(items.slot(0).generic::<T>(), len) });
        }
    } else if crew.size() < WARP || len > most * LANES {
        in_place(crew, items);
    } else if len > 1 && (matches!(crew, Crew::Warp(_)) || crew.rank() < WARP) {
        // SAFETY: this warp is whole, and the items fit.
        unsafe {
            if const { N <= LANES || items_within(64, size_of::<T>(), 4) == 1 } || len <= LANES {
                in_registers::<T, 1>(items);
            } else if const { N <= 2 * LANES || items_within(64, size_of::<T>(), 4) == 2 }
                || len <= 2 * LANES
            {
                in_registers::<T, 2>(items);
            } else {
                in_registers::<T, 4>(items);
            }
        }
    }
    crew.wait();
}

/// Needs all 32 lanes of a warp to call it, with at most `E` items for each.
#[inline(always)]
unsafe fn in_registers<T: AnyBits + SortKey, const E: usize>(items: SharedSlice<'_, T>) {
    let (lane, len) = (arch::lane(), items.len() as u32);
    let mut own = [T::GREATEST; E];
    // SAFETY: the caller's. Every index is below the length, and any bits are a `T`.
    unsafe {
        let warp = Group::whole_warp();
        unrolled!(k < E => {
            if lane + k as u32 * WARP < len {
                own[k] = items.slot(lane + k as u32 * WARP).load();
            }
        });
        network::sort_whole_warp(warp, &mut own);
        warp.sync();
        unrolled!(k < E => {
            let index = lane * E as u32 + k as u32;
            if index < len {
                items.slot(index).store(own[k]);
            }
        });
    }
}

/// A bitonic network whose comparators all put the lesser item first, so that those which reach past
/// the end can be left out.
#[inline(always)]
#[track_caller]
fn in_place<T: AnyBits + SortKey>(crew: Crew, items: SharedSlice<'_, T>) {
    let (len, mut half) = (items.len() as u32, 1);
    while half < len {
        // Against the mirror image first, then at halving distances.
        let (mut distance, mut flip) = (half, 2 * half - 1);
        while distance > 0 {
            let mut pair = crew.rank();
            loop {
                let low = pair + (pair & !(distance - 1));
                if low >= len {
                    break;
                }
                if low ^ flip < len {
                    let (low, high) = (items.slot(low), items.slot(low ^ flip));
                    // SAFETY: both are below the length, and any bits are a `T`.
                    unsafe {
                        let (a, b) = (low.load::<T>(), high.load::<T>());
                        if b.precedes(&a) {
                            low.store(b);
                            high.store(a);
                        }
                    }
                }
                pair += crew.size();
            }
            crew.wait();
            distance /= 2;
            flip = distance;
        }
        half *= 2;
    }
}
