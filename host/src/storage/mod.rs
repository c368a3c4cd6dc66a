//! What every container is made of: a header, an index and items, and the streams that use them.

mod fault;
mod linear;
mod memory;
mod methods;
mod replays;
mod undo;

use std::alloc::Layout;
use std::mem::offset_of;
use std::ops::Range;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpvec_gpu::__private::{Header, Input, LOSSY, Mark, RawStorage, stored_len};

pub use fault::PendingCheck;
pub(crate) use linear::{Linear, enlarge, reallocate, reserve};
pub(crate) use memory::{Memory, array, item_layout};
pub(crate) use methods::{container_methods, lossy_method, raw_methods};
pub(crate) use replays::Look;
use replays::Witnesses;
pub(crate) use undo::Checkpoint;
use undo::Undo;

use crate::label::{self, Name};
pub use crate::tape::Reach;

/// The bytes of a header that hold its need.
const NEED: Range<usize> = offset_of!(Header, need)..offset_of!(Header, need) + size_of::<u64>();

use crate::map::Upkeep;
use crate::{Device, Error, Result, Stream, lock, tape};

/// What differs between kinds of container, in terms of bytes.
pub(crate) trait Kind: Sync {
    /// The host's type.
    fn name(&self) -> &'static str;

    /// What to grow to, for a launch that has overflowed with this `need`.
    fn wanted(&self, _storage: &Storage, need: usize) -> Result<usize> {
        Ok(need)
    }

    /// The bytes at the start of the items that hold all the contents, by a header that may be unknown.
    fn used_bytes(&self, storage: &Storage, _: Option<Header>) -> usize {
        storage.items.bytes()
    }

    /// Makes room for a launch that needed `need`, and keeps the contents. If it fails, it changes
    /// nothing. Kinds that cannot overflow keep this default.
    fn grow(&self, _storage: &mut Storage, _need: usize) -> Result<()> {
        unreachable!("a {} cannot overflow", self.name())
    }

    /// Makes the contents valid after a launch that failed part way, and returns the header to go
    /// with them. By default, all that was below the old length is.
    fn recover(&self, _storage: &mut Storage, before: Header) -> Result<Header> {
        Ok(before)
    }

    /// The items or keys that are stored, if the header counts them.
    fn len(&self, storage: &Storage, header: &Header) -> usize {
        stored_len(header, storage.capacity)
    }

    /// The size of any hash table that a launch over so many `items` searches.
    fn probed_bytes(&self, _storage: &Storage, _items: Option<usize>) -> usize {
        0
    }

    /// The row that asked for the most, if the kind has rows.
    fn fullest_row(&self, _storage: &Storage) -> Result<Option<usize>> {
        Ok(None)
    }
}

/// The work that is queued on a container.
struct Uses {
    /// The stream of the last write, where the host's own operations go.
    writer: Stream,
    /// Other streams that have read since, each already ordered after that write.
    readers: Vec<Stream>,
    /// The header as that write leaves it, if the host has seen it.
    header: Option<Header>,
    /// Rises each time that the host or a launch may have looked at the contents, or changed them.
    count: u64,
    /// The recordings that read it, and rely on its staying as it is.
    witnesses: Witnesses,
    /// Another library's capture that was open, on another stream, at the last write.
    missed_capture: Option<u64>,
}

impl Uses {
    fn new(writer: Stream, header: Option<Header>) -> Mutex<Self> {
        let (readers, witnesses) = (Vec::new(), Witnesses::default());
        Mutex::new(Self { writer, readers, header, count: 0, witnesses, missed_capture: None })
    }
}

/// A container's memory. The device crate documents what each kind keeps where.
pub struct Storage {
    kind: &'static dyn Kind,
    label: u64,
    uses: Mutex<Uses>,
    header: Memory,
    pub(crate) index: Memory,
    pub(crate) items: Memory,
    pub(crate) item: Layout,
    pub(crate) capacity: usize,
    pub(crate) extent: usize,
    /// Set by a kind that has zeroed the index, until the next write.
    pub(crate) is_index_zero: bool,
    /// Only a hash table has any.
    pub(crate) upkeep: Upkeep,
    /// The last length that the host saw. A failed launch on the GPU leaves no later one that is true.
    pub(crate) sure_len: usize,
    /// Whether the user's own launches can write it, so that nothing stays known.
    is_exposed: bool,
    /// Whether another library's graph can, so that nothing stays known of a table either.
    is_captured: bool,
    /// One for each checkpoint that it has joined.
    undos: Vec<Undo>,
}

