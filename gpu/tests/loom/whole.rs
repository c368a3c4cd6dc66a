//! The operations that work in place on a whole vector: what one tile may overwrite, and what it carries to
//! the next.

use std::mem::MaybeUninit;

use warpvec_gpu::__private::{Dedup, Job, Retain, Scan, Selection, tile_len};

use crate::launch::{launch_type, outcomes_within, raw};
use crate::storage::{Container, Memory, UNWRITTEN};

/// So large that a thread takes one at a time, and each is a tile.
type Tile = [u32; 9];

const _: () = assert!(tile_len::<Tile>() == 1);

warpvec_gpu::retain_kernels!(NotZero: Tile, |tile| tile[0] != 0);
warpvec_gpu::sort_kernels!(First: Tile => u32, |tile| tile[0]);
warpvec_gpu::scan_kernels!(AddPairs: [u32; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);

/// The first words of the tiles that `select` leaves in a vector, and whether that has a mark.
fn selected(
    bound: usize,
    vec: impl Fn() -> Container<Tile> + Send + Sync + 'static,
    select: impl Fn(Selection) + Send + Sync + 'static,
) -> Vec<(Vec<u32>, bool)> {
    outcomes_within(bound, move || {
        let (mut vec, mut scratch) = (vec(), Memory::new(&[0; Selection::scratch_words(3)]));
        let raw = vec.raw_with(&mut scratch);
        select(Selection { vec: raw.storage, scratch: raw.scratch });
        let header = vec.header();
        let kept = vec.slots.items()[..header.need as usize].iter().map(|tile| tile[0]).collect();
        (kept, header.mark.kind != 0)
    })
}

fn tiles(firsts: &[u32]) -> Vec<Tile> {
    firsts.iter().map(|&first| [first; 9]).collect()
}

fn retain(blocks: u32) -> impl Fn(Selection) {
    move |selection| {
        // SAFETY: a vector of the routine's items, with zeroed scratch and a block for each tile.
        _ = unsafe { launch_type::<Job<Retain<NotZero>>>(blocks, raw!(Retain(selection, NotZero))) }
    }
}

#[test]
fn a_tile_overwrites_only_items_that_have_been_read() {
    assert_eq!(selected(2, || Container::full(&tiles(&[0, 0, 3])), retain(3)), [(vec![3], false)]);
    assert_eq!(
        selected(2, || Container::full(&tiles(&[0, 2, 3])), retain(3)),
        [(vec![2, 3], false)]
    );
}

#[test]
fn a_tile_reads_the_item_before_it_while_that_stays_in_place() {
    let dedup = |selection| {
        // SAFETY: as in `retain`.
        _ = unsafe { launch_type::<Job<Dedup<First>>>(3, raw!(Dedup(selection, First))) }
    };
    assert_eq!(selected(2, || Container::full(&tiles(&[1, 1, 2])), dedup), [(vec![1, 2], false)]);
}

#[test]
fn a_late_block_never_takes_a_slot_that_a_refused_run_left_for_a_tile() {
    let overflowed = || Container::new(9, &[], &tiles(&[1, UNWRITTEN]), 2, 0).leaving_empty(1);
    assert_eq!(selected(3, overflowed, retain(2)), [(vec![1], true)]);
}

#[test]
fn a_scan_never_takes_a_status_that_is_half_replaced() {
    let tile = tile_len::<[u32; 2]>();
    let results = outcomes_within(2, move || {
        let mut items = vec![[0, 0]; tile + 1];
        items[tile - 1] = [2, 5];
        let (mut vec, mut scratch) =
            (Container::full(&items), Memory::new(&vec![0; Scan::<AddPairs>::scratch_words(2)]));
        let raw = vec.raw_with(&mut scratch);
        let (initial, kernels) = (MaybeUninit::new([1, 4]), AddPairs);
        let scan =
            Scan { vec: raw.storage, scratch: raw.scratch, initial, is_exclusive: true, kernels };
        // SAFETY: a vector of the routine's items, with zeroed scratch and a block for each tile.
        unsafe { launch_type::<Job<Scan<AddPairs>>>(2, raw!(scan)) };
        vec.slots.items()[tile]
    });
    assert_eq!(results, [[3, 9]]);
}
