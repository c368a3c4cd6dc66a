//! Tests of the computation, on every back end. `tests/spherical_caps_cli.rs` tests the program.

mod areas;
mod library;
mod vertices;

use std::path::PathBuf;
use std::{env, fs};

use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use warpvec::{Device, DeviceVec, Kernels};

use crate::pipeline::{Grid, Limits, Room};

/// Declares a test on each back end for each function that takes `&Kernels`.
macro_rules! on_every_back_end {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {
        mod cpu {
            $(#[test] $(#[$attribute])* fn $test() {
                super::$test(&$crate::tests::load(warpvec::Device::cpu()));
            })*
        }

        #[allow(unused_attributes, reason = "a test may be ignored for two reasons")]
        mod cuda {
            $(#[test] #[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")] $(#[$attribute])* fn $test() {
                super::$test(&$crate::tests::ON_GPU);
            })*
        }
    };
}

use on_every_back_end;

static ON_GPU: std::sync::LazyLock<Kernels> =
    std::sync::LazyLock::new(|| load(Device::cuda(0).unwrap()));

fn load(device: Device) -> Kernels {
    Kernels::load_in(crate::engine::CODE, &device).unwrap().strict()
}

/// Every capacity too small, and a budget of a few spheres.
const CRAMPED: Limits = Limits {
    batch_bytes: 4 << 20,
    room: Room { caps_per_sphere: 1, vertices_per_sphere: 0, vertices_per_circle: 1 },
};

fn data(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("WARPVEC_DATA").expect("WARPVEC_DATA names the test data"))
        .join("spheres")
        .join(name)
}

fn read_spheres(name: &str, probe: f64) -> Vec<Sphere> {
    let text = fs::read_to_string(data(&format!("{name}.xyzr"))).unwrap();
    let numbers = Vec::from_iter(text.split_whitespace().map(|word| word.parse().unwrap()));
    numbers
        .as_chunks()
        .0
        .iter()
        .map(|&[x, y, z, radius]: &[f64; 4]| sphere([x, y, z], radius + probe))
        .collect()
}

fn read_areas(name: &str) -> Vec<f64> {
    fs::read_to_string(data(&format!("{name}.area")))
        .unwrap()
        .lines()
        .map(|line| line.trim().parse().unwrap())
        .collect()
}

fn sphere(centre: [f64; 3], radius: f64) -> Sphere {
    Sphere { centre: Vector(centre), radius }
}

fn grid_of(kernels: &Kernels, spheres: &[Sphere]) -> Grid {
    let mut grid = Grid::for_spheres(spheres.len(), &kernels.device()).unwrap();
    grid.fill(kernels, &DeviceVec::from_slice_in(spheres, &kernels.device()).unwrap()).unwrap();
    grid
}
