//! Dealing indices to threads, each to exactly one.

use core::iter::FusedIterator;

use crate::arch;

/// The indices that are dealt to one thread, warp or block, as by
/// [`Thread::grid_stride`](crate::Thread::grid_stride).
#[derive(Clone, Debug)]
pub struct Indices {
    next: usize,
    end: usize,
    step: usize,
}

impl Indices {
    /// The part of `0..len` that falls to `rank`, of `ranks`.
    #[inline(always)]
    fn dealt(len: usize, rank: usize, ranks: usize) -> Self {
        let strided = Self::strided(len, rank, ranks);
        if arch::deals_stretches() && len > ranks {
            let stretch = strided.end.div_ceil(ranks);
            Self { next: rank * stretch, end: strided.end.min((rank + 1) * stretch), step: 1 }
        } else {
            strided
        }
    }

    /// Every `ranks`th index of `0..len` from `rank` on, on every back end.
    #[inline(always)]
    pub(crate) fn strided(len: usize, rank: usize, ranks: usize) -> Self {
        // No index this large is ever reached, and below it `next + step` cannot wrap.
        Self { next: rank, end: len.min(isize::MAX as usize), step: ranks }
    }

    #[inline(always)]
    pub(crate) fn of_thread(len: usize) -> Self {
        Self::dealt(len, arch::thread_index(), arch::thread_count())
    }

    /// Dealt over the grid's x axis, whatever the thread's y and z.
    #[inline(always)]
    pub(crate) fn along_x(len: usize) -> Self {
        let (rank, ranks) = axis(0);
        Self::dealt(len, rank, ranks)
    }

    /// Dealt over the grid's y and z axes together, whatever the thread's x.
    #[inline(always)]
    pub(crate) fn along_yz(len: usize) -> Self {
        let ((y, height), (z, depth)) = (axis(1), axis(2));
        Self::dealt(len, y + height * z, height * depth)
    }

    pub(crate) const EMPTY: Self = Self { next: 0, end: 0, step: 1 };
}

/// This thread's coordinate along an axis of the whole grid, and the number of threads along it.
#[inline(always)]
pub(super) fn axis(axis: usize) -> (usize, usize) {
    let threads = arch::block_shape()[axis] as usize;
    (
        arch::block_xyz()[axis] as usize * threads + arch::thread_xyz()[axis] as usize,
        arch::grid_shape()[axis] as usize * threads,
    )
}

impl Iterator for Indices {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        (index < self.end).then(|| {
            self.next += self.step;
            index
        })
    }
}

impl FusedIterator for Indices {}

/// The points that [`Thread::grid_stride_2d`](crate::Thread::grid_stride_2d) deals to one thread.
#[derive(Clone, Debug)]
pub struct Indices2d {
    /// The thread's part of a whole line.
    line: Indices,
    /// What is left of it at `y`.
    xs: Indices,
    ys: Indices,
    y: usize,
}

impl Indices2d {
    #[inline(always)]
    pub(super) fn of_thread(width: usize, height: usize) -> Self {
        Self {
            line: Indices::along_x(width),
            xs: Indices::EMPTY,
            ys: Indices::along_yz(height),
            y: 0,
        }
    }
}

impl Iterator for Indices2d {
    type Item = (usize, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, usize)> {
        if let Some(x) = self.xs.next() {
            return Some((x, self.y));
        }
        self.y = self.ys.next()?;
        self.xs = self.line.clone();
        Some((self.xs.next()?, self.y))
    }
}

impl FusedIterator for Indices2d {}
