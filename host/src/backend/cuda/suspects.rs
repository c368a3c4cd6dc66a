//! Which kernels may be to blame for a fault, which the driver reports late and without a name.

use std::sync::Mutex;

use super::driver::Failure;
use super::sys::{CUcontext, CUstream};
use crate::{Error, lock};

/// A kernel that was launched on a stream, and that no wait has yet shown to have ended well.
struct Suspect {
    context: usize,
    stream: usize,
    kernel: &'static str,
    /// The value of the clock at its latest launch.
    launched: u64,
}

/// A count of launches, and the suspects. A fault ends a whole context, which several handles to a
/// device can share, so there is one list.
static SUSPECTS: Mutex<(u64, Vec<Suspect>)> = Mutex::new((0, Vec::new()));

pub(super) fn add(context: CUcontext, stream: CUstream, kernel: &'static str) {
    let (clock, suspects) = &mut *lock(&SUSPECTS);
    *clock += 1;
    let new = Suspect { context: context.addr(), stream: stream.addr(), kernel, launched: *clock };
    match suspects
        .iter_mut()
        .find(|old| (old.context, old.stream, old.kernel) == (new.context, new.stream, kernel))
    {
        Some(old) => *old = new,
        None => suspects.push(new),
    }
}

/// Runs `wait`, and if it succeeds clears the kernels that were on the stream before it.
pub(super) fn clear_after(
    context: CUcontext,
    stream: CUstream,
    wait: impl FnOnce() -> Result<(), Failure>,
) -> Result<(), Failure> {
    let before = lock(&SUSPECTS).0;
    wait()?;
    let waited_for =
        |suspect: &Suspect| (suspect.context, suspect.stream) == (context.addr(), stream.addr());
    lock(&SUSPECTS).1.retain(|suspect| !waited_for(suspect) || suspect.launched > before);
    Ok(())
}

pub(super) fn blame(context: CUcontext, failure: Failure) -> Error {
    let mut kernels = Vec::new();
    for suspect in lock(&SUSPECTS).1.iter().filter(|suspect| suspect.context == context.addr()) {
        if !kernels.contains(&suspect.kernel) {
            kernels.push(suspect.kernel);
        }
    }
    Error::KernelFailed {
        kernel: if kernels.is_empty() {
            "(not launched by warpvec)".to_owned()
        } else {
            kernels.join(" or ")
        },
        cause: format!(
            "{} (CUDA error {}). Look for `unsafe` code, too deep a recursion, or a panic in a launch that is not warpvec's",
            failure.description(),
            failure.code,
        ),
        device_usable: false,
    }
}
