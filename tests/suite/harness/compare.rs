//! Comparing lists that are too long to print.

use std::fmt::Debug;

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

/// Shows only where the lists first differ, and which `case` of the test it was.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], case: impl Debug) {
    let agreed =
        found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    let from_there = |items: &[T]| {
        format!("{:.600}", format!("{:?}", &items[agreed..items.len().min(agreed + 4)]))
    };
    assert!(
        agreed == found.len().max(expected.len()),
        "{case:?}: found {} items and expected {}; from index {agreed} found {} and expected {}",
        found.len(),
        expected.len(),
        from_there(found),
        from_there(expected),
    );
}
