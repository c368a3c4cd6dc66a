//! Stages that pass containers, and their faults, from one to the next.

use warpvec_gpu::prelude::*;

/// Offers each container its count of the numbers from zero. Rows get them all in row 0.
#[kernel]
pub fn fill_each_kind(
    thread: Thread,
    counts: [usize; 4],
    vec: Stage<u32>,
    rows: RowPusher<u32>,
    map: MapInserter<u32, u32>,
    arena: Allocator<u32>,
) {
    thread.grid_stride(counts[0]).for_each(|i| vec.push(i as u32));
    thread.grid_stride(counts[1]).for_each(|i| _ = rows.push(0, i as u32));
    thread.grid_stride(counts[2]).for_each(|i| _ = map.insert(i as u32, 1));
    thread.grid_stride(counts[3]).for_each(|i| _ = arena.alloc_slice(&[i as u32]));
}

#[kernel]
pub fn count_each_kind(
    thread: Thread,
    vec: Items<u32>,
    rows: Rows<u32>,
    map: Map<u32, u32>,
    arena: Arena<u32>,
    total: Atomics<usize>,
) {
    for _ in thread.grid_stride(1) {
        let keys = (0..).take_while(|&key| map.contains_key(key)).count();
        let foreign = arena.get(Handle::default()).map_or(0, <[u32]>::len);
        total[0].fetch_add(vec.len() + rows[0].len() + keys + foreign);
    }
}

/// A fault passes by the parameters alone, so these kernels need do no more than their duties.
#[kernel]
pub fn read_into_vectors_and_rows(
    input: Items<u32>,
    _direct: Pusher<u32>,
    _staged: Stage<u32>,
    _changed: ItemsMut<u32>,
    _atomic: Atomics<u32>,
    _pushed: RowPusher<u32>,
    _sorted: SortedRows<u32>,
    _owned: RowsMut<u32>,
    total: LastBlock<usize, usize>,
) {
    total.finish(input.len(), usize::max, |len, total| *total = len);
}

#[kernel]
pub fn read_into_other_kinds(
    _input: Items<u32>,
    _by_row: PackedMut<u32>,
    _by_item: PackedItemsMut<u32>,
    _by_column: ColumnsMut<u32, 1>,
    _inserted: MapInserter<u32, u32>,
    _aggregated: Aggregator<u32, Sum<u32>>,
    _shared: SharedAggregator<u32, Sum<u32>>,
    _arena: Allocator<u32>,
) {
}

#[kernel]
pub fn read_into_cell(input: Items<u32>, cell: Atomics<u64>) {
    cell[0].store(input.len() as u64);
}

/// These views write, but what they hold is read too.
#[kernel]
pub fn change_in_place(
    _items: ItemsMut<u32>,
    _atomics: Atomics<u32>,
    _rows: RowsMut<u32>,
    _output: Pusher<u32>,
) {
}

/// Uses each view whose launch needs scratch or a preparation.
#[kernel]
pub fn rebuild_everything(
    thread: Thread,
    input: Items<u32>,
    staged: Stage<u32>,
    ordered: OrderedTiles<u32>,
    sorted: SortedRows<u32>,
    counts: SharedAggregator<u32, Sum<u32>>,
    arena: Allocator<u32>,
    total: LastBlock<u32, u32>,
) {
    let mut own = 0;
    for i in thread.grid_stride(input.len()) {
        staged.push(input[i]);
        sorted.insert_sorted(i % sorted.rows(), input[i]);
        counts.aggregate(input[i], Sum(1));
        let _ = arena.alloc_slice(&input[i..=i]);
        own += 1;
    }
    ordered.flat_map(&input, |item| [item]);
    total.finish(own, |a, b| a + b, |count, total| *total += count);
}
