//! Bit sets.

use proptest::collection::vec;
use proptest::prelude::*;
use test_kernels::bit_set::*;
use warpvec::{DeviceBitSet, over};
use warpvec_gpu::__private::{ListOnes, WORD_BITS};

use crate::harness::geometry::any_shape;
use crate::harness::guarded::with_guards;
use crate::harness::{On, Result, assert_fails, assert_same, need, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        bits_past_the_end_never_count,
        a_set_of_several_tiles_is_listed_in_order,
        the_host_sets_one_bit_and_no_other,
        one_thread_hears_of_each_change,
        too_little_room_keeps_the_first_indices,
        a_fault_travels_through_a_set_until_it_is_filled,
        a_panic_names_a_bit_past_the_end;
}

fn set_of(on: &On, model: &[bool]) -> Result<DeviceBitSet> {
    Ok(DeviceBitSet::from_bools_in(model, &on.device())?)
}

/// Reads the set in every way that there is.
fn assert_holds(on: &On, set: &DeviceBitSet, model: &[bool]) -> Result {
    let members = Vec::from_iter((0..model.len()).filter(|&index| model[index]));
    let (mut count, mut list) = (on.cell(77)?, on.filled(members.len(), 77)?);
    let mut found = on.filled(model.len(), false)?;
    on.count_ones(set, &mut count)?;
    on.list_ones(set, &mut list)?;
    on.launch(test_each, over(set), (set, &mut found))?;
    assert_eq!((set.bits(), count.get()?), (model.len(), members.len()));
    assert_same(&set.to_vec()?, &members, model.len());
    assert_same(
        &Vec::from_iter(list.to_vec()?.iter().map(|&index| index as usize)),
        &members,
        model.len(),
    );
    assert_same(&found.to_vec()?, model, model.len());
    Ok(())
}

fn bits_past_the_end_never_count(on: &On) -> Result {
    const LENS: [usize; 8] = [0, 1, 31, 32, 33, 63, 64, 65];
    for (index, len) in LENS.into_iter().enumerate() {
        let mut set = DeviceBitSet::with_bits_in(len, &on.device())?;
        on.flip(&mut set)?;
        assert_holds(on, &set, &vec![true; len])?;
        for (&new_len, bit) in LENS
            .iter()
            .flat_map(|len| [(len, false), (len, true)])
            .skip(index % 2)
            .step_by(on.sized(5, 1))
        {
            // The bits past the end then differ from those that are added.
            let (mut resized, mut model) = (set.try_clone()?, vec![!bit; len]);
            resized.fill(!bit)?;
            resized.resize(new_len, bit)?;
            model.resize(new_len, bit);
            assert_holds(on, &resized, &model)?;
        }
    }
    Ok(())
}

fn a_set_of_several_tiles_is_listed_in_order(on: &On) -> Result {
    let (tile, mut rng) = (ListOnes::TILE * WORD_BITS, fastrand::Rng::with_seed(0));
    // Full, empty, sparse and dense tiles.
    let model = Vec::from_iter(
        (0..on.sized(4, 30) * tile + 5)
            .map(|index| rng.u8(..100) < [100, 0, 1, 60][index / tile % 4]),
    );
    assert_holds(on, &set_of(on, &model)?, &model)
}

fn one_thread_hears_of_each_change(on: &On) -> Result {
    let cases = (vec(any::<bool>(), 100), vec(0..100_u32, 0..600), any::<bool>(), any_shape());
    property(on, cases, |(mut model, indices, to, shape)| {
        let (mut set, mut changed) = (set_of(on, &model)?, on.room(0)?);
        on.launch_growing(change, shape, (&on.vec(&indices)?, to, &mut set, &mut changed))?;
        let expected = indices
            .into_iter()
            .filter(|&index| std::mem::replace(&mut model[index as usize], to) != to);
        anyhow::ensure!(sorted(changed.to_vec()?) == sorted(expected));
        assert_holds(on, &set, &model)
    })
}

fn too_little_room_keeps_the_first_indices(on: &On) -> Result {
    with_guards(on, 40, |list| {
        on.list_ones(&set_of(on, &[true; 100])?, list)?;
        assert_eq!((need(list.len()), list.partial_to_vec()?), ((100, 40), Vec::from_iter(0..40)));
        Ok(())
    })
}

fn a_fault_travels_through_a_set_until_it_is_filled(on: &On) -> Result {
    let (mut short, mut set) = (on.room(2)?, set_of(on, &[false; 9])?);
    on.append_range(&on.numbers(3)?, .., &mut short)?;
    on.launch(change, over(3), (&short, true, &mut set, &mut on.room(9)?))?;
    let (mut count, mut list) = (on.cell(0)?, on.room(9)?);
    on.flip(&mut set)?;
    on.count_ones(&set, &mut count)?;
    on.list_ones(&set, &mut list)?;
    assert_eq!(
        [set.check(), count.check(), list.check(), set.resize(20, true)].map(need),
        [(3, 2); 4]
    );
    set.fill(true)?;
    on.count_ones(&set, &mut count)?;
    assert_eq!(count.get()?, 9);
    Ok(())
}

fn a_panic_names_a_bit_past_the_end(on: &On) -> Result {
    let mut set = set_of(on, &[false; 9])?;
    let launched = on.launch(change, over(1), (&on.vec(&[9])?, true, &mut set, &mut on.room(1)?));
    assert_fails(on, launched, "change", "the bit set has 9 bits, and no bit 9");
    Ok(())
}

fn the_host_sets_one_bit_and_no_other(on: &On) -> Result {
    let mut model = Vec::from_iter((0..70).map(|index| index % 3 == 0));
    let mut set = set_of(on, &model)?;
    for index in [1, 33, 34, 34, 69] {
        assert_eq!(set.insert(index)?, !std::mem::replace(&mut model[index], true), "{index}");
    }
    for index in [70, usize::MAX] {
        assert!(matches!(set.insert(index), Err(warpvec::Error::OutOfRange { len: 70, .. })));
    }
    assert_holds(on, &set, &model)
}
