//! The ways to append to a vector, and what each should leave there.

use std::collections::{HashMap, HashSet};
use std::fmt::Debug;

use test_kernels::append::*;
use warpvec::{DeviceVec, Kernels, Result, Shape};

use super::{assert_same, sorted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Push,
    Stage,
    Tiles,
    Ordered,
    PushRuns,
    StageRuns,
    StageSinglesAndRuns,
    TileRuns,
    OrderedRuns,
}

/// Calls a method of `Kernels` with the way's kernel.
macro_rules! with_kernel {
    ($way:expr, $kernels:ident.$method:ident($($argument:expr),*)) => {
        match $way {
            Way::Push => $kernels.$method(push_each, $($argument),*),
            Way::Stage => $kernels.$method(stage_each, $($argument),*),
            Way::Tiles => $kernels.$method(tile_first, $($argument),*),
            Way::Ordered => $kernels.$method(ordered_first, $($argument),*),
            Way::PushRuns => $kernels.$method(push_runs, $($argument),*),
            Way::StageRuns => $kernels.$method(stage_runs, $($argument),*),
            Way::StageSinglesAndRuns => $kernels.$method(stage_singles_and_runs, $($argument),*),
            Way::TileRuns => $kernels.$method(tile_runs, $($argument),*),
            Way::OrderedRuns => $kernels.$method(ordered_runs, $($argument),*),
        }
    };
}

impl Way {
    pub const ALL: [Self; 9] = [
        Self::Push,
        Self::Stage,
        Self::Tiles,
        Self::Ordered,
        Self::PushRuns,
        Self::StageRuns,
        Self::StageSinglesAndRuns,
        Self::TileRuns,
        Self::OrderedRuns,
    ];

    pub fn keeps_runs(self) -> bool {
        !matches!(self, Self::Push | Self::Stage | Self::Tiles | Self::Ordered)
    }

    pub fn keeps_order(self) -> bool {
        matches!(self, Self::Ordered | Self::OrderedRuns)
    }

    /// The most outputs of one input that it appends. A filter takes only the first.
    pub fn most_outputs(self) -> usize {
        if matches!(self, Self::Tiles | Self::Ordered) { 1 } else { usize::MAX }
    }

    pub fn launch(
        self,
        kernels: &Kernels,
        shape: Shape,
        input: &DeviceVec<u32>,
        fan: Fan,
        output: &mut DeviceVec<u32>,
    ) -> Result<()> {
        with_kernel!(self, kernels.launch(shape, (input, fan, output)))
    }

    pub fn launch_growing(
        self,
        kernels: &Kernels,
        shape: Shape,
        input: &DeviceVec<u32>,
        fan: Fan,
        output: &mut DeviceVec<u32>,
    ) -> Result<()> {
        with_kernel!(self, kernels.launch_growing(shape, (input, fan, output)))
    }

    /// What a loop on the host makes of the inputs from zero.
    pub fn model(self, inputs: usize, fan: Fan) -> Vec<u32> {
        (0..inputs as u32).flat_map(|input| fan.outputs(input).take(self.most_outputs())).collect()
    }

    /// Checks the output of a launch that had room.
    #[track_caller]
    pub fn assert_complete(self, found: &[u32], inputs: usize, fan: Fan, case: impl Debug) {
        let case = (self, inputs, fan, case);
        assert_same(&sorted(found.to_vec()), &self.model(inputs, fan), &case);
        self.assert_part(found, inputs, fan, case.3);
    }

    /// Checks that `found` holds only outputs, each once, and in whole runs or in order if the way
    /// promises that.
    #[track_caller]
    pub fn assert_part(self, found: &[u32], inputs: usize, fan: Fan, case: impl Debug) {
        let (model, case) = (self.model(inputs, fan), (self, inputs, fan, case));
        let mut left: HashSet<u32> = model.iter().copied().collect();
        for item in found {
            assert!(left.remove(item), "{case:?}: {item} was never appended, or is stored twice");
        }
        if self.keeps_order() {
            assert_same(found, &model[..found.len()], &case);
        }
        if self.keeps_runs() {
            let same_run = |a: &u32, b: &u32| a / RUN_PITCH == b / RUN_PITCH;
            let runs: HashMap<_, _> =
                model.chunk_by(same_run).map(|run| (run[0] / RUN_PITCH, run)).collect();
            for run in found.chunk_by(same_run) {
                assert_eq!(run, runs[&(run[0] / RUN_PITCH)], "{case:?}: a run is not whole");
            }
        }
    }
}
