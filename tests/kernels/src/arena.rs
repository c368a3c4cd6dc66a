//! Allocating runs, and reading them through handles.

use warpvec_gpu::prelude::*;

use crate::append::{Fan, RUN_PITCH};

#[kernel]
pub fn allocate_runs(handles: ItemsMut<Handle<u32>>, fan: Fan, arena: Allocator<u32>) {
    for (i, handle) in handles {
        let len = fan.outputs(i as u32).len();
        *handle = arena.alloc_with(len, |k| i as u32 * RUN_PITCH + k as u32).unwrap_or_default();
    }
}

/// Gives -1 for a handle that the arena refuses.
#[kernel]
pub fn sum_runs(handles: Items<Handle<u32>>, arena: Arena<u32>, sums: ItemsMut<i64>) {
    for (i, sum) in sums {
        *sum = arena.get(handles[i]).map_or(-1, |run| run.iter().map(|&item| item as i64).sum());
    }
}
