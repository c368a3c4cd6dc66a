//! A vector of vectors of one capacity, in one allocation.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use warpvec_gpu::__private::{Header, MAX_ROW_COUNT, RowSort, WithScratch};
use warpvec_gpu::{
    Contiguous, Interleaved, Plain, RowLayout, RowPusher, Rows, RowsMut, SortKey, SortedRows,
};

use crate::algorithms::RowSorting;
use crate::launch::{Extent, Lending, Loan, lends};
use crate::storage::{
    Kind, Memory, Reach, Storage, array, container_methods, item_layout, lossy_method, raw_methods,
};
use crate::{Arg, Device, Error, Kernels, Result, Work};

/// A fixed number of rows on a device, each a vector with the same capacity: a list for each body,
/// cell or circle.
///
/// A row that is offered more than fits refuses the rest and counts them. Its neighbours are not
/// touched, and reading the container fails with the capacity that the fullest row needed.
///
/// Where each thread fills or reads a row of its own, [`interleaved`](Self::interleaved) rows are faster.
///
/// ```
/// use warpvec::{Code, Device, DeviceRows, Kernels, over};
/// use warpvec_gpu::prelude::*;
///
/// #[kernel]
/// pub fn by_remainder(thread: Thread, below: usize, rows: SortedRows<u32>) {
///     for n in thread.grid_stride(below) {
///         rows.insert_sorted(n % rows.rows(), n as u32);
///     }
/// }
///
/// # Device::cpu().set_default();
/// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut rows = DeviceRows::with_capacity(2, 4)?;
/// kernels.launch(by_remainder, over(5), (5, &mut rows))?;
/// assert_eq!(rows.to_vecs()?, [vec![0, 2, 4], vec![1, 3]]);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct DeviceRows<T: Plain, L = Contiguous> {
    pub(crate) storage: Storage,
    items: PhantomData<(T, L)>,
}

container_methods!(DeviceRows<T: Plain, L: RowLayout>);
raw_methods!(DeviceRows<T: Plain, L: RowLayout> => RawRows);
lossy_method!(
    /// A row keeps the items that came first, or under sorted insertion its smallest: a top-k.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn keep_least(thread: Thread, input: Items<u32>, least: SortedRows<u32>) {
    ///     thread.for_each(&input, |_, n| least.insert_sorted(0, n));
    /// }
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let input = DeviceVec::from_slice(&[8, 5, 2, 3, 6])?;
    /// let mut least = DeviceRows::with_capacity(1, 3)?.lossy();
    /// kernels.launch(keep_least, over(&input), (&input, &mut least))?;
    /// assert_eq!(least.to_vecs()?, [[2, 3, 5]]);
    /// # Ok::<(), Error>(())
    /// ```
    DeviceRows<T: Plain, L: RowLayout>
);

/// The kind of rows whose layout has bundles of this width.
struct Strided(usize);

/// Refuses more rows than a `u32` can number, with one value to spare.
pub(crate) fn check_row_count(rows: usize) -> Result<()> {
    if rows > u32::MAX as usize {
        return Err(Error::TooLarge { count: rows as u128, unit: "rows".to_owned() });
    }
    Ok(())
}

fn slots(item: Layout, rows: usize, capacity: usize) -> Result<Layout> {
    let too_large = || Error::TooLarge {
        count: rows as u128 * capacity as u128,
        unit: format!("items of {} bytes", item.size()),
    };
    array(item, capacity)?;
    array(item, rows.checked_mul(capacity).ok_or_else(too_large)?)
}

/// Refuses a row that its count could not fill, on a device that had the memory for it.
fn check_capacity(item: Layout, rows: usize, capacity: usize) -> Result<()> {
    if item.size() > 0 && rows > 0 && capacity as u64 >= MAX_ROW_COUNT {
        return Err(Error::TooLarge { count: capacity as u128, unit: "items in a row".to_owned() });
    }
    Ok(())
}

fn counts(storage: &Storage) -> Result<Vec<usize>> {
    // SAFETY: the stream is the last writer's, and any bits are a count.
    unsafe { storage.index.download(&storage.stream_to_read(), 0..storage.extent) }
}

