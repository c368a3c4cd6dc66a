//! What reaches standard output and standard error. Each body runs in a child, which the test listens to.

use test_kernels::panics::panic_everywhere;
use test_kernels::print::print_values;
use test_kernels::refusals::{dedup, push_or_panic, spill};
use warpvec::{Shape, over};

use crate::harness::{On, Result, subprocess, tests};

tests! {
    [cpu seeded cuda]:
        a_kernel_prints_whole_lines,
        a_launch_that_is_not_strict_warns_once_of_each_origin,
        a_panic_is_seen_unless_it_only_leads_to_a_retry;
}

fn a_kernel_prints_whole_lines(on: &On) -> Result {
    if subprocess::is_child() {
        let (input, wide) = (on.vec(&[1.5, -0.1, f32::NAN])?, (i64::MIN, u64::MAX, 1e-300));
        on.launch(print_values, Shape::new(1, 3), (&input, wide))?;
        return Ok(on.stream().wait()?);
    }
    let [stdout, _] = subprocess::outputs()?;
    for expected in [
        "thread 0 has 1.5, 100%s {sure}",
        "thread 1 has -0.1, 100%s {sure}",
        "thread 2 has NaN, 100%s {sure}",
        "-9223372036854775808 18446744073709551615 1e-300 naïve true [1.5, -0.1, NaN]",
        &format!("{:?}", [123_456_789; 40]),
    ] {
        assert!(stdout.lines().any(|line| line == expected), "no `{expected}` in: {stdout}");
    }
    Ok(())
}

fn a_launch_that_is_not_strict_warns_once_of_each_origin(on: &On) -> Result {
    if subprocess::is_child() {
        for _ in 0..2 {
            let (keys, mut new) = (on.numbers(100)?, on.room(100)?.named("new"));
            on.launch(dedup, over(&keys), (&keys, &mut on.map(4)?.named("seen"), &mut new))?;
            // The doubt travels on.
            let mut later = on.room(100)?.named("later");
            on.launch(dedup, over(&new), (&new, &mut on.map(100)?, &mut later))?;
            assert!(later.len()? < 100);
        }
        let (mut near, mut far) = (on.room(4)?.lossy(), on.room(100)?);
        on.launch(spill, over(100), (100, &mut near, &mut far))?;
        assert_eq!(far.len()?, 96);
        return Ok(());
    }
    let [_, stderr] = subprocess::outputs()?;
    let [warning] = Vec::from_iter(stderr.lines())[..] else { panic!("not one line: {stderr}") };
    for part in ["`later`", "`seen`", "strict()", "lossy()"] {
        assert!(warning.contains(part), "no {part} in: {warning}");
    }
    Ok(())
}

fn a_panic_is_seen_unless_it_only_leads_to_a_retry(on: &On) -> Result {
    if subprocess::is_child() {
        let mut output = on.room(1)?;
        on.launch_growing(push_or_panic, over(100), (100, &mut output))?;
        output.reserve(1000)?;
        let _ = on.launch(panic_everywhere, over(1), (&mut output,));
        output.clear()?;
        assert_eq!(on.numbers(1)?.to_vec()?, [0]);
        return Ok(());
    }
    let [_, stderr] = subprocess::outputs()?;
    assert!(stderr.contains("all give up") && !stderr.contains("refusals.rs"), "{stderr}");
    Ok(())
}
