//! Which queued work is certain to come before which.

use std::collections::BTreeMap;

use super::machine::Handle;

/// A piece of work: its stream, and its number there.
#[derive(Clone, Copy)]
pub struct Moment(Handle, u64);

/// For each stream, how much of its work is certain to have ended: a vector clock.
#[derive(Clone, Default)]
pub struct Clock(BTreeMap<Handle, u64>);

impl Clock {
    pub fn tick(&mut self, stream: Handle) -> Moment {
        let count = self.0.entry(stream).or_default();
        *count += 1;
        Moment(stream, *count)
    }

    pub fn join(&mut self, other: &Self) {
        for (&stream, &count) in &other.0 {
            let own = self.0.entry(stream).or_default();
            *own = count.max(*own);
        }
    }

    pub fn is_after(&self, &Moment(stream, count): &Moment) -> bool {
        self.0.get(&stream).is_some_and(|&own| own >= count)
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|(&stream, &count)| self.is_after(&Moment(stream, count)))
    }
}

/// The work that has reached an allocation since it was last written.
#[derive(Default)]
pub struct Uses {
    write: Option<Moment>,
    reads: Vec<Moment>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Uses {
    /// Whether all that an access would conflict with comes before `clock`.
    pub fn allow(&self, access: Access, clock: &Clock) -> bool {
        let reads = if access == Access::Write { &self.reads[..] } else { &[] };
        self.write.iter().chain(reads).all(|moment| clock.is_after(moment))
    }

    pub fn record(&mut self, access: Access, moment: Moment) {
        match access {
            Access::Read => self.reads.push(moment),
            Access::Write => *self = Self { write: Some(moment), reads: Vec::new() },
        }
    }
}
