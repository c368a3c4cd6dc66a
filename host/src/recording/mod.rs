//! Launches that are recorded once, and then queued by one call.

mod repeat;
mod script;
mod take;

use std::sync::Mutex;
use std::{fmt, mem};

use repeat::Loop;
use take::{Arrangement, Take};

use crate::launch::Member;
use crate::tape::{self, Staleness};
use crate::{Containers, Kernels, Result, lock};

/// Work that swaps its containers needs a take for each arrangement of them. With more than this many, the oldest
/// is recorded again when its turn comes.
const MOST_TAKES: usize = 12;

type Work<'a, S> = dyn Fn(&Kernels, &mut S) -> Result<()> + Send + Sync + 'a;

/// A closure of launches that a GPU runs as one CUDA graph, at a fraction of the cost of each launch.
///
/// The first [`replay`](Self::replay) calls the closure and notes what it queues. Later ones queue that again, with
/// whatever contents and lengths the containers then have. If a container of the state has grown or been replaced,
/// it is recorded anew. The CPU does the same.
///
/// ```
/// use warpvec::{Code, Device, DeviceVec, Kernels, over};
/// use warpvec_gpu::prelude::*;
///
/// #[kernel]
/// pub fn halve(thread: Thread, numbers: Items<u32>, halves: Stage<u32>) {
///     thread.for_each(&numbers, |_, n| {
///         if n % 2 == 0 {
///             halves.push(n / 2);
///         }
///     });
/// }
///
/// # Device::cpu().set_default();
/// let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let round = kernels.record(|kernels, [numbers, halves]: &mut [DeviceVec<u32>; 2]| {
///     halves.clear()?;
///     kernels.launch(halve, over(&*numbers), (&*numbers, &mut *halves))?;
///     std::mem::swap(numbers, halves);
///     Ok(())
/// });
///
/// let mut state = [DeviceVec::from_slice(&[6, 40, 7])?, DeviceVec::with_capacity(3)?];
/// round.replay(&mut state)?;
/// round.replay(&mut state)?;
/// assert_eq!(state[0].to_vec()?, [10]);
/// assert_eq!(round.repeat_until_empty(&mut state, |state| &state[0])?, 2);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct Recording<'a, S> {
    kernels: Kernels,
    work: Box<Work<'a, S>>,
    notes: Mutex<Notes>,
}

/// What has been recorded.
#[derive(Default)]
struct Notes {
    /// All are for the same containers.
    takes: Vec<Take>,
    /// Graphs of many rounds, which are made of those takes.
    loops: Vec<Loop>,
    staleness: Staleness,
}

impl Kernels {
    /// A [`Recording`] of `work`, which has not yet run.
    ///
    /// As in a [`growing`](Self::growing) scope, `work` gets [`strict`](Self::strict) kernels and a state of
    /// [`Containers`]. It can read any container, but write only those of the state and those that it makes. It may
    /// launch, sort, clear, set and swap, but not wait for the device or read its state on the host.
    ///
    /// The values that it passes to kernels are recorded too. Keep one that changes in a `DeviceCell`.
    pub fn record<'a, S: Containers>(
        &self,
        work: impl Fn(&Self, &mut S) -> Result<()> + Send + Sync + 'a,
    ) -> Recording<'a, S> {
        Recording { kernels: self.strict(), work: Box::new(work), notes: Mutex::default() }
    }
}

impl<S: Containers> Recording<'_, S> {
    /// Does the work once more. On the GPU it returns at once.
    ///
    /// It can be part of a growing scope, or of another recording.
    ///
    /// # Errors
    ///
    /// If the closure fails, or does what cannot be recorded, which gives [`Error::NotRecordable`](crate::Error).
    /// What it had queued until then stays queued. Otherwise as for [`Kernels::launch`].
    pub fn replay(&self, state: &mut S) -> Result<()> {
        if tape::is_running() || self.kernels.stream().queue().capture()?.is_some() {
            return (self.work)(&self.kernels, state);
        }
        self.with_notes(|notes| {
            let unknown = notes.replay(&self.kernels, &mut Member::all(state))?;
            unknown.map_or(Ok(()), |now| notes.record(&self.kernels, state, &now, &*self.work))
        })
    }

    /// The notes are taken away meanwhile, since a thread that waits for the CPU's launch may take up another replay.
    fn with_notes<R>(&self, work: impl FnOnce(&mut Notes) -> R) -> R {
        let mut notes = mem::take(&mut *lock(&self.notes));
        let result = work(&mut notes);
        *lock(&self.notes) = notes;
        result
    }
}

impl Notes {
    /// Queues the take for `members`. If there is none, it returns their arrangement.
    fn replay(
        &mut self,
        kernels: &Kernels,
        members: &mut [Member<'_>],
    ) -> Result<Option<Arrangement>> {
        let (now, stream) = (Arrangement::of(members), kernels.stream());
        let found = self.takes.iter_mut().find(|take| take.before == now);
        let Some(take) = found.filter(|_| !*lock(&self.staleness)) else { return Ok(Some(now)) };
        let (graph, is_stale) = (take.prepare(kernels, members)?, lock(&self.staleness));
        if *is_stale {
            return Ok(Some(now));
        }
        // SAFETY: the state is as it was, and the stream is ordered for it. What else the launches read has not
        // been written or dropped, nor can be until they are queued, and the take holds the rest.
        let launched = unsafe { graph.launch(stream.queue()) };
        drop(is_stale);
        match &launched {
            Ok(()) => take.after.restore(members),
            Err(error) if error.is_from_a_thread() => take.recover(members, stream)?,
            Err(_) => {}
        }
        launched.map(|()| None)
    }

    fn record<S: Containers>(
        &mut self,
        kernels: &Kernels,
        state: &mut S,
        now: &Arrangement,
        work: &Work<'_, S>,
    ) -> Result<()> {
        self.loops.clear();
        if *lock(&self.staleness) || self.takes.iter().any(|take| !take.before.has_frames_of(now)) {
            *self = Self::default();
        }
        if self.takes.len() == MOST_TAKES {
            self.takes.remove(0);
        }
        self.takes.extend(Take::of(kernels, &self.staleness, state, work)?);
        Ok(())
    }
}

impl<S> fmt::Debug for Recording<'_, S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Recording({:?})", self.kernels.stream())
    }
}
