//! Areas against references, closed forms, and changes that must not change them.

use std::f64::consts::{PI, TAU};
use std::fs;

use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use fastrand::Rng;
use glam::{DQuat, DVec3};
use warpvec::{Device, Kernels};

use super::{CRAMPED, data, grid_of, load, on_every_back_end, read_areas, read_spheres, sphere};
use crate::cluster;
use crate::pipeline::{Areas, Limits};

/// As shares of a sphere's whole area, in `f64` and `f32`.
const TOLERANCES: [f64; 2] = [1e-9, 2e-5];

/// The areas in `f64` and in `f32`.
fn measure(kernels: &Kernels, spheres: &[Sphere], limits: Limits) -> [Vec<f64>; 2] {
    let (grid, device) = (grid_of(kernels, spheres), kernels.device());
    let mut double = Areas::<f64>::for_spheres(spheres.len(), &device).unwrap();
    let mut single = Areas::<f32>::for_spheres(spheres.len(), &device).unwrap();
    double.measure(kernels, &grid, limits, drop).unwrap();
    single.measure(kernels, &grid, limits, drop).unwrap();
    [double.areas.to_vec().unwrap(), single.areas.to_vec().unwrap()]
}

fn assert_areas(kernels: &Kernels, what: &str, spheres: &[Sphere], expected: &[f64]) {
    assert_eq!(spheres.len(), expected.len(), "{what}");
    for (found, tolerance) in measure(kernels, spheres, Limits::default()).iter().zip(TOLERANCES) {
        for (i, Sphere { radius, .. }) in spheres.iter().enumerate() {
            let (error, whole) = ((found[i] - expected[i]).abs(), 4.0 * PI * radius * radius);
            assert!(
                error <= tolerance * whole,
                "{what}, sphere {i}: {} for {}, off by {:e} of the whole",
                found[i],
                expected[i],
                error / whole
            );
        }
    }
}

fn real_inputs_give_their_reference_areas(kernels: &Kernels) {
    for (name, probe) in [("1ubq", 1.4), ("1a0q", 1.4), ("4v5a_30s", 1.4), ("sph_dambreak_26", 0.0)]
    {
        assert_areas(kernels, name, &read_spheres(name, probe), &read_areas(name));
    }
}

