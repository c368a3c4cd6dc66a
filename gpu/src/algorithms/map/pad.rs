//! Filling a map's free slots with the value that an aggregate starts from.

use core::mem::MaybeUninit;

use crate::algorithms::Routine;
use crate::arch;
use crate::arch::unroll::unrolled;
use crate::launch::Setup;
use crate::map::{BURIED, Form, Frozen};
use crate::scope::Indices;
use crate::storage::RawStorage;

/// Fills the values of a map's free slots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PadMap {
    /// A map that nothing else reaches, whose values are whole words.
    pub map: RawStorage,
    /// Its form.
    pub form: Form,
    /// A value, in its first words.
    pub padding: [MaybeUninit<u32>; Self::MOST_WORDS],
}

impl PadMap {
    /// The words of the largest aggregate.
    pub const MOST_WORDS: usize = 8;
}

impl Routine for PadMap {
    const NAME: &'static str = "the preparation of a map";
    const SYMBOL: &'static str = crate::__symbol!(PadMap);

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        let table = Frozen { map: self.map, form: self.form };
        for slot in Indices::of_thread(table.slots()) {
            // SAFETY: the slot is in the table, and is dealt to one thread.
            unsafe {
                if table.load_word(slot, 0) <= BURIED {
                    unrolled!(word < PadMap::MOST_WORDS => {
                        if 4 * word < self.form.value.bytes {
                            arch::write(table.value::<MaybeUninit<u32>>(slot).add(word), self.padding[word]);
                        }
                    });
                }
            }
        }
    }
}
