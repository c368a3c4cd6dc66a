use warpvec_gpu::prelude::*;

#[kernel]
fn copy_items(items: ItemsMut<u32>) {
    let _copy = items;
    for _ in items {}
}

#[kernel]
fn copy_thread(thread: Thread) {
    let _copy = thread;
    thread.grid_stride(1);
}

#[kernel]
fn clone_rows(rows: RowsMut<u32>) {
    let _copy = rows.clone();
}

#[kernel]
fn finish_twice(total: LastBlock<u32, u32>) {
    total.finish(1, |a, b| a + b, |sum, total| *total += sum);
    total.finish(2, |a, b| a + b, |sum, total| *total += sum);
}

fn main() {}
