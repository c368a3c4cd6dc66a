//! The two ways in which rows lie in memory.

use crate::Plain;
use crate::arch::WARP;
use crate::plain::Layout;

/// How the rows of a `DeviceRows` lie in memory: [`Contiguous`] or [`Interleaved`]. Only warpvec implements it.
pub trait RowLayout: Plain + Weave {}

/// It seals [`RowLayout`].
pub trait Weave {
    /// The rows whose items take turns. They form a bundle, and bundles lie end to end.
    const WIDTH: usize;

    /// Which slot holds the first item of `row`. Its later ones lie [`WIDTH`](Self::WIDTH) apart.
    #[inline(always)]
    fn first_slot(row: usize, capacity: usize) -> usize {
        (row - row % Self::WIDTH) * capacity + row % Self::WIDTH
    }
}

/// Each row's items lie together, so a row is a slice. It suits rows that a warp, or many threads at once, read.
///
/// It is the default, and need not be written.
#[derive(Clone, Copy, Debug)]
pub struct Contiguous;

/// The items of 32 neighbouring rows take turns. When each thread fills or reads a row of its own, as with a list of
/// neighbours for each particle, the accesses of a warp then coalesce.
///
/// A row is not a slice, and cannot be sorted or packed. Overflow and growth are as for any rows.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn list_divisors(rows: RowsMut<usize, Interleaved>) {
///     for (n, mut row) in rows {
///         (1..n).filter(|divisor| n % divisor == 0).for_each(|divisor| _ = row.push(divisor));
///     }
/// }
///
/// #[kernel]
/// pub fn find_perfect(thread: Thread, rows: Rows<usize, Interleaved>, perfect: Stage<usize>) {
///     for n in thread.grid_stride(rows.rows()) {
///         if n > 0 && rows.row(n).sum::<usize>() == n {
///             perfect.push(n);
///         }
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (mut rows, mut perfect) = (DeviceRows::interleaved(20, 1)?, DeviceVec::with_capacity(1)?);
/// kernels.launch_growing(list_divisors, over(&rows), (&mut rows,))?;
/// kernels.launch(find_perfect, over(&rows), (&rows, &mut perfect))?;
/// assert_eq!((rows.read_row(6)?, perfect.to_vec()?), (vec![1, 2, 3], vec![6]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Interleaved;

macro_rules! layouts {
    ($($layout:ident: $width:expr),*) => {$(
        impl RowLayout for $layout {}

        impl Weave for $layout {
            const WIDTH: usize = $width;
        }

        // SAFETY: holds nothing.
        unsafe impl Plain for $layout {
            const LAYOUT: Layout = Layout::named(stringify!($layout));
            const PADDED: bool = false;
        }
    )*};
}

layouts!(Contiguous: 1, Interleaved: WARP as usize);
