//! Loops that are unrolled in the source.
//!
//! LLVM leaves a loop rolled if it holds inline PTX. An array that such a loop indexes then lives
//! in local memory, not in registers.

/// The most rounds that [`unrolled!`] runs.
pub(crate) const MAX_UNROLLED: usize = 32;

/// Runs the body for each index below a constant bound.
#[cfg(target_arch = "nvptx64")]
macro_rules! unrolled {
    ($i:ident < $bound:expr => $body:block) => {
        $crate::arch::unroll::unrolled!(@each $i, $bound, $body,
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    (@each $i:ident, $bound:expr, $body:block, $($round:literal)*) => {{
        const { assert!($bound <= $crate::arch::unroll::MAX_UNROLLED) };
        $(#[allow(unused_assignments, reason = "the last round may prepare for another")]
        if const { $round < $bound } {
            // The rounds past the bound are dead, but would still be linted for their indices.
            let $i: usize = core::convert::identity($round);
            $body
        })*
    }};
}

#[cfg(not(target_arch = "nvptx64"))]
macro_rules! unrolled {
    ($i:ident < $bound:expr => $body:block) => {{
        const { assert!($bound <= $crate::arch::unroll::MAX_UNROLLED) };
        #[allow(clippy::needless_range_loop, reason = "the GPU's form can only index")]
        for $i in 0..$bound $body
    }};
}

/// Evaluates the body with a constant that depends on a generic type, and so cannot be an array's
/// length, bound to a name that can. The constant must be one of the listed values.
macro_rules! with_constant {
    ($name:ident = $value:expr, in [$($choice:literal),*] => $body:expr) => {
        $(if const { $value == $choice } {
            const $name: usize = $choice;
            $body
        } else)* {
            unreachable!()
        }
    };
}

pub(crate) use {unrolled, with_constant};

/// How many items of `size` bytes fit in `budget` bytes: a power of two from 1 to `most`.
pub(crate) const fn items_within(budget: usize, size: usize, most: usize) -> usize {
    let mut items = most;
    while items > 1 && items * size > budget {
        items /= 2;
    }
    items
}
