//! Appending to packed rows.
//!
//! A row's offset is known only when the launch has ended. So items go to scratch in the order of
//! their arrival, each with its row and its index there. The host then scans the rows' lengths, and
//! has the items moved to their places.

use core::marker::PhantomData;

use crate::arch::{self, Op, Order, Word};
use crate::launch::{FromHost, Param, Role, Setup, Unsettled};
use crate::plain::Layout;
use crate::rows::check_row;
use crate::scope::{Crew, Group, InKernel, Indices};
use crate::storage::{RawStorage, WithScratch};
use crate::{AnyBits, Full, Plain, vec};

/// Appends to the rows of a `DevicePacked`. The host passes `&mut packed`.
///
/// The rows share one capacity, so a long row takes no room from a short one. Any thread may push to
/// any row, and a warp or a block can append a whole row at once, by
/// [`append_to_packed`](crate::SharedVec::append_to_packed). Items from different threads end up in
/// no particular order.
///
/// The launch takes scratch of the container's size, and 8 more bytes for each item. It moves all the
/// items, also those from before, so fill the rows in few launches.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn divisors(thread: Thread, rows: PackedPusher<usize>) {
///     for n in thread.grid_stride(rows.rows()) {
///         for divisor in (1..=n).filter(|divisor| n % divisor == 0) {
///             let _ = rows.push(n, divisor);
///         }
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut rows = DevicePacked::with_rows(7)?;
/// kernels.launch_growing(divisors, over(&rows), (&mut rows,))?;
/// assert_eq!(rows.read_row(6)?, [1, 2, 3, 6]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct PackedPusher<'a, T> {
    staging: Staging<T>,
    scope: InKernel<'a, T>,
}

/// Where an item belongs.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Place {
    row: u32,
    index: u32,
}

/// Packed rows with room for fewer than 2^32 items, and the scratch that their items wait in.
#[derive(Clone, Copy)]
pub struct Staging<T> {
    packed: RawStorage,
    /// The length of each row. They come first, and begin as zero.
    lens: *mut u32,
    places: *mut Place,
    items: *mut T,
}

impl<T: Plain> Staging<T> {
    /// The pass that stages the items from before the launch.
    pub const TAKE_OUT: u32 = 0;
    /// The pass that moves all items to their places, given the new offsets.
    pub const PUT_BACK: u32 = 1;

    /// The words of scratch that must be zero.
    #[inline(always)]
    pub fn zeroed_words(rows: usize) -> usize {
        rows.div_ceil(2)
    }

    /// All the words of scratch.
    pub fn scratch_words(rows: usize, capacity: usize) -> usize {
        let items = (capacity * size_of::<T>() + align_of::<T>()).div_ceil(8);
        Self::zeroed_words(rows) + capacity + items
    }

    #[inline(always)]
    fn new(packed: RawStorage, scratch: *mut u64) -> Self {
        let places = scratch.wrapping_add(Self::zeroed_words(packed.extent));
        let items = places.wrapping_add(packed.capacity).cast::<T>();
        Self {
            packed,
            lens: scratch.cast(),
            places: places.cast(),
            items: items.map_addr(|address| address.next_multiple_of(align_of::<T>())),
        }
    }

    /// Needs a slot below the capacity that is this thread's.
    #[inline(always)]
    unsafe fn put(&self, slot: usize, row: usize, index: u32, item: T) {
        // SAFETY: the slot is below the capacity, and is this thread's alone.
        unsafe {
            arch::write(self.places.add(slot), Place { row: row as u32, index });
            arch::write(self.items.add(slot), item);
        }
    }

    /// Adds `len` to the length of a row that exists, and returns what it was.
    #[inline(always)]
    unsafe fn lengthen(&self, row: usize, len: u32) -> u32 {
        // SAFETY: the caller's. An index only has to be unique.
        unsafe { Word::fetch(self.lens.add(row), Op::Add, len, Order::Relaxed) }
    }

    #[inline(always)]
    unsafe fn take_out(&self) {
        let packed = &self.packed;
        // SAFETY: the offsets are those of the items, and each row and slot is dealt to one thread.
        unsafe {
            for row in Indices::of_thread(packed.extent) {
                arch::write(self.lens.add(row), super::range(packed, row).len() as u32);
            }
            for slot in Indices::of_thread(super::total_len(packed)) {
                let (mut row, mut last) = (0, packed.extent - 1);
                while row < last {
                    let middle = (row + last) / 2;
                    if super::range(packed, middle).end > slot {
                        last = middle;
                    } else {
                        row = middle + 1;
                    }
                }
                let index = slot - super::range(packed, row).start;
                self.put(slot, row, index as u32, arch::read(packed.slot(slot)));
            }
        }
    }

