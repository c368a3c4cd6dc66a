//! How the threads of a launch learn that one of them has panicked.
//!
//! That thread ends, and the hardware lets barriers and warp instructions go on without it. The others
//! must then neither use what it was to give them, nor wait for it for ever.

use core::arch::{asm, global_asm};

use super::sync::{ballot, barrier};
use crate::arch;
use crate::launch::{COMMON_BARRIER, Watch, Watched};

/// A panic ends its own thread, which also marks the launch's outputs.
pub(crate) const HANDLES_PANICS: bool = true;

// A function cannot reach its kernel's parameters, so each block keeps its launch's `Watched` here.
// The word after that is set once a failure has ended one of the block's threads.
global_asm!(".shared .align 16 .b8 warpvec_watched[32];");
const _: () = assert!(Watched::SHARED_BYTES == 32);

/// A number that differs from launch to launch, and that other data is not likely to be. Beside a
/// `Watched`, it shows that this launch left it, and not an earlier one.
#[inline(always)]
fn token() -> u32 {
    let grid: u64;
    // SAFETY: reads a register that is constant for the life of the thread.
    unsafe { asm!("mov.u64 {}, %gridid;", out(reg64) grid, options(nomem, nostack)) };
    grid as u32 ^ 0x9E37_79B9
}

/// Leaves `watched` where any function of this thread finds it. All the block's threads call it first.
///
/// Only a kernel that `has_waits` looks there unless it panics, and so only that one needs a barrier.
#[inline(always)]
pub(crate) fn tell_thread(watched: Watched, has_waits: bool) {
    let tagged = u64::from(token()) << 32 | u64::from(watched.launch);
    // SAFETY: every thread stores the same words, and loads them only afterwards.
    unsafe {
        asm!("st.shared.v2.b64 [warpvec_watched], {{{}, {}}};", in(reg64) watched.watch.expose_provenance(),
            in(reg64) tagged, options(nomem, nostack));
        if has_waits {
            asm!("st.shared.b32 [warpvec_watched + 16], 0;", options(nomem, nostack));
            barrier(COMMON_BARRIER);
        }
    }
}

/// This launch's watch, unless the launch is not warpvec's.
#[inline(always)]
pub(super) fn watched() -> Option<Watched> {
    let (watch, tagged): (*mut Watch, u64);
    // SAFETY: the memory is the block's, and any bits are these words.
    unsafe {
        asm!("ld.shared.v2.b64 {{{}, {}}}, [warpvec_watched];", out(reg64) watch, out(reg64) tagged,
            options(nomem, nostack));
    }
    ((tagged >> 32) as u32 == token()).then_some(Watched { watch, launch: tagged as u32 })
}

#[inline(always)]
fn has_failed() -> bool {
    watched().is_some_and(Watched::has_failed)
}

/// Ends this thread, of a launch that has failed.
#[inline(always)]
pub(crate) fn give_up() -> ! {
    loop {
        // SAFETY: tells the block, and ends the thread.
        unsafe {
            asm!(
                "st.shared.b32 [warpvec_watched + 16], 1;",
                "fence.acq_rel.cta;",
                "exit;",
                options(nostack)
            );
        }
    }
}

/// Whether it is time for a thread that waits to look for a failure: true for one call in 64 or so.
#[inline(always)]
pub(crate) fn is_time_to_look() -> bool {
    let clock: u32;
    // SAFETY: reads a register.
    unsafe { asm!("mov.u32 {}, %clock;", out(reg32) clock, options(nomem, nostack)) };
    // The product's high bits keep in step with no loop.
    clock.wrapping_mul(0x9E37_79B9) < 1 << 26
}

/// Whether the launch has failed, if it is time to look.
#[inline(always)]
pub(crate) fn glimpses_failure() -> bool {
    is_time_to_look() && has_failed()
}

/// Follows a kernel's own atomic access, which may be part of a wait for a thread that has panicked.
#[inline(always)]
pub(crate) fn poll(_place: usize, _seen: u64) {
    if glimpses_failure() {
        give_up();
    }
}

/// Ends this thread if its warp has lost a lane. Unless that one panicked, it has skipped a call.
#[inline(always)]
#[track_caller]
pub(crate) fn muster_warp() {
    // SAFETY: the lanes all arrive, but for those that have ended.
    let present = unsafe { ballot(u32::MAX, true) };
    if present != u32::MAX && present != arch::warp_mask() {
        arch::fail!("a collective was not called by all the threads of its warp");
    }
}

/// A barrier that ends this thread if its block has lost one to a failure.
// `barrier.red` could count the threads, but before sm_90 it takes all 16 of a block's barriers.
#[inline(always)]
pub(crate) unsafe fn muster_block(id: u32) {
    // SAFETY: the caller's threads all arrive, but for those that have ended. The word is the block's.
    unsafe {
        barrier(id);
        asm!(
            "{{ .reg .b32 word; .reg .pred lost; ld.shared.b32 word, [warpvec_watched + 16];",
            "setp.ne.u32 lost, word, 0; @lost exit; }}",
            options(nostack),
        );
    }
}

/// A thread that panics ends at once, so there is no unwinding in which it could not wait.
#[inline(always)]
pub(crate) fn cannot_wait() -> bool {
    false
}

/// Nor is there any to catch.
#[inline(always)]
pub(crate) fn fail_on_unwind<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Panics with a message that has up to two numbers, which the host puts in.
macro_rules! fail {
    ($format:literal $(, $argument:expr)*) => {{
        let values: &[u64] = &[$($argument as u64),*];
        let value = |index| values.get(index).copied().unwrap_or(0);
        let (place, message) = (core::panic::Location::caller(), concat!($format, "\0").as_ptr());
        // SAFETY: the message is static, and ends in a zero.
        unsafe { $crate::arch::ptx::report(place, message, values.len() as u32, value(0), value(1)) }
    }};
}

pub(crate) use fail;
