//! What one read of a bucket shows.

use super::{BUCKET_SLOTS, VACANT};
use crate::arch::unroll::unrolled;

/// The first word of each slot of a bucket.
#[derive(Clone, Copy)]
pub(crate) struct Firsts(pub [u64; BUCKET_SLOTS]);

impl Firsts {
    /// Whether a search ends here.
    #[inline(always)]
    pub fn has_vacancy(self) -> bool {
        let [a, b, c, d] = self.0;
        (a == VACANT) | (b == VACANT) | (c == VACANT) | (d == VACANT)
    }

    #[inline(always)]
    pub fn those(self, is_wanted: impl Fn(u64) -> bool) -> Slots {
        let mut bits = 0;
        unrolled!(k < BUCKET_SLOTS => { bits |= u32::from(is_wanted(self.0[k])) << k });
        Slots(bits)
    }
}

/// Some slots of a bucket, from the lowest.
#[derive(Clone, Copy)]
pub(crate) struct Slots(u32);

impl Slots {
    #[inline(always)]
    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = self.0;
        self.0 &= bits.wrapping_sub(1);
        (bits != 0).then(|| bits.trailing_zeros() as usize)
    }
}
