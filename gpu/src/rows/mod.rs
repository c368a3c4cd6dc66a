//! The views of a `DeviceRows`.
//!
//! Row `r` has the `capacity` slots from `r * capacity`, and a `u64` in the index that counts every
//! item offered to it. The header's `need` is the largest count that has passed the capacity.

mod owned;
mod pusher;
mod raw;
mod read;
mod sorted;

pub use owned::{RowMut, RowsMut};
pub use pusher::RowPusher;
pub use raw::RawRows;
pub use read::Rows;
pub use sorted::{SortedRows, lock_free_padding};

use crate::arch::{self, Op, Order, Word};
use crate::storage::RawStorage;

/// One row of live storage.
pub(crate) struct Row<T> {
    pub count: *mut u64,
    pub slots: *mut T,
    pub capacity: usize,
    need: *mut u64,
}

impl<T> Row<T> {
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub fn new(rows: &RawStorage, row: usize) -> Self {
        check_row(row, rows.extent);
        Self {
            count: rows.index.cast::<u64>().wrapping_add(row),
            slots: rows.slot(row * rows.capacity),
            capacity: rows.capacity,
            need: rows.need(),
        }
    }

    /// Needs no other thread to be changing the row.
    #[inline(always)]
    pub unsafe fn len(&self) -> usize {
        // SAFETY: the caller's.
        (unsafe { arch::read(self.count) } as usize).min(self.capacity)
    }

    /// Tells the header if `count` items are more than the row holds.
    #[inline(always)]
    fn note(&self, count: u64) {
        // SAFETY: the header is live, and this launch changes its need only here. Most refusals
        // raise nothing, and the load keeps those from queueing on one address.
        unsafe {
            if count > self.capacity as u64 && count > Word::load(self.need, Order::Relaxed) {
                Word::fetch(self.need, Op::Max, count, Order::Relaxed);
            }
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub(crate) fn check_row(row: usize, rows: usize) {
    // Formatting would cost a GPU thread local memory, for a message that the GPU cannot show.
    if cfg!(target_arch = "nvptx64") {
        assert!(row < rows);
    } else {
        assert!(row < rows, "there is no row {row}: the container has {rows}");
    }
}
