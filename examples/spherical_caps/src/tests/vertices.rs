//! Vertices against a brute force that shares no code or formula with the kernels.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::ops::ControlFlow;

use caps_kernels::geometry::Sphere;
use caps_kernels::vertices::MOST_CAPS;
use glam::DVec3;
use warpvec::{Device, Kernels};

use super::{CRAMPED, grid_of, load, on_every_back_end, read_spheres, sphere};
use crate::cluster;
use crate::pipeline::{Entry, Limits, Lists, Vertices};

/// How near to tangency, or to a third sphere's surface, rounding may decide.
const ROUNDING: f64 = 1e-7;

fn entries(kernels: &Kernels, spheres: &[Sphere], limits: Limits) -> Vec<Entry<f64>> {
    let (mut all, mut exposed, mut lists) = (Vec::new(), 0, Lists::new(&kernels.device()).unwrap());
    let (grid, mut vertices) =
        (grid_of(kernels, spheres), Vertices::new(&kernels.device()).unwrap());
    vertices
        .for_each_batch(kernels, &grid, 0..spheres.len(), limits, |batch| {
            lists.read(&batch)?;
            all.extend(lists.spheres.clone().flat_map(|sphere| lists.entries(sphere)));
            exposed += batch.exposed()?;
            Ok::<_, crate::Error>(ControlFlow::Continue(()))
        })
        .unwrap();
    assert_eq!(2 * exposed, all.iter().filter(|entry| entry.vertex.exposed == 1).count());
    all
}

fn centre(sphere: &Sphere) -> DVec3 {
    sphere.centre.0.into()
}

/// By trilateration: the middle of the two points on all three surfaces, the unit vector toward one,
/// and the square of the distance to it, which is negative if there are none.
fn meeting(a: &Sphere, b: &Sphere, c: &Sphere) -> (DVec3, DVec3, f64) {
    let (u, v) = (centre(b) - centre(a), centre(c) - centre(a));
    let plane = |offset: DVec3, radius: f64| {
        (offset.length_squared() + a.radius * a.radius - radius * radius) / 2.0
    };
    let normal = u.cross(v);
    let middle = (v.cross(normal) * plane(u, b.radius) + normal.cross(u) * plane(v, c.radius))
        / normal.length_squared();
    (centre(a) + middle, normal.normalize(), a.radius * a.radius - middle.length_squared())
}

fn assert_matches_brute_force(spheres: &[Sphere], entries: &[Entry<f64>]) {
    let position = |entry: &Entry<f64>| {
        centre(&spheres[entry.sphere])
            + DVec3::from(entry.vertex.point.0) * spheres[entry.sphere].radius
    };
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        found
            .entry((entry.sphere, entry.cap as usize, entry.other as usize))
            .or_default()
            .push(entry);
    }

    let mut checked = 0;
    for (i, own) in spheres.iter().enumerate() {
        let distance = |j: usize| centre(own).distance(centre(&spheres[j]));
        let near = (0..spheres.len())
            .filter(|&j| j != i && distance(j) < own.radius + spheres[j].radius)
            .collect::<Vec<_>>();
        if near.iter().any(|&j| distance(j) + own.radius <= spheres[j].radius) {
            continue;
        }
        for (&j, &k) in
            near.iter().flat_map(|j| near.iter().map(move |k| (j, k))).filter(|(j, k)| j != k)
        {
            let (middle, normal, squared) = meeting(own, &spheres[j], &spheres[k]);
            let listed = found.remove(&(i, j, k)).unwrap_or_default();
            if squared.abs() < ROUNDING {
                continue;
            }
            assert_eq!(
                listed.len(),
                if squared > 0.0 { 2 } else { 0 },
                "sphere {i}, caps {j} and {k}"
            );
            for side in [1.0, -1.0].into_iter().take(listed.len()) {
                let point = middle + normal * side * squared.sqrt();
                let entry = listed.iter().find(|entry| position(entry).distance(point) < ROUNDING);
                let entry = entry.unwrap_or_else(|| {
                    panic!("sphere {i}, caps {j} and {k}: no vertex at {point}")
                });
                let thirds = near.iter().filter(|&&third| third != j && third != k);
                let clearance = thirds
                    .map(|&third| point.distance(centre(&spheres[third])) - spheres[third].radius)
                    .fold(1.0, f64::min);
                assert!(
                    clearance.abs() < ROUNDING
                        || entry.vertex.exposed == u32::from(clearance > 0.0),
                    "{entry:?}"
                );
                checked += 1;
            }
        }
    }
    assert!(found.is_empty(), "vertices of spheres that do not meet: {:?}", found.keys());
    assert!(checked > spheres.len(), "only {checked} vertices were compared");

    assert!(entries.is_sorted_by_key(|entry| (entry.sphere, entry.cap, entry.theta, entry.other)));
    // Whatever a circle's frame, theta must advance by the angle turned about the axis.
    for list in entries.chunk_by(|a, b| (a.sphere, a.cap) == (b.sphere, b.cap)) {
        let axis =
            (centre(&spheres[list[0].cap as usize]) - centre(&spheres[list[0].sphere])).normalize();
        let spoke =
            |entry: &Entry<f64>| DVec3::from(entry.vertex.point.0).reject_from_normalized(axis);
        for entry in list {
            let turned = spoke(&list[0])
                .cross(spoke(entry))
                .dot(axis)
                .atan2(spoke(&list[0]).dot(spoke(entry)));
            assert!(
                (0.0..TAU).contains(&entry.theta)
                    && ((entry.theta - list[0].theta - turned) / 2.0).sin().abs() < 1e-6,
                "{entry:?}"
            );
        }
    }
}

