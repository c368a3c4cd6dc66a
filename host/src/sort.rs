//! Sorting rows, and building sorted rows from pairs.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ptr;

use warpvec_gpu::__private::{
    CountBuckets, MAX_NEED, Pairs, Partition, RowSort, Scan, Scatter, SortLongRows, SortShortRows,
};
use warpvec_gpu::{Plain, RowKernels, SortKey};

use crate::packed::scan_shape;
use crate::storage::{Memory, Storage, array};
use crate::{DevicePacked, DeviceRows, DeviceVec, Error, Kernels, Result, Shape, over};

/// A container whose rows hold `T`: [`DeviceRows`] or [`DevicePacked`].
///
/// It only marks them, and gives no way in:
///
/// ```compile_fail,E0061
/// fn confuse(a: &mut impl warpvec::RowsOf<u8>, b: &mut impl warpvec::RowsOf<char>) {
///     std::mem::swap(a.storage(), b.storage());
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have rows of `{T}`, which these row kernels sort",
    note = "pass a `DeviceRows` or `DevicePacked`, and the type that `row_kernels!` declared for its items"
)]
pub trait RowsOf<T>: sealed::Rows {}

mod sealed {
    pub trait Rows {
        const IS_PACKED: bool;
        fn storage(&mut self, _: Key) -> &mut crate::storage::Storage;
    }

    /// A bound brings a sealed trait's methods into scope anywhere. Without this, which only the
    /// library can name, safe code could swap the storage of two types of item.
    pub struct Key;
}

impl<T: Plain> RowsOf<T> for DeviceRows<T> {}

impl<T: Plain> sealed::Rows for DeviceRows<T> {
    const IS_PACKED: bool = false;

    fn storage(&mut self, _: sealed::Key) -> &mut Storage {
        &mut self.storage
    }
}

impl<T: Plain> RowsOf<T> for DevicePacked<T> {}

impl<T: Plain> sealed::Rows for DevicePacked<T> {
    const IS_PACKED: bool = true;

    fn storage(&mut self, _: sealed::Key) -> &mut Storage {
        &mut self.storage
    }
}

/// A block for each `tile` of `items`, and at least one.
fn tiles(items: usize, tile: usize) -> Shape {
    Shape::new(u32::try_from(items.div_ceil(tile).max(1)).unwrap_or(u32::MAX), 1)
}

/// The launches of a [`RowSort`], and its scratch.
pub(crate) struct RowSorting {
    pub short_rows: Shape,
    /// If a row can be too long for the first.
    pub long_rows: Option<Shape>,
    pub scratch_words: usize,
}

impl RowSorting {
    pub fn of<T: SortKey>(rows: &Storage, is_packed: bool) -> Self {
        let items = if is_packed { rows.capacity } else { rows.capacity * rows.extent };
        let has_long_rows = rows.capacity > RowSort::<T>::CHUNK && size_of::<T>() > 0;
        Self {
            short_rows: tiles(rows.extent, RowSort::<T>::TILE),
            long_rows: has_long_rows.then(|| over(items.div_ceil(RowSort::<T>::CHUNK) * 32)),
            scratch_words: if has_long_rows { RowSort::<T>::scratch_words(items) } else { 0 },
        }
    }
}

/// Hands out parts of the scratch, each aligned for any item.
struct Carver(*mut u64);

impl Carver {
    const ALIGN_WORDS: usize = 32;

    fn take<T>(&mut self, count: usize) -> *mut T {
        let start = self.0.map_addr(|address| address.next_multiple_of(Self::ALIGN_WORDS * 8));
        self.0 = start.wrapping_add((count * size_of::<T>()).div_ceil(8));
        start.cast()
    }
}

/// The scratch of a grouping.
struct Workspace {
    /// For the scan of each pass in turn.
    scan: *mut u64,
    /// For the buckets of each pass but the last.
    buckets: *mut u64,
    /// Where each pass but the last leaves its pairs, by turns.
    pairs: [Pairs; 2],
}

