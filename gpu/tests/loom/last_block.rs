//! The step that the last block runs.

use warpvec_gpu::prelude::*;

use crate::launch::{Reports, launch, outcomes, raw, report};
use crate::storage::{Container, Memory};

/// Appends each block's number to the cell as a decimal digit, so the result shows their order.
#[kernel]
fn append_digits(at: Position, cell: LastBlock<[u32; 2], u32>) {
    report(&at, Some(cell.get() as usize));
    cell.finish(
        [at.index() as u32 + 1, 10],
        |[high, high_scale], [low, scale]| [high * scale + low, high_scale * scale],
        |[digits, scale], value| {
            report(&at, None);
            *value = *value * scale + digits;
        },
    );
}

/// Launches the kernel, checks that every block saw the old value, and returns which ran the step.
fn last_of(blocks: u32, cell: &mut Container<u32>) -> usize {
    let old = cell.slots.items()[0] as usize;
    let mut scratch = Memory::new(&vec![0; blocks as usize]);
    // SAFETY: a cell of `u32`, and scratch for a part from each block.
    let mut reports: Reports =
        unsafe { launch(append_digits, blocks, raw!(cell.raw_with(&mut scratch))) };
    let last = reports.iter().position(|block| block.ends_with(&[None])).expect("the step ran");
    reports[last].pop();
    assert_eq!(reports, vec![[Some(old)]; blocks as usize]);
    last
}

#[test]
fn whichever_block_is_last_combines_all_the_parts_in_order() {
    let lasts = outcomes(|| {
        let mut cell = Container::full(&[9]);
        let last = last_of(3, &mut cell);
        assert_eq!(cell.stored(), (vec![9123], 1));
        last
    });
    assert_eq!(lasts, [0, 1, 2]);
}

#[test]
fn the_step_leaves_the_cell_ready_for_the_next_launch() {
    let lasts = outcomes(|| {
        let mut cell = Container::full(&[9]);
        let lasts = [last_of(2, &mut cell), last_of(2, &mut cell)];
        assert_eq!(cell.stored(), (vec![91212], 1));
        lasts
    });
    assert_eq!(lasts, [[0, 0], [0, 1], [1, 0], [1, 1]]);
}
