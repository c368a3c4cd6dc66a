//! Kernels that are compiled together.

use std::fmt;

use warpvec_gpu::__private::{
    CountBuckets, Job, Offsets, ScatterPairs, SortLongRows, SortShortRows,
};
use warpvec_gpu::{Compiled, Kernel, RowKernels};

use super::known::Known;

/// The kernels that [`Kernels::compile`](crate::Kernels::compile) is to compile.
#[derive(Default)]
#[must_use = "nothing is compiled until `Kernels::compile`"]
pub struct KernelSet(pub(super) Vec<Known>);

impl KernelSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel.
    pub fn with<K: Kernel + Compiled>(self, _kernel: K) -> Self {
        self.and::<K>()
    }

    /// Adds the library's kernels that group and sort such rows, but for that of very long rows.
    pub fn with_rows<R: RowKernels>(self, _row_kernels: R) -> Self {
        let grouping =
            self.and::<Job<CountBuckets>>().and::<Job<Offsets>>().and::<Job<ScatterPairs<R>>>();
        grouping.and::<Job<SortShortRows<R>>>().and::<Job<SortLongRows<R>>>()
    }

    fn and<K: Kernel + Compiled>(mut self) -> Self {
        self.0.push(Known::of::<K>());
        self
    }
}

impl fmt::Debug for KernelSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.iter().map(|kernel| kernel.entry.name)).finish()
    }
}
