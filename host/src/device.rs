//! Choosing where work runs.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Traits};
use crate::{Error, Result, Stream, lock};

static DEFAULT: Mutex<Option<Device>> = Mutex::new(None);

/// A GPU, or the CPU standing in for one. Clones are cheap, and are the same device.
///
/// It prints and parses as `cpu`, `cuda` or `cuda:N`, or `cpu:SEED` for a seeded schedule. `auto`
/// parses too.
///
/// ```
/// use warpvec::{Device, DeviceVec};
///
/// let device: Device = "cpu".parse()?;
/// let numbers = DeviceVec::from_slice_in(&[1, 2, 3], &device)?;
/// assert_eq!(numbers.device(), device);
/// # Ok::<(), warpvec::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Stream);

impl Device {
    pub(crate) fn of(backend: Arc<dyn Backend>) -> Result<Self> {
        Ok(Self(Stream::of(backend.clone(), backend.create_queue()?)))
    }

    /// The CPU, on all its cores. It runs the same kernels, with warps, barriers and shared memory.
    ///
    /// It uses `rayon`'s pool, so `RAYON_NUM_THREADS` limits the cores.
    pub fn cpu() -> Self {
        Self::of(Arc::new(Cpu::new(None))).expect("the CPU always has a queue")
    }

    /// The CPU on a schedule for tests: one core that switches between threads at random, splits
    /// warps at random, and deals items as the GPU does. The same seed replays the same schedule.
    pub fn cpu_seeded(seed: u64) -> Self {
        Self::of(Arc::new(Cpu::new(Some(seed)))).expect("the CPU always has a queue")
    }

    /// GPU number `ordinal`, in its primary context.
    ///
    /// # Errors
    ///
    /// If there is no such GPU, it is older than Turing (compute capability 7.5), the driver is missing
    /// or does not work, or the feature `gpu` is off.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        #[cfg(feature = "gpu")]
        return Self::of(Arc::new(crate::backend::cuda::Cuda::open(ordinal)?));
        #[cfg(not(feature = "gpu"))]
        Err(Error::DeviceUnavailable {
            device: format!("cuda:{ordinal}"),
            reason: "this program was built without the GPU; build it with `--features gpu` or `--features cuda`"
                .to_owned(),
        })
    }

    /// The first GPU that can be used, or else the CPU. [`all`](Self::all) tells why one cannot.
    pub fn auto() -> Self {
        (0..gpu_count().unwrap_or(0))
            .find_map(|ordinal| Self::cuda(ordinal).ok())
            .unwrap_or_else(Self::cpu)
    }

    /// The CPU, and then each GPU, or why that one cannot be used. Without the feature `gpu`, or without
    /// a driver, there is only the CPU.
    ///
    /// # Errors
    ///
    /// If the driver does not work.
    pub fn all() -> Result<Vec<Result<Self>>> {
        Ok([Ok(Self::cpu())].into_iter().chain((0..gpu_count()?).map(Self::cuda)).collect())
    }

    /// The device of everything that is made without naming one.
    ///
    /// Until [`set_default`](Self::set_default), it is GPU 0 with the feature `gpu` and the CPU
    /// without. A library should name its device instead.
    ///
    /// # Errors
    ///
    /// As for [`cuda`](Self::cuda). It never falls back on the CPU.
    pub fn get_default() -> Result<Self> {
        let mut default = lock(&DEFAULT);
        if let Some(device) = &*default {
            return Ok(device.clone());
        }
        Ok(default.insert(if cfg!(feature = "gpu") { Self::cuda(0)? } else { Self::cpu() }).clone())
    }

    /// Makes this the default device, for all threads.
    pub fn set_default(&self) {
        *lock(&DEFAULT) = Some(self.clone());
    }

    /// What the hardware is, such as `NVIDIA H100 80GB HBM3`.
    pub fn model(&self) -> &str {
        &self.traits().model
    }

    /// Whether this is the CPU, on any schedule.
    pub fn is_cpu(&self) -> bool {
        self.0.is_cpu()
    }

    /// The stream that containers and kernels made with this value start on.
    pub fn stream(&self) -> &Stream {
        &self.0
    }

    pub(crate) fn traits(&self) -> &Traits {
        self.0.backend().traits()
    }
}

fn gpu_count() -> Result<usize> {
    #[cfg(feature = "gpu")]
    return crate::backend::cuda::count("cuda");
    #[cfg(not(feature = "gpu"))]
    Ok(0)
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.traits().identity == other.traits().identity
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.traits().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Device({self})")
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (kind, number) = name
            .split_once(':')
            .map_or((name, None), |(kind, number)| (kind, Some(number.parse())));
        match (kind, number) {
            ("auto", None) => Ok(Self::auto()),
            ("cpu", None) => Ok(Self::cpu()),
            ("cpu", Some(Ok(seed))) => Ok(Self::cpu_seeded(seed)),
            ("cuda", None) => Self::cuda(0),
            ("cuda", Some(Ok(ordinal))) => Self::cuda(ordinal as usize),
            _ => Err(Error::DeviceUnavailable {
                device: format!("`{name}`"),
                reason: "a device is `cpu`, `cuda`, `cuda:N`, `cpu:SEED` or `auto`".to_owned(),
            }),
        }
    }
}
