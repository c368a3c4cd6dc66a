//! The main job of `spherical_caps`, from spheres on the device to the pool and all the sorted lists
//! on the device.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use caps_kernels::crowded::{cross_crowded, cut_crowded};
use caps_kernels::geometry::Sphere;
use caps_kernels::listing::{join_lists, list_circles};
use caps_kernels::neighbours::list_neighbours;
use caps_kernels::vertices::cross_circles;
use rayon::prelude::*;
use spherical_caps::__private::{Batch, CODE, Grid, Limits, Lists, Vertices, generate};
use warpvec::{DeviceVec, Kernels};
use warpvec_gpu::{Compiled, Real};

use crate::bench::Bench;
use crate::caps::{PROTEIN_ATOMS, protein};

const NAME: &str = "vertices-50k";

/// Checks that each list is in order, and that each vertex is listed by both its circles and lies on
/// both their spheres. Gives the number of vertices.
fn audit<R: Real>(spheres: &[Sphere], lists: &Lists<R>) -> Result<usize> {
    let count = |i: usize| {
        let entries = Vec::from_iter(lists.entries(i));
        let is_sorted = entries.is_sorted_by(|a, b| (a.cap, a.theta) <= (b.cap, b.theta));
        ensure!(is_sorted, "{NAME}: a list of sphere {i} is out of order");
        for entry in &entries {
            let point = spheres[i].centre + entry.vertex.point.cast() * spheres[i].radius;
            let is_on = |j: u32| {
                let Sphere { centre, radius } = spheres[j as usize];
                ((point - centre).dot(point - centre).sqrt() - radius).abs() < 1e-3
            };
            let is_right = entry.vertex.neighbours.contains(&entry.cap)
                && is_on(entry.cap)
                && is_on(entry.other);
            ensure!(is_right, "{NAME}: {entry:?} is misplaced");
        }
        let earlier = entries.iter().filter(|entry| entry.cap < entry.other).count();
        ensure!(2 * earlier == entries.len(), "{NAME}: sphere {i} lists a vertex once");
        Ok(earlier)
    };
    lists.spheres.clone().into_par_iter().map(count).sum()
}

/// Reports the time in one precision, and gives the number of vertices.
fn measure<R: Real>(bench: &Bench, precision: &str, spheres: &[Sphere]) -> Result<usize>
where
    list_neighbours<R>: Compiled,
    cross_circles<R>: Compiled,
    cut_crowded<R>: Compiled,
    cross_crowded<R>: Compiled,
    list_circles<R>: Compiled,
    join_lists<R>: Compiled,
{
    let device = bench.kernels.device();
    let kernels = &Kernels::load_in(CODE, &device)?.strict();
    let (on_device, mut grid) =
        (DeviceVec::from_slice(spheres)?, Grid::for_spheres(spheres.len(), &device)?);
    // One batch, so that all the lists are on the device at once.
    let limits = Limits { batch_bytes: usize::MAX / 4, ..Limits::default() };
    let mut vertices = Vertices::<R>::new(&device)?;
    let time = bench.time(|| {
        grid.fill(kernels, &on_device)?;
        vertices.for_each_batch(kernels, &grid, 0..spheres.len(), limits, |_| {
            Ok(ControlFlow::Continue(()))
        })
    })?;

    let mut lists = Lists::new(&device)?;
    lists.read(&Batch { spheres: 0..spheres.len(), vertices: &vertices, kernels })?;
    let (listed, pooled) = (audit(spheres, &lists)?, 2 * vertices.pool.len()?);
    ensure!(listed == pooled, "{NAME}: {listed} vertices are listed, of {pooled}");
    eprintln!("{NAME}: {precision} has {listed} vertices");
    bench.report(NAME, precision, time);
    Ok(listed)
}

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants(NAME) {
        return Ok(());
    }
    let count = bench.shrunk(PROTEIN_ATOMS);
    let spheres = match protein()? {
        Some((atoms, _)) => atoms[..count].to_vec(),
        None => {
            eprintln!("{NAME}: the spheres are generated, as WARPVEC_DATA is not set");
            generate(count)
        }
    };
    let (single, double) =
        (measure::<f32>(bench, "f32", &spheres)?, measure::<f64>(bench, "f64", &spheres)?);
    // Rounding decides whether circles that nearly touch cross.
    ensure!(single.abs_diff(double) <= 4 + double / 100_000, "{NAME}: the precisions disagree");
    Ok(())
}
