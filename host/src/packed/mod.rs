//! Rows of any lengths, laid end to end.

mod lend;

use std::alloc::Layout;
use std::marker::PhantomData;

use warpvec_gpu::__private::{MAX_NEED, Offsets, PackItems};
use warpvec_gpu::Plain;

use crate::algorithms::offsets_shape;
use crate::launch::Extent;
use crate::rows::check_row_count;
use crate::storage::{
    Kind, Memory, Storage, array, container_methods, enlarge, item_layout, lossy_method,
    raw_methods, reallocate,
};
use crate::{Device, DeviceRows, DeviceVec, Kernels, Result, Stream, Work, over};

/// A jagged array on a device: the items of all rows end to end, and the offset of each row.
///
/// No row has a capacity of its own, so none wastes a slot. It comes from the host's slices, from
/// lengths that a kernel has counted, from [`DeviceRows`], from pairs by
/// [`group_sorted`](Kernels::group_sorted), or from kernels that append through a `PackedPusher`.
///
/// ```
/// use warpvec::{Device, DevicePacked};
///
/// # Device::cpu().set_default();
/// let packed = DevicePacked::from_slices(&[vec![1, 2], vec![], vec![3]])?;
/// assert_eq!(packed.offsets()?, [0, 2, 2, 3]);
/// assert_eq!(packed.read_row(2)?, [3]);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct DevicePacked<T: Plain> {
    pub(crate) storage: Storage,
    items: PhantomData<T>,
}

container_methods!(DevicePacked<T: Plain>);
raw_methods!(DevicePacked<T: Plain> => RawPacked);
lossy_method!(
    /// Packed rows keep the items and whole runs that came first, whatever their rows.
    DevicePacked<T: Plain>
);

struct Jagged;

impl Kind for Jagged {
    fn name(&self) -> &'static str {
        "DevicePacked"
    }

    fn grow(&self, storage: &mut Storage, need: usize) -> Result<()> {
        // The margin bounds the retries when each one raises the need a little.
        let roomy = (storage.capacity + storage.capacity / 4).min(u32::MAX as usize);
        enlarge(storage, need.max(roomy))
    }
}

impl<T: Plain> DevicePacked<T> {
    /// `rows` empty rows, on the default device.
    ///
    /// # Errors
    ///
    /// If the device cannot be used or has not that much memory, or there are 2^32 rows or more.
    #[track_caller]
    pub fn with_rows(rows: usize) -> Result<Self> {
        Self::with_rows_in(rows, &Device::get_default()?)
    }

    /// `rows` empty rows, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory, or there are 2^32 rows or more.
    #[track_caller]
    pub fn with_rows_in(rows: usize, device: &Device) -> Result<Self> {
        check_row_count(rows)?;
        let mut storage = Storage::new(&Jagged, item_layout::<T>(), device.stream())?;
        storage.index = Memory::zeroed(array(Layout::new::<u64>(), rows + 1)?, device.stream())?;
        storage.extent = rows;
        Ok(Self { storage, items: PhantomData })
    }

    /// A copy of `rows` on the default device. It takes three copies, however many rows there are.
    ///
    /// # Errors
    ///
    /// As for [`with_rows`](Self::with_rows).
    #[track_caller]
    pub fn from_slices(rows: &[impl AsRef<[T]>]) -> Result<Self> {
        Self::from_slices_in(rows, &Device::get_default()?)
    }

    /// As [`from_slices`](Self::from_slices), on `device`.
    ///
    /// # Errors
    ///
    /// As for [`with_rows_in`](Self::with_rows_in).
    #[track_caller]
    pub fn from_slices_in(rows: &[impl AsRef<[T]>], device: &Device) -> Result<Self> {
        let mut packed = Self::with_rows_in(rows.len(), device)?;
        let (mut items, mut offsets) = (Vec::new(), vec![0]);
        for row in rows {
            items.extend_from_slice(row.as_ref());
            offsets.push(items.len());
        }
        reallocate(&mut packed.storage, 0, items.len())?;
        // SAFETY: the storage is new, and the offsets are those of the items.
        unsafe {
            packed.storage.items.upload(device.stream(), 0, &items)?;
            packed.storage.index.upload(device.stream(), 0, &offsets)?;
            packed.storage.set_len(items.len())?;
        }
        Ok(packed)
    }

