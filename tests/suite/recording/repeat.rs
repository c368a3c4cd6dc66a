//! Repeating a recording until the device finds that it is done.

use std::mem;

use test_kernels::recording::{count_down, decrement};
use test_kernels::shapes::add_indices;
use warpvec::{Containers, DeviceCell, DeviceVec, Error, Kernels, over};

use super::Calls;
use crate::harness::{On, Result, need, tests};

tests! {
    [cpu seeded cuda]:
        exactly_the_rounds_that_have_work_are_run,
        three_vectors_that_rotate_end_in_their_places,
        a_cell_ends_a_loop,
        an_overflow_ends_a_loop_and_a_scope_mends_it,
        a_panic_ends_a_loop_and_the_next_one_runs;
}

#[derive(Containers)]
struct State {
    numbers: DeviceVec<u32>,
    next: DeviceVec<u32>,
    rounds: DeviceCell<u32>,
}

impl State {
    fn new(on: &On, capacity: usize) -> Result<Self> {
        Ok(Self { numbers: on.room(capacity)?, next: on.room(capacity)?, rounds: on.cell(0)? })
    }

    fn restart(&mut self, numbers: &[u32]) -> warpvec::Result<()> {
        self.numbers.clear()?;
        self.numbers.extend_from_slice(numbers)?;
        self.next.clear()?;
        self.rounds.set(0)
    }

    fn round(&mut self, kernels: &Kernels, rule: (u32, u32)) -> warpvec::Result<()> {
        let Self { numbers, next, rounds } = self;
        next.clear()?;
        kernels.launch(count_down, over(&*numbers), (&*numbers, rule, &mut *next, rounds))?;
        mem::swap(numbers, next);
        Ok(())
    }
}

fn exactly_the_rounds_that_have_work_are_run(on: &On) -> Result {
    let (mut state, calls) = (State::new(on, 2)?, Calls::default());
    let recording = on.record(|kernels, state: &mut State| {
        calls.add();
        state.round(kernels, (1, 0))
    });
    for rounds in [0, 1, 2, 5, 0, 7, 8, 9, 72, on.sized(73, 1001)] {
        state.restart(&[1, rounds][..if rounds > 0 { 2 } else { 0 }])?;
        let counted = recording.repeat_until_empty(&mut state, |state| &state.numbers)?;
        assert_eq!(
            (counted, state.rounds.get()?, state.numbers.len()?),
            (rounds as usize, rounds, 0)
        );
        // No round after the last has cleared this.
        assert_eq!(state.next.to_vec()?.last(), (rounds > 0).then_some(&1));
    }
    assert_eq!(calls.get(), 2);
    Ok(())
}

fn three_vectors_that_rotate_end_in_their_places(on: &On) -> Result {
    type Rotating = ([DeviceVec<u32>; 3], DeviceCell<u32>);
    let recording = on.record(|kernels, (vecs, rounds): &mut Rotating| {
        let [numbers, next, _] = vecs;
        next.clear()?;
        kernels.launch(count_down, over(1), (&*numbers, (1, 0), next, rounds))?;
        vecs.rotate_left(1);
        Ok(())
    });
    for first in [39, 40, 41] {
        let mut state = ([on.vec(&[first])?, on.room(1)?, on.room(1)?], on.cell(0)?);
        assert_eq!(recording.repeat_until_empty(&mut state, |state| &state.0[0])?, first as usize);
        assert_eq!(
            state.0.each_ref().map(|vec| vec.to_vec()),
            [Ok(vec![]), Ok(vec![2]), Ok(vec![1])]
        );
    }
    Ok(())
}

fn a_cell_ends_a_loop(on: &On) -> Result {
    // The copy is too large to share a launch, and must stop as the rest does.
    let (large, rounds) = (5000, on.sized(5, 100));
    let mut state = (on.cell(rounds)?, on.filled(large, 0)?, on.room(large)?);
    let recording = on.record(
        |kernels, (left, sums, before): &mut (DeviceCell<u32>, DeviceVec<u32>, DeviceVec<u32>)| {
            before.clear()?;
            kernels.append_range(&sums.try_clone()?, .., before)?;
            kernels.launch(add_indices, over(large), (sums,))?;
            kernels.launch(decrement, over(1), (left,))
        },
    );
    assert_eq!(recording.repeat_until_zero(&mut state, |state| &state.0)?, rounds as usize);
    assert_eq!(recording.repeat_until_zero(&mut state, |state| &state.0)?, 0);
    let last = large as u32 - 1;
    assert_eq!(
        [state.1.read(large - 1..)?, state.2.read(large - 1..)?],
        [[rounds * last], [(rounds - 1) * last]]
    );
    Ok(())
}

fn an_overflow_ends_a_loop_and_a_scope_mends_it(on: &On) -> Result {
    let (mut state, recording) =
        (State::new(on, 20)?, on.record(|kernels, state: &mut State| state.round(kernels, (2, 0))));
    let repeat = |state: &mut State| recording.repeat_until_empty(state, |state| &state.numbers);
    state.restart(&[9])?;
    assert_eq!((need(repeat(&mut state)), state.rounds.get()?), ((32, 20), 5));

    state.restart(&[9])?;
    assert_eq!(on.growing(&mut state, |_, state| repeat(state))?, 9);
    assert_eq!((state.rounds.get()?, state.next.to_vec()?), (9, vec![1; 256]));
    Ok(())
}

fn a_panic_ends_a_loop_and_the_next_one_runs(on: &On) -> Result {
    let (mut state, recording) =
        (State::new(on, 1)?, on.record(|kernels, state: &mut State| state.round(kernels, (1, 50))));
    for _ in 0..2 {
        state.restart(&[60])?;
        let failed = recording.repeat_until_empty(&mut state, |state| &state.numbers);
        assert!(
            matches!(&failed, Err(Error::KernelFailed { cause, device_usable: true, .. }) if cause.contains("this one is wrong")),
            "{failed:?}"
        );
        assert!(state.rounds.get().is_err());
        state.restart(&[40])?;
        assert_eq!(recording.repeat_until_empty(&mut state, |state| &state.numbers)?, 40);
    }
    Ok(())
}

#[test]
#[should_panic = "must be part of its state"]
fn a_loop_cannot_watch_what_it_does_not_write() {
    let device = warpvec::Device::cpu();
    let new = || DeviceVec::from_slice_in(&[1], &device).expect("there is memory");
    let kernels =
        Kernels::load_in(warpvec::Code::CPU_ONLY, &device).expect("the CPU needs no code");
    let outsider: &DeviceVec<u32> = Box::leak(Box::new(new()));
    _ = kernels.record(|_, _| Ok(())).repeat_until_empty(&mut new(), |_| outsider);
}
