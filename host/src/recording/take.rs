//! What one run of a recording's closure has queued, and the state for which that is right.

use std::any::TypeId;
use std::ptr;
use std::sync::Arc;

use super::script::Script;
use crate::backend::{Graph, Held};
use crate::launch::Member;
use crate::storage::Look;
use crate::tape::{Op, Staleness, Tape, Usage};
use crate::{Containers, Kernels, Result, Stream};

/// The containers of a state, in their places.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Arrangement(pub Vec<(TypeId, Look)>);

impl Arrangement {
    pub fn of(members: &[Member<'_>]) -> Self {
        Self(members.iter().map(|member| (member.container, member.storage.look())).collect())
    }

    /// Whether both have the same containers, none of which has moved, in whatever places.
    pub fn has_frames_of(&self, other: &Self) -> bool {
        let sorted = |Self(looks): &Self| {
            let mut frames = Vec::from_iter(looks.iter().map(|(_, look)| look.frame));
            frames.sort_unstable();
            frames
        };
        sorted(self) == sorted(other)
    }

    /// Swaps `members` into this arrangement, for which the work has been queued. Needs them to have its frames.
    pub fn restore(&self, members: &mut [Member<'_>]) {
        for (place, (_, look)) in self.0.iter().enumerate() {
            let now = members.iter().position(|member| member.storage.frame() == look.frame);
            Member::swap(members, [place, now.expect("the containers are the same")]);
            members[place].storage.assume(look);
        }
    }
}

pub(super) struct Take {
    pub before: Arrangement,
    pub after: Arrangement,
    /// For each place before.
    pub usages: Vec<Usage>,
    pub ops: Vec<Op>,
    /// It is made when it is first needed.
    graph: Option<Box<dyn Graph>>,
    /// The temporaries and the scratch.
    _held: Vec<Held>,
}

impl Take {
    /// Calls `work`, and returns what that queued, unless to queue it again would not be the same.
    pub fn of<S: Containers>(
        kernels: &Kernels,
        staleness: &Staleness,
        state: &mut S,
        work: impl FnOnce(&Kernels, &mut S) -> Result<()>,
    ) -> Result<Option<Self>> {
        let (mut tape, mut members) = (Tape::new(kernels.stream(), staleness), Member::all(state));
        let before = Arrangement::of(&members);
        let uses_before: u64 =
            members.iter_mut().map(|member| member.storage.enter(&mut tape)).sum();

        let (result, Tape { ops, members: usages, made, scratch, is_partial, .. }) =
            tape.run(|| work(kernels, state));
        result?;
        drop(scratch);

        let mut members = Member::all(state);
        let after = Arrangement::of(&members);
        let uses_after: u64 = members.iter_mut().map(|member| member.storage.use_count()).sum();
        let usages = Vec::from_iter(usages.into_iter().map(|(_, usage)| usage));
        let held = Vec::from_iter(made.into_iter().map(|(_, held)| held));
        let is_repeatable = !is_partial
            && after.has_frames_of(&before)
            // No container that it made lives on.
            && held.iter().all(|held| Arc::strong_count(held) == 1)
            // No other thread had a part in it.
            && uses_after == uses_before + usages.iter().map(|usage| usage.uses).sum::<u64>();
        Ok(is_repeatable.then_some(Self { before, after, usages, ops, graph: None, _held: held }))
    }

    /// Orders the stream for the work, which needs `members` to be in the arrangement before it, and makes the graph.
    pub fn prepare(
        &mut self,
        kernels: &Kernels,
        members: &mut [Member<'_>],
    ) -> Result<&mut dyn Graph> {
        if self.graph.is_none() {
            let mut script = Script::new(kernels, ptr::null());
            script.add(&self.ops)?;
            self.graph = Some(script.finish()?);
        }
        for (member, &usage) in members.iter_mut().zip(&self.usages) {
            member.storage.prepare_for(usage, kernels.stream())?;
        }
        Ok(self.graph.as_deref_mut().expect("it was made"))
    }

    /// Makes valid, and marks, all that the work writes, after the CPU has stopped part way through it.
    pub fn recover(&self, members: &mut [Member<'_>], stream: &Stream) -> Result<()> {
        let written =
            self.before.0.iter().zip(&self.usages).filter(|(_, usage)| usage.reach.is_some());
        for ((_, look), _) in written {
            for member in members.iter_mut().filter(|member| member.storage.frame() == look.frame) {
                member.storage.write_on(stream)?;
                member.storage.upkeep.forget();
                member.storage.recover(member.storage.header()?, "replay")?;
            }
        }
        Ok(())
    }
}
