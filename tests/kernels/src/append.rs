//! One job, done by each way to append to a vector.

use warpvec_gpu::prelude::*;

/// The longest run, which is longer than any stage.
pub const LONGEST_RUN: u32 = 80;

/// An output is its input times this, plus its place in the run.
pub const RUN_PITCH: u32 = 128;

/// Spreads neighbouring numbers apart, so that neighbouring lanes behave differently.
#[inline(always)]
pub fn scramble(number: u32) -> u32 {
    let mixed = (number ^ number >> 15).wrapping_add(1).wrapping_mul(0x2C1B_3C6D);
    (mixed ^ mixed >> 13).wrapping_mul(0x297A_2D39) >> 8
}

/// How many outputs an input has: from `least` to `most`, which is at most [`LONGEST_RUN`].
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Fan {
    pub least: u32,
    pub most: u32,
}

impl Fan {
    pub const fn exactly(len: u32) -> Self {
        Self { least: len, most: len }
    }

    pub const fn up_to(most: u32) -> Self {
        Self { least: 0, most }
    }

    #[inline(always)]
    pub fn outputs(self, input: u32) -> impl ExactSizeIterator<Item = u32> + use<> {
        let len = self.least + scramble(input) % (self.most - self.least + 1);
        (0..len).map(move |k| input * RUN_PITCH + k)
    }
}

#[kernel]
pub fn push_each(thread: Thread, input: Items<u32>, fan: Fan, output: Pusher<u32>) {
    for i in thread.grid_stride(input.len()) {
        for item in fan.outputs(input[i]) {
            let _ = output.push(item);
        }
    }
}

#[kernel]
pub fn stage_each(thread: Thread, input: Items<u32>, fan: Fan, output: Stage<u32>) {
    thread.for_each(&input, |_, input| fan.outputs(input).for_each(|item| output.push(item)));
}

#[kernel]
pub fn tile_first(input: Items<u32>, fan: Fan, output: Tiles<u32>) {
    output.filter_map(&input, |input| fan.outputs(input).next());
}

#[kernel]
pub fn ordered_first(input: Items<u32>, fan: Fan, output: OrderedTiles<u32>) {
    output.filter_map(&input, |input| fan.outputs(input).next());
}

#[kernel]
pub fn keep_below(input: Items<u32>, limit: u32, tiled: Tiles<u32>, ordered: OrderedTiles<u32>) {
    tiled.filter(&input, |&item| item < limit);
    ordered.filter(&input, |&item| item < limit);
}

#[kernel]
pub fn push_runs(thread: Thread, input: Items<u32>, fan: Fan, output: Pusher<u32>) {
    for i in thread.grid_stride(input.len()) {
        let len = fan.outputs(input[i]).len();
        let _ = output.extend_with(len, |k| input[i] * RUN_PITCH + k as u32);
    }
}

#[kernel]
pub fn stage_runs(thread: Thread, input: Items<u32>, fan: Fan, output: Stage<u32>) {
    for i in thread.grid_stride(input.len()) {
        let run: InlineVec<u32, { LONGEST_RUN as usize }> = fan.outputs(input[i]).collect();
        output.extend_from_slice(&run);
    }
}

#[kernel]
pub fn tile_runs(input: Items<u32>, fan: Fan, output: Tiles<u32>) {
    output.flat_map(&input, |input| fan.outputs(input));
}

#[kernel]
pub fn ordered_runs(input: Items<u32>, fan: Fan, output: OrderedTiles<u32>) {
    output.flat_map(&input, |input| fan.outputs(input));
}

/// Single items and runs share one stage, whose flush must tell them apart.
#[kernel]
pub fn stage_singles_and_runs(thread: Thread, input: Items<u32>, fan: Fan, output: Stage<u32>) {
    for i in thread.grid_stride(input.len()) {
        let run: InlineVec<u32, { LONGEST_RUN as usize }> = fan.outputs(input[i]).collect();
        match *run {
            [single] => output.push(single),
            _ => output.extend_from_slice(&run),
        }
    }
}

/// What a push told its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(u32)]
pub enum Outcome {
    NotPushed,
    StoredAt(usize),
    HandedBack(u32),
    Refused,
}

impl Outcome {
    #[inline(always)]
    pub fn of(result: Result<usize, Full<u32>>) -> Self {
        result.map_or_else(|Full(item)| Self::HandedBack(item), Self::StoredAt)
    }
}

#[kernel]
pub fn push_and_report(outcomes: ItemsMut<Outcome>, output: Pusher<u32>) {
    for (i, outcome) in outcomes {
        *outcome = Outcome::of(output.push(i as u32));
    }
}

#[kernel]
pub fn extend_and_report(outcomes: ItemsMut<Outcome>, output: Pusher<u32>) {
    for (i, outcome) in outcomes {
        let run = [i as u32; 7];
        *outcome = output.extend_from_slice(&run).map_or(Outcome::Refused, Outcome::StoredAt);
    }
}

/// A run that is refused is never made, so these cost nothing however long they are.
#[kernel]
pub fn offer_long_runs(thread: Thread, runs: usize, len: usize, output: Pusher<u32>) {
    for _ in thread.grid_stride(runs) {
        let _ = output.extend_with(len, |k| k as u32);
    }
}