fn lens(storage: &Storage) -> Result<Vec<usize>> {
    Ok(counts(storage)?.into_iter().map(|count| count.min(storage.capacity)).collect())
}

fn empty_rows(storage: &mut Storage) -> Result<()> {
    let stream = storage.stream_to_write()?;
    // SAFETY: the stream is ordered.
    unsafe { storage.index.fill(&stream, 0..storage.extent * 8, 0) }
}

fn widen(storage: &mut Storage, width: usize, capacity: usize) -> Result<()> {
    let stream = storage.stream_to_write()?;
    let rows = storage.extent.next_multiple_of(width);
    let items = Memory::zeroed(slots(storage.item, rows, capacity)?, &stream)?;
    check_capacity(storage.item, storage.extent, capacity)?;
    let header = storage.header()?;
    if header.need > storage.capacity as u64 {
        // What lossy rows refused would otherwise count as items in the new room.
        // SAFETY: the stream is ordered, and each count becomes that of the items that are stored.
        unsafe {
            storage.index.upload(&stream, 0, &lens(storage)?)?;
            storage.set_header(Header { need: 0, aside: 0, ..header })?;
        }
    }
    let used = rows * storage.capacity * storage.item.size();
    // SAFETY: the stream is ordered for the storage, and the allocation is new.
    unsafe { items.spread(&stream, &storage.items, used, rows / width) }?;
    (storage.items, storage.capacity) = (items, capacity);
    Ok(())
}

impl Kind for Strided {
    fn name(&self) -> &'static str {
        "DeviceRows"
    }

    fn grow(&self, storage: &mut Storage, need: usize) -> Result<()> {
        // The margin bounds the retries when each one raises the need a little.
        widen(storage, self.0, need.max(storage.capacity + storage.capacity / 4))
    }

    /// A row may be unsettled, or count a slot that was never written.
    fn recover(&self, storage: &mut Storage, _: Header) -> Result<Header> {
        empty_rows(storage).map(|()| Header::default())
    }

    fn fullest_row(&self, storage: &Storage) -> Result<Option<usize>> {
        let need = storage.header()?.need as usize;
        Ok(counts(storage)?.iter().position(|&count| count == need))
    }
}

impl<T: Plain> DeviceRows<T> {
    /// `rows` empty rows, each with room for `capacity` items, on the default device.
    ///
    /// # Errors
    ///
    /// If the device cannot be used or has not that much memory, or there are 2^32 rows or more.
    #[track_caller]
    pub fn with_capacity(rows: usize, capacity: usize) -> Result<Self> {
        Self::with_capacity_in(rows, capacity, &Device::get_default()?)
    }

    /// `rows` empty rows, each with room for `capacity` items, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory, or there are 2^32 rows or more.
    #[track_caller]
    pub fn with_capacity_in(rows: usize, capacity: usize, device: &Device) -> Result<Self> {
        Self::new(rows, capacity, device)
    }

    /// A copy of `rows` on the default device, with room in each for `capacity` items, or for as
    /// many as the longest has if that is more.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](Self::with_capacity).
    #[track_caller]
    pub fn from_slices(rows: &[impl AsRef<[T]>], capacity: usize) -> Result<Self> {
        Self::from_slices_in(rows, capacity, &Device::get_default()?)
    }

    /// As [`from_slices`](Self::from_slices), on `device`.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity_in`](Self::with_capacity_in).
    #[track_caller]
    pub fn from_slices_in(
        rows: &[impl AsRef<[T]>],
        capacity: usize,
        device: &Device,
    ) -> Result<Self> {
        let rows = rows.iter().map(AsRef::as_ref).collect::<Vec<_>>();
        let lens = rows.iter().map(|row| row.len()).collect::<Vec<_>>();
        let capacity = lens.iter().copied().fold(capacity, usize::max);
        let new = Self::with_capacity_in(rows.len(), capacity, device)?;
        let mut slots = vec![MaybeUninit::<T>::zeroed(); rows.len() * capacity];
        for (slots, row) in slots.chunks_mut(capacity.max(1)).zip(rows) {
            slots[..row.len()].write_copy_of_slice(row);
        }
        // SAFETY: the storage is new, and each count is of items that are written.
        unsafe {
            new.storage.items.upload(device.stream(), 0, &slots)?;
            new.storage.index.upload(device.stream(), 0, &lens)?;
        }
        Ok(new)
    }
}

