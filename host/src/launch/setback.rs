//! Undoing the work of a growing scope, and growing what it found too small.

use warpvec_gpu::__private::Mark;

use super::Member;
use super::retry::next_capacity;
use crate::failure::error_of;
use crate::storage::Checkpoint;
use crate::{Error, Result, Stream};

/// Why the work since a checkpoint must be undone.
pub(super) struct Setback {
    /// What to report, unless growth mends it.
    error: Error,
    /// What the checks after that work found, if it came as far as those.
    ///
    /// Each is the first fault behind a container, whose need was counted from data that was still whole. A later
    /// need may be nonsense, so growth goes by these alone.
    faults: Vec<Mark>,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self { error, faults: Vec::new() }
    }
}

impl Setback {
    pub fn of_faults(faults: Vec<Mark>) -> Option<Self> {
        Some(Self { error: error_of(*faults.first()?, None), faults })
    }

    /// Takes `members` back to `checkpoint`, and grows those that have overflowed. It fails if there are none, but
    /// for overflows that have been `mended` before and have come again at the same capacity.
    pub fn mend(
        self,
        stream: &Stream,
        mut members: Vec<Member<'_>>,
        checkpoint: &Checkpoint,
        mended: &mut Vec<Mark>,
    ) -> Result<()> {
        let Self { error, mut faults } = self;
        stream.queue().wait()?;
        if faults.is_empty() {
            for Member { storage, .. } in &members {
                faults.extend(storage.check_later()?.wait_for_fault()?);
            }
        }
        // The stream would tell of these again, and of any overflow in the work that was queued ahead.
        let overflows = members.iter().map(|member| member.storage.any_overflow());
        overflows
            .chain(faults.iter().copied())
            .for_each(|cause| stream.queue().untold().dismiss(cause));

        faults.retain(|new| {
            mended.iter().all(|old| (old.origin, old.limit) != (new.origin, new.limit))
        });
        mended.extend(&faults);
        put_in_their_places(&mut members, checkpoint);
        let capacities = members.iter().map(|Member { storage, .. }| {
            storage
                .need_among(&faults, checkpoint)
                // A need that has risen in mid-run will probably rise further, and each try repeats much work.
                .map(|need| next_capacity(storage, need + need / 8))
                .transpose()
        });
        let capacities = capacities.collect::<Result<Vec<_>>>()?;

        // After an error nothing more grows, but each container must still go back.
        let mut result = if capacities.iter().any(Option::is_some) { Ok(()) } else { Err(error) };
        for (place, (Member { storage, .. }, capacity)) in
            members.into_iter().zip(capacities).enumerate()
        {
            let is_in_place = storage.place_in(checkpoint) == Some(place);
            let is_back = storage.go_back(checkpoint);
            let is_whole = is_in_place && is_back == Ok(true);
            result = result.and(is_back).and_then(|_| match capacity {
                // Growth would hide an overflow from before the scope.
                Some(capacity) if capacity > storage.capacity => {
                    storage.checked_header().and_then(|_| storage.kind().grow(storage, capacity))
                }
                _ => Ok(()),
            });
            if !is_whole {
                result = result.and(storage.mark_undone());
            }
        }
        result
    }
}

/// Undoes any swaps since `checkpoint`.
fn put_in_their_places(members: &mut [Member<'_>], checkpoint: &Checkpoint) {
    for place in 0..members.len() {
        // No two have one home, so each swap puts a container in its own for good.
        while let Some(home) = members[place].storage.place_in(checkpoint)
            && Member::swap(members, [place, home])
        {}
    }
}
