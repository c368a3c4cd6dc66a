//! Containers that a GPU kernel can push to, and all else that a kernel calls. The `warpvec` crate
//! owns their storage on the host, and launches the kernels.
//!
//! A kernel crate is `no_std`, and is compiled once for the GPU and once for the CPU:
//!
//! ```
//! use warpvec_gpu::prelude::*;
//!
//! warpvec_gpu::kernel_crate!();
//!
//! #[kernel]
//! pub fn keep_even(thread: Thread, input: Items<u32>, output: Stage<u32>) {
//!     for i in thread.grid_stride(input.len()) {
//!         if input[i] % 2 == 0 {
//!             output.push(input[i]);
//!         }
//!     }
//! }
//! ```
//!
//! A parameter's type says what the kernel may do with a container in this launch:
//!
//! | The host's | To read (`&`) | To add to (`&mut`) | To change (`&mut`) |
//! |---|---|---|---|
//! | `DeviceVec` | [`Items`] | [`Pusher`], [`Stage`], [`Tiles`], [`OrderedTiles`] | [`ItemsMut`], [`Scatter`], [`Atomics`], [`Popper`], [`WorkQueue`] |
//! | `DeviceRows` | [`Rows`] | [`RowPusher`], [`SortedRows`] | [`RowsMut`] |
//! | `DevicePacked` | [`Packed`], [`Items`], [`Balanced`] | [`PackedPusher`] | [`PackedMut`], [`PackedItemsMut`], [`ColumnsMut`] |
//! | `DeviceMap` | [`Map`] | [`MapInserter`], [`MapAssigner`], [`MapIndexer`], [`Aggregator`], [`SharedAggregator`] | [`MapMut`], [`MapAtomics`], [`MapEraser`] |
//! | `DeviceSet` | [`Set`] | [`SetInserter`] | [`MapEraser`] |
//! | `DeviceMultiMap` | [`MultiMap`] | | |
//! | `DeviceArena` | [`Arena`] | [`Allocator`], [`Pool`] | |
//! | `DeviceBitSet` | [`BitSet`] | | [`BitSetAtomics`] |
//! | `DeviceCell` | [`Value`] | | [`LastBlock`], [`Atomics`] |
//!
//! Any [`Plain`] value can be a parameter too. [`Thread`], [`Position`], [`Warp`] and [`Block`] come
//! from the launch itself. So do the containers that live on the chip: [`SharedArray`], [`WarpVec`]
//! and [`BlockVec`]. A [`SharedSlice`] takes only its length from the host.

// docs.rs then labels each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch),
    allow(internal_features)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[cfg(not(target_pointer_width = "64"))]
compile_error!("warpvec needs a 64-bit target, so that `usize` is the same on host and device");

mod algorithms;
mod any_bits;
mod arch;
mod arena;
mod bit_set;
mod bounds;
mod cell;
mod debug;
mod inline_vec;
mod launch;
mod map;
mod number;
mod packed;
mod plain;
mod print;
mod real;
mod rows;
mod scope;
mod shared;
mod sort_key;
mod storage;
mod vec;

pub use algorithms::{RetainKernels, RowKernels, ScanKernels, SortKernels};
pub use any_bits::AnyBits;
pub use arena::{Allocator, Arena, Handle, Pool, RawArena};
pub use bit_set::{BitSet, BitSetAtomics, RawBitSet};
pub use cell::{LastBlock, Value};
pub use inline_vec::InlineVec;
pub use launch::{Compiled, Kernel};
pub use map::{
    Aggregate, Aggregator, KeyIndex, Map, MapAssigner, MapAtomics, MapEraser, MapIndexer,
    MapInserter, MapKey, MapMut, Max, Min, MultiMap, RawMap, RawMultiMap, Set, SetInserter,
    SharedAggregator, Sum,
};
pub use number::{Integer, Number};
pub use packed::{
    Balanced, ColumnsMut, Packed, PackedItemsMut, PackedMut, PackedPusher, RawPacked,
};
pub use plain::Plain;
pub use real::Real;
pub use rows::{
    Contiguous, Interleaved, RawRows, RowLayout, RowMut, RowPusher, Rows, RowsMut, SortedRows,
};
pub use scope::{Block, Position, Team, Thread, Warp};
pub use shared::{BlockVec, SharedArray, SharedSlice, SharedVec, WarpVec};
pub use sort_key::SortKey;
pub use storage::Full;
pub use vec::{
    Atomic, Atomics, Items, ItemsMut, OrderedTiles, Popper, Pusher, QueuePusher, RawVec, Scatter,
    Stage, Tiles, WorkQueue,
};
pub use warpvec_macros::{AnyBits, MapKey, Plain, SortKey, device_println, kernel};

/// Iterators that methods return.
pub mod iter {
    pub use crate::inline_vec::IntoIter;
    pub use crate::rows::RowItems;
    pub use crate::scope::{Indices, Indices2d, Steps};
}

/// All that a kernel crate usually needs.
pub mod prelude {
    pub use crate::{
        Aggregator, Allocator, AnyBits, Arena, Atomics, Balanced, BitSet, BitSetAtomics, Block,
        BlockVec, ColumnsMut, Full, Handle, InlineVec, Interleaved, Items, ItemsMut, KeyIndex,
        LastBlock, Map, MapAssigner, MapAtomics, MapEraser, MapIndexer, MapInserter, MapKey,
        MapMut, Max, Min, MultiMap, OrderedTiles, Packed, PackedItemsMut, PackedMut, PackedPusher,
        Plain, Pool, Popper, Position, Pusher, Real, RowPusher, Rows, RowsMut, Scatter, Set,
        SetInserter, SharedAggregator, SharedArray, SharedSlice, SortKey, SortedRows, Stage, Sum,
        Thread, Tiles, Value, Warp, WarpVec, WorkQueue, device_println, kernel,
    };
}

/// What the host crate and the macros use. It is no part of the interface, and may change in any
/// release.
#[doc(hidden)]
pub mod __private {
    pub use warpvec_macros::in_runtime_crate;

    pub use crate::algorithms::*;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::arch::cpu;
    #[cfg(target_arch = "nvptx64")]
    pub use crate::arch::ptx;
    pub use crate::arch::{WARP, Word};
    pub use crate::bit_set::WORD_BITS;
    pub use crate::bounds::{Bounds, Unbounded};
    pub use crate::launch::*;
    pub use crate::map::{
        BUCKET_SLOTS, Census, EntryForm, Form, Run, Sketch, field_bytes, home_bucket,
    };
    pub use crate::packed::Staging;
    pub use crate::plain::{Layout, has_padding};
    pub use crate::print::{Line, Print};
    pub use crate::rows::{MAX_ROW_COUNT, Weave};
    pub use crate::shared::shared_bytes;
    pub use crate::sort_key::{Comparison, precedes_or_ties, radix_before};
    pub use crate::storage::{Header, LOSSY, MAX_NEED, Mark, RawStorage, WithScratch};
    pub use crate::vec::stored_len;
}
