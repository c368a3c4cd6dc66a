//! The launches that some views need around the kernel's own.

use core::marker::PhantomData;

use super::{Routine, RowSort};
use crate::launch::{Chain, Compiled, Kernel, Needs, Setup, Unsettled, needs_of};
use crate::plain::Layout;

/// Settles one argument of the kernel `K`.
///
/// Its code depends on the type of the items, and only a kernel's own macro knows that type for the
/// GPU. So each kernel has such an entry point, which for most is empty.
#[repr(C)]
pub struct Settle<K>(pub Unsettled, pub PhantomData<K>);

impl<K> Clone for Settle<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Settle<K> {}

impl<K: Kernel + Compiled> Routine for Settle<K> {
    const NAME: &'static str = K::NAME;
    const SYMBOL: &'static str = K::SETTLE_SYMBOL;
    const ITEMS: Layout = K::Chain::LAYOUT;
    // A sort asks the most of a launch.
    const NEEDS: Needs = Needs {
        shared_bytes: needs_of::<K>().settle_bytes,
        resident: true,
        ..RowSort::<()>::NEEDS
    };

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the caller's.
        unsafe { K::Chain::settle(0, &self.0, setup) }
    }
}
