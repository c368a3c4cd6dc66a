//! A kernel that is ready for its arguments, and the launches that pass faults on around its body.

use std::ptr;
use std::sync::Arc;

use warpvec_gpu::__private::{Arguments, LOSSY, Plan, Reads, Step};
use warpvec_gpu::Kernel;

use crate::backend::{Function, Geometry, Prepared};
use crate::failure::Serial;
use crate::tape::{self, Op};
use crate::{Result, Stream};

pub(super) struct Fitted {
    pub function: Arc<dyn Function>,
    pub geometry: Geometry,
    pub plan: Plan,
}

/// What the containers of a launch call for, besides its body.
#[derive(Default)]
pub(super) struct Duties {
    outputs: usize,
    reads_beforehand: bool,
    is_told: bool,
    /// Whether a refusal is a fault of all that the launch writes, under any `Kernels`.
    pub is_strict: bool,
}

impl Duties {
    pub fn of<K: Kernel>(arguments: &Arguments<K>) -> Self {
        let mut duties = Self::default();
        arguments.each_container(|storage, role| {
            duties.outputs += usize::from(role.writes);
            duties.reads_beforehand |= role.reads == Reads::NeedBeforehand;
            duties.is_told |= role.is_told && storage.label & LOSSY == 0;
            duties.is_strict |= role.is_strict;
        });
        duties
    }

    pub fn has_outputs(&self) -> bool {
        self.outputs > 0
    }

    /// Whether one output's earlier faults must reach the others by a [`Step::Before`].
    pub fn passes_faults(&self) -> bool {
        self.reads_beforehand && self.outputs > 1
    }

    /// Whether a refusal by one output could leave another short.
    pub fn passes_refusals(&self) -> bool {
        self.is_told && self.outputs > 1
    }
}

impl Fitted {
    /// Launches one step. It is attended if the caller then waits for its outputs and looks at them.
    ///
    /// Needs what `run` does, for the kernel that this was fitted to.
    pub unsafe fn launch<K: Kernel>(
        &self,
        stream: &Stream,
        step: Step,
        is_attended: bool,
        arguments: &mut Arguments<K>,
    ) -> Result<()> {
        let geometry = if step == Step::Body { self.geometry } else { Geometry::LONE };
        arguments.plan.step = step;
        let (serial, plan) = (Serial::next(is_attended), ptr::from_mut(arguments).cast());
        // While a launch on the CPU waits, its thread can take up other work.
        // SAFETY: the arguments are those of the kernel that was fitted, and their containers are lent.
        tape::aside(|| unsafe { self.function.launch(stream.queue(), geometry, serial, plan) })?;
        tape::note(stream, || {
            Op::Launch(Prepared::new(Arc::clone(&self.function), geometry, arguments))
        })
    }
}
