//! The GPU, through inline PTX that both upstream rustc and Rust-CUDA accept.
//!
//! Neither compiler knows that inline PTX is convergent, and both may copy it into the arms of a
//! branch. So barriers use the unaligned form, and each warp instruction names its lanes.

mod atomic;
mod entry;
mod failure;
mod items;
mod maths;
mod panic;
mod position;
mod print;
mod shared;
mod sync;
mod tuning;

pub(super) mod target {
    pub use super::entry::ReadOnly;
    pub(crate) use super::entry::await_turn;
    pub(crate) use super::{
        atomic::*, failure::*, items::*, maths::*, position::*, print::*, shared::*, sync::*,
        tuning::*,
    };
}

pub use entry::{ReadOnly, compare_bytes, record_kernel};
pub use panic::{handle_panic, report};
