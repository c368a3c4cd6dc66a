//! The areas of `spherical_caps`, from spheres on the device to areas on the device.

use std::f64::consts::PI;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, ensure};
use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use spherical_caps::__private::{Areas, CODE, Grid, Limits, generate};
use warpvec::{DeviceVec, Kernels};

use crate::bench::Bench;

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
    let kernels = Kernels::load_in(CODE, &device)?.strict();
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

/// Spheres of which none cuts another, in arrangements that could make a grid quadratic.
fn time_grids(bench: &Bench) -> Result<()> {
    const NAME: &str = "caps-apart";
    if !bench.wants(NAME) {
        return Ok(());
    }
    let (device, count) = (bench.kernels.device(), bench.shrunk(80_000).max(2));
    let (kernels, side) =
        (Kernels::load_in(CODE, &device)?.strict(), (count as f64).cbrt().ceil() as usize);
    let site = |i: usize| {
        Vector([i % side, i / side % side, i / side / side].map(|step| 2.5 * step as f64))
    };
    let arrangements: [(&str, &dyn Fn(usize) -> Sphere); 3] = [
        ("one-size", &|i| Sphere { centre: site(i), radius: 1.0 }),
        ("two-sizes", &|i| Sphere { centre: site(i), radius: [1.0, 0.01][i % 2] }),
        ("two-piles", &|i| Sphere { centre: Vector([[0.1, 1.9][2 * i / count]; 3]), radius: 1.0 }),
    ];
    for (name, sphere) in arrangements {
        let spheres = Vec::from_iter((0..count).map(sphere));
        let (on_device, mut grid) =
            (DeviceVec::from_slice(&spheres)?, Grid::for_spheres(count, &device)?);
        let mut areas = Areas::<f64>::for_spheres(count, &device)?;
        let time = bench.time(|| {
            grid.fill(&kernels, &on_device)?;
            areas.measure(&kernels, &grid, Limits::for_device(&device), drop)
        })?;
        for (i, area) in areas.areas.to_vec()?.into_iter().enumerate() {
            let radius =
                if i > 0 && spheres[i] == spheres[i - 1] { 0.0 } else { spheres[i].radius };
            ensure!(
                area == 4.0 * PI * radius * radius,
                "{NAME}: {name}: sphere {i} has area {area}"
            );
        }
        bench.report(NAME, name, time);
    }
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    time_grids(bench)?;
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
                measure(bench, name, &generate(count), None)?;
            }
        }
    }
    Ok(())
}
