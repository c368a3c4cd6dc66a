//! Any run of operations gives one result when it is replayed, and when it is launched.

use proptest::collection::vec;
use test_kernels::append::{Fan, ordered_runs};
use test_kernels::map::note_least;
use test_kernels::refusals::{Refused, offer_to_arena};
use test_kernels::rows::{NumberRows, insert_pairs, list_rows, push_pairs};
use test_kernels::shapes::add_indices;
use test_kernels::taking::pop;
use test_kernels::whole::{Add, Below, Numbers};
use warpvec::{
    Containers, DeviceArena, DeviceCell, DeviceMap, DevicePacked, DeviceRows, DeviceVec, Kernels,
    Min, Shape, over,
};

use crate::harness::{On, Result, property, sorted, tests};

tests! {
    [cpu seeded cuda]: any_program_gives_what_its_launches_would;
}

const ROWS: usize = 3;

#[derive(Containers)]
struct State {
    front: DeviceVec<u32>,
    back: DeviceVec<u32>,
    taken: DeviceVec<u32>,
    pairs: DeviceVec<(u32, u32)>,
    rows: DeviceRows<u32>,
    packed: DevicePacked<u32>,
    least: DeviceMap<u32, Min<u32>>,
    arena: DeviceArena<u32>,
    sum: DeviceCell<u32>,
}

type Operation = fn(&Kernels, &mut State, usize) -> warpvec::Result<()>;

/// Each takes a small count. None lets the order of threads show in what `State::contents` gives.
const OPERATIONS: [Operation; 18] = [
    |kernels, state, count| {
        let input = DeviceVec::from_slice_in(&Vec::from_iter(0..count as u32), &kernels.device())?;
        kernels.launch(ordered_runs, over(count), (&input, Fan::up_to(3), &mut state.front))
    },
    |kernels, state, _| kernels.launch(add_indices, over(&state.front), (&mut state.front,)),
    |kernels, state, _| kernels.sort(Numbers, &mut state.front),
    |kernels, state, _| kernels.dedup(Numbers, &mut state.front),
    |kernels, state, count| kernels.retain(Below { limit: 10 * count as u32 }, &mut state.front),
    |kernels, state, count| kernels.reduce(Add, &state.front, count as u32, &mut state.sum),
    |kernels, state, _| {
        state.back.clear()?;
        kernels.append_range(&state.front, .., &mut state.back)
    },
    |_, state, _| {
        std::mem::swap(&mut state.front, &mut state.back);
        Ok(())
    },
    |_, state, _| state.front.clear(),
    |kernels, state, count| {
        kernels.launch(pop, over(count), (count, &mut state.front, &mut state.taken))
    },
    |kernels, state, count| {
        kernels.launch(push_pairs::<u32>(), over(count), (&pairs(kernels, count)?, &mut state.rows))
    },
    |kernels, state, count| {
        kernels.sort_rows(NumberRows, &mut state.rows)?;
        kernels.launch(
            insert_pairs::<u32>(),
            over(count),
            (&pairs(kernels, count)?, &mut state.rows),
        )
    },
    |_, state, _| state.rows.clear(),
    |kernels, state, _| {
        state.pairs.clear()?;
        kernels.launch(list_rows, over(ROWS), (&state.rows, &mut state.pairs))?;
        kernels.group_sorted(NumberRows, &state.pairs, &mut state.packed)
    },
    |kernels, state, count| {
        kernels.launch(
            note_least,
            Shape::new(1, 1),
            (count as u32 % 4, count as u32 + 1, &mut state.least),
        )
    },
    |_, state, _| state.least.clear(),
    |kernels, state, count| {
        kernels.launch(
            offer_to_arena,
            over(count),
            (count, Refused::Panic, &mut state.arena, &mut state.taken),
        )
    },
    |_, state, _| state.arena.clear(),
];

fn pairs(kernels: &Kernels, count: usize) -> warpvec::Result<DeviceVec<(u32, u32)>> {
    let pairs = Vec::from_iter((0..count as u32).map(|n| (n % ROWS as u32, 99 - n)));
    DeviceVec::from_slice_in(&pairs, &kernels.device())
}

impl State {
    fn new(on: &On) -> Result<Self> {
        const ROOM: usize = 4000;
        Ok(Self {
            front: on.room(ROOM)?,
            back: on.room(ROOM)?,
            taken: on.room(ROOM)?,
            pairs: on.room(ROOM)?,
            rows: on.rows_of(&[[2]; ROWS], ROOM / 4)?,
            packed: on.packed(&[[1]; ROWS])?,
            least: on.map(4)?,
            arena: on.arena(ROOM)?,
            sum: on.cell(0)?,
        })
    }

    fn contents(&self) -> Result<Vec<Vec<u32>>> {
        let least = self.least.to_vec()?.into_iter().map(|(key, Min(value))| 100 * key + value);
        let mut all = vec![self.front.to_vec()?, self.back.to_vec()?, sorted(least)];
        all.extend([sorted(self.taken.to_vec()?), vec![self.arena.len()? as u32, self.sum.get()?]]);
        all.extend(self.rows.to_vecs()?.into_iter().chain(self.packed.to_vecs()?).map(sorted));
        Ok(all)
    }
}

fn any_program_gives_what_its_launches_would(on: &On) -> Result {
    let step = || (0..OPERATIONS.len(), 0..20_usize);
    // One plain operation follows each replay, and changes what the host knows.
    property(
        on,
        (vec(step(), 0..on.sized(4, 10)), vec(step(), 4..on.sized(5, 9))),
        |(program, between)| {
            let run = |kernels: &Kernels, state: &mut State, steps: &[(usize, usize)]| {
                steps.iter().try_for_each(|&(operation, count)| {
                    OPERATIONS[operation](kernels, state, count)
                })
            };
            let (mut plain, mut replayed) = (State::new(on)?, State::new(on)?);
            let recording = on.record(|kernels, state| run(kernels, state, &program));
            for other in between.chunks(1) {
                run(on, &mut plain, &[&program[..], other].concat())?;
                recording.replay(&mut replayed)?;
                run(on, &mut replayed, other)?;
                assert_eq!(replayed.contents()?, plain.contents()?);
            }
            Ok(())
        },
    )
}
