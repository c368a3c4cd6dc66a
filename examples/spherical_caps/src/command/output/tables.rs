//! Vertices as CSV. Every field is a number, in the shortest form that reads back exactly.

use std::io::{self, Write};
use std::mem;

use rayon::prelude::*;

use crate::Vertex;
use crate::command::options::Float;
use crate::engine::Listing;

pub const VERTEX_HEADER: &str = "sphere,cap,theta,other,x,y,z,exposed";

/// Formats a group of spheres on all cores, while it writes the group before.
pub fn write_vertices(
    out: &mut dyn Write,
    listing: &dyn Listing,
    precision: Float,
) -> io::Result<()> {
    let group = 8 * rayon::current_num_threads();
    let (mut ready, mut next) = (vec![Vec::new(); group], vec![Vec::new(); group]);
    let write = |out: &mut dyn Write, texts: &[Vec<u8>]| {
        texts.iter().try_for_each(|text| out.write_all(text))
    };
    for first in listing.spheres().step_by(group) {
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                next.par_iter_mut().enumerate().for_each_init(Vec::new, |vertices, (k, text)| {
                    text.clear();
                    if listing.spheres().contains(&(first + k)) {
                        listing.vertices(first + k, vertices);
                        format_vertices(text, first + k, vertices, precision);
                    }
                });
            });
            write(out, &ready)
        })?;
        mem::swap(&mut ready, &mut next);
    }
    write(out, &ready)
}

fn format_vertices(text: &mut Vec<u8>, sphere: usize, vertices: &[Vertex], precision: Float) {
    // Twice as fast as `{:?}`, and floats are most of the work.
    let mut buffers = [ryu::Buffer::new(); 4];
    for &Vertex { cap, theta, other, point, is_exposed } in vertices {
        let [a, b, c, d] = &mut buffers;
        let theta = match precision {
            Float::F32 => a.format(theta as f32),
            Float::F64 => a.format(theta),
        };
        let (x, y, z) = (b.format(point[0]), c.format(point[1]), d.format(point[2]));
        writeln!(text, "{sphere},{cap},{theta},{other},{x},{y},{z},{}", u8::from(is_exposed))
            .expect("a vector takes all that is written to it");
    }
}
