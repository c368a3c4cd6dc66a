//! Choosing, timing and reporting cases.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;
use bench_kernels::check::{self, Digest, Item, Rule};
use bench_kernels::inputs::{Pattern, make_numbers};
use warpvec::{DeviceCell, DeviceVec, Kernels, Plain, Shape, include_kernels, over};
use warpvec_gpu::Compiled;

const WARM_UP_RUNS: usize = 2;
const TIMED_RUNS: usize = 11;

pub struct Bench {
    pub kernels: Kernels,
    prefixes: Vec<String>,
    shrink: u32,
    has_reported: Cell<bool>,
}

/// The median of what `run` returns, after warming up.
pub fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let mut times = (0..WARM_UP_RUNS + TIMED_RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    times[WARM_UP_RUNS..].sort();
    Ok(times[WARM_UP_RUNS + TIMED_RUNS / 2])
}

impl Bench {
    pub fn new(prefixes: Vec<String>, shrink: u32) -> Result<Self> {
        Ok(Self {
            kernels: Kernels::load(include_kernels!(bench_kernels))?.strict(),
            prefixes,
            shrink,
            has_reported: Cell::new(false),
        })
    }

    pub fn wants(&self, case: &str) -> bool {
        self.prefixes.is_empty() || self.prefixes.iter().any(|prefix| case.starts_with(prefix))
    }

    /// 2 to the power `bits`, or less if the inputs are shrunk.
    pub fn size(&self, bits: u32) -> usize {
        self.shrunk(1 << bits)
    }

    /// How often the inputs are halved.
    pub fn halvings(&self) -> u32 {
        self.shrink
    }

    pub fn shrunk(&self, size: usize) -> usize {
        (size >> self.shrink).max(1)
    }

    /// The median time that the device takes over `work`, which clears its own outputs.
    pub fn time(&self, mut work: impl FnMut() -> warpvec::Result<()>) -> Result<Duration> {
        median(|| Ok(self.kernels.stream().time(&mut work)?))
    }

    /// As [`time`](Self::time), for `work` that uses up its input, and so gets a copy of `input` each time.
    /// It also returns what the last run left.
    pub fn time_on_copy<T: Plain>(
        &self,
        input: &DeviceVec<T>,
        mut work: impl FnMut(&mut DeviceVec<T>) -> warpvec::Result<()>,
    ) -> Result<(Duration, DeviceVec<T>)> {
        let mut copy = input.try_clone()?;
        let time = median(|| {
            copy.clear()?;
            self.kernels.append_range(input, .., &mut copy)?;
            Ok(self.kernels.stream().time(|| work(&mut copy))?)
        })?;
        Ok((time, copy))
    }

    pub fn report(&self, case: &str, implementation: &str, time: Duration) {
        self.has_reported.set(true);
        println!(
            r#"{{"case": "{case}", "impl": "{implementation}", "ms": {:.4}}}"#,
            time.as_secs_f64() * 1e3
        );
    }

    pub fn has_reported(&self) -> bool {
        self.has_reported.get()
    }

    pub fn numbers(&self, len: usize, pattern: Pattern) -> Result<DeviceVec<u32>> {
        let mut numbers = DeviceVec::filled(len, 0)?;
        self.kernels.launch(make_numbers, over(len), (&mut numbers, pattern))?;
        Ok(numbers)
    }

    /// The digest of all the `items`.
    pub fn digest_all<T: Item>(&self, items: &DeviceVec<T>) -> Result<Digest>
    where
        check::digest<T>: Compiled,
    {
        self.digest(items, Rule::AtMost(u32::MAX))
    }

    pub fn digest<T: Item>(&self, items: &DeviceVec<T>, rule: Rule) -> Result<Digest>
    where
        check::digest<T>: Compiled,
    {
        let mut digest = DeviceCell::new([0; 4])?;
        self.kernels.launch(
            check::digest::<T>(),
            Shape::new(256, 256),
            (items, rule, &mut digest),
        )?;
        Ok(digest.get()?)
    }
}
