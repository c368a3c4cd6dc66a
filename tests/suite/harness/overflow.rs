//! Taking an overflow's error apart.

use warpvec::{Error, Result};

/// The fields of [`Error::Overflow`].
#[derive(Debug)]
pub struct Overflow {
    pub container: String,
    pub required: usize,
    pub capacity: usize,
    pub row: Option<usize>,
    pub read: Option<String>,
}

#[track_caller]
pub fn overflow<T>(result: Result<T>) -> Overflow {
    match result.map(drop) {
        Err(Error::Overflow { container, required, capacity, row, read, .. }) => {
            Overflow { container, required, capacity, row, read }
        }
        other => panic!("expected an overflow, and got {other:?}"),
    }
}

/// What was required, and the capacity that there was.
#[track_caller]
pub fn need<T>(result: Result<T>) -> (usize, usize) {
    let Overflow { required, capacity, .. } = overflow(result);
    (required, capacity)
}
