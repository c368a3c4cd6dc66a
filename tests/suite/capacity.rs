//! A vector at and past its capacity, by every way to append.

use std::collections::HashSet;

use test_kernels::append::*;
use warpvec::{Error, Shape, over};

use crate::harness::geometry::shapes;
use crate::harness::guarded::with_guards;
use crate::harness::ways::Way;
use crate::harness::{On, Result, need, overflow, sorted, tests};

tests! {
    [cpu seeded cuda]:
        a_full_vector_keeps_what_fits_and_counts_the_rest,
        a_refused_push_hands_its_item_back,
        a_refused_run_is_reported_to_its_thread,
        exactly_the_capacity_is_no_overflow,
        one_more_than_the_capacity_is_an_overflow,
        a_vector_of_no_capacity_reports_its_need,
        an_empty_input_appends_nothing,
        a_launch_of_no_threads_appends_nothing,
        runs_are_stored_whole_or_not_at_all,
        runs_of_mixed_lengths_leave_no_gap_below_the_length,
        a_second_launch_adds_to_the_need_and_fills_no_gap,
        more_than_four_billion_refused_items_are_counted_exactly,
        a_cleared_vector_forgets_its_overflow,
        every_ordinary_read_of_an_overflowed_vector_fails,
        the_error_says_which_vector_and_by_how_much,
        a_size_past_the_address_space_is_an_error;
}

const ONE: Fan = Fan::exactly(1);

