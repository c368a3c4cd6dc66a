//! Finding the driver's library.

use super::sys::Functions;

/// Why there are no functions.
#[cfg_attr(feature = "cuda", expect(dead_code, reason = "a linked driver is always there"))]
pub(super) enum Absence {
    /// The system's own words.
    NotInstalled(String),
    /// A function that it lacks.
    TooOld(&'static str),
}

impl Absence {
    pub fn remedy(&self) -> String {
        match self {
            Self::NotInstalled(cause) => format!(
                "there is no NVIDIA driver ({cause}); install the driver, which is all that it needs, or choose the device `cpu`"
            ),
            Self::TooOld(function) => {
                format!("the NVIDIA driver lacks `{function}`; update it to release 470 or later")
            }
        }
    }
}

#[cfg(feature = "cuda")]
#[inline]
pub(super) fn functions() -> Result<&'static Functions, &'static Absence> {
    Ok(&Functions::LINKED)
}

/// Loads the driver the first time, for the rest of the process.
#[cfg(not(feature = "cuda"))]
#[inline]
pub(super) fn functions() -> Result<&'static Functions, &'static Absence> {
    use std::error::Error;
    use std::sync::LazyLock;

    // `libcuda.so` comes only with a toolkit, where it may be a stub.
    const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    static FOUND: LazyLock<Result<Functions, Absence>> = LazyLock::new(|| {
        // SAFETY: this is the driver, which a program that links it would load in the same way.
        unsafe {
            let library = libloading::Library::new(NAME).map_err(|error| {
                Absence::NotInstalled(error.source().unwrap_or(&error).to_string())
            })?;
            Functions::find_in(Box::leak(Box::new(library))).map_err(Absence::TooOld)
        }
    });
    FOUND.as_ref()
}
