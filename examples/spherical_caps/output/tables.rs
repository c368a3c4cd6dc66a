//! Results as CSV. Every field is a number, in the shortest form that reads back exactly.

use std::io::{self, Write};
use std::mem;

use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use rayon::prelude::*;

use crate::pipeline::{Entry, Lists, Precision};

pub const VERTEX_HEADER: &str = "sphere,cap,theta,other,x,y,z,exposed";

pub fn write_areas(out: &mut dyn Write, areas: &[f64]) -> io::Result<()> {
    writeln!(out, "id,area")?;
    areas.iter().enumerate().try_for_each(|(id, area)| writeln!(out, "{id},{area:?}"))
}

/// Formats a group of spheres on all cores, while it writes the group before.
pub fn write_vertices<R: Precision>(
    out: &mut dyn Write,
    spheres: &[Sphere],
    lists: &Lists<R>,
) -> io::Result<()> {
    let group = 8 * rayon::current_num_threads();
    let (mut ready, mut next) = (vec![Vec::new(); group], vec![Vec::new(); group]);
    let write = |out: &mut dyn Write, texts: &[Vec<u8>]| {
        texts.iter().try_for_each(|text| out.write_all(text))
    };
    for first in lists.spheres.clone().step_by(group) {
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                next.par_iter_mut().enumerate().for_each(|(k, text)| {
                    text.clear();
                    if lists.spheres.contains(&(first + k)) {
                        format_entries(text, &spheres[first + k], &lists.entries(first + k));
                    }
                });
            });
            write(out, &ready)
        })?;
        mem::swap(&mut ready, &mut next);
    }
    write(out, &ready)
}

fn format_entries<R: Precision>(text: &mut Vec<u8>, own: &Sphere, entries: &[Entry<R>]) {
    // Twice as fast as `{:?}`, and floats are most of the work.
    let mut buffers = [ryu::Buffer::new(); 4];
    for &Entry { sphere, cap, theta, other, vertex } in entries {
        let (Vector(point), [a, b, c, d]) =
            (own.centre + vertex.point.cast() * own.radius, &mut buffers);
        let (theta, x, y, z) =
            (a.format(theta), b.format(point[0]), c.format(point[1]), d.format(point[2]));
        writeln!(text, "{sphere},{cap},{theta},{other},{x},{y},{z},{}", vertex.exposed)
            .expect("a vector takes all that is written to it");
    }
}
