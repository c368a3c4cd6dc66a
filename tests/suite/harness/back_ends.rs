//! Making a test of one body for each back end.

use std::sync::{LazyLock, PoisonError, RwLock};

use warpvec::{Device, Kernels, Stream, include_kernels};

use super::property::setting;
use super::{On, Result, subprocess};

/// Declares the modules `cpu`, `seeded` and `cuda`, with a test in each for the functions that are
/// listed after its name:
///
/// ```text
/// tests! {
///     [cpu seeded cuda]: first, second;
///     [cpu cuda_process]: third;
/// }
/// ```
///
/// `cpu_process` and `cuda_process` run the body in a process of its own. `cuda_card` also keeps
/// this process's other tests off the GPU meanwhile. A body that is listed under `cust` exists only
/// with the feature `cuda`, and one under `gpu` or `cudarc` with that feature.
macro_rules! tests {
    ($($back_ends:tt: $($name:ident),* $(,)?;)*) => {
        $($crate::harness::tests!(@check $back_ends);)*

        mod cpu {
            $($($crate::harness::tests!(@cpu $back_ends $name);)*)*
        }

        mod seeded {
            $($($crate::harness::tests!(@seeded $back_ends $name);)*)*
        }

        mod cuda {
            $($($crate::harness::tests!(@cuda $back_ends $name);)*)*
        }
    };

    // The arms below pass over a word that is not theirs, so a misspelt one would drop its tests.
    (@check [$($back_end:ident)+]) => {
        const _: &[$crate::harness::back_ends::BackEnd] = &[$($crate::harness::back_ends::BackEnd::$back_end),+];
    };
    (@cpu [cpu $($_:ident)*] $name:ident) => { $crate::harness::tests!(@test on_cpu $name); };
    (@cpu [cpu_process $($_:ident)*] $name:ident) => { $crate::harness::tests!(@test on_cpu_in_process $name); };
    (@seeded [seeded $($_:ident)*] $name:ident) => { $crate::harness::tests!(@test on_seeds $name); };
    (@cuda [cuda $($_:ident)*] $name:ident) => { $crate::harness::tests!(@gpu on_gpu $name); };
    (@cuda [cuda_process $($_:ident)*] $name:ident) => { $crate::harness::tests!(@gpu on_gpu_in_process $name); };
    (@cuda [cuda_card $($_:ident)*] $name:ident) => { $crate::harness::tests!(@gpu on_whole_gpu $name); };
    (@cuda [gpu $($back_end:ident)*] $name:ident) => { $crate::harness::tests!(@with "gpu" [$($back_end)*] $name); };
    (@cuda [cust $($back_end:ident)*] $name:ident) => { $crate::harness::tests!(@with "cuda" [$($back_end)*] $name); };
    (@cuda [cudarc $($back_end:ident)*] $name:ident) => { $crate::harness::tests!(@with "cudarc" [$($back_end)*] $name); };
    (@with $feature:literal $back_ends:tt $name:ident) => {
        #[cfg(feature = $feature)]
        $crate::harness::tests!(@cuda $back_ends $name);

        #[cfg(not(feature = $feature))]
        #[test]
        #[ignore = "needs a GPU, and a feature that is off"]
        fn $name() {
            panic!("this test is built only with `--features {}`", $feature);
        }
    };
    (@$module:ident [$_:ident $($rest:ident)*] $name:ident) => { $crate::harness::tests!(@$module [$($rest)*] $name); };
    (@$module:ident [] $name:ident) => {};

    (@gpu $runner:ident $name:ident) => {
        $crate::harness::tests!(@test $runner $name #[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]);
    };
    (@test $runner:ident $name:ident $(#[$attribute:meta])*) => {
        #[test]
        $(#[$attribute])*
        fn $name() -> $crate::harness::Result {
            let path = concat!(module_path!(), "::", stringify!($name));
            $crate::harness::back_ends::$runner($crate::harness::back_ends::Test { path, body: super::$name })
        }
    };
}

pub(crate) use tests;

/// The words that `tests!` knows.
#[expect(non_camel_case_types, reason = "they are spelt as the lists have them")]
pub enum BackEnd {
    cpu,
    cpu_process,
    seeded,
    cuda,
    cuda_process,
    cuda_card,
    gpu,
    cust,
    cudarc,
}

pub struct Test {
    pub path: &'static str,
    pub body: fn(&On) -> Result,
}

/// An odd seed runs blocks backwards, and an even one starts part way through them. One that
/// is 1 modulo 3 has stages as large as a GPU's, and any other has small ones.
const SEEDS: [u64; 5] = [1, 2, 7, 12, 40];

/// A process compiles each kernel once.
static GPU: LazyLock<warpvec::Result<Kernels>> = LazyLock::new(|| load(&Device::cuda(0)?));

/// Held to write by a test that measures the whole card.
static CARD: RwLock<()> = RwLock::new(());

pub fn load(device: &Device) -> warpvec::Result<Kernels> {
    Kernels::load_in(include_kernels!(test_kernels), device)
}

pub fn on_cpu(test: Test) -> Result {
    (test.body)(&On::new(load(&Device::cpu())?, None))
}

pub fn on_cpu_in_process(test: Test) -> Result {
    if subprocess::is_child() { on_cpu(test) } else { subprocess::run(test.path) }
}

pub fn on_seeds(test: Test) -> Result {
    setting("WARPVEC_SEED").map_or(SEEDS.to_vec(), |seed| vec![seed]).into_iter().try_for_each(
        |seed| {
            // A test's output is shown only if it fails, and then the last of these lines is its seed.
            println!("running with WARPVEC_SEED={seed}");
            (test.body)(&On::new(load(&Device::cpu_seeded(seed))?, Some(seed)))
        },
    )
}

pub fn on_gpu(test: Test) -> Result {
    let _shared = CARD.read().unwrap_or_else(PoisonError::into_inner);
    let kernels = GPU.clone()?;
    let on = On::new(kernels.on(&Stream::new(&kernels.device())?)?, None);
    (test.body)(&on)
}

#[cfg(any(feature = "cuda", feature = "cudarc"))]
pub fn on_gpu_in_process(test: Test) -> Result {
    if subprocess::is_child() {
        return on_gpu(test);
    }
    let _shared = CARD.read().unwrap_or_else(PoisonError::into_inner);
    subprocess::run(test.path)
}

pub fn on_whole_gpu(test: Test) -> Result {
    if subprocess::is_child() {
        return on_gpu(test);
    }
    let _alone = CARD.write().unwrap_or_else(PoisonError::into_inner);
    subprocess::run(test.path)
}
