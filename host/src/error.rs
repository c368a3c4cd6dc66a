//! All that can go wrong.

/// The result of an operation on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Each message says what happened, and what to do if that is not plain.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn repeat(thread: Thread, copies: usize, output: Stage<u32>) {
///     for _ in thread.grid_stride(copies) {
///         output.push(7);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut output = DeviceVec::with_capacity(2)?.named("sevens");
/// kernels.launch(repeat, over(5), (5, &mut output))?;
/// let error = output.to_vec().unwrap_err();
/// assert!(matches!(error, Error::Overflow { required: 5, capacity: 2, .. }));
/// assert!(error.to_string().contains("`sevens`"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel offered a container more than it holds.
    #[error("{}{container} overflowed: {}", computed_from(.read), shortfall(*.required, *.capacity, *.row, *.is_on_chip))]
    #[non_exhaustive]
    Overflow {
        /// The container that was full, by its name or where it was made.
        container: String,
        /// The capacity that the work so far asked for. For rows it is the need of the fullest row. For a
        /// map a refused key counts each time that it comes. With more room, a kernel may ask for more.
        required: usize,
        /// The capacity that there was.
        capacity: usize,
        /// The fullest row, if the container has rows and is the one that was read.
        row: Option<usize>,
        /// The container that was read, if that is another, computed from the full one.
        read: Option<String>,
        /// Whether the full container is a `WarpVec` or a `BlockVec`, which the host cannot grow.
        is_on_chip: bool,
    },

    /// A pair named a row that does not exist.
    #[error("{container} has {rows} rows, but was given an item for row {row}")]
    #[non_exhaustive]
    NoSuchRow {
        /// The container that was being built.
        container: String,
        /// One of the rows that were asked for.
        row: usize,
        /// The number of rows.
        rows: usize,
    },

    /// A kernel panicked, indexed out of range, or called a collective wrongly.
    #[error("kernel {kernel} failed: {cause}; {}", if *.device_usable {
        "the device can still be used, and what the kernel wrote can be once it is cleared"
    } else {
        "the device cannot be used again until the process restarts"
    })]
    #[non_exhaustive]
    KernelFailed {
        /// The kernel. After a fault that loses the GPU, this lists all that were queued.
        kernel: String,
        /// What is known of the failure: for a panic, its thread, its message and its place.
        cause: String,
        /// Whether later operations on the device can succeed.
        device_usable: bool,
    },

    /// A size does not fit in the address space, or passes a container's limit.
    #[error("{count} {unit} is more than a container can hold")]
    #[non_exhaustive]
    TooLarge {
        /// How many were asked for.
        count: u128,
        /// What they were.
        unit: String,
    },

    /// The device could not provide the memory. What was there before is unchanged.
    #[error("{device} cannot allocate {bytes} bytes{}", .free.map_or(String::new(), |free| format!("; it has {free} free")))]
    #[non_exhaustive]
    OutOfMemory {
        /// The device.
        device: String,
        /// The size of the allocation.
        bytes: usize,
        /// The device's free memory, where that is known.
        free: Option<usize>,
    },

    /// A read or a write went past the end of a container.
    #[error("cannot {} {start}..{end} of {container}, whose length is {len}", if *.is_write { "write" } else { "read" })]
    #[non_exhaustive]
    OutOfRange {
        /// The container.
        container: String,
        /// The first index asked for, or of a copy between vectors the first that does not exist.
        start: usize,
        /// One past the last.
        end: usize,
        /// The items or rows that there are.
        len: usize,
        /// Whether they were to be written.
        is_write: bool,
    },

    /// A handle was used with an arena that did not make it.
    #[error("the handle is not from {container}, or is from before it was cleared")]
    #[non_exhaustive]
    ForeignHandle {
        /// The arena that was asked.
        container: String,
    },

    /// A growing scope cleared or replaced a container before it used it, and so could not bring its contents back.
    #[error(
        "{container} has lost its contents: a growing scope cleared or replaced it, and was then undone; \
         clear it or fill it again before it is read"
    )]
    #[non_exhaustive]
    Undone {
        /// The container.
        container: String,
    },

    /// Work that is being recorded did something that a replay could not do again.
    #[error("cannot {action} while work is being recorded: {reason}")]
    #[non_exhaustive]
    NotRecordable {
        /// What it did.
        action: String,
        /// Why that cannot be, and what to do.
        reason: &'static str,
    },

    /// Something of one device was used on another.
    #[error("{what} is on {belongs_to}, but was used on {used_on}; each device needs its own")]
    #[non_exhaustive]
    WrongDevice {
        /// The container, stream or buffer.
        what: String,
        /// Its device.
        belongs_to: String,
        /// The other device.
        used_on: String,
    },

    /// A device does not exist, cannot be opened, or is too old.
    #[error("cannot use device {device}: {reason}")]
    #[non_exhaustive]
    DeviceUnavailable {
        /// The device that was asked for.
        device: String,
        /// Why, and what to do.
        reason: String,
    },

    /// The driver would not load the kernels.
    #[error("{device} cannot load the kernels: {reason}")]
    #[non_exhaustive]
    CodeRejected {
        /// The device.
        device: String,
        /// Why, and what to do.
        reason: String,
    },

    /// The loaded code has no such kernel.
    #[error(
        "the loaded code has no entry point for kernel {kernel}; load the code of the crate that \
         defines it, and check that the crate calls `kernel_crate!()`"
    )]
    #[non_exhaustive]
    KernelMissing {
        /// The kernel.
        kernel: String,
    },

    /// The host and the GPU disagree about a kernel's parameters.
    #[error(
        "the parameters of kernel {kernel} differ between host and GPU; look for a field or an \
         alignment that depends on the target or on a feature, or for code from another build"
    )]
    #[non_exhaustive]
    LayoutMismatch {
        /// The kernel.
        kernel: String,
    },

    /// The device cannot run a launch of that shape.
    #[error("cannot launch kernel {kernel}: {reason}")]
    #[non_exhaustive]
    InvalidShape {
        /// The kernel.
        kernel: String,
        /// The limit that the shape passes.
        reason: String,
    },

    /// Any other failure of the CUDA driver.
    #[error("{call} failed with CUDA error {code}: {description}")]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// Its `CUresult`.
        code: u32,
        /// The driver's words for that.
        description: String,
    },
}

impl Error {
    /// Whether this error of a launch means that its threads ran, and one of them failed.
    pub(crate) fn is_from_a_thread(&self) -> bool {
        matches!(
            self,
            Self::KernelFailed { device_usable: true, .. }
                | Self::Overflow { .. }
                | Self::NoSuchRow { .. }
                | Self::OutOfRange { .. }
                | Self::Undone { .. }
        )
    }
}

fn computed_from(read: &Option<String>) -> String {
    read.as_ref()
        .map_or(String::new(), |read| format!("{read} was computed from incomplete data, because "))
}

fn shortfall(required: usize, capacity: usize, row: Option<usize>, is_on_chip: bool) -> String {
    let row = row.map_or(String::new(), |row| format!(" in row {row}, the fullest"));
    let remedy = if is_on_chip {
        "raise its `N` in the kernel"
    } else {
        "do the work again with more capacity, or by `launch_growing`"
    };
    format!(
        "its capacity is {capacity}, and {required} were asked for so far{row}; clear what has the fault \
         and {remedy}, or declare it `lossy` if it is meant to overflow"
    )
}
