//! Large copies between a GPU and the host's ordinary memory.
//!
//! The driver moves such memory through a pinned buffer with one thread, which is several times slower than
//! the link, and slower still where pages are touched for the first time. Here all cores move one chunk while
//! the link moves the next.

use std::alloc::Layout;
use std::mem::{self, MaybeUninit};
use std::slice;

use rayon::prelude::*;

use super::Cuda;
use super::queue::CudaStream;
use crate::backend::{Address, Backend, Queue};
use crate::{Result, lock};

/// The least part of a copy that pays for waking the cores.
const LEAST_PART_BYTES: usize = 4 << 20;
/// The most. A long copy wakes them less often so, and its first and last parts, which overlap nothing, stay short.
const CHUNK_BYTES: usize = 16 << 20;
/// What one core takes of a chunk at a time.
const PIECE_BYTES: usize = 256 << 10;
const TWO_CHUNKS: Layout = Layout::new::<[[u8; CHUNK_BYTES]; 2]>();

/// Two pinned chunks, for one copy on a stream.
pub(super) struct Relay<'a> {
    stream: &'a CudaStream,
    chunks: Address,
}

/// Has `cuda` keep these chunks for its next large copy, in place of any that it has.
pub(super) fn keep(cuda: &Cuda, chunks: Option<Address>) {
    let spare = mem::replace(&mut *lock(&cuda.relay), chunks);
    // SAFETY: chunks are kept only once their copies have ended.
    spare.into_iter().for_each(|spare| unsafe { cuda.unpin(spare, TWO_CHUNKS) });
}

/// Needs two ranges of `bytes` that do not overlap, and that nothing else writes.
unsafe fn copy_on_all_cores(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: the ranges are valid, and their bytes need not be initialised.
    let (to, from): (&mut [MaybeUninit<u8>], &[MaybeUninit<u8>]) = unsafe {
        (slice::from_raw_parts_mut(to.cast(), bytes), slice::from_raw_parts(from.cast(), bytes))
    };
    let pieces = to.par_chunks_mut(PIECE_BYTES).zip(from.par_chunks(PIECE_BYTES));
    pieces.for_each(|(to, from)| to.copy_from_slice(from));
}

impl<'a> Relay<'a> {
    /// A relay for a copy of `bytes`, unless that is small, or no memory can be pinned.
    pub fn of(stream: &'a CudaStream, bytes: usize) -> Option<Self> {
        if bytes <= 2 * LEAST_PART_BYTES {
            return None;
        }
        let kept = lock(&stream.cuda.relay).take();
        Some(Self { stream, chunks: kept.or_else(|| stream.cuda.pin(TWO_CHUNKS).ok())? })
    }

    /// Each part of a copy of `bytes`: where it starts, its size, and the chunk that it goes through.
    fn parts(&self, bytes: usize) -> impl Iterator<Item = (usize, usize, *mut u8)> + use<> {
        let (chunks, part) =
            (self.chunks, (bytes / 16).next_power_of_two().clamp(LEAST_PART_BYTES, CHUNK_BYTES));
        (0..bytes).step_by(part).map(move |start| {
            (start, part.min(bytes - start), (chunks + start / part % 2 * CHUNK_BYTES) as *mut u8)
        })
    }

    /// As [`Queue::upload`].
    pub unsafe fn upload(self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        for (start, bytes, chunk) in self.parts(bytes) {
            // SAFETY: the part is within both ranges, and the wait of the round before ended this chunk's copy.
            unsafe {
                copy_on_all_cores(chunk, from.add(start), bytes);
                self.stream.wait()?;
                self.stream.upload_pinned(to + start, chunk, bytes)?;
            }
        }
        self.stream.wait()
    }

    /// As [`Queue::download`].
    pub unsafe fn download(self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        let mut arrived = None;
        for part in self.parts(bytes).map(Some).chain([None]) {
            // SAFETY: the parts are within both ranges. One chunk is filled while the other, whose copy the
            // last wait ended, is emptied.
            unsafe {
                if let Some((start, bytes, chunk)) = part {
                    self.stream.download_pinned(chunk, from + start, bytes)?;
                }
                if let Some((start, bytes, chunk)) = mem::replace(&mut arrived, part) {
                    copy_on_all_cores(to.add(start), chunk, bytes);
                }
            }
            self.stream.wait()?;
        }
        Ok(())
    }
}

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        // An error can leave a copy under way. If this wait fails too, the context is dead.
        let _ = self.stream.wait();
        keep(&self.stream.cuda, Some(self.chunks));
    }
}
