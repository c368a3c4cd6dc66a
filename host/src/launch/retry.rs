//! Launching until everything fits.

use warpvec_gpu::__private::{Mark, ParamList};
use warpvec_gpu::{Compiled, Kernel};

use super::{Args, Loan, Shape};
use crate::failure::error_of;
use crate::storage::{Checkpoint, Storage};
use crate::{Error, Kernels, Result};

impl Kernels {
    /// Runs `kernel` and waits. If anything overflows, it undoes the launch, grows what was full and
    /// runs it again, until all fits. The result is that of a launch that had room from the start.
    /// A panic that follows a refusal, as in `push(item).expect(..)`, counts as that overflow.
    ///
    /// Undoing costs nothing for a container that is only appended to. One that the kernel can
    /// change in place is copied first, and so is a map unless it is new or just cleared.
    ///
    /// ```
    /// use warpvec::{Code, Device, DeviceVec, Kernels, over};
    /// use warpvec_gpu::prelude::*;
    ///
    /// #[kernel]
    /// pub fn multiples(thread: Thread, below: usize, output: Stage<usize>) {
    ///     for n in thread.grid_stride(below).filter(|n| n % 7 == 0) {
    ///         output.push(n);
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut output = DeviceVec::with_capacity(0)?;
    /// kernels.launch_growing(multiples, over(700), (700, &mut output))?;
    /// assert_eq!(output.len()?, 100);
    /// # Ok::<(), warpvec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch); if an argument has a fault from before; if a `WarpVec` or a
    /// `BlockVec` overflows; or if there is no memory to grow. Unless the GPU is lost, the containers
    /// then hold what they did before.
    pub fn launch_growing<K: Kernel + Compiled, A: Args<K::Params>>(
        &self,
        _kernel: K,
        shape: Shape,
        mut args: A,
    ) -> Result<()> {
        crate::tape::refuse("call `launch_growing`")?;
        let launched = self.launch_until_all_fits::<K, A>(shape, &mut args);
        each_written(&mut args, |storage| {
            storage.forget_old_checkpoints();
            Ok(())
        })?;
        launched
    }

    fn launch_until_all_fits<K: Kernel + Compiled, A: Args<K::Params>>(
        &self,
        shape: Shape,
        args: &mut A,
    ) -> Result<()> {
        loop {
            let checkpoint = Checkpoint::default();
            args.each_loan(&mut |loan| match loan {
                Loan::Value => Ok(()),
                Loan::Read(storage) => storage.checked_header().map(drop),
                Loan::Write(storage, _) => {
                    storage.checked_header().map(|_| storage.join(&checkpoint, 0))
                }
            })?;

            let needs = match self.launch_with::<K, A>(shape, args, true) {
                // The outputs have the mark too, as they do on the GPU.
                Err(Error::Overflow { is_on_chip: false, .. }) | Ok(()) => unmet_needs(args),
                Err(error) => Err(error),
            };
            let needs = needs.and_then(|needs| self.stream().wait().map(|()| needs));
            if needs.as_ref().is_ok_and(|needs| needs.iter().all(Option::is_none)) {
                return Ok(());
            }
            let restored = each_written(args, |storage| storage.go_back(&checkpoint).map(drop));
            let mut needs = needs?.into_iter();
            restored?;
            each_written(args, |storage| {
                needs.next().flatten().map_or(Ok(()), |need| storage.kind().grow(storage, need))
            })?;
        }
    }
}

fn each_written<P: ParamList>(
    args: &mut impl Args<P>,
    mut visit: impl FnMut(&mut Storage) -> Result<()>,
) -> Result<()> {
    args.each_loan(&mut |loan| match loan {
        Loan::Write(storage, _) => visit(storage),
        _ => Ok(()),
    })
}

/// The capacity to try next, for a container that has overflowed with this `need`.
pub(super) fn next_capacity(storage: &Storage, need: u64) -> Result<usize> {
    // After a panic, the need is only of the threads that got that far.
    let least =
        if storage.header()?.mark.kind == Mark::OVERFLOW { 2 * storage.capacity } else { 0 };
    Ok(storage.kind().wanted(storage, need as usize)?.max(least))
}

/// For each container that is written, the capacity to try next if it has overflowed.
fn unmet_needs<P: ParamList>(args: &mut impl Args<P>) -> Result<Vec<Option<usize>>> {
    let mut needs = Vec::new();
    each_written(args, |storage| {
        let header = storage.header()?;
        if header.mark.kind == Mark::KERNEL_FAILED {
            return Err(error_of(header.mark, None));
        }
        let is_short = header.need > storage.capacity as u64 && !storage.is_lossy();
        needs.push(is_short.then(|| next_capacity(storage, header.need)).transpose()?);
        Ok(())
    })?;
    if needs.iter().all(Option::is_none) {
        // What is left is a fault that no growth mends.
        each_written(args, |storage| storage.checked_header().map(drop))?;
    }
    Ok(needs)
}
