//! Sorted insertion into rows that are too small, and so keep their least items.

use anyhow::{Result, ensure};
use bench_kernels::check::pairs_within;
use bench_kernels::inputs::{Pattern, Spread};
use bench_kernels::timed::insert_sorted;
use warpvec::{DeviceRows, DeviceVec, SortKey, over};

use crate::bench::Bench;
use crate::rows::keyed_pairs;

type Keyed = (f64, u32);

/// Checks that each row is all of its pairs that do not follow its last item, in order.
fn verify(
    bench: &Bench,
    name: &str,
    pairs: &DeviceVec<(u32, Keyed)>,
    least: &DeviceRows<Keyed>,
) -> Result<()> {
    let found = least.to_vecs()?;
    let bound =
        |row: &Vec<Keyed>| row.get(least.capacity() - 1).copied().unwrap_or(Keyed::GREATEST);
    let bounds = DeviceVec::from_slice(&found.iter().map(bound).collect::<Vec<_>>())?;
    let mut within = DeviceVec::with_capacity(least.rows() * least.capacity())?;
    bench.kernels.launch(pairs_within, over(pairs), (pairs, &bounds, &mut within))?;
    let mut expected = vec![Vec::new(); least.rows()];
    within.to_vec()?.into_iter().for_each(|(row, item)| expected[row as usize].push(item));
    expected.iter_mut().for_each(|row| row.sort_by(Keyed::key_cmp));
    ensure!(found == expected, "{name}: the rows do not hold their least items");
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    let (len, random) = (bench.size(26), Pattern::Random(0));
    for (name, rows, capacity, spread, pattern) in [
        ("top-k-1", 1, 8, Spread::Random, random),
        ("top-k-1-descending", 1, 8, Spread::Random, Pattern::Descending),
        ("top-k-1-long", 1, bench.shrunk(1024), Spread::Random, random),
        ("top-k-4096", bench.shrunk(4096), 32, Spread::Random, random),
        ("top-k-4096-descending", bench.shrunk(4096), 32, Spread::Random, Pattern::Descending),
        ("top-k-1m", bench.size(20), 8, Spread::Random, random),
        ("top-k-1m-together", bench.size(20), 8, Spread::Together(64), random),
    ] {
        if !bench.wants(name) {
            continue;
        }
        let pairs = &keyed_pairs::<f64>(bench, len, rows, spread, pattern)?;
        let mut least = DeviceRows::with_capacity(rows, capacity)?.lossy();
        let time = bench.time(|| {
            least.clear()?;
            bench.kernels.launch(insert_sorted::<Keyed>(), over(pairs), (pairs, &mut least))
        })?;
        verify(bench, name, pairs, &least)?;
        bench.report(name, "insert-sorted", time);
    }
    Ok(())
}
