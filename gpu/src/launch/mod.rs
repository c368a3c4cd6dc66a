//! How a function becomes a kernel: its parameters, and what runs around its body.

mod chain;
mod duty;
mod kernel;
mod needs;
mod param;

pub use chain::{Chain, Cons, FromHost, FromLaunch, ParamList, Source, Static};
pub use kernel::{
    Arguments, Compiled, Input, Kernel, Plan, check_arguments, layout_of, needs_of, run,
};
pub use needs::{Needs, Setup};
pub use param::{Param, Unsettled};

pub(crate) use duty::Duty;
pub(crate) use needs::COMMON_BARRIER;
pub(crate) use param::storage_param;
