//! A vector on a device.

mod lend;
mod pinned;

pub use pinned::PinnedVec;

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use warpvec_gpu::__private::stored_len;
use warpvec_gpu::Plain;

use crate::launch::Extent;
use crate::storage::{
    Linear, Memory, Storage, array, container_methods, item_layout, lossy_method, raw_methods,
    reallocate, reserve,
};
use crate::{Device, Result, Stream, Work};

/// A vector in a device's memory, which kernels can read, change and push to.
///
/// A kernel cannot make it grow. If one pushes more than fits, the vector keeps what it has room
/// for and counts the rest, and reading it fails with the capacity that was needed.
/// [`launch_growing`](crate::Kernels::launch_growing) acts on that by itself.
///
/// Its length lives on the device, so one launch's output is the next one's input with no wait.
/// Methods that need the length wait for the work that writes the vector.
///
/// ```
/// use warpvec::{Device, DeviceVec};
///
/// # Device::cpu().set_default();
/// let mut numbers = DeviceVec::from_slice(&[1, 2, 3])?;
/// numbers.extend_from_slice(&[4, 5])?;
/// numbers.truncate(4)?;
/// assert_eq!(numbers.read(2..)?, [3, 4]);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct DeviceVec<T: Plain> {
    pub(crate) storage: Storage,
    items: PhantomData<T>,
}

container_methods!(DeviceVec<T: Plain>);
raw_methods!(DeviceVec<T: Plain> => RawVec);
lossy_method!(
    /// A vector keeps the items and whole runs that came first, as for the first level of a spill.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn spill(thread: Thread, below: usize, near: Pusher<usize>, far: Stage<usize>) {
    ///     for n in thread.grid_stride(below) {
    ///         if near.push(n).is_err() {
    ///             far.push(n);
    ///         }
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let (mut near, mut far) = (DeviceVec::with_capacity(4)?.lossy(), DeviceVec::with_capacity(9)?);
    /// kernels.launch(spill, over(10), (10, &mut near, &mut far))?;
    /// assert_eq!((near.len()?, far.len()?), (4, 6));
    /// # Ok::<(), Error>(())
    /// ```
    DeviceVec<T: Plain>
);

impl<T: Plain> DeviceVec<T> {
    #[track_caller]
    pub(crate) fn of_kind(kind: &'static Linear, capacity: usize, stream: &Stream) -> Result<Self> {
        let mut storage = Storage::new(kind, item_layout::<T>(), stream)?;
        reallocate(&mut storage, 0, capacity)?;
        Ok(Self { storage, items: PhantomData })
    }

