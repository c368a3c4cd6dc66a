//! Reading rows.

use core::marker::PhantomData;
use core::ops::Index;
use core::slice;

use super::{Contiguous, Row, RowItems, RowLayout};
use crate::launch::{Role, storage_param};
use crate::scope::Crew;
use crate::storage::RawStorage;
use crate::{Plain, Team};

/// The rows of a `DeviceRows`, to read: `rows[r]` is a slice, unless they are
/// [`Interleaved`](crate::Interleaved), and `rows.row(r)` is an iterator. The host passes `&rows`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn sum_rows(rows: Rows<u32>, sums: ItemsMut<u32>) {
///     for (r, sum) in sums {
///         *sum = rows[r].iter().sum();
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let rows = DeviceRows::from_slices(&[vec![1, 2], vec![], vec![4]], 2)?;
/// let mut sums = DeviceVec::filled(rows.rows(), 0)?;
/// kernels.launch(sum_rows, over(&rows), (&rows, &mut sums))?;
/// assert_eq!(sums.to_vec()?, [3, 0, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Rows<'a, T, L = Contiguous> {
    rows: RawStorage,
    items: PhantomData<(&'a [T], L)>,
}

storage_param!(Rows<T: Plain, L: RowLayout>, Role::READS);

impl<T, L> Rows<'_, T, L> {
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

impl<'a, T: Plain, L: RowLayout> Rows<'a, T, L> {
    /// The items of `row`, by value. [`Interleaved`](crate::Interleaved) has an example.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, row: usize) -> RowItems<'a, T, L> {
        let row = Row::<T, L>::new(&self.rows, row);
        // SAFETY: nothing changes the row while the view lasts, and every slot below its length is written.
        unsafe { RowItems::new(row.slots, row.len()) }
    }
}

impl<T> Rows<'_, T> {
    /// The rows that fall to this warp or block, each with its number. All its threads get the same
    /// ones. [`Team`] has an example.
    #[inline(always)]
    pub fn dealt_to(&self, team: &impl Team) -> impl Iterator<Item = (usize, &[T])> {
        Crew::of(team).grid_stride(self.rows()).map(|row| (row, &self[row]))
    }
}

impl<T> Index<usize> for Rows<'_, T> {
    type Output = [T];

    #[inline(always)]
    #[track_caller]
    fn index(&self, row: usize) -> &[T] {
        let row = Row::<T>::new(&self.rows, row);
        // SAFETY: nothing changes the row, and every slot below its length is written.
        unsafe { slice::from_raw_parts(row.slots, row.len()) }
    }
}
