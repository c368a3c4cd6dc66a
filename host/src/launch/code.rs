//! The GPU's half of a kernel crate.

/// A kernel crate as compiled for the GPU. [`include_kernels!`](crate::include_kernels) makes one.
///
/// The CPU needs none, since its half is linked into the program.
///
/// ```
/// use warpvec::{Code, Device, Kernels};
///
/// let kernels = Kernels::load_in(Code::CPU_ONLY, &Device::cpu())?;
/// assert_eq!(kernels.device(), Device::cpu());
/// # Ok::<(), warpvec::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Code {
    pub(super) ptx: Option<&'static str>,
}

impl Code {
    /// No code for the GPU. It serves on the CPU, where it needs no build script.
    pub const CPU_ONLY: Self = Self { ptx: None };

    /// PTX that was built by other means than `warpvec-build`, such as `cuda_builder`.
    ///
    /// # Safety
    ///
    /// It is what a Rust compiler made of a kernel crate. Parameters are checked at each kernel's
    /// first launch, but its instructions cannot be.
    pub const unsafe fn from_ptx(ptx: &'static str) -> Self {
        Self { ptx: Some(ptx) }
    }

    /// The PTX of one entry point and of all that it uses, for `cust` or `cudarc` to load and launch. The
    /// driver compiles that far sooner than the whole crate. It is `None` if there is no such entry point.
    pub fn ptx_of(&self, entry_point: &str) -> Option<String> {
        let ptx = super::ptx::Ptx::new(self.ptx?);
        ptx.part_of(entry_point).map(|part| ptx.text_of(&part))
    }
}

impl std::fmt::Debug for Code {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Code({} bytes of PTX)", self.ptx.map_or(0, str::len))
    }
}

/// The [`Code`] that `warpvec-build`, in this package's build script, made of the named kernel crate.
///
/// Without the feature `gpu` it is [`Code::CPU_ONLY`].
///
/// ```text
/// use warpvec::{Device, Kernels, include_kernels};
///
/// let kernels = Kernels::load(include_kernels!(my_kernels))?.strict();
/// assert_eq!(kernels.device(), Device::get_default()?);
/// # Ok::<(), warpvec::Error>(())
/// ```
#[cfg(feature = "gpu")]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
#[macro_export]
macro_rules! include_kernels {
    ($kernel_crate:ident) => {{
        const PTX: &str = ::core::include_str!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "this package needs a build script that calls `warpvec_build::build`"
            ),
            "/",
            ::core::stringify!($kernel_crate),
            ".ptx",
        ));
        // SAFETY: the build script compiled it from the kernel crate.
        unsafe { $crate::Code::from_ptx(PTX) }
    }};
}

/// The [`Code`] that `warpvec-build`, in this package's build script, made of the named kernel crate.
///
/// Without the feature `gpu` it is [`Code::CPU_ONLY`].
///
/// ```
/// use warpvec::{Device, Kernels, include_kernels};
///
/// let kernels = Kernels::load(include_kernels!(my_kernels))?.strict();
/// assert_eq!(kernels.device(), Device::get_default()?);
/// # Ok::<(), warpvec::Error>(())
/// ```
#[cfg(not(feature = "gpu"))]
#[macro_export]
macro_rules! include_kernels {
    ($kernel_crate:ident) => {
        $crate::Code::CPU_ONLY
    };
}
