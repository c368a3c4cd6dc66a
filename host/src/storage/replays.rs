//! A container's part in work that will be done again without the host: a recording, or another library's graph.

use std::sync::{Arc, Mutex, Weak};

use warpvec_gpu::__private::RawStorage;

use super::{Reach, Storage};
use crate::backend::{Address, Held};
use crate::tape::{self, Staleness, Tape, Usage};
use crate::{Error, Result, Stream, lock};

/// The recordings that must hear of a write to a container, or of its drop, before that is queued.
#[derive(Default)]
pub(super) struct Witnesses(Vec<Weak<Mutex<bool>>>);

impl Witnesses {
    fn add(&mut self, new: &Staleness) {
        self.0.retain(|old| old.strong_count() > 0 && old.as_ptr() != Arc::as_ptr(new));
        self.0.push(Arc::downgrade(new));
    }

    fn tell(&mut self) {
        self.0
            .drain(..)
            .filter_map(|each| each.upgrade())
            .for_each(|is_stale| *lock(&is_stale) = true);
    }
}

impl Drop for Witnesses {
    fn drop(&mut self) {
        self.tell();
    }
}

/// All that the host goes by as it queues work on a container, but for its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Look {
    pub frame: Frame,
    is_index_zero: bool,
    is_padded: bool,
    needs_sweep: bool,
    is_captured: bool,
}

/// A container as a kernel receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    allocations: [Address; 3],
    capacity: usize,
    extent: usize,
    label: u64,
}

impl Frame {
    pub fn raw(&self) -> RawStorage {
        let Self { allocations: [header, index, items], capacity, extent, label } = *self;
        RawStorage {
            header: header as _,
            index: index as _,
            items: items as _,
            capacity,
            extent,
            label,
        }
    }
}

impl Storage {
    pub(super) fn held(&self) -> impl Iterator<Item = Held> {
        [&self.header, &self.index, &self.items].into_iter().filter_map(|memory| memory.held())
    }

    pub(crate) fn frame(&self) -> Frame {
        let allocations = [&self.header, &self.index, &self.items].map(|memory| memory.address());
        Frame { allocations, capacity: self.capacity, extent: self.extent, label: self.label }
    }

    pub(crate) fn look(&self) -> Look {
        Look {
            frame: self.frame(),
            is_index_zero: self.is_index_known_zero(),
            is_padded: self.upkeep.is_padded,
            needs_sweep: self.upkeep.needs_sweep,
            is_captured: self.is_captured,
        }
    }

    /// Takes on what the host knew after the same work before. Needs that to have had the same [`Frame`].
    pub(crate) fn assume(&mut self, look: &Look) {
        (self.is_index_zero, self.upkeep.is_padded, self.upkeep.needs_sweep) =
            (look.is_index_zero, look.is_padded, look.needs_sweep);
    }

    /// Makes it part of the state of a tape, whose work must then be right for any contents. It returns the count
    /// of its uses so far.
    pub(crate) fn enter(&mut self, tape: &mut Tape) -> u64 {
        tape.admit(self.frame().allocations);
        self.uses_mut().header = None;
        self.use_count()
    }

    pub(crate) fn use_count(&mut self) -> u64 {
        self.uses_mut().count
    }

    /// Orders `stream` for work that uses it as a tape has noted.
    pub(crate) fn prepare_for(&mut self, usage: Usage, stream: &Stream) -> Result<()> {
        if usage.is_forfeit {
            self.forfeit();
        }
        match usage.reach {
            Some(reach) => self.write_within(stream, reach),
            None if usage.uses > 0 => self.read_on(stream),
            None => Ok(()),
        }
    }

    /// Tells any tape of this thread that the container is used.
    pub(super) fn note_use(&self, witnesses: &mut Witnesses) {
        let header = self.header.address();
        tape::with(|tape| {
            if let Some(usage) = tape.usage(header) {
                usage.uses += 1;
            } else if !tape.owns(header) {
                witnesses.add(&tape.staleness);
            }
        });
    }

    /// Comes before each write on `stream`. It refuses one that could not be done again.
    pub(super) fn note_write(&mut self, stream: &Stream, reach: Reach) -> Result<()> {
        let header = self.header.address();
        if tape::with(|tape| tape.owns(header)) == Some(false) {
            return Err(Error::NotRecordable {
                action: format!("write {}", self.describe()),
                reason: "it is neither part of the state nor made by the work; add it to the state",
            });
        }
        let open = stream.backend().open_capture();
        let capture = if open.is_some() { stream.queue().capture()? } else { None };
        if let Some(capture) = &capture {
            if self.uses_mut().missed_capture == Some(capture.number) {
                return Err(Error::NotRecordable {
                    action: format!("write {}", self.describe()),
                    reason: "it was made, cleared or written on another stream during the capture, which the graph \
                             would leave out; make it on the device of the stream that is captured",
                });
            }
            capture.hold(self.held());
            (self.is_exposed, self.is_captured) = (true, true);
        }

        tape::with(|tape| tape.usage(header).map(|usage| usage.note_write(reach)));
        let uses = self.uses_mut();
        uses.missed_capture = open.filter(|_| capture.is_none());
        uses.count += 1;
        uses.witnesses.tell();
        Ok(())
    }
}
