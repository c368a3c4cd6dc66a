//! Groups records by key, for the count, sum, least and greatest of each group: with few keys, with
//! many, and with one key that every thread of a block hits.
//!
//! The kernels are in `kernels/src/hash_aggregate.rs`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::hash_aggregate::{Record, Summary, group_few, group_many};
use warpvec::{Device, DeviceMap, DeviceVec, Kernels, Max, Min, Shape, Sum, include_kernels, over};

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// How many records to group
    #[arg(long, default_value_t = 10_000_000)]
    records: usize,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(device) = options.device {
        device.set_default();
    }
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();
    let mut groups = DeviceMap::with_capacity(10_000)?;

    let records = generate(options.records, 100);
    let input = DeviceVec::from_slice(&records)?;
    kernels.launch(group_few, over(&input), (&input, &mut groups))?;
    check("few keys", &records, &groups)?;

    // These keys do not fit, so the map has to grow.
    let records = generate(options.records, 50_000);
    let input = DeviceVec::from_slice(&records)?;
    groups.clear()?;
    kernels.launch_growing(group_many, over(&input), (&input, &mut groups))?;
    check("many keys", &records, &groups)?;

    let records = generate(128, 1);
    let input = DeviceVec::from_slice(&records)?;
    groups.clear()?;
    kernels.launch(group_few, Shape::new(1, 128), (&input, &mut groups))?;
    check("one key, one block", &records, &groups)
}

/// The keys run down from 0 through `u64::MAX`, the two that hash tables often reserve.
fn generate(count: usize, keys: u64) -> Vec<Record> {
    let mut random = fastrand::Rng::with_seed(1);
    let record = |_| Record { key: random.u64(..keys).wrapping_neg(), value: random.i32(..) };
    (0..count).map(record).collect()
}

fn check(case: &str, records: &[Record], groups: &DeviceMap<u64, Summary>) -> Result<()> {
    let mut expected = HashMap::new();
    for &Record { key, value } in records {
        let (Sum(count), Sum(sum), Min(least), Max(greatest)) =
            expected.entry(key).or_insert((Sum(0), Sum(0), Min(value), Max(value)));
        *count += 1;
        *sum += i64::from(value);
        *least = value.min(*least);
        *greatest = value.max(*greatest);
    }

    let found = HashMap::from_iter(groups.to_vec()?);
    println!("{}, {case}: {} records in {} groups", groups.device(), records.len(), found.len());
    if let Some(summary) = found.get(&0) {
        println!("  key 0: {summary:?}");
    }
    ensure!(found == expected, "{case}: the groups differ from the host's");
    Ok(())
}
