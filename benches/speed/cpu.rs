//! Filters on the CPU back end, each beside one in `rayon` that keeps as much order.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, ensure};
use bench_kernels::inputs::Pattern;
use bench_kernels::timed::{filter_ordered, filter_staged};
use rayon::prelude::*;
use warpvec::{Code, Device, DeviceVec, Kernels, over};

use crate::append::HALF;
use crate::bench::{Bench, median};

const NAME: &str = "cpu-filter-50";

/// The items that a thread of the unordered peer filters before it takes the lock. They fit its cache.
const CHUNK: usize = 1 << 14;

pub fn run(bench: &Bench) -> Result<()> {
    if !bench.wants(NAME) {
        return Ok(());
    }
    let numbers: Vec<u32> =
        (0..bench.size(26)).into_par_iter().map(|i| Pattern::Random(0).at(i)).collect();
    let timed = |work: &mut dyn FnMut()| {
        median(|| {
            let start = Instant::now();
            work();
            Ok(start.elapsed())
        })
    };
    // Like ours, both write to memory that they have used before.
    let (mut expected, unordered) = (Vec::new(), Mutex::new(Vec::new()));
    let rayon_ordered = timed(&mut || {
        expected.clear();
        expected.par_extend(numbers.par_iter().copied().filter(|&item| item <= HALF));
    })?;
    let rayon_unordered = timed(&mut || {
        let output = || unordered.lock().expect("nothing panics");
        output().clear();
        numbers.par_chunks(CHUNK).for_each_init(
            || vec![0; CHUNK],
            |kept, chunk| {
                let mut len = 0;
                for &item in chunk {
                    kept[len] = item;
                    len += usize::from(item <= HALF);
                }
                output().extend_from_slice(&kept[..len]);
            },
        );
    })?;

    let cpu = Device::cpu();
    let (kernels, input) =
        (Kernels::load_in(Code::CPU_ONLY, &cpu)?, DeviceVec::from_slice_in(&numbers, &cpu)?);
    let mut output = DeviceVec::with_capacity_in(expected.len(), &cpu)?;
    let ordered = median(|| {
        output.clear()?;
        Ok(cpu
            .stream()
            .time(|| kernels.launch(filter_ordered, over(&input), (&input, HALF, &mut output)))?)
    })?;
    ensure!(output.to_vec()? == expected, "{NAME}: the ordered filters disagree");
    let staged = median(|| {
        output.clear()?;
        Ok(cpu
            .stream()
            .time(|| kernels.launch(filter_staged, over(&input), (&input, HALF, &mut output)))?)
    })?;
    expected.par_sort_unstable();
    for mut found in [output.to_vec()?, unordered.into_inner()?] {
        found.par_sort_unstable();
        ensure!(found == expected, "{NAME}: the unordered filters disagree");
    }
    bench.report(NAME, "rayon-unordered", rayon_unordered);
    bench.report(NAME, "staged", staged);
    bench.report(NAME, "rayon", rayon_ordered);
    bench.report(NAME, "ordered", ordered);
    Ok(())
}
