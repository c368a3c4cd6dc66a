//! The hash table behind maps and multimaps, and the work on it that is the same for all types.

use std::alloc::Layout;
use std::mem::offset_of;

use warpvec_gpu::__private::{
    BUCKET_SLOTS, Census, EntryForm, FillMap, Form, Header, RawStorage, Rehash, Sketch, Sweep,
};

use crate::storage::{Kind, Memory, Storage};
use crate::{Code, Device, Error, Kernels, Result, Shape, Stream, over};

/// What the host knows of a table.
#[derive(Clone, Default)]
pub(crate) struct Upkeep {
    /// The kernels that last wrote it. They bring the library's own, for the methods that take none.
    pub kernels: Option<Kernels>,
    /// Whether the free slots are known to hold what an aggregate starts from.
    pub is_padded: bool,
    /// Whether keys may have been removed since the last sweep.
    pub needs_sweep: bool,
}

impl Upkeep {
    /// Assumes the worst, after writes that the host has not seen.
    pub fn forget(&mut self) {
        (self.is_padded, self.needs_sweep) = (false, true);
    }
}

/// The kind of a map whose table has this form.
pub(super) struct Hashed(pub Form);

impl Kind for Hashed {
    fn name(&self) -> &'static str {
        "DeviceMap"
    }

    fn probed_bytes(&self, storage: &Storage, items: Option<usize>) -> usize {
        probed_bytes(storage, items)
    }

    /// The need counts a refused key each time that it came, and may be far more than is wanted.
    fn wanted(&self, storage: &Storage, need: usize) -> Result<usize> {
        let header = &storage.header()?;
        if header.need <= storage.capacity as u64 {
            // It has been cleared since, and the sketch of what it refused with it.
            return Ok(need.min(4 * storage.capacity.max(1)));
        }
        const SKETCH: usize = offset_of!(Census, refused) / size_of::<Sketch>();
        const { assert!(offset_of!(Census, refused).is_multiple_of(size_of::<Sketch>())) };
        // SAFETY: the stream is the last writer's, and any bits are a sketch.
        let refused = unsafe {
            storage.index.download::<Sketch>(&storage.stream_to_read(), SKETCH..SKETCH + 1)
        }?;
        // Twice the estimate is too little about once in a million times, and costs one more try.
        let keys =
            self.len(storage, header).saturating_add(refused[0].estimate().saturating_mul(2));
        Ok(keys.min(need))
    }

    fn grow(&self, storage: &mut Storage, need: usize) -> Result<()> {
        rehash(storage, self.0, need.max(2 * storage.capacity))
    }

    fn len(&self, _: &Storage, header: &Header) -> usize {
        header.need.saturating_sub(header.not_stored()) as usize
    }

    /// A slot may have a key whose value was never written.
    fn recover(&self, storage: &mut Storage, _: Header) -> Result<Header> {
        clear(storage).map(|()| Header::default())
    }
}

/// An empty table for `capacity` keys, and its buckets.
pub(super) fn allocate(form: Form, capacity: usize, stream: &Stream) -> Result<(Memory, usize)> {
    let buckets = Form::buckets_for(capacity);
    let layout = form
        .table(buckets)
        .ok_or_else(|| Error::TooLarge { count: capacity as u128, unit: "keys".to_owned() })?;
    Ok((Memory::zeroed(layout, stream)?, buckets))
}

/// An empty map.
#[track_caller]
pub(super) fn new(kind: &'static Hashed, capacity: usize, device: &Device) -> Result<Storage> {
    let mut storage = Storage::new(kind, Layout::new::<()>(), device.stream())?;
    (storage.index, storage.extent) = allocate(kind.0, capacity, device.stream())?;
    (storage.capacity, storage.is_index_zero) = (capacity, true);
    Ok(storage)
}

/// A map of the first pair that has each key. The CPU builds it, since the pairs are there. A `MapIndexer`
/// goes on from `indexed`.
///
/// Needs `pairs` to be of the form `entry`, with the keys and values of `kind`.
#[track_caller]
pub(super) unsafe fn of_pairs<T>(
    kind: &'static Hashed,
    pairs: &[T],
    entry: EntryForm,
    indexed: usize,
    device: &Device,
) -> Result<Storage> {
    let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu())?;
    let mut built = new(kind, pairs.len(), &kernels.device())?;
    built.write_on(kernels.stream())?;
    let fill = FillMap {
        map: built.raw(),
        form: kind.0,
        pairs: pairs.as_ptr().cast(),
        len: pairs.len(),
        entry,
        indexed: indexed as u64,
    };
    // SAFETY: the map is new and has room, and the CPU reads the pairs where they are.
    unsafe { kernels.run(Shape::new(1, 1), fill) }?;
    built.copied_to(device)
}

