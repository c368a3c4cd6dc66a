//! A running sum over tiles in a single pass: the decoupled look-back of Merrill and Garland,
//! "Single-pass Parallel Prefix Scan with Decoupled Look-back" (2016).

use super::Group;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Word};
use crate::storage::MAX_NEED;

/// The statuses that a lane reads at once. A warp must look back faster than new tiles start, which
/// on an H100 is about a hundred in the time of one read.
const DEPTH: usize = 4;

/// The status holds the sum of its own tile.
const OWN: u64 = 1 << 62;
/// The status holds the sum of its tile and all before it.
const INCLUSIVE: u64 = 1 << 63;

/// Zeroed words: a ticket counter, and then a status for each tile.
///
/// Flag and sum share a word, and nothing else is published, so every access is relaxed.
#[derive(Clone, Copy)]
pub(crate) struct Lookback(pub *mut u64);

impl Lookback {
    /// The next tile. Tiles go out in order to blocks that are running, so one that is waited for
    /// always makes progress, however many blocks the device holds.
    ///
    /// # Safety
    ///
    /// The counter is live.
    #[inline(always)]
    pub unsafe fn take_ticket(self) -> u64 {
        // SAFETY: the counter is live, and is accessed only atomically.
        unsafe { Word::fetch(self.0, Op::Add, 1, Order::Relaxed) }
    }

    #[inline(always)]
    fn status(self, tile: usize) -> *mut u64 {
        self.0.wrapping_add(1 + tile)
    }

    /// Tells later tiles this one's `sum`, which they wait for. Nothing between taking a ticket and
    /// this may wait for another tile, or each wait would lengthen the next.
    ///
    /// # Safety
    ///
    /// One thread of the block that holds the ticket calls it, and the tile has a status.
    #[inline(always)]
    pub unsafe fn publish(self, tile: usize, sum: u64) {
        // The first tile's sum is of no use without the initial value.
        if tile > 0 {
            // SAFETY: the tile has a status, which only the holder of its ticket writes.
            unsafe { Word::store(self.status(tile), OWN | sum, Order::Relaxed) };
        }
    }

    /// `initial()` plus the sums of the earlier tiles, up to [`MAX_NEED`]. Only the first tile calls
    /// `initial`. The warp ends if it is kept waiting and `has_failed`.
    ///
    /// # Safety
    ///
    /// `warp` is a whole warp or its first lane alone, and that lane has published the tile's `sum`.
    #[inline(always)]
    pub unsafe fn sum_before(
        self,
        warp: Group,
        tile: usize,
        sum: u64,
        initial: impl FnOnce() -> u64,
        has_failed: impl Fn() -> bool,
    ) -> u64 {
        // SAFETY: the lanes are the warp's first ones, and the tile has a status.
        unsafe {
            let before = self.look_back(warp, tile, initial, has_failed);
            self.conclude(tile, before + sum);
            before
        }
    }

    /// Has the first lane tell later tiles the `sum` of this one and all before it.
    #[inline(always)]
    unsafe fn conclude(self, tile: usize, sum: u64) {
        if arch::lane() == 0 {
            // SAFETY: the tile has a status.
            unsafe {
                Word::store(self.status(tile), INCLUSIVE | sum.min(MAX_NEED), Order::Relaxed)
            };
        }
    }

    #[inline(always)]
    unsafe fn look_back(
        self,
        warp: Group,
        tile: usize,
        initial: impl FnOnce() -> u64,
        has_failed: impl Fn() -> bool,
    ) -> u64 {
        let (lane, lanes) = (arch::lane(), warp.len());
        let add = |a: u64, b: u64| (a + b).min(MAX_NEED);
        // SAFETY: this tile has a status, and so has each before it. The last lane is in the warp.
        unsafe {
            let mut own = if tile == 0 && lane == 0 { initial().min(MAX_NEED) } else { 0 };
            // Going back from `end`, each round looks at `DEPTH` tiles for each lane.
            let mut end = tile;
            while end > 0 {
                let mut seen = [INCLUSIVE; DEPTH];
                unrolled!(k < DEPTH => {
                    if let Some(earlier) = end.checked_sub((k as u32 * lanes + lane + 1) as usize) {
                        seen[k] = Word::load(self.status(earlier), Order::Relaxed);
                    }
                });
                let mut is_pending = false;
                unrolled!(k < DEPTH => {
                    let inclusive = warp.ballot(seen[k] & INCLUSIVE != 0);
                    let matters = lane <= inclusive.trailing_zeros();
                    is_pending |= warp.any(matters && seen[k] == 0);
                    if !is_pending && end > 0 {
                        own = add(own, if matters { seen[k] & (OWN - 1) } else { 0 });
                        end = if inclusive != 0 { 0 } else { end - lanes as usize };
                    }
                });
                if is_pending && end > 0 {
                    // The lanes give up together, or those that stayed would publish a wrong sum.
                    if warp.any(has_failed()) {
                        arch::give_up();
                    }
                    arch::pause();
                }
            }
            warp.shuffle(warp.scan(own, lanes, add), lanes - 1)
        }
    }
}