impl Storage {
    /// Storage with no capacity, which its kind then gives an index and items.
    #[track_caller]
    pub(crate) fn new(kind: &'static dyn Kind, item: Layout, stream: &Stream) -> Result<Self> {
        Ok(Self {
            kind,
            label: Name::Made(kind.name(), Location::caller()).label(),
            uses: Uses::new(stream.clone(), Some(Header::default())),
            header: Memory::zeroed(Layout::new::<Header>(), stream)?,
            index: Memory::zeroed(Layout::new::<()>(), stream)?,
            items: Memory::zeroed(array(item, 0)?, stream)?,
            item,
            capacity: 0,
            extent: 0,
            is_index_zero: false,
            upkeep: Upkeep::default(),
            sure_len: 0,
            is_exposed: false,
            is_captured: false,
            undos: Vec::new(),
        })
    }

    /// A copy on any device, under the same label, made through the host.
    pub(crate) fn copied_to(&self, device: &Device) -> Result<Self> {
        let (from, to) = (self.stream_to_read(), device.stream());
        let mut copy = Self::new(self.kind, self.item, to)?;
        (copy.label, copy.capacity, copy.extent) = (self.label, self.capacity, self.extent);
        // SAFETY: the stream is the last writer's, and the header is as true of the copy.
        unsafe {
            (copy.index, copy.items) =
                (self.index.copied(&from, to)?, self.items.copied(&from, to)?);
            copy.set_header(self.header()?)?;
        }
        Ok(copy)
    }

