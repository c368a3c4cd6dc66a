//! Filtering and expanding a whole input into a vector, a block's tile at a time.

use core::marker::PhantomData;
use core::ops::Range;

use super::batch::{Batch, Kept, filter_width};
use super::runs::{Runs, expand_width, piece_width};
use super::tiling::Tiling;
use crate::Plain;
use crate::arch::unroll::with_constant;
use crate::launch::{FromHost, Needs, Param, Role, Setup};
use crate::plain::Layout;
use crate::scope::{InKernel, Strip};
use crate::storage::{RawStorage, WithScratch};

/// Appends to a `DeviceVec` what a closure makes of each item of an input, in no particular order.
/// The host passes `&mut vec`.
///
/// This is the fastest way to filter: a thread loads many inputs at once, and a block claims slots
/// for all its outputs at once.
///
/// **Every thread of the launch must make the same call, with the same input.** Each takes its own
/// share, so one that returns without doing so fails the launch.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn keep_positive(input: Items<i32>, output: Tiles<i32>) {
///     output.filter(&input, |&n| n > 0);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let input = DeviceVec::from_slice(&[3, -1, 2])?;
/// let mut output = DeviceVec::with_capacity(3)?;
/// kernels.launch(keep_positive, over(&input), (&input, &mut output))?;
/// assert!(matches!(output.to_vec()?[..], [3, 2] | [2, 3]));
/// # Ok::<(), Error>(())
/// ```
pub struct Tiles<'a, T> {
    tiling: &'a Tiling,
    scope: InKernel<'a, T>,
}

/// Appends to a `DeviceVec` what a closure makes of each item of an input, in the input's order and
/// in one pass. The host passes `&mut vec`.
///
/// The result is the same on every run and for every shape of launch. The input is a slice of
/// something that the launch reads, such as an [`Items`](crate::Items), or a range that is no longer than
/// what the launch is `over`, up to 2^32.
///
/// **Every thread of the launch must make the same call, with the same input.** Otherwise the
/// launch fails.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn expand(input: Items<u32>, less_one: OrderedTiles<u32>, below: OrderedTiles<u32>) {
///     less_one.filter_map(&input, |n| n.checked_sub(1));
///     below.flat_map(&input, |n| 0..n);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let input = DeviceVec::from_slice(&[3, 0, 2])?;
/// let (mut less_one, mut below) = (DeviceVec::with_capacity(3)?, DeviceVec::with_capacity(5)?);
/// kernels.launch(expand, over(&input), (&input, &mut less_one, &mut below))?;
/// assert_eq!(less_one.to_vec()?, [2, 1]);
/// assert_eq!(below.to_vec()?, [0, 1, 2, 0, 1]);
///
/// #[kernel]
/// pub fn squares(below: usize, output: OrderedTiles<usize>) {
///     output.filter_map_range(0..below, |n| (n.isqrt().pow(2) == n).then_some(n));
/// }
///
/// let mut found = DeviceVec::with_capacity(10)?;
/// kernels.launch(squares, over(20), (20, &mut found))?;
/// assert_eq!(found.to_vec()?, [0, 1, 4, 9, 16]);
/// # Ok::<(), Error>(())
/// ```
pub struct OrderedTiles<'a, T> {
    tiling: &'a Tiling,
    scope: InKernel<'a, T>,
}

impl<T> OrderedTiles<'_, T> {
    /// The zeroed words of scratch that a launch needs, if no input is longer than `inputs`.
    #[doc(hidden)]
    pub fn scratch_words(inputs: usize, block_threads: u32) -> usize {
        Tiling::scratch_words(inputs.div_ceil(block_threads as usize))
    }
}

/// An input that takes no memory, with an item for each number of `range`.
#[inline(always)]
#[track_caller]
fn units(range: &Range<usize>) -> &'static [()] {
    assert!(
        range.len() < Tiling::MOST_INPUTS,
        "a tile append takes a range of fewer than 2^56 numbers"
    );
    &[(); Tiling::MOST_INPUTS][..range.len()]
}

