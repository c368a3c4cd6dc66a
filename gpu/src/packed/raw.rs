//! Packed rows as the parameter of a kernel written by other means.

use super::{ColumnsMut, Packed, PackedItemsMut, PackedMut};
use crate::Plain;
use crate::storage::raw_twin;

raw_twin! {
    /// A `DevicePacked`, from its `as_raw` or `as_raw_mut`.
    ///
    /// It is for kernels that are launched by other means, as a [`RawVec`](crate::RawVec) is.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// use warpvec_gpu::RawPacked;
    ///
    /// unsafe fn body(packed: RawPacked<u32>) {
    ///     // SAFETY: the twin is from `as_raw_mut`, and this is its only view.
    ///     for (_, row) in unsafe { packed.packed_mut() } {
    ///         row.reverse();
    ///     }
    /// }
    /// # static mut TWIN: Option<RawPacked<u32>> = None;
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
    /// let mut packed = DevicePacked::from_slices(&[vec![1, 2], vec![3]])?;
    /// launch(2, packed.as_raw_mut(stream)?)?;
    /// assert_eq!(packed.to_vecs()?, [vec![2, 1], vec![3]]);
    /// # Ok::<(), Error>(())
    /// ```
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
        // SAFETY: the twin names live storage of this type, which the launch only reads.
        unsafe { Packed::new(self.storage) }
    }

    /// The view that changes this thread's share of the rows.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn packed_mut(&self) -> PackedMut<'_, T> {
        // SAFETY: the twin names live storage of this type, and each thread has one such view, of its own share.
        unsafe { PackedMut::new(self.storage) }
    }

    /// The view that changes this thread's share of the items.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn items_mut(&self) -> PackedItemsMut<'_, T> {
        // SAFETY: the twin names live storage of this type, and each thread has one such view, of its own share.
        unsafe { PackedItemsMut::new(self.storage) }
    }

    /// The view that changes this thread's share of the columns.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items_mut`](crate::RawVec::items_mut).
    #[inline(always)]
    pub unsafe fn columns_mut<const N: usize>(&self) -> ColumnsMut<'_, T, N> {
        // SAFETY: the twin names live storage of this type, and each thread has one such view, of its own share.
        unsafe { ColumnsMut::new(self.storage) }
    }
}
