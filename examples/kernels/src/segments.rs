//! Vectors that a thread makes for itself.

use core::iter::repeat_n;

use warpvec_gpu::prelude::*;

/// A thread's own vector. Collecting more than it holds fails the launch.
pub type Numbers = InlineVec<f64, 16>;

/// Sorts each segment, and adds it up from the least.
#[kernel]
pub fn sort_and_sum(segments: PackedMut<f64>, sums: ItemsMut<f64>) {
    for ((_, segment), (_, sum)) in segments.zip(sums) {
        let mut numbers: Numbers = segment.iter().copied().collect();
        numbers.sort();
        segment.copy_from_slice(&numbers);
        *sum = numbers.iter().sum();
    }
}

/// Makes each difference from `len` ones and `len` threes.
#[kernel]
pub fn ones_less_threes(differences: ItemsMut<Numbers>, len: usize) {
    for (_, difference) in differences {
        let ones: Numbers = repeat_n(1.0, len).collect();
        let threes: Numbers = repeat_n(3.0, len).collect();
        *difference = ones.iter().zip(&threes).map(|(a, b)| a - b).collect();
    }
}
