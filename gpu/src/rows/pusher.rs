//! Appending to any row from any thread.

use core::marker::PhantomData;

use super::Row;
use crate::arch::{self, Op, Order, Word};
use crate::launch::storage_param;
use crate::scope::{Group, InKernel};
use crate::storage::RawStorage;
use crate::{Full, Plain};

/// Appends to the rows of a `DeviceRows`. The host passes `&mut rows`.
///
/// Any thread may push to any row, from anywhere in a kernel. Items from different threads end up in
/// no particular order; the host's `sort_rows` gives them one.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn link(thread: Thread, edges: Items<(usize, usize)>, neighbours: RowPusher<usize>) {
///     thread.for_each(&edges, |_, (a, b)| {
///         // The host hears of a full row, so the kernel need not look.
///         let _ = neighbours.push(a, b);
///         let _ = neighbours.push(b, a);
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let edges = DeviceVec::from_slice(&[(0, 1), (1, 2)])?;
/// let mut neighbours = DeviceRows::with_capacity(3, 2)?;
/// kernels.launch(link, over(&edges), (&edges, &mut neighbours))?;
/// assert_eq!(neighbours.lens()?, [1, 2, 1]);
/// assert_eq!(neighbours.read_row(2)?, [1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct RowPusher<'a, T> {
    rows: RawStorage,
    scope: InKernel<'a, T>,
}

storage_param!(RowPusher<T: Plain>, writes mark);

impl<T: Plain> RowPusher<'_, T> {
    /// Needs live rows of `T` that are reached only by such views.
    #[inline(always)]
    pub(super) unsafe fn new(rows: RawStorage) -> Self {
        Self { rows, scope: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows.extent
    }

    /// Appends `item` to `row`, and returns its index there.
    ///
    /// # Errors
    ///
    /// Hands the item back if the row is full. The host's next read then fails with the capacity
    /// that the fullest row needed.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    pub fn push(&self, row: usize, item: T) -> Result<usize, Full<T>> {
        let row = Row::<T>::new(&self.rows, row);
        // SAFETY: the group makes one claim, of a slot for each lane. It only has to be unique.
        let index = unsafe {
            let group = Group::converged(row.count as u64);
            let lanes = u64::from(group.len());
            let start = group.once(|| {
                let start = Word::fetch(row.count, Op::Add, lanes, Order::Relaxed);
                row.note(start + lanes);
                start
            });
            start as usize + group.rank() as usize
        };
        if index >= row.capacity {
            return Err(Full(item));
        }
        // SAFETY: the slot is this thread's, and inside the row.
        unsafe { arch::write(row.slots.add(index), item) };
        Ok(index)
    }
}
