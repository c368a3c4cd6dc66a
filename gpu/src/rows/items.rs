//! Going through a row of any layout.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::{Contiguous, RowLayout};
use crate::{Plain, arch};

/// The items of a row, by value. `nth` takes one step.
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
}

impl<T: Plain, L: RowLayout> ExactSizeIterator for RowItems<'_, T, L> {}

impl<T: Plain, L: RowLayout> FusedIterator for RowItems<'_, T, L> {}
