//! Lennard-Jones particles in a periodic box.

use glam::Vec3;
use warpvec_gpu::prelude::*;

/// The distance beyond which particles exert no force.
pub const CUTOFF: f32 = 2.8;
/// In the units of the potential.
pub const TIME_STEP: f32 = 0.001;

/// Aligned so that one load brings it.
#[derive(Clone, Copy, Plain)]
#[repr(C, align(16))]
pub struct Particle {
    /// Within the box.
    pub position: Vec3,
    /// Its index.
    pub id: u32,
}

/// A periodic cube, cut into cells.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Space {
    /// At least twice the cutoff, so that only the nearest image of a particle can be within it.
    pub side: f32,
    /// The cells along a side. Each is at least as wide as the cutoff.
    pub cells: u32,
}

impl Space {
    /// The offset of `a` from the nearest image of `b`, and its square.
    pub fn offset(self, a: Vec3, b: Vec3) -> (Vec3, f32) {
        let (side, half) = (self.side, 0.5 * self.side);
        let d = (a - b).map(|d| if d.abs() > half { d - side.copysign(d) } else { d });
        (d, d.z.mul_add(d.z, d.x.mul_add(d.x, d.y * d.y)))
    }

    /// The image of `position` that is within the box.
    pub fn wrap(self, position: Vec3) -> Vec3 {
        position.map(|x| x - self.side * (x / self.side).floor())
    }

    /// The cell that is so many `steps` along each axis from that of `position`, less one.
    fn cell(self, position: Vec3, steps: [u32; 3]) -> usize {
        let n = self.cells;
        let along = |x: f32, step: u32| {
            let cell = ((x * (n as f32 / self.side)) as u32).min(n - 1) + step;
            if cell == 0 {
                n - 1
            } else if cell > n {
                0
            } else {
                cell - 1
            }
        };
        ((along(position.z, steps[2]) * n + along(position.y, steps[1])) * n
            + along(position.x, steps[0])) as usize
    }
}

/// Puts each particle in its cell.
#[kernel]
pub fn bin(thread: Thread, space: Space, particles: Items<Particle>, cells: RowPusher<Particle>) {
    thread.for_each(&particles, |_, own| _ = cells.push(space.cell(own.position, [1; 3]), own));
}

/// Lists the particles that are within the cutoff of each.
#[kernel]
pub fn list(
    space: Space,
    particles: Items<Particle>,
    cells: Rows<Particle>,
    lists: RowsMut<u32, Interleaved>,
) {
    // With two cells to a side, the one before is the one after.
    let steps = 0..space.cells.min(3);
    for (i, mut near) in lists {
        let own = particles[i];
        for z in steps.clone() {
            for y in steps.clone() {
                for x in steps.clone() {
                    for other in &cells[space.cell(own.position, [x, y, z])] {
                        let (_, square) = space.offset(own.position, other.position);
                        if (square < CUTOFF * CUTOFF) & (other.id != own.id) {
                            _ = near.push(other.id);
                        }
                    }
                }
            }
        }
    }
}

/// Changes each particle's velocity by the force on it.
#[kernel]
pub fn kick(
    space: Space,
    particles: Items<Particle>,
    lists: Rows<u32, Interleaved>,
    velocities: ItemsMut<Vec3>,
) {
    for (i, velocity) in velocities {
        let (own, mut force) = (particles[i], Vec3::ZERO);
        for j in lists.row(i) {
            let (offset, square) = space.offset(own.position, particles[j as usize].position);
            let inverse = 1.0 / square;
            let cube = inverse * inverse * inverse;
            force += offset * (inverse * cube * cube.mul_add(48.0, -24.0));
        }
        *velocity += force * TIME_STEP;
    }
}

/// Moves each particle by its velocity, and then with a box that is multiplied by `scale` to become `space`.
#[kernel]
pub fn drift(space: Space, scale: f32, velocities: Items<Vec3>, particles: ItemsMut<Particle>) {
    for (i, particle) in particles {
        particle.position = space.wrap((particle.position + velocities[i] * TIME_STEP) * scale);
    }
}
