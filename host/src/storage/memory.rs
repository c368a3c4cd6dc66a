//! One allocation on a device.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::backend::{Address, Allocation, Backend, Held};
use crate::tape::{self, Op};
use crate::{Error, Result, Stream};

/// The layout of `count` items.
pub(crate) fn array(item: Layout, count: usize) -> Result<Layout> {
    let bytes = item
        .size()
        .checked_mul(count)
        .filter(|_| count <= warpvec_gpu::__private::MAX_NEED as usize / 2);
    bytes.and_then(|bytes| Layout::from_size_align(bytes, item.align()).ok()).ok_or_else(|| {
        Error::TooLarge { count: count as u128, unit: format!("items of {} bytes", item.size()) }
    })
}

/// The layout of an item, which CUDA's allocations must be aligned for.
pub(crate) const fn item_layout<T>() -> Layout {
    const { assert!(align_of::<T>() <= 256, "device memory is aligned to only 256 bytes") };
    Layout::new::<T>()
}

/// Bytes on a device.
///
/// The methods check their ranges. They are unsafe because they do not order streams: nothing on
/// another may write what they read, or reach what they write.
pub(crate) struct Memory {
    address: Address,
    layout: Layout,
    /// Missing if the memory is borrowed, or has no bytes. A graph that uses it shares this.
    owned: Option<Arc<Owned>>,
}

/// What to give back to a device.
struct Owned {
    backend: Arc<dyn Backend>,
    allocation: Allocation,
    /// Whether its address has been outside the library, so that work on any stream may use it.
    has_escaped: AtomicBool,
    /// Whether something else is to free it after all.
    is_given_up: AtomicBool,
}

impl Owned {
    fn new(allocation: Allocation, stream: &Stream) -> Arc<Self> {
        let backend = stream.backend().clone();
        Arc::new(Self { backend, allocation, has_escaped: false.into(), is_given_up: false.into() })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !*self.is_given_up.get_mut() {
            // SAFETY: it came from the back end, and only what held this could queue more work on it.
            unsafe { self.backend.free(self.allocation, *self.has_escaped.get_mut()) };
        }
    }
}

impl Memory {
    /// Memory that is zero for work on `stream`. If it is short, the stream gives up its scratch.
    pub fn zeroed(layout: Layout, stream: &Stream) -> Result<Self> {
        let memory = Self::new(layout, stream, true)?;
        if layout.size() > 0 {
            tape::note(stream, || Op::Fill { to: memory.address, byte: 0, bytes: layout.size() })?;
        }
        Ok(memory)
    }

    fn new(layout: Layout, stream: &Stream, is_zeroed: bool) -> Result<Self> {
        let allocate = || stream.backend().allocate(layout, stream.queue(), is_zeroed);
        let allocation = match (layout.size() > 0).then(allocate) {
            // SAFETY: no bytes need no allocation.
            None => return Ok(unsafe { Self::borrowed(0, layout) }),
            Some(Err(Error::OutOfMemory { .. })) if stream.drop_scratch() => allocate()?,
            Some(other) => other?,
        };
        let (address, owned) = (allocation.address, Some(Owned::new(allocation, stream)));
        let memory = Self { address, layout, owned };
        stream.queue().capture()?.inspect(|capture| capture.hold(memory.held()));
        tape::with(|tape| tape.made.extend(memory.held().map(|held| (address, held))));
        Ok(memory)
    }

    /// Needs memory of a device that outlives this.
    pub unsafe fn borrowed(address: Address, layout: Layout) -> Self {
        let address = if layout.size() > 0 { address } else { layout.align().max(16) };
        Self { address, layout, owned: None }
    }

    /// What keeps the memory allocated, if it is its own.
    pub fn held(&self) -> Option<Held> {
        self.owned.clone().map(|owned| owned as Held)
    }

    /// Notes that its address is going to the user.
    pub fn escape(&self) {
        // Whatever hands the memory to the thread that drops it orders this too.
        self.owned.iter().for_each(|owned| owned.has_escaped.store(true, Ordering::Relaxed));
    }

