//! Work on several streams and host threads needs no waits, and memory outlives it.

use std::{mem, thread};

use test_kernels::append::Fan;
use test_kernels::rows::{NumberRows, list_rows};
use test_kernels::shapes::add_indices;
use warpvec::{DevicePacked, DeviceVec, Shape, over};

use crate::harness::back_ends::load;
use crate::harness::row_items::*;
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, sorted, tests};

tests! {
    [cpu seeded cuda]:
        the_host_reads_what_another_stream_filled,
        one_stream_reads_what_another_filled,
        a_write_on_one_stream_comes_after_a_read_on_another,
        the_hosts_edits_come_after_reads_on_other_streams,
        writes_on_alternate_streams_come_in_order,
        sorting_packing_and_grouping_follow_other_streams,
        an_input_can_be_dropped_while_work_is_queued,
        an_output_can_be_dropped_while_work_is_queued,
        kernels_and_their_device_can_be_dropped_while_work_is_queued,
        forgetting_a_pending_check_is_harmless,
        a_container_can_be_made_used_and_dropped_on_different_threads,
        host_threads_can_share_an_input_and_a_stream;
}

const FAN: Fan = Fan::up_to(3);
const INPUTS: usize = 2000;

/// A few threads, which keep a GPU busy for long enough that work which did not wait would pass it.
fn slowly() -> Shape {
    Shape::new(1, 4)
}

fn fill_slowly(on: &On, way: Way, input: &DeviceVec<u32>) -> Result<DeviceVec<u32>> {
    let mut output = on.room(3 * INPUTS)?;
    way.launch(on, slowly(), input, FAN, &mut output)?;
    Ok(output)
}

fn the_host_reads_what_another_stream_filled(on: &On) -> Result {
    let (beside, input) = (on.beside()?, on.numbers(INPUTS)?);
    for way in Way::ALL {
        let mut output = on.room(3 * INPUTS)?;
        way.launch(&beside, slowly(), &input, FAN, &mut output)?;
        way.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
    }
    Ok(())
}

fn one_stream_reads_what_another_filled(on: &On) -> Result {
    let (beside, input, one) = (on.beside()?, on.numbers(INPUTS)?, Fan::exactly(1));
    let mut output = beside.room(3 * INPUTS)?;
    let middle = fill_slowly(on, Way::Push, &input)?;
    Way::Tiles.launch(&beside, over(&middle), &middle, one, &mut output)?;
    let expected = Way::Push.model(INPUTS, FAN).into_iter().flat_map(|item| one.outputs(item));
    assert_same(&sorted(output.to_vec()?), &Vec::from_iter(expected), ());
    Ok(())
}

fn a_write_on_one_stream_comes_after_a_read_on_another(on: &On) -> Result {
    let (readers, mut input) = ([on.beside()?, on.beside()?], on.numbers(INPUTS)?);
    let outputs = [
        fill_slowly(&readers[0], Way::Push, &input)?,
        fill_slowly(&readers[1], Way::Push, &input)?,
    ];
    on.launch(add_indices, over(&input), (&mut input,))?;
    for output in outputs {
        Way::Push.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
    }
    Ok(())
}

fn the_hosts_edits_come_after_reads_on_other_streams(on: &On) -> Result {
    let (beside, mut input) = (on.beside()?, on.numbers(INPUTS)?);
    let output = fill_slowly(&beside, Way::Push, &input)?;
    input.clear()?;
    input.resize(INPUTS, 0)?;
    Way::Push.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
    Ok(())
}

fn writes_on_alternate_streams_come_in_order(on: &On) -> Result {
    let (beside, input, mut output) = (on.beside()?, on.numbers(INPUTS)?, on.room(12 * INPUTS)?);
    for _ in 0..2 {
        Way::OrderedRuns.launch(on, slowly(), &input, FAN, &mut output)?;
        Way::Ordered.launch(&beside, over(&input), &input, FAN, &mut output)?;
    }
    let expected = [Way::OrderedRuns.model(INPUTS, FAN), Way::Ordered.model(INPUTS, FAN)].concat();
    assert_same(&output.to_vec()?, &expected.repeat(2), ());
    Ok(())
}