    /// A copy on the same device, under the same label. It does not wait.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        let stream = self.stream_to_read();
        // SAFETY: the stream is the last writer's.
        let [header, index, items] = [&self.header, &self.index, &self.items]
            .map(|memory| unsafe { memory.cloned(&stream) });
        Ok(Self {
            uses: Uses::new(stream, self.known_header()),
            header: header?,
            index: index?,
            items: items?,
            is_index_zero: self.is_index_known_zero(),
            upkeep: self.upkeep.clone(),
            is_exposed: false,
            is_captured: false,
            undos: Vec::new(),
            ..*self
        })
    }

    pub(crate) fn kind(&self) -> &'static dyn Kind {
        self.kind
    }

    pub(crate) fn rename(&mut self, name: &'static str) {
        self.label = Name::Given(self.kind.name(), name).label() | self.label & LOSSY;
    }

    pub(crate) fn make_lossy(&mut self) {
        self.label |= LOSSY;
    }

    /// The mark of an overflow of this container, with no figures.
    pub(crate) fn any_overflow(&self) -> Mark {
        Mark { kind: Mark::OVERFLOW, origin: self.label, ..Mark::default() }
    }

    pub(crate) fn is_lossy(&self) -> bool {
        self.label & LOSSY != 0
    }

    pub(crate) fn describe(&self) -> String {
        label::describe(self.label)
    }

    pub(crate) fn device(&self) -> Device {
        lock(&self.uses).writer.device()
    }

    pub(crate) fn raw(&self) -> RawStorage {
        RawStorage {
            header: self.header.address() as *mut Header,
            index: self.index.address() as *mut u8,
            items: self.items.address() as *mut u8,
            capacity: self.capacity,
            extent: self.extent,
            label: self.label,
        }
    }

    /// The storage as what a launch over `items` reads, if it is a vector that has as many.
    pub(crate) fn as_input(&self, items: Option<usize>) -> Option<Input> {
        let len = self.known_header().map_or(self.capacity, |header| header.need as usize);
        let most_items = len.min(self.capacity);
        (self.extent == 0 && items == Some(most_items)).then(|| Input {
            address: self.items.address(),
            item_bytes: self.item.size(),
            most_items,
        })
    }

    /// Orders `stream` after the last write.
    pub(crate) fn read_on(&self, stream: &Stream) -> Result<()> {
        let mut uses = self.note_read();
        stream.queue().capture()?.inspect(|capture| capture.hold(self.held()));
        if uses.writer != *stream && !uses.readers.contains(stream) {
            check_device(self.label, &uses.writer, stream)?;
            stream.queue().follow(uses.writer.queue())?;
            // A long-lived input must not keep every stream that ever read it. One that only this
            // list holds waits for its work when it is dropped.
            uses.readers.retain(|reader| !reader.is_last_handle());
            uses.readers.push(stream.clone());
        }
        Ok(())
    }

    /// Orders `stream` after every use so far.
    pub(crate) fn write_on(&mut self, stream: &Stream) -> Result<()> {
        self.write_within(stream, Reach::Everything)
    }

    /// As [`write_on`](Self::write_on), for work that changes no more than `reach`.
    pub(crate) fn write_within(&mut self, stream: &Stream, reach: Reach) -> Result<()> {
        self.order_for_write(stream, reach)?;
        self.is_index_zero = false;
        if self.is_captured {
            self.upkeep.forget();
        }
        if let Some(header) = self.uses_mut().header.take().filter(|seen| !seen.is_cut()) {
            self.sure_len = stored_len(&header, self.capacity);
        }
        Ok(())
    }

    /// Whether it is known, without a wait, to have neither a fault nor a doubt to pass on.
    pub(crate) fn is_known_whole(&mut self) -> bool {
        self.unnoted_header()
            .is_some_and(|seen| seen.doubt == 0 && seen.fault(self.capacity, self.label).is_none())
    }

    /// Whether the index is all zeros, so that there is nothing in it to save or to move.
    pub(crate) fn is_index_known_zero(&self) -> bool {
        self.is_index_zero && !self.is_exposed
    }

    fn note_read(&self) -> MutexGuard<'_, Uses> {
        let mut uses = lock(&self.uses);
        uses.count += 1;
        self.note_use(&mut uses.witnesses);
        uses
    }

    fn uses_mut(&mut self) -> &mut Uses {
        self.uses.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn order_for_write(&mut self, stream: &Stream, reach: Reach) -> Result<()> {
        check_device(self.label, &self.uses_mut().writer, stream)?;
        self.note_write(stream, reach)?;
        let uses = self.uses_mut();
        for other in uses.readers.iter().chain([&uses.writer]).filter(|&other| other != stream) {
            stream.queue().follow(other.queue())?;
        }
        uses.readers.clear();
        if uses.writer != *stream {
            uses.writer = stream.clone();
        }
        // SAFETY: the stream is now ordered.
        tape::aside(|| unsafe { self.save(stream, reach) })
    }

    /// As `write_on`, for work that the library does not see.
    pub(crate) fn expose_on(&mut self, stream: &Stream) -> Result<()> {
        self.write_on(stream)?;
        self.is_exposed = true;
        Ok(())
    }

    /// As [`raw`](Self::raw), for the user. Work on any stream may then reach the memory until it is dropped.
    pub(crate) fn escape(&self) -> RawStorage {
        [&self.header, &self.index, &self.items].into_iter().for_each(Memory::escape);
        self.raw()
    }

    /// A stream on which the host may read.
    pub(crate) fn stream_to_read(&self) -> Stream {
        self.note_read().writer.clone()
    }

    /// A stream on which the host may write, though not the header.
    pub(crate) fn stream_to_write(&mut self) -> Result<Stream> {
        let stream = self.stream_to_read();
        self.order_for_write(&stream, Reach::Everything)?;
        Ok(stream)
    }

    /// The header, if that takes no wait.
    pub(crate) fn known_header(&self) -> Option<Header> {
        // Work that another library captures will run with whatever the container holds then.
        let uses = self.note_read();
        uses.header.filter(|_| !self.is_exposed && uses.writer.backend().open_capture().is_none())
    }

    /// The same, for the library's own accounts.
    fn unnoted_header(&mut self) -> Option<Header> {
        let (is_exposed, uses) = (self.is_exposed, self.uses_mut());
        uses.header.filter(|_| !is_exposed && uses.writer.backend().open_capture().is_none())
    }

    pub(crate) fn header(&self) -> Result<Header> {
        if let Some(header) = self.known_header() {
            return Ok(header);
        }
        // SAFETY: the stream is the last writer's, and any bits are a header.
        let header = unsafe { self.header.download(&self.stream_to_read(), 0..1) }?[0];
        lock(&self.uses).header = Some(header);
        Ok(header)
    }

    /// The header that a failed launch goes back to. A recording takes no note of this.
    pub(crate) fn header_aside(&self) -> Result<Header> {
        let count = lock(&self.uses).count;
        tape::aside(|| self.header()).inspect(|_| lock(&self.uses).count = count)
    }

    /// Needs a header that is true of the contents.
    pub(crate) unsafe fn set_header(&mut self, header: Header) -> Result<()> {
        let stream = self.uses_mut().writer.clone();
        self.write_on(&stream)?;
        // SAFETY: the stream is ordered. A fill does not wait, as an upload would.
        unsafe {
            if header == Header::default() {
                self.header.fill(&stream, 0..size_of::<Header>(), 0)?;
            } else {
                self.header.upload(&stream, 0, &[header])?;
            }
        }
        self.uses_mut().header = Some(header);
        Ok(())
    }

    /// Gives the storage a clean header. Needs `len` to be true of the contents.
    pub(crate) unsafe fn set_len(&mut self, len: usize) -> Result<()> {
        // SAFETY: the contents have that many written items.
        unsafe { self.set_header(Header { need: len as u64, ..Header::default() }) }
    }

    /// As [`set_len`](Self::set_len), with no wait: it fills each byte that is not zero. Needs a
    /// storage that has been cleared, and that no kernel has had since.
    pub(crate) unsafe fn set_len_later(&mut self, len: usize) -> Result<()> {
        let stream = self.stream_to_read();
        self.uses_mut().header = None;
        for (at, byte) in len.to_ne_bytes().into_iter().enumerate().filter(|&(_, byte)| byte != 0) {
            // SAFETY: the clearing ordered the stream, and no part of `len` exceeds it.
            unsafe { self.header.fill(&stream, at..at + 1, byte) }?;
        }
        self.uses_mut().header = Some(Header { need: len as u64, ..Header::default() });
        Ok(())
    }

    /// Orders `stream` to write the storage, and removes all but the `need` from its header, with no wait.
    /// A cell is then whole.
    pub(crate) fn forget_fault(&mut self, stream: &Stream) -> Result<()> {
        self.write_on(stream)?;
        // SAFETY: the stream is ordered.
        unsafe { self.header.fill(stream, offset_of!(Header, aside)..size_of::<Header>(), 0) }
    }

    /// Empties and marks a vector whose items the operation `name` has left half made.
    pub(crate) fn abandon(&mut self, name: &'static str) -> Result<()> {
        // SAFETY: no items is true of any contents.
        unsafe { self.set_len(0) }?;
        self.recover(Header::default(), name)
    }

    /// Copies the header's `need` to its `aside`, on a stream that is ordered to write.
    pub(crate) unsafe fn set_need_aside(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the stream is ordered to write the header, whose two words do not overlap.
        unsafe { self.header.copy(stream, offset_of!(Header, aside), &self.header, NEED) }
    }

    /// The header of a container that has no fault.
    pub(crate) fn checked_header(&self) -> Result<Header> {
        let header = self.header()?;
        let stream = self.stream_to_read();
        let mut verdict =
            fault::verdict(&header, self.capacity, self.label, stream.queue().untold());
        if let Err(Error::Overflow { row, read: None, .. }) = &mut verdict
            && header.need > self.capacity as u64
        {
            *row = self.kind.fullest_row(self)?;
        }
        verdict.map(|()| header)
    }

    /// The items or keys of a container that has no fault, and whose header counts them.
    pub(crate) fn checked_len(&self) -> Result<usize> {
        Ok(self.kind.len(self, &self.checked_header()?))
    }

    /// Checks a container that has rows for a fault, and that `row` is one of them.
    pub(crate) fn check_row(&self, row: usize) -> Result<()> {
        self.checked_header()?;
        if row >= self.extent {
            return Err(self.out_of_range(row, row.saturating_add(1), self.extent));
        }
        Ok(())
    }

    pub(crate) fn check_later(&self) -> Result<PendingCheck> {
        tape::refuse("check a container")?;
        let stream = self.stream_to_read();
        // SAFETY: the stream is the last writer's.
        let header = unsafe { stream.queue().download_later(self.header.address()) }?;
        let untold = Arc::clone(stream.queue().untold());
        Ok(PendingCheck { header, capacity: self.capacity, label: self.label, untold })
    }

    /// Makes the contents valid, and marks them, after `kernel` failed part way through writing them.
    pub(crate) fn recover(&mut self, before: Header, kernel: &'static str) -> Result<()> {
        let Header { mut mark, .. } = self.header_aside()?;
        if mark.kind == 0 {
            let origin = Name::Kernel(kernel).label();
            mark = Mark { kind: Mark::KERNEL_FAILED, origin, ..Mark::default() };
        }
        let header = Header { mark, ..self.kind.recover(self, before)? };
        // SAFETY: the kind has made the header true.
        unsafe { self.set_header(header) }
    }

    /// Checks that a range to read, or to write, lies within the container's `len` items.
    pub(crate) fn check_range(
        &self,
        Range { start, end }: Range<usize>,
        len: usize,
        is_write: bool,
    ) -> Result<()> {
        if start > end || end > len {
            return Err(Error::OutOfRange {
                container: self.describe(),
                start,
                end,
                len,
                is_write,
            });
        }
        Ok(())
    }

    pub(crate) fn out_of_range(&self, start: usize, end: usize, len: usize) -> Error {
        Error::OutOfRange { container: self.describe(), start, end, len, is_write: false }
    }
}

/// Refuses `stream` for the container with this label, unless it is of the device of its `writer`.
fn check_device(label: u64, writer: &Stream, stream: &Stream) -> Result<()> {
    let (own, other) = (writer.backend().traits(), stream.backend().traits());
    if own.identity == other.identity {
        return Ok(());
    }
    let used_on = if own.name == other.name {
        format!("another context of {}", other.name)
    } else {
        other.name.clone()
    };
    Err(Error::WrongDevice { what: label::describe(label), belongs_to: own.name.clone(), used_on })
}
