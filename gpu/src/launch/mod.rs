//! How a function becomes a kernel: its parameters, and what runs around its body.

mod duty;
mod kernel;
mod needs;
mod param;

pub use kernel::{Arguments, Compiled, Kernel, Plan, layout_of, needs_of, run};
pub use needs::{Needs, Setup};
pub use param::{Cons, Param, ParamList, Static};

pub(crate) use duty::Duty;
pub(crate) use param::storage_param;
