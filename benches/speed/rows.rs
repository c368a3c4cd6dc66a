//! From pairs to sorted rows, by each way to keep order.

use anyhow::{Result, ensure};
use bench_kernels::check::{self, Item, RowDigest, copy_packed, digest_packed};
use bench_kernels::inputs::{Pattern, Spread, make_keyed_pairs, make_pairs};
use bench_kernels::timed::{self, KeyedRows, NumberRows, WideRows, push_to_packed, push_to_rows};
use warpvec::{DeviceCell, DevicePacked, DeviceRows, DeviceVec, RowKernels, SortKey, over};
use warpvec_gpu::{Compiled, Real};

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
            .and_then(|()| kernels.launch(push_to_rows::<u32>(), over(pairs), (pairs, &mut pushed)))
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

/// Pushes to packed rows. The sort that the check needs is not timed.
fn push_packed(
    bench: &Bench,
    name: &str,
    pairs: &DeviceVec<(u32, u32)>,
    rows: usize,
) -> Result<()> {
    let (kernels, mut packed) = (&bench.kernels, DevicePacked::with_rows(rows)?);
    packed.grow_to(pairs.len()?)?;
    let time = bench.time(|| {
        packed.clear()?;
        kernels.launch(push_to_packed, over(pairs), (pairs, &mut packed))
    })?;
    kernels.sort_rows(NumberRows, &mut packed)?;
    verify_packed(bench, name, pairs, &packed)?;
    bench.report(name, "push-packed", time);
    Ok(())
}

/// Times one way to `fill` empty rows of this number and capacity with `pairs`, in order.
pub fn fill_rows<T: Item + SortKey>(
    bench: &Bench,
    (name, implementation): (&str, &str),
    pairs: &DeviceVec<(u32, T)>,
    (rows, capacity): (usize, usize),
    fill: impl Fn(&mut DeviceRows<T>) -> warpvec::Result<()>,
) -> Result<()>
where
    check::digest_rows<T>: Compiled,
    check::digest_pairs<T>: Compiled,
{
    let mut sorted = DeviceRows::<T>::with_capacity(rows, capacity)?;
    let time = bench.time(|| sorted.clear().and_then(|()| fill(&mut sorted)))?;
    verify(bench, &format!("{name}, {implementation}"), pairs, |digest| {
        bench.kernels.launch(check::digest_rows::<T>(), over((32, rows)), (&sorted, digest))
    })?;
    bench.report(name, implementation, time);
    Ok(())
}

pub fn keyed_pairs<R: Real>(
    bench: &Bench,
    len: usize,
    rows: usize,
    spread: Spread,
    pattern: Pattern,
) -> Result<DeviceVec<(u32, (R, u32))>>
where
    make_keyed_pairs<R>: Compiled,
{
    let mut pairs = DeviceVec::filled(len, (0, (R::ZERO, 0)))?;
    let arguments = (&mut pairs, rows as u32, spread, pattern);
    bench.kernels.launch(make_keyed_pairs::<R>(), over(len), arguments)?;
    Ok(pairs)
}

/// Compares the two ways to sorted rows, where `each` neighbouring threads share a row.
fn together<R: Real>(
    bench: &Bench,
    name: &str,
    sort: impl RowKernels<Item = (R, u32)>,
    (bits, each): (u32, usize),
    pattern: Pattern,
) -> Result<()>
where
    (R, u32): Item,
    make_keyed_pairs<R>: Compiled,
    push_to_rows<(R, u32)>: Compiled,
    timed::insert_sorted<(R, u32)>: Compiled,
    check::digest_rows<(R, u32)>: Compiled,
    check::digest_pairs<(R, u32)>: Compiled,
{
    if !bench.wants(name) {
        return Ok(());
    }
    let (kernels, len) = (&bench.kernels, bench.size(bits));
    let (rows, capacity) = (len.div_ceil(each), each.next_multiple_of(16));
    let pairs = &keyed_pairs::<R>(bench, len, rows, Spread::Together(each as u32), pattern)?;
    fill_rows(bench, (name, "push-then-sort"), pairs, (rows, capacity), |rows| {
        kernels.launch(push_to_rows::<(R, u32)>(), over(pairs), (pairs, &mut *rows))?;
        kernels.sort_rows(sort, rows)
    })?;
    insert_sorted(bench, name, pairs, rows, capacity)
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
    fill_rows(bench, (name, "insert-sorted"), pairs, (rows, capacity), |rows| {
        bench.kernels.launch(timed::insert_sorted::<T>(), over(pairs), (pairs, rows))
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    let (len, random) = (bench.size(26), Pattern::Random(0));
    for (name, row_bits, capacity, spread, pattern) in [
        ("rows-48", 22, Some(48), Spread::Random, random),
        ("rows-128", 20, Some(128), Spread::Random, random),
        ("rows-48-skewed", 22, None, Spread::Skewed, random),
        ("rows-48-sorted", 22, None, Spread::Together(16), Pattern::Ascending(0)),
        ("rows-48-equal", 22, None, Spread::Random, Pattern::Equal),
    ] {
        if !bench.wants(name) {
            continue;
        }
        let (rows, mut pairs) = (bench.size(row_bits), DeviceVec::filled(len, (0, 0))?);
        bench.kernels.launch(make_pairs, over(len), (&mut pairs, rows as u32, spread, pattern))?;
        bulk(bench, name, &pairs, rows)?;
        push_packed(bench, name, &pairs, rows)?;
        if let Some(capacity) = capacity {
            sort_rows(bench, name, &pairs, rows, capacity)?;
            insert_sorted(bench, name, &pairs, rows, capacity)?;
        }
    }
    if bench.wants("rows-pairs") {
        let rows = bench.size(22);
        let pairs = keyed_pairs::<f32>(bench, len, rows, Spread::Random, random)?;
        fill_rows(bench, ("rows-pairs", "push-then-sort"), &pairs, (rows, 48), |rows| {
            bench.kernels.launch(
                push_to_rows::<(f32, u32)>(),
                over(&pairs),
                (&pairs, &mut *rows),
            )?;
            bench.kernels.sort_rows(KeyedRows, rows)
        })?;
        insert_sorted(bench, "rows-pairs", &pairs, rows, 48)?;
    }
    together(bench, "rows-together", KeyedRows, (26, 36), random)?;
    together(bench, "rows-together-wide", WideRows, (26, 36), random)?;
    together(bench, "rows-together-descending", WideRows, (26, 36), Pattern::Descending)?;
    together(bench, "rows-long", KeyedRows, (22, 500), random)?;
    together(bench, "rows-one", KeyedRows, (22, bench.size(22)), random)
}