macro_rules! tiles {
    ($view:ident, $raw:ty, $ordered:literal, $needs:expr) => {
        // SAFETY: a tiling stores each output in a slot of its own, or fails the launch.
        unsafe impl<T: Plain> Param for $view<'static, T> {
            type Source = FromHost;
            type Raw = $raw;
            type State = Tiling;
            type View<'a> = $view<'a, T>;

            const LAYOUT: Layout = Layout::named(stringify!($view)).and(T::LAYOUT);
            const NEEDS: Needs = Tiling::NEEDS.and($needs);

            #[inline(always)]
            unsafe fn enter(raw: &$raw, setup: &mut Setup) -> Tiling {
                Tiling::new((*raw).into(), setup)
            }

            #[inline(always)]
            unsafe fn view(tiling: &Tiling) -> $view<'_, T> {
                $view { tiling, scope: PhantomData }
            }

            #[inline(always)]
            unsafe fn leave(tiling: &Tiling, _: u32) {
                assert!(
                    tiling.is_done(),
                    concat!("a thread returned without using its `", stringify!($view), "`; every thread must"),
                );
            }

            #[inline(always)]
            fn container(raw: &$raw) -> Option<(RawStorage, Role)> {
                Some((WithScratch::from(*raw).storage, Role::APPENDS))
            }
        }

        impl<T: Plain> $view<'_, T> {
            /// Appends the items of `input` that pass `keep`.
            #[inline(always)]
            pub fn filter(self, input: &[T], mut keep: impl FnMut(&T) -> bool) {
                with_constant!(K = filter_width::<T, T>(), in [1, 2, 4, 8, 16, 32] => {
                    self.select(input, #[inline(always)] |strip| Kept::<T, K>::among(strip, &mut keep))
                })
            }

            /// Appends what `select` makes of each item of `input`, where it makes something.
            #[inline(always)]
            pub fn filter_map<I: Plain>(self, input: &[I], mut select: impl FnMut(I) -> Option<T>) {
                self.filter_map_indexed(input, #[inline(always)] |_, item| select(item))
            }

            /// As [`filter_map`](Self::filter_map), with each item's index.
            #[inline(always)]
            pub fn filter_map_indexed<I: Plain>(self, input: &[I], mut select: impl FnMut(usize, I) -> Option<T>) {
                with_constant!(K = filter_width::<I, T>(), in [1, 2, 4, 8, 16, 32] => {
                    self.select(input, #[inline(always)] |strip| Kept::<T, K>::new(strip, &mut select))
                })
            }

            /// As [`filter_map`](Self::filter_map), for the numbers of a range.
            ///
            /// # Panics
            ///
            /// If there are 2^56 of them or more.
            #[inline(always)]
            #[track_caller]
            pub fn filter_map_range(self, range: Range<usize>, mut select: impl FnMut(usize) -> Option<T>) {
                self.filter_map_indexed(units(&range), #[inline(always)] |index, ()| select(range.start + index))
            }

            /// Appends the items that `expand` makes of each item of `input`. Those of one input
            /// are a run: they stay together, and are stored whole or not at all.
            ///
            /// # Panics
            ///
            /// If an iterator ends before the length that it gave, or the runs of one thread's part
            /// of a tile hold 2^32 items or more.
            #[inline(always)]
            pub fn flat_map<I: Plain, R>(self, input: &[I], mut expand: impl FnMut(I) -> R)
            where
                R: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
            {
                self.flat_map_indexed(input, #[inline(always)] |_, item| expand(item))
            }

            /// As [`flat_map`](Self::flat_map), with each item's index.
            #[inline(always)]
            pub fn flat_map_indexed<I: Plain, R>(self, input: &[I], mut expand: impl FnMut(usize, I) -> R)
            where
                R: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
            {
                with_constant!(K = expand_width::<I, T, R::IntoIter>(), in [1, 2, 4, 8, 16] => {
                    self.append(input, #[inline(always)] |strip| Runs::<_, K, { piece_width(K) }>::new(strip, &mut expand))
                })
            }

            /// As [`flat_map`](Self::flat_map), for the numbers of a range.
            ///
            /// # Panics
            ///
            /// As for `flat_map`, and if there are 2^56 numbers or more.
            #[inline(always)]
            #[track_caller]
            pub fn flat_map_range<R>(self, range: Range<usize>, mut expand: impl FnMut(usize) -> R)
            where
                R: IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
            {
                self.flat_map_indexed(units(&range), #[inline(always)] |index, ()| expand(range.start + index))
            }

            #[inline(always)]
            fn select<I: Plain, const K: usize>(self, input: &[I], kept: impl FnMut(Strip<I, K>) -> Kept<T, K>) {
                if $ordered && self.tiling.can_pipeline::<T, K>() {
                    // SAFETY: as in `append`.
                    return unsafe { self.tiling.select_in_order(input, kept) };
                }
                self.append(input, kept);
            }

            #[inline(always)]
            fn append<I: Plain, B: Batch, const K: usize, const P: usize>(self, input: &[I], batch: impl FnMut(Strip<I, K, P>) -> B) {
                // SAFETY: the view is consumed, its batches are of `T`, and the host gives an ordered
                // one its scratch.
                unsafe { self.tiling.append::<$ordered, I, B, K, P>(input, batch) }
            }
        }
    };
}

tiles!(
    Tiles,
    RawStorage,
    false,
    Needs { items_per_thread: filter_width::<T, T>() as u32, ..Needs::NONE }
);
// While one block looks back the others must keep memory busy, so they are small and many.
tiles!(
    OrderedTiles,
    WithScratch,
    true,
    Needs { block_threads: 128, resident: true, ..Needs::NONE }
);
