//! What makes one target faster, and changes no result.

use core::arch::asm;

/// A misused collective mixes values that are valid in any mixture, so no time goes on checks.
pub(crate) const CHECKS_COLLECTIVES: bool = false;

/// Other warps hide the wait for each step of a polynomial, so it is evaluated in one part.
pub(crate) const CHAINS: usize = 1;

/// What a block's size must be a multiple of for [`whole_warp_mask`] to hold.
pub(crate) const WHOLE_WARPS: u32 = crate::arch::WARP;

/// `warp_mask` as a constant, which spares the assembler a check before each warp instruction.
#[inline(always)]
pub(crate) fn whole_warp_mask() -> u32 {
    u32::MAX
}

/// Brings together the lanes of a warp, all of which must call it. After a loop that they leave at
/// different times, the assembler would often let them go on one by one.
#[inline(always)]
pub(crate) fn reconverge() {
    // SAFETY: only waits.
    unsafe { asm!("bar.warp.sync 0xffffffff;", options(nomem, nostack)) };
}

/// Starts to bring device memory into the L2 cache.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a hint, which no address makes fault.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(nomem, nostack)) };
}

/// Is called only where threads take stretches.
#[inline(always)]
pub(crate) unsafe fn sort_alone<T>(_: *mut T, _: usize) {
    unreachable!()
}

/// `value`, where the optimiser cannot see how it was made. That keeps it from holding the parts, or
/// all that follows from them, in a register each.
#[inline(always)]
pub(crate) fn opaque(mut value: u32) -> u32 {
    // SAFETY: a comment.
    unsafe { asm!("// opaque {}", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// Keeps the assembler from unrolling the loop that this is in.
#[inline(always)]
pub(crate) fn keep_rolled() {
    // SAFETY: a hint.
    unsafe { asm!(".pragma \"nounroll\";", options(nomem, nostack)) };
}

/// `0..len` for code that seldom runs, and must not take the registers of an unrolled loop.
#[inline(always)]
pub(crate) fn rolled(len: u32) -> impl Iterator<Item = usize> {
    let mut next = 0;
    core::iter::from_fn(move || {
        // LLVM is held back by not knowing the index.
        keep_rolled();
        let index = opaque(next);
        next = index + 1;
        (index < len).then_some(index as usize)
    })
}
