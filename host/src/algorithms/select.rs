//! Keeping some of a vector's items, and listing its runs.

use warpvec_gpu::__private::{Dedup, Retain, Routine, RunLengths, Selection, tile_len};
use warpvec_gpu::{Plain, RetainKernels, SortKernels};

use super::tiles;
use crate::scratch::Carver;
use crate::{DeviceVec, Kernels, Result, Shape};

/// The shape of a [`Selection`] from at most so many `items`, and its scratch.
fn launch_over<T>(items: usize) -> (Shape, usize) {
    let blocks = items.div_ceil(tile_len::<T>()).max(1);
    (tiles(items, tile_len::<T>()), Selection::scratch_words(blocks))
}

impl Kernels {
    /// Keeps the items of `vec` that pass the test which `retain_kernels!` gave `test`, in their order. It
    /// works in place, and does not wait. [`retain_kernels!`](warpvec_gpu::retain_kernels) has an example.
    ///
    /// A test that needs another container is a kernel that takes an `OrderedTiles`.
    ///
    /// # Errors
    ///
    /// If `vec` is of another device, or there is not enough memory; it is then unchanged. A fault that
    /// it has stays with it, and a test that panics fails as a kernel does.
    pub fn retain<R: RetainKernels>(&self, test: R, vec: &mut DeviceVec<R::Item>) -> Result<()> {
        // SAFETY: the routine is for these items.
        unsafe { self.select(vec, |selection| Retain(selection, test)) }
    }

    /// Keeps the first of each run of items whose keys are equal in `order`. It works in place, and does
    /// not wait. After [`sort`](Self::sort), it leaves each key once.
    ///
    /// ```
    /// use warpvec::{Code, Device, DeviceVec, Kernels};
    ///
    /// warpvec_gpu::sort_kernels!(pub Letters: u8);
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut letters = DeviceVec::from_slice(b"mississippi")?;
    /// kernels.dedup(Letters, &mut letters)?;
    /// assert_eq!(letters.to_vec()?, b"misisipi");
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`retain`](Self::retain).
    pub fn dedup<R: SortKernels>(&self, order: R, vec: &mut DeviceVec<R::Item>) -> Result<()> {
        // SAFETY: the routine is for these items.
        unsafe { self.select(vec, |selection| Dedup(selection, order)) }
    }

    /// Needs a routine that selects from items of `T`.
    unsafe fn select<T: Plain, R: Routine>(
        &self,
        vec: &mut DeviceVec<T>,
        routine: impl FnOnce(Selection) -> R,
    ) -> Result<()> {
        let (shape, words) = launch_over::<T>(vec.len_bound());
        self.rewrite(R::NAME, &mut vec.storage, |vec| {
            let scratch = self.stream().scratch(words, words)?;
            let routine = routine(Selection { vec, scratch: scratch.words });
            // SAFETY: the stream is ordered, and there is a block and a status for each tile.
            unsafe { self.run(shape, routine) }
        })
    }

    /// Replaces the contents of `runs` with the first item and the length of each run in `vec` whose keys
    /// are equal in `order`. It does not wait.
    ///
    /// Only the device knows how many there are, so `runs` does not grow. If it is too small, it keeps the
    /// first of them and has overflowed.
    ///
    /// ```
    /// # use warpvec::*;
    /// warpvec_gpu::sort_kernels!(pub Letters: char);
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let letters = DeviceVec::from_slice(&['a', 'a', 'b', 'a'])?;
    /// let mut runs = DeviceVec::with_capacity(4)?;
    /// kernels.run_lengths(Letters, &letters, &mut runs)?;
    /// assert_eq!(runs.to_vec()?, [('a', 2), ('b', 1), ('a', 1)]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a container is of another device, or there is not enough memory; `runs` is then unchanged.
    /// If `vec` has a fault, reading `runs` fails. A key that panics fails as a kernel does.
    pub fn run_lengths<R: SortKernels>(
        &self,
        order: R,
        vec: &DeviceVec<R::Item>,
        runs: &mut DeviceVec<(R::Item, usize)>,
    ) -> Result<()> {
        vec.storage.read_on(self.stream())?;
        let most = vec.len_bound();
        let (shape, words) = launch_over::<R::Item>(most);
        let stored = most.min(runs.capacity());
        let carve = |carver: &mut Carver| (carver.take_first(words + 1), carver.take(stored + 1));
        let scratch = self.stream().scratch(Carver::measure(carve), words + 1)?;
        let (zeroed, starts) = scratch.carve(carve);
        let (selection, count) =
            (Selection { vec: vec.storage.raw(), scratch: zeroed }, zeroed.wrapping_add(words));

        self.clear_for_output(runs)?;
        self.rewrite("run_lengths", &mut runs.storage, |runs| {
            let launch = |has_starts| RunLengths {
                selection,
                runs,
                count,
                starts,
                has_starts,
                kernels: order,
            };
            // SAFETY: the stream is ordered, the first launch has a block and a status for each tile, and
            // there are no more runs than items.
            unsafe {
                self.run(shape, launch(false))?;
                self.run(tiles(stored, tile_len::<usize>()), launch(true))
            }
        })
    }
}
