//! Taking a container back to what it held at a checkpoint.
//!
//! A checkpoint copies nothing by itself. Each write first saves what it could change and is not yet saved.

use std::alloc::Layout;
use std::mem;
use std::sync::{Arc, Weak};

use warpvec_gpu::__private::{Header, Mark};

use super::{Memory, Storage};
use crate::tape::Reach;
use crate::{Result, Stream, tape};

/// A moment that containers can go back to, for as long as this lives.
#[derive(Default)]
pub(crate) struct Checkpoint(Arc<()>);

/// What one container held at a checkpoint.
pub(super) struct Undo {
    checkpoint: Weak<()>,
    /// A number of the checkpoint's choosing.
    place: usize,
    /// The container's count of uses then.
    uses: u64,
    /// The header, if the host knew it. Otherwise the first write saves it.
    known_header: Option<Header>,
    header: Part,
    index: Part,
    items: Part,
    capacity: usize,
    extent: usize,
    sure_len: usize,
    is_index_zero: bool,
    is_written: bool,
    /// Whether a write of [`Reach::Taking`] has come since.
    has_shrunk: bool,
    /// Whether it was cleared before any other use, so that its contents were not saved.
    is_forfeit: bool,
}

/// One of a container's allocations.
struct Part {
    layout: Layout,
    /// The bytes at its start that matter.
    used: usize,
    copy: Option<Memory>,
}

impl Part {
    fn of(memory: &Memory, used: usize) -> Self {
        Self { layout: memory.layout(), used, copy: None }
    }

    /// Needs a stream that is ordered to read `memory`, whose used bytes are as at the checkpoint.
    unsafe fn save(&mut self, memory: &Memory, stream: &Stream) -> Result<()> {
        if self.copy.is_none() && self.used > 0 {
            // SAFETY: the stream is ordered.
            self.copy = Some(unsafe { memory.cloned_start(stream, self.used) }?);
        }
        Ok(())
    }

    /// An allocation like that at the checkpoint, unless `memory` is one.
    fn replacement(&self, memory: &Memory, stream: &Stream) -> Result<Option<Memory>> {
        (memory.layout() != self.layout).then(|| Memory::zeroed(self.layout, stream)).transpose()
    }

    /// Needs a stream that is ordered to write `memory`.
    unsafe fn restore(&self, memory: &Memory, stream: &Stream) -> Result<()> {
        // SAFETY: the stream is ordered, and so comes after the write for which the copy was made.
        self.copy
            .as_ref()
            .map_or(Ok(()), |copy| unsafe { memory.copy(stream, 0, copy, 0..self.used) })
    }
}

impl Undo {
    fn is_of(&self, checkpoint: &Checkpoint) -> bool {
        self.checkpoint.as_ptr() == Arc::as_ptr(&checkpoint.0)
    }
}

impl Storage {
    /// Starts to keep what it takes to go back to now. It neither waits nor copies.
    pub(crate) fn join(&mut self, checkpoint: &Checkpoint, place: usize) {
        self.forget_old_checkpoints();
        let (known_header, is_index_zero) = (self.unnoted_header(), self.is_index_known_zero());
        let undo = Undo {
            checkpoint: Arc::downgrade(&checkpoint.0),
            place,
            uses: self.uses_mut().count,
            known_header,
            header: Part::of(
                &self.header,
                if known_header.is_some() { 0 } else { self.header.bytes() },
            ),
            index: Part::of(&self.index, if is_index_zero { 0 } else { self.index.bytes() }),
            items: Part::of(&self.items, self.kind.used_bytes(self, known_header)),
            capacity: self.capacity,
            extent: self.extent,
            sure_len: self.sure_len,
            is_index_zero,
            is_written: false,
            has_shrunk: false,
            is_forfeit: false,
        };
        self.undos.push(undo);
    }

    /// The number under which it joined `checkpoint`, if it did.
    pub(crate) fn place_in(&self, checkpoint: &Checkpoint) -> Option<usize> {
        self.undos.iter().find(|undo| undo.is_of(checkpoint)).map(|undo| undo.place)
    }

