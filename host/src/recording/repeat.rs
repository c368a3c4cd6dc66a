//! Repeating a recording until the device finds that it is done.
//!
//! One graph holds many rounds, each behind a test. The test that fails closes a gate, and every later launch then
//! does nothing. So the host can queue a graph before it has heard how the last one went. CUDA's own loop node needs
//! a newer driver, and takes three times as long over a round.

use std::alloc::Layout;
use std::collections::VecDeque;
use std::mem::offset_of;

use warpvec_gpu::__private::{Condition, Header};

use super::script::Script;
use super::take::{Arrangement, Take};
use super::{Notes, Recording};
use crate::backend::Graph;
use crate::launch::Member;
use crate::storage::{Memory, Storage};
use crate::tape::{self, Staleness, Usage};
use crate::{Containers, DeviceCell, DeviceVec, Kernels, Plain, Result, Stream, lock};

/// The rounds of a loop's first graphs, and of its later ones. A long graph spreads the cost of its launch further,
/// and leaves more rounds to skip at the end.
const ROUNDS: [usize; 2] = [8, 64];

/// What a loop looks at: the container in one place of the state.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Watched {
    place: usize,
    is_cell: bool,
}

/// Rounds that go through some takes in turn, and so come back to the arrangement that they began with.
pub(super) struct Loop {
    cycle: Vec<usize>,
    watched: Watched,
    /// One for each of [`ROUNDS`], from when it is first needed.
    graphs: [Option<Box<dyn Graph>>; 2],
    /// A [`Condition::rounds`].
    state: Memory,
}

/// The takes that lead from `start` back to it, if they have all been recorded.
fn cycle_from(start: &Arrangement, takes: &[Take]) -> Option<Vec<usize>> {
    let (mut cycle, mut now) = (Vec::new(), start);
    while cycle.len() < takes.len() {
        let next = takes.iter().position(|take| take.before == *now)?;
        cycle.push(next);
        now = &takes[next].after;
        if now == start {
            return Some(cycle);
        }
    }
    None
}

impl Loop {
    fn new(stream: &Stream, cycle: Vec<usize>, watched: Watched) -> Result<Self> {
        let state = Memory::zeroed(Layout::new::<Header>(), stream)?;
        Ok(Self { cycle, watched, graphs: [None, None], state })
    }

    /// The graph that follows so many `rounds`.
    fn graph(
        &mut self,
        kernels: &Kernels,
        takes: &[Take],
        rounds: usize,
    ) -> Result<&mut dyn Graph> {
        let size = usize::from(rounds >= ROUNDS[1]);
        if self.graphs[size].is_none() {
            let (state, Watched { place, is_cell }) =
                (self.state.address() as *mut Header, self.watched);
            let mut script =
                Script::new(kernels, state.wrapping_byte_add(offset_of!(Header, aside)).cast());
            for &take in
                self.cycle.iter().cycle().take(ROUNDS[size].next_multiple_of(self.cycle.len()))
            {
                let Take { before, ops, .. } = &takes[take];
                script.test(Condition {
                    watched: before.0[place].1.frame.raw(),
                    is_cell,
                    rounds: state,
                })?;
                script.add(ops)?;
            }
            self.graphs[size] = Some(script.finish()?);
        }
        Ok(self.graphs[size].as_deref_mut().expect("it was made"))
    }

    /// Runs rounds until the test fails or the takes go stale, and returns how many.
    ///
    /// Needs the state to be in the arrangement that the cycle begins with, and the stream to be ordered for it.
    unsafe fn run(
        &mut self,
        kernels: &Kernels,
        takes: &[Take],
        staleness: &Staleness,
    ) -> Result<usize> {
        let (stream, mut on_their_way, mut rounds) = (kernels.stream(), VecDeque::new(), 0);
        // SAFETY: only this stream reaches the loop's state. What else the launches read has not been written or
        // dropped, nor can be until they are queued, and the takes hold the rest.
        unsafe {
            self.state.fill(stream, 0..size_of::<Header>(), 0)?;
            loop {
                while on_their_way.len() < 2 {
                    let (graph, is_stale) = (self.graph(kernels, takes, rounds)?, lock(staleness));
                    if *is_stale {
                        break;
                    }
                    graph.launch(stream.queue())?;
                    on_their_way.push_back(stream.queue().download_later(self.state.address())?);
                }
                let Some(oldest) = on_their_way.pop_front() else { return Ok(rounds) };
                let Header { need, aside: gate, .. } = oldest.wait()?;
                rounds = need as usize;
                if gate != 0 {
                    return Ok(rounds);
                }
            }
        }
    }
}

