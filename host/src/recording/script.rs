//! Turning noted work into the launches of a graph.

use std::ptr;

use warpvec_gpu::__private::{Chore, Chores, Condition, Watch};

use crate::backend::{Graph, Prepared};
use crate::tape::Op;
use crate::{Kernels, Result, Shape, over};

/// Launches so far. Small fills and copies that follow each other, and any test before them, share one.
pub(super) struct Script<'a> {
    kernels: &'a Kernels,
    launches: Vec<Prepared>,
    /// Those that still have no launch.
    chores: Chores,
    /// The word that stops all the launches once it is set, or null.
    gate: *const u64,
}

impl<'a> Script<'a> {
    pub fn new(kernels: &'a Kernels, gate: *const u64) -> Self {
        Self { kernels, launches: Vec::new(), chores: Chores::NONE, gate }
    }

    /// Adds a test that can close the gate.
    pub fn test(&mut self, condition: Condition) -> Result<()> {
        self.flush()?;
        self.chores.condition = condition;
        Ok(())
    }

    pub fn add(&mut self, ops: &[Op]) -> Result<()> {
        // Each launch of a graph uses the same numbers again.
        if let Some(watch) =
            self.kernels.stream().queue().watch().filter(|_| self.launches.is_empty())
        {
            self.chore(Chore { to: watch as _, bytes: Watch::NUMBERED_BYTES, ..Chore::NONE })?;
        }
        ops.iter().try_for_each(|op| match *op {
            Op::Fill { to, byte, bytes } => {
                self.chore(Chore { to: to as _, from: ptr::null(), bytes, byte })
            }
            Op::Copy { to, from, bytes } => {
                self.chore(Chore { to: to as _, from: from as _, bytes, byte: 0 })
            }
            Op::Launch(ref launch) => self.flush().map(|()| self.push(launch.clone())),
        })
    }

    pub fn finish(mut self) -> Result<Box<dyn Graph>> {
        self.flush()?;
        self.kernels.stream().queue().graph(self.launches)
    }

    fn chore(&mut self, chore: Chore) -> Result<()> {
        if chore.bytes > Chores::SMALL_BYTES {
            let mut alone = Chores::NONE;
            alone.list[0] = chore;
            self.flush()?;
            return self
                .kernels
                .prepare(over(chore.bytes / 8), alone)
                .map(|launch| self.push(launch));
        }
        match self.chores.list.iter_mut().find(|free| free.bytes == 0) {
            Some(free) => *free = chore,
            None => self.flush().map(|()| self.chores.list[0] = chore)?,
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let chores = std::mem::replace(&mut self.chores, Chores::NONE);
        if !chores.condition.rounds.is_null() {
            self.launches.push(self.kernels.prepare(Shape::new(1, 1), chores)?);
        } else if chores.list[0].bytes > 0 {
            self.push(self.kernels.prepare(Shape::new(1, 1), chores)?);
        }
        Ok(())
    }

    fn push(&mut self, mut launch: Prepared) {
        // SAFETY: the arguments start with their plan.
        unsafe { (*launch.arguments()).gate = self.gate };
        self.launches.push(launch);
    }
}
