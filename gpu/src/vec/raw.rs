//! A vector as the parameter of a kernel written by other means.

use super::{Atomics, Items, ItemsMut, Pusher, Scatter};
use crate::storage::raw_twin;
use crate::{AnyBits, Number, Plain};

raw_twin! {
    /// A `DeviceVec` or `DeviceCell`, from its `as_raw` or `as_raw_mut`.
    ///
    /// A raw twin is a `#[repr(C)]` value with one layout under every compiler, for kernels that
    /// are not written with [`kernel`](crate::kernel) and are launched by other means. Such a
    /// launch counts overflow as any other does, but does not pass it on from inputs to outputs. In
    /// the twins' examples, `launch` stands for that means, such as `cust::launch!`: it runs `body`
    /// on `stream`, in that many threads.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// use warpvec_gpu::RawVec;
    ///
    /// unsafe fn body(output: RawVec<u32>) {
    ///     // SAFETY: the twin is from `as_raw_mut`, and this is its only view.
    ///     let _ = unsafe { output.pusher() }.push(7);
    /// }
    /// # static mut TWIN: Option<RawVec<u32>> = None;
    /// # #[kernel]
    /// # pub fn entry() { unsafe { body(TWIN.unwrap()) } }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// # let stream = kernels.stream();
    /// # let launch = |threads: u32, twin| {
    /// #     unsafe { TWIN = Some(twin) };
    /// #     kernels.launch(entry, Shape::new(1, threads), ())
    /// # };
    /// let mut output = DeviceVec::with_capacity(3)?;
    /// launch(3, output.as_raw_mut(stream)?)?;
    /// assert_eq!(output.to_vec()?, [7, 7, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    RawVec<T>
}

impl<T: Plain> RawVec<T> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// This is a kernel on the stream that the twin was made for, the container has not been used
    /// in another way or dropped since, and the launch only reads it.
    #[inline(always)]
    pub unsafe fn items(&self) -> Items<'_, T> {
        // SAFETY: the twin names live storage of this type, which the launch only reads.
        unsafe { Items::new(self.storage) }
    }

    /// The view that changes this thread's share of the items.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from `as_raw_mut`, and each thread makes at
    /// most one view, of this kind.
    #[inline(always)]
    pub unsafe fn items_mut(&self) -> ItemsMut<'_, T> {
        // SAFETY: the twin names live storage of this type, and each thread has one such view, of its own share.
        unsafe { ItemsMut::new(self.storage) }
    }

    /// The view that changes items atomically.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from `as_raw_mut`, and the launch makes only
    /// views of this kind.
    #[inline(always)]
    pub unsafe fn atomics(&self) -> Atomics<'_, T>
    where
        T: Number,
    {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { Atomics::new(self.storage) }
    }

    /// The view that replaces any item.
    ///
    /// # Safety
    ///
    /// As for [`atomics`](Self::atomics).
    #[inline(always)]
    pub unsafe fn scatter(&self) -> Scatter<'_, T>
    where
        T: AnyBits,
    {
        // SAFETY: the vector is live, and the launch makes only views of this kind.
        unsafe { Scatter::new(self.storage) }
    }

    /// The view that appends.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items), but the twin is from a `DeviceVec`'s `as_raw_mut`, and the
    /// launch makes only views of this kind.
    #[inline(always)]
    pub unsafe fn pusher(&self) -> Pusher<'_, T> {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { Pusher::new(self.storage) }
    }
}
