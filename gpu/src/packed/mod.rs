//! The views of a `DevicePacked`.
//!
//! The index holds `extent + 1` offsets that rise from zero, and row `r` is the items between
//! offsets `r` and `r + 1`. The header's `need` is the last offset. No view changes the offsets, so
//! packed rows never overflow.

mod mutable;
mod raw;
mod read;

pub use mutable::{ColumnsMut, PackedItemsMut, PackedMut};
pub use raw::RawPacked;
pub use read::Packed;

use core::ops::Range;

use crate::arch;
use crate::rows::check_row;
use crate::storage::RawStorage;

/// Where a row of live packed storage lies among all the items.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub(crate) unsafe fn range(packed: &RawStorage, row: usize) -> Range<usize> {
    check_row(row, packed.extent);
    // SAFETY: there is an offset after each row.
    unsafe {
        let offset = packed.index.cast::<usize>().add(row);
        arch::read(offset)..arch::read(offset.add(1))
    }
}
