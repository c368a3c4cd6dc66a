//! Sorted rows that a warp or a block builds on the chip.

use anyhow::Result;
use bench_kernels::inputs::{Pattern, Spread};
use bench_kernels::on_chip::*;
use warpvec::over;

use crate::bench::Bench;
use crate::rows::{fill_rows, keyed_pairs};

pub fn run(bench: &Bench) -> Result<()> {
    let kernels = &bench.kernels;
    for (name, bits, each, pattern) in [
        ("rows-together", 26, 36_usize, Pattern::Random(0)),
        ("rows-long", 22, 500, Pattern::Random(0)),
        ("rows-long-descending", 22, 500, Pattern::Descending),
    ] {
        if !bench.wants(name) {
            continue;
        }
        let len = bench.size(bits);
        let size @ (rows, _) = (len.div_ceil(each), each.next_multiple_of(16));
        let pairs = &keyed_pairs::<f32>(bench, len, rows, Spread::Together(each as u32), pattern)?;
        if each <= 64 {
            let shape = over(rows).per_warp().alone_on_cpu();
            fill_rows(bench, (name, "warp-push-then-sort"), pairs, size, |rows| {
                kernels.launch(warp_push_then_sort, shape, (pairs, each, rows))
            })?;
            fill_rows(bench, (name, "warp-insert-sorted"), pairs, size, |rows| {
                kernels.launch(warp_insert_sorted, shape, (pairs, each, rows))
            })?;
        } else {
            let shape = over(rows).per_block().alone_on_cpu();
            fill_rows(bench, (name, "block-push-then-sort"), pairs, size, |rows| {
                kernels.launch(block_push_then_sort, shape, (pairs, each, rows))
            })?;
            fill_rows(bench, (name, "block-insert-sorted"), pairs, size, |rows| {
                kernels.launch(block_insert_sorted, shape, (pairs, each, rows))
            })?;
        }
    }
    Ok(())
}