    /// The greatest need of those `faults` that may be its own overflows since `checkpoint`. The containers that
    /// one line has made share a label, and only their capacities tell them apart.
    pub(crate) fn need_among(&self, faults: &[Mark], checkpoint: &Checkpoint) -> Option<u64> {
        let then = self.undos.iter().find(|undo| undo.is_of(checkpoint))?.capacity;
        let capacities = then.min(self.capacity) as u64..=then.max(self.capacity) as u64;
        let own = faults
            .iter()
            .filter(|fault| (fault.kind, fault.origin) == (Mark::OVERFLOW, self.label));
        own.filter(|fault| capacities.contains(&fault.limit)).map(|fault| fault.value).max()
    }

    /// Drops what was saved for checkpoints that no longer live.
    pub(crate) fn forget_old_checkpoints(&mut self) {
        self.undos.retain(|undo| undo.checkpoint.strong_count() > 0);
    }

    /// Notes that all the contents are about to be replaced. If nothing has used them since a checkpoint,
    /// work that is done again from there will not either, and they are not saved.
    pub(crate) fn forfeit(&mut self) {
        let (header, uses) = (self.header.address(), self.uses_mut().count);
        tape::with(|tape| tape.usage(header).map(|usage| usage.is_forfeit |= usage.uses == 0));
        for undo in self.undos.iter_mut().filter(|undo| !undo.is_written && undo.uses == uses) {
            // Zeros are an empty container of any kind.
            (undo.known_header, undo.is_index_zero, undo.sure_len) =
                (Some(Header::default()), true, 0);
            (undo.header.used, undo.index.used, undo.items.used) = (0, 0, 0);
            undo.is_forfeit = true;
        }
    }

    /// Saves what a write of this `reach` could change. Needs `stream` to be ordered for that write.
    pub(super) unsafe fn save(&mut self, stream: &Stream, reach: Reach) -> Result<()> {
        self.forget_old_checkpoints();
        for undo in &mut self.undos {
            let covered = if undo.has_shrunk { Reach::Everything } else { reach };
            // SAFETY: the stream is ordered, and each earlier write has saved the parts that it reached.
            unsafe {
                undo.header.save(&self.header, stream)?;
                if covered >= Reach::Index {
                    undo.index.save(&self.index, stream)?;
                }
                if covered == Reach::Everything {
                    undo.items.save(&self.items, stream)?;
                }
            }
            undo.is_written = true;
            undo.has_shrunk |= reach == Reach::Taking;
        }
        Ok(())
    }

    /// Goes back to `checkpoint`, and leaves it. Tells whether that has brought the contents back: if they
    /// were forfeit it is left empty, and if it never joined it is left as it is.
    pub(crate) fn go_back(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        let Some(position) = self.undos.iter().position(|undo| undo.is_of(checkpoint)) else {
            return Ok(false);
        };
        let undo = self.undos.remove(position);
        if !undo.is_written {
            return Ok(true);
        }
        // For any earlier checkpoint this changes only what the writes since have saved.
        let (stream, earlier) = (self.stream_to_read(), mem::take(&mut self.undos));
        let restored = self.write_on(&stream).and_then(|()| self.restore(&undo, &stream));
        self.undos = earlier;
        restored.map(|()| !undo.is_forfeit)
    }

    fn restore(&mut self, undo: &Undo, stream: &Stream) -> Result<()> {
        let (index, items) = (
            undo.index.replacement(&self.index, stream)?,
            undo.items.replacement(&self.items, stream)?,
        );
        index.into_iter().for_each(|index| self.index = index);
        items.into_iter().for_each(|items| self.items = items);
        (self.capacity, self.extent) = (undo.capacity, undo.extent);
        (self.upkeep.is_padded, self.upkeep.needs_sweep) = (false, !undo.is_index_zero);
        // SAFETY: the stream is ordered. What was not saved has not changed, or does not matter.
        unsafe {
            undo.items.restore(&self.items, stream)?;
            undo.index.restore(&self.index, stream)?;
            undo.header.restore(&self.header, stream)?;
            if undo.is_index_zero {
                self.index.fill(stream, 0..self.index.bytes(), 0)?;
            }
            undo.known_header.map_or(Ok(()), |header| self.set_header(header))?;
        }
        (self.is_index_zero, self.sure_len) = (undo.is_index_zero, undo.sure_len);
        Ok(())
    }

    /// Makes it an error to use contents that [`go_back`](Self::go_back) could not bring back.
    pub(crate) fn mark_undone(&mut self) -> Result<()> {
        let mark = Mark { kind: Mark::UNDONE, origin: self.label, ..Mark::default() };
        // SAFETY: only the mark changes.
        unsafe { self.set_header(Header { mark, ..self.header()? }) }
    }
}
