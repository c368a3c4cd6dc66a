//! The numbers that the hardware can change atomically.

use bytemuck::{Pod, cast};

use crate::arch::{Op, Order, Shared, Word};
use crate::{AnyBits, MapKey, SortKey};

/// A number of 32 or 64 bits: `u32`, `i32`, `f32`, `u64`, `i64`, `f64` or `usize`.
///
/// These are the types that can be [`Atomic`](crate::Atomic), or aggregated.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::Number;
///
/// #[kernel(instances(<u32>, <f64>))]
/// pub fn greatest<T: Number>(thread: Thread, input: Items<T>, result: Atomics<T>) {
///     thread.for_each(&input, |_, number| _ = result[0].fetch_max(number));
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (input, mut result) = (DeviceVec::from_slice(&[0.5, 2.5])?, DeviceCell::new(0.0)?);
/// kernels.launch(greatest::<f64>(), over(&input), (&input, &mut result))?;
/// assert_eq!(result.get()?, 2.5);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number of 32 or 64 bits",
    note = "atomics and aggregates are of `u32`, `i32`, `f32`, `u64`, `i64`, `f64` or `usize`"
)]
pub trait Number: AnyBits + SortKey + MapKey + Pod + Arithmetic {}

/// A [`Number`] that has atomic operations on its bits: any but a float.
///
/// ```
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::Integer;
///
/// fn raise<T: Integer>(flags: Atomics<T>, flag: T) {
///     flags[0].fetch_or(flag);
/// }
/// # let _ = raise::<u32>;
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer of 32 or 64 bits")]
pub trait Integer: Number {}

impl Integer for u32 {}
impl Integer for i32 {}
impl Integer for u64 {}
impl Integer for i64 {}
impl Integer for usize {}

/// How the hardware treats a number's bits. It seals [`Number`].
pub trait Arithmetic: Copy {
    type Bits: Word;
    const ZERO_SUM: Self;
    const LEAST: Self;
    const ADD: Op;

    /// The sum, as [`ADD`](Self::ADD) gives it.
    fn plus(self, other: Self) -> Self;
    /// The operation that keeps the lesser of `self` and any number.
    fn min_op(self) -> Op;
    /// The operation that keeps the greater of `self` and any number.
    fn max_op(self) -> Op;
}

macro_rules! numbers {
    (@Add $a:expr, $b:expr) => { $a.wrapping_add($b) };
    (@FloatAdd $a:expr, $b:expr) => { $a + $b };
    ($($type:ty: $bits:ty, $zero:expr, $least:expr, $add:ident, |$value:pat_param| $min:expr, $max:expr;)*) => {$(
        impl Number for $type {}

        impl Arithmetic for $type {
            type Bits = $bits;
            const ZERO_SUM: Self = $zero;
            const LEAST: Self = $least;
            const ADD: Op = Op::$add;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                numbers!(@$add self, other)
            }

            #[inline(always)]
            fn min_op(self) -> Op {
                let $value = self;
                $min
            }

            #[inline(always)]
            fn max_op(self) -> Op {
                let $value = self;
                $max
            }
        }
    )*};
}

// Positive floats order as signed integers do, and negative ones against unsigned integers.
numbers! {
    u32: u32, 0, 0, Add, |_| Op::Min, Op::Max;
    u64: u64, 0, 0, Add, |_| Op::Min, Op::Max;
    usize: u64, 0, 0, Add, |_| Op::Min, Op::Max;
    i32: u32, 0, i32::MIN, Add, |_| Op::SignedMin, Op::SignedMax;
    i64: u64, 0, i64::MIN, Add, |_| Op::SignedMin, Op::SignedMax;
    f32: u32, -0.0, f32::from_bits(!0), FloatAdd, |x|
        if x.is_sign_negative() { Op::Max } else { Op::SignedMin },
        if x.is_sign_negative() { Op::Min } else { Op::SignedMax };
    f64: u64, -0.0, f64::from_bits(!0), FloatAdd, |x|
        if x.is_sign_negative() { Op::Max } else { Op::SignedMin },
        if x.is_sign_negative() { Op::Min } else { Op::SignedMax };
}

/// An address in either kind of memory.
#[derive(Clone, Copy)]
pub enum Place {
    Device(*mut u8),
    Shared(Shared),
}

impl Place {
    #[inline(always)]
    pub(crate) fn offset(self, bytes: usize) -> Self {
        match self {
            Self::Device(at) => Self::Device(at.wrapping_add(bytes)),
            Self::Shared(at) => Self::Shared(at.offset(bytes as u32)),
        }
    }

    /// As [`fetch`](Self::fetch), for a kernel's own call, which may be in a loop that waits for
    /// another thread. One that adds or flips something changes the number itself, so it is no such wait.
    #[inline(always)]
    pub(crate) unsafe fn poll<T: Number>(self, op: Op, value: T) -> T {
        // SAFETY: the place holds a live `T`, which is accessed only atomically.
        let seen = unsafe { self.fetch(op, value) };
        let bits = |number| cast::<T, T::Bits>(number).into();
        if !matches!(op, Op::Add | Op::FloatAdd | Op::Xor) || bits(value) == 0 {
            let place = match self {
                Self::Device(at) => at.addr(),
                Self::Shared(at) => at.generic::<u8>().addr(),
            };
            crate::arch::poll(place, bits(seen));
        }
        seen
    }

    /// A relaxed operation on the `T` here, with [`Word`]'s contract.
    #[inline(always)]
    pub(crate) unsafe fn fetch<T: Number>(self, op: Op, value: T) -> T {
        // SAFETY: the place holds a live `T`, whose bits are accessed only atomically.
        cast::<T::Bits, T>(unsafe {
            match self {
                Self::Device(at) => Word::fetch(at.cast(), op, cast(value), Order::Relaxed),
                Self::Shared(at) => Word::fetch_shared(at, op, cast(value)),
            }
        })
    }
}
