//! Arrays and vectors in a block's shared memory.
//!
//! Their items are [`AnyBits`](crate::AnyBits) and every index is checked. So a race, or a collective
//! that some thread skips, gives wrong values and nothing worse.

mod array;
mod insert;
mod slice;
mod sort;
mod vec;

pub use array::SharedArray;
pub use slice::SharedSlice;
pub use vec::{BlockVec, SharedVec, WarpVec};

/// The shared memory for `len` items, as a multiple of 16 bytes. It stops at more than any block has.
pub const fn shared_bytes<T>(len: usize) -> u32 {
    const MOST: usize = 1 << 26;
    assert!(align_of::<T>() <= 16, "shared memory is aligned to only 16 bytes");
    // An item with no size still takes a byte, so that a length is as small as a size.
    match len.checked_mul(if size_of::<T>() == 0 { 1 } else { size_of::<T>() }) {
        Some(bytes) if bytes < MOST => bytes.next_multiple_of(16) as u32,
        _ => MOST as u32,
    }
}
