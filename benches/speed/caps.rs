//! The areas of `spherical_caps`, from spheres on the device to areas on the device.

use std::f64::consts::PI;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, ensure};
use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use warpvec::{DeviceVec, Kernels, include_kernels};

use crate::bench::Bench;
use crate::cluster;
use crate::pipeline::{Areas, Grid, Limits};

pub const PROTEIN_ATOMS: usize = 51_486;

/// A ribosomal subunit, with the probe of water, and its reference areas.
pub fn protein() -> Result<Option<(Vec<Sphere>, Vec<f64>)>> {
    let Some(data) = env::var_os("WARPVEC_DATA").map(PathBuf::from) else { return Ok(None) };
    let numbers = |name: &str| -> Result<Vec<f64>> {
        let text = fs::read_to_string(data.join("spheres").join(name))?;
        Ok(text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    };
    let atoms = numbers("4v5a_30s.xyzr")?;
    let sphere = |&[x, y, z, r]: &[f64; 4]| Sphere { centre: Vector([x, y, z]), radius: r + 1.4 };
    Ok(Some((atoms.as_chunks().0.iter().map(sphere).collect(), numbers("4v5a_30s.area")?)))
}

/// Checks `f64` against `reference`, if there is one, and `f32` against `f64`.
fn measure(
    bench: &Bench,
    name: &str,
    spheres: &[Sphere],
    reference: Option<Vec<f64>>,
) -> Result<()> {
    let device = bench.kernels.device();
    let kernels = Kernels::load_in(include_kernels!(caps_kernels), &device)?.strict();
    let (on_device, mut grid) =
        (DeviceVec::from_slice(spheres)?, Grid::for_spheres(spheres.len(), &device)?);
    let compare = |found: &[f64], expected: &[f64], tolerance: f64| {
        for (i, Sphere { radius, .. }) in spheres.iter().enumerate() {
            let is_close = (found[i] - expected[i]).abs() <= tolerance * 4.0 * PI * radius * radius;
            ensure!(is_close, "{name}: sphere {i} has area {}, not {}", found[i], expected[i]);
        }
        Ok(())
    };

    let mut areas = Areas::<f64>::for_spheres(spheres.len(), &device)?;
    let double = bench.time(|| {
        grid.fill(&kernels, &on_device)
            .and_then(|()| areas.measure(&kernels, &grid, Limits::default(), drop))
    })?;
    let exact = areas.areas.to_vec()?;
    reference.map_or(Ok(()), |reference| compare(&exact, &reference, 1e-9))?;

    let mut areas = Areas::<f32>::for_spheres(spheres.len(), &device)?;
    let single = bench.time(|| {
        grid.fill(&kernels, &on_device)
            .and_then(|()| areas.measure(&kernels, &grid, Limits::default(), drop))
    })?;
    compare(&areas.areas.to_vec()?, &exact, 2e-5)?;
    bench.report(name, "f32", single);
    bench.report(name, "f64", double);
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    for (name, copies) in [("caps-100k", 2), ("caps-1m", 20), ("caps-10m", 200)] {
        if !bench.wants(name) {
            continue;
        }
        let count = bench.shrunk(copies * PROTEIN_ATOMS);
        match protein()?.filter(|(atoms, _)| count >= atoms.len()) {
            Some((atoms, areas)) => {
                let copies = count / atoms.len();
                let place = |copy: usize| {
                    Vector([copy % 6, copy / 6 % 6, copy / 36].map(|step| 400.0 * step as f64))
                };
                let moved = |copy| {
                    atoms
                        .iter()
                        .map(move |atom| Sphere { centre: atom.centre + place(copy), ..*atom })
                };
                measure(
                    bench,
                    name,
                    &(0..copies).flat_map(moved).collect::<Vec<_>>(),
                    Some(areas.repeat(copies)),
                )?;
            }
            None => {
                eprintln!(
                    "{name}: the spheres are generated, as WARPVEC_DATA is not set or the input is shrunk"
                );
                measure(bench, name, &cluster::generate(count), None)?;
            }
        }
    }
    Ok(())
}
