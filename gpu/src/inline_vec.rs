//! A vector that holds its items in itself.

use core::cmp::Ordering;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::{fmt, slice};

use crate::plain::Layout;
use crate::sort_key::insert_in_order;
use crate::{Full, Plain, SortKey};

/// A vector of up to `N` items that needs no allocation: a local variable in a kernel, or a field
/// of an element. It works the same on the host.
///
/// It dereferences to a slice, and has `Vec`'s methods, but those that add items return [`Full`]
/// where `Vec` would grow.
///
/// ```
/// use warpvec_gpu::{Full, InlineVec};
///
/// let mut nearest: InlineVec<f32, 3> = [0.7, 0.2].into_iter().collect();
/// nearest.sort();
/// nearest.insert_sorted(0.5)?;
/// assert_eq!(nearest.insert_sorted(0.1), Err(Full(0.7)));
/// assert_eq!(*nearest, [0.1, 0.2, 0.5]);
/// # Ok::<(), Full<f32>>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InlineVec<T: Copy, const N: usize> {
    /// At most `N`.
    len: u32,
    /// The first `len` are initialised.
    items: [MaybeUninit<T>; N],
}

// SAFETY: holds only a number and plain items.
unsafe impl<T: Plain, const N: usize> Plain for InlineVec<T, N> {
    const LAYOUT: Layout = Layout::of::<Self>("InlineVec").number(N).and(T::LAYOUT);
    const PADDED: bool = true;
}

impl<T: Copy, const N: usize> InlineVec<T, N> {
    /// An empty vector.
    #[inline(always)]
    pub const fn new() -> Self {
        const { assert!(N <= u32::MAX as usize, "an inline vector holds fewer than 2^32 items") };
        Self { len: 0, items: [MaybeUninit::uninit(); N] }
    }

    /// A copy of `items`.
    ///
    /// # Errors
    ///
    /// If there are more than `N`.
    #[inline]
    pub fn from_slice(items: &[T]) -> Result<Self, Full> {
        let mut vec = Self::new();
        vec.extend_from_slice(items)?;
        Ok(vec)
    }

    /// Collects `items`.
    ///
    /// # Errors
    ///
    /// Hands back the first item for which there is no room.
    #[inline]
    pub fn try_from_iter(items: impl IntoIterator<Item = T>) -> Result<Self, Full<T>> {
        let mut vec = Self::new();
        for item in items {
            vec.push(item)?;
        }
        Ok(vec)
    }

    /// `N`.
    #[inline(always)]
    pub const fn capacity(&self) -> usize {
        N
    }

    /// Whether there is no room for another item.
    #[inline(always)]
    pub const fn is_full(&self) -> bool {
        self.len as usize == N
    }

