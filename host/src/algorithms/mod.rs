//! The operations on whole containers, which the library's own kernels carry out.

mod bits;
mod copy;
mod group;
mod row_sort;
mod scan;
mod select;
mod sort;

use warpvec_gpu::__private::{Offsets, RawStorage};

pub(crate) use row_sort::RowSorting;
pub use row_sort::RowsOf;

use crate::storage::Storage;
use crate::{DeviceVec, Error, Kernels, Plain, Result, Shape};

/// A block for each `tile` of `items`, and at least one.
fn tiles(items: usize, tile: usize) -> Shape {
    Shape::new(u32::try_from(items.div_ceil(tile).max(1)).unwrap_or(u32::MAX), 1)
}

/// The launch of [`tiles`] that look back, and its zeroed words: the tickets, and a status for each block.
fn chained_tiles(items: usize, tile: usize) -> (Shape, usize) {
    (tiles(items, tile), items.div_ceil(tile).max(1) + 1)
}

/// The launch of the [`Offsets`] of `len` counts, and the zeroed words that it needs.
pub(crate) fn offsets_shape(len: usize) -> (Shape, usize) {
    chained_tiles(len, Offsets::TILE)
}

impl Kernels {
    /// Empties `vec`, and orders the stream to fill it. If that is of another device, it changes nothing.
    pub(crate) fn clear_for_output<T: Plain>(&self, vec: &mut DeviceVec<T>) -> Result<()> {
        vec.storage.forfeit();
        vec.storage.write_on(self.stream())?;
        vec.clear()?;
        vec.storage.write_on(self.stream())
    }

    /// Orders the stream to write `storage`, and has `launch` queue the kernels of the operation `name`.
    /// If the user's code in those panics on the CPU, the container is recovered and marked.
    fn rewrite(
        &self,
        name: &'static str,
        storage: &mut Storage,
        launch: impl FnOnce(RawStorage) -> Result<()>,
    ) -> Result<()> {
        let before = self.stream().is_cpu().then(|| storage.header_aside()).transpose()?;
        storage.write_on(self.stream())?;
        let launched = launch(storage.raw());
        if let Some(before) = before
            && launched.as_ref().is_err_and(Error::is_from_a_thread)
        {
            storage.recover(before, name)?;
        }
        launched
    }
}