    pub fn address(&self) -> Address {
        self.address
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
    }

    /// The address of a range of bytes, unless it is empty.
    fn locate(&self, range: &Range<usize>) -> Option<Address> {
        assert!(
            range.start <= range.end && range.end <= self.bytes(),
            "{range:?} is outside {} bytes",
            self.bytes()
        );
        (!range.is_empty()).then_some(self.address + range.start)
    }

    /// The bytes of `count` items from item `first`.
    fn span<T>(first: usize, count: usize) -> Range<usize> {
        first * size_of::<T>()..(first + count) * size_of::<T>()
    }

    pub unsafe fn fill(&self, stream: &Stream, range: Range<usize>, byte: u8) -> Result<()> {
        // SAFETY: the range is checked, and the caller orders the streams.
        self.locate(&range).map_or(Ok(()), |to| unsafe { stream.fill(to, byte, range.len()) })
    }

    /// Copies `range` of `source`, which may be this memory elsewhere, to byte `at`.
    pub unsafe fn copy(
        &self,
        stream: &Stream,
        at: usize,
        source: &Self,
        range: Range<usize>,
    ) -> Result<()> {
        match (self.locate(&(at..at + range.len())), source.locate(&range)) {
            // SAFETY: the ranges are checked, and the caller orders the streams.
            (Some(to), Some(from)) => unsafe { stream.copy(to, from, range.len()) },
            _ => Ok(()),
        }
    }

    /// Cuts the first `bytes` of `source`, and all of this, into `rows` equal parts, and copies each
    /// of those to the start of one of these.
    pub unsafe fn spread(
        &self,
        stream: &Stream,
        source: &Self,
        bytes: usize,
        rows: usize,
    ) -> Result<()> {
        assert!(bytes <= source.bytes().min(self.bytes()));
        if bytes == 0 {
            return Ok(());
        }
        tape::with(|tape| tape.is_partial = true);
        // SAFETY: each row fits its part, and the caller orders the streams.
        unsafe {
            stream.queue().spread(
                self.address,
                self.bytes() / rows,
                source.address,
                bytes / rows,
                rows,
            )
        }
    }

    /// Writes `items` from item `first` on.
    pub unsafe fn upload<T: Copy>(&self, stream: &Stream, first: usize, items: &[T]) -> Result<()> {
        let range = Self::span::<T>(first, items.len());
        let Some(to) = self.locate(&range) else { return Ok(()) };
        // SAFETY: the range is checked, and the caller orders the streams.
        let upload = |to| unsafe { stream.queue().upload(to, items.as_ptr().cast(), range.len()) };
        if !tape::is_running() {
            return upload(to);
        }
        // A replay takes the items from a copy that stays on the device.
        let kept = Self::new(Layout::for_value(items), stream, false)?;
        upload(kept.address)?;
        // SAFETY: the copy is new, and as large as the range.
        unsafe { stream.copy(to, kept.address, range.len()) }
    }

    /// Writes `item` to each place in `range`.
    pub unsafe fn repeat<T: Copy>(
        &self,
        stream: &Stream,
        range: Range<usize>,
        item: T,
    ) -> Result<()> {
        if size_of::<T>() == 0 {
            return Ok(());
        }
        let first = range.len().min(4096_usize.div_ceil(size_of::<T>()));
        // SAFETY: nothing on another stream reaches the range, which both calls check.
        unsafe {
            self.upload(stream, range.start, &vec![item; first])?;
            self.repeat_start(
                stream,
                Self::span::<T>(range.start, range.len()),
                first * size_of::<T>(),
            )
        }
    }

    /// Repeats the first `done` bytes of `range` through the rest, by a few copies that each double the last.
    pub unsafe fn repeat_start(
        &self,
        stream: &Stream,
        range: Range<usize>,
        mut done: usize,
    ) -> Result<()> {
        while done < range.len() {
            let more = done.min(range.len() - done);
            // SAFETY: the caller orders the streams, and the two parts do not overlap.
            unsafe {
                self.copy(stream, range.start + done, self, range.start..range.start + more)
            }?;
            done += more;
        }
        Ok(())
    }