    #[inline(always)]
    unsafe fn put_back(&self) {
        let packed = &self.packed;
        // SAFETY: the rows' lengths count the staged items, whose places therefore fill the rows. A
        // team that misused its call may have left a slot with any bits, so places are checked.
        unsafe {
            for slot in Indices::of_thread(vec::len(packed)) {
                let Place { row, index } = arch::read(self.places.add(slot));
                let range = super::range(packed, row as usize);
                assert!((index as usize) < range.len() && range.end <= packed.capacity);
                let item = arch::read(self.items.add(slot));
                arch::write(packed.slot(range.start + index as usize), item);
            }
        }
    }
}

// SAFETY: the host lends the rows to this view alone, with the scratch of a `Staging`, and runs its
// passes around the launch.
unsafe impl<T: Plain> Param for PackedPusher<'static, T> {
    type Source = FromHost;
    type Raw = WithScratch;
    type State = Staging<T>;
    type View<'a> = PackedPusher<'a, T>;

    const LAYOUT: Layout = Layout::named("PackedPusher").and(T::LAYOUT);

    #[inline(always)]
    unsafe fn enter(raw: &WithScratch, _: &mut Setup) -> Staging<T> {
        Staging::new(raw.storage, raw.scratch)
    }

    #[inline(always)]
    unsafe fn view(staging: &Staging<T>) -> PackedPusher<'_, T> {
        PackedPusher { staging: *staging, scope: PhantomData }
    }

    #[inline(always)]
    fn container(raw: &WithScratch) -> Option<(RawStorage, Role)> {
        Some((raw.storage, Role::WRITES.told()))
    }

    #[inline(always)]
    unsafe fn settle(pass: u32, work: &Unsettled, _: Setup) {
        let staging = Staging::<T>::new(work.storage, work.scratch);
        // SAFETY: `Param`'s contract.
        unsafe {
            if pass == Staging::<T>::TAKE_OUT { staging.take_out() } else { staging.put_back() }
        }
    }
}

impl<T: Plain> PackedPusher<'_, T> {
    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.staging.packed.extent
    }

    /// Appends `item` to `row`, and returns its index there.
    ///
    /// # Errors
    ///
    /// Hands the item back if the container is full. The host's next read then fails with the
    /// capacity that was needed.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, row: usize, item: T) -> Result<usize, Full<T>> {
        check_row(row, self.rows());
        let staging = &self.staging;
        // SAFETY: each group makes one claim, of a slot or an index for each of its lanes.
        unsafe {
            let group = Group::converged(staging.packed.header as u64);
            let slot =
                vec::claim(&staging.packed, group, group.len().into()) + group.rank() as usize;
            if slot >= staging.packed.capacity {
                return Err(Full(item));
            }
            let group = Group::converged(staging.lens.add(row) as u64);
            let first = group.once(|| staging.lengthen(row, group.len()).into());
            let index = first as u32 + group.rank();
            staging.put(slot, row, index, item);
            Ok(index as usize)
        }
    }
}

impl<T: AnyBits> PackedPusher<'_, T> {
    /// Appends one run for a whole team, or none of it.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn extend_by(
        &self,
        crew: Crew,
        row: usize,
        len: u32,
        item: impl Fn(usize) -> T,
    ) -> Result<usize, Full> {
        check_row(row, self.rows());
        if len == 0 {
            return Ok(0);
        }
        let (staging, capacity) = (&self.staging, self.staging.packed.capacity as u64);
        // The slot and the index share a word. No run that fits starts at the greatest slot.
        // SAFETY: the storage is live, and has the row.
        let claimed = crew.claim(staging.lens.wrapping_add(row).cast(), len, || unsafe {
            let slot = vec::claim_run(&staging.packed, len);
            if slot + u64::from(len) > capacity {
                return u64::MAX;
            }
            slot << 32 | u64::from(staging.lengthen(row, len))
        });
        let (slot, first) = (claimed >> 32, claimed as u32);
        if slot + u64::from(len) > capacity {
            return Err(Full(()));
        }
        for k in crew.stride(len) {
            // SAFETY: the slot is below the capacity, and is dealt to this thread.
            unsafe { staging.put(slot as usize + k, row, first.wrapping_add(k as u32), item(k)) };
        }
        Ok(first as usize)
    }
}
