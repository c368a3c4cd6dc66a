//! Counting the bits of a `u64` by its halves.
//!
//! Rust-CUDA gives an undefined result for `leading_zeros`, `trailing_zeros` and all that is built on
//! them, for integers wider than 32 bits.

/// The position of the highest bit of `value`, which is not zero.
#[inline(always)]
pub(crate) fn log2(value: u64) -> u32 {
    match (value >> 32) as u32 {
        0 => 31 - (value as u32).leading_zeros(),
        high => 63 - high.leading_zeros(),
    }
}

#[inline(always)]
pub(crate) fn trailing_ones(value: u64) -> u32 {
    match (value as u32).trailing_ones() {
        32 => 32 + ((value >> 32) as u32).trailing_ones(),
        ones => ones,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn counts_agree_with_those_of_core() {
        for value in
            (0..64).flat_map(|bit| [1 << bit, (1 << bit) | 1, u64::MAX >> bit, !(1 << bit)])
        {
            assert_eq!(super::log2(value), value.ilog2(), "{value:#x}");
            assert_eq!(super::trailing_ones(value), value.trailing_ones(), "{value:#x}");
        }
    }
}
