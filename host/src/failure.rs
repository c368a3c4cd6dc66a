//! Launches that have failed.
//!
//! A mark in device memory has room only for a launch's number. What happened is kept here.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use warpvec_gpu::__private::Mark;

use crate::label::describe;
use crate::{Error, lock};

/// How many accounts are kept. A container that an older failure has marked names only the kernel.
const KEPT: usize = 1024;

static ACCOUNTS: Mutex<VecDeque<(u32, String)>> = Mutex::new(VecDeque::new());

/// Which launch of the process this is.
#[derive(Clone, Copy)]
pub(crate) struct Serial {
    count: u64,
    /// Whether the host looks at the launch's outputs at once, and so needs no other word of a failure.
    is_attended: bool,
}

impl Serial {
    const COUNT_BITS: u32 = 30;
    const ATTENDED: u32 = 1 << Self::COUNT_BITS;

    pub fn next(is_attended: bool) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { count: COUNT.fetch_add(1, Ordering::Relaxed), is_attended }
    }

    /// What the device knows it by, which is never zero.
    pub fn number(self) -> u32 {
        let attended = if self.is_attended { Self::ATTENDED } else { 0 };
        1 << 31 | attended | (self.count as u32 % (1 << Self::COUNT_BITS))
    }

    /// Two launches of one era never have the same number.
    #[cfg(feature = "gpu")]
    pub fn era(self) -> u64 {
        self.count >> Self::COUNT_BITS
    }

    /// Whether the launch with this number was attended.
    pub fn is_attended(number: u32) -> bool {
        number & Self::ATTENDED != 0
    }
}

/// A thread's panic, in the words that every back end gives it.
pub(crate) fn describe_panic(
    thread: [u32; 3],
    block: [u32; 3],
    message: &str,
    place: Option<impl fmt::Display>,
) -> String {
    let place = place.map_or(String::new(), |place| format!(" (at {place})"));
    format!("thread {thread:?} of block {block:?} panicked: {message}{place}")
}

/// Keeps the account of how the launch with this number failed.
pub(crate) fn record(launch: u32, account: String) {
    let mut accounts = lock(&ACCOUNTS);
    accounts.truncate(KEPT - 1);
    accounts.push_front((launch, account));
}

/// The account of the failure that a [`Mark::KERNEL_FAILED`] stands for, if there is one.
pub(crate) fn account_of(mark: Mark) -> Option<String> {
    let accounts = lock(&ACCOUNTS);
    accounts
        .iter()
        .find(|(launch, _)| u64::from(*launch) == mark.value)
        .map(|found| found.1.clone())
}

/// The causes of a stream's failed launches that no error has yet told of.
#[derive(Default)]
pub(crate) struct Untold(Mutex<Vec<Mark>>);

/// A kernel that fails in each round of a loop has failed for one reason.
fn is_alike(a: Mark, b: Mark) -> bool {
    (a.kind, a.origin) == (b.kind, b.origin)
}

impl Untold {
    /// Adds a cause, and tells whether it is the first of its like.
    #[cfg(feature = "gpu")]
    pub fn add(&self, cause: Mark) -> bool {
        let mut causes = lock(&self.0);
        let is_new = !causes.iter().any(|&other| is_alike(other, cause));
        causes.extend(is_new.then_some(cause));
        is_new
    }

    /// Notes that an error has told of `cause`.
    pub fn dismiss(&self, cause: Mark) {
        lock(&self.0).retain(|&other| !is_alike(other, cause));
    }

    /// Takes the earliest cause.
    pub fn take(&self) -> Option<Mark> {
        let mut causes = lock(&self.0);
        (!causes.is_empty()).then(|| causes.remove(0))
    }
}

/// The error that `mark` stands for, found in the container with the label `read` if in any.
pub(crate) fn error_of(mark: Mark, read: Option<u64>) -> Error {
    let Mark { kind, origin, value, limit } = mark.unpacked();
    let (value, limit, is_on_chip) =
        (value as usize, limit as usize, kind == Mark::SHARED_OVERFLOW);
    match kind {
        Mark::OVERFLOW | Mark::SHARED_OVERFLOW => Error::Overflow {
            container: if is_on_chip {
                format!("a `WarpVec` or `BlockVec` of {}", describe(origin))
            } else {
                describe(origin)
            },
            required: value,
            capacity: limit,
            row: None,
            read: read.filter(|&read| read != origin).map(describe),
            is_on_chip,
        },
        Mark::NO_SUCH_ROW => {
            Error::NoSuchRow { container: describe(origin), row: value, rows: limit }
        }
        Mark::UNDONE => Error::Undone { container: describe(origin) },
        Mark::READ_PAST_END | Mark::WRITE_PAST_END => Error::OutOfRange {
            container: describe(origin),
            start: limit,
            end: value,
            len: limit,
            is_write: kind == Mark::WRITE_PAST_END,
        },
        _ => {
            let account = account_of(mark).unwrap_or_else(|| "it ended part way".to_owned());
            let left = read.map_or(String::new(), |read| {
                format!("; {} holds what it left, or was computed from that", describe(read))
            });
            Error::KernelFailed {
                kernel: describe(origin),
                cause: account + &left,
                device_usable: true,
            }
        }
    }
}
