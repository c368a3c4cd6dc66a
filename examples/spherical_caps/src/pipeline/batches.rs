//! Working through the spheres in batches that fit a budget of device memory.

use std::ops::Range;

use warpvec::{Device, Error, Result};

/// Batches that pass with more than the usual room, before the usual is tried again.
const PATIENCE: usize = 8;

/// The budget, and the capacities that a batch starts with. Any of those may be too small.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The memory for one batch. Only a batch of one sphere may take more.
    pub batch_bytes: usize,
    pub room: Room,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    pub caps_per_sphere: usize,
    pub vertices_per_sphere: usize,
    pub vertices_per_circle: usize,
}

impl Default for Limits {
    /// Enough for a protein with the probe of water.
    fn default() -> Self {
        let room =
            Room { caps_per_sphere: 88, vertices_per_sphere: 1100, vertices_per_circle: 112 };
        Self { batch_bytes: 1 << 30, room }
    }
}

impl Limits {
    /// A GPU needs large batches to be busy. The CPU pays for each page that it first touches, and so
    /// for every byte of the first batch.
    pub fn for_device(device: &Device) -> Self {
        let default = Self::default();
        if *device == Device::cpu() { Self { batch_bytes: 64 << 20, ..default } } else { default }
    }
}

/// How an attempt at a batch ended.
pub enum Attempt {
    Done,
    /// Something overflowed, and this would be more like it.
    Needs(Room),
    /// There is no use in going on.
    Stop,
}

/// The capacity that a container needed, if its `check` failed by its own overflow.
pub fn shortfall(check: Result<()>) -> Result<Option<usize>> {
    match check {
        Ok(()) => Ok(None),
        Err(Error::Overflow { required, read: None, .. }) => Ok(Some(required)),
        Err(other) => Err(other),
    }
}

/// Calls `attempt` until it has done all of `spheres`, in order.
///
/// After an overflow it gives the batch more room if the budget allows, and otherwise halves it. So
/// one sphere with very many neighbours ends up in a small batch, and the others do not pay for it.
pub fn in_batches<E>(
    spheres: Range<usize>,
    limits: Limits,
    bytes_per_sphere: impl Fn(Room) -> usize,
    mut attempt: impl FnMut(Range<usize>, Room) -> Result<Attempt, E>,
) -> Result<(), E> {
    let most = |room| (limits.batch_bytes / bytes_per_sphere(room).max(1)).max(1);
    let (mut start, mut room, mut len, mut passes) =
        (spheres.start, limits.room, most(limits.room), 0);
    while start < spheres.end {
        len = len.min(spheres.end - start);
        match attempt(start..start + len, room)? {
            Attempt::Stop => break,
            Attempt::Needs(more) if len <= most(more) => (room, passes) = (more, 0),
            Attempt::Needs(_) => len = len.div_ceil(2),
            Attempt::Done => {
                (start, passes) = (start + len, passes + 1);
                if passes >= PATIENCE {
                    room = limits.room;
                }
                len = most(room).min(2 * len);
            }
        }
    }
    Ok(())
}