    /// Appends `item`.
    ///
    /// # Errors
    ///
    /// Hands it back if the vector is full.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<(), Full<T>> {
        self.items.get_mut(self.len as usize).ok_or(Full(item))?.write(item);
        self.len += 1;
        Ok(())
    }

    /// Removes the last item.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.len -= 1;
        Some(last)
    }

    /// Appends a copy of `items`.
    ///
    /// # Errors
    ///
    /// If they do not all fit, and then appends none.
    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), Full> {
        let free = self.items[self.len as usize..].get_mut(..items.len()).ok_or(Full(()))?;
        for (slot, &item) in free.iter_mut().zip(items) {
            slot.write(item);
        }
        self.len += items.len() as u32;
        Ok(())
    }

    /// Truncates to `len` items, or appends copies of `item` until there are that many.
    ///
    /// # Errors
    ///
    /// If `len` is above `N`, and then changes nothing.
    #[inline]
    pub fn resize(&mut self, len: usize, item: T) -> Result<(), Full<T>> {
        let slots = self.items.get_mut(..len).ok_or(Full(item))?;
        for slot in slots.iter_mut().skip(self.len as usize) {
            slot.write(item);
        }
        self.len = len as u32;
        Ok(())
    }

    /// Inserts `item` at `index`, and moves the later items up.
    ///
    /// # Errors
    ///
    /// Hands it back if the vector is full.
    ///
    /// # Panics
    ///
    /// If `index` is above the length.
    #[inline]
    pub fn insert(&mut self, index: usize, item: T) -> Result<(), Full<T>> {
        assert!(index <= self.len(), "the index to insert at is past the end");
        self.push(item)?;
        for hole in (index + 1..self.len()).rev() {
            self[hole] = self[hole - 1];
        }
        self[index] = item;
        Ok(())
    }

    /// Inserts `item` into a vector that is in order, and keeps it so.
    ///
    /// # Errors
    ///
    /// A full vector keeps its `N` smallest items, and hands back the other: `item`, or the one
    /// that made way for it.
    #[inline]
    pub fn insert_sorted(&mut self, item: T) -> Result<(), Full<T>>
    where
        T: SortKey,
    {
        let len = self.len();
        // SAFETY: there are `N` slots, of which `len` are initialised. One more is, afterwards, if
        // nothing was left out.
        match unsafe { insert_in_order(self.items.as_mut_ptr().cast::<T>(), len, N, item) } {
            Some(left_out) => return Err(Full(left_out)),
            None => self.len += 1,
        }
        Ok(())
    }

    /// Removes the item at `index`, and moves the later items down.
    ///
    /// # Panics
    ///
    /// If there is no such item.
    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        let item = self[index];
        for hole in index..self.len() - 1 {
            self[hole] = self[hole + 1];
        }
        self.len -= 1;
        item
    }

    /// Removes the item at `index`, and puts the last in its place.
    ///
    /// # Panics
    ///
    /// If there is no such item.
    #[inline]
    pub fn swap_remove(&mut self, index: usize) -> T {
        let item = self[index];
        self[index] = self[self.len() - 1];
        self.len -= 1;
        item
    }

    /// Keeps only the items that pass `keep`, in their order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self[index]) {
                self[kept] = self[index];
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Keeps at most the first `len` items.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len().min(len) as u32;
    }

    /// Removes all items.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Sorts by [`SortKey`], which unlike `Ord` covers floats.
    #[inline]
    pub fn sort(&mut self)
    where
        T: SortKey,
    {
        self.sort_by(T::key_cmp);
    }

    /// Sorts by the [`SortKey`] that `key` gives, and keeps equal items in their order.
    #[inline]
    pub fn sort_by_key<K: SortKey>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_by(|a, b| key(a).key_cmp(&key(b)));
    }

    /// Sorts by `compare`, and keeps equal items in their order.
    ///
    /// It sorts by insertion, which suits the tens of items that a thread holds: it needs no
    /// recursion and little code. For thousands, use the slice's `sort_unstable_by`.
    #[inline]
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        for end in 1..self.len() {
            let mut index = end;
            while index > 0 && compare(&self[index], &self[index - 1]).is_lt() {
                self.swap(index, index - 1);
                index -= 1;
            }
        }
    }
}

impl<T: Copy, const N: usize> Deref for InlineVec<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items are initialised.
        unsafe { slice::from_raw_parts(self.items.as_ptr().cast(), self.len as usize) }
    }
}

impl<T: Copy, const N: usize> DerefMut for InlineVec<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `len` items are initialised.
        unsafe { slice::from_raw_parts_mut(self.items.as_mut_ptr().cast(), self.len as usize) }
    }
}

impl<T: Copy, const N: usize> Default for InlineVec<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy + fmt::Debug, const N: usize> fmt::Debug for InlineVec<T, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

impl<T: Copy + PartialEq, const N: usize> PartialEq for InlineVec<T, N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<T: Copy + Eq, const N: usize> Eq for InlineVec<T, N> {}

/// # Panics
///
/// If there are more than `N` items. [`InlineVec::try_from_iter`] gives an error instead.
impl<T: Copy, const N: usize> FromIterator<T> for InlineVec<T, N> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        match Self::try_from_iter(items) {
            Ok(vec) => vec,
            Err(_) => panic!("collected more items than the inline vector holds"),
        }
    }
}

impl<'a, T: Copy, const N: usize> IntoIterator for &'a InlineVec<T, N> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Copy, const N: usize> IntoIterator for &'a mut InlineVec<T, N> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Copy, const N: usize> IntoIterator for InlineVec<T, N> {
    type Item = T;
    type IntoIter = IntoIter<T, N>;

    #[inline(always)]
    fn into_iter(self) -> IntoIter<T, N> {
        IntoIter { vec: self, next: 0 }
    }
}

/// The items of an [`InlineVec`], by value.
#[derive(Clone, Debug)]
pub struct IntoIter<T: Copy, const N: usize> {
    vec: InlineVec<T, N>,
    /// At most the vector's length.
    next: usize,
}

impl<T: Copy, const N: usize> Iterator for IntoIter<T, N> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        let item = *self.vec.get(self.next)?;
        self.next += 1;
        Some(item)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.vec.len() - self.next;
        (left, Some(left))
    }
}

impl<T: Copy, const N: usize> DoubleEndedIterator for IntoIter<T, N> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        if self.next < self.vec.len() { self.vec.pop() } else { None }
    }
}

impl<T: Copy, const N: usize> ExactSizeIterator for IntoIter<T, N> {}
