//! Appending to any row from any thread.

use core::marker::PhantomData;

use super::{Contiguous, Row, RowLayout};
use crate::arch;
use crate::launch::{Role, storage_param};
use crate::scope::{Crew, Group, InKernel};
use crate::storage::RawStorage;
use crate::{AnyBits, Full, Plain};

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
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let edges = DeviceVec::from_slice(&[(0, 1), (1, 2)])?;
/// let mut neighbours = DeviceRows::with_capacity(3, 2)?;
/// kernels.launch(link, over(&edges), (&edges, &mut neighbours))?;
/// assert_eq!(neighbours.lens()?, [1, 2, 1]);
/// assert_eq!(neighbours.read_row(2)?, [1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct RowPusher<'a, T, L = Contiguous> {
    rows: RawStorage,
    scope: InKernel<'a, (T, L)>,
}

storage_param!(RowPusher<T: Plain, L: RowLayout>, Role::WRITES.told());

impl<T: Plain, L: RowLayout> RowPusher<'_, T, L> {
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
    #[track_caller]
    pub fn push(&self, row: usize, item: T) -> Result<usize, Full<T>> {
        let row = Row::<T, L>::new(&self.rows, row);
        // SAFETY: the group makes one claim, of a slot for each lane.
        let index = unsafe {
            let group = Group::converged(row.count as u64);
            group.once(|| row.claim(group.len())) as usize + group.rank() as usize
        };
        if index >= row.capacity {
            return Err(Full(item));
        }
        // SAFETY: the slot is this thread's, and inside the row.
        unsafe { arch::write_slot(row.slot(index), item) };
        Ok(index)
    }
}

impl<T: AnyBits> RowPusher<'_, T> {
    /// Appends one run for a whole team, or as much of it as fits, since a row has no gaps.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn extend_by(
        &self,
        crew: Crew,
        row: usize,
        len: u32,
        item: impl Fn(usize) -> T,
    ) -> Result<usize, Full> {
        let row = Row::<T>::new(&self.rows, row);
        if len == 0 {
            return Ok(0);
        }
        // SAFETY: only pushers reach the row.
        let start = crew.claim(row.count, len, || unsafe { row.claim(len) }) as usize;
        let stored = row.capacity.saturating_sub(start).min(len as usize) as u32;
        for k in crew.stride(stored) {
            // SAFETY: the slot is inside the row, and is dealt to this thread. One that a thread
            // leaves out holds a `T` all the same.
            unsafe { arch::write_slot(row.slots.add(start + k), item(k)) };
        }
        if stored == len { Ok(start) } else { Err(Full(())) }
    }
}
