//! Filling a map's vacant slots with the value that an aggregate starts from.

use core::mem::MaybeUninit;

use super::Routine;
use crate::arch;
use crate::launch::Setup;
use crate::scope::Indices;
use crate::storage::RawStorage;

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
