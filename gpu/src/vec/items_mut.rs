//! Changing a vector's items in place.

use core::marker::PhantomData;

use crate::Plain;
use crate::launch::{Role, storage_param};
use crate::scope::{InKernel, Indices};
use crate::storage::RawStorage;

/// The items of a `DeviceVec` that fall to this thread, to change in place. The host passes
/// `&mut vec`.
///
/// It yields each item's index and a reference to it. Every item goes to exactly one thread, and
/// two vectors are dealt alike as far as the shorter goes, so they can be zipped.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn fall(heights: ItemsMut<f32>, speeds: ItemsMut<f32>) {
///     for ((_, height), (_, speed)) in heights.zip(speeds) {
///         *speed += 1.0;
///         *height -= *speed;
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut heights = DeviceVec::from_slice(&[10.0, 20.0])?;
/// let mut speeds = DeviceVec::from_slice(&[0.0, 2.0])?;
/// kernels.launch(fall, over(&heights), (&mut heights, &mut speeds))?;
/// assert_eq!(heights.to_vec()?, [9.0, 17.0]);
/// # Ok::<(), Error>(())
/// ```
pub struct ItemsMut<'a, T> {
    items: *mut T,
    indices: Indices,
    scope: InKernel<'a, T>,
}

storage_param!(ItemsMut<T: Plain>, Role::CHANGES);

impl<T> ItemsMut<'_, T> {
    /// Needs a live vector of `T` that is reached only by one such view in each thread.
    #[inline(always)]
    pub(crate) unsafe fn new(vec: RawStorage) -> Self {
        // SAFETY: nothing appends.
        let len = unsafe { super::len(&vec) };
        Self { items: vec.slot(0), indices: Indices::of_thread(len), scope: PhantomData }
    }
}

impl<'a, T: Plain> Iterator for ItemsMut<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        // SAFETY: the index is below the length, and is dealt once, to this thread.
        Some((index, unsafe { &mut *self.items.add(index) }))
    }
}
