//! A kernel crate on a device, and one launch of one of its kernels.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use warpvec_gpu::__private::{Arguments, Cons, Header, Job, Needs, Plan, Routine, Settle, Step};
use warpvec_gpu::{Compiled, Kernel};

use super::fitted::{Duties, Fitted};
use super::known::Known;
use super::{Args, Code, Lending, Loan, Shape};
use crate::backend::{Entry, Function, Identity, Prepared, Program};
use crate::label::Name;
use crate::storage::Storage;
use crate::{Device, Error, Result, Stream, lock};

/// A kernel crate, loaded on a device, and the stream that its launches go to. Clones are cheap.
///
/// ```
/// use warpvec::{Code, Device, DeviceVec, Kernels, over};
/// use warpvec_gpu::prelude::*;
///
/// #[kernel]
/// pub fn scale(values: ItemsMut<f32>, factor: f32) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
///
/// # Device::cpu().set_default();
/// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut values = DeviceVec::from_slice(&[1.0, 2.0])?;
/// kernels.launch(scale, over(&values), (&mut values, 1.5))?;
/// assert_eq!(values.to_vec()?, [1.5, 3.0]);
/// # Ok::<(), warpvec::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernels {
    loaded: Arc<Loaded>,
    stream: Stream,
    is_strict: bool,
}

/// The longest slice that a kernel is expected to make of anything but a container.
const LONGEST_VALUE: usize = 1 << 16;

/// The longest range that a kernel is expected to make of what it is `over`. A greater number may only be
/// meant to fill the device, and should cost no scratch.
const LONGEST_RANGE: usize = 1 << 32;

/// A kernel, and whether it is compiled for the largest blocks.
type Variant = (TypeId, bool);

/// A kernel's code, and its label.
type Found = (Arc<dyn Function>, u64);

struct Loaded {
    /// The kernels that have been found, and their layouts checked.
    functions: Mutex<BTreeMap<Variant, Found>>,
    program: Box<dyn Program>,
}

impl Kernels {
    /// Loads `code` on the default device.
    ///
    /// # Errors
    ///
    /// If there is no such device, and as for [`load_in`](Self::load_in).
    pub fn load(code: Code) -> Result<Self> {
        Self::load_in(code, &Device::get_default()?)
    }

    /// Loads `code` on `device`. A GPU's driver compiles each kernel at its first launch, which may also wait
    /// for the device, and keeps the result on disk for later runs.
    ///
    /// # Errors
    ///
    /// If the device is a GPU, and the code is [`Code::CPU_ONLY`] or too new for the driver or card.
    pub fn load_in(code: Code, device: &Device) -> Result<Self> {
        let program = device.stream().backend().clone().load(code.ptx)?;
        Ok(Self {
            loaded: Arc::new(Loaded { functions: Mutex::default(), program }),
            stream: device.stream().clone(),
            is_strict: false,
        })
    }

