//! The inputs. Each item is a function of its index, and the same as the CUDA C++ peers make.

use warpvec_gpu::prelude::*;

/// Output `i` of SplitMix64 with seed 0.
pub const fn mix(i: u64) -> u64 {
    let z = i.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

const _: () = assert!(mix(0) == 0xE220_A839_7B1D_CDAF);

fn high(i: usize) -> u32 {
    (mix(i as u64) >> 32) as u32
}

fn low(i: usize) -> u32 {
    mix(i as u64) as u32
}

/// A sequence of numbers.
#[derive(Clone, Copy, Plain)]
#[repr(u32)]
pub enum Pattern {
    /// Random, in runs of equal ones whose length is 2 to this power.
    Random(u32),
    /// Random, among this power of two of distinct values.
    DrawnFrom(u32),
    /// The index, shifted left by this.
    Ascending(u32),
    /// All 7.
    Equal,
}

impl Pattern {
    /// Item `i`.
    pub fn at(self, i: usize) -> u32 {
        match self {
            Self::Random(run_bits) => high(i >> run_bits),
            Self::DrawnFrom(distinct) => high((low(i) & (distinct - 1)) as usize),
            Self::Ascending(shift) => (i << shift) as u32,
            Self::Equal => 7,
        }
    }
}

/// Which of a power of two of rows each pair goes to.
#[derive(Clone, Copy, Plain)]
#[repr(u32)]
pub enum Spread {
    /// Any.
    Random,
    /// Every other pair to row 0, and the rest to any.
    Skewed,
    /// Sixteen to each in turn.
    Sorted,
}

/// How many outputs an input has.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct FanOut {
    /// An input that lacks these bits has none.
    pub gate: u32,
    /// Any other has as many as these bits of it say.
    pub mask: u32,
}

impl FanOut {
    /// The outputs of `item`.
    pub fn of(self, item: u32) -> u32 {
        if item & self.gate == self.gate { item & self.mask } else { 0 }
    }
}

/// An item of 16 bytes.
#[derive(Clone, Copy, Default, Plain)]
#[repr(C, align(16))]
pub struct Vertex {
    /// What is carried along.
    pub position: [f32; 3],
    /// What is tested.
    pub id: u32,
}

/// Fills `items` with `pattern`.
#[kernel]
pub fn make_numbers(items: ItemsMut<u32>, pattern: Pattern) {
    items.for_each(|(i, item)| *item = pattern.at(i));
}

/// Fills `items` with vertices whose ids are random.
#[kernel]
pub fn make_vertices(items: ItemsMut<Vertex>) {
    items.for_each(|(i, item)| *item = Vertex { position: [(i & 1023) as f32; 3], id: high(i) });
}

/// Fills `pairs` with `pattern`, spread over `rows`.
#[kernel]
pub fn make_pairs(pairs: ItemsMut<(u32, u32)>, rows: u32, spread: Spread, pattern: Pattern) {
    for (i, pair) in pairs {
        let row = match spread {
            Spread::Skewed if i % 2 == 0 => 0,
            Spread::Random | Spread::Skewed => low(i),
            Spread::Sorted => (i / 16) as u32,
        };
        *pair = (row & (rows - 1), pattern.at(i));
    }
}

/// Fills `pairs` with a random key and the index, in random rows.
#[kernel]
pub fn make_keyed_pairs(pairs: ItemsMut<(u32, (f32, u32))>, rows: u32) {
    for (i, pair) in pairs {
        *pair = (low(i) & (rows - 1), ((high(i) >> 8) as f32 / (1 << 24) as f32, i as u32));
    }
}