impl<S: Containers> Recording<'_, S> {
    /// Does the work for as long as a vector of the state has items, and returns how many rounds that took. The
    /// vector is the one in the place that `vec` picks, whichever the work has swapped there.
    ///
    /// The device goes from round to round by itself. The host waits between the first few, while it records them,
    /// and for the end. [`Recording`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`replay`](Self::replay), and if the vector has a fault, which ends the loop. Within a
    /// [`growing`](Kernels::growing) scope, an overflow then has the whole loop run again with more room.
    ///
    /// # Panics
    ///
    /// If the vector is not part of the state.
    #[track_caller]
    pub fn repeat_until_empty<T: Plain>(
        &self,
        state: &mut S,
        vec: impl Fn(&S) -> &DeviceVec<T>,
    ) -> Result<usize> {
        let place = place_of(state, |state| &vec(state).storage);
        self.repeat(state, Watched { place, is_cell: false }, |state| vec(state).is_empty())
    }

    /// As [`repeat_until_empty`](Self::repeat_until_empty), for as long as a cell of the state is not zero.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn cool(heats: ItemsMut<f32>, still_hot: Atomics<u32>) {
    ///     for (_, heat) in heats {
    ///         *heat /= 2.0;
    ///         if *heat > 1.0 {
    ///             still_hot[0].store(1);
    ///         }
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?;
    /// let mut state = (DeviceVec::from_slice(&[3.0, 1024.0])?, DeviceCell::new(1)?);
    /// let step = kernels.record(|kernels, (heats, still_hot): &mut (DeviceVec<f32>, DeviceCell<u32>)| {
    ///     still_hot.set(0)?;
    ///     kernels.launch(cool, over(&*heats), (heats, still_hot))
    /// });
    /// assert_eq!(step.repeat_until_zero(&mut state, |state| &state.1)?, 10);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `repeat_until_empty`.
    ///
    /// # Panics
    ///
    /// If the cell is not part of the state.
    #[track_caller]
    pub fn repeat_until_zero(
        &self,
        state: &mut S,
        cell: impl Fn(&S) -> &DeviceCell<u32>,
    ) -> Result<usize> {
        let place = place_of(state, |state| &cell(state).storage);
        self.repeat(state, Watched { place, is_cell: true }, |state| Ok(cell(state).get()? == 0))
    }

    fn repeat(
        &self,
        state: &mut S,
        watched: Watched,
        is_done: impl Fn(&S) -> Result<bool>,
    ) -> Result<usize> {
        tape::refuse("repeat a recording")?;
        let mut rounds = 0;
        loop {
            if self.kernels.stream().queue().capture()?.is_none() {
                let members = &mut Member::all(state);
                rounds +=
                    self.with_notes(|notes| notes.run_loop(&self.kernels, members, watched))?;
            }
            if is_done(state)? {
                return Ok(rounds);
            }
            self.replay(state)?;
            rounds += 1;
        }
    }
}

impl Notes {
    /// Runs the rounds that need no help from the host, and returns how many.
    fn run_loop(
        &mut self,
        kernels: &Kernels,
        members: &mut [Member<'_>],
        watched: Watched,
    ) -> Result<usize> {
        let Self { takes, loops, staleness } = self;
        let Some(cycle) = cycle_from(&Arrangement::of(members), takes) else { return Ok(0) };
        let known =
            loops.iter().position(|known| (&known.cycle, known.watched) == (&cycle, watched));
        let place = known.unwrap_or(loops.len());
        if known.is_none() {
            loops.push(Loop::new(kernels.stream(), cycle.clone(), watched)?);
        }

        let stream = kernels.stream();
        for take in cycle.iter().map(|&take| &takes[take]) {
            for (place, ((_, look), usage)) in take.before.0.iter().zip(&take.usages).enumerate() {
                // There may be no round to clear it.
                let uses = usage.uses + u64::from(place == watched.place);
                let usage = Usage { uses, is_forfeit: false, ..*usage };
                let member = members.iter_mut().find(|member| member.storage.frame() == look.frame);
                member.expect("the containers are the same").storage.prepare_for(usage, stream)?;
            }
        }
        // SAFETY: the cycle begins with the state's arrangement, and the stream is ordered for all its takes.
        let rounds = unsafe { loops[place].run(kernels, takes, staleness) };
        match rounds {
            Ok(rounds) => takes[cycle[rounds % cycle.len()]].before.restore(members),
            Err(_) => cycle.iter().try_for_each(|&take| takes[take].recover(members, stream))?,
        }
        rounds
    }
}

#[track_caller]
fn place_of<S: Containers>(state: &mut S, pick: impl Fn(&S) -> &Storage) -> usize {
    let frame = pick(state).frame();
    let place = Member::all(state).iter().position(|member| member.storage.frame() == frame);
    place.expect("the container that ends a loop must be part of its state")
}