/// The slots of a table, as the extent of a launch.
pub(super) fn slots(storage: &Storage) -> usize {
    (storage.extent + 1) * BUCKET_SLOTS
}

/// The size of a table, unless the launch is over its slots, and so goes through them in order.
pub(super) fn probed_bytes(storage: &Storage, items: Option<usize>) -> usize {
    if items == Some(slots(storage)) { 0 } else { storage.index.bytes() }
}

/// Removes all keys, and any fault.
pub(super) fn clear(storage: &mut Storage) -> Result<()> {
    storage.forfeit();
    let stream = storage.stream_to_write()?;
    (storage.upkeep.is_padded, storage.upkeep.needs_sweep) = (false, false);
    // SAFETY: the stream is ordered, and zeros are an empty table.
    unsafe {
        storage.index.fill(&stream, 0..storage.index.bytes(), 0)?;
        storage.set_len(0)?;
    }
    storage.is_index_zero = true;
    Ok(())
}

/// Kernels that can work on a table where it is, on its last writer's stream.
///
/// There are none for a table on a GPU that only the host, or launches by other means, have written.
pub(super) fn kernels_for(storage: &Storage) -> Result<Option<Kernels>> {
    let stream = storage.stream_to_read();
    match &storage.upkeep.kernels {
        Some(kernels) => kernels.on(&stream).map(Some),
        None => Ok(Kernels::load_in(Code::CPU_ONLY, &stream.device()).ok()),
    }
}

/// Calls `work` with the table and kernels for it, or failing those with a copy on the CPU and its kernels.
pub(super) fn with_kernels<R>(
    storage: &Storage,
    work: impl FnOnce(&Kernels, &Storage) -> Result<R>,
) -> Result<R> {
    match kernels_for(storage)? {
        Some(kernels) => work(&kernels, storage),
        None => with_kernels(&storage.copied_to(&Device::cpu())?, work),
    }
}

/// Moves the entries of a map that has no fault to a table for `capacity`, which is not fewer. If it fails, it
/// changes nothing.
pub(super) fn rehash(storage: &mut Storage, form: Form, capacity: usize) -> Result<()> {
    let (stream, header, is_blank) =
        (storage.stream_to_write()?, storage.header()?, storage.is_index_known_zero());
    let (table, buckets) = if is_blank {
        allocate(form, capacity, &stream)?
    } else {
        with_kernels(storage, |kernels, from| {
            let (table, extent) = allocate(form, capacity, kernels.stream())?;
            let to = RawStorage { index: table.address() as *mut u8, extent, ..from.raw() };
            // SAFETY: the stream is ordered for the old table, and the new one has room.
            unsafe {
                kernels.run(over(slots(from)), Rehash { from: from.raw(), to, form })?;
                Ok((table.moved(kernels.stream(), &stream)?, extent))
            }
        })?
    };
    if header.not_stored() > 0 {
        // What a lossy map refused would otherwise count against the new room.
        let need = storage.kind().len(storage, &header) as u64;
        // SAFETY: that many are stored.
        unsafe { storage.set_header(Header { need, aside: 0, ..header }) }?;
    }
    (storage.index, storage.extent, storage.capacity) = (table, buckets, capacity);
    (storage.upkeep.is_padded, storage.upkeep.needs_sweep) = (false, false);
    Ok(())
}

/// Queues the removal of tombstones, if there may be any. Needs a stream that is ordered to write the map.
pub(super) unsafe fn sweep(storage: &mut Storage, form: Form, kernels: &Kernels) -> Result<()> {
    if storage.upkeep.needs_sweep {
        let sweep = Sweep { map: storage.raw(), form, is_closing: false };
        // SAFETY: nothing else reaches the map, and the closing launch has one thread.
        unsafe {
            kernels.run(over(storage.extent), sweep)?;
            kernels.run(Shape::new(1, 1), Sweep { is_closing: true, ..sweep })?;
        }
        storage.upkeep.needs_sweep = false;
    }
    Ok(())
}
