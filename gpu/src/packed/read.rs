//! Reading packed rows.

use core::marker::PhantomData;
use core::ops::{Index, Range};
use core::slice;

use crate::launch::{Role, storage_param};
use crate::scope::Crew;
use crate::storage::RawStorage;
use crate::{Plain, Team};

/// The rows of a `DevicePacked`, to read: `packed[r]` is a slice. The host passes `&packed`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn inspect(packed: Packed<u32>, sums: ItemsMut<u32>) {
///     assert_eq!(packed.column::<2>(0), [1, 3]);
///     for (r, sum) in sums {
///         assert_eq!(packed[r], packed.items()[packed.range(r)]);
///         *sum = packed[r].iter().sum();
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let packed = DevicePacked::from_slices(&[vec![1, 2], vec![3, 4, 5]])?;
/// let mut sums = DeviceVec::filled(packed.rows(), 0)?;
/// kernels.launch(inspect, over(&packed), (&packed, &mut sums))?;
/// assert_eq!(sums.to_vec()?, [3, 12]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Packed<'a, T> {
    packed: RawStorage,
    items: PhantomData<&'a [T]>,
}

storage_param!(Packed<T: Plain>, Role::READS);

impl<T> Packed<'_, T> {
    /// Needs live packed rows of `T` that nothing changes while the view lasts.
    #[inline(always)]
    pub(super) unsafe fn new(packed: RawStorage) -> Self {
        Self { packed, items: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.packed.extent
    }

    /// The rows that fall to this warp or block, each with its number. All its threads get the same
    /// ones. [`Team`] has an example.
    #[inline(always)]
    pub fn dealt_to(&self, team: &impl Team) -> impl Iterator<Item = (usize, &[T])> {
        Crew::of(team).grid_stride(self.rows()).map(|row| (row, &self[row]))
    }

    /// The items of all rows, end to end.
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        // SAFETY: every slot below the last offset is written, and nothing changes them.
        unsafe { slice::from_raw_parts(self.packed.slot(0), super::total_len(&self.packed)) }
    }

    /// Where `row` lies in [`items`](Self::items).
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn range(&self, row: usize) -> Range<usize> {
        // SAFETY: the storage is live.
        unsafe { super::range(&self.packed, row) }
    }

    /// Item `index` of each of the first `N` rows. When neighbouring threads ask for neighbouring
    /// columns, the reads coalesce.
    ///
    /// # Panics
    ///
    /// If there are fewer rows, or one of them is too short.
    #[inline(always)]
    pub fn column<const N: usize>(&self, index: usize) -> [T; N]
    where
        T: Copy,
    {
        core::array::from_fn(|row| self[row][index])
    }
}

impl<T> Index<usize> for Packed<'_, T> {
    type Output = [T];

    #[inline(always)]
    #[track_caller]
    fn index(&self, row: usize) -> &[T] {
        let range = self.range(row);
        // SAFETY: offsets rise, and stay within the items, which nothing changes.
        unsafe { slice::from_raw_parts(self.packed.slot(range.start), range.end - range.start) }
    }
}