fn ubiquitin_has_the_vertices_of_the_brute_force_from_any_capacity(kernels: &Kernels) {
    let spheres = read_spheres("1ubq", 1.4);
    let roomy = entries(kernels, &spheres, Limits::default());
    assert_matches_brute_force(&spheres, &roomy);
    assert!(entries(kernels, &spheres, CRAMPED) == roomy);
}

fn mixed_sizes_have_the_vertices_of_the_brute_force_from_any_capacity(kernels: &Kernels) {
    let mut spheres = cluster::generate(80);
    spheres
        .iter_mut()
        .enumerate()
        .for_each(|(i, sphere)| sphere.radius *= [1.0, 0.3, 0.6, 0.1][i % 4]);
    spheres.push(sphere([0.0, 0.0, 52.0], 50.0));
    let roomy = entries(kernels, &spheres, Limits::default());
    assert_matches_brute_force(&spheres, &roomy);
    assert!(entries(kernels, &spheres, CRAMPED) == roomy);
}

fn a_sphere_that_spans_more_cells_than_there_are_buckets_meets_each_neighbour_once(
    kernels: &Kernels,
) {
    let spheres =
        [sphere([0.1, 0.2, 0.3], 3.9), sphere([4.0, 0.7, 0.2], 1.0), sphere([3.9, -0.4, 0.5], 1.0)];
    let entries = entries(kernels, &spheres, Limits::default());
    assert_eq!(entries.len(), 12);
    assert_matches_brute_force(&spheres, &entries);
}

/// A large sphere with `count` small ones on its surface, each of which cuts several others.
fn studded(count: usize) -> Vec<Sphere> {
    let stud = |k: usize| {
        let (z, turn) = (1.0 - (2 * k + 1) as f64 / count as f64, 2.4 * k as f64);
        let centre = DVec3::new(turn.cos(), turn.sin(), 0.0) * (1.0 - z * z).sqrt() + DVec3::Z * z;
        sphere((5.0 * centre).into(), 1.5)
    };
    [sphere([0.0; 3], 5.0)].into_iter().chain((0..count).map(stud)).collect()
}

fn spheres_on_either_side_of_the_chips_limit_have_the_vertices_of_the_brute_force(
    kernels: &Kernels,
) {
    for count in [MOST_CAPS, MOST_CAPS + 1, 2 * MOST_CAPS] {
        let spheres = studded(count);
        let roomy = entries(kernels, &spheres, Limits::default());
        let circles = roomy.chunk_by(|a, b| (a.sphere, a.cap) == (b.sphere, b.cap));
        assert_eq!(circles.filter(|list| list[0].sphere == 0).count(), count);
        assert_matches_brute_force(&spheres, &roomy);
        assert!(entries(kernels, &spheres, CRAMPED) == roomy, "{count} caps");
    }
}

/// Each cap is nearly a hemisphere, so that the vectors on the chip are as full as they can be.
fn circles_that_all_cross_fit_the_chip(kernels: &Kernels) {
    let mut spheres = studded(MOST_CAPS);
    for (k, sphere) in spheres.iter_mut().enumerate() {
        sphere.centre.0[2] = sphere.centre.0[2].abs() + 0.01 * k as f64;
        sphere.radius = if k == 0 { 5.0 } else { centre(sphere).length().hypot(5.0) };
    }
    let mut vertices = Vertices::<f32>::new(&kernels.device()).unwrap();
    let (grid, mut found) = (grid_of(kernels, &spheres), Vec::new());
    vertices
        .for_each_batch(kernels, &grid, 0..1, Limits::default(), |batch| {
            let mut lists = Lists::new(&kernels.device())?;
            lists.read(&batch)?;
            found.extend(lists.entries(0));
            Ok::<_, crate::Error>(ControlFlow::Continue(()))
        })
        .unwrap();
    assert_eq!(found.len(), MOST_CAPS * 2 * (MOST_CAPS - 1));
    assert!(found.is_sorted_by_key(|entry| (entry.cap, entry.theta)));
}

fn a_repeated_sphere_adds_no_vertex(kernels: &Kernels) {
    let mut spheres = cluster::generate(10);
    let once = entries(kernels, &spheres, Limits::default());
    spheres.extend_from_within(2..6);
    assert!(!once.is_empty() && entries(kernels, &spheres, Limits::default()) == once);
}

#[test]
fn a_seeded_schedule_gives_the_lists_of_the_fast_one() {
    let spheres = cluster::generate(12);
    let expected = entries(&load(Device::cpu()), &spheres, Limits::default());
    assert_matches_brute_force(&spheres, &expected);
    for seed in 0..3 {
        assert!(
            entries(&load(Device::cpu_seeded(seed)), &spheres, CRAMPED) == expected,
            "seed {seed}"
        );
    }
}

on_every_back_end! {
    #[cfg_attr(not(has_data), ignore = "needs WARPVEC_DATA")]
    ubiquitin_has_the_vertices_of_the_brute_force_from_any_capacity,
    mixed_sizes_have_the_vertices_of_the_brute_force_from_any_capacity,
    a_sphere_that_spans_more_cells_than_there_are_buckets_meets_each_neighbour_once,
    spheres_on_either_side_of_the_chips_limit_have_the_vertices_of_the_brute_force,
    circles_that_all_cross_fit_the_chip,
    a_repeated_sphere_adds_no_vertex,
}
