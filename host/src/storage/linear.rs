//! Growing the storage whose header counts one array of items.

use warpvec_gpu::__private::{Header, stored_len};

use super::{Kind, Memory, Storage, array};
use crate::Result;

/// Storage whose header counts one array of items, under the name of the type that wraps it.
pub(crate) struct Linear(pub &'static str);

impl Kind for Linear {
    fn name(&self) -> &'static str {
        self.0
    }

    fn used_bytes(&self, storage: &Storage, header: Option<Header>) -> usize {
        let len = header.filter(|header| !header.is_cut());
        len.map_or(storage.capacity, |header| stored_len(&header, storage.capacity))
            * storage.item.size()
    }

    fn grow(&self, storage: &mut Storage, need: usize) -> Result<()> {
        // The margin bounds the retries when each one raises the need a little.
        enlarge(storage, need.max(storage.capacity + storage.capacity / 4))
    }
}

/// Makes room for `additional` more items in storage whose header counts them.
pub(crate) fn reserve(storage: &mut Storage, additional: usize) -> Result<()> {
    let need = storage.checked_len()?.saturating_add(additional);
    if need > storage.capacity {
        storage.kind().grow(storage, need)?;
    }
    Ok(())
}

/// Gives storage whose header counts its items, and that has no fault, a greater `capacity`.
pub(crate) fn enlarge(storage: &mut Storage, capacity: usize) -> Result<()> {
    let header = storage.header()?;
    let len = stored_len(&header, storage.capacity);
    if header.need > len as u64 {
        // What a lossy container refused would otherwise count as items in the new room.
        // SAFETY: that many are stored.
        unsafe { storage.set_header(Header { need: len as u64, aside: 0, ..header }) }?;
    }
    reallocate(storage, len, capacity)
}

/// Moves the first `len` items to an allocation for `capacity`.
pub(crate) fn reallocate(storage: &mut Storage, len: usize, capacity: usize) -> Result<()> {
    let stream = storage.stream_to_write()?;
    let items = Memory::zeroed(array(storage.item, capacity)?, &stream)?;
    // SAFETY: the stream is ordered for the storage, and the allocation is new.
    unsafe { items.copy(&stream, 0, &storage.items, 0..len * storage.item.size()) }?;
    (storage.items, storage.capacity) = (items, capacity);
    Ok(())
}
