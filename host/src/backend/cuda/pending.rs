//! Downloading a header without waiting for it.

use std::ptr;
use std::sync::Arc;

use cust::sys::CUevent;
use warpvec_gpu::__private::Header;

use super::Cuda;
use super::driver::{Failure, NOT_READY, driver};
use super::queue::{CudaStream, DISABLE_TIMING};
use crate::backend::{Address, Pending};
use crate::{Result, lock};

/// Pinned memory for a header, and the event that follows the copy into it. Making one waits for
/// the device, so they are kept.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    header: *mut Header,
    copied: CUevent,
}

// SAFETY: the memory is read only after the event, and the driver does its own locking.
unsafe impl Send for Slot {}
// SAFETY: as for `Send`.
unsafe impl Sync for Slot {}

impl Slot {
    fn new() -> Result<Self, Failure> {
        let (mut header, mut copied) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals.
        unsafe {
            driver!(cuMemAllocHost_v2(&raw mut header, size_of::<Header>()))?;
            driver!(cuEventCreate(&raw mut copied, DISABLE_TIMING)).inspect_err(|_| {
                let _ = driver!(cuMemFreeHost(header));
            })?;
        }
        Ok(Self { header: header.cast(), copied })
    }

    fn is_idle(&self) -> Result<bool, Failure> {
        // SAFETY: the event is live.
        match unsafe { driver!(cuEventQuery(self.copied)) } {
            Err(Failure { code: NOT_READY, .. }) => Ok(false),
            other => other.map(|()| true),
        }
    }

    pub fn destroy(self, cuda: &Cuda) {
        // SAFETY: nothing holds the slot, and the wait ends any copy into it.
        let _ = cuda.with(|| unsafe {
            driver!(cuEventSynchronize(self.copied))?;
            driver!(cuEventDestroy_v2(self.copied))?;
            driver!(cuMemFreeHost(self.header.cast()))
        });
    }
}

pub(super) struct Download {
    cuda: Arc<Cuda>,
    slot: Slot,
}

impl Download {
    /// Needs `header` to be as `Queue`'s contract says.
    pub unsafe fn start(stream: &CudaStream, header: Address) -> Result<Self> {
        stream.cuda.with(|| {
            let mut spare = lock(&stream.cuda.spare_slots);
            // A download that was dropped early may still be on its way into its slot.
            let idle = spare.iter().position(|slot| matches!(slot.is_idle(), Ok(true)));
            let slot = idle.map_or_else(Slot::new, |index| Ok(spare.swap_remove(index)))?;
            drop(spare);
            let download = Self { cuda: Arc::clone(&stream.cuda), slot };
            // SAFETY: the caller's, and the slot is this download's alone.
            unsafe {
                driver!(cuMemcpyDtoHAsync_v2(
                    slot.header.cast(),
                    header as u64,
                    size_of::<Header>(),
                    stream.raw
                ))?;
                driver!(cuEventRecord(slot.copied, stream.raw))?;
            }
            Ok(download)
        })
    }
}

impl Pending for Download {
    fn poll(&self) -> Result<Option<Header>> {
        // SAFETY: the event shows that the copy has ended.
        self.cuda.with(|| Ok(self.slot.is_idle()?.then(|| unsafe { self.slot.header.read() })))
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        lock(&self.cuda.spare_slots).push(self.slot);
    }
}
