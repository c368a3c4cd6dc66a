//! Kernels that spin on an atomic, which the CPU must run as if all their threads had started.

use test_kernels::spinning::*;
use warpvec::{Device, Shape};

use crate::harness::back_ends::load;
use crate::harness::{On, Result, assert_fails, tests};

tests! {
    [cpu seeded cuda]:
        a_warp_can_wait_for_another_of_its_block,
        a_barrier_for_the_grid_ends,
        a_thread_can_wait_on_many_flags;
    [cpu]:
        a_loop_that_only_looks_like_a_wait_ends_in_any_grid,
        a_barrier_for_too_large_a_grid_says_why_it_fails;
}

fn a_warp_can_wait_for_another_of_its_block(on: &On) -> Result {
    let (mut flags, mut seen) = (on.filled(20, 0)?, on.room(20 * 32)?);
    on.launch(await_the_last_thread, Shape::new(20, 96), (&mut flags, &mut seen))?;
    assert_eq!(seen.to_vec()?, [7; 20 * 32]);
    Ok(())
}

fn a_barrier_for_the_grid_ends(on: &On) -> Result {
    for (blocks, threads) in [(2, 1), (9, 33), on.sized((12, 64), (32, 128))] {
        let (shape, mut arrived) = (Shape::new(blocks, threads), on.filled(1, 0)?);
        on.launch(meet_by_threads, shape, (3, &mut arrived))?;
        assert_eq!(arrived.to_vec()?, [3 * blocks * threads]);
        let mut arrived = on.filled(1, 0)?;
        on.launch(meet_by_blocks, shape, (3, &mut arrived))?;
        assert_eq!(arrived.to_vec()?, [3 * blocks]);
    }
    Ok(())
}

fn a_thread_can_wait_on_many_flags(on: &On) -> Result {
    let blocks = on.sized(10, 100);
    let mut flags = on.filled(blocks * 32, 0)?;
    on.launch(await_all_flags, Shape::new(blocks as u32, 32), (&mut flags,))?;
    assert_eq!(flags.to_vec()?, vec![1; blocks * 32]);
    Ok(())
}

fn a_loop_that_only_looks_like_a_wait_ends_in_any_grid(on: &On) -> Result {
    let mut bound = on.filled(2, 0)?;
    on.launch(look_often, Shape::new(9, 1024), (70_000, &mut bound))?;
    assert_eq!(bound.to_vec()?, [0, 9 * 1024]);
    Ok(())
}

/// It takes seconds to be sure, so one seed stands for all.
fn a_barrier_for_too_large_a_grid_says_why_it_fails(on: &On) -> Result {
    let (shape, reason) = (Shape::new(100, 256), "wait for blocks that cannot start");
    let launched = on.launch(meet_by_threads, shape, (1, &mut on.filled(1, 0)?));
    assert_fails(on, launched, "meet_by_threads", reason);
    for on in [on, &On::new(load(&Device::cpu_seeded(1))?, Some(1))] {
        let launched = on.launch(meet_by_blocks, shape, (1, &mut on.filled(1, 0)?));
        assert_fails(on, launched, "meet_by_blocks", reason);
    }
    Ok(())
}
