//! A thread's share of the work.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{InKernel, Indices, Indices2d, strips};
use crate::arch::unroll::{items_within, unrolled, with_constant};
use crate::launch::{FromLaunch, Input, Param, Setup};
use crate::plain::Layout;
use crate::{Plain, arch};

/// Deals work to the thread that runs the kernel. The host passes no argument for it.
///
/// Each index goes to exactly one thread, whatever the launch's shape, so the library is free to
/// choose how many threads there are. To know a thread by its number, take a
/// [`Position`](crate::Position).
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn visit(thread: Thread, input: Items<usize>, sums: Atomics<usize>) {
///     for i in thread.grid_stride(5) {
///         sums[0].fetch_add(i);
///     }
///     for (x, y) in thread.grid_stride_2d(3, 2) {
///         sums[1].fetch_add(x * y);
///     }
///     thread.for_each(&input, |i, item| _ = sums[2].fetch_add(i * item));
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let input = DeviceVec::from_slice(&[10, 20, 30])?;
/// for shape in [over(5), Shape::new(1, 1), Shape::new((2, 3), 64)] {
///     let mut sums = DeviceVec::filled(3, 0)?;
///     kernels.launch(visit, shape, (&input, &mut sums))?;
///     assert_eq!(sums.to_vec()?, [10, 3, 80]);
/// }
/// # Ok::<(), Error>(())
/// ```
pub struct Thread<'a> {
    input: Input,
    scope: InKernel<'a>,
}

// SAFETY: reaches no memory.
unsafe impl Param for Thread<'static> {
    type Source = FromLaunch;
    type Raw = ();
    type State = Input;
    type View<'a> = Thread<'a>;

    const LAYOUT: Layout = Layout::named("Thread");

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> Input {
        setup.input()
    }

    #[inline(always)]
    unsafe fn view(input: &Input) -> Thread<'_> {
        Thread { input: *input, scope: PhantomData }
    }
}

impl Thread<'_> {
    /// This thread's share of `0..len`.
    ///
    /// The indices lie a whole grid apart, so that a warp's accesses coalesce. Only where the kernel
    /// could not tell, in a launch by `over` with no [`Position`](crate::Position), team or shared memory,
    /// does the device `cpu` deal stretches instead. Either way, the shares of two lengths start alike.
    #[inline(always)]
    pub fn grid_stride(&self, len: usize) -> Indices {
        let indices = Indices::of_thread(len);
        indices.read_ahead(self.input);
        indices
    }

    /// This thread's share of the points `(x, y)` of a rectangle. The launch's x axis deals `x`,
    /// and its other axes `y`.
    #[inline(always)]
    pub fn grid_stride_2d(&self, width: usize, height: usize) -> Indices2d {
        Indices2d::of_thread(width, height)
    }

    /// Calls `visit` with the index and value of each item in this thread's share of `items`.
    ///
    /// It loads several items before it visits the first, which a loop cannot. That is faster when
    /// `visit` is short.
    #[inline(always)]
    pub fn for_each<T: Plain>(&self, items: &[T], mut visit: impl FnMut(usize, T)) {
        if arch::deals_stretches() {
            return self.grid_stride(items.len()).for_each(|i| visit(i, items[i]));
        }
        // 32 bytes for each thread keep enough in flight to fill the memory bus.
        with_constant!(K = items_within(32, size_of::<T>(), 8), in [1, 2, 4, 8] => {
            for first in strips(items.len(), K) {
                let (step, lane) = (arch::WARP as usize, first % arch::WARP as usize);
                if first - lane + K * step > items.len() {
                    // The last strips take a loop of their own, so that the others need no checks.
                    for index in arch::rolled(K as u32).map(|k| first + k * step) {
                        if let Some(&item) = items.get(index) {
                            visit(index, item);
                        }
                    }
                    continue;
                }
                let mut strip = [MaybeUninit::uninit(); K];
                // SAFETY: the strip is whole.
                unrolled!(k < K => { strip[k].write(unsafe { arch::read(items.as_ptr().add(first + k * step)) }); });
                // The lanes share out the warp's next strip, which then arrives while they visit this one.
                if let Some(item) = items.get(first + arch::thread_count() * K + lane * (K - 1)) {
                    arch::prefetch((&raw const *item).addr());
                }
                // SAFETY: each item was loaded.
                unrolled!(k < K => { visit(first + k * step, unsafe { strip[k].assume_init() }) });
            }
        })
    }
}