fn sorting_packing_and_grouping_follow_other_streams(on: &On) -> Result {
    let (second, third, pairs) = (on.beside()?, on.beside()?, pairs_with_lens::<u32>(&[20; 50], 0));
    let (input, mut rows, mut listed, mut regrouped) =
        (on.vec(&pairs)?, on.rows(50, 20)?, on.room(1000)?, on.empty_packed(50)?);
    u32::add(on, RowWay::Push, slowly(), &input, &mut rows)?;
    second.sort_rows(NumberRows, &mut rows)?;
    on.launch(list_rows, slowly(), (&rows, &mut listed))?;
    third.group_sorted(NumberRows, &listed, &mut regrouped)?;
    let expected = each_sorted(grouped(50, &pairs));
    assert_same_rows(&DevicePacked::from_rows(&third, &rows)?.to_vecs()?, &expected, "packed");
    assert_same_rows(&regrouped.to_vecs()?, &expected, "grouped");
    Ok(())
}

fn an_input_can_be_dropped_while_work_is_queued(on: &On) -> Result {
    let (beside, input) = (on.beside()?, on.numbers(INPUTS)?);
    let output = fill_slowly(&beside, Way::OrderedRuns, &input)?;
    beside.stream().release_scratch();
    drop(input);
    // This is likely to be given the input's memory.
    let _successor = on.filled(INPUTS, 0_u32)?;
    Way::OrderedRuns.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
    Ok(())
}

fn an_output_can_be_dropped_while_work_is_queued(on: &On) -> Result {
    let (beside, input) = (on.beside()?, on.numbers(INPUTS)?);
    drop(fill_slowly(&beside, Way::Push, &input)?);
    let successor = on.filled(3 * INPUTS, 7_u32)?;
    beside.stream().wait()?;
    assert_same(&successor.to_vec()?, &[7; 3 * INPUTS], ());
    Ok(())
}

fn kernels_and_their_device_can_be_dropped_while_work_is_queued(on: &On) -> Result {
    let own = On::new(load(&on.device().to_string().parse()?)?, on.seed);
    let input = own.numbers(INPUTS)?;
    let output = fill_slowly(&own, Way::Stage, &input)?;
    drop(own);
    Way::Stage.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
    Ok(())
}

fn forgetting_a_pending_check_is_harmless(on: &On) -> Result {
    let (beside, input) = (on.beside()?, on.numbers(INPUTS)?);
    let first = fill_slowly(&beside, Way::Push, &input)?;
    mem::forget(first.check_later()?);
    drop((first, beside));
    Way::Push.assert_complete(&fill_slowly(on, Way::Push, &input)?.to_vec()?, INPUTS, FAN, ());
    Ok(())
}

fn on_a_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().expect("the thread should not panic"))
}

fn a_container_can_be_made_used_and_dropped_on_different_threads(on: &On) -> Result {
    let input = on_a_new_thread(|| on.numbers(INPUTS))?;
    let output = on_a_new_thread(|| fill_slowly(on, Way::Stage, &input))?;
    on_a_new_thread(move || drop(input));
    Way::Stage.assert_complete(&on_a_new_thread(move || output.to_vec())?, INPUTS, FAN, ());
    Ok(())
}

fn host_threads_can_share_an_input_and_a_stream(on: &On) -> Result {
    let input = on.numbers(INPUTS)?;
    let work = |way: Way| -> Result {
        let mut output = on.room(3 * INPUTS)?;
        for on in [on, &on.beside()?, on] {
            output.clear()?;
            way.launch(on, over(&input), &input, FAN, &mut output)?;
            way.assert_complete(&output.to_vec()?, INPUTS, FAN, ());
        }
        Ok(())
    };
    // The ordered ways contend for the stream's scratch.
    let ways = [Way::Ordered, Way::OrderedRuns, Way::Ordered, Way::OrderedRuns, Way::Stage];
    thread::scope(|scope| {
        let threads = ways.map(|way| scope.spawn(move || work(way)));
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("the thread should not panic"))
    })
}
