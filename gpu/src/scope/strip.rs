//! Loading several items for each thread, before any is used.

use core::mem::MaybeUninit;

use super::Indices;
use crate::arch::unroll::unrolled;
use crate::arch::{self, WARP};

const STEP: usize = WARP as usize;

/// The first index of each of this thread's strips of `len` items, for strips of `width` items that
/// lie a warp apart.
#[inline(always)]
pub(crate) fn strips(len: usize, width: usize) -> impl Iterator<Item = usize> {
    Indices::of_thread(len.div_ceil(STEP * width) * STEP)
        .map(move |strip| strip / STEP * (STEP * width) + strip % STEP)
}

/// Up to `K` items, in pieces of `P` neighbours that lie `step` pieces apart. That is at most a warp, so that a
/// warp's loads coalesce at any alignment.
pub(crate) struct Strip<T, const K: usize, const P: usize = 1> {
    /// The first `len` are initialised.
    items: [MaybeUninit<T>; K],
    len: u32,
    first: usize,
    step: usize,
}

impl<T: Copy, const K: usize, const P: usize> Strip<T, K, P> {
    /// How far item `k` lies past the first.
    #[inline(always)]
    fn offset(k: usize, step: usize) -> usize {
        k / P * step * P + k % P
    }

    #[inline(always)]
    pub fn load(input: &[T], first: usize, step: usize) -> Self {
        // A register that some path leaves unset is reserved from the start of the kernel to the end of any loop.
        let (mut items, mut len) = ([MaybeUninit::zeroed(); K], 0);
        let start = input.as_ptr().wrapping_add(first).cast::<MaybeUninit<T>>();
        if step == STEP && first + Self::offset(K - 1, STEP) < input.len() {
            // Constant offsets and no checks: the path of all but the last strips.
            // SAFETY: the last of these indices was just checked, and a piece that is read whole is aligned.
            unsafe {
                if arch::is_wide(start.cast::<[T; P]>()) {
                    unrolled!(piece < K / P => {
                        let read = arch::read_slot(start.cast::<[MaybeUninit<T>; P]>().add(piece * STEP));
                        unrolled!(k < P => { items[piece * P + k] = read[k] });
                    });
                } else {
                    unrolled!(k < K => { items[k] = arch::read(start.add(Self::offset(k, STEP))) });
                }
            }
            len = K as u32;
        } else if first < input.len() {
            let (left, round) = ((input.len() - first).min(K * step) as u32, (step * P) as u32);
            len = left / round * P as u32 + (left % round).min(P as u32);
            let mut at = start;
            unrolled!(k < K => {
                if (k as u32) < len {
                    // SAFETY: `len` counts the items that lie within the input.
                    items[k] = unsafe { arch::read(at) };
                }
                at = at.wrapping_add(Self::offset(k + 1, step) - Self::offset(k, step));
            });
        }
        Self { items, len, first, step }
    }

    #[inline(always)]
    pub fn into_items(self) -> [MaybeUninit<T>; K] {
        self.items
    }

    /// Where item `k` is in the input.
    #[inline(always)]
    pub fn index(&self, k: usize) -> usize {
        self.first + Self::offset(k, self.step)
    }

    /// Visits each item with its place in the strip. For a whole strip, no branch comes between the visits.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, T)) {
        if self.len == K as u32 {
            // SAFETY: all the items are initialised.
            unrolled!(k < K => { visit(k, unsafe { self.items[k].assume_init() }) });
        } else {
            unrolled!(k < K => { if let Some(item) = self.get(k) { visit(k, item) } });
        }
    }

    #[inline(always)]
    pub fn get(&self, k: usize) -> Option<T> {
        // SAFETY: the first `len` items are initialised.
        ((k as u32) < self.len).then(|| unsafe { self.items[k].assume_init() })
    }
}
