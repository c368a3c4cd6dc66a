//! Shapes of launch that upset code which assumes whole warps.

use proptest::prelude::*;
use warpvec::{Shape, over};

/// A launch whose threads the test can count.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

pub const AWKWARD: [Exact; 6] = [
    Exact { grid: [5, 1, 1], block: [1, 1, 1] },
    Exact { grid: [3, 1, 1], block: [31, 1, 1] },
    Exact { grid: [4, 1, 1], block: [33, 1, 1] },
    Exact { grid: [5, 1, 1], block: [64, 1, 1] },
    Exact { grid: [2, 1, 1], block: [1000, 1, 1] },
    Exact { grid: [2, 3, 2], block: [7, 5, 3] },
];

impl Exact {
    pub const fn line(blocks: u32, threads: u32) -> Self {
        Self { grid: [blocks, 1, 1], block: [threads, 1, 1] }
    }

    pub fn shape(self) -> Shape {
        Shape::new(<(u32, u32, u32)>::from(self.grid), <(u32, u32, u32)>::from(self.block))
    }

    pub fn block_threads(self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn threads(self) -> usize {
        self.grid.iter().product::<u32>() as usize * self.block_threads()
    }
}

/// The library's own choice for `work` items, and then the awkward shapes.
pub fn shapes(work: usize) -> impl Iterator<Item = Shape> {
    [over(work)].into_iter().chain(AWKWARD.map(Exact::shape))
}

pub fn any_exact() -> impl Strategy<Value = Exact> {
    prop_oneof![
        (1..6_u32, 1..200_u32).prop_map(|(blocks, threads)| Exact::line(blocks, threads)),
        ([1..3_u32, 1..3, 1..3], [1..9_u32, 1..6, 1..4])
            .prop_map(|(grid, block)| Exact { grid, block }),
    ]
}

/// For kernels that deal their work, and so are right whatever the launch is said to be over.
pub fn any_shape() -> impl Strategy<Value = Shape> {
    prop_oneof![
        any_exact().prop_map(Exact::shape),
        (0..2000_usize).prop_map(over),
        (0..500_usize, 1..130_u32).prop_map(|(work, threads)| over(work).with_block(threads)),
    ]
}
