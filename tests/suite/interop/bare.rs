//! Raw twins as the parameters of hand-declared kernels, launched by `cust::launch!`.

use cust::launch;
use cust::module::Module;
use test_kernels::map::note_least;
use warpvec::{Code, DeviceMap, Handle, Min, Sum, include_kernels, over};

use super::Caller;
use crate::harness::row_items::grouped;
use crate::harness::{On, Result, assert_same, need, sorted};

const CODE: Code = include_kernels!(test_kernels);

/// A caller that loads the kernels itself.
struct Bare {
    /// The caller's stream, as warpvec knows it.
    adopted: On,
    caller: Caller,
}

impl Bare {
    fn new(on: &On) -> Result<Self> {
        let caller = Caller::new()?;
        Ok(Self { adopted: caller.adopt(on)?, caller })
    }
}

/// Launches a kernel on the caller's stream. Each `container.method` makes a twin for that stream.
macro_rules! launch_bare {
    ($bare:ident, $kernel:ident($($argument:ident $(.$twin:ident)?),*)) => {{
        $(let $argument = $argument$(.$twin($bare.adopted.stream())?)?;)*
        let ptx = CODE.ptx_of(stringify!($kernel)).expect("the crate has it");
        // It is never unloaded, which would wait for the launch.
        let (module, stream) = (&*Box::leak(Box::new(Module::from_ptx(ptx, &[])?)), &$bare.caller.stream);
        // SAFETY: each use names the twins that its kernel's documentation asks for, in order.
        unsafe { launch!(module.$kernel<<<(3, 2), 33, 0, stream>>>($($argument),*)) }?
    }};
}

pub fn raw_vectors_and_cells_pass_through_a_bare_launch(on: &On) -> Result {
    let (bare, addend) = (Bare::new(on)?, 500_u32);
    let (mut numbers, mut output, mut count) =
        (on.numbers(500)?, on.room::<u32>(1000)?, on.cell(0_u32)?);
    for launches in 1..=2 {
        launch_bare!(
            bare,
            bare_vec(numbers.as_raw_mut, addend, output.as_raw_mut, count.as_raw_mut)
        );
        assert_same(&sorted(output.to_vec()?), &Vec::from_iter(0..500 * launches), launches);
        assert_eq!(count.get()?, 500 * launches);
    }
    assert_same(&numbers.to_vec()?, &Vec::from_iter(1000..1500), ());
    Ok(())
}

pub fn a_bare_launch_counts_its_overflow(on: &On) -> Result {
    let (bare, addend) = (Bare::new(on)?, 0_u32);
    let (mut numbers, mut output, mut count) =
        (on.numbers(500)?, on.room::<u32>(10)?, on.cell(0_u32)?);
    launch_bare!(bare, bare_vec(numbers.as_raw_mut, addend, output.as_raw_mut, count.as_raw_mut));
    assert_eq!((need(output.to_vec()), output.partial_len()?), ((500, 10), 10));
    Ok(())
}

pub fn raw_rows_pass_through_a_bare_launch(on: &On) -> Result {
    let bare = Bare::new(on)?;
    let (mut numbers, mut pushed, mut in_order) =
        (on.numbers(300)?, on.rows::<u32>(7, 50)?, on.rows::<u32>(7, 50)?);
    launch_bare!(bare, bare_rows(numbers.as_raw_mut, pushed.as_raw_mut, in_order.as_raw_mut));
    let expected = grouped(7, &Vec::from_iter((0..300).map(|number| (number % 7, number))));
    assert_same(&Vec::from_iter(pushed.to_vecs()?.into_iter().map(sorted)), &expected, "pushed");
    assert_same(&in_order.to_vecs()?, &expected, "inserted");
    Ok(())
}

pub fn raw_maps_pass_through_a_bare_launch(on: &On) -> Result {
    let bare = Bare::new(on)?;
    let (mut numbers, mut squares, mut sums) =
        (on.numbers(300)?, on.map::<u32, u32>(300)?, on.map::<u32, Sum<u32>>(3)?);
    // The second launch finds aggregates there, and the third what a cleared map leaves behind.
    for launches in [1, 2, 1] {
        if launches == 1 {
            sums.clear()?;
        }
        launch_bare!(
            bare,
            bare_maps(numbers.as_raw_mut, squares.as_raw_mut, sums.as_raw_aggregating)
        );
        let expected =
            [0, 1, 2].map(|key| (key, Sum(launches * (key..300).step_by(3).sum::<u32>())));
        assert_eq!(sums.to_vec()?, expected);
    }
    assert_same(&squares.to_vec()?, &Vec::from_iter((0..300).map(|key| (key, key * key))), ());
    Ok(())
}

pub fn a_raw_aggregate_starts_from_its_identity_whoever_made_the_map(on: &On) -> Result {
    let bare = Bare::new(on)?;
    let (mut keys, groups) =
        (on.numbers(40)?, on.multimap(&Vec::from_iter((0..90).map(|i| (i % 30, 100 + i))))?);
    let by_the_host = DeviceMap::from_slice_in(&[(7, Min(107)); 30], &on.device())?;
    let mut by_a_kernel = on.map(30)?;
    on.launch(note_least, over(1), (7, 107, &mut by_a_kernel))?;
    by_a_kernel.clear()?;
    for (case, mut least) in [on.map(30)?, by_the_host, by_a_kernel].into_iter().enumerate() {
        launch_bare!(bare, bare_least(keys.as_raw_mut, groups.as_raw, least.as_raw_aggregating));
        assert_same(
            &least.to_vec()?,
            &Vec::from_iter((0..30).map(|key| (key, Min(100 + key)))),
            case,
        );
    }
    Ok(())
}

pub fn raw_packed_rows_pass_through_a_bare_launch(on: &On) -> Result {
    let (bare, rows) = (Bare::new(on)?, [[1_u32, 2, 3], [4, 5, 6]]);
    let (mut by_row, mut by_item, mut by_column) =
        (on.packed(&rows)?, on.packed(&rows)?, on.packed(&rows)?);
    launch_bare!(bare, bare_packed(by_row.as_raw_mut, by_item.as_raw_mut, by_column.as_raw_mut));
    assert_eq!(by_row.to_vecs()?, [[3, 2, 1], [6, 5, 4]]);
    assert_eq!(by_item.to_vecs()?, [[1, 2, 3], [5, 6, 7]]);
    assert_eq!(by_column.to_vecs()?, [[4, 5, 6], [1, 2, 3]]);
    Ok(())
}

pub fn a_bare_launch_reads_every_kind_of_container(on: &On) -> Result {
    let bare = Bare::new(on)?;
    let (mut handles, mut arena) = (on.filled(2, Handle::<u32>::default())?, on.arena::<u32>(4)?);
    launch_bare!(bare, bare_arena(handles.as_raw_mut, arena.as_raw_mut));

    let (rows, packed) =
        (on.rows_of(&[&[10_u32, 11][..], &[]], 3)?, on.packed(&[&[20_u32][..], &[21, 22]])?);
    let (map, mut output) =
        (DeviceMap::<u32, u32>::from_slice_in(&[(1, 30)], &on.device())?, on.rows::<u32>(2, 5)?);
    launch_bare!(
        bare,
        bare_read(
            handles.as_raw,
            arena.as_raw,
            rows.as_raw,
            packed.as_raw,
            map.as_raw,
            output.as_raw_mut
        )
    );
    assert_eq!(output.to_vecs()?, [[0, 0, 10, 11, 20], [1, 1, 21, 22, 30]]);
    assert_eq!(arena.read(handles.to_vec()?[1])?, [1, 1]);
    Ok(())
}
