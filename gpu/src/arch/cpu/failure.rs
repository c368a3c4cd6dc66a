//! Failing a launch. A panic unwinds to the scheduler, which then unwinds each thread that is waiting.

use core::mem::forget;

use super::lane::Lane;
use crate::launch::Watched;

/// The host hears of a panic from the scheduler, and has the outputs marked afterwards.
pub(crate) const HANDLES_PANICS: bool = false;

#[inline(always)]
pub(crate) fn tell_thread(_: Watched, _has_waits: bool) {}

/// The scheduler sees to that, in each wait.
#[inline(always)]
pub(crate) fn glimpses_failure() -> bool {
    false
}

pub(crate) use glimpses_failure as is_time_to_look;

pub(crate) fn give_up() -> ! {
    unreachable!("no thread glimpses a failure")
}

#[inline(always)]
pub(crate) fn muster_warp() {}

pub(crate) use super::sync::barrier as muster_block;

/// Whether this thread is unwinding, and so could not be unwound again if those that it waited for never
/// came. If so, the launch fails, and the caller leaves undone the work that would have waited.
#[inline(always)]
pub(crate) fn cannot_wait() -> bool {
    Lane::current().scheduler().cannot_wait()
}

/// Runs user code that the library cannot do without, such as that which fills reserved slots. A
/// kernel that catches a panic from it must not pass for a success.
#[inline(always)]
pub(crate) fn fail_on_unwind<R>(work: impl FnOnce() -> R) -> R {
    struct Fail;
    impl Drop for Fail {
        fn drop(&mut self) {
            Lane::current().scheduler().fail();
        }
    }
    let guard = Fail;
    let result = work();
    forget(guard);
    result
}

/// Panics with a formatted message.
macro_rules! fail {
    ($format:literal $(, $argument:expr)*) => {
        panic!($format $(, $argument)*)
    };
}

pub(crate) use fail;
