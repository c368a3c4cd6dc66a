//! A vector inside each element.

use warpvec_gpu::prelude::*;

/// The most samples that an object keeps.
pub const KEPT: usize = 10;

/// A time, a position and a velocity.
pub type Sample = [f64; 7];

/// Something that is tracked. With a `Vec` for its history, it would not compile.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Object {
    /// What the host knows it by.
    pub id: u32,
    /// Its latest samples, oldest first.
    pub history: InlineVec<Sample, KEPT>,
}

/// Where a sample leads after `step`.
pub fn advanced([time, x, y, z, u, v, w]: Sample, step: f64) -> Sample {
    [time + step, x + u * step, y + v * step, z + w * step, u, v, w]
}

/// Appends a sample to each history that has begun. A full one forgets its oldest.
#[kernel]
pub fn append_samples(objects: ItemsMut<Object>, step: f64) {
    for (_, Object { history, .. }) in objects {
        let Some(&latest) = history.last() else { continue };
        if history.is_full() {
            history.remove(0);
        }
        history.push(advanced(latest, step)).expect("there is room");
    }
}
