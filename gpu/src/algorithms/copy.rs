//! Copying and filling ranges of vectors, whatever the type of their items.

use core::mem::MaybeUninit;
use core::slice;

use super::Routine;
use crate::arch::unroll::{items_within, unrolled, with_constant};
use crate::arch::{self, WARP};
use crate::launch::{Needs, Setup};
use crate::scope::{Group, Indices, Strip, strips};
use crate::storage::{Mark, RawStorage};
use crate::vec;

/// Copies `len` items. Needs every thread of the launch to call it, with ranges that nothing else reaches.
#[inline(always)]
pub(super) unsafe fn copy_together<T: Copy>(to: *mut T, from: *const T, len: usize) {
    // SAFETY: each item is dealt to one thread, and a strip holds only those below the length.
    unsafe {
        let items = slice::from_raw_parts(from, len);
        // 32 bytes for each thread keep enough in flight to fill the memory bus.
        with_constant!(K = items_within(32, size_of::<T>(), 8), in [1, 2, 4, 8] => {
            for first in strips(len, K) {
                let strip = Strip::<T, K>::load(items, first, WARP as usize);
                unrolled!(k < K => {
                    if let Some(item) = strip.get(k) {
                        arch::write(to.add(first + k * WARP as usize), item);
                    }
                });
            }
        })
    }
}

/// One of the two launches that copy a range of one vector into another, or to its end.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopyRange {
    /// A vector that nothing changes, and whose fault is passed on.
    pub from: RawStorage,
    /// The first item to copy.
    pub start: usize,
    /// One past the last, and at least `start`. It counts only if the range `has_end`.
    pub end: usize,
    /// A vector of the same items, which nothing else reaches.
    pub to: RawStorage,
    /// The first of its items to replace. It counts only if this `replaces`.
    pub at: usize,
    /// The size of an item.
    pub item_bytes: usize,
    /// Whether the range ends at `end`, and not where the vector does.
    pub has_end: bool,
    /// Whether the copies replace items, and are not appended.
    pub replaces: bool,
    /// Whether this is the second launch, of one thread, which brings the header up to date.
    pub has_copied: bool,
}

impl CopyRange {
    /// The first slot to write and the length of the range, or why it cannot be copied.
    #[inline(always)]
    unsafe fn plan(&self) -> Result<(usize, usize), Mark> {
        let within = |kind, vec: &RawStorage, end: usize| {
            // SAFETY: nothing appends to either vector meanwhile.
            let len = unsafe { vec::len(vec) };
            let (value, limit) = (end as u64, len as u64);
            if end <= len { Ok(len) } else { Err(Mark { kind, origin: vec.label, value, limit }) }
        };
        let len = within(
            Mark::READ_PAST_END,
            &self.from,
            if self.has_end { self.end } else { self.start },
        )?;
        let count = if self.has_end { self.end } else { len } - self.start;
        if self.replaces {
            within(Mark::WRITE_PAST_END, &self.to, self.at.saturating_add(count))
                .map(|_| (self.at, count))
        } else {
            // SAFETY: the header is live, and only the second launch changes it.
            Ok((unsafe { arch::read(self.to.need()) } as usize, count))
        }
    }

    #[inline(always)]
    unsafe fn copy(&self, at: usize, count: usize) {
        let bytes = count.min(self.to.capacity.saturating_sub(at)) * self.item_bytes;
        if bytes == 0 {
            return;
        }
        // SAFETY: both ranges are inside their allocations, and the unit divides both addresses and the size.
        unsafe {
            let to = self.to.items.add(at * self.item_bytes);
            let from = self.from.items.add(self.start * self.item_bytes);
            if (to.addr() | from.addr() | bytes).is_multiple_of(4) {
                copy_together::<MaybeUninit<u32>>(to.cast(), from.cast(), bytes / 4);
            } else {
                copy_together::<MaybeUninit<u8>>(to.cast(), from.cast(), bytes);
            }
        }
    }
}

impl Routine for CopyRange {
    const NAME: &'static str = "copy_range";
    const SYMBOL: &'static str = crate::__symbol!(CopyRange);
    const NEEDS: Needs = Needs { items_per_thread: 8, ..Needs::NONE };

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        // SAFETY: both launches make the same plan, and the first has filled the slots that the second claims.
        unsafe {
            let plan = self.plan();
            if !self.has_copied {
                if let Ok((at, count)) = plan {
                    self.copy(at, count);
                }
                return;
            }
            self.to.inherit_from(&self.from);
            match plan {
                Ok(_) if self.replaces => {}
                Ok((_, count)) => _ = vec::claim(&self.to, Group::alone(), count as u64),
                // An overflow explains a vector that is too short.
                Err(mark) => self.to.inherit(self.to.overflow().unwrap_or(mark)),
            }
        }
    }
}

/// Sets some bytes of every item of a vector. The launch's x axis deals their units, and the others items.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fill {
    /// A vector that nothing else reaches.
    pub vec: RawStorage,
    /// The size of an item.
    pub item_bytes: usize,
    /// Where the bytes start in each item.
    pub offset: usize,
    /// The size of each store: 4 if that divides the offset and the address of each item, and otherwise 1.
    pub unit_bytes: usize,
    /// How many units there are.
    pub units: usize,
    /// The bytes.
    pub pattern: [MaybeUninit<u32>; Self::MOST_BYTES / 4],
}

impl Fill {
    /// The most bytes of each item that one launch sets.
    pub const MOST_BYTES: usize = 64;

    #[inline(always)]
    unsafe fn fill<Unit: Copy>(&self) {
        // SAFETY: each unit of each item is dealt to one thread, and lies within the pattern and the item.
        unsafe {
            for unit in Indices::along_x(self.units) {
                let bits = self.pattern.as_ptr().cast::<MaybeUninit<Unit>>().add(unit).read();
                for item in Indices::along_yz(vec::len(&self.vec)) {
                    let start = self.vec.items.add(item * self.item_bytes + self.offset);
                    arch::write(start.cast::<MaybeUninit<Unit>>().add(unit), bits);
                }
            }
        }
    }
}

impl Routine for Fill {
    const NAME: &'static str = "fill";
    const SYMBOL: &'static str = crate::__symbol!(Fill);
    const NEEDS: Needs = Needs { resident: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn run(&self, _: Setup) {
        // SAFETY: the unit is as its field says.
        unsafe { if self.unit_bytes == 4 { self.fill::<u32>() } else { self.fill::<u8>() } }
    }
}
