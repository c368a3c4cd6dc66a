//! Turning a header into an error, now or without waiting.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use warpvec_gpu::__private::{Header, Mark, stored_len};

use crate::backend::Pending;
use crate::failure::{Untold, error_of};
use crate::label::describe;
use crate::{Result, lock};

/// The error of a container that has this header, if it has one. That tells of any failed launch behind it.
pub(super) fn verdict(header: &Header, capacity: usize, label: u64, untold: &Untold) -> Result<()> {
    let Some(mut mark) = header.fault(capacity, label) else {
        if let Some(origin) = header.doubt.checked_sub(1) {
            warn(origin, label);
        }
        return Ok(());
    };
    untold.dismiss(mark);
    if (mark.kind, mark.origin) == (Mark::OVERFLOW, label) {
        // Other threads went on asking after one had panicked at its refusal.
        mark.value = mark.value.max(header.need);
    }
    Err(error_of(mark, Some(label)))
}

/// Says, once for each `origin`, that its refusals may have left the container that is `read` short.
fn warn(origin: u64, read: u64) {
    static WARNED_OF: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    if lock(&WARNED_OF).insert(origin) {
        let (origin, read) = (describe(origin), describe(read));
        // A closed standard error must not fail the read.
        let _ = writeln!(
            io::stderr(),
            "warpvec: warning: {read} may be incomplete, because {origin} was full and refused a kernel. \
             Launch through `Kernels::strict()` to make this an error, or declare the full container \
             `lossy()` if it is meant to overflow."
        );
    }
}

/// A container's `check`, on its way from the device.
///
/// It tells of the work that was queued before `check_later` made it, and does not hold up the work
/// queued since.
///
/// ```
/// use warpvec::{Device, DeviceVec};
///
/// let contacts = DeviceVec::<u32>::with_capacity_in(100, &Device::cpu())?;
/// let pending = contacts.check_later()?;
/// // ... queue more work ...
/// if let Some(verdict) = pending.poll() {
///     verdict?;
/// }
/// # Ok::<(), warpvec::Error>(())
/// ```
#[must_use = "it reports nothing until it is polled or waited for"]
pub struct PendingCheck {
    pub(super) header: Box<dyn Pending>,
    pub(super) capacity: usize,
    pub(super) label: u64,
    pub(super) untold: Arc<Untold>,
}

impl PendingCheck {
    /// The result of the check, or `None` if the device has not reached it. It never waits.
    pub fn poll(&self) -> Option<Result<()>> {
        let header = self.header.poll().transpose()?;
        Some(header.and_then(|header| self.len_of(&header)).map(drop))
    }

    /// Waits until the device has reached the check, and no longer.
    ///
    /// # Errors
    ///
    /// As for the container's `check`.
    pub fn wait(&self) -> Result<()> {
        self.wait_for_len().map(drop)
    }

    /// The length that a vector had, if it was whole.
    pub(crate) fn wait_for_len(&self) -> Result<usize> {
        self.len_of(&self.header.wait()?)
    }

    /// Waits, and gives the fault as the device has it.
    pub(crate) fn wait_for_fault(&self) -> Result<Option<Mark>> {
        Ok(self.header.wait()?.fault(self.capacity, self.label))
    }

    /// Waits, and says nothing of what it finds.
    pub(crate) fn wait_in_silence(&self) {
        let _ = self.header.wait();
    }

    /// Whether a wait would return at once.
    pub(crate) fn is_ready(&self) -> bool {
        !matches!(self.header.poll(), Ok(None))
    }

    fn len_of(&self, header: &Header) -> Result<usize> {
        verdict(header, self.capacity, self.label, &self.untold)
            .map(|()| stored_len(header, self.capacity))
    }
}

impl fmt::Debug for PendingCheck {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PendingCheck({})", describe(self.label))
    }
}
