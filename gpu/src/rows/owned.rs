//! Rows that each belong to one thread.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::slice;

use super::{Contiguous, Interleaved, Row, RowItems, RowLayout};
use crate::launch::{Reads, Role, storage_param};
use crate::scope::{InKernel, Indices};
use crate::sort_key::insert_in_order;
use crate::storage::RawStorage;
use crate::{Full, Plain, SortKey, arch};

/// The rows of a `DeviceRows` that fall to this thread, to change freely. The host passes
/// `&mut rows`.
///
/// It yields each row's index and a [`RowMut`]. Every row goes to exactly one thread, dealt as the
/// items of an [`ItemsMut`](crate::ItemsMut) are.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn append_index(rows: RowsMut<usize>) {
///     for (r, mut row) in rows {
///         let _ = row.push(r);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut rows = DeviceRows::from_slices(&[vec![7], vec![]], 2)?;
/// kernels.launch(append_index, over(&rows), (&mut rows,))?;
/// assert_eq!(rows.to_vecs()?, [vec![7, 0], vec![1]]);
/// # Ok::<(), Error>(())
/// ```
pub struct RowsMut<'a, T, L = Contiguous> {
    rows: RawStorage,
    indices: Indices,
    scope: InKernel<'a, (T, L)>,
}

// This launch may raise `need`, so the host copies it to `aside` beforehand.
storage_param!(RowsMut<T: Plain, L: RowLayout>, Role { reads: Reads::NeedAside, ..Role::WRITES.told() });

impl<T, L> RowsMut<'_, T, L> {
    /// Needs live rows of `T` that are reached only by one such view in each thread.
    #[inline(always)]
    pub(super) unsafe fn new(rows: RawStorage) -> Self {
        Self { rows, indices: Indices::of_thread(rows.extent), scope: PhantomData }
    }
}

impl<'a, T: Plain, L: RowLayout> Iterator for RowsMut<'a, T, L> {
    type Item = (usize, RowMut<'a, T, L>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.indices.next()?;
        let row = Row::new(&self.rows, index);
        // SAFETY: the row is dealt once, to this thread.
        let now = unsafe { arch::read(row.count) };
        let count = Count { now, home: row.count, layout: PhantomData };
        Some((index, RowMut { row, count, scope: PhantomData }))
    }
}

/// A row that this thread alone can reach. Unless it is [`Interleaved`], it dereferences to a mutable slice. An
/// interleaved row gets its new length when this is dropped.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn admit(rows: RowsMut<u32>, item: u32) {
///     for (_, mut row) in rows {
///         row.sort_unstable();
///         row.truncate(row.capacity() - 1);
///         row.insert_sorted(item).expect("there is room");
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut rows = DeviceRows::from_slices(&[[9, 1, 5]], 3)?;
/// kernels.launch(admit, over(&rows), (&mut rows, 4))?;
/// assert_eq!(rows.to_vecs()?, [[1, 4, 5]]);
/// # Ok::<(), Error>(())
/// ```
pub struct RowMut<'a, T, L: RowLayout = Contiguous> {
    row: Row<T, L>,
    count: Count<L>,
    scope: InKernel<'a, T>,
}

/// A copy of a row's count. It has no lifetime, so its drop asks nothing of the borrow checker.
struct Count<L: RowLayout> {
    now: u64,
    home: *mut u64,
    layout: PhantomData<L>,
}

impl<L: RowLayout> Count<L> {
    /// Whether pushes that fit leave it to the drop to store the count. Interleaved rows are for speed, and a push
    /// to one is then a single store.
    const IS_STORED_LATE: bool = L::WIDTH > 1;

    #[inline(always)]
    fn store(&self) {
        // SAFETY: the row is this thread's until the launch ends.
        unsafe { arch::write(self.home, self.now) };
    }
}

impl<L: RowLayout> Drop for Count<L> {
    #[inline(always)]
    fn drop(&mut self) {
        if Self::IS_STORED_LATE {
            self.store();
        }
    }
}

impl<T: Plain, L: RowLayout> RowMut<'_, T, L> {
    #[inline(always)]
    fn set_count(&mut self, count: u64) {
        self.count.now = count.min(Row::<T>::MOST);
        self.count.store();
        self.row.note(self.count.now);
    }

    /// The items that the row has room for.
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.row.capacity
    }

    /// Appends `item`, and returns its index.
    ///
    /// # Errors
    ///
    /// Hands it back if the row is full. The host's next read then fails with the capacity that the
    /// fullest row needed.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<usize, Full<T>> {
        let index = self.count.now as usize;
        if index >= self.row.capacity {
            core::hint::cold_path();
            self.set_count(self.count.now + 1);
            return Err(Full(item));
        }
        // SAFETY: the slot is inside this thread's row.
        unsafe { arch::write_slot(self.row.slot(index), item) };
        self.count.now += 1;
        if !Count::<L>::IS_STORED_LATE {
            self.count.store();
        }
        Ok(index)
    }

    /// Keeps at most the first `len` items. An overflow of the row stays on record.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        if len < (self.count.now as usize).min(self.row.capacity) {
            self.set_count(len as u64);
        }
    }

    /// Removes all items. An overflow of the row stays on record.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.truncate(0);
    }
}

impl<T: Plain> RowMut<'_, T> {
    /// Inserts `item` into a row that is in order, and keeps it so.
    ///
    /// # Errors
    ///
    /// A full row keeps its smallest items and hands back the other: `item`, or the one that made
    /// way for it. That is an overflow, as for [`push`](Self::push).
    #[inline(always)]
    pub fn insert_sorted(&mut self, item: T) -> Result<(), Full<T>>
    where
        T: SortKey,
    {
        // SAFETY: the row is this thread's, and every slot below its length is written.
        let left_out =
            unsafe { insert_in_order(self.row.slots, self.len(), self.row.capacity, item) };
        self.set_count(self.count.now + 1);
        left_out.map_or(Ok(()), |item| Err(Full(item)))
    }
}

impl<T: Plain> RowMut<'_, T, Interleaved> {
    /// The items that the row holds.
    #[inline(always)]
    pub fn iter(&self) -> RowItems<'_, T, Interleaved> {
        // SAFETY: the row is this thread's, and every slot below its length is written.
        unsafe { RowItems::new(self.row.slots, (self.count.now as usize).min(self.row.capacity)) }
    }
}

impl<T> Deref for RowMut<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the row is this thread's, and every slot below its length is written.
        unsafe {
            slice::from_raw_parts(self.row.slots, (self.count.now as usize).min(self.row.capacity))
        }
    }
}

impl<T> DerefMut for RowMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.row.slots, self.len()) }
    }
}