fn a_full_vector_keeps_what_fits_and_counts_the_rest(on: &On) -> Result {
    let input = on.numbers(1000)?;
    for way in Way::ALL {
        for shape in [over(&input), Shape::new(10, 100)] {
            with_guards(on, 10, |output| {
                way.launch(on, shape, &input, ONE, output)?;
                assert_eq!(need(output.to_vec()), (1000, 10), "{way:?}");
                assert_eq!(output.partial_len()?, 10, "{way:?}");
                way.assert_part(&output.partial_to_vec()?, 1000, ONE, shape);
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn a_refused_push_hands_its_item_back(on: &On) -> Result {
    for shape in shapes(1000) {
        let (mut outcomes, mut output) = (on.filled(1000, Outcome::NotPushed)?, on.room(10)?);
        on.launch(push_and_report, shape, (&mut outcomes, &mut output))?;
        let (stored, mut handed_back) = (output.partial_to_vec()?, 0);
        for (item, outcome) in (0..).zip(outcomes.to_vec()?) {
            if let Outcome::StoredAt(index) = outcome {
                assert_eq!(stored[index], item, "{shape:?}");
            } else {
                assert_eq!(outcome, Outcome::HandedBack(item), "{shape:?}");
                handed_back += 1;
            }
        }
        assert_eq!((stored.len(), handed_back), (10, 990), "{shape:?}");
    }
    Ok(())
}

fn a_refused_run_is_reported_to_its_thread(on: &On) -> Result {
    for shape in shapes(200) {
        let (mut outcomes, mut output) = (on.filled(200, Outcome::NotPushed)?, on.room(100)?);
        on.launch(extend_and_report, shape, (&mut outcomes, &mut output))?;
        let (stored, mut starts) = (output.partial_to_vec()?, Vec::new());
        for (item, outcome) in (0..).zip(outcomes.to_vec()?) {
            if let Outcome::StoredAt(start) = outcome {
                assert_eq!(stored[start..start + 7], [item; 7], "{shape:?}");
                starts.push(start);
            } else {
                assert_eq!(outcome, Outcome::Refused, "{shape:?}");
            }
        }
        assert_eq!(sorted(starts), Vec::from_iter((0..98).step_by(7)), "{shape:?}");
    }
    Ok(())
}

fn exactly_the_capacity_is_no_overflow(on: &On) -> Result {
    let (input, fan) = (on.numbers(300)?, Fan::up_to(3));
    for way in Way::ALL {
        with_guards(on, way.model(300, fan).len(), |output| {
            way.launch(on, over(&input), &input, fan, output)?;
            way.assert_complete(&output.to_vec()?, 300, fan, ());
            Ok(())
        })?;
    }
    Ok(())
}

fn one_more_than_the_capacity_is_an_overflow(on: &On) -> Result {
    let (input, fan) = (on.numbers(300)?, Fan::up_to(3));
    for way in Way::ALL {
        let total = way.model(300, fan).len();
        with_guards(on, total - 1, |output| {
            way.launch(on, over(&input), &input, fan, output)?;
            assert_eq!(need(output.len()), (total, total - 1), "{way:?}");
            Ok(())
        })?;
    }
    Ok(())
}

fn a_vector_of_no_capacity_reports_its_need(on: &On) -> Result {
    let input = on.numbers(70)?;
    for way in Way::ALL {
        let mut output = on.room(0)?;
        way.launch(on, over(&input), &input, Fan::exactly(0), &mut output)?;
        assert_eq!(output.to_vec()?, [], "{way:?}");
        way.launch(on, over(&input), &input, ONE, &mut output)?;
        assert_eq!(need(output.to_vec()), (70, 0), "{way:?}");
        assert_eq!(output.partial_to_vec()?, [], "{way:?}");
    }
    Ok(())
}

fn an_empty_input_appends_nothing(on: &On) -> Result {
    let (input, mut output) = (on.numbers(0)?, on.vec(&[7])?);
    for way in Way::ALL {
        for shape in [over(&input), Shape::new(3, 40)] {
            way.launch(on, shape, &input, ONE, &mut output)?;
            assert_eq!(output.to_vec()?, [7], "{way:?}");
        }
    }
    Ok(())
}

fn a_launch_of_no_threads_appends_nothing(on: &On) -> Result {
    let (input, mut output) = (on.numbers(10)?, on.vec(&[7])?);
    for way in Way::ALL {
        for shape in [
            Shape::new(0, 32),
            Shape::new(4, 0),
            Shape::new((2, 0), (8, 8)),
            over(10).with_block(0),
        ] {
            way.launch(on, shape, &input, ONE, &mut output)?;
            assert_eq!(output.to_vec()?, [7], "{way:?} {shape:?}");
        }
    }
    Ok(())
}

fn runs_are_stored_whole_or_not_at_all(on: &On) -> Result {
    let (input, fan) = (on.numbers(200)?, Fan::exactly(7));
    for way in Way::ALL.into_iter().filter(|way| way.keeps_runs()) {
        for shape in [over(&input), Shape::new(1, 1), Shape::new(2, 33)] {
            with_guards(on, 100, |output| {
                way.launch(on, shape, &input, fan, output)?;
                assert_eq!(need(output.len()), (1400, 100), "{way:?} {shape:?}");
                assert_eq!(output.partial_len()?, 98, "{way:?} {shape:?}");
                way.assert_part(&output.partial_to_vec()?, 200, fan, shape);
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn runs_of_mixed_lengths_leave_no_gap_below_the_length(on: &On) -> Result {
    let input = on.numbers(150)?;
    for way in Way::ALL.into_iter().filter(|way| way.keeps_runs()) {
        for (fan, capacity) in [(Fan::up_to(3), 101), (Fan::up_to(LONGEST_RUN), 1001)] {
            with_guards(on, capacity, |output| {
                way.launch(on, Shape::new(2, 33), &input, fan, output)?;
                assert_eq!(need(output.len()), (way.model(150, fan).len(), capacity), "{way:?}");
                let stored = output.partial_to_vec()?;
                assert!(
                    capacity - stored.len() < fan.most as usize,
                    "{way:?} stored {}",
                    stored.len()
                );
                way.assert_part(&stored, 150, fan, ());
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn a_second_launch_adds_to_the_need_and_fills_no_gap(on: &On) -> Result {
    let input = on.numbers(20)?;
    for way in Way::ALL {
        with_guards(on, 100, |output| {
            Way::PushRuns.launch(on, over(&input), &input, Fan::exactly(7), output)?;
            let before = output.partial_to_vec()?;
            way.launch(on, over(&input), &input, ONE, output)?;
            assert_eq!(need(output.len()), (160, 100), "{way:?}");
            assert_eq!(output.partial_to_vec()?, before, "{way:?}");
            Ok(())
        })?;
    }
    Ok(())
}

fn more_than_four_billion_refused_items_are_counted_exactly(on: &On) -> Result {
    // A counter of 32 bits would come round to zero, and then store the later pushes.
    let (runs, len, input) = (64, 1 << 31, on.numbers(5)?);
    with_guards(on, 10, |output| {
        on.launch(offer_long_runs, over(runs), (runs, len, &mut *output))?;
        for way in Way::ALL {
            way.launch(on, over(&input), &input, ONE, output)?;
        }
        assert_eq!(need(output.len()), (runs * len + 5 * Way::ALL.len(), 10));
        assert_eq!(output.partial_len()?, 0);
        Ok(())
    })
}

fn a_cleared_vector_forgets_its_overflow(on: &On) -> Result {
    let (many, few) = (on.numbers(200)?, on.numbers(100)?);
    for way in Way::ALL {
        let mut output = on.room(100)?;
        way.launch(on, over(&many), &many, Fan::exactly(7), &mut output)?;
        overflow(output.check());
        output.clear()?;
        assert_eq!(output.to_vec()?, [], "{way:?}");
        // This needs the two slots that the runs of seven left.
        way.launch(on, over(&few), &few, ONE, &mut output)?;
        way.assert_complete(&output.to_vec()?, 100, ONE, ());
    }
    Ok(())
}

fn every_ordinary_read_of_an_overflowed_vector_fails(on: &On) -> Result {
    let (input, mut output) = (on.numbers(50)?, on.room(10)?);
    Way::Push.launch(on, over(&input), &input, ONE, &mut output)?;
    let needs = HashSet::from([
        need(output.check()),
        need(output.len()),
        need(output.is_empty()),
        need(output.to_vec()),
        need(output.read(..1)),
        need(output.truncate(1)),
        need(output.reserve(100)),
        need(output.resize(3, 0)),
        need(output.extend_from_slice(&[1])),
    ]);
    assert_eq!(needs, HashSet::from([(50, 10)]));
    Ok(())
}

fn the_error_says_which_vector_and_by_how_much(on: &On) -> Result {
    let input = on.numbers(1000)?;
    let (mut output, line) = (on.room(10)?, line!());
    Way::Stage.launch(on, over(&input), &input, ONE, &mut output)?;
    let message = output.check().unwrap_err().to_string();
    for part in [&format!("{}:{line}", file!()), "capacity is 10,", " 1000 ", "launch_growing"] {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
    let error = overflow(output.named("contacts").check());
    assert!(error.container.contains("`contacts`"), "{error:?}");
    assert_eq!((error.row, error.read), (None, None));
    Ok(())
}

fn a_size_past_the_address_space_is_an_error(on: &On) -> Result {
    let count = usize::MAX / 4;
    let message = on.room::<u64>(count).unwrap_err().to_string();
    assert!(message.contains(&format!("{count} items of 8 bytes")), "{message}");
    for (index, result) in [
        on.room::<u64>(count).map(drop),
        on.room::<()>(usize::MAX).map(drop),
        on.filled(count, 0_u64).map(drop),
        on.vec(&[1_u8])?.reserve(usize::MAX),
        on.rows::<u8>(1 << 20, 1 << 50).map(drop),
        on.rows::<u8>(1 << 32, 0).map(drop),
        on.empty_packed::<u8>(usize::MAX).map(drop),
        on.map::<u64, u8>(count).map(drop),
        on.map::<u32, u8>(usize::MAX).map(drop),
        on.arena::<u64>(count).map(drop),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(matches!(result, Err(Error::TooLarge { .. })), "case {index}: {result:?}");
    }
    Ok(())
}
