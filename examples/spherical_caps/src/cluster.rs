//! Spheres to work on when there is no file.

use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;

/// With the radii below, a sphere inside the cluster has about 45 neighbours, as an atom of a protein
/// has with the probe of water.
const SPACING: f64 = 2.8;

/// A ball of `count` spheres on a shaken lattice, the same on every run.
pub fn generate(count: usize) -> Vec<Sphere> {
    // A ball fills 52% of its cube.
    let half = (count as f64 / 4.0).cbrt().ceil() as i32 + 1;
    let line = || -half..=half;
    let mut sites = line()
        .flat_map(|x| line().flat_map(move |y| line().map(move |z| [x, y, z])))
        .collect::<Vec<_>>();
    sites.sort_by_key(|site| site.iter().map(|x| x * x).sum::<i32>());

    let mut rng = fastrand::Rng::with_seed(1);
    let sphere = |site: [i32; 3]| Sphere {
        centre: Vector(site.map(|x| (f64::from(x) + 0.7 * (rng.f64() - 0.5)) * SPACING)),
        radius: 2.85 + 0.45 * rng.f64(),
    };
    sites.into_iter().take(count).map(sphere).collect()
}
