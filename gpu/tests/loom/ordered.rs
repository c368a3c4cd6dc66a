//! Appending in the input's order: tickets, and the look-back.

use warpvec_gpu::__private::RawStorage;
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes_within, raw, report};
use crate::storage::{Container, Memory};

/// So large that a thread takes one at a time, and each is a tile.
type Tile = [u32; 128];

/// A tile holds the first of its outputs, and how many there are.
#[kernel]
fn expand(at: Position, input: Items<Tile>, output: OrderedTiles<u32>) {
    output.flat_map(&input, |tile| {
        report(&at, Some(tile[0] as usize));
        tile[0]..tile[0] + tile[1]
    });
}

#[kernel]
fn keep_nonempty(at: Position, input: Items<Tile>, output: OrderedTiles<u32>) {
    output.filter_map(&input, |tile| {
        report(&at, Some(tile[0] as usize));
        (tile[1] > 0).then_some(tile[0])
    });
}

/// Appends tiles of these lengths to a vector that holds a 7, checks the result, and returns the
/// ways in which the tiles fell to the blocks.
macro_rules! deals {
    ($kernel:ident, $blocks:expr, $bound:expr, $lens:expr, $capacity:expr => $stored:expr) => {
        outcomes_within($bound, || {
            let tiles = Vec::from_iter((1..).zip($lens).map(|(t, len)| {
                let mut tile = [len; 128];
                tile[0] = 10 * t;
                tile
            }));
            let mut vec = Container::vec(&[7], $capacity);
            // Nothing writes the tiles, and a shadow for each of their words would be slow.
            let mut len = Container::<Tile>::new(tiles.len(), &[], &[], tiles.len(), 0);
            let input = RawStorage { items: tiles.as_ptr().cast_mut().cast(), ..len.raw() };
            let words = OrderedTiles::<u32>::scratch_words(tiles.len(), 1);
            let mut scratch = Memory::new(&vec![0; words]);
            // SAFETY: vectors of the kernel's items, and zeroed scratch for that input.
            let deal = unsafe { launch($kernel, $blocks, raw!(input, vec.raw_with(&mut scratch))) };
            assert_eq!(vec.stored(), $stored);
            deal
        })
    };
}

#[test]
fn outputs_follow_the_input_whichever_blocks_take_the_tiles() {
    let deals = deals!(expand, 2, 4, [2, 0, 1], 4 => (vec![7, 10, 11, 30], 4));
    assert_eq!(deals.len(), 2_usize.pow(3));
}

#[test]
fn a_tile_looks_back_past_one_that_is_still_waiting() {
    let deals = deals!(expand, 3, 2, [1, 2, 1], 5 => (vec![7, 10, 20, 21, 30], 5));
    assert!(deals.iter().any(|deal| deal.iter().all(|tiles| tiles.len() == 1)));
}

#[test]
fn a_full_vector_keeps_the_first_whole_runs() {
    let deals = deals!(expand, 2, 3, [1, 2, 1], 3 => (vec![7, 10], 5));
    assert_eq!(deals.len(), 2_usize.pow(3));
}

#[test]
fn a_full_vector_keeps_the_first_items_that_pass_a_filter() {
    let deals = deals!(keep_nonempty, 2, 3, [1, 1, 1], 2 => (vec![7, 10], 4));
    assert_eq!(deals.len(), 2_usize.pow(3));
}

#[test]
fn a_filter_keeps_its_order_when_blocks_take_several_tiles_each() {
    let deals = deals!(keep_nonempty, 2, 2, [1, 0, 1, 0, 1, 1], 5 => (vec![7, 10, 30, 50, 60], 5));
    assert!(deals.iter().any(|deal| deal.iter().all(|tiles| tiles.len() == 3)));
}
