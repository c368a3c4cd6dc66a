//! A running sum over tiles in a single pass: the decoupled look-back of Merrill and Garland,
//! "Single-pass Parallel Prefix Scan with Decoupled Look-back" (2016).

use super::Group;
use crate::arch::{self, Op, Order, Word};
use crate::storage::MAX_NEED;
use crate::unroll::unrolled;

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
        // SAFETY: the caller's.
        unsafe { Word::fetch(self.0, Op::Add, 1, Order::Relaxed) }
    }

    /// Publishes this tile's `sum`, and returns `initial()` plus the sums of the earlier tiles, up
    /// to [`MAX_NEED`]. Only the first tile calls `initial`.
    ///
    /// # Safety
    ///
    /// `warp` is a whole warp of the block that holds the ticket, and the tile has a status.
    #[inline(always)]
    pub unsafe fn sum_before(
        self,
        warp: Group,
        tile: usize,
        sum: u64,
        initial: impl FnOnce() -> u64,
    ) -> u64 {
        let (lane, lanes) = (arch::lane() as usize, warp.len());
        let add = |a: u64, b: u64| (a + b).min(MAX_NEED);
        // SAFETY: this tile has a status, and so has each before it. Lane 0 and lane `lanes - 1`
        // are in the warp.
        unsafe {
            let status = |tile: usize| self.0.add(1 + tile);
            let mut before = 0;
            if tile == 0 {
                before = warp.once(initial).min(MAX_NEED);
            } else {
                if lane == 0 {
                    Word::store(status(tile), OWN | sum, Order::Relaxed);
                }
                // Each round looks at `DEPTH` tiles for each lane, going back from `end`.
                let mut end = tile;
                loop {
                    let mut seen = [INCLUSIVE; DEPTH];
                    unrolled!(k < DEPTH => {
                        if let Some(earlier) = end.checked_sub(lane * DEPTH + k + 1) {
                            seen[k] = Word::load(status(earlier), Order::Relaxed);
                        }
                    });
                    let (mut own, mut is_inclusive, mut is_pending) = (0, false, false);
                    unrolled!(k < DEPTH => {
                        if !is_inclusive {
                            own += seen[k] & (OWN - 1);
                            is_pending |= seen[k] == 0;
                            is_inclusive = seen[k] & INCLUSIVE != 0;
                        }
                    });
                    let inclusive = warp.ballot(is_inclusive);
                    let matters = lane as u32 <= inclusive.trailing_zeros();
                    if warp.any(matters && is_pending) {
                        arch::spin();
                        continue;
                    }
                    let own = if matters { own.min(MAX_NEED) } else { 0 };
                    before = add(before, warp.shuffle(warp.scan(own, lanes, add), lanes - 1));
                    if inclusive != 0 {
                        break;
                    }
                    end -= lanes as usize * DEPTH;
                }
            }
            if lane == 0 {
                Word::store(status(tile), INCLUSIVE | add(before, sum), Order::Relaxed);
            }
            before
        }
    }
}
