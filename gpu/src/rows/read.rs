//! Reading rows.

use core::marker::PhantomData;
use core::ops::Index;
use core::slice;

use super::Row;
use crate::Plain;
use crate::launch::storage_param;
use crate::storage::RawStorage;

/// The rows of a `DeviceRows`, to read: `rows[r]` is a slice. The host passes `&rows`.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    rows: RawStorage,
    items: PhantomData<&'a [T]>,
}

storage_param!(Rows<T: Plain>, reads need);

impl<T> Rows<'_, T> {
    /// Needs live rows of `T` that nothing changes while the view lasts.
    #[inline(always)]
    pub(super) unsafe fn new(rows: RawStorage) -> Self {
        Self { rows, items: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows.extent
    }
}

impl<T> Index<usize> for Rows<'_, T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, row: usize) -> &[T] {
        let row = Row::new(&self.rows, row);
        // SAFETY: nothing changes the row, and every slot below its length is written.
        unsafe { slice::from_raw_parts(row.slots, row.len()) }
    }
}