impl<T: Plain> DeviceRows<T, Interleaved> {
    /// As [`with_capacity`](DeviceRows::with_capacity), for [`Interleaved`] rows, which has an example.
    ///
    /// # Errors
    ///
    /// As for `with_capacity`.
    #[track_caller]
    pub fn interleaved(rows: usize, capacity: usize) -> Result<Self> {
        Self::new(rows, capacity, &Device::get_default()?)
    }

    /// As [`interleaved`](Self::interleaved), on `device`.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity_in`](DeviceRows::with_capacity_in).
    #[track_caller]
    pub fn interleaved_in(rows: usize, capacity: usize, device: &Device) -> Result<Self> {
        Self::new(rows, capacity, device)
    }
}

impl<T: Plain, L: RowLayout> DeviceRows<T, L> {
    #[track_caller]
    fn new(rows: usize, capacity: usize, device: &Device) -> Result<Self> {
        let storage =
            Storage::new(const { &Strided(L::WIDTH) }, item_layout::<T>(), device.stream())?;
        let mut new = Self { storage, items: PhantomData };
        new.reset(rows, capacity)?;
        Ok(new)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.storage.extent
    }

    /// The items that each row has room for.
    pub fn capacity(&self) -> usize {
        self.storage.capacity
    }

    /// The length of each row.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn lens(&self) -> Result<Vec<usize>> {
        self.check()?;
        lens(&self.storage)
    }

    /// Copies all the rows to the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn to_vecs(&self) -> Result<Vec<Vec<T>>> {
        self.check()?;
        self.partial_to_vecs()
    }

    /// Copies the items that are stored to the host, even if others were refused.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn three_least(thread: Thread, input: Items<u32>, least: SortedRows<u32>) {
    ///     thread.for_each(&input, |_, n| least.insert_sorted(0, n));
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let input = DeviceVec::from_slice(&[8, 5, 2, 3, 6])?;
    /// let mut least = DeviceRows::with_capacity(1, 3)?;
    /// kernels.launch(three_least, over(&input), (&input, &mut least))?;
    /// assert_eq!(least.partial_to_vecs()?, [[2, 3, 5]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn partial_to_vecs(&self) -> Result<Vec<Vec<T>>> {
        let capacity = self.capacity();
        // SAFETY: the stream is the last writer's, and every slot below a row's length is written.
        unsafe {
            let slots = self.storage.items.download::<MaybeUninit<T>>(
                &self.storage.stream_to_read(),
                0..self.rows().next_multiple_of(L::WIDTH) * capacity,
            )?;
            let row = |(row, len): (usize, usize)| {
                Self::items_of(&slots, L::first_slot(row, capacity), len)
            };
            Ok(lens(&self.storage)?.into_iter().enumerate().map(row).collect())
        }
    }

    /// Copies one row to the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if there is no such row.
    pub fn read_row(&self, row: usize) -> Result<Vec<T>> {
        self.storage.check_row(row)?;
        let (stream, start) = (self.storage.stream_to_read(), L::first_slot(row, self.capacity()));
        // SAFETY: the stream is the last writer's, and every slot below the row's length is written.
        unsafe {
            let count = self.storage.index.download::<usize>(&stream, row..row + 1)?[0];
            let Some(last) = count.min(self.capacity()).checked_sub(1) else {
                return Ok(Vec::new());
            };
            let slots = self.storage.items.download(&stream, start..start + last * L::WIDTH + 1)?;
            Ok(Self::items_of(&slots, 0, last + 1))
        }
    }

    /// The row whose first item is in slot `first`. Needs it to have `len` that are written.
    unsafe fn items_of(slots: &[MaybeUninit<T>], first: usize, len: usize) -> Vec<T> {
        // SAFETY: the slot is written.
        Vec::from_iter(
            (0..len).map(|index| unsafe { slots[first + index * L::WIDTH].assume_init() }),
        )
    }

    /// Empties every row, and removes any fault. It neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn clear(&mut self) -> Result<()> {
        self.storage.forfeit();
        empty_rows(&mut self.storage)?;
        // SAFETY: no row has overflowed.
        unsafe { self.storage.set_len(0) }
    }

    /// Becomes `rows` empty rows of `capacity`, and removes any fault. It keeps its memory if that
    /// is enough, and then neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity_in`](Self::with_capacity_in). The rows are then unchanged.
    pub fn reset(&mut self, rows: usize, capacity: usize) -> Result<()> {
        check_row_count(rows)?;
        let storage = &mut self.storage;
        storage.forfeit();
        let stream = storage.stream_to_write()?;
        let enlarged = |memory: &Memory, layout: Layout| {
            (memory.bytes() < layout.size()).then(|| Memory::zeroed(layout, &stream)).transpose()
        };
        let items = enlarged(
            &storage.items,
            slots(storage.item, rows.next_multiple_of(L::WIDTH), capacity)?,
        )?;
        check_capacity(storage.item, rows, capacity)?;
        if let Some(index) = enlarged(&storage.index, array(Layout::new::<u64>(), rows)?)? {
            storage.index = index;
        }
        if let Some(items) = items {
            storage.items = items;
        }
        (storage.extent, storage.capacity) = (rows, capacity);
        // If the device has failed, no rows is all that is known to be valid.
        self.clear().inspect_err(|_| self.storage.extent = 0)
    }

    /// Gives each row room for at least `capacity` items, and keeps what they hold.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the device has not that much memory. The rows are then
    /// unchanged.
    pub fn grow_to(&mut self, capacity: usize) -> Result<()> {
        self.check()?;
        if capacity > self.capacity() {
            widen(&mut self.storage, L::WIDTH, capacity)?;
        }
        Ok(())
    }

    fn lend_to_owners(&mut self, kernels: &Kernels) -> Result<()> {
        // SAFETY: a launch has ordered its stream before it lends.
        unsafe { self.storage.set_need_aside(kernels.stream()) }
    }
}

