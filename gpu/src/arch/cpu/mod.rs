//! The CPU. The host's back end runs the threads; this module is what a thread sees of it.

mod entry;
mod failure;
mod lane;
mod maths;
mod memory;
mod print;
#[cfg(loom)]
mod shadow;
mod sync;
mod tuning;
#[cfg(loom)]
mod weaken;

pub(super) mod target {
    pub use super::entry::ReadOnly;
    pub(crate) use super::lane::{
        block_shape, block_xyz, deals_stretches, deals_tiles_by_stretches, grid_shape, lane,
        runs_alone, thread_xyz,
    };
    pub(crate) use super::{failure::*, maths::*, memory::*, print::*, sync::*, tuning::*};
}

pub use crate::arch::Access;
pub use entry::ReadOnly;
pub use lane::{Dealing, Exchange, Lane, Scheduler, Site};
#[cfg(loom)]
pub use shadow::Watch;