    /// A row of each length, filled with `item`: the step between a kernel that counts and one that
    /// fills. It waits for the total, to allocate exactly that.
    ///
    /// ```
    /// # use warpvec::*;
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let lens = DeviceVec::from_slice(&[2, 0, 1])?;
    /// let packed = DevicePacked::from_lens(&kernels, &lens, 'x')?;
    /// assert_eq!(packed.to_vecs()?, [vec!['x', 'x'], vec![], vec!['x']]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the lengths have a fault or are of another device, or there is not that much memory.
    #[track_caller]
    pub fn from_lens(kernels: &Kernels, lens: &DeviceVec<u32>, item: T) -> Result<Self> {
        lens.storage.read_on(kernels.stream())?;
        let mut packed = Self::with_rows_in(lens.len()?, &kernels.device())?;
        // SAFETY: there is a count for each row, and the items are written before they are counted.
        unsafe {
            let total = packed.lay_out(kernels, lens.storage.raw().items, 4, MAX_NEED)?;
            packed.storage.items.repeat(kernels.stream(), 0..total, item)?;
            packed.storage.set_len(total)?;
        }
        Ok(packed)
    }

    /// A copy of `rows` without their free slots, made on the device. It waits for the total, to
    /// allocate exactly that.
    ///
    /// ```
    /// # use warpvec::*;
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let rows = DeviceRows::from_slices(&[vec![1, 2], vec![3]], 100)?;
    /// let packed = DevicePacked::from_rows(&kernels, &rows)?;
    /// assert_eq!((packed.items()?, packed.offsets()?), (vec![1, 2, 3], vec![0, 2, 3]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the rows have a fault or are of another device, or there is not that much memory.
    #[track_caller]
    pub fn from_rows(kernels: &Kernels, rows: &DeviceRows<T>) -> Result<Self> {
        rows.storage.read_on(kernels.stream())?;
        rows.check()?;
        let mut packed = Self::with_rows_in(rows.rows(), &kernels.device())?;
        // SAFETY: a row's length is its count, up to the capacity. The items are written before the
        // container is returned.
        unsafe {
            let total =
                packed.lay_out(kernels, rows.storage.raw().index, 8, rows.capacity() as u64)?;
            packed.storage.set_len(total)?;
            let pack = PackItems {
                rows: rows.storage.raw(),
                packed: packed.storage.raw(),
                item_bytes: size_of::<T>(),
            };
            let words = total.div_ceil(rows.rows().max(1)) * size_of::<T>() / 4;
            kernels.run(over(((words / 4).max(32), rows.rows())), pack)?;
        }
        Ok(packed)
    }

    /// Makes the offsets of a new container from counts that stop at `most`, allocates its items, and
    /// returns how many.
    ///
    /// Needs a count of `count_bytes` for each row, which the stream is ordered to read.
    unsafe fn lay_out(
        &mut self,
        kernels: &Kernels,
        counts: *const u8,
        count_bytes: usize,
        most: u64,
    ) -> Result<usize> {
        let (len, sums) = (self.rows(), self.storage.raw().index.cast::<u64>());
        let (shape, words) = offsets_shape(len);
        let scratch = kernels.stream().scratch(words, words)?;
        let scan = Offsets {
            counts,
            count_bytes,
            most,
            len,
            sums,
            total: sums.wrapping_add(len),
            scratch: scratch.words,
        };
        // SAFETY: the caller's, and the index has room for each sum and the total.
        let total = unsafe {
            kernels.run(shape, scan)?;
            self.storage.index.download(kernels.stream(), len..len + 1)?[0]
        };
        reallocate(&mut self.storage, 0, total)?;
        Ok(total)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.storage.extent
    }

    /// The items that all rows together have room for.
    pub fn capacity(&self) -> usize {
        self.storage.capacity
    }

