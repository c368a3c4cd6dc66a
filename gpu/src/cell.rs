//! The views of a `DeviceCell`: a vector that always holds one item.

use core::marker::PhantomData;
use core::ops::Deref;

use bytemuck::Pod;

use crate::Plain;
use crate::arch::{self, Op, Order, Shared, Word};
use crate::launch::{Duty, FromHost, Needs, Param, Role, Setup, storage_param};
use crate::plain::Layout;
use crate::scope::{BlockScan, InKernel};
use crate::storage::{RawStorage, WithScratch};

/// The value of a `DeviceCell`, to read. The host passes `&cell`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn normalise(values: ItemsMut<f32>, total: Value<f32>) {
///     for (_, value) in values {
///         *value /= *total;
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (mut values, total) = (DeviceVec::from_slice(&[1.0, 3.0])?, DeviceCell::new(4.0)?);
/// kernels.launch(normalise, over(&values), (&mut values, &total))?;
/// assert_eq!(values.to_vec()?, [0.25, 0.75]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Value<'a, T>(&'a T);

storage_param!(Value<T: Plain>, Role::READS);

impl<T> Value<'_, T> {
    /// Needs a live cell of `T` that nothing changes while the view lasts.
    #[inline(always)]
    unsafe fn new(cell: RawStorage) -> Self {
        // SAFETY: a cell always holds a value.
        Self(unsafe { &*cell.slot(0) })
    }
}

impl<T> Deref for Value<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

/// Combines a `Part` from every thread of the launch, and then runs one step on the `T` in a
/// `DeviceCell`. The host passes `&mut cell`.
///
/// The step runs in whichever block finishes last, so no block waits and no second launch is
/// needed. Parts are combined in the order of their threads, in a grouping that depends only on the
/// launch's shape, so a sum of floats is the same on every run. A `Part` is [`Pod`], which an array
/// is and a tuple is not.
///
/// **Every thread of the launch must call [`finish`](Self::finish).** Otherwise the launch fails.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn mean(thread: Thread, input: Items<f32>, result: LastBlock<f32, f32>) {
///     let part = thread.grid_stride(input.len()).map(|i| input[i]).sum();
///     result.finish(part, |a, b| a + b, |sum, cell| *cell = sum / input.len() as f32);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (input, mut result) = (DeviceVec::from_slice(&[1.0, 2.0, 6.0])?, DeviceCell::new(0.0)?);
/// kernels.launch(mean, over(&input), (&input, &mut result))?;
/// assert_eq!(result.get()?, 3.0);
/// # Ok::<(), Error>(())
/// ```
pub struct LastBlock<'a, Part, T> {
    state: &'a State,
    scope: InKernel<'a, (Part, T)>,
}

pub struct State {
    /// The header's `aside` counts the blocks that have finished, and is zero between launches. Once a
    /// failed launch has cut it, no block is the last. The scratch has room for a `Part` from each block.
    raw: WithScratch,
    block: BlockScan,
    is_last: Shared,
    duty: Duty,
}

// SAFETY: only the step writes the cell, once every block has given up reading it.
unsafe impl<Part: Plain + Pod, T: Plain> Param for LastBlock<'static, Part, T> {
    type Source = FromHost;
    type Raw = WithScratch;
    type State = State;
    type View<'a> = LastBlock<'a, Part, T>;

    const LAYOUT: Layout =
        Layout::named("LastBlock").and(<Part as Plain>::LAYOUT).and(<T as Plain>::LAYOUT);
    // Several items a thread leave the last block fewer parts to combine.
    const NEEDS: Needs = Needs { items_per_thread: 16, ..Needs::block(BlockScan::BYTES + 16) };

    #[inline(always)]
    unsafe fn enter(raw: &WithScratch, setup: &mut Setup) -> State {
        let block =
            BlockScan { partials: setup.shared(BlockScan::BYTES), barrier: setup.barrier() };
        State { raw: *raw, block, is_last: setup.shared(16), duty: Duty::new() }
    }

    #[inline(always)]
    unsafe fn view(state: &State) -> LastBlock<'_, Part, T> {
        LastBlock { state, scope: PhantomData }
    }

    #[inline(always)]
    unsafe fn leave(state: &State, _: u32) {
        assert!(
            state.duty.is_done(),
            "a thread returned without calling `LastBlock::finish`; every thread must"
        );
    }

    #[inline(always)]
    fn container(raw: &WithScratch) -> Option<(RawStorage, Role)> {
        Some((raw.storage, Role { is_cut: true, ..Role::CHANGES }))
    }
}

/// Counts this block, and returns how many came before. Needs a live counter.
#[inline(always)]
unsafe fn count_finished(blocks: *mut u64) -> u64 {
    // SAFETY: the counter is accessed atomically. This releases the block's part and its reads of the cell; in the
    // last block, it acquires those of all the others.
    unsafe { Word::fetch(blocks, Op::Add, 1, Order::AcqRel) }
}

impl<Part: Plain + Pod, T: Plain> LastBlock<'_, Part, T> {
    /// The cell's value from before this launch.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the step runs only after this thread has given the view to `finish`.
        unsafe { arch::read(self.state.raw.storage.slot(0)) }
    }

    /// Contributes this thread's `part`, of up to 64 bytes. One thread of the launch then calls
    /// `step` with the combination of all of them, and the cell's value to change.
    ///
    /// `combine` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn finish(
        self,
        part: Part,
        combine: impl Fn(Part, Part) -> Part,
        step: impl FnOnce(Part, &mut T),
    ) {
        if arch::cannot_wait() {
            return;
        }
        let State { raw, block, is_last, duty } = self.state;
        let (parts, finished, blocks) =
            (raw.scratch.cast::<Part>(), raw.storage.finished_blocks(), arch::block_count());
        let (thread, threads) = (arch::thread_in_block(), arch::block_threads());

        // SAFETY: each block writes its own part, and the last reads them only after its ticket.
        // Every thread comes to the barrier, or fails the launch in `leave`. A `Part` is `Pod`.
        unsafe {
            let of_block = block.scan(part, threads, &combine).total;
            if thread == 0 {
                arch::write(parts.add(arch::block_index()), of_block);
                let before = count_finished(finished);
                is_last.write(u32::from(before + 1 == blocks as u64));
            }
            block.barrier();
            if is_last.read::<u32>() != 0 {
                let stretch = blocks.div_ceil(threads as usize);
                let first = thread as usize * stretch;
                let own = (first..blocks.min(first + stretch))
                    .map(|i| arch::read(parts.add(i)))
                    .reduce(&combine);
                let all = block
                    .scan(own.unwrap_or(part), blocks.div_ceil(stretch) as u32, &combine)
                    .total;
                if thread == 0 {
                    Word::store(finished, 0, Order::Relaxed);
                    let mut value = arch::read(raw.storage.slot::<T>(0));
                    step(all, &mut value);
                    arch::write(raw.storage.slot(0), value);
                }
            }
        }
        duty.done();
    }
}
