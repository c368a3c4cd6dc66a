//! The temporary memory that a stream keeps from one operation to the next, so that a loop allocates only once.

use std::alloc::Layout;
use std::ptr;
use std::sync::Mutex;

use crate::storage::{Memory, array};
use crate::{Result, Stream, lock, tape};

/// Memory for one operation at a time, which takes it away until it is queued. To hold the lock
/// instead could deadlock a thread pool, since the CPU runs other jobs while a launch waits.
#[derive(Default)]
pub(crate) struct ScratchHome(Mutex<Option<Memory>>);

impl ScratchHome {
    /// Lends `words` for work on `stream`, which owns this. The first `zeroed` of them are zero.
    pub fn lend(&self, stream: &Stream, words: usize, zeroed: usize) -> Result<Scratch<'_>> {
        let layout = array(Layout::new::<u64>(), words)?;
        // A recording has scratch of its own, since it may be replayed in the middle of another thread's operation.
        let own = tape::with(|tape| tape.scratch.remove(&ptr::from_ref(self).addr()));
        let kept = own.unwrap_or_else(|| lock(&self.0).take());
        let memory = match kept.filter(|memory| memory.bytes() >= layout.size()) {
            // SAFETY: only this stream uses its scratch, and the range is within it.
            Some(memory) => unsafe { memory.fill(stream, 0..zeroed * 8, 0) }.map(|()| memory)?,
            None => Memory::zeroed(layout, stream)?,
        };
        stream.queue().capture()?.inspect(|capture| capture.hold(memory.held()));
        Ok(Scratch { words: memory.address() as *mut u64, memory: Some(memory), home: self })
    }

    /// Drops the memory, and tells whether there was any.
    pub fn release(&self) -> bool {
        let kept = lock(&self.0).take();
        kept.is_some()
    }
}

/// The use of a stream's scratch memory.
pub(crate) struct Scratch<'a> {
    /// Aligned to 16 bytes.
    pub words: *mut u64,
    memory: Option<Memory>,
    home: &'a ScratchHome,
}

impl Scratch<'_> {
    /// The parts that `carve` takes. They lie inside this if it has what [`Carver::measure`] gave.
    pub fn carve<P>(&self, carve: impl FnOnce(&mut Carver) -> P) -> P {
        carve(&mut Carver(self.words))
    }
}

impl Drop for Scratch<'_> {
    /// Of this and any that another thread has left meanwhile, the larger is kept.
    fn drop(&mut self) {
        let home = ptr::from_ref(self.home).addr();
        tape::with(|tape| tape.scratch.extend(self.memory.take().map(|memory| (home, memory))));
        let (mut home, bytes) =
            (lock(&self.home.0), |memory: &Option<Memory>| memory.as_ref().map(Memory::bytes));
        if bytes(&home) < bytes(&self.memory) {
            std::mem::swap(&mut *home, &mut self.memory);
        }
    }
}

/// Hands out parts of the scratch, each aligned for any item.
pub(crate) struct Carver(*mut u64);

impl Carver {
    const ALIGN_BYTES: usize = 256;

    /// The most words that `carve` can take.
    pub fn measure<P>(carve: impl FnOnce(&mut Self) -> P) -> usize {
        let mut dry = Self(ptr::null_mut());
        carve(&mut dry);
        // From any other start, the parts end at most one alignment further on.
        (dry.0.addr() + Self::ALIGN_BYTES) / 8
    }

    /// Takes words from the very start, which is where a scratch is zeroed. It comes before any other part.
    pub fn take_first(&mut self, count: usize) -> *mut u64 {
        let start = self.0;
        self.0 = start.wrapping_add(count);
        start
    }

    pub fn take<T>(&mut self, count: usize) -> *mut T {
        let start = self.0.map_addr(|address| address.next_multiple_of(Self::ALIGN_BYTES));
        self.0 = start.wrapping_add((count * size_of::<T>()).div_ceil(8));
        start.cast()
    }
}
