//! Rows as the parameter of a kernel written by other means.

use super::{Contiguous, RowLayout, RowPusher, Rows, RowsMut, SortedRows};
use crate::storage::raw_twin;
use crate::{Plain, SortKey};

raw_twin! {
    /// A `DeviceRows`, from its `as_raw` or `as_raw_mut`.
    ///
    /// It is for kernels that are launched by other means, as a [`RawVec`](crate::RawVec) is.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// use warpvec_gpu::RawRows;
    ///
    /// unsafe fn body(rows: RawRows<u32>) {
    ///     // SAFETY: the twin is from `as_raw_mut`, and this is its only view.
    ///     let _ = unsafe { rows.pusher() }.push(1, 7);
    /// }
    /// # static mut TWIN: Option<RawRows<u32>> = None;
    /// # #[kernel]
    /// # pub fn entry() { unsafe { body(TWIN.unwrap()) } }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// # let stream = kernels.stream();
    /// # let launch = |threads: u32, twin| {
    /// #     unsafe { TWIN = Some(twin) };
    /// #     kernels.launch(entry, Shape::new(1, threads), ())
    /// # };
    /// let mut rows = DeviceRows::with_capacity(2, 3)?;
    /// launch(3, rows.as_raw_mut(stream)?)?;
    /// assert_eq!(rows.to_vecs()?, [vec![], vec![7, 7, 7]]);
    /// # Ok::<(), Error>(())
    /// ```
    RawRows<T, L = Contiguous>
}

impl<T: Plain, L: RowLayout> RawRows<T, L> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn rows(&self) -> Rows<'_, T, L> {
        // SAFETY: the twin names live storage of this type, which the launch only reads.
        unsafe { Rows::new(self.storage) }
    }

    /// The view that changes this thread's share of the rows.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn rows_mut(&self) -> RowsMut<'_, T, L> {
        // SAFETY: the twin names live storage of this type, and each thread has one such view, of its own share.
        unsafe { RowsMut::new(self.storage) }
    }

    /// The view that appends to any row.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn pusher(&self) -> RowPusher<'_, T, L> {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { RowPusher::new(self.storage) }
    }
}

impl<T: Plain> RawRows<T> {
    /// The view that inserts in order. No launch follows to sort the rows, so made this way it locks
    /// the row and moves its items, which is several times slower.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn sorted(&self) -> SortedRows<'_, T>
    where
        T: SortKey,
    {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { SortedRows::locking(self.storage) }
    }
}
