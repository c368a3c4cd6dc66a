//! All that differs between the GPU and the CPU. No other module knows the target.
//!
//! Each target provides the same names:
//!
//! - position: `thread_xyz`, `block_xyz`, `block_shape`, `grid_shape`, `lane`;
//! - dealing: `runs_alone`, `deals_stretches`, `deals_tiles_by_stretches`;
//! - warps: `converged`, `rejoining`, `any_nearby`, `ballot`, `shuffle`, `all_equal`,
//!   `lanes_with_byte`, `sync_warp`, `same_site`;
//! - waiting: `await_turn`, `barrier`, `pause`, `back_off`, `poll`, `cannot_wait`;
//! - failing: `HANDLES_PANICS`, `tell_thread`, `is_time_to_look`, `glimpses_failure`, `give_up`,
//!   `muster_warp`, `muster_block`, `fail_on_unwind`, `fail!`;
//! - printing: `print`;
//! - finding races: `note_access`, `note_warp_sync`;
//! - memory: `read`, `write`, `read_slot`, `write_slot`, `write_global`, `write_streaming`,
//!   `write_racing`, `load_two`, `load_four`, `freeze`, `fence`, `fence_block`, [`Word`] for `u32` and
//!   `u64`, `Shared` and `ReadOnly`;
//! - maths, for `f32` and `f64`: `sqrt`, `rsqrt`, `fma`, `quick_fma` and rounding;
//! - tuning: `CHAINS`, `CHECKS_COLLECTIVES`, `WHOLE_WARPS`, `whole_warp_mask`, `reconverge`,
//!   `prefetch`, `sort_alone`, `opaque`, `keep_rolled`, `rolled`.

mod angle;
pub(crate) mod bits;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cpu;
#[cfg(target_arch = "nvptx64")]
pub mod ptx;
pub(crate) mod unroll;
mod words;

pub(crate) use angle::{atan2_f32, atan2_f64};
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) use cpu::target::*;
#[cfg(target_arch = "nvptx64")]
pub(crate) use ptx::target::*;
pub(crate) use words::Words;

/// Threads in a warp.
pub const WARP: u32 = 32;

/// Threads in a block of the library's kernels for whole vectors. It is the same on every back end, and so
/// is the grouping of a sum. Loom models what blocks do to each other.
pub(crate) const TILE_THREADS: u32 = if cfg!(loom) { 1 } else { 256 };

/// The ordering of an atomic access to device memory, among all the threads of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
}

/// A read-modify-write operation on the bits of a [`Word`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    FloatAdd,
    Min,
    Max,
    SignedMin,
    SignedMax,
    And,
    Or,
    Xor,
    Swap,
}

/// What a kernel does to an item in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads it.
    Read,
    /// Replaces it.
    Write,
    /// Changes it in a way that others may at the same time: atomically, or under a lock.
    Update,
}

/// An integer that the hardware can access atomically.
///
/// Each method needs an aligned address in a live allocation, which no other thread accesses
/// except atomically. Operations that change the word return what it held before.
#[expect(missing_docs, clippy::missing_safety_doc, reason = "the contract is the trait's")]
pub trait Word: bytemuck::Pod + Eq + From<u32> + Into<u64> {
    const ALL_ONES: Self;

    unsafe fn load(at: *const Self, order: Order) -> Self;
    unsafe fn store(at: *mut Self, value: Self, order: Order);
    unsafe fn fetch(at: *mut Self, op: Op, value: Self, order: Order) -> Self;
    /// Relaxed.
    unsafe fn compare_and_swap(at: *mut Self, expected: Self, new: Self) -> Self;

    // Relaxed, among the threads of a block.
    unsafe fn load_shared(at: Shared) -> Self;
    unsafe fn fetch_shared(at: Shared, op: Op, value: Self) -> Self;
    unsafe fn compare_and_swap_shared(at: Shared, expected: Self, new: Self) -> Self;
}

/// Whether a `T` at this address, and each after it, can move in one access that is wider than its type promises.
#[inline(always)]
pub(crate) fn is_wide<T>(at: *const T) -> bool {
    (const {
        matches!(size_of::<T>(), 8 | 16) && align_of::<T>() >= 4 && align_of::<T>() < size_of::<T>()
    }) && at.addr().is_multiple_of(size_of::<T>())
}

/// As [`write_global`], in one access. Needs an address that [`is_wide`].
#[inline(always)]
pub(crate) unsafe fn write_wide<T: Copy>(at: *mut T, item: T) {
    use core::mem::{MaybeUninit, transmute_copy};
    // SAFETY: the item is as large as the word, for which the address is aligned.
    unsafe {
        match size_of::<T>() {
            8 => write_global::<MaybeUninit<u64>>(at.cast(), transmute_copy(&item)),
            16 => write_global::<MaybeUninit<u128>>(at.cast(), transmute_copy(&item)),
            _ => write_global(at, item),
        }
    }
}

/// One round of waiting for another thread. It ends this one if the launch has failed.
#[inline(always)]
pub(crate) fn spin() {
    if glimpses_failure() {
        give_up();
    }
    pause();
}

#[inline(always)]
pub(crate) fn block_threads() -> u32 {
    let [x, y, z] = block_shape();
    x * y * z
}

#[inline(always)]
pub(crate) fn thread_in_block() -> u32 {
    let ([x, y, z], [width, height, _]) = (thread_xyz(), block_shape());
    x + width * (y + height * z)
}

#[inline(always)]
pub(crate) fn block_count() -> usize {
    let [x, y, z] = grid_shape();
    // A grid is at most 65,535 blocks high and deep.
    x as usize * (y * z) as usize
}

#[inline(always)]
pub(crate) fn block_index() -> usize {
    let ([x, y, z], [width, height, _]) = (block_xyz(), grid_shape());
    x as usize + width as usize * (y + height * z) as usize
}

#[inline(always)]
pub(crate) fn thread_count() -> usize {
    block_count() * block_threads() as usize
}

#[inline(always)]
pub(crate) fn thread_index() -> usize {
    block_index() * block_threads() as usize + thread_in_block() as usize
}

#[inline(always)]
pub(crate) fn warp_in_block() -> u32 {
    thread_in_block() / WARP
}

#[inline(always)]
pub(crate) fn block_warps() -> u32 {
    block_threads().div_ceil(WARP)
}

/// The threads of this warp: fewer than [`WARP`] only in a block's last.
#[inline(always)]
pub(crate) fn warp_lanes() -> u32 {
    (block_threads() - warp_in_block() * WARP).min(WARP)
}

#[inline(always)]
pub(crate) fn warp_mask() -> u32 {
    u32::MAX >> (WARP - warp_lanes())
}

#[inline(always)]
pub(crate) fn lanes_below() -> u32 {
    (1 << lane()) - 1
}
