//! The launches that some views need around the kernel's own.

use core::marker::PhantomData;

use super::{Routine, RowSort};
use crate::launch::{Chain, Compiled, Kernel, Needs, Setup, Unsettled, needs_of};
use crate::plain::Layout;
use crate::storage::RawStorage;

/// Settles one argument of the kernel `K`.
///
/// Its code depends on the type of the items, and only a kernel's own macro knows that type for the
/// GPU. So each kernel has an entry point for each pass, and for most they are empty. Were the two
/// one, the lighter pass would pay for the registers of the heavier.
#[repr(C)]
pub struct Settle<K, const PASS: u32>(pub Unsettled, pub PhantomData<K>);

impl<K, const PASS: u32> Clone for Settle<K, PASS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, const PASS: u32> Copy for Settle<K, PASS> {}

impl<K: Kernel + Compiled, const PASS: u32> Routine for Settle<K, PASS> {
    const NAME: &'static str = K::NAME;
    const SYMBOL: &'static str = K::SETTLE_SYMBOLS[PASS as usize];
    const ITEMS: Layout = K::Chain::LAYOUT;
    // A sort asks the most of a launch.
    const NEEDS: Needs = Needs {
        shared_bytes: needs_of::<K>().settle_bytes,
        resident: true,
        spins: PASS == 1 && needs_of::<K>().spins,
        ..RowSort::<()>::NEEDS
    };

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.0.storage)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the host has launched this pass with the arguments of the kernel that it settles.
        unsafe { K::Chain::settle(0, PASS, &self.0, setup) }
    }
}
