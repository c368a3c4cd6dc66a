//! Where a thread stands in its launch.

use core::arch::asm;

/// The read is not `pure`. If it were, LLVM would lift all that follows from it out of loops, to sit
/// in registers; the assembler merges the reads, and knows when it is cheaper to repeat one.
macro_rules! special_register {
    ($name:expr) => {{
        let value: u32;
        // SAFETY: reads a register that is constant for the life of the thread.
        unsafe {
            asm!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value, options(nomem, nostack));
        }
        value
    }};
}

macro_rules! xyz {
    ($($function:ident = $name:literal;)*) => {$(
        #[inline(always)]
        pub(crate) fn $function() -> [u32; 3] {
            [
                special_register!(concat!($name, ".x")),
                special_register!(concat!($name, ".y")),
                special_register!(concat!($name, ".z")),
            ]
        }
    )*};
}

xyz! {
    thread_xyz = "tid";
    block_xyz = "ctaid";
    block_shape = "ntid";
    grid_shape = "nctaid";
}

#[inline(always)]
pub(crate) fn lane() -> u32 {
    special_register!("laneid")
}

/// Neighbouring threads take neighbouring items, so that a warp's accesses coalesce.
#[inline(always)]
pub(crate) fn deals_stretches() -> bool {
    false
}

pub(crate) use {deals_stretches as deals_tiles_by_stretches, deals_stretches as runs_alone};
