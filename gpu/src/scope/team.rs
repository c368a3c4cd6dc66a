//! What a warp and a block have in common.

use super::warp::whole_warp;
use super::{Block, Group, Indices, Steps, Warp, WarpPlace};
use crate::arch::{self, Shared};
use crate::launch::COMMON_BARRIER;

/// Threads that work together: a [`Warp`] or a [`Block`].
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::Team;
///
/// fn copy_rows(team: &impl Team, rows: Packed<u32>, output: Pusher<u32>) {
///     for (_, row) in rows.dealt_to(team) {
///         let _ = output.extend_together(team, row.len(), |k| row[k]);
///     }
/// }
///
/// #[kernel]
/// pub fn by_warps(warp: Warp, rows: Packed<u32>, output: Pusher<u32>) {
///     copy_rows(&warp, rows, output);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let rows = DevicePacked::from_slices(&[[1, 2, 3]])?;
/// let mut output = DeviceVec::with_capacity(3)?;
/// kernels.launch(by_warps, over(&rows).per_warp(), (&rows, &mut output))?;
/// assert_eq!(output.to_vec()?, [1, 2, 3]);
/// # Ok::<(), Error>(())
/// ```
pub trait Team: Members {}

/// It seals [`Team`].
pub trait Members {
    const IS_BLOCK: bool;
    fn crew(&self) -> Crew;
}

impl Team for Warp<'_> {}

impl Members for Warp<'_> {
    const IS_BLOCK: bool = false;

    #[inline(always)]
    fn crew(&self) -> Crew {
        Crew::Warp(self.place)
    }
}

impl Team for Block<'_> {}

impl Members for Block<'_> {
    const IS_BLOCK: bool = true;

    #[inline(always)]
    fn crew(&self) -> Crew {
        Crew::Block { mailbox: self.partials }
    }
}

/// A team as a value. Which kind it is, is a constant once a kernel is inlined.
///
/// Safe code can skip a collective, so no memory safety rests on one. What they guard is valid
/// whatever its bits, and every index that comes of them is checked.
#[derive(Clone, Copy)]
pub enum Crew {
    Warp(WarpPlace),
    /// The kernel has the common barrier, and the mailbox is [`Crew::MAILBOX_BYTES`], aligned to 16.
    Block {
        mailbox: Shared,
    },
}

impl Crew {
    pub(crate) const MAILBOX_BYTES: u32 = 32;

    #[inline(always)]
    pub(crate) fn of(team: &impl Team) -> Self {
        team.crew()
    }

    /// This thread's number in the team.
    #[inline(always)]
    pub(crate) fn rank(self) -> u32 {
        match self {
            Self::Warp(_) => arch::lane(),
            Self::Block { .. } => arch::thread_in_block(),
        }
    }

    #[inline(always)]
    pub(crate) fn size(self) -> u32 {
        match self {
            Self::Warp(warp) => warp.lanes,
            Self::Block { .. } => arch::block_threads(),
        }
    }

    /// This thread's share of `0..len`, within the team.
    #[inline(always)]
    pub(crate) fn stride(self, len: u32) -> Steps {
        Steps::new(len, self.rank(), self.size())
    }

    /// The team's share of `0..len`, within the grid.
    #[inline(always)]
    pub(crate) fn grid_stride(self, len: usize) -> Indices {
        let (in_block, each) = match self {
            Self::Warp(warp) => (warp.index as usize, arch::block_warps() as usize),
            Self::Block { .. } => (0, 1),
        };
        Indices::strided(len, arch::block_index() * each + in_block, arch::block_count() * each)
    }

    /// Waits for the team, and orders its memory accesses.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait(self) {
        // SAFETY: a thread that does not come leaves the others waiting, or with stale bits.
        unsafe {
            match self {
                Self::Warp(_) => {
                    Group::every_lane().sync();
                    arch::note_warp_sync();
                }
                Self::Block { .. } => arch::barrier(COMMON_BARRIER),
            }
        }
    }

    /// As [`wait`](Self::wait), but ends this thread if another of the team has panicked. A kernel's
    /// loop on `sync` or `items` may be waiting for that thread.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn muster(self) {
        match self {
            Self::Warp(_) => {
                self.wait();
                arch::muster_warp();
            }
            // SAFETY: as in `wait`.
            Self::Block { .. } => unsafe { arch::muster_block(COMMON_BARRIER) },
        }
    }

    /// Has one thread make the `claim` of `len` slots from the count at `counter`, and tells all
    /// where they start. That may be past any capacity.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn claim(self, counter: *mut u64, len: u32, claim: impl FnOnce() -> u64) -> u64 {
        if arch::cannot_wait() {
            return u64::MAX;
        }
        let start = if self.rank() == 0 { claim() } else { 0 };
        if !arch::CHECKS_COLLECTIVES {
            return self.first_threads(start);
        }
        let asked = [counter.addr() as u64, len.into()];
        let [start, claimed @ ..] = self.first_threads([start, asked[0], asked[1]]);
        if claimed != asked {
            arch::fail_on_unwind(|| {
                arch::fail!(
                    "the threads that append together differ in the container, row or length"
                )
            });
        }
        start
    }

    /// The `value` of the team's first thread.
    #[inline(always)]
    #[track_caller]
    fn first_threads<T: bytemuck::Pod>(self, value: T) -> T {
        const { assert!(size_of::<T>() <= Self::MAILBOX_BYTES as usize) };
        let Self::Block { mailbox } = self else {
            // SAFETY: every warp has a lane 0.
            return unsafe { whole_warp().shuffle(value, 0) };
        };
        // SAFETY: the value fits the mailbox, and any bits are a `Pod`.
        unsafe {
            if self.rank() == 0 {
                mailbox.store(value);
            }
            self.muster();
            let value = mailbox.load();
            self.wait();
            value
        }
    }
}
