//! The kernels that are timed, written as a user would write them.

#![allow(missing_docs, reason = "each is the benchmark that its name says")]

use warpvec_gpu::prelude::*;

use crate::inputs::{FanOut, Vertex};

#[kernel]
pub fn filter_direct(thread: Thread, input: Items<u32>, limit: u32, output: Pusher<u32>) {
    for i in thread.grid_stride(input.len()) {
        if input[i] <= limit {
            let _ = output.push(input[i]);
        }
    }
}

#[kernel]
pub fn filter_staged(thread: Thread, input: Items<u32>, limit: u32, output: Stage<u32>) {
    thread.for_each(&input, |_, item| {
        if item <= limit {
            output.push(item);
        }
    });
}

/// The loop of `filter_direct`, with only the parameter's type changed.
#[kernel]
pub fn filter_staged_loop(thread: Thread, input: Items<u32>, limit: u32, output: Stage<u32>) {
    for i in thread.grid_stride(input.len()) {
        if input[i] <= limit {
            output.push(input[i]);
        }
    }
}

#[kernel]
pub fn filter_tile(input: Items<u32>, limit: u32, output: Tiles<u32>) {
    output.filter(&input, |&item| item <= limit);
}

#[kernel]
pub fn filter_ordered(input: Items<u32>, limit: u32, output: OrderedTiles<u32>) {
    output.filter(&input, |&item| item <= limit);
}

#[kernel]
pub fn vertices_tile(input: Items<Vertex>, limit: u32, output: Tiles<Vertex>) {
    output.filter(&input, |vertex| vertex.id <= limit);
}

#[kernel]
pub fn vertices_ordered(input: Items<Vertex>, limit: u32, output: OrderedTiles<Vertex>) {
    output.filter(&input, |vertex| vertex.id <= limit);
}

#[kernel]
pub fn expand_staged(thread: Thread, input: Items<u32>, fan_out: FanOut, output: Stage<u32>) {
    thread.for_each(&input, |_, item| {
        for k in 0..fan_out.of(item) {
            output.push(item.wrapping_add(k));
        }
    });
}

/// As a newcomer writes [`expand_staged`]: with an index that the compiler cannot tell is in range.
#[kernel]
pub fn expand_staged_loop(
    thread: Thread,
    input: Items<u32>,
    len: usize,
    fan_out: FanOut,
    output: Stage<u32>,
) {
    for i in thread.grid_stride(len) {
        for k in 0..fan_out.of(input[i]) {
            output.push(input[i].wrapping_add(k));
        }
    }
}

#[kernel]
pub fn expand_tile(input: Items<u32>, fan_out: FanOut, output: Tiles<u32>) {
    output.flat_map(&input, |item| (0..fan_out.of(item)).map(move |k| item.wrapping_add(k)));
}

#[kernel]
pub fn expand_ordered(input: Items<u32>, fan_out: FanOut, output: OrderedTiles<u32>) {
    output.flat_map(&input, |item| (0..fan_out.of(item)).map(move |k| item.wrapping_add(k)));
}

warpvec_gpu::row_kernels!(pub NumberRows: u32);
warpvec_gpu::row_kernels!(pub KeyedRows: (f32, u32));
warpvec_gpu::row_kernels!(pub WideRows: (f64, u32));

#[kernel(instances(<u32>, <(f32, u32)>, <(f64, u32)>))]
pub fn push_to_rows<T: Plain>(thread: Thread, pairs: Items<(u32, T)>, rows: RowPusher<T>) {
    for i in thread.grid_stride(pairs.len()) {
        let (row, item) = pairs[i];
        let _ = rows.push(row as usize, item);
    }
}

#[kernel]
pub fn push_to_packed(thread: Thread, pairs: Items<(u32, u32)>, rows: PackedPusher<u32>) {
    for i in thread.grid_stride(pairs.len()) {
        let (row, item) = pairs[i];
        let _ = rows.push(row as usize, item);
    }
}

#[kernel(instances(<u32>, <(f32, u32)>, <(f64, u32)>))]
pub fn insert_sorted<T: SortKey>(thread: Thread, pairs: Items<(u32, T)>, rows: SortedRows<T>) {
    for i in thread.grid_stride(pairs.len()) {
        let (row, item) = pairs[i];
        rows.insert_sorted(row as usize, item);
    }
}

#[kernel]
pub fn count_global(thread: Thread, keys: Items<u32>, counts: Aggregator<u32, Sum<u32>>) {
    thread.for_each(&keys, |_, key| {
        let _ = counts.aggregate(key, Sum(1));
    });
}

#[kernel]
pub fn count_shared(thread: Thread, keys: Items<u32>, counts: SharedAggregator<u32, Sum<u32>>) {
    thread.for_each(&keys, |_, key| counts.aggregate(key, Sum(1)));
}

#[kernel]
pub fn push_indices(thread: Thread, count: usize, output: Pusher<u32>) {
    for i in thread.grid_stride(count) {
        let _ = output.push(i as u32);
    }
}
