//! Rows as the parameter of a kernel written by other means.

use super::{RowPusher, Rows, RowsMut, SortedRows};
use crate::storage::raw_twin;
use crate::{Plain, SortKey};

raw_twin! {
    /// A `DeviceRows`, from its `as_raw` or `as_raw_mut`.
    RawRows<T>
}

impl<T: Plain> RawRows<T> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn rows(&self) -> Rows<'_, T> {
        // SAFETY: the caller's.
        unsafe { Rows::new(self.storage) }
    }

    /// The view that changes this thread's share of the rows.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn rows_mut(&self) -> RowsMut<'_, T> {
        // SAFETY: the caller's.
        unsafe { RowsMut::new(self.storage) }
    }

    /// The view that appends to any row.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn pusher(&self) -> RowPusher<'_, T> {
        // SAFETY: the caller's.
        unsafe { RowPusher::new(self.storage) }
    }

    /// The view that inserts in order. Made this way, it always locks the row.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn sorted(&self) -> SortedRows<'_, T>
    where
        T: SortKey,
    {
        // SAFETY: the caller's.
        unsafe { SortedRows::locking(self.storage) }
    }
}
