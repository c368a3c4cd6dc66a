//! The views of a `DeviceRows`.
//!
//! Each row has `capacity` slots, where its [`RowLayout`] puts them, and a `u64` in the index that counts every
//! item offered to it. The header's `need` is the largest count that has passed the capacity.

mod items;
mod layout;
mod least;
mod owned;
mod pusher;
mod raw;
mod read;
mod sorted;

pub use items::RowItems;
pub use layout::{Contiguous, Interleaved, RowLayout, Weave};
pub use owned::{RowMut, RowsMut};
pub use pusher::RowPusher;
pub use raw::RawRows;
pub use read::Rows;
pub use sorted::SortedRows;

use core::marker::PhantomData;

use crate::arch::{self, Op, Order, Word};
use crate::storage::{MAX_NEED, RawStorage};

/// The largest count of a row that is exact, and more than any row of items with a size holds. It
/// leaves [`SortedRows`] the high bits.
pub const MAX_ROW_COUNT: u64 = 1 << 40;

/// One row of live storage.
pub(crate) struct Row<T, L = Contiguous> {
    pub count: *mut u64,
    /// The first of them.
    pub slots: *mut T,
    pub capacity: usize,
    need: *mut u64,
    layout: PhantomData<L>,
}

impl<T, L: RowLayout> Row<T, L> {
    /// Where the count stops.
    const MOST: u64 = if size_of::<T>() == 0 { MAX_NEED } else { MAX_ROW_COUNT };

    #[inline(always)]
    #[track_caller]
    pub fn new(rows: &RawStorage, row: usize) -> Self {
        check_row(row, rows.extent);
        Self {
            count: rows.index.cast::<u64>().wrapping_add(row),
            slots: rows.slot(L::first_slot(row, rows.capacity)),
            capacity: rows.capacity,
            need: rows.need(),
            layout: PhantomData,
        }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> *mut T {
        self.slots.wrapping_add(index * L::WIDTH)
    }

    /// Needs no other thread to be changing the row.
    #[inline(always)]
    pub unsafe fn len(&self) -> usize {
        // SAFETY: the row's count is live, and no other thread is changing it.
        (unsafe { arch::read(self.count) } as usize).min(self.capacity)
    }

    /// Counts `len` more items, and returns the slot of the first. It may lie past the capacity.
    ///
    /// Needs every thread that reaches the row to do so by this function.
    #[inline(always)]
    unsafe fn claim(&self, len: u32) -> u64 {
        // SAFETY: the caller's. A claim only has to be unique.
        unsafe {
            let start = Word::fetch(self.count, Op::Add, len.into(), Order::Relaxed);
            let end = start + u64::from(len);
            if end > self.capacity as u64 {
                if end > Self::MOST {
                    Word::fetch(self.count, Op::Min, Self::MOST, Order::Relaxed);
                }
                self.note(end.min(Self::MOST));
            }
            start
        }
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
#[track_caller]
pub(crate) fn check_row(row: usize, rows: usize) {
    if row >= rows {
        arch::fail!("there is no row {}: the container has {}", row, rows);
    }
}
