//! Threads, warps and blocks: who takes which items, and how they work together.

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
pub use deal::{Indices, Indices2d};
pub use position::Position;
pub use team::Team;
pub use thread::Thread;
pub use warp::Warp;

pub(crate) use block_scan::BlockScan;
pub(crate) use group::Group;
pub(crate) use lookback::Lookback;
pub(crate) use strip::{Strip, strips};
pub(crate) use team::Crew;

/// Makes a parameter, for which the host sends nothing, of a scope that has no state.
macro_rules! scope_param {
    ($scope:ident, $needs:expr) => {
        // SAFETY: reaches no memory.
        unsafe impl $crate::launch::Param for $scope<'static> {
            type Source = $crate::launch::FromLaunch;
            type Raw = ();
            type State = ();
            type View<'a> = $scope<'a>;

            const LAYOUT: $crate::plain::Layout = $crate::plain::Layout::named(stringify!($scope));
            const NEEDS: $crate::launch::Needs = $needs;

            #[inline(always)]
            unsafe fn enter((): &(), _: &mut $crate::launch::Setup) {}

            #[inline(always)]
            unsafe fn view((): &()) -> $scope<'_> {
                $scope(core::marker::PhantomData)
            }
        }
    };
}

use scope_param;

/// Ties a view to its launch, and to the thread that was given it.
pub(crate) type InKernel<'a, T = ()> = core::marker::PhantomData<(&'a (), *mut T)>;
