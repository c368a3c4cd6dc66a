//! Counts and offsets that do not fit in 32 bits.

use test_kernels::append::offer_long_runs;
use test_kernels::elements::copy_by_tiles;
use test_kernels::large::*;
use warpvec::{DevicePacked, DeviceVec, Handle, over};

use crate::harness::guarded::with_guards;
use crate::harness::{On, Result, need, overflow, sorted, tests};

tests! {
    [cpu cuda]:
        a_row_that_starts_past_four_gibibytes_is_its_own;
    [cuda]:
        refused_pushes_are_counted_exactly,
        a_count_of_refusals_stops_rising_and_does_not_wrap,
        every_way_to_append_stores_each_item_once,
        runs_of_an_arena_are_reached_by_their_handles,
        packed_rows_have_exact_offsets;
}

const COUNT: usize = (1 << 32) + 12_345;

fn a_row_that_starts_past_four_gibibytes_is_its_own(on: &On) -> Result {
    // Cut to 32 bits, the last row's offset would be the first's.
    let (last, mut rows) = (1 << 16, on.rows((1 << 16) + 1, 1 << 16)?);
    on.launch(push_bytes_to_row, over(1), (1, 0, &mut rows))?;
    on.launch(push_bytes_to_row, over(200), (200, last, &mut rows))?;
    on.launch(push_bytes_to_row, over(2), (2, 0, &mut rows))?;
    assert_eq!(sorted(rows.read_row(last)?), Vec::from_iter((0..200).map(byte_at)));
    assert_eq!(sorted(rows.read_row(0)?), [0, 0, 1].map(byte_at));
    Ok(())
}

fn refused_pushes_are_counted_exactly(on: &On) -> Result {
    let (mut direct, mut staged, mut rows) = (on.room(10)?, on.room(10)?, on.rows(3, 10)?);
    on.launch(push_bytes, over(COUNT), (COUNT, &mut direct))?;
    on.launch(stage_bytes, over(COUNT), (COUNT, &mut staged))?;
    on.launch(push_bytes_to_row, over(COUNT), (COUNT, 1, &mut rows))?;
    assert_eq!([need(direct.len()), need(staged.len()), need(rows.lens())], [(COUNT, 10); 3]);
    assert_eq!([direct.partial_len()?, staged.partial_len()?], [10; 2]);
    assert_eq!(overflow(rows.check()).row, Some(1));
    assert_eq!(Vec::from_iter(rows.partial_to_vecs()?.iter().map(Vec::len)), [0, 10, 0]);
    Ok(())
}

fn a_count_of_refusals_stops_rising_and_does_not_wrap(on: &On) -> Result {
    // These add up to a little over 2^64.
    with_guards(on, 10, |output| {
        on.launch(offer_long_runs, over(COUNT), (COUNT, u32::MAX as usize, &mut *output))?;
        let (required, _) = need(output.len());
        assert!(required >= 1 << 60, "the need is only {required}");
        assert_eq!(output.partial_len()?, 0);
        Ok(())
    })
}

fn checksum(on: &On, bytes: &DeviceVec<u8>) -> Result<Checksum> {
    let mut total = on.cell([0; 2])?;
    on.launch(add_checksum::<u8>(), over(bytes), (bytes, &mut total))?;
    Ok(total.get()?)
}

fn every_way_to_append_stores_each_item_once(on: &On) -> Result {
    let mut input = on.filled(COUNT, 0)?;
    on.launch(number_bytes, over(&input), (&mut input,))?;
    let around_the_limit = (1 << 32) - 5..(1 << 32) + 5;
    assert_eq!(
        input.read(around_the_limit.clone())?,
        Vec::from_iter(around_the_limit.map(byte_at))
    );
    // A slot that was written twice would leave another zero, which no item is.
    let expected = checksum(on, &input)?;
    assert_eq!(expected[0], COUNT as u64);

    let (mut tiled, mut ordered, mut misplaced) = (on.room(COUNT)?, on.room(COUNT)?, on.cell(0)?);
    on.launch(copy_by_tiles::<u8>(), over(&input), (&input, 0, &mut tiled, &mut ordered))?;
    on.launch(count_misplaced_bytes, over(&ordered), (&ordered, &mut misplaced))?;
    assert_eq!([checksum(on, &tiled)?, checksum(on, &ordered)?], [expected; 2]);
    assert_eq!(misplaced.get()?, 0);
    drop((input, tiled, ordered));
    on.stream().release_scratch();

    let (mut direct, mut staged) = (on.room(COUNT)?, on.room(COUNT)?);
    on.launch(push_bytes, over(COUNT), (COUNT, &mut direct))?;
    on.launch(stage_bytes, over(COUNT), (COUNT, &mut staged))?;
    assert_eq!([checksum(on, &direct)?, checksum(on, &staged)?], [expected; 2]);
    Ok(())
}

fn runs_of_an_arena_are_reached_by_their_handles(on: &On) -> Result {
    let (runs, len) = (COUNT / 100 + 1, 100);
    let (mut handles, mut arena, mut wrong) =
        (on.filled(runs, Handle::default())?, on.arena(runs * len)?, on.cell(0)?);
    on.launch(allocate_bytes, over(&handles), (&mut handles, len, &mut arena))?;
    on.launch(count_wrong_runs, over(&handles), (&handles, &arena, &mut wrong))?;
    assert_eq!((arena.len()?, wrong.get()?), (runs * len, 0));
    let last = handles.read(runs - 1..)?[0];
    assert_eq!(arena.read(last)?, Vec::from_iter((runs - 1..).take(len).map(byte_at)));
    Ok(())
}

fn packed_rows_have_exact_offsets(on: &On) -> Result {
    let packed = DevicePacked::from_lens(on, &on.vec(&[u32::MAX, 5, 0, 3])?, 7_u8)?;
    let first = u32::MAX as usize;
    assert_eq!(packed.offsets()?, [0, first, first + 5, first + 5, first + 8]);
    assert_eq!(packed.read_row(3)?, [7; 3]);
    Ok(())
}
