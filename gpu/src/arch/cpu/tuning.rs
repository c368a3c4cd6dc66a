//! What makes one target faster, and changes no result.

use core::cmp::Ordering;

/// Threads that misuse a collective could race with another core here, so they are checked.
pub(crate) const CHECKS_COLLECTIVES: bool = true;

/// A thread has the core to itself, and fills it by working on several parts of a polynomial at once.
pub(crate) const CHAINS: usize = 4;

/// The CPU gains nothing from a constant mask, so blocks of any size take the paths that use one.
pub(crate) const WHOLE_WARPS: u32 = 1;

#[inline(always)]
pub(crate) fn whole_warp_mask() -> u32 {
    crate::arch::warp_mask()
}

/// Lanes that have parted cost the CPU nothing.
#[inline(always)]
pub(crate) fn reconverge() {}

/// The CPU's own prefetcher follows a thread's stretch.
#[inline(always)]
pub(crate) fn prefetch(_address: usize) {}

/// Sorts `len` items that only this thread reaches.
#[inline(always)]
pub(crate) unsafe fn sort_alone<T: crate::SortKey>(items: *mut T, len: usize) {
    // The sort asks only whether one item is less than another, which is half of `key_cmp`'s work.
    let order = |a: &T, b: &T| if a.precedes(b) { Ordering::Less } else { Ordering::Greater };
    // SAFETY: the items are initialised, and only this thread reaches them.
    unsafe { core::slice::from_raw_parts_mut(items, len) }.sort_unstable_by(order);
}

/// The CPU's registers need no looking after.
#[inline(always)]
pub(crate) fn opaque(value: u32) -> u32 {
    value
}

/// Nor do its loops.
#[inline(always)]
pub(crate) fn keep_rolled() {}

#[inline(always)]
pub(crate) fn rolled(len: u32) -> impl Iterator<Item = usize> {
    0..len as usize
}

/// A launch starts only when the one before has ended.
#[inline(always)]
pub(crate) fn await_turn() {}
