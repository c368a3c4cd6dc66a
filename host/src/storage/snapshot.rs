//! Saving what a launch may change, to undo it.

use std::alloc::Layout;

use warpvec_gpu::__private::Header;

use super::{Memory, Storage, array};
use crate::Result;

/// How much of a container a view can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It appends, and the header holds the length.
    Header,
    /// It appends, and the index holds the lengths.
    Index,
    Everything,
}

pub(crate) struct Snapshot {
    header: Header,
    index: Option<Memory>,
    items: Option<Memory>,
}

impl Storage {
    pub(crate) fn save(&mut self, reach: Reach) -> Result<Snapshot> {
        let stream = self.stream_to_write()?;
        let copy = |memory: &Memory| -> Result<Memory> {
            let copy = Memory::zeroed(array(Layout::new::<u8>(), memory.bytes())?, &stream)?;
            // SAFETY: the stream is ordered for the storage, and the copy is new.
            unsafe { copy.copy(&stream, 0, memory, 0..memory.bytes()) }?;
            Ok(copy)
        };
        Ok(Snapshot {
            header: self.header()?,
            index: (reach >= Reach::Index).then(|| copy(&self.index)).transpose()?,
            items: (reach == Reach::Everything).then(|| copy(&self.items)).transpose()?,
        })
    }

    /// Needs a snapshot of this storage, which only a view of that reach has changed since.
    pub(crate) unsafe fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let stream = self.stream_to_write()?;
        self.is_padded = false;
        // SAFETY: the stream is ordered after the saving, and these are the contents it had.
        unsafe {
            for (memory, saved) in [(&self.index, &snapshot.index), (&self.items, &snapshot.items)]
            {
                if let Some(saved) = saved {
                    memory.copy(&stream, 0, saved, 0..saved.bytes())?;
                }
            }
            self.set_header(snapshot.header)
        }
    }
}
