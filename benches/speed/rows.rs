//! From pairs to sorted rows, by each way to keep order.

use anyhow::{Result, ensure};
use bench_kernels::check::{self, Item, RowDigest, copy_packed, digest_packed};
use bench_kernels::inputs::{Pattern, Spread, make_keyed_pairs, make_pairs};
use bench_kernels::timed::{self, NumberRows, push_to_rows};
use warpvec::{DeviceCell, DevicePacked, DeviceRows, DeviceVec, SortKey, over};
use warpvec_gpu::Compiled;

use crate::bench::{Bench, median};

/// Checks that `launch`, which digests some rows, finds them to be those of `pairs`.
fn verify<T: Item>(
    bench: &Bench,
    what: &str,
    pairs: &DeviceVec<(u32, T)>,
    launch: impl FnOnce(&mut DeviceCell<RowDigest>) -> warpvec::Result<()>,
) -> Result<()>
where
    check::digest_pairs<T>: Compiled,
{
    let (mut found, mut expected) = (DeviceCell::new([0; 3])?, DeviceCell::new([0; 3])?);
    launch(&mut found)?;
    bench.kernels.launch(check::digest_pairs::<T>(), over(pairs), (pairs, &mut expected))?;
    let (found, expected) = (found.get()?, expected.get()?);
    ensure!(found == expected, "{what}: digest {found:?}, not {expected:?}");
    Ok(())
}

fn verify_packed(
    bench: &Bench,
    what: &str,
    pairs: &DeviceVec<(u32, u32)>,
    rows: &DevicePacked<u32>,
) -> Result<()> {
    verify(bench, what, pairs, |digest| {
        bench.kernels.launch(digest_packed, over((32, rows.rows())), (rows, digest))
    })
}

fn bulk(bench: &Bench, name: &str, pairs: &DeviceVec<(u32, u32)>, rows: usize) -> Result<()> {
    let mut packed = DevicePacked::with_rows(rows)?;
    let time = bench.time(|| bench.kernels.group_sorted(NumberRows, pairs, &mut packed))?;
    verify_packed(bench, name, pairs, &packed)?;
    bench.report(name, "bulk", time);
    Ok(())
}

/// Times only the sort, of packed rows in the order that pushes left them, as for the peer.
fn sort_rows(
    bench: &Bench,
    name: &str,
    pairs: &DeviceVec<(u32, u32)>,
    rows: usize,
    capacity: usize,
) -> Result<()> {
    let kernels = &bench.kernels;
    let mut pushed = DeviceRows::with_capacity(rows, capacity)?;
    let time = bench.time(|| {
        pushed
            .clear()
            .and_then(|()| kernels.launch(push_to_rows, over(pairs), (pairs, &mut pushed)))
    })?;
    let unsorted = DevicePacked::from_rows(kernels, &pushed)?;
    let mut packed = DevicePacked::from_rows(kernels, &pushed)?;
    let sorting = median(|| {
        kernels.launch(copy_packed, over((32, rows)), (&unsorted, &mut packed))?;
        Ok(kernels.stream().time(|| kernels.sort_rows(NumberRows, &mut packed))?)
    })?;
    verify_packed(bench, name, pairs, &packed)?;
    bench.report(name, "push", time);
    bench.report(name, "sort-rows", sorting);
    Ok(())
}

fn insert_sorted<T: Item + SortKey>(
    bench: &Bench,
    name: &str,
    pairs: &DeviceVec<(u32, T)>,
    rows: usize,
    capacity: usize,
) -> Result<()>
where
    timed::insert_sorted<T>: Compiled,
    check::digest_rows<T>: Compiled,
    check::digest_pairs<T>: Compiled,
{
    let (kernels, mut sorted) = (&bench.kernels, DeviceRows::<T>::with_capacity(rows, capacity)?);
    let time = bench.time(|| {
        sorted.clear()?;
        kernels.launch(timed::insert_sorted::<T>(), over(pairs), (pairs, &mut sorted))
    })?;
    verify(bench, name, pairs, |digest| {
        kernels.launch(check::digest_rows::<T>(), over((32, rows)), (&sorted, digest))
    })?;
    bench.report(name, "insert-sorted", time);
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    let (len, random) = (bench.size(26), Pattern::Random(0));
    for (name, row_bits, capacity, spread, pattern) in [
        ("rows-48", 22, Some(48), Spread::Random, random),
        ("rows-128", 20, Some(128), Spread::Random, random),
        ("rows-48-skewed", 22, None, Spread::Skewed, random),
        ("rows-48-sorted", 22, None, Spread::Sorted, Pattern::Ascending(0)),
        ("rows-48-equal", 22, None, Spread::Random, Pattern::Equal),
    ] {
        if !bench.wants(name) {
            continue;
        }
        let (rows, mut pairs) = (bench.size(row_bits), DeviceVec::filled(len, (0, 0))?);
        bench.kernels.launch(make_pairs, over(len), (&mut pairs, rows as u32, spread, pattern))?;
        bulk(bench, name, &pairs, rows)?;
        if let Some(capacity) = capacity {
            sort_rows(bench, name, &pairs, rows, capacity)?;
            insert_sorted(bench, name, &pairs, rows, capacity)?;
        }
    }
    if bench.wants("rows-pairs") {
        let (rows, mut pairs) = (bench.size(22), DeviceVec::filled(len, (0, (0.0, 0)))?);
        bench.kernels.launch(make_keyed_pairs, over(len), (&mut pairs, rows as u32))?;
        insert_sorted(bench, "rows-pairs", &pairs, rows, 48)?;
    }
    Ok(())
}
