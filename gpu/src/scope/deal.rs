//! Dealing indices to threads, each to exactly one.

use core::iter::FusedIterator;

use crate::arch;
use crate::launch::Input;
use crate::unroll::unrolled;

/// The indices that are dealt to one thread, warp or block, as by
/// [`Thread::grid_stride`](crate::Thread::grid_stride).
#[derive(Clone, Debug)]
pub struct Indices {
    next: usize,
    end: usize,
    step: usize,
    /// The address of the item that is [`ROUNDS_AHEAD`] of the next, and from one round to another.
    ahead: usize,
    ahead_step: usize,
    /// Where the items end.
    ahead_end: usize,
}

/// With this many loads in flight, each thread of a full device has 16 bytes or more on their way.
const ROUNDS_AHEAD: usize = 4;

impl Indices {
    /// The part of `0..len` that falls to `rank`, of `ranks`.
    #[inline(always)]
    fn dealt(len: usize, rank: usize, ranks: usize) -> Self {
        let strided = Self::strided(len, rank, ranks);
        if arch::deals_stretches() && len > ranks {
            let stretch = strided.end.div_ceil(ranks);
            Self {
                next: rank * stretch,
                end: strided.end.min((rank + 1) * stretch),
                step: 1,
                ..strided
            }
        } else {
            strided
        }
    }

    /// Every `ranks`th index of `0..len` from `rank` on, on every back end.
    #[inline(always)]
    pub(crate) fn strided(len: usize, rank: usize, ranks: usize) -> Self {
        // No index this large is ever reached, and below it `next + step` cannot wrap.
        Self { next: rank, end: len.min(isize::MAX as usize), step: ranks, ..Self::EMPTY }
    }

    /// The same indices, which bring the items of `input` into the cache before their turn.
    #[inline(always)]
    pub(crate) fn reading_ahead(mut self, input: Input) -> Self {
        if input.most_items > 0 && self.end <= input.most_items {
            let at =
                |index: usize| input.address.wrapping_add(index.wrapping_mul(input.item_bytes));
            self.ahead_step = self.step.wrapping_mul(input.item_bytes);
            (self.ahead, self.ahead_end) = (at(self.next + self.step), at(self.end));
            unrolled!(_round < ROUNDS_AHEAD - 1 => { self.read_ahead() });
        }
        self
    }

    #[inline(always)]
    fn read_ahead(&mut self) {
        if self.ahead < self.ahead_end {
            arch::prefetch(self.ahead);
        }
        self.ahead = self.ahead.wrapping_add(self.ahead_step);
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

    pub(crate) const EMPTY: Self =
        Self { next: 0, end: 0, step: 1, ahead: 0, ahead_step: 0, ahead_end: 0 };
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
            self.read_ahead();
            index
        })
    }
}

impl FusedIterator for Indices {}

/// The indices that are dealt within a warp or a block, as by [`Warp::stride`](crate::Warp::stride).
///
/// They are counted in 32 bits, which on the GPU halves the work of the loop and of its index checks.
#[derive(Clone, Debug)]
pub struct Steps {
    next: u32,
    end: u32,
    step: u32,
}

impl Steps {
    /// A length so small that no step past it wraps.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub(crate) fn checked(len: usize) -> u32 {
        if len > i32::MAX as usize {
            arch::fail!("a warp or a block shares out fewer than 2^31 items, and not {}", len);
        }
        len as u32
    }

    /// Every `ranks`th index from `rank` on, below a length that is [`checked`](Self::checked).
    #[inline(always)]
    pub(crate) fn new(len: u32, rank: u32, ranks: u32) -> Self {
        Self { next: rank, end: len, step: ranks }
    }
}

impl Iterator for Steps {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        (index < self.end).then(|| {
            self.next += self.step;
            index as usize
        })
    }
}

impl FusedIterator for Steps {}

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
