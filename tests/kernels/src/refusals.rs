//! Kernels whose other outputs depend on what a container refused.

use warpvec_gpu::prelude::*;

#[kernel]
pub fn dedup(thread: Thread, keys: Items<u32>, seen: MapInserter<u32, usize>, new: Stage<u32>) {
    thread.for_each(&keys, |i, key| {
        if seen.insert(key, i) == Ok(true) {
            new.push(key);
        }
    });
}

/// What is done about an offer that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(u32)]
pub enum Refused {
    Skip,
    Panic,
}

impl Refused {
    fn note(self, n: usize, is_taken: bool, taken: &Stage<u32>) {
        assert!(is_taken || self == Self::Skip, "there is always room");
        if is_taken {
            taken.push(n as u32);
        }
    }
}

// Each of these offers the numbers below `count`, and lists those that were taken.
macro_rules! offers {
    ($($name:ident($view:ident: $type:ty, $n:ident) => $offer:expr;)*) => {$(
        #[kernel]
        pub fn $name(thread: Thread, count: usize, refused: Refused, $view: $type, taken: Stage<u32>) {
            for $n in thread.grid_stride(count) {
                refused.note($n, $offer.is_ok(), &taken);
            }
        }
    )*};
}

offers! {
    offer_to_vec(vec: Pusher<u32>, n) => vec.push(n as u32);
    offer_to_rows(rows: RowPusher<u32>, n) => rows.push(0, n as u32);
    offer_to_packed(packed: PackedPusher<u32>, n) => packed.push(0, n as u32);
    offer_to_map(map: MapInserter<u32, u32>, n) => map.insert(n as u32, 0);
    offer_to_aggregates(map: Aggregator<u32, Sum<u32>>, n) => map.aggregate(n as u32, Sum(1));
    offer_to_arena(arena: Allocator<u32>, n) => arena.alloc_with(1, |_| n as u32);
}

#[kernel]
pub fn offer_to_owned_rows(count: usize, refused: Refused, rows: RowsMut<u32>, taken: Stage<u32>) {
    for (_, mut row) in rows {
        (0..count).for_each(|n| refused.note(n, row.push(n as u32).is_ok(), &taken));
    }
}

#[kernel]
pub fn offer_on_the_chip(position: Position, list: BlockVec<u32, 8>, taken: Stage<u32>) {
    Refused::Panic.note(0, list.push(position.index() as u32).is_ok(), &taken);
}

#[kernel]
pub fn sample_on_the_chip(block: Block, sample: BlockVec<u32, 4>, out: Pusher<u32>) {
    let mut sample = sample.lossy();
    let _ = sample.push(block.thread());
    let _ = sample.append_to(&out);
}

#[kernel]
pub fn spill(thread: Thread, count: usize, near: Pusher<u32>, far: Stage<u32>) {
    for n in thread.grid_stride(count) {
        if let Err(Full(n)) = near.push(n as u32) {
            far.push(n);
        }
    }
}

#[kernel]
pub fn allocate_or_default(handles: ItemsMut<Handle<u32>>, arena: Allocator<u32>) {
    for (i, handle) in handles {
        *handle = arena.alloc_with(2, |_| i as u32).unwrap_or_default();
    }
}

#[kernel]
pub fn first_of_each(
    thread: Thread,
    handles: Items<Handle<u32>>,
    arena: Arena<u32>,
    out: Stage<u32>,
) {
    thread.for_each(&handles, |_, handle| out.push(arena[handle][0]));
}

#[kernel]
pub fn push_or_panic(thread: Thread, count: usize, output: Pusher<u32>) {
    for n in thread.grid_stride(count) {
        output.push(n as u32).expect("there is always room");
    }
}
