//! Asking the cache for a later block's tile.
//!
//! A block that waits for the tiles before it has no load in flight. If each first asks for a tile that is
//! some way ahead, memory stays busy meanwhile, and each finds its own in the cache.

use crate::arch;

/// What one request brings.
const SECTOR_BYTES: u32 = 32;

/// How many bytes ahead that tile lies.
#[derive(Clone, Copy)]
pub(crate) struct Ahead(pub usize);

impl Ahead {
    /// Asks for what lies that far past the `len` items at `tile`, if it is among the `rest` from there on.
    /// The block's threads share the requests.
    #[inline(always)]
    pub fn of<T>(self, tile: *const T, len: usize, rest: usize) {
        let bytes = len * size_of::<T>();
        if self.0 > 0 && self.0 + bytes <= rest * size_of::<T>() {
            let mut offset = arch::thread_in_block() * SECTOR_BYTES;
            while offset < bytes as u32 {
                arch::prefetch(tile.addr() + self.0 + offset as usize);
                offset += arch::block_threads() * SECTOR_BYTES;
            }
        }
    }
}