    /// Gives the rows room for at least `capacity` items in all, and keeps what they hold.
    ///
    /// ```
    /// # use warpvec::*;
    /// # Device::cpu().set_default();
    /// let mut packed = DevicePacked::from_slices(&[[1, 2]])?;
    /// packed.grow_to(100)?;
    /// assert_eq!((packed.capacity(), packed.items()?), (100, vec![1, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the device has not that much memory. The rows are then
    /// unchanged.
    pub fn grow_to(&mut self, capacity: usize) -> Result<()> {
        self.check()?;
        if capacity > self.capacity() {
            enlarge(&mut self.storage, capacity)?;
        }
        Ok(())
    }

    /// The number of items in all rows.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn total_len(&self) -> Result<usize> {
        self.storage.checked_len()
    }

    /// Copies the offsets to the host: where each row starts, and last where they all end.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn offsets(&self) -> Result<Vec<usize>> {
        self.check()?;
        // SAFETY: the stream is the last writer's, and any bits are an offset.
        unsafe { self.storage.index.download(&self.storage.stream_to_read(), 0..self.rows() + 1) }
    }

    /// Copies the items of all rows to the host, end to end.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn items(&self) -> Result<Vec<T>> {
        // SAFETY: the stream is the last writer's, and every slot below the length is written.
        unsafe { self.storage.items.download(&self.storage.stream_to_read(), 0..self.total_len()?) }
    }

    /// Copies all the rows to the host. It takes three copies, however many rows there are.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn to_vecs(&self) -> Result<Vec<Vec<T>>> {
        let items = self.items()?;
        Ok(self.offsets()?.windows(2).map(|row| items[row[0]..row[1]].to_vec()).collect())
    }

    /// Copies one row to the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if there is no such row.
    pub fn read_row(&self, row: usize) -> Result<Vec<T>> {
        self.storage.check_row(row)?;
        let stream = self.storage.stream_to_read();
        // SAFETY: the stream is the last writer's, and the offsets are those of written items.
        unsafe {
            let ends = self.storage.index.download::<usize>(&stream, row..row + 2)?;
            self.storage.items.download(&stream, ends[0]..ends[1])
        }
    }

    /// The device addresses of the offsets and of the items, for another library to read on `stream`, as in
    /// compressed sparse rows. That stream is put after the work that writes the rows. There is one more offset
    /// than there are rows, and the addresses last until the rows grow or are dropped.
    ///
    /// ```
    /// use warpvec::{Device, DevicePacked};
    ///
    /// let device = Device::cpu();
    /// let mut packed = DevicePacked::from_slices_in(&[vec![1, 2], vec![3]], &device)?;
    /// let (offsets, items) = packed.as_mut_ptrs(device.stream())?;
    /// // SAFETY: the CPU's device memory is the host's, and the second row has an item.
    /// unsafe { items.add(offsets.add(1).read()).write(7) };
    /// assert_eq!(packed.read_row(1)?, [7]);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn as_ptrs(&self, stream: &Stream) -> Result<(*const usize, *const T)> {
        self.storage.read_on(stream)?;
        let raw = self.storage.escape();
        Ok((raw.index.cast_const().cast(), raw.items.cast_const().cast()))
    }

    /// As [`as_ptrs`](Self::as_ptrs), for another library to write the items on `stream`. That stream is put
    /// after all work on the rows, and later work after it.
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn as_mut_ptrs(&mut self, stream: &Stream) -> Result<(*const usize, *mut T)> {
        self.storage.write_on(stream)?;
        self.as_ptrs(stream).map(|(offsets, items)| (offsets, items.cast_mut()))
    }

    /// Empties every row, and removes any fault. It neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn clear(&mut self) -> Result<()> {
        self.storage.forfeit();
        let stream = self.storage.stream_to_write()?;
        // SAFETY: the stream is ordered, and no items is true of any contents.
        unsafe {
            self.storage.index.fill(&stream, 0..self.storage.index.bytes(), 0)?;
            self.storage.set_len(0)
        }
    }
}

impl<T: Plain> Work for &DevicePacked<T> {}

impl<T: Plain> Extent for &DevicePacked<T> {
    fn extent(self) -> [usize; 3] {
        [self.rows(), 1, 1]
    }
}
