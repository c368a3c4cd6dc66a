//! Filling a container's free slots with the value that a lock-free algorithm starts from.

use core::mem::MaybeUninit;

use super::Routine;
use crate::arch;
use crate::launch::Setup;
use crate::rows::Row;
use crate::scope::Indices;
use crate::storage::RawStorage;

/// Fills the slots past each row's length. The launch's x axis deals slots, and the others rows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PadRows {
    /// Rows that nothing else reaches.
    pub rows: RawStorage,
    /// 4 or 8.
    pub item_bytes: usize,
    /// The bits of an item.
    pub padding: u64,
}

impl PadRows {
    #[inline(always)]
    unsafe fn pad<W: Copy>(&self, padding: W) {
        for row in Indices::along_yz(self.rows.extent) {
            let row = Row::<W>::new(&self.rows, row);
            // SAFETY: each slot is in its row, and is dealt to one thread.
            unsafe {
                let len = row.len();
                for slot in Indices::along_x(row.capacity - len) {
                    arch::write(row.slots.add(len + slot), padding);
                }
            }
        }
    }
}

impl Routine for PadRows {
    const NAME: &'static str = "the preparation of sorted rows";
    const SYMBOL: &'static str = "warpvec_pad_rows";

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        // SAFETY: the word is the size of an item.
        unsafe {
            if self.item_bytes == 4 {
                self.pad(self.padding as u32)
            } else {
                self.pad(self.padding)
            }
        }
    }
}

/// Fills the values of a map's vacant slots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PadMap {
    /// A map that nothing else reaches.
    pub map: RawStorage,
    /// The 32-bit words in a key: 1 or 2.
    pub key_words: usize,
    /// The 32-bit words in a value: at most 8.
    pub value_words: usize,
    /// A value, in its first words.
    pub padding: [MaybeUninit<u32>; 8],
}

impl Routine for PadMap {
    const NAME: &'static str = "the preparation of a map";
    const SYMBOL: &'static str = "warpvec_pad_map";

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        for slot in Indices::of_thread(self.map.extent + 1) {
            // SAFETY: the slot is in the table, and is dealt to one thread.
            unsafe {
                let key = self.map.index.cast::<u32>().add(slot * self.key_words);
                if arch::read(key) & arch::read(key.add(self.key_words - 1)) == u32::MAX {
                    crate::unroll::unrolled!(word < 8 => {
                        if word < self.value_words {
                            arch::write(self.map.slot(slot * self.value_words + word), self.padding[word]);
                        }
                    });
                }
            }
        }
    }
}
