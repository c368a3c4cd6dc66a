//! Loading several items for each thread, before any is used.

use core::mem::MaybeUninit;

use super::Indices;
use crate::arch::WARP;
use crate::unroll::unrolled;

const STEP: usize = WARP as usize;

/// The first index of each of this thread's strips of `len` items, for strips of `width` items that
/// lie a warp apart.
#[inline(always)]
pub(crate) fn strips(len: usize, width: usize) -> impl Iterator<Item = usize> {
    Indices::of_thread(len.div_ceil(STEP * width) * STEP)
        .map(move |strip| strip / STEP * (STEP * width) + strip % STEP)
}

/// Up to `K` items that lie `step` apart, so that a warp's loads coalesce at any alignment.
pub(crate) struct Strip<T, const K: usize> {
    /// The first `len` are initialised.
    items: [MaybeUninit<T>; K],
    len: u32,
}

impl<T: Copy, const K: usize> Strip<T, K> {
    #[inline(always)]
    pub fn load(input: &[T], first: usize, step: usize) -> Self {
        let mut strip = Self { items: [MaybeUninit::uninit(); K], len: 0 };
        if step == STEP && first + (K - 1) * STEP < input.len() {
            // Constant offsets and no checks: the path of all but the last strips.
            // SAFETY: the last of these indices was just checked.
            unsafe {
                let start = input.as_ptr().add(first);
                unrolled!(k < K => { strip.items[k].write(*start.add(k * STEP)); });
            }
            strip.len = K as u32;
        } else {
            unrolled!(k < K => {
                if let Some(item) = input.get(first + k * step) {
                    strip.items[k].write(*item);
                    strip.len += 1;
                }
            });
        }
        strip
    }

    #[inline(always)]
    pub fn get(&self, k: usize) -> Option<T> {
        // SAFETY: the first `len` items are initialised.
        ((k as u32) < self.len).then(|| unsafe { self.items[k].assume_init() })
    }
}
