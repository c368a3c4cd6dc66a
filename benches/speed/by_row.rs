//! Visiting chosen rows of any lengths, and giving each thread a row of its own.

use anyhow::{Result, ensure};
use bench_kernels::by_row::{fill_own_row, sum_own_row, visit_balanced};
use warpvec::{Compiled, DeviceCell, DevicePacked, DeviceRows, DeviceVec, RowLayout, over};

use crate::bench::Bench;

/// Visits every row, or if there is one that `repeats`, that one as often.
fn visit(bench: &Bench, name: &str, lens: Vec<u32>, repeats: Option<u32>) -> Result<()> {
    let chosen = Vec::from_iter((0..lens.len() as u32).map(|row| repeats.unwrap_or(row)));
    let expected: u64 = chosen.iter().map(|&row| 7 * u64::from(lens[row as usize])).sum();
    let rows = DevicePacked::from_lens(&bench.kernels, &DeviceVec::from_slice(&lens)?, 7)?;
    let (chosen, mut total) = (DeviceVec::from_slice(&chosen)?, DeviceCell::new(0)?);
    let time = bench.time(|| {
        bench.kernels.launch(visit_balanced, over(&chosen), (&rows, &chosen, &mut total))
    })?;
    ensure!(total.get()? == expected, "{name}: the sum is wrong");
    bench.report(name, "balanced", time);
    Ok(())
}

fn own_rows<L: RowLayout>(bench: &Bench, layout: &str, mut rows: DeviceRows<u32, L>) -> Result<()>
where
    fill_own_row<L>: Compiled,
    sum_own_row<L>: Compiled,
{
    let (kernels, len, mut sums) =
        (&bench.kernels, rows.capacity() as u32, DeviceVec::filled(rows.rows(), 0)?);
    let mut fill = |len| {
        bench.time(|| {
            rows.clear()?;
            kernels.launch(fill_own_row::<L>(), over(&rows), (len, &mut rows))
        })
    };
    let (too_small, filled) = (fill(2 * len)?, fill(len)?);
    let read =
        bench.time(|| kernels.launch(sum_own_row::<L>(), over(&rows), (&rows, &mut sums)))?;
    ensure!(
        sums.to_vec()?.into_iter().all(|sum| sum == (0..len).sum::<u32>()),
        "own-rows, {layout}: the sums are wrong"
    );
    for (name, time) in
        [("own-rows-fill", filled), ("own-rows-too-small", too_small), ("own-rows-read", read)]
    {
        bench.report(name, layout, time);
    }
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    let (rows, items) = (bench.size(20), bench.size(28) as u32);
    let one_long = |rows: usize, len| [vec![len], vec![1; rows - 1]].concat();
    let cases = [
        ("visit-short", vec![16; 16 * rows], None),
        ("visit-1024", vec![1024; rows / 4], None),
        ("visit-hot", one_long(rows, items), None),
        ("visit-hot-repeated", one_long(256, items / 256), Some(0)),
    ];
    for (name, lens, repeats) in cases.into_iter().filter(|case| bench.wants(case.0)) {
        visit(bench, name, lens, repeats)?;
    }
    if bench.wants("own-rows") {
        own_rows(bench, "contiguous", DeviceRows::with_capacity(rows, 64)?)?;
        own_rows(bench, "interleaved", DeviceRows::interleaved(rows, 64)?)?;
    }
    Ok(())
}