    /// An empty vector with room for `capacity` items, on the default device.
    ///
    /// # Errors
    ///
    /// If the device cannot be used, or has not that much memory.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Self::with_capacity_in(capacity, &Device::get_default()?)
    }

    /// An empty vector with room for `capacity` items, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn with_capacity_in(capacity: usize, device: &Device) -> Result<Self> {
        Self::of_kind(&Linear("DeviceVec"), capacity, device.stream())
    }

    /// A copy of `items`, on the default device.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](Self::with_capacity).
    #[track_caller]
    pub fn from_slice(items: &[T]) -> Result<Self> {
        Self::from_slice_in(items, &Device::get_default()?)
    }

    /// A copy of `items`, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn from_slice_in(items: &[T], device: &Device) -> Result<Self> {
        let mut vec = Self::with_capacity_in(items.len(), device)?;
        vec.extend_from_slice(items)?;
        Ok(vec)
    }

    /// `len` copies of `item`, on the default device.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](Self::with_capacity).
    #[track_caller]
    pub fn filled(len: usize, item: T) -> Result<Self> {
        Self::filled_in(len, item, &Device::get_default()?)
    }

    /// `len` copies of `item`, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn filled_in(len: usize, item: T, device: &Device) -> Result<Self> {
        let mut vec = Self::with_capacity_in(len, device)?;
        vec.resize(len, item)?;
        Ok(vec)
    }

    /// A vector in memory that something else owns, such as another library. Work on that memory
    /// which is queued on `stream` comes first. If the vector grows, it moves to memory of its own.
    ///
    /// ```
    /// use warpvec::{Device, DeviceVec};
    ///
    /// let (device, mut memory) = (Device::cpu(), [1_u32, 2, 0]);
    /// let items = memory.as_mut_ptr();
    /// // SAFETY: the CPU's device memory is the host's, and `memory` outlasts the vector.
    /// let mut vec = unsafe { DeviceVec::from_raw_parts(items, 2, 3, device.stream()) }?;
    /// vec.extend_from_slice(&[3])?;
    /// drop(vec);
    /// assert_eq!(memory, [1, 2, 3]);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `len` is above `capacity`.
    ///
    /// # Safety
    ///
    /// `items` is aligned, and points to room for `capacity` items on the stream's device, of which
    /// the first `len` are valid. Until the vector is dropped and its work has ended, that memory
    /// stays allocated and is used only through the vector.
    #[track_caller]
    pub unsafe fn from_raw_parts(
        items: *mut T,
        len: usize,
        capacity: usize,
        stream: &Stream,
    ) -> Result<Self> {
        // SAFETY: the contract is the same.
        unsafe { Self::in_memory(items, len, capacity, stream) }
            .inspect(|vec| _ = vec.storage.escape())
    }

    /// As [`from_raw_parts`](Self::from_raw_parts), but its drop does not wait for its work.
    #[track_caller]
    pub(crate) unsafe fn in_memory(
        items: *mut T,
        len: usize,
        capacity: usize,
        stream: &Stream,
    ) -> Result<Self> {
        let mut vec = Self::with_capacity_in(0, &stream.device())?;
        if len > capacity {
            return Err(vec.storage.out_of_range(0, len, capacity));
        }
        // SAFETY: the memory has aligned room for `capacity` items, of which `len` are valid, and outlives the vector's work.
        unsafe {
            let layout = array(vec.storage.item, capacity)?;
            vec.storage.items = Memory::borrowed(items.expose_provenance(), layout);
            vec.storage.capacity = capacity;
            vec.storage.set_len(len)?;
        }
        Ok(vec)
    }

    /// The items that the vector has room for.
    pub fn capacity(&self) -> usize {
        self.storage.capacity
    }

    /// The number of items.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), since a short count would be a loss too.
    pub fn len(&self) -> Result<usize> {
        self.storage.checked_len()
    }

    /// Whether there are no items.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Copies all the items to the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.read(..)
    }

    /// Copies a range of the items to the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the range passes the end.
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        let len = self.len()?;
        let range = resolve(range, len);
        self.storage.check_range(range.clone(), len, false)?;
        // SAFETY: the stream is the last writer's, and every slot below the length is written.
        unsafe { self.storage.items.download(&self.storage.stream_to_read(), range) }
    }

    /// Fills `items` with a copy of as many of the vector's, from index `start` on. It allocates nothing.
    ///
    /// ```
    /// # use warpvec::*;
    /// # Device::cpu().set_default();
    /// let (mut numbers, mut pair) = (DeviceVec::from_slice(&[1, 2, 3, 4])?, [0; 2]);
    /// numbers.write(2, &[7, 8])?;
    /// numbers.read_into(1, &mut pair)?;
    /// assert_eq!(pair, [2, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn read_into(&self, start: usize, items: &mut [T]) -> Result<()> {
        let range = start..start.saturating_add(items.len());
        self.storage.check_range(range.clone(), self.len()?, false)?;
        // SAFETY: the stream is the last writer's, and every slot below the length is written.
        unsafe {
            self.storage.items.download_to(
                &self.storage.stream_to_read(),
                range,
                items.as_mut_ptr(),
            )
        }
    }

    /// Replaces the vector's items from index `start` on with a copy of `items`.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read). The vector is then unchanged.
    pub fn write(&mut self, start: usize, items: &[T]) -> Result<()> {
        self.storage.check_range(start..start.saturating_add(items.len()), self.len()?, true)?;
        let stream = self.storage.stream_to_write()?;
        // SAFETY: the stream is ordered.
        unsafe { self.storage.items.upload(&stream, start, items) }
    }

    /// The number of items that are stored, even if others were refused.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn partial_len(&self) -> Result<usize> {
        let header = self.storage.header()?;
        let is_cut = header.is_cut();
        Ok(if is_cut { self.storage.sure_len } else { stored_len(&header, self.capacity()) })
    }

    /// Copies the items that are stored to the host, even if others were refused.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// # #[kernel]
    /// # pub fn repeat(thread: Thread, copies: usize, output: Stage<u32>) {
    /// #     for _ in thread.grid_stride(copies) {
    /// #         output.push(7);
    /// #     }
    /// # }
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut output = DeviceVec::with_capacity(2)?;
    /// // It pushes 7 five times.
    /// kernels.launch(repeat, over(5), (5, &mut output))?;
    /// assert!(output.to_vec().is_err());
    /// assert_eq!((output.partial_len()?, output.partial_to_vec()?), (2, vec![7, 7]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn partial_to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the stream is the last writer's, and every slot below the length is written.
        unsafe {
            self.storage.items.download(&self.storage.stream_to_read(), 0..self.partial_len()?)
        }
    }

    /// Removes all items, and any fault. It neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn clear(&mut self) -> Result<()> {
        self.storage.forfeit();
        // SAFETY: no items is true of any contents.
        unsafe { self.storage.set_len(0) }
    }

    /// Keeps at most the first `len` items.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn truncate(&mut self, len: usize) -> Result<()> {
        if len < self.len()? {
            // SAFETY: fewer items than there were.
            unsafe { self.storage.set_len(len) }?;
        }
        Ok(())
    }

    /// Makes room for at least `additional` more items.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the device has not that much memory. The vector is then
    /// unchanged.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        reserve(&mut self.storage, additional)
    }

    /// Truncates to `len` items, or appends copies of `item` until there are that many.
    ///
    /// # Errors
    ///
    /// As for [`reserve`](Self::reserve).
    pub fn resize(&mut self, len: usize, item: T) -> Result<()> {
        let old = self.len()?;
        self.reserve(len.saturating_sub(old))?;
        let stream = self.storage.stream_to_write()?;
        // SAFETY: the stream is ordered, and the new items are written before they are counted.
        unsafe {
            self.storage.items.repeat(&stream, old.min(len)..len, item)?;
            self.storage.set_len(len)
        }
    }

    /// Appends a copy of `items`, and grows if need be.
    ///
    /// # Errors
    ///
    /// As for [`reserve`](Self::reserve).
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        let old = self.len()?;
        self.reserve(items.len())?;
        let stream = self.storage.stream_to_write()?;
        // SAFETY: the stream is ordered, and the new items are written before they are counted.
        unsafe {
            self.storage.items.upload(&stream, old, items)?;
            self.storage.set_len(old + items.len())
        }
    }

    /// The device address of the items, for another library to read on `stream`. That stream is put
    /// after the work that writes the vector. The address lasts until the vector grows or is dropped.
    ///
    /// ```
    /// use warpvec::{Device, DeviceVec};
    ///
    /// let device = Device::cpu();
    /// let mut vec = DeviceVec::from_slice_in(&[1, 2], &device)?;
    /// // SAFETY: the CPU's device memory is the host's, and the vector has two items.
    /// unsafe {
    ///     let first = vec.as_ptr(device.stream())?.read();
    ///     vec.as_mut_ptr(device.stream())?.add(1).write(first);
    /// }
    /// assert_eq!(vec.to_vec()?, [1, 1]);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn as_ptr(&self, stream: &Stream) -> Result<*const T> {
        self.storage.read_on(stream)?;
        Ok(self.storage.escape().items.cast_const().cast())
    }

    /// As [`as_ptr`](Self::as_ptr), for another library to write on `stream`. That stream is put
    /// after all work on the vector, and later work after it.
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn as_mut_ptr(&mut self, stream: &Stream) -> Result<*mut T> {
        self.storage.write_on(stream)?;
        Ok(self.storage.escape().items.cast())
    }

    /// At least the length, without a wait.
    pub(crate) fn len_bound(&self) -> usize {
        self.storage
            .known_header()
            .map_or(self.capacity(), |header| stored_len(&header, self.capacity()))
    }
}

pub(crate) fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

impl<T: Plain> Work for &DeviceVec<T> {}

impl<T: Plain> Extent for &DeviceVec<T> {
    fn extent(self) -> [usize; 3] {
        [self.len_bound(), 1, 1]
    }
}
