//! Reading a vector.

use core::ops::Deref;
use core::slice;

use crate::Plain;
use crate::launch::storage_param;
use crate::storage::RawStorage;

/// The items of a `DeviceVec`, as a slice. The host passes `&vec`.
///
/// The length comes from device memory, so the vector may have been filled by the launch before.
#[derive(Clone, Copy)]
pub struct Items<'a, T>(&'a [T]);

storage_param!(Items<T: Plain>, reads need);

impl<T> Items<'_, T> {
    /// Needs a live vector of `T` that nothing changes while the view lasts.
    #[inline(always)]
    pub(crate) unsafe fn new(vec: RawStorage) -> Self {
        // SAFETY: every slot below the length is written.
        Self(unsafe { slice::from_raw_parts(vec.slot(0), super::len(&vec)) })
    }
}

impl<T> Deref for Items<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0
    }
}
