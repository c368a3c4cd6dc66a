//! Runs small launches of the real algorithms under the schedules and stale loads that loom can
//! find: all of them, or all within a stated number of preemptions. It fails on a wrong result, a
//! data race, or an access outside an allocation.
//!
//! ```text
//! RUSTFLAGS="--cfg loom" cargo test -p warpvec-gpu --release --test loom --target-dir target/loom
//! ```
//!
//! Each block has one thread, so this covers what blocks do to each other through device memory.
//! The seeded CPU schedule covers the threads within a block.

#![cfg(loom)]

mod balanced;
mod last_block;
mod launch;
mod map;
mod ordered;
mod push;
mod queue;
mod rows;
mod shares;
mod storage;
mod watch;
mod whole;
