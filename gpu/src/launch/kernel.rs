//! What `#[kernel]` implements, and the code that each thread runs around the body.

use core::ptr;

use super::{Chain, Log, Needs, ParamList, Role, Setup, Watched, faults};
use crate::arch::{self, Order, ReadOnly, Word};
use crate::plain::Layout;
use crate::storage::{Mark, RawStorage, Shortfall};

/// A kernel's signature and code. Only [`#[kernel]`](crate::kernel) implements it.
///
/// Host code that takes any kernel names it:
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::{Compiled, Kernel};
///
/// fn once<K>(kernels: &Kernels, kernel: K, args: impl Args<K::Params>) -> Result<()>
/// where
///     K: Kernel + Compiled,
/// {
///     kernels.launch(kernel, Shape::new(1, 1), args)
/// }
///
/// #[kernel]
/// pub fn append(output: Stage<u32>, item: u32) {
///     output.push(item);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut output = DeviceVec::with_capacity(1)?;
/// once(&kernels, append, (&mut output, 7))?;
/// assert_eq!(output.to_vec()?, [7]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "mark the function `#[kernel]`"
)]
pub trait Kernel: 'static {
    /// A tuple of the parameters that the host gives an argument for.
    type Params: ParamList;

    /// Those, and the parameters that the launch itself provides, such as `Thread`.
    #[doc(hidden)]
    type Chain: Chain<Arguments = Self::Params>;

    #[doc(hidden)]
    fn call(views: <Self::Chain as Chain>::Views<'_>);
}

/// A kernel that has an entry point on the GPU: any that is not generic, and the listed instances of
/// one that is. Generic host code asks for an instance with `where keep<T>: Compiled`, as the
/// example of [`#[kernel]`](crate::kernel) shows.
///
/// ```
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::Compiled;
///
/// #[kernel(instances(<u32>))]
/// pub fn append<T: Plain>(output: Stage<T>, item: T) {
///     output.push(item);
/// }
///
/// assert!(<append<u32>>::NAME.ends_with("::append<u32>"));
/// ```
///
/// # Safety
///
/// Implement it only by [`#[kernel]`](crate::kernel): its hidden items may change.
// Were `Kernel` a supertrait, that bound would hide the kernel's parameters from the compiler.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not compiled as a kernel",
    note = "a generic kernel must list this instance, as in `#[kernel(instances(<u32>))]`"
)]
pub unsafe trait Compiled {
    /// The kernel's path, for messages.
    const NAME: &'static str;

    /// The name of the GPU's entry point.
    #[doc(hidden)]
    const SYMBOL: &'static str;

    /// The names of the entry points that settle its arguments, by pass.
    #[doc(hidden)]
    const SETTLE_SYMBOLS: [&'static str; 2];
}

/// What the host decided about a launch.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    /// The shared memory that each thread has in each stage: a multiple of 16 bytes, and at least that.
    pub stage_bytes: u32,
    /// What the launch is for.
    pub step: Step,
    /// The block, along x, whose first thread passes faults on and posts the launch. Threads that panic wait for it,
    /// so it is the first unless all are resident.
    pub lead_block: u32,
    /// How far ahead of its own tile a block should ask the cache for the input.
    pub ahead_bytes: usize,
    /// A word that, once it is not zero, makes the launch do nothing. Null for a launch that always runs.
    pub gate: *const u64,
    /// The host's label for the kernel.
    pub label: u64,
    /// Where its threads learn that it has failed.
    pub watched: Watched,
    /// Where the host does, on the GPU.
    pub log: *mut Log,
    /// The input that the launch is over.
    pub input: Input,
}

/// What a launch of a kernel's entry point does. All but the first take one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Step {
    /// Runs the body.
    Body,
    /// Only passes faults on, as a launch of no threads does.
    Nothing,
    /// Passes on the faults that the body's own launch could not tell from new ones.
    Before,
    /// Marks all that the body wrote, if it was told of a refusal.
    MarkAfter,
    /// Casts doubt on it instead.
    DoubtAfter,
    /// Does for a launch that has failed on the CPU what the thread that panics does on the GPU.
    Blame,
}

/// A vector that a kernel will probably read in step with [`Thread::grid_stride`](crate::Thread).
///
/// A plain loop has one load in flight for each thread, which cannot fill the memory bus. So a
/// thread first asks the cache for the items of its later rounds. A wrong guess costs time and no more.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Input {
    /// Where its items are.
    pub address: usize,
    /// The size of one.
    pub item_bytes: usize,
    /// At least its length, or zero if there is no such vector.
    pub most_items: usize,
}