impl Workspace {
    fn carve<T>(carver: &mut Carver, rows: usize, pairs: usize, passes: &[u32]) -> Self {
        let buckets = passes.iter().rev().nth(1).map_or(0, |&shift| bucket_count(rows, shift));
        Self {
            scan: carver.take(scan_shape(rows).1),
            buckets: carver.take(buckets),
            pairs: [1, 2].map(|needed_after| {
                let count = if passes.len() > needed_after { pairs } else { 0 };
                let (rows, items) =
                    (carver.take::<u32>(count).cast(), carver.take::<T>(count).cast());
                Pairs { rows, row_stride: 4, items, item_stride: size_of::<T>() }
            }),
        }
    }
}

fn bucket_count(rows: usize, shift: u32) -> usize {
    rows.div_ceil(1 << shift)
}

/// The bits of a row's number, and how far each pass shifts it: as few passes as can be, all alike.
fn plan_passes(rows: usize) -> (u32, Vec<u32>) {
    let bits = rows.next_power_of_two().ilog2();
    let passes = bits.div_ceil(Partition::MAX_BITS).max(1);
    (bits, (0..passes).rev().map(|later| bits * later / passes).collect())
}

impl Kernels {
    /// Sorts each row in place, by its items' `SortKey`. It does not wait.
    ///
    /// `row_kernels` is the unit type that `row_kernels!` declared in the kernel crate.
    ///
    /// ```
    /// use warpvec::{Code, Device, DevicePacked, Kernels};
    ///
    /// warpvec_gpu::row_kernels!(pub FloatRows: f32);
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut rows = DevicePacked::from_slices(&[vec![2.0, -1.0], vec![0.5]])?;
    /// kernels.sort_rows(FloatRows, &mut rows)?;
    /// assert_eq!(rows.to_vecs()?, [vec![-1.0, 2.0], vec![0.5]]);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the rows are of another device. A fault that they have stays with them.
    pub fn sort_rows<R: RowKernels, C: RowsOf<R::Item>>(
        &self,
        _row_kernels: R,
        rows: &mut C,
    ) -> Result<()> {
        let storage = rows.storage(sealed::Key);
        storage.write_on(self.stream())?;
        let sorting = RowSorting::of::<R::Item>(storage, C::IS_PACKED);
        let scratch = (sorting.scratch_words > 0)
            .then(|| self.stream().scratch(sorting.scratch_words, RowSort::<R::Item>::ZEROED_WORDS))
            .transpose()?;
        let words = scratch.as_ref().map_or(ptr::null_mut(), |scratch| scratch.words);
        let sort = RowSort::new(storage.raw(), C::IS_PACKED, words);
        // SAFETY: the stream is ordered, and the shapes and scratch are those of these rows.
        let run = || unsafe {
            self.run(sorting.short_rows, SortShortRows::<R>(sort))?;
            sorting.long_rows.map_or(Ok(()), |shape| self.run(shape, SortLongRows::<R>(sort)))
        };
        let sorted = run();
        if sorted.as_ref().is_err_and(Error::is_from_a_thread) {
            // A comparison panicked, and items that were in registers may be lost.
            storage.recover(storage.header()?, "sort_rows")?;
        }
        sorted
    }

