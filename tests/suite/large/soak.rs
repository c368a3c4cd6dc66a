//! Ten billion pushes, of which none may be lost or doubled.

use std::thread;

use test_kernels::append::Fan;
use test_kernels::large::{add_checksum, add_expected_checksum};
use test_kernels::shapes::add_indices;
use warpvec::{DeviceVec, Shape, over};

use crate::harness::ways::Way;
use crate::harness::{On, Result, tests};

tests! {
    [cuda]: ten_billion_pushes_on_several_streams_and_threads_all_arrive_once;
}

const PUSHES: u64 = 10_000_000_000;
const HOST_THREADS: usize = 4;

/// No tile divides it, and each of its outputs still fits in a `u32`.
const INPUTS: usize = (1 << 24) - 77;

const FANS: [Fan; 4] = [Fan::up_to(1), Fan::up_to(5), Fan::exactly(3), Fan::up_to(12)];

/// Appends on one stream and checks on another, until it has done its share.
fn soak(on: &On, input: &DeviceVec<u32>, first_round: usize) -> Result {
    let (appending, checking) = (on.beside()?, on.beside()?);
    let shapes = [
        over(input),
        over(input).with_block(31),
        over(input).with_block(33),
        over(input).with_block(256),
        Shape::new(4000, 96),
        Shape::new((50, 20, 3), (7, 5, 3)),
        Shape::new(60_000, 128),
    ];
    let (mut output, mut found, mut expected) =
        (on.room(INPUTS * 7)?, on.cell([0; 2])?, on.cell([0; 2])?);
    // The lengths of the three lists have no common factor, so the rounds mix them in every way.
    for round in first_round.. {
        let (way, shape, fan) = (
            Way::ALL[round % Way::ALL.len()],
            shapes[round % shapes.len()],
            FANS[round % FANS.len()],
        );
        output.clear()?;
        way.launch(&appending, shape, input, fan, &mut output)?;
        checking.launch(add_checksum::<u32>(), over(&output), (&output, &mut found))?;
        checking.launch(
            add_expected_checksum,
            over(input),
            (input, fan, way.most_outputs(), &mut expected),
        )?;
        let [pushes, _] = found.get()?;
        assert_eq!(found.get()?, expected.get()?, "round {round}: {way:?} {shape:?} {fan:?}");
        if pushes >= PUSHES / HOST_THREADS as u64 {
            break;
        }
    }
    Ok(())
}

fn ten_billion_pushes_on_several_streams_and_threads_all_arrive_once(on: &On) -> Result {
    let mut input = on.filled(INPUTS, 0)?;
    on.launch(add_indices, over(&input), (&mut input,))?;
    let input = &input;
    thread::scope(|scope| {
        let threads = Vec::from_iter(
            (0..HOST_THREADS).map(|index| scope.spawn(move || soak(on, input, 63 * index))),
        );
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("the thread should not panic"))
    })
}
