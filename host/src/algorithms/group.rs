//! Building sorted rows from pairs.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ptr;

use warpvec_gpu::__private::{CountBuckets, MAX_NEED, Offsets, Pairs, Partition, ScatterPairs};
use warpvec_gpu::RowKernels;

use super::{offsets_shape, tiles};
use crate::scratch::Carver;
use crate::storage::{Memory, Storage, array};
use crate::{DevicePacked, DeviceVec, Kernels, Result};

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
            scan: carver.take(offsets_shape(rows).1),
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
        _row_kernels: R,
        pairs: &DeviceVec<(u32, R::Item)>,
        rows: &mut DevicePacked<R::Item>,
    ) -> Result<()> {
        let (stream, most) = (self.stream(), pairs.len_bound());
        pairs.storage.read_on(stream)?;
        rows.storage.forfeit();
        rows.storage.write_on(stream)?;

        let (bits, shifts) = plan_passes(rows.rows());
        let carve =
            |carver: &mut Carver| Workspace::carve::<R::Item>(carver, rows.rows(), most, &shifts);
        // The sort's scratch is taken now too, as by then it would be too late to fail.
        let (slots, by_radix) =
            (most.max(rows.storage.capacity), self.suits_radix::<R::Item>(most));
        let (scratch, by_radix) =
            self.scratch_for_rows::<R::Item>(slots, by_radix, Carver::measure(carve), 0)?;
        let workspace = scratch.carve(carve);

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
        self.sort_each_row::<R>(&mut rows.storage, true, by_radix)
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
        let (packed, most, stream) = (rows.raw(), pairs.len_bound(), self.stream());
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
            let (scan_shape, scan_words) = offsets_shape(len);
            let scan = Offsets {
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
                    stream.fill(buckets.addr(), 0, len * 8)?;
                }
                stream.fill(workspace.scan.addr(), 0, scan_words * 8)?;
                self.run(tiles(most, CountBuckets::TILE), CountBuckets(pass))?;
                self.run(scan_shape, scan)?;
                self.run(
                    tiles(most, ScatterPairs::<R>::TILE),
                    ScatterPairs::<R> { pass, to, kernels: PhantomData },
                )?;
            }
            (source, from, grouped_to) = (packed, to, shift);
        }
        Ok(())
    }
}
