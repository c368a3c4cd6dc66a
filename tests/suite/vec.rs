//! The host's operations on a vector.

use proptest::collection::vec;
use proptest::prelude::*;
use test_kernels::append::Fan;
use test_kernels::shapes::add_indices;
use warpvec::{DeviceVec, Error, over};

use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, property, tests};

tests! {
    [cpu seeded cuda]:
        any_edits_match_a_std_vector,
        a_read_past_the_end_is_an_error,
        a_filled_vector_holds_only_its_item,
        a_vector_in_borrowed_memory_grows_into_its_own,
        borrowed_memory_shorter_than_its_length_is_refused;
}

#[derive(Clone, Debug)]
enum Edit {
    Extend(Vec<u32>),
    Resize(usize, u32),
    Truncate(usize),
    Reserve(usize),
    Clear,
    AppendByKernel(usize),
    ChangeByKernel,
}

fn any_edits_match_a_std_vector(on: &On) -> Result {
    let edit = prop_oneof![
        vec(0..1000_u32, 0..40).prop_map(Edit::Extend),
        (0..1500_usize, 0..1000_u32).prop_map(|(len, item)| Edit::Resize(len, item)),
        (0..100_usize).prop_map(Edit::Truncate),
        (0..100_usize).prop_map(Edit::Reserve),
        Just(Edit::Clear),
        (0..100_usize).prop_map(Edit::AppendByKernel),
        Just(Edit::ChangeByKernel),
    ];
    property(on, (0..50_usize, vec(edit, 0..12)), |(capacity, edits)| {
        let (mut vec, mut model) = (on.room(capacity)?, Vec::new());
        for edit in edits {
            match edit {
                Edit::Extend(items) => {
                    vec.extend_from_slice(&items)?;
                    model.extend_from_slice(&items);
                }
                Edit::Resize(len, item) => {
                    vec.resize(len, item)?;
                    model.resize(len, item);
                }
                Edit::Truncate(len) => {
                    vec.truncate(len)?;
                    model.truncate(len);
                }
                Edit::Reserve(additional) => {
                    vec.reserve(additional)?;
                    assert!(vec.capacity() >= model.len() + additional);
                }
                Edit::Clear => {
                    vec.clear()?;
                    model.clear();
                }
                Edit::AppendByKernel(inputs) => {
                    let (way, fan) = (Way::OrderedRuns, Fan::up_to(2));
                    way.launch_growing(on, over(inputs), &on.numbers(inputs)?, fan, &mut vec)?;
                    model.extend(way.model(inputs, fan));
                }
                Edit::ChangeByKernel => {
                    on.launch(add_indices, over(&vec), (&mut vec,))?;
                    (0..).zip(&mut model).for_each(|(i, item)| *item += i);
                }
            }
        }
        assert_same(&vec.to_vec()?, &model, "all");
        assert_eq!((vec.len()?, vec.is_empty()?), (model.len(), model.is_empty()));
        let middle = model.len() / 3..model.len() / 2;
        assert_same(&vec.read(middle.clone())?, &model[middle], "a range");
        Ok(())
    })
}

fn a_read_past_the_end_is_an_error(on: &On) -> Result {
    let mut vec = on.numbers(5)?;
    vec.reserve(10)?;
    assert_eq!((vec.read(5..)?, vec.read(3..=4)?), (vec![], vec![3, 4]));
    assert!(matches!(vec.read(2..6), Err(Error::OutOfRange { start: 2, end: 6, len: 5, .. })));
    assert!(matches!(vec.read(6..), Err(Error::OutOfRange { start: 6, .. })));
    assert!(matches!(vec.read(..=usize::MAX), Err(Error::OutOfRange { .. })));
    Ok(())
}

fn a_filled_vector_holds_only_its_item(on: &On) -> Result {
    // The fill doubles what it has written, from about a page.
    for len in [0, 1, 1365, 1366, 1367, 2732, 2733, 20_000] {
        assert_same(&on.filled(len, [1_u8, 2, 3])?.to_vec()?, &vec![[1, 2, 3]; len], len);
    }
    Ok(())
}

fn a_vector_in_borrowed_memory_grows_into_its_own(on: &On) -> Result {
    let mut owner = on.numbers(6)?;
    // SAFETY: the owner has those slots, outlives the vector, and is not used until that has moved.
    let mut vec =
        unsafe { DeviceVec::from_raw_parts(owner.as_mut_ptr(on.stream())?, 3, 4, on.stream()) }?;
    vec.extend_from_slice(&[70, 80])?;
    assert_eq!(vec.to_vec()?, [0, 1, 2, 70, 80]);
    drop(vec);
    assert_eq!(owner.to_vec()?, [0, 1, 2, 3, 4, 5]);
    Ok(())
}

fn borrowed_memory_shorter_than_its_length_is_refused(on: &On) -> Result {
    let mut owner = on.numbers(6)?;
    // SAFETY: the owner has those slots, and outlives the result.
    let made =
        unsafe { DeviceVec::from_raw_parts(owner.as_mut_ptr(on.stream())?, 5, 4, on.stream()) };
    assert!(matches!(made, Err(Error::OutOfRange { end: 5, len: 4, .. })), "{made:?}");
    Ok(())
}
