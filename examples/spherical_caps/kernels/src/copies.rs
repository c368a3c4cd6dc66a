//! Telling the first of identical spheres from its copies, which then stay out of the grid's cells.
//!
//! The table holds input positions, so that it needs no second copy of the spheres as keys. A slot holds the
//! complement of the least position of one kind of sphere, or zero. It is a power of two long, and at most half full.

use warpvec_gpu::prelude::*;

use crate::geometry::Sphere;

/// The slots in which to look for `sphere`, in order.
#[inline(always)]
fn probes(sphere: &Sphere, slots: usize) -> impl Iterator<Item = usize> + use<> {
    // Adding zero makes both zeros alike.
    let mix = |seed: u64, value: f64| {
        let product = (seed ^ (value + 0.0).to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ product >> 32
    };
    let [x, y, z] = sphere.centre.0;
    let first = mix([x, y, z, sphere.radius].into_iter().fold(0, mix), 0.0) as usize;
    (0..slots).map(move |step| first.wrapping_add(step) & (slots - 1))
}

/// Fills a table of zeros.
#[kernel]
pub fn note_firsts(thread: Thread, spheres: Items<Sphere>, firsts: Atomics<u32>) {
    for i in thread.grid_stride(spheres.len()) {
        let (sphere, own) = (spheres[i], !(i as u32));
        for slot in probes(&sphere, firsts.len()).map(|at| &firsts[at]) {
            // A pile of copies would queue for its one slot, if each did not look first.
            let held = match slot.load() {
                0 => slot.compare_exchange(0, own).err().unwrap_or(own),
                held => held,
            };
            if held == own || spheres[!held as usize] == sphere {
                if held < own {
                    slot.fetch_max(own);
                }
                break;
            }
        }
    }
}

/// Sphere `i`, with no radius if an earlier one is identical.
#[inline(always)]
pub(crate) fn unless_copy(i: usize, spheres: &[Sphere], firsts: &[u32]) -> Sphere {
    let sphere = spheres[i];
    let mut held = probes(&sphere, firsts.len()).map(|at| !firsts[at] as usize);
    let first = held.find(|&j| j == i || spheres[j] == sphere);
    if first == Some(i) { sphere } else { Sphere { radius: 0.0, ..sphere } }
}
