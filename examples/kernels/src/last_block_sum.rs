//! A sum over the whole launch, and a step that uses it in the same launch.

use glam::Vec3;
use warpvec_gpu::prelude::*;

/// How much of the running average each frame replaces.
pub const BLEND: f32 = 0.25;

/// Adds up the lengths of a frame's lines, and blends the total into `average`.
#[kernel]
pub fn blend_total_length(thread: Thread, lines: Items<[Vec3; 2]>, average: LastBlock<f32, f32>) {
    let mut sum = 0.0;
    for i in thread.grid_stride(lines.len()) {
        let [from, to] = lines[i];
        sum += from.distance_squared(to).sqrt();
    }
    // The second closure runs once, in the block that finishes last.
    average.finish(sum, |a, b| a + b, |total, average| *average += BLEND * (total - *average));
}
