//! Going through a row of any layout.

use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{Contiguous, RowLayout};
use crate::unroll::{items_within, unrolled};
use crate::{Plain, arch};

/// The most items that are loaded together.
const MOST_AT_ONCE: usize = 4;

/// The items of a row, by value. `nth` takes one step.
///
/// `for_each`, `fold` and `sum` load several items at once. The GPU's compilers do not do that for a loop that
/// pushes, which is then slower.
#[derive(Clone)]
pub struct RowItems<'a, T, L = Contiguous> {
    /// The first of those that are left. It is loaded a step early, so that what a loop then loads by each item
    /// does not wait for two loads in turn.
    next: Option<T>,
    /// Where that one was.
    at: *const T,
    len: usize,
    items: PhantomData<(&'a [T], L)>,
}

impl<T: Plain, L: RowLayout> RowItems<'_, T, L> {
    /// Needs `len` items of a row from `at` on, which nothing changes meanwhile.
    #[inline(always)]
    pub(super) unsafe fn new(at: *const T, len: usize) -> Self {
        // SAFETY: there is a first item.
        let next = (len > 0).then(|| unsafe { arch::read_slot(at) });
        Self { next, at, len, items: PhantomData }
    }

    /// Needs `count` items to be left.
    #[inline(always)]
    unsafe fn skip_over(&mut self, count: usize) {
        // SAFETY: the rest follow those items.
        *self = unsafe { Self::new(self.at.wrapping_add(count * L::WIDTH), self.len - count) };
    }
}

impl<T: Plain, L: RowLayout> Iterator for RowItems<'_, T, L> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let item = self.next?;
        // SAFETY: that item is left.
        unsafe { self.skip_over(1) };
        Some(item)
    }

    #[inline(always)]
    fn nth(&mut self, n: usize) -> Option<T> {
        // SAFETY: no more are skipped than are left.
        unsafe { self.skip_over(n.min(self.len)) };
        self.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, T) -> B>(self, mut folded: B, mut visit: F) -> B {
        const fn at_once<T>() -> usize {
            items_within(64, size_of::<T>(), MOST_AT_ONCE)
        }
        let (mut at, mut left) = (self.at, self.len);
        // SAFETY: each item that is loaded is one of those left, and only those are visited.
        unsafe {
            while left >= at_once::<T>() {
                let mut items = [MaybeUninit::uninit(); MOST_AT_ONCE];
                unrolled!(k < at_once::<T>() => { items[k].write(arch::read_slot(at.add(k * L::WIDTH))); });
                unrolled!(k < at_once::<T>() => { folded = visit(folded, items[k].assume_init()) });
                (at, left) = (at.wrapping_add(at_once::<T>() * L::WIDTH), left - at_once::<T>());
            }
            for k in arch::rolled(left as u32) {
                folded = visit(folded, arch::read_slot(at.add(k * L::WIDTH)));
            }
        }
        folded
    }
}

impl<T: Plain, L: RowLayout> ExactSizeIterator for RowItems<'_, T, L> {}

impl<T: Plain, L: RowLayout> FusedIterator for RowItems<'_, T, L> {}