    /// The same kernels, under which a refusal is a fault of all that the launch writes.
    ///
    /// A kernel that is told of a refusal, as by `Pusher::push` or `MapInserter::insert`, may write less
    /// elsewhere because of it. To read those other outputs is then an error, where it otherwise
    /// only warns. A container that is meant to overflow is declared `lossy`.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn dedup(thread: Thread, keys: Items<u32>, seen: MapInserter<u32, ()>, new: Stage<u32>) {
    ///     thread.for_each(&keys, |_, key| {
    ///         if seen.insert(key, ()) == Ok(true) {
    ///             new.push(key);
    ///         }
    ///     });
    /// }
    ///
    /// # Device::cpu().set_default();
    /// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let keys = DeviceVec::from_slice(&Vec::from_iter(0..100))?;
    /// let (mut seen, mut new) = (DeviceMap::with_capacity(4)?, DeviceVec::with_capacity(100)?);
    /// kernels.launch(dedup, over(&keys), (&keys, &mut seen, &mut new))?;
    /// assert!(matches!(new.to_vec(), Err(Error::Overflow { capacity: 4, .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn strict(&self) -> Self {
        Self { is_strict: true, ..self.clone() }
    }

    /// The same kernels, launching on another stream.
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn on(&self, stream: &Stream) -> Result<Self> {
        if stream.device() != self.device() {
            let (belongs_to, used_on) = (stream.device().to_string(), self.device().to_string());
            return Err(Error::WrongDevice { what: "the stream".to_owned(), belongs_to, used_on });
        }
        Ok(Self {
            loaded: Arc::clone(&self.loaded),
            stream: stream.clone(),
            is_strict: self.is_strict,
        })
    }

    /// The device that the kernels run on.
    pub fn device(&self) -> Device {
        self.stream.device()
    }

    /// The stream that launches go to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Has the driver compile these kernels now, and not each at its first launch. A driver for CUDA 13 or
    /// later does so on all cores, which shortens the first run of a program that has many.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// # #[kernel]
    /// # pub fn first(_: Items<u32>) {}
    /// # #[kernel]
    /// # pub fn second(_: Items<u32>) {}
    /// # let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu())?;
    /// kernels.compile(&KernelSet::new().with(first).with(second))?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the loaded code lacks one of them, or disagrees about its parameters.
    pub fn compile(&self, set: &super::KernelSet) -> Result<()> {
        self.loaded.program.compile(&Vec::from_iter(set.0.iter().map(|kernel| kernel.entry)))?;
        set.0.iter().try_for_each(|kernel| self.find(kernel, false).map(drop))
    }

    /// Queues `kernel`, with a tuple of an argument for each of its parameters. On the GPU it
    /// returns at once.
    ///
    /// If a container overflows, the launch still succeeds, and reading that container fails. So
    /// does reading anything that a later launch computes from it, and under [`strict`](Self::strict)
    /// what this one may have left short.
    ///
    /// # Errors
    ///
    /// If a container is of another device, the device cannot run that shape, or the loaded code
    /// lacks the kernel or disagrees about its parameters. A kernel's panic is an error here on the
    /// CPU, and on the GPU at the next wait, or the next read of what the launch wrote.
    pub fn launch<K: Kernel + Compiled, A: Args<K::Params>>(
        &self,
        _kernel: K,
        shape: Shape,
        mut args: A,
    ) -> Result<()> {
        self.launch_with::<K, A>(shape, &mut args, false)
    }

    pub(super) fn launch_with<K: Kernel + Compiled, A: Args<K::Params>>(
        &self,
        mut shape: Shape,
        args: &mut A,
        will_retry: bool,
    ) -> Result<()> {
        args.each_loan(&mut |loan| {
            let storage = match loan {
                Loan::Value => return Ok(()),
                Loan::Read(storage) => storage,
                Loan::Write(storage, _) => storage,
            };
            shape = shape.probing(storage.kind().probed_bytes(storage, shape.items()));
            Ok(())
        })?;
        let mut fitted = self.fit(&Known::of::<K>(), shape, args.shared_bytes())?;
        if const { A::SETTLES } {
            // After the kernel, it would be too late to find that the code lacks them.
            self.find(&Known::of::<Job<Settle<K, 0>>>(), false)?;
            self.find(&Known::of::<Job<Settle<K, 1>>>(), false)?;
        }

        // The CPU survives a kernel's failure, and then needs each header to go back to.
        let survives = self.stream.is_cpu();
        let range = shape.items().filter(|&items| items <= LONGEST_RANGE);
        let mut longest = LONGEST_VALUE.max(range.unwrap_or(0));
        let (mut headers, mut is_whole) = (Vec::<Header>::new(), true);
        args.each_loan(&mut |loan| {
            match loan {
                Loan::Value => {}
                Loan::Read(storage) => {
                    storage.read_on(&self.stream)?;
                    // Items that are arrays can be seen flattened.
                    let Storage { capacity, item, .. } = storage;
                    longest = longest.max(capacity * (item.size() / item.align()).max(1));
                    if fitted.plan.input.most_items == 0 {
                        fitted.plan.input = storage.as_input(shape.items()).unwrap_or_default();
                    }
                }
                Loan::Write(storage, reach) => {
                    headers.extend(survives.then(|| storage.header_aside()).transpose()?);
                    is_whole &= storage.is_known_whole();
                    storage.write_within(&self.stream, reach)?;
                }
            }
            Ok(())
        })?;

        let mut lending = Lending {
            kernels: self,
            geometry: fitted.geometry,
            longest,
            will_retry,
            argument: 0,
            scratch: ptr::null_mut(),
            // SAFETY: `Lending::settle` has the routine's contract.
            settle: |&Lending { kernels, will_retry, .. }, pass, shape, work| unsafe {
                // The constant spares most kernels the compiling of both passes.
                if const { !A::SETTLES } {
                    unreachable!("no argument settles")
                } else if pass == 0 {
                    kernels.run_as(shape, Settle::<K, 0>(work, PhantomData), will_retry)
                } else {
                    kernels.run_as(shape, Settle::<K, 1>(work, PhantomData), will_retry)
                }
            },
        };
        let words = args.scratch_words(&lending);
        let scratch = (words > 0).then(|| self.stream.scratch(words, 0)).transpose()?;
        lending.scratch = scratch.as_ref().map_or(ptr::null_mut(), |scratch| scratch.words);
        let mut arguments = Arguments::<K> { plan: fitted.plan, raw: args.lend(lending)? };

        let duties = Duties::of(&arguments);
        let mut launch = |step| {
            let is_attended = will_retry && duties.has_outputs();
            // SAFETY: the borrows in `args` make each container this launch's alone or read-only, the
            // stream is ordered for that, and memory is freed only after the work that uses it.
            unsafe { fitted.launch(&self.stream, step, is_attended, &mut arguments) }
        };
        if duties.passes_faults() && !is_whole {
            launch(Step::Before)?;
        }
        let launched = launch(fitted.plan.step);
        let has_run = launched.as_ref().err().is_none_or(Error::is_from_a_thread);
        let mut finished = launched.and_then(|()| args.finish(lending));
        if finished.is_ok() && duties.passes_refusals() && !will_retry {
            let is_strict = self.is_strict || duties.is_strict;
            finished = launch(if is_strict { Step::MarkAfter } else { Step::DoubtAfter });
        }
        if has_run && finished.is_err() && !will_retry {
            let mut headers = headers.into_iter();
            args.each_loan(&mut |loan| match loan {
                Loan::Write(storage, _) => {
                    let header = headers.next().map_or_else(|| storage.header_aside(), Ok)?;
                    storage.recover(header, K::NAME)
                }
                _ => Ok(()),
            })?;
        }
        finished
    }

    /// Launches one of the library's own kernels.
    ///
    /// # Safety
    ///
    /// The routine's fields and the shape are as its documentation says, and the stream is ordered
    /// for what it reads and writes.
    pub(crate) unsafe fn run<R: Routine>(&self, shape: Shape, routine: R) -> Result<()> {
        // SAFETY: the fields and the shape are as the routine asks, and the stream is ordered for them.
        unsafe { self.run_as(shape, routine, false) }
    }

    /// As [`run`](Self::run), for a caller that may look at the routine's output at once.
    unsafe fn run_as<R: Routine>(&self, shape: Shape, routine: R, is_attended: bool) -> Result<()> {
        let fitted = self.fit_routine::<R>(shape)?;
        let mut arguments = Arguments::<Job<R>> { plan: fitted.plan, raw: Cons(routine, ()) };
        // SAFETY: the routine was fitted to this shape, and the stream is ordered for its fields.
        unsafe { fitted.launch(&self.stream, fitted.plan.step, is_attended, &mut arguments) }
    }

    /// The launch that [`run`](Self::run) would queue.
    pub(crate) fn prepare<R: Routine>(&self, shape: Shape, routine: R) -> Result<Prepared> {
        let Fitted { function, geometry, plan } = self.fit_routine::<R>(shape)?;
        Ok(Prepared::new(function, geometry, &Arguments::<Job<R>> { plan, raw: Cons(routine, ()) }))
    }

    fn fit_routine<R: Routine>(&self, shape: Shape) -> Result<Fitted> {
        let shape = if R::IS_SERIAL_ALONE && self.runs_alone() {
            Shape::new(1, 1)
        } else if R::NEEDS.block_threads > 0 {
            shape.with_block(R::NEEDS.block_threads)
        } else {
            shape
        };
        let mut fitted = self.fit(&Known::of::<Job<R>>(), shape, 0)?;
        // The library's own code is right for any dealing.
        fitted.geometry.dealing = self.stream.backend().traits().dealing;
        Ok(fitted)
    }

    /// Whether this is the CPU's fast schedule, on which a thread runs until it must wait.
    pub(crate) fn runs_alone(&self) -> bool {
        self.stream.backend().traits().identity == Identity::Cpu { seed: None }
    }

    fn find(&self, kernel: &Known, is_lean: bool) -> Result<Found> {
        let variant = (kernel.id, is_lean);
        if let Some(known) = lock(&self.loaded.functions).get(&variant) {
            return Ok(known.clone());
        }
        // Other threads go on launching while the driver compiles.
        let function = self.loaded.program.function(&Entry { is_lean, ..kernel.entry })?;
        let found = (function, Name::Kernel(kernel.entry.name).label());
        Ok(lock(&self.loaded.functions).entry(variant).or_insert(found).clone())
    }

    fn fit(&self, kernel: &Known, shape: Shape, shared_bytes: u32) -> Result<Fitted> {
        let needs = kernel.needs.and(Needs { shared_bytes, ..Needs::NONE });
        let (mut function, label) = self.find(kernel, false)?;
        if shape.needs_fewer_registers(function.most_block_threads()) {
            (function, _) = self.find(kernel, true)?;
        }
        let (geometry, plan) =
            shape.fit(kernel.entry.name, &needs, self.stream.backend().traits(), &*function)?;
        Ok(Fitted { function, geometry, plan: Plan { label, ..plan } })
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernels({:?})", self.stream)
    }
}
