//! The kernels of the example `shared_tiles`.

use anyhow::{Result, ensure};
use bench_kernels::check::{count_low_bytes, count_untransposed};
use bench_kernels::inputs::{Pattern, make_floats};
use example_kernels::shared_tiles::{ROWS_AT_ONCE, TILE, histogram, transpose};
use warpvec::{DeviceCell, DeviceMap, DeviceVec, Kernels, Shape, include_kernels, over};

use crate::bench::Bench;

fn load(bench: &Bench) -> Result<Kernels> {
    Ok(Kernels::load_in(include_kernels!(example_kernels), &bench.kernels.device())?.strict())
}

fn transpose_a_square(bench: &Bench) -> Result<()> {
    let (kernels, side) = (load(bench)?, bench.size(26).isqrt());
    let (mut input, mut output) =
        (DeviceVec::filled(side * side, 0.0)?, DeviceVec::filled(side * side, 0.0)?);
    bench.kernels.launch(make_floats, over(side * side), (&mut input,))?;
    let tiles = side.div_ceil(TILE) as u32;
    let shape = Shape::new((tiles, tiles), (TILE as u32, ROWS_AT_ONCE as u32));
    let time = bench.time(|| {
        kernels.launch(transpose, shape, (&input, side as u32, side as u32, &mut output))
    })?;

    let mut wrong = DeviceCell::new(0)?;
    bench.kernels.launch(count_untransposed, over(&input), (&input, &output, side, &mut wrong))?;
    ensure!(wrong.get()? == 0, "transpose: {} items are wrong", wrong.get()?);
    bench.report("transpose", "shared", time);
    Ok(())
}

fn count(bench: &Bench, name: &str, pattern: Pattern) -> Result<()> {
    let (kernels, input) = (load(bench)?, bench.numbers(bench.size(28), pattern)?);
    let mut bins = DeviceVec::with_capacity(256)?;
    let time = bench.time(|| {
        bins.clear()?;
        bins.resize(256, 0)?;
        kernels.launch(histogram, over(&input), (&input, &mut bins))
    })?;

    let (mut counts, mut expected) = (DeviceMap::with_capacity(256)?, [0; 256]);
    bench.kernels.launch(count_low_bytes, over(&input), (&input, &mut counts))?;
    counts.to_vec()?.into_iter().for_each(|(bin, count)| expected[bin as usize] = count.0);
    ensure!(bins.to_vec()? == expected, "{name}: the bins are wrong");
    bench.report(name, "shared", time);
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    if bench.wants("transpose") {
        transpose_a_square(bench)?;
    }
    [("histogram", Pattern::Random(0)), ("histogram-equal", Pattern::Equal)]
        .into_iter()
        .filter(|(name, _)| bench.wants(name))
        .try_for_each(|(name, pattern)| count(bench, name, pattern))
}
