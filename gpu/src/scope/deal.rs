//! Dealing indices to threads, each to exactly one.

use core::iter::FusedIterator;

use crate::arch;
use crate::launch::Input;

/// The indices that are dealt to one thread, warp or block, as by
/// [`Thread::grid_stride`](crate::Thread::grid_stride).
#[derive(Clone, Debug)]
pub struct Indices {
    next: usize,
    end: usize,
    step: usize,
    /// Where stretches are dealt, `end` is that of one, and this finds the next.
    later: Option<Stretches>,
}

/// Rounds in each of which every thread takes a stretch, twice as long as in the last.
///
/// A thread's indices do not depend on the length, so those of two lengths agree, as the GPU's do. And
/// yet a short length is shared by all the threads, and a long one goes to each in long stretches.
#[derive(Clone, Copy, Debug)]
struct Stretches {
    len: usize,
    stretch: usize,
    ranks_before: usize,
    ranks_after: usize,
}

/// Long enough for the CPU's prefetcher, and short enough that the last round leaves few cores idle.
const LONGEST_STRETCH: usize = 1024;

/// The most rounds that are read ahead. More would push each other out of the cache.
const ROUNDS_AHEAD: u32 = 24;

impl Indices {
    /// The part of `0..len` that falls to `rank`, of `ranks`.
    #[inline(always)]
    fn dealt(len: usize, rank: usize, ranks: usize) -> Self {
        let strided = Self::strided(len, rank, ranks);
        if arch::deals_stretches() && len > ranks && ranks > 1 {
            let (len, ranks_after) = (strided.end, ranks - rank - 1);
            let later = Some(Stretches { len, stretch: 1, ranks_before: rank, ranks_after });
            Self { next: rank, end: rank + 1, step: 1, later }
        } else {
            strided
        }
    }

    /// Every `ranks`th index of `0..len` from `rank` on, on every back end.
    #[inline(always)]
    pub(crate) fn strided(len: usize, rank: usize, ranks: usize) -> Self {
        // No index this large is ever reached, and below it `next + step` cannot wrap.
        Self { next: rank, end: len.min(isize::MAX as usize), step: ranks, later: None }
    }

    /// Moves on from a stretch that is used up, and tells whether there is another.
    #[inline(always)]
    fn next_stretch(&mut self) -> bool {
        let Some(later) = &mut self.later else { return false };
        let stretch = LONGEST_STRETCH.min(2 * later.stretch);
        let start = self.end + later.ranks_after * later.stretch + later.ranks_before * stretch;
        if start >= later.len {
            return false;
        }
        (self.next, self.end, later.stretch) = (start, later.len.min(start + stretch), stretch);
        true
    }

    /// Starts to bring the items of `input` at this thread's later indices into the cache.
    #[inline(always)]
    pub(crate) fn read_ahead(&self, input: Input) {
        if input.most_items == 0 || self.end > input.most_items {
            return;
        }
        // The lanes whose items share a sector of 32 bytes take turns to ask for it.
        let sharers =
            32 >> (input.item_bytes.clamp(1, 32) as u32).next_power_of_two().trailing_zeros();
        let mut round = 1 + (arch::lane() & (sharers - 1));
        while round <= ROUNDS_AHEAD {
            let index = self.next + round as usize * self.step;
            if index >= self.end {
                break;
            }
            arch::prefetch(input.address + index * input.item_bytes);
            round += sharers;
        }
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

    pub(crate) const EMPTY: Self = Self { next: 0, end: 0, step: 1, later: None };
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
        (self.next < self.end || self.next_stretch()).then(|| {
            let index = self.next;
            self.next += self.step;
            index
        })
    }
}

impl FusedIterator for Indices {}

/// The indices that are dealt within a warp or a block, as by [`Warp::stride`](crate::Warp::stride).
///
/// Where the loop pushes, `for_each` is faster than `for` on the GPU. It keeps the lanes of a warp
/// together, whereas one that leaves a `for` early may stay apart through the collectives that follow.
// They are counted in 32 bits, which on the GPU halves the work of the loop and of its index checks.
#[derive(Clone, Debug)]
pub struct Steps {
    next: u32,
    /// How far that is past the team's first index of the same round.
    rank: u32,
    end: u32,
    step: u32,
}

impl Steps {
    /// A length so small that no step past it wraps.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn checked(len: usize) -> u32 {
        if len > i32::MAX as usize {
            arch::fail!("a warp or a block shares out fewer than 2^31 items, and not {}", len);
        }
        len as u32
    }

    /// Every `ranks`th index from `rank` on, below a length that is [`checked`](Self::checked).
    #[inline(always)]
    pub(crate) fn new(len: u32, rank: u32, ranks: u32) -> Self {
        Self { next: rank, rank, end: len, step: ranks }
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

    /// A thread with no index in the last round still goes round with the others.
    #[inline(always)]
    fn fold<B, F: FnMut(B, usize) -> B>(self, mut folded: B, mut visit: F) -> B {
        let mut first = self.next - self.rank;
        while first < self.end {
            if first + self.rank < self.end {
                folded = visit(folded, (first + self.rank) as usize);
            }
            first += self.step;
        }
        folded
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
