//! The simulation, as the benchmark times it, and its starting point.

use anyhow::{Result, ensure};
use example_kernels::molecular_dynamics::{CUTOFF, Particle, Space, bin, drift, kick, list};
use glam::{UVec3, Vec3};
use warpvec::{Containers, Device, DeviceRows, DeviceVec, Interleaved, Kernels, over};

#[derive(Containers)]
pub struct System {
    pub particles: DeviceVec<Particle>,
    pub velocities: DeviceVec<Vec3>,
    cells: DeviceRows<Particle>,
    pub lists: DeviceRows<u32, Interleaved>,
}

/// A box for so many particles. In a vast one the cells are wide, so that they stay few.
pub fn space(side: f32, particles: usize) -> Result<Space> {
    ensure!(
        side >= 2.0 * CUTOFF && side.is_finite(),
        "the box is {side} wide, and must be at least twice the cutoff of {CUTOFF}, or a particle meets two images of another"
    );
    Ok(Space { side, cells: (side / CUTOFF).min((particles as f32).cbrt() + 1.0) as u32 })
}

impl System {
    /// Particles at rest.
    pub fn new(positions: &[Vec3], space: Space, device: &Device) -> warpvec::Result<Self> {
        let particles =
            (0..).zip(positions).map(|(id, &at)| Particle { position: space.wrap(at), id });
        Ok(Self {
            particles: DeviceVec::from_slice_in(&Vec::from_iter(particles), device)?,
            velocities: DeviceVec::filled_in(positions.len(), Vec3::ZERO, device)?,
            cells: DeviceRows::with_capacity_in(0, 48, device)?,
            lists: DeviceRows::interleaved_in(positions.len(), 96, device)?,
        })
    }

    pub fn find_neighbours(&mut self, kernels: &Kernels, space: Space) -> warpvec::Result<()> {
        let Self { particles, cells, lists, .. } = self;
        cells.reset(space.cells.pow(3) as usize, cells.capacity())?;
        kernels.launch(bin, over(&*particles), (space, &*particles, &mut *cells))?;
        lists.clear()?;
        kernels.launch(list, over(&*lists), (space, &*particles, &*cells, lists))
    }

    /// Takes `steps`, each in the box that `space` gives for it. If a cell or a list overflows, the step is undone.
    pub fn run(
        &mut self,
        kernels: &Kernels,
        steps: usize,
        space: impl Fn(usize) -> Space,
    ) -> warpvec::Result<()> {
        kernels.growing_steps(self, steps, 1, |kernels, system, step| {
            let (now, next) = (space(step), space(step + 1));
            system.find_neighbours(kernels, now)?;
            let Self { particles, velocities, lists, .. } = system;
            kernels.launch(kick, over(&*lists), (now, &*particles, &*lists, &mut *velocities))?;
            kernels.launch(
                drift,
                over(&*lists),
                (next, next.side / now.side, &*velocities, particles),
            )
        })
    }
}

/// A shaken face-centred lattice of so many `cells` to a side, at a density of 0.84, and its width.
pub fn lattice(cells: u32) -> (Vec<Vec3>, f32) {
    let sites = [[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]].map(Vec3::from);
    let (len, side) = (4 * cells.pow(3), (f64::from(4 * cells.pow(3)) / 0.84).cbrt() as f32);
    let shake =
        |k: u32| (example_kernels::random(2, k.into()) >> 40) as f32 / (1 << 24) as f32 - 0.5;
    let position = |i: u32| {
        let cell = UVec3::splat(i / 4) / UVec3::new(1, cells, cells * cells) % cells;
        (cell.as_vec3() + sites[i as usize % 4] + 0.25) * (side / cells as f32)
            + Vec3::from([0, 1, 2].map(|axis| shake(3 * i + axis))) * 0.1
    };
    ((0..len).map(position).collect(), side)
}
