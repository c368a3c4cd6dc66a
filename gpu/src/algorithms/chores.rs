//! The fills and copies of a recording, and the test that ends its loop.
//!
//! In a graph a memset costs twice what a kernel does, and cannot be told to do nothing.

use core::mem::MaybeUninit;
use core::ptr;

use super::Routine;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Order, Word};
use crate::launch::{COMMON_BARRIER, Needs, Setup};
use crate::scope::Indices;
use crate::storage::{Header, RawStorage};

/// A fill or a copy.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chore {
    /// Live memory that no other launch reaches meanwhile.
    pub to: *mut u8,
    /// As much that lies apart from it, or null for a fill.
    pub from: *const u8,
    /// The size of each.
    pub bytes: usize,
    /// What a fill writes.
    pub byte: u8,
}

impl Chore {
    /// Does nothing.
    pub const NONE: Self = Self { to: ptr::null_mut(), from: ptr::null(), bytes: 0, byte: 0 };

    /// Needs the size of `Unit` to divide the addresses and the size.
    #[inline(always)]
    unsafe fn by_units<Unit: Copy>(&self, filling: Unit) {
        let (to, from) =
            (self.to.cast::<MaybeUninit<Unit>>(), self.from.cast::<MaybeUninit<Unit>>());
        for index in Indices::of_thread(self.bytes / size_of::<Unit>()) {
            arch::keep_rolled();
            // SAFETY: each unit lies within both ranges, and is dealt to one thread.
            unsafe {
                let unit = if from.is_null() {
                    MaybeUninit::new(filling)
                } else {
                    arch::read(from.add(index))
                };
                arch::write_global(to.add(index), unit);
            }
        }
    }
}

/// What a loop looks at before each round.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Condition {
    /// A vector, or a cell of a `u32`. A fault of it ends the loop too.
    pub watched: RawStorage,
    /// Whether the loop ends when the cell is zero, and not when the vector is empty.
    pub is_cell: bool,
    /// The loop's state, or null for no test. Its `need` counts the rounds, and its `aside` is their gate.
    pub rounds: *mut Header,
}

impl Condition {
    /// Needs live containers that nothing changes meanwhile.
    #[inline(always)]
    unsafe fn goes_on(&self) -> bool {
        let watched = &self.watched;
        // SAFETY: both are live, and a cell always has a value.
        unsafe {
            let len = crate::vec::len(watched);
            let is_whole = watched.fault(watched.need()).is_none();
            is_whole & if self.is_cell { arch::read(watched.slot::<u32>(0)) != 0 } else { len > 0 }
        }
    }
}

/// Any test, and then some chores in their order. Only a lone chore with no test can have several blocks.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Chores {
    /// If it ends the loop, or that has ended, the chores are left undone. So such a launch needs no gate.
    pub condition: Condition,
    /// Those past the last are [`Chore::NONE`].
    pub list: [Chore; Self::MOST],
}

impl Chores {
    /// The chores of one launch.
    pub const MOST: usize = 4;
    /// The size up to which one block does a chore sooner than another launch could start.
    pub const SMALL_BYTES: usize = 16 << 10;
    /// Does nothing.
    // SAFETY: it holds only numbers, pointers and a flag.
    pub const NONE: Self = unsafe { core::mem::zeroed() };
}

impl Routine for Chores {
    const NAME: &'static str = "replay";
    const SYMBOL: &'static str = crate::__symbol!(Chores);
    const NEEDS: Needs =
        Needs { block_threads: 128, items_per_thread: 4, is_bare: true, ..Needs::common(0) };
    const IS_SERIAL_ALONE: bool = true;

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        let rounds = self.condition.rounds;
        // SAFETY: the block branches as one, and a barrier comes between the test and each chore.
        unsafe {
            if !rounds.is_null() {
                let (count, gate) =
                    (arch::read(&raw const (*rounds).need), arch::read(&raw const (*rounds).aside));
                let goes_on = self.condition.goes_on() & (gate == 0);
                arch::barrier(COMMON_BARRIER);
                if arch::thread_in_block() == 0 {
                    let (word, value) = if goes_on {
                        (&raw mut (*rounds).need, count + 1)
                    } else {
                        (&raw mut (*rounds).aside, 1)
                    };
                    Word::store(word, value, Order::Relaxed);
                }
                if !goes_on {
                    return;
                }
            }
            unrolled!(k < Self::MOST => {
                let chore = &self.list[k];
                if chore.bytes == 0 {
                    return;
                }
                if k > 0 {
                    arch::barrier(COMMON_BARRIER);
                }
                if (chore.to.addr() | chore.from.addr() | chore.bytes).is_multiple_of(8) {
                    chore.by_units(u64::from_ne_bytes([chore.byte; 8]));
                } else {
                    chore.by_units(chore.byte);
                }
            });
        }
    }
}