impl<T: Plain, L: RowLayout> Work for &DeviceRows<T, L> {}

impl<T: Plain, L: RowLayout> Extent for &DeviceRows<T, L> {
    fn extent(self) -> [usize; 3] {
        [self.rows(), 1, 1]
    }
}

lends!([T: Plain, L: RowLayout] &DeviceRows<T, L> => Rows<'static, T, L>);
lends!([T: Plain, L: RowLayout] mut DeviceRows<T, L> => RowPusher<'static, T, L>, Index);
lends!([T: Plain, L: RowLayout] mut DeviceRows<T, L> => RowsMut<'static, T, L>, Everything, DeviceRows::lend_to_owners);

impl<T: SortKey> DeviceRows<T> {
    /// The scratch by which full rows keep their least items. A launch that is then undone needs none.
    fn guard_words(&self, lending: &Lending<'_>) -> usize {
        let is_undone = lending.will_retry && !self.storage.is_lossy();
        if is_undone { 0 } else { SortedRows::<T>::scratch_words(self.rows()) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: SortKey> Arg<SortedRows<'static, T>> for &mut DeviceRows<T> {
    const SETTLES: bool = true;

    fn loan(&mut self) -> Loan<'_> {
        Loan::Write(&mut self.storage, Reach::Everything)
    }

    /// The sort starts when the guards are done with, and takes their place.
    fn scratch_words(&self, lending: &Lending<'_>) -> usize {
        self.guard_words(lending).max(RowSorting::of::<T>(&self.storage, false).scratch_words)
    }

    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<WithScratch> {
        // SAFETY: it asked for those words.
        unsafe { lending.with_zeroed(&self.storage, self.guard_words(lending)) }
    }

    fn finish(&mut self, lending: &Lending<'_>) -> Result<()> {
        let sorting = RowSorting::of::<T>(&self.storage, false);
        // SAFETY: the view's passes are the launches of a sort, whose scratch it asked for.
        unsafe {
            lending.zero(0, sorting.scratch_words.min(RowSort::<T>::ZEROED_WORDS))?;
            lending.settle(&self.storage, 0, sorting.short_rows, lending.scratch)?;
            match sorting.long_rows {
                Some(shape) => lending.settle(&self.storage, 1, shape, lending.scratch),
                None => Ok(()),
            }
        }
    }
}
