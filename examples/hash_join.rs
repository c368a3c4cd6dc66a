//! Finds the ten suppliers who earn the most, from a table of who supplies each part and a table of sales in
//! which a few parts dominate. The join, the group-by and the ranking all stay on the device.
//!
//! The kernels are in `kernels/src/hash_join.rs`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::hash_join::{
    SUPPLIERS, Sale, Standing, earn, make_sales, make_supplies, rank_suppliers,
};
use warpvec::{
    Device, DeviceMap, DeviceMultiMap, DeviceRows, DeviceVec, Kernels, include_kernels, over,
};

const TOP: usize = 10;
/// The rows of the run that the host checks.
const CHECKED_ROWS: usize = 10_000;

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// How many rows to build from. Four times as many probe them
    #[arg(long, default_value_t = 1 << 24, value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
}

struct Tables {
    supplies: DeviceVec<(u64, u32)>,
    sales: DeviceVec<Sale>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(device) = options.device {
        device.set_default();
    }
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let small = generate(&kernels, CHECKED_ROWS)?;
    ensure!(
        query(&kernels, &small)?.0 == query_on_host(&small)?,
        "the ranking differs from the host's"
    );

    let rows = options.rows as usize;
    let (top, milliseconds) = query(&kernels, &generate(&kernels, rows)?)?;
    println!(
        "{}: {rows} supplies and {} sales in {milliseconds:.2} ms",
        kernels.device(),
        4 * rows
    );
    for Standing { behind, supplier } in top {
        println!("  supplier {supplier:5} earns {}", -behind);
    }
    Ok(())
}

/// A part has four suppliers on average.
fn generate(kernels: &Kernels, rows: usize) -> Result<Tables> {
    let (mut supplies, mut sales) =
        (DeviceVec::filled(rows, (0, 0))?, DeviceVec::filled(4 * rows, Sale::default())?);
    kernels.launch(make_supplies, over(&supplies), (&mut supplies, rows.div_ceil(4)))?;
    kernels.launch(make_sales, over(&sales), (&mut sales, rows.div_ceil(4)))?;
    Ok(Tables { supplies, sales })
}

/// The ranking, and the device's time for it.
fn query(kernels: &Kernels, Tables { supplies, sales }: &Tables) -> Result<(Vec<Standing>, f64)> {
    let mut suppliers = DeviceMultiMap::with_capacity(supplies.len()?)?;
    let mut earnings = DeviceMap::with_capacity(SUPPLIERS as usize)?;
    let mut top = DeviceRows::with_capacity(1, TOP)?.lossy();
    let took = kernels.stream().time(|| {
        kernels.group_by_key(supplies, &mut suppliers)?;
        kernels.launch(earn, over(sales), (sales, &suppliers, &mut earnings))?;
        kernels.launch(rank_suppliers, over(&earnings), (&earnings, &mut top))
    })?;
    Ok((top.read_row(0)?, took.as_secs_f64() * 1e3))
}

fn query_on_host(tables: &Tables) -> Result<Vec<Standing>> {
    let (mut suppliers, mut earnings) =
        (HashMap::<u64, Vec<u32>>::new(), HashMap::<u32, i64>::new());
    for (part, supplier) in tables.supplies.to_vec()? {
        suppliers.entry(part).or_default().push(supplier);
    }
    for Sale { part, amount } in tables.sales.to_vec()? {
        for &supplier in suppliers.get(&part).into_iter().flatten() {
            *earnings.entry(supplier).or_default() += i64::from(amount);
        }
    }
    let mut ranking =
        Vec::from_iter(earnings.into_iter().map(|(supplier, earned)| (-earned, supplier)));
    ranking.sort_unstable();
    Ok(ranking
        .into_iter()
        .take(TOP)
        .map(|(behind, supplier)| Standing { behind, supplier })
        .collect())
}
