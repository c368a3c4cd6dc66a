//! What makes one target faster, and changes no result.

/// Threads that misuse a collective could race with another core here, so they are checked.
pub(crate) const CHECKS_COLLECTIVES: bool = true;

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
    // SAFETY: the caller's.
    unsafe { core::slice::from_raw_parts_mut(items, len) }.sort_unstable_by(T::key_cmp);
}

/// The CPU's registers need no looking after.
#[inline(always)]
pub(crate) fn opaque(value: u32) -> u32 {
    value
}
