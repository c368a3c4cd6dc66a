//! Downloading a header without waiting for it.

use std::ptr;
use std::sync::Arc;

use warpvec_gpu::__private::Header;

use super::Cuda;
use super::driver::{Failure, NOT_READY, driver};
use super::sys::{CUevent, CUstream, DISABLE_TIMING};
use crate::backend::{Address, Pending};
use crate::{Result, lock};

/// The slots that are pinned at once: far more than a program that polls has on their way.
const PAGE_SLOTS: usize = 1024;

/// Pinned memory for a header, and the event that follows the copy into it.
#[derive(Clone, Copy)]
struct Slot {
    header: *mut Header,
    copied: CUevent,
}

// SAFETY: the memory is read only after the event, and the driver does its own locking.
unsafe impl Send for Slot {}
// SAFETY: as for `Send`.
unsafe impl Sync for Slot {}

impl Slot {
    fn is_idle(&self) -> Result<bool, Failure> {
        // SAFETY: the event is live.
        match unsafe { driver!(cuEventQuery(self.copied)) } {
            Err(Failure { code: NOT_READY, .. }) => Ok(false),
            other => other.map(|()| true),
        }
    }
}

/// A context's slots. Pinning memory can wait for the device, so it is done ahead, and kept.
///
/// The methods need the context to be current.
#[derive(Default)]
pub(super) struct Slots {
    pages: Vec<*mut Header>,
    /// How many headers at the start of the last page have never been in a slot.
    unused: usize,
    spare: Vec<Slot>,
}

impl Slots {
    pub fn add_page(&mut self) -> Result<(), Failure> {
        let mut page = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuMemAllocHost_v2(&raw mut page, PAGE_SLOTS * size_of::<Header>())) }?;
        self.pages.push(page.cast());
        self.unused = PAGE_SLOTS;
        Ok(())
    }

    fn take(&mut self) -> Result<Slot, Failure> {
        // A download that was dropped early may still be on its way into its slot.
        if let Some(index) = self.spare.iter().position(|slot| matches!(slot.is_idle(), Ok(true))) {
            return Ok(self.spare.swap_remove(index));
        }
        if self.unused == 0 {
            self.add_page()?;
        }
        let mut copied = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuEventCreate(&raw mut copied, DISABLE_TIMING)) }?;
        self.unused -= 1;
        Ok(Slot { header: self.pages[self.pages.len() - 1].wrapping_add(self.unused), copied })
    }

    /// Needs every slot to be spare.
    pub unsafe fn destroy(self) -> Result<(), Failure> {
        // SAFETY: the caller's, and the waits end every copy into the pages.
        unsafe {
            for slot in self.spare {
                driver!(cuEventSynchronize(slot.copied))?;
                driver!(cuEventDestroy_v2(slot.copied))?;
            }
            self.pages.into_iter().try_for_each(|page| driver!(cuMemFreeHost(page.cast())))
        }
    }
}

pub(super) struct Download {
    cuda: Arc<Cuda>,
    slot: Slot,
}

impl Download {
    /// Needs a live stream of `cuda`, and `header` to be as `Queue`'s contract says.
    pub unsafe fn start(cuda: &Arc<Cuda>, stream: CUstream, header: Address) -> Result<Self> {
        cuda.with(|| {
            let slot = lock(&cuda.slots).take()?;
            let download = Self { cuda: Arc::clone(cuda), slot };
            // SAFETY: the caller's, and the slot is this download's alone.
            unsafe {
                driver!(cuMemcpyDtoHAsync_v2(
                    slot.header.cast(),
                    header as u64,
                    size_of::<Header>(),
                    stream
                ))?;
                driver!(cuEventRecord(slot.copied, stream))?;
            }
            Ok(download)
        })
    }

    /// Needs the event to have shown that the copy has ended.
    unsafe fn header(&self) -> Header {
        lock(&self.cuda.watches).collect();
        // SAFETY: the copy has ended.
        unsafe { self.slot.header.read() }
    }
}

impl Pending for Download {
    fn poll(&self) -> Result<Option<Header>> {
        // SAFETY: the event is past.
        Ok(self.cuda.with(|| self.slot.is_idle())?.then(|| unsafe { self.header() }))
    }

    fn wait(&self) -> Result<Header> {
        // SAFETY: the event is live, and then past.
        unsafe {
            self.cuda.with(|| driver!(cuEventSynchronize(self.slot.copied))).map(|()| self.header())
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        lock(&self.cuda.slots).spare.push(self.slot);
    }
}
