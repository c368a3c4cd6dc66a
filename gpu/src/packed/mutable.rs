//! Changing the items of packed rows in place. Each view deals them to threads in its own way.

use core::marker::PhantomData;
use core::slice;

use super::range;
use crate::Plain;
use crate::launch::{Role, storage_param};
use crate::scope::{InKernel, Indices};
use crate::storage::RawStorage;

/// The rows of a `DevicePacked` that fall to this thread, to change in place. The host passes
/// `&mut packed`.
///
/// It yields each row's index and a slice. Every row goes to exactly one thread, dealt as the items
/// of an [`ItemsMut`](crate::ItemsMut) are.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn reverse(rows: PackedMut<u32>) {
///     for (_, row) in rows {
///         row.reverse();
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut packed = DevicePacked::from_slices(&[vec![1, 2, 3], vec![4]])?;
/// kernels.launch(reverse, over(&packed), (&mut packed,))?;
/// assert_eq!(packed.to_vecs()?, [vec![3, 2, 1], vec![4]]);
/// # Ok::<(), Error>(())
/// ```
pub struct PackedMut<'a, T> {
    packed: RawStorage,
    rows: Indices,
    scope: InKernel<'a, T>,
}

storage_param!(PackedMut<T: Plain>, Role::CHANGES);

impl<T> PackedMut<'_, T> {
    /// Needs live packed rows of `T` that are reached only by one such view in each thread.
    #[inline(always)]
    pub(super) unsafe fn new(packed: RawStorage) -> Self {
        Self { packed, rows: Indices::of_thread(packed.extent), scope: PhantomData }
    }
}

impl<'a, T: Plain> Iterator for PackedMut<'a, T> {
    type Item = (usize, &'a mut [T]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.rows.next()?;
        // SAFETY: rows do not overlap, and this one is dealt once, to this thread.
        unsafe {
            let range = range(&self.packed, row);
            Some((
                row,
                slice::from_raw_parts_mut(self.packed.slot(range.start), range.end - range.start),
            ))
        }
    }
}

/// The items of a `DevicePacked` that fall to this thread, to change in place. The host passes
/// `&mut packed`.
///
/// It yields each item's row, its index in the row and a reference to it. The launch's x axis deals
/// the items of a row, so that accesses coalesce, and its other axes deal the rows. So launch it
/// `over((row_len, rows))`, with a typical length of row: `over(&packed)` is right, but slow.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn number(items: PackedItemsMut<usize>) {
///     for (row, index, item) in items {
///         *item = 10 * row + index;
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut packed = DevicePacked::from_lens(&kernels, &DeviceVec::from_slice(&[3, 1])?, 0)?;
/// kernels.launch(number, over((3, packed.rows())), (&mut packed,))?;
/// assert_eq!(packed.to_vecs()?, [vec![0, 1, 2], vec![10]]);
/// # Ok::<(), Error>(())
/// ```
pub struct PackedItemsMut<'a, T> {
    packed: RawStorage,
    rows: Indices,
    row: usize,
    /// The first item of `row`, and what is left of this thread's share of it.
    items: *mut T,
    indices: Indices,
    scope: InKernel<'a, T>,
}

storage_param!(PackedItemsMut<T: Plain>, Role::CHANGES);

impl<T> PackedItemsMut<'_, T> {
    /// Needs live packed rows of `T` that are reached only by one such view in each thread.
    #[inline(always)]
    pub(super) unsafe fn new(packed: RawStorage) -> Self {
        Self {
            packed,
            rows: Indices::along_yz(packed.extent),
            row: 0,
            items: packed.slot(0),
            indices: Indices::EMPTY,
            scope: PhantomData,
        }
    }
}

impl<'a, T: Plain> Iterator for PackedItemsMut<'a, T> {
    type Item = (usize, usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(index) = self.indices.next() {
                // SAFETY: the item is in its row, and is dealt once, to the thread at this x, y and z.
                return Some((self.row, index, unsafe { &mut *self.items.add(index) }));
            }
            self.row = self.rows.next()?;
            // SAFETY: the storage is live.
            let range = unsafe { range(&self.packed, self.row) };
            self.items = self.packed.slot(range.start);
            self.indices = Indices::along_x(range.end - range.start);
        }
    }
}

/// The columns that fall to this thread, of a `DevicePacked` with `N` rows of one length. The host
/// passes `&mut packed`.
///
/// It yields each column's index and a reference into each row: a structure of arrays, written with
/// coalesced stores. The launch fails if the rows are not of that shape. Launch it over the
/// number of columns: `over(&packed)` counts rows, and gives too few threads to be fast.
///
/// Index the array of references, which keeps it in registers. Iterating over it by value puts it
/// in local memory.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn translate(points: ColumnsMut<f32, 2>, by: [f32; 2]) {
///     for (_, point) in points {
///         for axis in 0..2 {
///             *point[axis] += by[axis];
///         }
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut points = DevicePacked::from_slices(&[[0.0, 1.0, 2.0], [5.0, 6.0, 7.0]])?;
/// kernels.launch(translate, over(3), (&mut points, [0.5, -5.0]))?;
/// assert_eq!(points.to_vecs()?, [[0.5, 1.5, 2.5], [0.0, 1.0, 2.0]]);
/// # Ok::<(), Error>(())
/// ```
pub struct ColumnsMut<'a, T, const N: usize> {
    items: *mut T,
    row_len: usize,
    columns: Indices,
    scope: InKernel<'a, T>,
}

storage_param!(ColumnsMut<T: Plain; N>, Role::CHANGES);

impl<T, const N: usize> ColumnsMut<'_, T, N> {
    /// Needs live packed rows of `T` that are reached only by one such view in each thread.
    #[inline(always)]
    pub(super) unsafe fn new(packed: RawStorage) -> Self {
        assert!(packed.extent == N, "`ColumnsMut<T, N>` needs exactly N rows");
        // SAFETY: the storage is live.
        let end_of = |row| unsafe { range(&packed, row) }.end;
        let row_len = if N == 0 { 0 } else { end_of(0) };
        assert!(
            (1..N).all(|row| end_of(row) == (row + 1) * row_len),
            "`ColumnsMut` needs rows of one length"
        );
        Self {
            items: packed.slot(0),
            row_len,
            columns: Indices::of_thread(row_len),
            scope: PhantomData,
        }
    }
}

impl<'a, T: Plain, const N: usize> Iterator for ColumnsMut<'a, T, N> {
    type Item = (usize, [&'a mut T; N]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let column = self.columns.next()?;
        // SAFETY: there are `N` rows of `row_len`, and the column is dealt once, to this thread.
        Some((
            column,
            core::array::from_fn(|row| unsafe {
                &mut *self.items.add(row * self.row_len + column)
            }),
        ))
    }
}
