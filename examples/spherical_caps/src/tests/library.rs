//! The public interface.

use std::f64::consts::PI;

use warpvec::Kernels;

use super::on_every_back_end;
use crate::{Caps, Error, Precision, Sphere, Vertex, cluster};

on_every_back_end! {
    each_frame_gives_what_it_gives_alone,
    a_bad_sphere_or_range_is_named_and_the_last_spheres_stay,
}

fn frame(count: usize, scale: impl Fn(usize) -> f64) -> Vec<Sphere> {
    let spheres = cluster::generate(count).into_iter().enumerate();
    spheres
        .map(|(i, sphere)| Sphere { centre: sphere.centre.0, radius: sphere.radius * scale(i) })
        .collect()
}

fn results(caps: &mut Caps, spheres: &[Sphere]) -> (Vec<f64>, Vec<(usize, Vec<Vertex>)>) {
    let mut lists = Vec::new();
    caps.set(spheres).unwrap();
    caps.vertices(.., |sphere, vertices| lists.push((sphere, vertices.to_vec()))).unwrap();
    (caps.areas().unwrap().to_vec(), lists)
}

fn each_frame_gives_what_it_gives_alone(kernels: &Kernels) {
    let mixed = |i: usize| [1.0, 0.1][i % 2];
    let frames = [
        frame(60, |_| 1.0),
        frame(60, mixed),
        frame(60, |_| 0.8),
        frame(0, |_| 1.0),
        frame(25, mixed),
        frame(90, |_| 1.0),
    ];
    for precision in [Precision::F32, Precision::F64] {
        let new = || Caps::with_precision(&kernels.device(), precision).unwrap();
        let mut kept = new();
        for spheres in &frames {
            let (areas, lists) = results(&mut kept, spheres);
            assert!(
                lists.iter().map(|list| list.0).eq(0..spheres.len())
                    && areas.len() == spheres.len()
            );
            assert_eq!(lists.iter().any(|list| !list.1.is_empty()), !spheres.is_empty());
            assert!((areas, lists) == results(&mut new(), spheres));
        }
    }
}

fn a_bad_sphere_or_range_is_named_and_the_last_spheres_stay(kernels: &Kernels) {
    let (mut caps, good) =
        (Caps::new(&kernels.device()).unwrap(), Sphere { centre: [0.0; 3], radius: 1.0 });
    caps.set(&[good]).unwrap();
    for (x, radius) in
        [(f64::NAN, 1.0), (2e15, 1.0), (0.0, -1.0), (0.0, f64::INFINITY), (0.0, f64::NAN)]
    {
        let refused = caps.set(&[good, Sphere { centre: [x, 0.0, 0.0], radius }]);
        assert!(matches!(refused, Err(Error::BadSphere { index: 1, .. })), "{refused:?}");
    }
    assert!(matches!(
        caps.vertices(..=1, |_, _| ()),
        Err(Error::OutOfRange { index: 1, limit: 1 })
    ));
    assert_eq!(caps.areas().unwrap(), [4.0 * PI]);
}
