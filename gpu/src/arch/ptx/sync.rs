//! Warp instructions, barriers and waiting.
//!
//! A function that takes a `mask` must be called by each lane in it, with that same mask.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::arch::Words;
use crate::arch::unroll::unrolled;

#[inline(always)]
fn active_lanes() -> u32 {
    let mask: u32;
    // SAFETY: touches no memory. It is not `pure`, so it stays where it is written.
    unsafe { asm!("activemask.b32 {};", out(reg32) mask, options(nomem, nostack)) };
    mask
}

#[inline(always)]
unsafe fn lanes_matching(mask: u32, key: u64) -> u32 {
    let lanes: u32;
    // SAFETY: the caller's lanes all arrive.
    unsafe {
        asm!("match.any.sync.b64 {}, {}, {};", out(reg32) lanes, in(reg64) key, in(reg32) mask,
            options(nomem, nostack));
    }
    lanes
}

/// Some lanes of this warp, this one among them, that are here now with the same `key`. Each of
/// them gets the same mask.
#[inline(always)]
pub(crate) fn converged(key: u64) -> u32 {
    // SAFETY: the active lanes are, by definition, executing this.
    unseen(unsafe { lanes_matching(active_lanes(), key) })
}

/// A mask that has this lane, in a form that `ptxas` cannot take to be the same for all lanes.
///
/// If it does, it checks only one lane's mask before a warp instruction. But the parts of a split warp can
/// meet at one, and some lanes of the second part then go on without the others, who wait for ever.
#[inline(always)]
fn unseen(mask: u32) -> u32 {
    let own: u32;
    // SAFETY: reads a special register.
    unsafe { asm!("mov.u32 {}, %lanemask_eq;", out(reg32) own, options(nomem, nostack, pure)) };
    mask | own
}

/// Runs `work`, and joins again the lanes that began it together. A loop with an atomic would leave them apart.
///
/// Needs `work` to return in each of them.
#[inline(always)]
pub(crate) unsafe fn rejoining<R>(work: impl FnOnce() -> R) -> R {
    let (lanes, result) = (active_lanes(), work());
    if active_lanes() != lanes {
        // SAFETY: those lanes all arrive, since none finds them together.
        unsafe { sync_warp(unseen(lanes)) };
    }
    result
}

/// True if `condition` is; may also be true because it holds for another lane that is here now.
#[inline(always)]
pub(crate) fn any_nearby(condition: bool) -> bool {
    let any: u32;
    // SAFETY: the active lanes are, by definition, executing this.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.any.pred p, p, {2}; selp.u32 {0}, 1, 0, p; }}",
            out(reg32) any, in(reg32) u32::from(condition), in(reg32) active_lanes(), options(nomem, nostack));
    }
    any != 0
}

/// The lanes of `mask` whose `condition` holds.
#[inline(always)]
pub(crate) unsafe fn ballot(mask: u32, condition: bool) -> u32 {
    let lanes: u32;
    // SAFETY: the caller's lanes all arrive.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, {2}; }}",
            out(reg32) lanes, in(reg32) u32::from(condition), in(reg32) mask, options(nomem, nostack));
    }
    // The vote also has the lanes of any other group that happens to be at this instruction.
    lanes & mask
}

/// The `value` of lane `from`, which must be in `mask`.
#[inline(always)]
pub(crate) unsafe fn shuffle<T: Copy>(mask: u32, value: T, from: u32) -> T {
    let mut words = Words::new(MaybeUninit::new(value));
    words.for_each(
        #[inline(always)]
        // SAFETY: the caller's lanes all arrive.
        |_, word| unsafe {
            asm!("shfl.sync.idx.b32 {}, {}, {}, 31, {};", lateout(reg32) *word, in(reg32) *word,
                in(reg32) from, in(reg32) mask, options(nomem, nostack));
        },
    );
    // SAFETY: every word comes from the one valid `T` in lane `from`.
    unsafe { words.value.assume_init() }
}

#[inline(always)]
pub(crate) unsafe fn all_equal(mask: u32, value: u64) -> bool {
    // SAFETY: the caller's lanes all arrive.
    unsafe { lanes_matching(mask, value) == mask }
}

/// The lanes of a whole warp whose `value` has the same low byte as this one's.
// `match.any` is one instruction, but a slow one when the values differ.
#[inline(always)]
pub(crate) unsafe fn lanes_with_byte(value: u32) -> u32 {
    let mut lanes = u32::MAX;
    unrolled!(bit < 8 => {
        let alike: u32;
        // SAFETY: all the lanes arrive.
        unsafe {
            asm!("{{ .reg .pred p; and.b32 {0}, {1}, {2}; setp.ne.u32 p, {0}, 0;",
                "vote.sync.ballot.b32 {0}, p, 0xffffffff; @!p not.b32 {0}, {0}; }}",
                out(reg32) alike, in(reg32) value, in(reg32) 1_u32 << bit, options(nomem, nostack));
        }
        lanes &= alike;
    });
    lanes
}

/// Waits for the lanes of `mask`, and orders their memory accesses.
#[inline(always)]
pub(crate) unsafe fn sync_warp(mask: u32) {
    // SAFETY: the caller's lanes all arrive.
    unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) };
}

/// Only the CPU can tell whether the threads of a collective came from one call.
#[inline(always)]
pub(crate) fn same_site() {}

/// Waits for the block's threads at barrier `id`, below 16, and orders their memory accesses.
///
/// The match folds away once a kernel is inlined. With the id in a register, the assembler would
/// reserve all 16 barriers, which on some cards leaves room for few blocks.
#[inline(always)]
pub(crate) unsafe fn barrier(id: u32) {
    macro_rules! immediate {
        ($($id:literal)*) => {
            match id {
                // SAFETY: the caller's threads all arrive.
                $($id => unsafe { asm!(concat!("barrier.sync ", $id, ";"), options(nostack)) },)*
                _ => super::entry::trap(),
            }
        };
    }
    immediate!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

/// Lets a moment pass, in a wait for another thread.
#[inline(always)]
pub(crate) fn pause() {
    // SAFETY: only passes time.
    unsafe { asm!("nanosleep.u32 40;", options(nomem, nostack)) };
}

/// Round `round` of waiting on an address that many threads may want. Their polling would otherwise
/// hold up the thread that they are waiting for. It ends this thread if the launch has failed.
#[inline(always)]
pub(crate) fn back_off(round: u32) {
    if super::failure::glimpses_failure() {
        super::failure::give_up();
    }
    // SAFETY: only passes time.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) 64_u32 << round.min(8), options(nomem, nostack)) };
}
