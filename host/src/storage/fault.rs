//! Turning a header into an error, now or without waiting.

use std::fmt;

use warpvec_gpu::__private::{Header, Mark};

use super::label::describe;
use crate::backend::Pending;
use crate::{Error, Result};

/// The error of a container that has this header, if it has one.
pub(super) fn verdict(header: &Header, capacity: usize, label: u64) -> Result<()> {
    let Some(Mark { kind, origin, value, limit }) =
        header.fault(capacity, label).map(Mark::unpacked)
    else {
        return Ok(());
    };
    let (value, limit) = (value as usize, limit as usize);
    Err(match kind {
        Mark::OVERFLOW => Error::Overflow {
            container: describe(origin),
            required: value,
            capacity: limit,
            row: None,
            read: (origin != label).then(|| describe(label)),
        },
        Mark::SHARED_OVERFLOW => Error::Overflow {
            container: format!("a `WarpVec` or `BlockVec` of {}", describe(origin)),
            required: value,
            capacity: limit,
            row: None,
            read: Some(describe(label)),
        },
        Mark::NO_SUCH_ROW => {
            Error::NoSuchRow { container: describe(origin), row: value, rows: limit }
        }
        _ => Error::KernelFailed {
            kernel: describe(origin),
            cause: format!("{} holds what it left, or was computed from that", describe(label)),
            device_usable: true,
        },
    })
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
#[must_use = "it reports nothing until it is polled"]
pub struct PendingCheck {
    pub(super) header: Box<dyn Pending>,
    pub(super) capacity: usize,
    pub(super) label: u64,
}

impl PendingCheck {
    /// The result of the check, or `None` if the device has not reached it. It never waits.
    pub fn poll(&self) -> Option<Result<()>> {
        let header = self.header.poll().transpose()?;
        Some(header.and_then(|header| verdict(&header, self.capacity, self.label)))
    }
}

impl fmt::Debug for PendingCheck {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PendingCheck({})", describe(self.label))
    }
}
