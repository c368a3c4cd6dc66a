//! Where a stream's failed launches tell the host of themselves.

use core::sync::atomic::AtomicU64;

use crate::storage::Mark;

/// A ring of records, in the host's memory, so that a wait which finds none has cost nothing more.
///
/// It begins as zeros. Only one launch of a stream runs at a time, and only one of its threads writes.
#[repr(C)]
pub struct Log {
    /// How many records the device has written. While the ring is full it writes no more.
    pub written: AtomicU64,
    /// How many the host has read.
    pub taken: AtomicU64,
    /// Record `n` is at `n % RECORDS`.
    pub records: [Record; Self::RECORDS],
}

impl Log {
    /// The failures that are kept until the host looks.
    pub const RECORDS: usize = 8;
}

/// The first panic of a launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record {
    /// What the launch's outputs were marked with.
    pub cause: Mark,
    /// The kernel's label.
    pub kernel: u64,
    /// What stands for the first braces of the message, if it is the library's own.
    pub values: [u64; 2],
    /// How many of those there are.
    pub value_count: u32,
    /// The launch's number.
    pub launch: u32,
    /// The thread's place in its block.
    pub thread: [u32; 3],
    /// The block's place in the grid.
    pub block: [u32; 3],
    /// The line of the source.
    pub line: u32,
    /// The column there.
    pub column: u32,
    /// The end of the file's path, and then a zero.
    pub file: [u8; 192],
    /// The start of the message, or of `core`'s template for one that has values, and then a zero.
    pub message: [u8; 256],
}
