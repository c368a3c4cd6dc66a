//! Long runs on several streams and host threads at once, in which nothing may be lost or doubled.

use std::thread;

use test_kernels::append::Fan;
use test_kernels::large::{add_checksum, add_expected_checksum, count_remainders};
use test_kernels::panics::panic_before_a_flush;
use test_kernels::recording::count_down;
use test_kernels::shapes::add_indices;
use test_kernels::taking::walk;
use warpvec::{DeviceCell, DeviceVec, Error, Shape, Sum, over};

use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, tests};

tests! {
    [cuda]:
        ten_billion_pushes_on_several_streams_and_threads_all_arrive_once,
        maps_queues_and_replays_stay_right_beside_a_stream_that_keeps_panicking;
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

/// Of each kind of work below.
const ROUNDS: usize = 200;

/// A size that differs from round to round, and that no tile divides.
fn size_in(round: usize) -> usize {
    100_003 + round * 7919 % 200_000
}

fn grow_maps(on: &On) -> Result {
    (0..ROUNDS).try_for_each(|round| {
        let (keys, mut counts) = (size_in(round), on.map(round)?);
        on.launch_growing(count_remainders, over(16 * keys), (16 * keys, keys, &mut counts))?;
        assert_same(
            &counts.to_vec()?,
            &Vec::from_iter((0..keys as u32).map(|key| (key, Sum(16)))),
            round,
        );
        Ok(())
    })
}

fn walk_trees(on: &On) -> Result {
    (0..ROUNDS).try_for_each(|round| {
        let (nodes, mut queue, mut visited) = (size_in(round), on.vec(&[0])?, on.room(0)?);
        let children = 2 + round as u32 % 5;
        on.launch_growing(
            walk,
            over(1),
            (children, nodes as u32, u32::MAX, &mut queue, &mut visited),
        )?;
        let mut found = on.cell([0; 2])?;
        on.launch(add_checksum::<u32>(), over(&visited), (&visited, &mut found))?;
        let mut expected = on.cell([0; 2])?;
        on.launch(add_checksum::<u32>(), over(nodes), (&on.numbers(nodes)?, &mut expected))?;
        assert_eq!(found.get()?, expected.get()?, "round {round}");
        Ok(())
    })
}

fn repeat_a_recording(on: &On) -> Result {
    type State = (DeviceVec<u32>, DeviceVec<u32>, DeviceCell<u32>);
    let recording = on.record(|kernels, (numbers, next, rounds): &mut State| {
        next.clear()?;
        kernels.launch(count_down, over(&*numbers), (&*numbers, (1, 0), &mut *next, rounds))?;
        std::mem::swap(numbers, next);
        Ok(())
    });
    let (mut state, mut total) = ((on.room(5000)?, on.room(5000)?, on.cell(0)?), 0);
    for round in 0..ROUNDS {
        let most = size_in(round) % 500 + 1;
        state.0.extend_from_slice(&Vec::from_iter((0..5000).map(|i| i % most as u32 + 1)))?;
        total += recording.repeat_until_empty(&mut state, |state| &state.0)?;
        assert_eq!(state.2.get()? as usize, total);
        assert_eq!(total, (0..=round).map(|round| size_in(round) % 500 + 1).sum::<usize>());
    }
    Ok(())
}

fn panic_and_go_on(on: &On) -> Result {
    let (input, mut output) = (on.numbers(300_003)?, on.room(300_003)?);
    for round in 0..ROUNDS {
        on.launch(panic_before_a_flush, over(&input), (&input, size_in(round), &mut output))?;
        assert!(
            matches!(output.len(), Err(Error::KernelFailed { device_usable: true, .. })),
            "round {round}"
        );
        output.clear()?;
        on.launch(panic_before_a_flush, over(&input), (&input, usize::MAX, &mut output))?;
        assert_eq!(output.len()?, 300_003, "round {round}");
        output.clear()?;
    }
    Ok(())
}

fn maps_queues_and_replays_stay_right_beside_a_stream_that_keeps_panicking(on: &On) -> Result {
    thread::scope(|scope| {
        let kinds = [grow_maps, walk_trees, repeat_a_recording, panic_and_go_on];
        let threads = kinds.map(|work| scope.spawn(move || work(&on.beside()?)));
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("the thread should not panic"))
    })
}
