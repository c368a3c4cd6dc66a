//! How a function becomes a kernel: its parameters, and what runs around its body.

mod chain;
mod duty;
mod faults;
mod kernel;
mod log;
mod needs;
mod param;
mod watch;

pub use chain::{Chain, Cons, FromHost, FromLaunch, ParamList, Source, Static};
pub use faults::{Reads, Role};
pub use kernel::{
    Arguments, Compiled, Input, Kernel, Plan, Step, check_arguments, layout_of, needs_of, run,
};
pub use log::{Log, Record};
pub use needs::{Needs, Setup};
pub use param::{Param, Unsettled};
pub use watch::{Watch, Watched};

pub(crate) use duty::Duty;
pub(crate) use needs::COMMON_BARRIER;
pub(crate) use param::storage_param;