fn hard_cases() -> Vec<String> {
    let files = fs::read_dir(data("cases"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names = files
        .filter_map(|file| Some(format!("cases/{}", file.strip_suffix(".xyzr")?)))
        .collect::<Vec<_>>();
    assert!(!names.is_empty());
    names.sort();
    names
}

fn hard_cases_give_their_reference_areas_however_they_are_turned(kernels: &Kernels) {
    let mut rng = Rng::with_seed(7);
    for name in hard_cases() {
        let (spheres, expected) = (read_spheres(&name, 0.0), read_areas(&name));
        assert_areas(kernels, &name, &spheres, &expected);
        for turn in 0..4 {
            assert_areas(
                kernels,
                &format!("{name}, turn {turn}"),
                &moved(&spheres, &mut rng),
                &expected,
            );
        }
    }
}

/// Rotated about the first sphere, and shifted.
fn moved(spheres: &[Sphere], rng: &mut Rng) -> Vec<Sphere> {
    let mut any = || rng.f64() - 0.5;
    let (rotation, shift) = (
        DQuat::from_xyzw(any(), any(), any(), any()).normalize(),
        DVec3::new(any(), any(), any()) * 200.0,
    );
    let place = |at: Vector<f64>| rotation * DVec3::from((at - spheres[0].centre).0) + shift;
    spheres.iter().map(|own| sphere(place(own.centre).into(), own.radius)).collect()
}

/// A lattice, whose circles meet in threes and more, or else a random cluster of mixed sizes.
fn arrangement(seed: u64, rng: &mut Rng) -> Vec<Sphere> {
    let sites = (0..125).map(|i| [i % 5, i / 5 % 5, i / 25]);
    let lattice = |keeps: fn([i32; 3]) -> bool, squared_radii: &[f64], rng: &mut Rng| {
        let radius = squared_radii[rng.usize(..squared_radii.len())].sqrt();
        sites
            .clone()
            .filter(|&site| keeps(site))
            .map(|site| sphere(site.map(f64::from), radius))
            .collect()
    };
    match seed % 4 {
        0 => lattice(|[x, y, z]| x.max(y).max(z) < 4, &[0.25, 0.5, 0.5625, 0.75, 1.0, 2.0], rng),
        1 => lattice(|[x, y, z]| (x + y + z) % 2 == 0, &[0.5, 2.0 / 3.0, 0.75, 1.0, 2.0], rng),
        2 => lattice(
            |[x, y, z]| x % 2 == y % 2 && y % 2 == z % 2,
            &[0.75, 1.0, 1.125, 1.25, 2.0],
            rng,
        ),
        _ => (0..60)
            .map(|_| sphere([(); 3].map(|()| 5.0 * rng.f64()), 0.05 * 40_f64.powf(rng.f64())))
            .collect(),
    }
}

fn moving_shuffling_and_repeating_spheres_leaves_their_areas(kernels: &Kernels) {
    let seeds = std::env::var("WARPVEC_CASES").map_or(64, |cases| cases.parse().unwrap());
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let spheres = arrangement(seed, &mut rng);
        let [expected, _] = measure(kernels, &spheres, Limits::default());
        assert!(expected.iter().sum::<f64>() > 0.0);
        assert_areas(
            kernels,
            &format!("seed {seed}, moved"),
            &moved(&spheres, &mut rng),
            &expected,
        );

        let mut order = (0..spheres.len())
            .chain((0..20).map(|_| rng.usize(..spheres.len())))
            .collect::<Vec<_>>();
        rng.shuffle(&mut order);
        let owned = |(place, &i): (usize, &usize)| {
            if order[..place].contains(&i) { 0.0 } else { expected[i] }
        };
        let shuffled = order.iter().map(|&i| spheres[i]).collect::<Vec<_>>();
        assert_areas(
            kernels,
            &format!("seed {seed}, shuffled"),
            &shuffled,
            &order.iter().enumerate().map(owned).collect::<Vec<_>>(),
        );
    }
}

fn the_bits_do_not_depend_on_the_run_or_the_capacities(kernels: &Kernels) {
    let spheres = cluster::generate(1500);
    let first = measure(kernels, &spheres, Limits::default());
    assert_eq!(measure(kernels, &spheres, Limits::default()), first);
    assert_eq!(measure(kernels, &spheres, CRAMPED), first);
}

/// The area that a sphere of radius `other`, `distance` away, cuts from one of radius `own`.
fn cap_area(own: f64, other: f64, distance: f64) -> f64 {
    TAU * own * (own - (distance * distance + (own - other) * (own + other)) / (2.0 * distance))
}

fn a_huge_sphere_with_thousands_of_small_neighbours_and_an_outlier_is_exact(kernels: &Kernels) {
    // A spiral of small spheres that cut the huge one, and not each other.
    let (count, huge, small) = (3000, 100.0, 0.5);
    let mut spheres =
        vec![sphere([0.0; 3], huge), sphere([1e15, -1e15, 1e15], 1.0), sphere([3.0; 3], 0.0)];
    spheres.extend((0..count).map(|i| {
        let (z, angle) =
            (1.0 - (2 * i + 1) as f64 / count as f64, i as f64 * PI * (3.0 - 5_f64.sqrt()));
        sphere(
            [(1.0 - z * z).sqrt() * angle.cos(), (1.0 - z * z).sqrt() * angle.sin(), z]
                .map(|x| x * huge),
            small,
        )
    }));
    let mut expected =
        vec![4.0 * PI * huge * huge - count as f64 * cap_area(huge, small, huge), 4.0 * PI, 0.0];
    expected.resize(spheres.len(), 4.0 * PI * small * small - cap_area(small, huge, huge));
    assert_areas(kernels, "the spiral", &spheres, &expected);
}

fn a_circle_with_more_arcs_than_a_thread_holds_is_exact(kernels: &Kernels) {
    // Beads along the seam of two spheres, each the mirror image of the next. Each takes as much of
    // a large sphere as it would alone.
    let seam = [sphere([0.0, 0.0, -6.0], 10.0), sphere([0.0, 0.0, 6.0], 10.0)];
    let bead = |i: usize| {
        sphere([8.0 * (TAU * i as f64 / 40.0).cos(), 8.0 * (TAU * i as f64 / 40.0).sin(), 0.0], 0.5)
    };
    let [one, _] = measure(kernels, &[seam[0], seam[1], bead(0)], Limits::default());
    let bare = 400.0 * PI - cap_area(10.0, 10.0, 12.0);
    assert!(one[0] < bare);

    let spheres = seam.into_iter().chain((0..40).map(bead)).collect::<Vec<_>>();
    let mut expected = vec![bare - 40.0 * (bare - one[0]); 2];
    expected.resize(spheres.len(), one[2]);
    assert_areas(kernels, "the beads", &spheres, &expected);
}

fn only_the_first_of_each_pile_has_a_surface(kernels: &Kernels) {
    // The two zeros are one place.
    let piles = [sphere([0.0; 3], 1.0), sphere([-0.0; 3], 1.0), sphere([1.0, 0.0, 0.0], 1.0)];
    let spheres = Vec::from_iter((0..30_000).map(|i| piles[if i < 20_000 { i % 2 } else { 2 }]));
    let mut expected = vec![0.0; spheres.len()];
    (expected[0], expected[20_000]) = (3.0 * PI, 3.0 * PI);
    assert_areas(kernels, "the piles", &spheres, &expected);
}

fn extreme_scales_give_the_same_shares(kernels: &Kernels) {
    let spheres = cluster::generate(40);
    let [expected, _] = measure(kernels, &spheres, Limits::default());
    for scale in [1e-100, 1e-10, 1e13] {
        let scaled = spheres
            .iter()
            .map(|own| sphere((own.centre * scale).0, own.radius * scale))
            .collect::<Vec<_>>();
        assert_areas(
            kernels,
            &format!("scale {scale:e}"),
            &scaled,
            &expected.iter().map(|area| area * scale * scale).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn the_first_of_a_pile_keeps_its_surface_whichever_comes_to_the_table_first() {
    let spheres = Vec::from_iter((0..1500).map(|i| sphere([f64::from(i % 3 * 5), 0.0, 0.0], 1.0)));
    let mut expected = vec![0.0; spheres.len()];
    expected[..3].fill(4.0 * PI);
    for seed in 0..4 {
        assert_areas(&load(Device::cpu_seeded(seed)), &format!("seed {seed}"), &spheres, &expected);
    }
}

#[test]
fn a_seeded_schedule_gives_the_bits_of_the_fast_one() {
    let spheres = cluster::generate(60);
    let expected = measure(&load(Device::cpu()), &spheres, Limits::default());
    for seed in 0..3 {
        assert_eq!(
            measure(&load(Device::cpu_seeded(seed)), &spheres, CRAMPED),
            expected,
            "seed {seed}"
        );
    }
}

on_every_back_end! {
    #[cfg_attr(not(has_data), ignore = "needs WARPVEC_DATA")]
    real_inputs_give_their_reference_areas,
    #[cfg_attr(not(has_data), ignore = "needs WARPVEC_DATA")]
    hard_cases_give_their_reference_areas_however_they_are_turned,
    moving_shuffling_and_repeating_spheres_leaves_their_areas,
    the_bits_do_not_depend_on_the_run_or_the_capacities,
    a_huge_sphere_with_thousands_of_small_neighbours_and_an_outlier_is_exact,
    a_circle_with_more_arcs_than_a_thread_holds_is_exact,
    only_the_first_of_each_pile_has_a_surface,
    extreme_scales_give_the_same_shares,
}
