//! A vector as the parameter of a kernel written by other means.

use super::{Atomics, Items, ItemsMut, Pusher};
use crate::storage::raw_twin;
use crate::{Number, Plain};

raw_twin! {
    /// A `DeviceVec` or `DeviceCell`, from its `as_raw` or `as_raw_mut`.
    RawVec<T>
}

impl<T: Plain> RawVec<T> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// This is a kernel on the stream that the twin was made for, the container has not been used
    /// in another way or dropped since, and the launch only reads it.
    #[inline(always)]
    pub unsafe fn items(&self) -> Items<'_, T> {
        // SAFETY: the caller's.
        unsafe { Items::new(self.storage) }
    }

    /// The view that changes this thread's share of the items.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from `as_raw_mut`, and each thread makes at
    /// most one view, of this kind.
    #[inline(always)]
    pub unsafe fn items_mut(&self) -> ItemsMut<'_, T> {
        // SAFETY: the caller's.
        unsafe { ItemsMut::new(self.storage) }
    }

    /// The view that changes items atomically.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from `as_raw_mut`, and the launch makes only
    /// views of this kind.
    #[inline(always)]
    pub unsafe fn atomics(&self) -> Atomics<'_, T>
    where
        T: Number,
    {
        // SAFETY: the caller's.
        unsafe { Atomics::new(self.storage) }
    }

    /// The view that appends.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from a `DeviceVec`'s `as_raw_mut`, and the
    /// launch makes only views of this kind.
    #[inline(always)]
    pub unsafe fn pusher(&self) -> Pusher<'_, T> {
        // SAFETY: the caller's.
        unsafe { Pusher::new(self.storage) }
    }
}
