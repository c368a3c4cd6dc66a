//! Telling the first of identical spheres from its copies, which then stay out of the grid's cells.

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

/// Adds to `copies` the position of each sphere that is identical to an earlier one.
///
/// `firsts` is a hash table of positions, so it needs no second copy of the spheres as keys. It starts as zeros, and its
/// length is a power of two and at least twice theirs. A slot holds the complement of the least position so far of one
/// kind of sphere. Each other position either loses to that or is displaced from there, and is marked then.
#[kernel]
pub fn mark_copies(
    thread: Thread,
    spheres: Items<Sphere>,
    firsts: Atomics<u32>,
    copies: BitSetAtomics,
) {
    for i in thread.grid_stride(spheres.len()) {
        let (sphere, own) = (spheres[i], !(i as u32));
        for slot in probes(&sphere, firsts.len()).map(|at| &firsts[at]) {
            // A pile of copies would queue for its one slot, if each did not look first.
            let held = match slot.load() {
                0 => match slot.compare_exchange(0, own) {
                    Ok(_) => break,
                    Err(held) => held,
                },
                held => held,
            };
            if spheres[!held as usize] == sphere {
                let rival = if held < own { slot.fetch_max(own) } else { held };
                copies.insert(!rival.min(own) as usize);
                break;
            }
        }
    }
}

/// Sphere `i`, with no radius if it is a copy.
#[inline(always)]
pub(crate) fn unless_copy(i: usize, spheres: &[Sphere], copies: &BitSet) -> Sphere {
    let sphere = spheres[i];
    if copies.contains(i) { Sphere { radius: 0.0, ..sphere } } else { sphere }
}
