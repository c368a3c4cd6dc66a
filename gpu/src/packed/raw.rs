//! Packed rows as the parameter of a kernel written by other means.

use super::{ColumnsMut, Packed, PackedItemsMut, PackedMut};
use crate::Plain;
use crate::storage::raw_twin;

raw_twin! {
    /// A `DevicePacked`, from its `as_raw` or `as_raw_mut`.
    RawPacked<T>
}

impl<T: Plain> RawPacked<T> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn packed(&self) -> Packed<'_, T> {
        // SAFETY: the caller's.
        unsafe { Packed::new(self.storage) }
    }

    /// The view that changes this thread's share of the rows.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn packed_mut(&self) -> PackedMut<'_, T> {
        // SAFETY: the caller's.
        unsafe { PackedMut::new(self.storage) }
    }

    /// The view that changes this thread's share of the items.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn items_mut(&self) -> PackedItemsMut<'_, T> {
        // SAFETY: the caller's.
        unsafe { PackedItemsMut::new(self.storage) }
    }

    /// The view that changes this thread's share of the columns.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn columns_mut<const N: usize>(&self) -> ColumnsMut<'_, T, N> {
        // SAFETY: the caller's.
        unsafe { ColumnsMut::new(self.storage) }
    }
}
