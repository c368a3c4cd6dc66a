//! A block's array, of a length that is known when the kernel is compiled.

use core::ops::Deref;

use super::slice::array_needs;
use super::{SharedSlice, shared_bytes};
use crate::AnyBits;
use crate::launch::{FromLaunch, Needs, Param, Setup};
use crate::plain::Layout;

/// `N` items that the threads of a block share, on the chip: `__shared__ T[N]`. The host passes no
/// argument for it.
///
/// Each block has its own, which starts with all bits zero. The methods are those of a
/// [`SharedSlice`], which also says when a thread sees what another wrote.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn reverse(block: Block, tile: SharedArray<u32, 4>, items: Atomics<u32>) {
///     for i in block.stride(4) {
///         tile.set(i, items[i].load());
///     }
///     block.sync();
///     for i in block.stride(4) {
///         items[i].store(tile.get(3 - i));
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut items = DeviceVec::from_slice(&[1, 2, 3, 4])?;
/// kernels.launch(reverse, Shape::new(1, 4), (&mut items,))?;
/// assert_eq!(items.to_vec()?, [4, 3, 2, 1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SharedArray<'a, T, const N: usize>(SharedSlice<'a, T>);

// SAFETY: reaches only the shared memory that it asks for.
unsafe impl<T: AnyBits, const N: usize> Param for SharedArray<'static, T, N> {
    type Source = FromLaunch;
    type Raw = ();
    type State = Self;
    type View<'a> = SharedArray<'a, T, N>;

    const LAYOUT: Layout = Layout::named("SharedArray").and(T::LAYOUT).number(N);
    const NEEDS: Needs = array_needs(shared_bytes::<T>(N));

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> Self {
        // SAFETY: `Param`'s contract.
        Self(unsafe { SharedSlice::zeroed(N as u32, setup) })
    }

    #[inline(always)]
    unsafe fn view(array: &Self) -> SharedArray<'_, T, N> {
        *array
    }
}

impl<'a, T, const N: usize> Deref for SharedArray<'a, T, N> {
    type Target = SharedSlice<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &SharedSlice<'a, T> {
        &self.0
    }
}
