//! A replay does what plain launches would.

mod programs;
mod repeat;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{mem, thread};

use test_kernels::recording::double;
use test_kernels::refusals::{Refused, offer_to_vec};
use test_kernels::shapes::add_indices;
use test_kernels::whole::{Add, Numbers, POISON};
use warpvec::{DeviceCell, DeviceVec, Error, Kernels, PinnedVec, over};

use crate::harness::{On, Result, assert_same, need, sorted, tests};

tests! {
    [cpu seeded cuda]:
        the_closure_runs_once_for_any_contents_and_lengths,
        a_recorded_sort_outlasts_a_larger_one_and_the_release_of_scratch,
        a_state_that_has_grown_been_swapped_or_replaced_is_recorded_again,
        an_input_that_has_changed_or_gone_is_recorded_again,
        temporaries_and_values_from_the_host_are_made_again_each_time,
        what_a_replay_could_not_do_is_refused,
        work_that_cannot_be_noted_runs_each_time,
        an_overflow_in_a_replay_is_reported_and_a_scope_mends_it,
        a_panic_in_one_replay_spares_the_next,
        recordings_nest,
        a_replay_is_ordered_with_other_streams;
}

/// Counts the calls of a closure.
#[derive(Default)]
struct Calls(AtomicUsize);

impl Calls {
    fn add(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

type Pair = [DeviceVec<u32>; 2];

fn double_into(
    kernels: &Kernels,
    input: &DeviceVec<u32>,
    output: &mut DeviceVec<u32>,
) -> warpvec::Result<()> {
    output.clear()?;
    kernels.launch(double, over(input), (input, &mut *output))?;
    kernels.sort(Numbers, output)
}

fn doubles(count: u32) -> Vec<u32> {
    Vec::from_iter((0..count).map(|n| 2 * n))
}

fn refill(vec: &mut DeviceVec<u32>, count: u32) -> warpvec::Result<()> {
    vec.clear()?;
    vec.extend_from_slice(&Vec::from_iter((0..count).rev()))
}

fn the_closure_runs_once_for_any_contents_and_lengths(on: &On) -> Result {
    let (mut state, calls) = ([on.room(700)?, on.room(700)?], Calls::default());
    let recording = on.record(|kernels, [input, output]: &mut Pair| {
        calls.add();
        double_into(kernels, input, output)
    });
    for count in [1, 700, 0, 33] {
        refill(&mut state[0], count)?;
        recording.replay(&mut state)?;
        assert_same(&state[1].to_vec()?, &doubles(count), count);
    }
    assert_eq!(calls.get(), 1);
    Ok(())
}

fn a_recorded_sort_outlasts_a_larger_one_and_the_release_of_scratch(on: &On) -> Result {
    let (mut small, sort) = (on.room(50)?, on.record(|kernels, vec| kernels.sort(Numbers, vec)));
    for larger in [0, 300, on.sized(1000, 100_000)] {
        on.sort(Numbers, &mut on.numbers(larger)?)?;
        on.stream().release_scratch();
        let bystander = on.filled(20_000, 7_u32)?;
        refill(&mut small, 50)?;
        sort.replay(&mut small)?;
        assert_eq!(
            (small.to_vec()?, bystander.to_vec()?),
            (Vec::from_iter(0..50), vec![7; 20_000])
        );
    }
    Ok(())
}

fn a_state_that_has_grown_been_swapped_or_replaced_is_recorded_again(on: &On) -> Result {
    let (mut state, calls) = ([on.room(10)?, on.room(500)?], Calls::default());
    let recording = on.record(|kernels, [input, output]: &mut Pair| {
        calls.add();
        double_into(kernels, input, output)
    });
    type Change<'a> = &'a dyn Fn(&mut Pair) -> warpvec::Result<()>;
    let swap: Change = &|[a, b]| {
        mem::swap(a, b);
        Ok(())
    };
    let changes: [(Change, usize); 6] = [
        (&|_| Ok(()), 1),
        (&|state| state[0].reserve(490), 2),
        (swap, 3),
        (swap, 3),
        (&|state| on.room(500).map(|new| state[1] = new), 4),
        (&|_| Ok(()), 4),
    ];
    for (change, recorded) in changes {
        change(&mut state)?;
        let count = state[0].capacity() as u32;
        refill(&mut state[0], count)?;
        recording.replay(&mut state)?;
        assert_eq!((state[1].to_vec()?, calls.get()), (doubles(count), recorded));
    }
    Ok(())
}

fn an_input_that_has_changed_or_gone_is_recorded_again(on: &On) -> Result {
    let (input, mut output, calls) = (Mutex::new(on.numbers(3)?), on.room(400)?, Calls::default());
    let input = || input.lock().expect("no thread has panicked");
    let recording = on.record(|kernels, output| {
        calls.add();
        double_into(kernels, &input(), output)
    });
    let mut replayed = || -> Result<_> {
        (0..2).try_for_each(|_| recording.replay(&mut output))?;
        Ok((output.to_vec()?, calls.get()))
    };
    assert_eq!(replayed()?, (doubles(3), 1));
    refill(&mut input(), 400)?;
    assert_eq!(replayed()?, (doubles(400), 2));
    *input() = on.numbers(5)?;
    assert_eq!(replayed()?, (doubles(5), 3));
    Ok(())
}

fn temporaries_and_values_from_the_host_are_made_again_each_time(on: &On) -> Result {
    let (mut state, calls, beside) = ((on.room(60)?, on.cell(0)?), Calls::default(), on.beside()?);
    let recording = on.record(|kernels, (log, cell): &mut (DeviceVec<u32>, DeviceCell<u32>)| {
        calls.add();
        // It is changed in place, and made on another stream.
        let mut temporary = beside.vec(&[10, 10])?;
        kernels.launch(add_indices, over(&temporary), (&mut temporary,))?;
        kernels.append_range(&temporary, .., log)?;
        cell.set(42)
    });
    for _ in 0..3 {
        state.1.set(0)?;
        recording.replay(&mut state)?;
        drop(on.filled(2, 99_u32)?);
    }
    assert_eq!((state.0.to_vec()?, state.1.get()?, calls.get()), ([10, 11].repeat(3), 42, 1));
    Ok(())
}

fn what_a_replay_could_not_do_is_refused(on: &On) -> Result {
    type Work<'a> = &'a (dyn Fn(&Kernels, &mut DeviceVec<u32>) -> warpvec::Result<()> + Sync);
    let (outsider, mut vec) = (Mutex::new(on.numbers(2)?.named("outsider")), on.numbers(2)?);
    let works: [(Work, &str); 8] = [
        (&|_, vec| vec.len().map(drop), "read its state"),
        (&|_, vec| vec.extend_from_slice(&[1]), "read its state"),
        (&|_, vec| vec.check_later().map(drop), "check a container"),
        (&|kernels, _| kernels.stream().wait(), "wait"),
        (&|kernels, vec| kernels.launch_growing(add_indices, over(2), (vec,)), "launch_growing"),
        (&|kernels, vec| kernels.growing(vec, |_, _| Ok(())), "growing scope"),
        (
            &|kernels, vec| vec.download_later(&mut PinnedVec::filled_in(2, 0, &kernels.device())?),
            "PinnedVec",
        ),
        (&|_, _| outsider.lock().expect("no thread has panicked").clear(), "outsider"),
    ];
    for (work, cause) in works {
        let error = on.record(work).replay(&mut vec).expect_err("it cannot be recorded");
        assert!(
            matches!(error, Error::NotRecordable { .. }) && error.to_string().contains(cause),
            "{error}"
        );
    }
    assert_eq!((vec.to_vec()?, outsider.into_inner()?.to_vec()?), (vec![0, 1], vec![0, 1]));
    Ok(())
}

fn work_that_cannot_be_noted_runs_each_time(on: &On) -> Result {
    let mut vec = on.filled(2, 0)?;
    let elsewhere = on.record(|kernels, vec: &mut DeviceVec<u32>| {
        let launch = || kernels.launch(add_indices, over(2), (vec,));
        thread::scope(|scope| scope.spawn(launch).join().expect("it does not panic"))
    });
    (0..3).try_for_each(|_| elsewhere.replay(&mut vec))?;
    assert_eq!(vec.to_vec()?, [0, 3]);

    let kept = Mutex::new(Vec::new());
    let keeping = on.record(|_, vec: &mut DeviceVec<u32>| {
        vec.try_clone().map(|copy| kept.lock().expect("no thread has panicked").push(copy))
    });
    (0..3).try_for_each(|_| keeping.replay(&mut vec))?;
    drop(keeping);
    assert_eq!(kept.into_inner()?.len(), 3);
    Ok(())
}

fn an_overflow_in_a_replay_is_reported_and_a_scope_mends_it(on: &On) -> Result {
    let mut state = [on.room(25)?, on.room(10)?];
    let recording = on.record(|kernels, [log, taken]: &mut Pair| {
        taken.clear()?;
        kernels.launch(offer_to_vec, over(10), (10, Refused::Skip, log, taken))
    });
    let thrice = |state: &mut Pair| (0..3).try_for_each(|_| recording.replay(state));
    thrice(&mut state)?;
    assert_eq!([need(state[0].len()), need(state[1].len())], [(30, 25); 2]);

    refill(&mut state[0], 1)?;
    on.growing(&mut state, |_, state| thrice(state))?;
    let expected = [0].into_iter().chain((0..30).map(|k| k / 3));
    assert_eq!((sorted(state[0].to_vec()?), state[1].len()?), (expected.collect(), 10));
    Ok(())
}

fn a_panic_in_one_replay_spares_the_next(on: &On) -> Result {
    let (mut vec, scan) = (on.room(3)?, on.record(|kernels, vec| kernels.inclusive_scan(Add, vec)));
    for second in [2, POISON, 2, POISON, 2] {
        vec.clear()?;
        vec.extend_from_slice(&[1, second, 3])?;
        let (replayed, read) = (on.waited(scan.replay(&mut vec)), vec.to_vec());
        if second == POISON {
            for error in
                [replayed.expect_err("it has panicked"), read.expect_err("it has the mark")]
            {
                assert!(error.to_string().contains("this one is wrong"), "{error}");
            }
        } else {
            assert_eq!((replayed, read), (Ok(()), Ok(vec![1, 3, 6])));
        }
    }
    Ok(())
}

fn recordings_nest(on: &On) -> Result {
    let step =
        |kernels: &Kernels, vec: &mut DeviceVec<u32>| kernels.launch(add_indices, over(2), (vec,));
    let inner = on.record(step);
    let once = |vec: &mut _| inner.replay(vec);
    let (mut vec, outer) =
        (on.filled(2, 0)?, on.record(|_, vec| once(vec).and_then(|()| once(vec))));
    for _ in 0..3 {
        once(&mut vec)?;
        outer.replay(&mut vec)?;
    }
    assert_eq!(vec.to_vec()?, [0, 9]);
    Ok(())
}

fn a_replay_is_ordered_with_other_streams(on: &On) -> Result {
    let (len, beside) = (on.sized(100, 1 << 20), on.beside()?);
    let step = |kernels: &Kernels, vec: &mut DeviceVec<u32>| {
        kernels.launch(add_indices, over(len), (vec,))
    };
    let (mut vec, recording) = (on.filled(len, 0)?, on.record(step));
    for _ in 0..10 {
        recording.replay(&mut vec)?;
        step(&beside, &mut vec)?;
    }
    assert_same(&vec.to_vec()?, &Vec::from_iter((0..len as u32).map(|i| 20 * i)), ());
    Ok(())
}
