//! Containers that are meant to overflow.

use test_kernels::refusals::*;
use test_kernels::rows::{insert_pairs, list_rows};
use warpvec::{DevicePacked, Handle, Shape, over};

use crate::harness::{On, Result, overflow, sorted, tests};

tests! {
    [cpu seeded cuda]:
        a_top_k_feeds_the_next_kernel,
        a_spill_is_whole_under_strict_launches,
        each_container_keeps_what_it_took_and_can_grow,
        a_lossy_arena_keeps_whole_runs,
        a_vector_on_the_chip_can_be_lossy,
        a_lossy_container_still_takes_on_other_faults;
}

fn a_top_k_feeds_the_next_kernel(on: &On) -> Result {
    let on = &on.strict();
    let pairs = on.vec(&Vec::from_iter((0..500).rev().map(|n| (n % 2, n))))?;
    for grows in [false, true] {
        let (mut least, mut listed) = (on.rows(2, 3)?.lossy().named("least"), on.room(6)?);
        if grows {
            on.launch_growing(insert_pairs::<u32>(), over(&pairs), (&pairs, &mut least))?;
        } else {
            on.launch(insert_pairs::<u32>(), over(&pairs), (&pairs, &mut least))?;
        }
        on.launch(list_rows, over(&least), (&least, &mut listed))?;
        assert_eq!(sorted(listed.to_vec()?), [(0, 0), (0, 2), (0, 4), (1, 1), (1, 3), (1, 5)]);
        assert_eq!((least.lens()?, least.capacity()), (vec![3, 3], 3));
        assert_eq!(DevicePacked::from_rows(on, &least)?.to_vecs()?, [[0, 2, 4], [1, 3, 5]]);

        // It goes on from launch to launch, and into more room.
        on.launch(insert_pairs::<u32>(), over(1), (&on.vec(&[(0, 1)])?, &mut least))?;
        least.grow_to(5)?;
        on.launch(insert_pairs::<u32>(), over(1), (&on.vec(&[(1, 2)])?, &mut least))?;
        assert_eq!(least.to_vecs()?, [vec![0, 1, 2], vec![1, 2, 3, 5]]);
    }
    Ok(())
}

fn a_spill_is_whole_under_strict_launches(on: &On) -> Result {
    let (mut near, mut far) = (on.room(10)?.lossy(), on.room(0)?);
    on.strict().launch_growing(spill, over(100), (100, &mut near, &mut far))?;
    assert_eq!((near.len()?, near.capacity()), (10, 10));
    assert_eq!(sorted(near.to_vec()?.into_iter().chain(far.to_vec()?)), Vec::from_iter(0..100));
    Ok(())
}

fn each_container_keeps_what_it_took_and_can_grow(on: &On) -> Result {
    macro_rules! check {
        ($kernel:ident, $container:expr, |$name:ident| $read:expr, $grow:expr) => {
            let (mut $name, mut taken) = ($container.lossy(), on.room(200)?);
            on.strict().launch($kernel, over(200), (200, Refused::Skip, &mut $name, &mut taken))?;
            let taken = sorted(taken.to_vec()?);
            assert!((10..200).contains(&taken.len()), "{}", stringify!($kernel));
            assert_eq!(sorted($read), taken, "{}", stringify!($kernel));
            $grow?;
            assert_eq!(sorted($read), taken, "{}, grown", stringify!($kernel));
        };
    }
    let mut packed = on.empty_packed(1)?;
    packed.grow_to(10)?;
    check!(offer_to_vec, on.room(10)?, |vec| vec.to_vec()?, vec.reserve(300));
    check!(offer_to_rows, on.rows(1, 10)?, |rows| rows.read_row(0)?, rows.grow_to(300));
    check!(offer_to_owned_rows, on.rows(1, 10)?, |rows| rows.read_row(0)?, rows.grow_to(300));
    check!(offer_to_packed, packed, |packed| packed.items()?, packed.grow_to(300));
    check!(
        offer_to_map,
        on.map(10)?,
        |map| {
            assert_eq!(map.len()?, map.to_vec()?.len());
            map.to_vec()?.into_iter().map(|(key, _)| key)
        },
        map.reserve(300)
    );
    Ok(())
}

fn a_lossy_arena_keeps_whole_runs(on: &On) -> Result {
    let (mut handles, mut arena) = (on.filled(100, Handle::default())?, on.arena(11)?.lossy());
    on.strict().launch(allocate_or_default, over(&handles), (&mut handles, &mut arena))?;
    let (handles, runs) = (handles.to_vec()?, arena.to_host()?);
    let kept = (0..100).filter(|&i| runs.get(handles[i]) == Some(&[i as u32; 2]));
    assert_eq!((kept.count(), arena.len()?), (5, 10));
    Ok(())
}

fn a_vector_on_the_chip_can_be_lossy(on: &On) -> Result {
    let mut out = on.room(12)?;
    on.strict().launch(sample_on_the_chip, Shape::new(3, 70), (&mut out,))?;
    assert_eq!(out.len()?, 12);
    Ok(())
}

fn a_lossy_container_still_takes_on_other_faults(on: &On) -> Result {
    let (mut near, mut far) = (on.room(10)?.named("near"), on.room(10)?.lossy());
    on.strict().launch(spill, over(100), (100, &mut near, &mut far))?;
    assert!(overflow(far.len()).container.contains("`near`"));
    Ok(())
}
