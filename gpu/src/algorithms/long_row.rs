//! Finding out whether a balanced visit of packed rows needs its list.

use super::Routine;
use crate::arch::{Order, Word};
use crate::launch::{Needs, Setup};
use crate::packed::{self, CHUNK};
use crate::scope::Indices;
use crate::storage::RawStorage;

/// Sets a word if any row is long. It deals rows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FindLongRow {
    /// Packed rows that nothing changes.
    pub packed: RawStorage,
    /// A zeroed word.
    pub found: *mut u64,
}

impl Routine for FindLongRow {
    const NAME: &'static str = "the search for a long row";
    const SYMBOL: &'static str = crate::__symbol!(FindLongRow);
    const NEEDS: Needs = Needs { resident: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        // SAFETY: the rows are live, and the word is accessed atomically.
        unsafe {
            if Indices::of_thread(self.packed.extent)
                .any(|row| packed::range(&self.packed, row).len() > CHUNK)
            {
                Word::store(self.found, 1, Order::Relaxed);
            }
        }
    }
}
