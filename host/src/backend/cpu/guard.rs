//! Saying so when a kernel's thread runs off the end of its stack. Rust's own handler knows only the
//! stacks that the system made.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::sync::{Once, OnceLock};
use std::{process, ptr};

use corosensei::stack::DefaultStack;

use super::stacks::ends;

const MESSAGE: &str = "\nwarpvec: a kernel's thread has overflowed its stack. Set WARPVEC_STACK_MIB to more than its \
                       default of 8 (64 with debug assertions), or build with optimisation.\n";

thread_local! {
    /// The ends of the stack that this thread is on, if that is one of the library's.
    static CURRENT: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

/// Readies a new stack.
pub(super) fn prepare(stack: &DefaultStack) {
    static INSTALLED: Once = Once::new();
    let (limit, base) = ends(stack);
    // SAFETY: the advice changes no contents, zeros are a valid action, and the handler does only what
    // one may.
    unsafe {
        // A huge page for each of thousands of threads would fill the memory.
        libc::madvise(limit as *mut c_void, base - limit, libc::MADV_NOHUGEPAGE);
        INSTALLED.call_once(|| {
            let mut action = MaybeUninit::<libc::sigaction>::zeroed().assume_init();
            libc::sigaction(libc::SIGSEGV, ptr::null(), &raw mut action);
            EARLIER.get_or_init(|| action);
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &raw const action, ptr::null_mut());
        });
    }
}

/// Runs `work`, which switches to the stack that has these ends.
#[inline]
pub(super) fn around<R>(ends: (usize, usize), work: impl FnOnce() -> R) -> R {
    let before = CURRENT.replace(ends);
    let result = work();
    CURRENT.set(before);
    result
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type Informed = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let ((limit, base), Some(earlier)) = (CURRENT.get(), EARLIER.get()) else { process::abort() };
    // SAFETY: the system describes the fault, and the flags give the type of the earlier handler.
    unsafe {
        if (limit..base).contains(&(*info).si_addr().addr()) {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            process::abort();
        }
        match earlier.sa_sigaction {
            // The instruction then faults again.
            libc::SIG_DFL | libc::SIG_IGN => _ = libc::sigaction(signal, earlier, ptr::null_mut()),
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Informed>(handler)(signal, info, context)
            }
            handler => mem::transmute::<usize, Plain>(handler)(signal),
        }
    }
}
