//! Threads, warps and blocks: who takes which items, and how they work together.

mod ahead;
mod block;
mod block_scan;
mod deal;
mod group;
mod lookback;
pub(crate) mod network;
mod position;
mod strip;
mod team;
mod thread;
mod warp;

pub use block::Block;
pub use deal::{Indices, Indices2d, Steps};
pub use position::Position;
pub use team::Team;
pub use thread::Thread;
pub use warp::Warp;

pub(crate) use ahead::Ahead;
pub(crate) use block_scan::{BlockScan, Scanned};
pub(crate) use group::Group;
pub(crate) use lookback::Lookback;
pub(crate) use strip::{Strip, strips};
pub(crate) use team::Crew;
pub(crate) use warp::WarpPlace;

/// Ties a view to its launch, and to the thread that was given it.
pub(crate) type InKernel<'a, T = ()> = core::marker::PhantomData<(&'a (), *mut T)>;
