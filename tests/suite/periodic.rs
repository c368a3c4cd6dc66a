//! The neighbour lists of the example `molecular_dynamics`, in awkward boxes.

#[allow(dead_code, reason = "these tests take no step")]
#[path = "../../examples/molecular_dynamics/system.rs"]
mod system;

use example_kernels::molecular_dynamics::CUTOFF;
use glam::Vec3;
use warpvec::{Kernels, include_kernels};

use crate::harness::{On, Result, sorted, tests};

tests! {
    [cpu seeded cuda]: the_lists_are_those_of_brute_force;
}

fn the_lists_are_those_of_brute_force(on: &On) -> Result {
    let kernels = Kernels::load_in(include_kernels!(example_kernels), &on.device())?;
    let mut random = fastrand::Rng::with_seed(1);
    // Two cells to a side, three and four; and a vast box, with all the particles round one corner.
    for (side, reach) in [(5.75, 20.0), (8.5, 20.0), (11.5, 20.0), (65_536.0, 4.0)] {
        // Sixteenths keep every distance exact.
        let mut coordinate = |_| ((random.f32() * 2.0 - 1.0) * reach * 16.0).round() / 16.0;
        let positions =
            Vec::from_iter((0..150).map(|_| Vec3::from_array([0; 3].map(&mut coordinate))));
        let space = system::space(side, positions.len())?;
        let mut system = system::System::new(&positions, space, &on.device())?;
        kernels.growing(&mut system, |kernels, system| system.find_neighbours(kernels, space))?;

        let mut pairs = 0;
        for ((i, own), list) in (0..).zip(&positions).zip(system.lists.to_vecs()?) {
            let is_near = |other: &Vec3| {
                (own - other - ((own - other) / side).round() * side).length() < CUTOFF
            };
            let near = (0..).zip(&positions).filter(|&(j, other)| j != i && is_near(other));
            pairs += list.len();
            assert_eq!(
                sorted(list),
                Vec::from_iter(near.map(|(j, _)| j)),
                "particle {i} in a box of {side}"
            );
        }
        assert!(pairs > positions.len());
    }
    Ok(())
}

#[test]
fn a_box_of_one_cell_is_refused_with_the_reason() {
    for side in [CUTOFF, 5.5, -9.0, f32::NAN, f32::INFINITY] {
        let error = system::space(side, 100).map(drop).expect_err("the box is too small");
        assert!(error.to_string().contains("twice the cutoff"), "{error}");
    }
}
