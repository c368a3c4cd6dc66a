//! The views of a `DevicePacked`.
//!
//! The index holds `extent + 1` offsets that rise from zero, and row `r` is the items between
//! offsets `r` and `r + 1`. The header counts the items as a vector's does, so its `need` is the last
//! offset unless a [`PackedPusher`] has overflowed.

mod balanced;
mod mutable;
mod pusher;
mod raw;
mod read;

pub use balanced::Balanced;
pub use mutable::{ColumnsMut, PackedItemsMut, PackedMut};
pub use pusher::{PackedPusher, Staging};
pub use raw::RawPacked;
pub use read::Packed;

use core::ops::Range;

use crate::arch;
use crate::rows::check_row;
use crate::storage::RawStorage;

/// Where a row of live packed storage lies among all the items.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn range(packed: &RawStorage, row: usize) -> Range<usize> {
    check_row(row, packed.extent);
    // SAFETY: there is an offset after each row.
    unsafe {
        let offset = packed.index.cast::<usize>().add(row);
        arch::read(offset)..arch::read(offset.add(1))
    }
}

/// The number of items in live packed storage.
#[inline(always)]
unsafe fn total_len(packed: &RawStorage) -> usize {
    // SAFETY: there is an offset after the last row.
    unsafe { arch::read(packed.index.cast::<usize>().add(packed.extent)) }
}
