//! The temporary memory that a stream keeps from one operation to the next, so that a loop allocates only once.

use std::alloc::Layout;
use std::ptr;
use std::sync::Mutex;

use crate::storage::{Memory, array};
use crate::stream::Spare;
use crate::{Result, Stream, lock, tape};

fn memory_of(spare: &Spare) -> &Memory {
    spare.downcast_ref().expect("a stream keeps only its scratch")
}

impl Stream {
    /// Lends `words` for the next operation on this stream. The first `zeroed` of them are zero.
    ///
    /// The operation takes the memory away until it is queued. To hold the lock instead could deadlock a thread pool,
    /// since the CPU runs other jobs while a launch waits.
    pub(crate) fn scratch(&self, words: usize, zeroed: usize) -> Result<Scratch<'_>> {
        let (layout, home) = (array(Layout::new::<u64>(), words)?, self.spare());
        // A recording has scratch of its own, since it may be replayed in the middle of another thread's operation.
        let own = tape::with(|tape| tape.scratch.remove(&ptr::from_ref(home).addr()));
        let kept = own.unwrap_or_else(|| lock(home).take());
        let spare = match kept.filter(|kept| memory_of(kept).bytes() >= layout.size()) {
            Some(kept) => {
                // SAFETY: only this stream uses its scratch, and the range is within it.
                unsafe { memory_of(&kept).fill(self, 0..zeroed * 8, 0) }?;
                kept
            }
            None => Box::new(Memory::zeroed(layout, self)?),
        };
        let memory = memory_of(&spare);
        self.queue().capture()?.inspect(|capture| capture.hold(memory.held()));
        Ok(Scratch { words: memory.address() as *mut u64, memory: Some(spare), home })
    }
}

/// The use of a stream's scratch memory.
pub(crate) struct Scratch<'a> {
    /// Aligned to 16 bytes.
    pub words: *mut u64,
    memory: Option<Spare>,
    home: &'a Mutex<Option<Spare>>,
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
        let (mut home, bytes) = (lock(self.home), |spare: &Option<Spare>| {
            spare.as_ref().map(|spare| memory_of(spare).bytes())
        });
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