    /// Takes the bytes of `source`, which is as large and may be of another device, through the host.
    pub unsafe fn fetch(&self, stream: &Stream, source: &Self, its_stream: &Stream) -> Result<()> {
        // SAFETY: the caller orders each stream, and the bytes need not be initialised.
        unsafe {
            self.upload(
                stream,
                0,
                &source.download::<MaybeUninit<u8>>(its_stream, 0..source.bytes())?,
            )
        }
    }

    /// A copy on the same device.
    pub unsafe fn cloned(&self, stream: &Stream) -> Result<Self> {
        // SAFETY: the caller orders `stream`.
        unsafe { self.cloned_start(stream, self.bytes()) }
    }

    /// A copy of the first `bytes`, on the same device.
    pub unsafe fn cloned_start(&self, stream: &Stream, bytes: usize) -> Result<Self> {
        let layout =
            Layout::from_size_align(bytes, self.layout.align()).expect("it is part of this");
        let copy = Self::new(layout, stream, false)?;
        // SAFETY: the caller orders `stream`, and the copy is new.
        unsafe { copy.copy(stream, 0, self, 0..bytes) }.map(|()| copy)
    }

    /// A copy on the device of `to`, made through the host.
    pub unsafe fn copied(&self, stream: &Stream, to: &Stream) -> Result<Self> {
        let copy = Self::zeroed(self.layout, to)?;
        // SAFETY: the caller orders `stream`, and the copy is new.
        unsafe { copy.fetch(to, self, stream) }.map(|()| copy)
    }

    /// This memory if it is on the device of `to`, and otherwise a copy there.
    pub unsafe fn moved(self, stream: &Stream, to: &Stream) -> Result<Self> {
        // SAFETY: the caller orders `stream`.
        if stream.device() == to.device() { Ok(self) } else { unsafe { self.copied(stream, to) } }
    }

    /// Copies the items in `range` to the host's memory at `to`, which has room for them.
    pub unsafe fn download_to<T>(
        &self,
        stream: &Stream,
        range: Range<usize>,
        to: *mut T,
    ) -> Result<()> {
        if self.bytes() > 0 && tape::with(|tape| tape.owns(self.address)) == Some(true) {
            tape::refuse("read its state on the host")?;
        }
        let bytes = Self::span::<T>(range.start, range.len());
        // SAFETY: the range is checked, and the caller orders the streams.
        self.locate(&bytes)
            .map_or(Ok(()), |from| unsafe { stream.queue().download(to.cast(), from, bytes.len()) })
    }

    /// Reads the items in `range`, which must also be valid `T`s.
    pub unsafe fn download<T: Copy>(&self, stream: &Stream, range: Range<usize>) -> Result<Vec<T>> {
        let bytes = Self::span::<T>(range.start, range.len());
        let mut items = Vec::<T>::new();
        items.try_reserve_exact(range.len()).map_err(|_| Error::OutOfMemory {
            device: "the host".to_owned(),
            bytes: bytes.len(),
            free: None,
        })?;
        // SAFETY: the caller orders the streams, and the copy fills the items.
        unsafe {
            self.download_to(stream, range.clone(), items.as_mut_ptr())?;
            items.set_len(range.len());
        }
        Ok(items)
    }
}

/// Handing an allocation to and from another library.
#[cfg(any(feature = "cuda", feature = "cudarc"))]
impl Memory {
    pub fn is_borrowed(&self) -> bool {
        self.owned.is_none() && self.bytes() > 0
    }

    /// Needs borrowed memory that the stream's back end can free, and that nothing else will.
    pub unsafe fn take_ownership(&mut self, stream: &Stream) {
        let (address, bytes, align) = (self.address, self.bytes(), self.layout.align());
        self.owned = (bytes > 0).then(|| Owned::new(Allocation { address, bytes, align }, stream));
        self.escape();
    }

    /// Leaves the freeing to the caller.
    pub fn give_up(&mut self) -> Address {
        self.owned.take().inspect(|owned| owned.is_given_up.store(true, Ordering::Relaxed));
        self.address
    }
}
