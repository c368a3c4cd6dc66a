//! Filtering and expanding a whole input into a vector, in any order.

use core::marker::PhantomData;

use super::batch::{Batch, filter_width, tile_appends};
use super::claim::claim;
use crate::Plain;
use crate::arch::WARP;
use crate::launch::{Duty, Needs, Param, Setup};
use crate::plain::Layout;
use crate::scope::{Group, InKernel, strips};
use crate::storage::{Mark, RawStorage};

/// Appends to a `DeviceVec` what a closure makes of each item of an input, in no particular order.
/// The host passes `&mut vec`.
///
/// This is the fastest way to append: a thread loads many inputs at once, and a warp claims slots
/// for all its outputs at once.
///
/// **Every thread of the launch must call one of its methods, with the same input.** Each takes its
/// own share, so one that returns without doing so fails the launch.
pub struct Tiles<'a, T> {
    vec: RawStorage,
    duty: &'a Duty,
    scope: InKernel<'a, T>,
}

// SAFETY: appends as a `Pusher` would.
unsafe impl<T: Plain> Param for Tiles<'static, T> {
    type Raw = RawStorage;
    type State = (RawStorage, Duty);
    type View<'a> = Tiles<'a, T>;

    const LAYOUT: Layout = Layout::named("Tiles").and(T::LAYOUT);
    const NEEDS: Needs = Needs { items_per_thread: filter_width::<T, T>() as u32, ..Needs::NONE };

    #[inline(always)]
    unsafe fn enter(raw: &RawStorage, _: &mut Setup) -> Self::State {
        (*raw, Duty::new())
    }

    #[inline(always)]
    unsafe fn view((vec, duty): &Self::State) -> Tiles<'_, T> {
        Tiles { vec: *vec, duty, scope: PhantomData }
    }

    #[inline(always)]
    unsafe fn leave((_, duty): &Self::State) {
        assert!(duty.is_done(), "a thread returned without using its `Tiles`; every thread must");
    }

    #[inline(always)]
    unsafe fn inherit(raw: &RawStorage, mark: Mark) {
        // SAFETY: `Param`'s contract.
        unsafe { raw.inherit(mark) }
    }
}

impl<T: Plain> Tiles<'_, T> {
    tile_appends!();

    #[inline(always)]
    fn append<B: Batch>(self, inputs: usize, mut batch: impl FnMut(usize, usize) -> B) {
        for first in strips(inputs, B::WIDTH) {
            let batch = batch(first, WARP as usize);
            // SAFETY: the key holds the batch's kind, so the group makes the same calls. It claims
            // what it stores.
            unsafe {
                let group = Group::converged(self.vec.header as u64 ^ B::KIND << 57);
                let (_, total) = group.prefix_sum(batch.len());
                if total > 0 {
                    batch.store(&self.vec, group, claim(&self.vec, group, total));
                }
            }
        }
        self.duty.done();
    }
}
