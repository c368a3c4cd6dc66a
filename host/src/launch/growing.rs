//! Several launches that are undone, grown and run again together.

use std::mem;
use std::ops::Range;

use super::setback::Setback;
use super::{Containers, Member};
use crate::storage::Checkpoint;
use crate::{Error, Kernels, PendingCheck, Result};

impl Kernels {
    /// Calls `work` and waits. If a container of `state` overflows, it takes them all back to what they held,
    /// grows that one and calls `work` again, until all fits. The result is that of work that had room from
    /// the start.
    ///
    /// `work` gets [`strict`](Self::strict) kernels. It can read any container, but write only those of
    /// `state` and those that it makes. It may read results on the host, and swap containers of the state.
    ///
    /// Only what `work` can change is saved: the lengths of a container that it appends to, and nothing of one
    /// that it clears before any other use.
    ///
    /// ```
    /// use warpvec::{Code, Containers, Device, DeviceVec, Kernels, over};
    /// use warpvec_gpu::prelude::*;
    ///
    /// #[kernel]
    /// pub fn divide(thread: Thread, cells: Items<u32>, next: Stage<u32>) {
    ///     thread.for_each(&cells, |_, cell| next.extend_from_slice(&[2 * cell, 2 * cell + 1]));
    /// }
    ///
    /// #[derive(Containers)]
    /// struct Colony {
    ///     cells: DeviceVec<u32>,
    ///     next: DeviceVec<u32>,
    /// }
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?;
    /// let mut colony = Colony { cells: DeviceVec::from_slice(&[1])?, next: DeviceVec::with_capacity(0)? };
    /// let count = kernels.growing(&mut colony, |kernels, Colony { cells, next }| {
    ///     for _ in 0..5 {
    ///         next.clear()?;
    ///         kernels.launch(divide, over(&*cells), (&*cells, &mut *next))?;
    ///         std::mem::swap(cells, next);
    ///     }
    ///     cells.len()
    /// })?;
    /// assert_eq!(count, 32);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `work` fails, or leaves a container of `state` with a fault, and growth cannot mend that; or if there is
    /// no memory to grow. Unless the GPU is lost, the containers then hold what they did before, but that any
    /// which `work` first cleared or replaced gives [`Error::Undone`].
    pub fn growing<S: Containers, R>(
        &self,
        state: &mut S,
        work: impl Fn(&Self, &mut S) -> Result<R>,
    ) -> Result<R> {
        let mut result = None;
        self.strict().run_steps(state, 1, 1, &mut |kernels, state, _| {
            work(kernels, state).map(|value| result = Some(value))
        })?;
        Ok(result.expect("the step has succeeded"))
    }

    /// Calls `step` with each number below `steps`, as a [`growing`](Self::growing) scope would for each
    /// `check_every` of them. The device does not stand idle for the checks: the host waits for one only after it
    /// has queued the steps up to the next.
    ///
    /// A longer interval copies the state less often, and repeats more steps after an overflow: up to two intervals.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn note(thread: Thread, step: usize, log: Stage<usize>) {
    ///     thread.grid_stride(1).for_each(|_| log.push(step));
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?;
    /// let mut log = DeviceVec::with_capacity(16)?;
    /// kernels.growing_steps(&mut log, 100, 10, |kernels, log, step| kernels.launch(note, over(1), (step, log)))?;
    /// assert_eq!(log.to_vec()?, Vec::from_iter(0..100));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `growing`. The containers then hold what they did at the last check that passed.
    ///
    /// # Panics
    ///
    /// If `check_every` is zero.
    #[track_caller]
    pub fn growing_steps<S: Containers>(
        &self,
        state: &mut S,
        steps: usize,
        check_every: usize,
        step: impl Fn(&Self, &mut S, usize) -> Result<()>,
    ) -> Result<()> {
        assert!(check_every > 0, "`check_every` is a number of steps, and must be at least 1");
        self.strict().run_steps(state, steps, check_every, &mut &step)
    }

    fn run_steps<S: Containers>(
        &self,
        state: &mut S,
        steps: usize,
        check_every: usize,
        step: &mut Step<'_, S>,
    ) -> Result<()> {
        crate::tape::refuse("open a growing scope")?;
        let (mut next, mut queued, mut mended) = (0, None::<Interval>, Vec::new());
        let mut result = Ok(());
        while result.is_ok() && (next < steps || queued.is_some()) {
            let goes_on = next < steps && queued.as_ref().is_none_or(|last| last.checks.is_ok());
            let ahead = goes_on.then(|| {
                let numbers = next..steps.min(next.saturating_add(check_every));
                next = numbers.end;
                Interval::queue(self, state, numbers, step)
            });
            let Some(interval) = mem::replace(&mut queued, ahead) else { continue };
            let mut setback = interval.setback();
            if setback.is_none() && queued.is_none() {
                // A launch whose outputs are not in the state can have failed too.
                setback = self.stream().wait().err().map(Setback::from);
            }
            match setback {
                None => mended.clear(),
                Some(setback) => {
                    (next, queued) = (interval.start, None);
                    result = setback.mend(
                        self.stream(),
                        Member::all(state),
                        &interval.checkpoint,
                        &mut mended,
                    );
                }
            }
        }
        Member::all(state).into_iter().for_each(|member| member.storage.forget_old_checkpoints());
        result
    }
}

type Step<'a, S> = dyn FnMut(&Kernels, &mut S, usize) -> Result<()> + 'a;

/// Steps that have been queued since a checkpoint.
struct Interval {
    start: usize,
    checkpoint: Checkpoint,
    /// Of each container after the last step, or the error of a step that failed.
    checks: Result<Vec<PendingCheck>>,
}

impl Interval {
    fn queue<S: Containers>(
        kernels: &Kernels,
        state: &mut S,
        mut numbers: Range<usize>,
        step: &mut Step<'_, S>,
    ) -> Self {
        let (start, checkpoint) = (numbers.start, Checkpoint::default());
        for (place, member) in Member::all(state).into_iter().enumerate() {
            member.storage.join(&checkpoint, place);
        }
        let checks = numbers.try_for_each(|number| step(kernels, state, number)).and_then(|()| {
            Member::all(state).into_iter().map(|member| member.storage.check_later()).collect()
        });
        Self { start, checkpoint, checks }
    }

    /// Waits for the checks, and for no later work.
    fn setback(&self) -> Option<Setback> {
        let faults = self.checks.as_ref().map_err(Error::clone).and_then(|checks| {
            checks.iter().filter_map(|check| check.wait_for_fault().transpose()).collect()
        });
        faults.map_or_else(|error| Some(Setback::from(error)), Setback::of_faults)
    }
}
