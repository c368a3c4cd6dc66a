//! A kernel crate on a device, and one launch of one of its kernels.

use std::any::TypeId;
use std::collections::{BTreeMap, btree_map};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use warpvec_gpu::__private::cpu::ReadOnly;
use warpvec_gpu::__private::{
    Arguments, Cons, Header, Job, Needs, Plan, Routine, Settle, layout_of, needs_of, run,
};
use warpvec_gpu::{Compiled, Kernel};

use super::{Args, Code, Lending, Loan, Shape};
use crate::backend::{Entry, Function, Geometry, Identity, Program};
use crate::storage::Name;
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
/// let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let mut values = DeviceVec::from_slice(&[1.0, 2.0])?;
/// kernels.launch(scale, over(&values), (&mut values, 1.5))?;
/// assert_eq!(values.to_vec()?, [1.5, 3.0]);
/// # Ok::<(), warpvec::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernels {
    loaded: Arc<Loaded>,
    stream: Stream,
}

/// A kernel, and whether it is compiled for the largest blocks.
type Variant = (TypeId, bool);

struct Loaded {
    /// The kernels that have been found, and their layouts checked.
    functions: Mutex<BTreeMap<Variant, Arc<dyn Function>>>,
    program: Box<dyn Program>,
}

/// A kernel that is ready for its arguments.
struct Fitted {
    function: Arc<dyn Function>,
    geometry: Geometry,
    plan: Plan,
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

    /// Loads `code` on `device`.
    ///
    /// # Errors
    ///
    /// If the device is a GPU, and the code is [`Code::CPU_ONLY`] or too new for the driver or card.
    pub fn load_in(code: Code, device: &Device) -> Result<Self> {
        let program = device.stream().backend().clone().load(code.ptx)?;
        Ok(Self {
            loaded: Arc::new(Loaded { functions: Mutex::default(), program }),
            stream: device.stream().clone(),
        })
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
        Ok(Self { loaded: Arc::clone(&self.loaded), stream: stream.clone() })
    }

    /// The device that the kernels run on.
    pub fn device(&self) -> Device {
        self.stream.device()
    }

    /// The stream that launches go to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Queues `kernel`, with a tuple of an argument for each of its parameters. On the GPU it
    /// returns at once.
    ///
    /// If a container overflows, the launch still succeeds, and reading that container fails. So
    /// does reading anything that a later launch computes from it.
    ///
    /// # Errors
    ///
    /// If a container is of another device, the device cannot run that shape, or the loaded code
    /// lacks the kernel or disagrees about its parameters. A kernel's panic is an error here on the
    /// CPU, and on the GPU at the next wait.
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
        shape: Shape,
        args: &mut A,
        will_retry: bool,
    ) -> Result<()> {
        let mut fitted = self.fit::<K>(shape, args.shared_bytes())?;
        if A::SETTLES {
            // After the kernel, it would be too late to find that the code lacks them.
            self.function::<Job<Settle<K, 0>>>(false)?;
            self.function::<Job<Settle<K, 1>>>(false)?;
        }

        // The CPU survives a kernel's failure, and then needs each header to go back to.
        let survives = matches!(self.stream.backend().traits().identity, Identity::Cpu { .. });
        let (mut longest, mut headers) = (0, Vec::<Header>::new());
        args.each_loan(&mut |loan| {
            match loan {
                Loan::Value => {}
                Loan::Read(storage) => {
                    storage.read_on(&self.stream)?;
                    longest = longest.max(storage.capacity);
                    if fitted.plan.input.most_items == 0 {
                        fitted.plan.input = storage.as_input(shape.items()).unwrap_or_default();
                    }
                }
                Loan::Write(storage, _) => {
                    headers.extend(survives.then(|| storage.header()).transpose()?);
                    storage.write_on(&self.stream)?;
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
            settle: |kernels, pass, shape, work| unsafe {
                match pass {
                    0 => kernels.run(shape, Settle::<K, 0>(work, PhantomData)),
                    _ => kernels.run(shape, Settle::<K, 1>(work, PhantomData)),
                }
            },
        };
        let words = args.scratch_words(&lending);
        let scratch = (words > 0).then(|| self.stream.scratch(words, 0)).transpose()?;
        lending.scratch = scratch.as_ref().map_or(ptr::null_mut(), |scratch| scratch.words);
        let arguments = Arguments::<K> { plan: fitted.plan, raw: args.lend(lending)? };

        // SAFETY: the borrows in `args` make each container this launch's alone or read-only, the
        // stream is ordered for that, and memory is freed only after the work that uses it.
        let launched = unsafe { fitted.launch(&self.stream, &arguments) };

        let has_run =
            matches!(launched, Ok(()) | Err(Error::KernelFailed { device_usable: true, .. }));
        let finished = launched.and_then(|()| args.finish(lending));
        if has_run && finished.is_err() {
            let mut headers = headers.into_iter();
            args.each_loan(&mut |loan| match loan {
                Loan::Write(storage, _) => {
                    let header = headers.next().map_or_else(|| storage.header(), Ok)?;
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
        let shape = if R::NEEDS.block_threads > 0 {
            shape.with_block(R::NEEDS.block_threads)
        } else {
            shape
        };
        let fitted = self.fit::<Job<R>>(shape, 0)?;
        // SAFETY: the caller's.
        unsafe {
            fitted.launch(
                &self.stream,
                &Arguments::<Job<R>> { plan: fitted.plan, raw: Cons(routine, ()) },
            )
        }
    }

    fn function<K: Kernel + Compiled>(&self, is_lean: bool) -> Result<Arc<dyn Function>> {
        Ok(match lock(&self.loaded.functions).entry((TypeId::of::<K>(), is_lean)) {
            btree_map::Entry::Occupied(known) => Arc::clone(known.get()),
            btree_map::Entry::Vacant(place) => {
                let entry = Entry {
                    name: K::NAME,
                    symbol: K::SYMBOL,
                    layout: const { layout_of::<K>() },
                    cooperative: const { needs_of::<K>().cooperative },
                    is_lean,
                    // SAFETY: `Function::launch` passes this kernel's arguments, under `run`'s contract.
                    run: |arguments| unsafe { run::<K>(&*arguments.cast(), ReadOnly) },
                };
                Arc::clone(place.insert(self.loaded.program.function(&entry)?))
            }
        })
    }

    fn fit<K: Kernel + Compiled>(&self, shape: Shape, shared_bytes: u32) -> Result<Fitted> {
        let needs = const { needs_of::<K>() }.and(Needs { shared_bytes, ..Needs::NONE });
        let mut function = self.function::<K>(false)?;
        if shape.needs_fewer_registers(function.most_block_threads()) {
            function = self.function::<K>(true)?;
        }
        let (geometry, mut plan) =
            shape.fit(K::NAME, &needs, self.stream.backend().traits(), &*function)?;
        if needs.label {
            plan.label = Name::Kernel(K::NAME).label();
        }
        Ok(Fitted { function, geometry, plan })
    }
}

impl Fitted {
    /// Needs what `run` does, for the kernel that this was fitted to.
    unsafe fn launch<K: Kernel>(&self, stream: &Stream, arguments: &Arguments<K>) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            self.function.launch(stream.queue(), self.geometry, ptr::from_ref(arguments).cast())
        }
    }
}

impl fmt::Debug for Kernels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Kernels({:?})", self.stream)
    }
}
