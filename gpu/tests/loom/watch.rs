//! A thread that panics on the GPU, and the first thread's post, on which it waits.

use warpvec_gpu::__private::{Mark, Watch, Watched};
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes_within, plan, raw, report};
use crate::storage::Memory;

/// The first block posts a fault that the launch has read. The second reports what its failure is blamed on.
#[kernel]
fn post_or_blame(at: Position, watch: usize) {
    let watched = Watched { watch: watch as *mut Watch, launch: 1 };
    let inherited = Mark { kind: Mark::OVERFLOW, origin: 1, value: 2, limit: 1 };
    // SAFETY: the watch is live, one thread posts, and one blames.
    unsafe {
        if at.index() == 0 {
            watched.post::<()>(&plan(), &(), Some(inherited));
        } else {
            watched.await_post();
            watched.blame();
            report(&at, Some((*watched.watch).cause().kind as usize));
        }
    }
}

#[test]
fn a_panic_that_follows_from_an_inherited_fault_is_blamed_on_that() {
    let causes = outcomes_within(2, || {
        let mut watch = Memory::new(&[0_u64; size_of::<Watch>() / 8]);
        // SAFETY: the address of a zeroed watch.
        unsafe { launch(post_or_blame, 2, raw!(watch.start() as usize)) }.concat()
    });
    assert_eq!(causes, [[Some(Mark::OVERFLOW as usize)]]);
}
