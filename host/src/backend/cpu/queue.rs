//! A queue that is always empty, because it does each piece of work at once.

use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use warpvec_gpu::__private::Header;

use crate::Result;
use crate::backend::{Address, Graph, Pending, Prepared, Queue};
use crate::failure::{Serial, Untold};

/// A launch tells of its own failure, so none is ever untold.
#[derive(Default)]
pub(super) struct Immediate(Arc<Untold>);

impl Queue for Immediate {
    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { ptr::copy_nonoverlapping(from, to as *mut u8, bytes) };
        Ok(())
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { ptr::copy_nonoverlapping(from as *const u8, to, bytes) };
        Ok(())
    }

    unsafe fn upload_pinned(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { self.upload(to, from, bytes) }
    }

    unsafe fn download_pinned(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { self.download(to, from, bytes) }
    }

    unsafe fn download_later(&self, header: Address) -> Result<Box<dyn Pending>> {
        // SAFETY: `Queue`'s contract.
        Ok(Box::new(unsafe { (header as *const Header).read() }))
    }

    unsafe fn copy_once(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { self.upload(to, from as *const u8, bytes) }
    }

    unsafe fn spread(
        &self,
        to: Address,
        to_pitch: usize,
        from: Address,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        (0..rows).try_for_each(|row| unsafe {
            self.copy_once(to + row * to_pitch, from + row * row_bytes, row_bytes)
        })
    }

    unsafe fn fill_once(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        unsafe { ptr::write_bytes(to as *mut u8, byte, bytes) };
        Ok(())
    }

    fn untold(&self) -> &Arc<Untold> {
        &self.0
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn follow(&self, _: &dyn Queue) -> Result<()> {
        Ok(())
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let start = Instant::now();
        work()?;
        Ok(start.elapsed())
    }

    fn graph(&self, launches: Vec<Prepared>) -> Result<Box<dyn Graph>> {
        Ok(Box::new(launches))
    }
}

impl Graph for Vec<Prepared> {
    unsafe fn launch(&mut self, queue: &dyn Queue) -> Result<()> {
        self.iter().try_for_each(|launch| {
            // A launch that fails changes its plan.
            let mut launch = launch.clone();
            let arguments = launch.arguments();
            // SAFETY: `Graph`'s contract.
            unsafe {
                launch.function.launch(queue, launch.geometry, Serial::next(false), arguments)
            }
        })
    }
}

impl Pending for Header {
    fn poll(&self) -> Result<Option<Header>> {
        Ok(Some(*self))
    }

    fn wait(&self) -> Result<Header> {
        Ok(*self)
    }
}