    /// Replaces the contents of `rows` with the items of `pairs`, each in the row that it is paired
    /// with, and each row sorted. This is the fastest way to build rows, and no row has a capacity.
    ///
    /// It does not wait, once `rows` and the stream's scratch have grown to the size of the job. The
    /// scratch is up to twice the size of `pairs`, until [`release_scratch`](crate::Stream::release_scratch).
    ///
    /// ```
    /// use warpvec::{Code, Device, DevicePacked, DeviceVec, Kernels};
    ///
    /// warpvec_gpu::row_kernels!(pub CharRows: char);
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let pairs = DeviceVec::from_slice(&[(2, 'z'), (0, 'm'), (2, 'a')])?;
    /// let mut rows = DevicePacked::with_rows(3)?;
    /// kernels.group_sorted(CharRows, &pairs, &mut rows)?;
    /// assert_eq!(rows.to_vecs()?, [vec!['m'], vec![], vec!['a', 'z']]);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a container is of another device, or there is not enough memory; `rows` is then unchanged.
    /// If `pairs` has a fault, or names a row that does not exist, reading `rows` fails.
    pub fn group_sorted<R: RowKernels>(
        &self,
        row_kernels: R,
        pairs: &DeviceVec<(u32, R::Item)>,
        rows: &mut DevicePacked<R::Item>,
    ) -> Result<()> {
        let (stream, most) = (self.stream(), pairs.len_bound());
        pairs.storage.read_on(stream)?;
        rows.storage.write_on(stream)?;

        let (bits, shifts) = plan_passes(rows.rows());
        // A dry run from just past an aligned address measures the worst case.
        let mut measure = Carver(ptr::without_provenance_mut(8));
        Workspace::carve::<R::Item>(&mut measure, rows.rows(), most, &shifts);
        // The sort's scratch is taken now too, as by then it would be too late to fail.
        let sort_words = RowSort::<R::Item>::scratch_words(most.max(rows.storage.capacity));
        let scratch = stream.scratch(sort_words.max(measure.0.addr() / 8), 0)?;
        let workspace =
            Workspace::carve::<R::Item>(&mut Carver(scratch.words), rows.rows(), most, &shifts);

        let larger = (rows.storage.capacity < most)
            .then(|| Memory::zeroed(array(rows.storage.item, most)?, stream))
            .transpose()?;
        // Until this succeeds the old offsets stand, and need the old items.
        rows.clear()?;
        if let Some(items) = larger {
            (rows.storage.items, rows.storage.capacity) = (items, most);
        }
        rows.storage.write_on(stream)?;
        // SAFETY: the stream is ordered, the rows are empty and have room, and the workspace is carved
        // for these passes.
        let grouped =
            unsafe { self.partition::<R>(pairs, &rows.storage, bits, &shifts, &workspace) };
        drop(scratch);
        // The offsets may be half made.
        grouped.inspect_err(|_| _ = rows.clear())?;
        self.sort_rows(row_kernels, rows)
    }

    /// Needs a stream that is ordered for both containers, empty rows with room for all the pairs,
    /// and a workspace for these passes.
    unsafe fn partition<R: RowKernels>(
        &self,
        pairs: &DeviceVec<(u32, R::Item)>,
        rows: &Storage,
        bits: u32,
        shifts: &[u32],
        workspace: &Workspace,
    ) -> Result<()> {
        let (packed, most, queue) = (rows.raw(), pairs.len_bound(), self.stream().queue());
        let (mut source, mut grouped_to) = (pairs.storage.raw(), bits);
        let mut from = Pairs {
            rows: source.items.wrapping_add(offset_of!((u32, R::Item), 0)),
            row_stride: size_of::<(u32, R::Item)>(),
            items: source.items.wrapping_add(offset_of!((u32, R::Item), 1)),
            item_stride: size_of::<(u32, R::Item)>(),
        };
        for (index, &shift) in shifts.iter().enumerate() {
            let len = bucket_count(packed.extent, shift);
            // The last pass's buckets are the offsets from the second on: each starts as where its
            // row does, and the scatter moves it to where the next does.
            let (buckets, to) = if index + 1 == shifts.len() {
                let to = Pairs {
                    rows: ptr::null_mut(),
                    row_stride: 0,
                    items: packed.items,
                    item_stride: rows.item.size(),
                };
                (packed.index.cast::<u64>().wrapping_add(1), to)
            } else {
                (workspace.buckets, workspace.pairs[index % 2])
            };
            let pass = Partition { source, from, packed, buckets, shift, bits: grouped_to - shift };
            let (scan_shape, scan_words) = scan_shape(len);
            let scan = Scan {
                counts: buckets.cast(),
                count_bytes: 8,
                most: MAX_NEED,
                len,
                sums: buckets,
                total: packed.header.cast(),
                scratch: workspace.scan,
            };
            // SAFETY: the caller's. Each launch has what its routine asks for, and the scan leaves
            // the number of pairs that have a row in the header, as the length for the next pass.
            unsafe {
                if buckets == workspace.buckets {
                    queue.fill(buckets.addr(), 0, len * 8)?;
                }
                queue.fill(workspace.scan.addr(), 0, scan_words * 8)?;
                self.run(tiles(most, CountBuckets::TILE), CountBuckets(pass))?;
                self.run(scan_shape, scan)?;
                self.run(
                    tiles(most, Scatter::<R>::TILE),
                    Scatter::<R> { pass, to, kernels: PhantomData },
                )?;
            }
            (source, from, grouped_to) = (packed, to, shift);
        }
        Ok(())
    }
}
