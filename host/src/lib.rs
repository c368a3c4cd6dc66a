//! Containers that GPU kernels can push to: the host's side, which owns their storage, launches the
//! kernels and reads the results. Kernels are written against `warpvec-gpu`.
//!
//! ```
//! use warpvec::{Code, Device, DeviceVec, Error, Kernels, over};
//! use warpvec_gpu::prelude::*;
//!
//! #[kernel]
//! pub fn keep_even(thread: Thread, input: Items<u32>, output: Stage<u32>) {
//!     for i in thread.grid_stride(input.len()) {
//!         if input[i] % 2 == 0 {
//!             output.push(input[i]);
//!         }
//!     }
//! }
//!
//! # Device::cpu().set_default();
//! let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
//! let input = DeviceVec::from_slice(&Vec::from_iter(0..100))?;
//! let mut evens = DeviceVec::with_capacity(10)?;
//!
//! kernels.launch(keep_even, over(&input), (&input, &mut evens))?;
//! assert!(matches!(evens.to_vec(), Err(Error::Overflow { required: 50, capacity: 10, .. })));
//!
//! evens.clear()?;
//! kernels.launch_growing(keep_even, over(&input), (&input, &mut evens))?;
//! assert_eq!(evens.len()?, 50);
//! # Ok::<(), warpvec::Error>(())
//! ```
//!
//! The examples here run on the CPU, so their kernels can stand beside the host's code. For the GPU,
//! kernels live in a `no_std` crate that `warpvec-build` compiles, the feature `gpu` is on, and
//! [`include_kernels!`] takes the place of [`Code::CPU_ONLY`].
//!
//! | Container | Holds |
//! |---|---|
//! | [`DeviceVec`] | Items that kernels push, read or change |
//! | [`DeviceRows`] | A list of fixed capacity for each of many things, in order if need be |
//! | [`DevicePacked`] | Rows of any lengths, end to end |
//! | [`DeviceMap`], [`DeviceSet`] | Values or aggregates by key, or keys alone |
//! | [`DeviceMultiMap`] | Many values for a key |
//! | [`DeviceArena`] | Runs of items, known by handles |
//! | [`DeviceBitSet`] | A bit for each of many things |
//! | [`DeviceCell`] | One value |

// docs.rs then labels each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

mod algorithms;
mod arena;
mod backend;
mod bit_set;
mod cell;
mod device;
mod error;
mod failure;
#[cfg(feature = "gpu")]
mod interop;
mod label;
mod launch;
mod map;
mod packed;
mod recording;
mod rows;
mod scratch;
mod storage;
mod stream;
mod tape;
mod vec;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use algorithms::RowsOf;
pub use arena::{DeviceArena, HostArena};
pub use bit_set::DeviceBitSet;
pub use cell::DeviceCell;
pub use device::Device;
pub use error::{Error, Result};
pub use launch::{
    Arg, Args, Code, Containers, Dimensions, KernelSet, Kernels, Shape, SharedLen, Work, over,
};
pub use map::{DeviceMap, DeviceMultiMap, DeviceSet};
pub use packed::DevicePacked;
pub use recording::Recording;
pub use rows::DeviceRows;
pub use storage::PendingCheck;
pub use stream::Stream;
pub use vec::{DeviceVec, PinnedVec};
#[doc(no_inline)]
pub use warpvec_gpu::{
    Aggregate, AnyBits, Compiled, Contiguous, Handle, InlineVec, Interleaved, Kernel, KeyIndex,
    MapKey, Max, Min, Number, Plain, RetainKernels, RowKernels, RowLayout, ScanKernels,
    SortKernels, SortKey, Sum,
};
pub use warpvec_macros::Containers;

/// What the macros use. It is no part of the interface, and may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::launch::Member;
}

/// Locks past a poisoning: each of this crate's locks guards a value that is valid at every step.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