/// The first parameter of a kernel's entry point.
#[repr(C)]
pub struct Arguments<K: Kernel> {
    /// What the host decided.
    pub plan: Plan,
    /// What the host sends for each parameter.
    pub raw: <K::Params as ParamList>::Raw,
}

impl<K: Kernel> Arguments<K> {
    /// The host's list as the chain's, which has a `()` for each parameter that the launch provides.
    #[inline(always)]
    fn chain(&self) -> &<K::Chain as Chain>::Raw {
        // SAFETY: a `()` moves no field.
        unsafe { &*ptr::from_ref(&self.raw).cast() }
    }

    /// Visits each container among them, with what the kernel does to it.
    pub fn each_container(&self, visit: impl FnMut(&RawStorage, Role)) {
        K::Chain::each_container(self.chain(), visit);
    }
}

/// All that the kernel's parameters ask of a launch.
pub const fn needs_of<K: Kernel>() -> Needs {
    K::Chain::NEEDS
}

/// Refuses, when the kernel is compiled, more or larger arguments than the host can pass.
pub const fn check_arguments<K: Kernel>() {
    assert!(K::Params::FITS, "a kernel takes at most 12 arguments; gather values in a struct");
    // That is PTX's limit before version 8.1, less the second parameter.
    assert!(
        size_of::<Arguments<K>>() <= 4352 - 8,
        "a kernel's arguments take at most about 4 KB in all; put a large value in a `DeviceCell`, and take it as a `Value`"
    );
}

/// A digest of everything on which the host and the entry point must agree.
pub const fn layout_of<K: Kernel + Compiled>() -> u64 {
    let needs = needs_of::<K>();
    assert!(
        needs.barriers() <= 16,
        "a block has only 16 barriers, and this kernel's parameters need more"
    );
    Layout::of::<Arguments<K>>(K::NAME)
        .and(Layout::named(env!("CARGO_PKG_VERSION")))
        .and(K::Chain::LAYOUT)
        .number(needs.shared_bytes as usize)
        .0
}

/// Runs one thread of a launch.
///
/// # Safety
///
/// Every thread of the launch calls it once, with arguments whose containers the host has lent to
/// the launch, and with the shared memory that the kernel's needs and the plan add up to.
#[inline(always)]
pub unsafe fn run<K: Kernel>(arguments: &Arguments<K>, read_only: ReadOnly) {
    let (plan, raw) = (&arguments.plan, arguments.chain());
    // SAFETY: this is the sequence of calls that `Param` asks for. A gate closes only once all have passed it.
    unsafe {
        arch::await_turn();
        if !plan.gate.is_null() && Word::load(plan.gate, Order::Relaxed) != 0 {
            return;
        }
        if const { !needs_of::<K>().is_bare } {
            let ([x, y, z], [i, j, k]) = (arch::thread_xyz(), arch::block_xyz());
            arch::tell_thread(plan.watched, const { needs_of::<K>().barriers() > 0 });
            if x | y | z | (i ^ plan.lead_block) | j | k == 0 && !begin::<K::Chain>(plan, raw) {
                return;
            }
        }
        let mut setup = Setup::new(&const { needs_of::<K>() }, plan, read_only);
        let state = K::Chain::enter(raw, &mut setup);
        K::call(K::Chain::views(&state));
        K::Chain::leave(&state, const { needs_of::<K>().common_barrier as u32 });
        let shortfall = K::Chain::shortfall(&state);
        if shortfall != Shortfall::NONE {
            let mark = Mark::shared_overflow(plan.label, shortfall);
            faults::taint::<K::Chain>(raw, Some(mark), 0, |_| true);
        }
    }
}

/// Does the first thread's own part, and tells whether the body follows.
#[inline(always)]
unsafe fn begin<C: Chain>(plan: &Plan, raw: &C::Raw) -> bool {
    // SAFETY: `run`'s contract, and this is one thread.
    unsafe {
        match plan.step {
            Step::Before => faults::pass_on_beforehand::<C>(raw),
            Step::MarkAfter | Step::DoubtAfter => {
                faults::pass_on_refusal::<C>(raw, plan.step == Step::MarkAfter)
            }
            Step::Body | Step::Nothing | Step::Blame => {
                let inherited = faults::pass_on::<C>(raw);
                if arch::HANDLES_PANICS {
                    plan.watched.post::<C>(plan, raw, inherited);
                } else if plan.step == Step::Blame {
                    plan.watched.post::<C>(plan, raw, inherited);
                    plan.watched.blame();
                }
            }
        }
    }
    plan.step == Step::Body
}
