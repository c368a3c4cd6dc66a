//! A staged filter on the CPU back end, beside the one that a Rust programmer would write.

use std::time::Instant;

use anyhow::{Result, ensure};
use bench_kernels::inputs::Pattern;
use bench_kernels::timed::filter_staged;
use rayon::prelude::*;
use warpvec::{Code, Device, DeviceVec, Kernels, over};

use crate::append::HALF;
use crate::bench::{Bench, median};

const NAME: &str = "cpu-filter-50";

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants(NAME) {
        return Ok(());
    }
    let numbers: Vec<u32> =
        (0..bench.size(26)).into_par_iter().map(|i| Pattern::Random(0).at(i)).collect();
    let mut expected = Vec::new();
    let rayon = median(|| {
        let start = Instant::now();
        let kept: Vec<u32> = numbers.par_iter().copied().filter(|&item| item <= HALF).collect();
        let time = start.elapsed();
        expected = kept;
        Ok(time)
    })?;

    let cpu = Device::cpu();
    let (kernels, input) =
        (Kernels::load_in(Code::CPU_ONLY, &cpu)?, DeviceVec::from_slice_in(&numbers, &cpu)?);
    let mut output = DeviceVec::with_capacity_in(expected.len(), &cpu)?;
    let staged = median(|| {
        output.clear()?;
        Ok(cpu
            .stream()
            .time(|| kernels.launch(filter_staged, over(&input), (&input, HALF, &mut output)))?)
    })?;

    let mut found = output.to_vec()?;
    found.par_sort_unstable();
    expected.par_sort_unstable();
    ensure!(found == expected, "{NAME}: the two filters disagree");
    bench.report(NAME, "rayon", rayon);
    bench.report(NAME, "staged", staged);
    Ok(())
}
