//! Results as CSV. Every field is a number, in the shortest form that reads back exactly.

use std::io::{self, Write};

use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use warpvec_gpu::Real;

use crate::pipeline::Entry;

pub const VERTEX_HEADER: &str = "sphere,cap,theta,other,x,y,z,exposed";

pub fn write_areas(out: &mut dyn Write, areas: &[f64]) -> io::Result<()> {
    writeln!(out, "id,area")?;
    areas.iter().enumerate().try_for_each(|(id, area)| writeln!(out, "{id},{area:?}"))
}

pub fn write_vertices<R: Real>(
    out: &mut dyn Write,
    spheres: &[Sphere],
    mut entries: impl Iterator<Item = Entry<R>>,
) -> io::Result<()> {
    entries.try_for_each(|Entry { sphere, cap, theta, other, vertex }| {
        let Vector([x, y, z]) =
            spheres[sphere].centre + vertex.point.cast() * spheres[sphere].radius;
        writeln!(
            out,
            "{sphere},{cap},{theta:?},{other},{x:?},{y:?},{z:?},{}",
            u8::from(vertex.is_exposed)
        )
    })
}
