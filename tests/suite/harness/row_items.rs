//! The types that rows are tested with, and the ways to put them there.

use std::fmt::Debug;

use test_kernels::elements::Padded;
use test_kernels::rows::*;
use warpvec::{DeviceRows, DeviceVec, Kernels, Result, Shape, SortKey};
use warpvec_gpu::RowKernels;

use super::assert_same;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowWay {
    Push,
    Insert,
    OwnerPush,
    OwnerInsert,
}

impl RowWay {
    pub const ALL: [Self; 4] = [Self::Push, Self::Insert, Self::OwnerPush, Self::OwnerInsert];

    pub fn sorts(self) -> bool {
        matches!(self, Self::Insert | Self::OwnerInsert)
    }
}

pub trait RowItem: SortKey + Debug {
    type Sorter: RowKernels<Item = Self>;
    const SORTER: Self::Sorter;

    /// An item whose first field often ties with others', and is often at an end of its range.
    fn random(rng: &mut fastrand::Rng) -> Self;

    /// A number for each value, in the order that it should sort in. It owes nothing to `SortKey`.
    fn rank(self) -> u128;

    fn add(
        kernels: &Kernels,
        way: RowWay,
        shape: Shape,
        pairs: &DeviceVec<(u32, Self)>,
        rows: &mut DeviceRows<Self>,
    ) -> Result<()>;

    fn add_growing(
        kernels: &Kernels,
        way: RowWay,
        shape: Shape,
        pairs: &DeviceVec<(u32, Self)>,
        rows: &mut DeviceRows<Self>,
    ) -> Result<()>;
}

/// The kernels have instances only for these types, so generic code cannot name them.
macro_rules! launches {
    ($sorter:ident) => {
        type Sorter = $sorter;
        const SORTER: $sorter = $sorter;

        launches!(add, launch);
        launches!(add_growing, launch_growing);
    };
    ($name:ident, $method:ident) => {
        fn $name(
            kernels: &Kernels,
            way: RowWay,
            shape: Shape,
            pairs: &DeviceVec<(u32, Self)>,
            rows: &mut DeviceRows<Self>,
        ) -> Result<()> {
            match way {
                RowWay::Push => kernels.$method(push_pairs::<Self>(), shape, (pairs, rows)),
                RowWay::Insert => kernels.$method(insert_pairs::<Self>(), shape, (pairs, rows)),
                _ => kernels.$method(gather_pairs::<Self>(), shape, (pairs, way.sorts(), rows)),
            }
        }
    };
}

/// Every kind of `f32`, in the order of `total_cmp`. The last is the one that free slots hold.
pub const ODD_FLOATS: [f32; 10] = [
    f32::from_bits(u32::MAX),
    f32::NEG_INFINITY,
    -1.5,
    -0.0,
    0.0,
    f32::from_bits(1),
    f32::MAX,
    f32::INFINITY,
    f32::from_bits(0x7FC0_0000),
    f32::from_bits(u32::MAX >> 1),
];

impl RowItem for u32 {
    launches!(NumberRows);

    fn random(rng: &mut fastrand::Rng) -> Self {
        match rng.u8(..8) {
            0 => 0,
            1 => Self::MAX,
            2 => rng.u32(..8),
            _ => rng.u32(..),
        }
    }

    fn rank(self) -> u128 {
        self.into()
    }
}

impl RowItem for (f32, u32) {
    launches!(CrossingRows);

    fn random(rng: &mut fastrand::Rng) -> Self {
        let odd = ODD_FLOATS[rng.usize(..ODD_FLOATS.len())];
        (if rng.bool() { odd } else { f32::from_bits(rng.u32(..)) }, u32::random(rng))
    }

    fn rank(self) -> u128 {
        let bits = self.0.to_bits();
        u128::from(if self.0.is_sign_negative() { !bits } else { bits | 1 << 31 }) << 32
            | self.1.rank()
    }
}

impl RowItem for Padded {
    launches!(PaddedRows);

    fn random(rng: &mut fastrand::Rng) -> Self {
        let large = u64::from(u32::random(rng)) * 0x1_0000_0001;
        Self {
            small: [0, 7, u8::MAX][rng.usize(..3)],
            large,
            middle: u32::random(rng) as i32 ^ i32::MIN,
        }
    }

    fn rank(self) -> u128 {
        u128::from(self.small) << 96
            | u128::from(self.large) << 32
            | u128::from(self.middle.abs_diff(i32::MIN))
    }
}

/// Calls a function that is generic over a [`RowItem`] once for each type.
macro_rules! for_each_item {
    ($function:ident($($argument:expr),*)) => {
        $function::<u32>($($argument),*)
            .and_then(|()| $function::<(f32, u32)>($($argument),*))
            .and_then(|()| $function::<test_kernels::elements::Padded>($($argument),*))
    };
}

pub(crate) use for_each_item;

/// Random items in random order, of which `lens[row]` are for each row.
pub fn pairs_with_lens<T: RowItem>(lens: &[usize], seed: u64) -> Vec<(u32, T)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rows = (0..).zip(lens).flat_map(|(row, &len)| std::iter::repeat_n(row, len));
    let mut pairs: Vec<_> = rows.map(|row| (row, T::random(&mut rng))).collect();
    rng.shuffle(&mut pairs);
    pairs
}

/// The items of each row, in the order of `pairs`.
pub fn grouped<T: Copy>(rows: usize, pairs: &[(u32, T)]) -> Vec<Vec<T>> {
    let mut grouped = vec![Vec::new(); rows];
    pairs.iter().for_each(|&(row, item)| grouped[row as usize].push(item));
    grouped
}

pub fn each_sorted<T: RowItem>(mut rows: Vec<Vec<T>>) -> Vec<Vec<T>> {
    rows.iter_mut().for_each(|row| row.sort_by_key(|item| item.rank()));
    rows
}

#[track_caller]
pub fn assert_same_rows<T: RowItem>(found: &[Vec<T>], expected: &[Vec<T>], case: impl Debug) {
    assert_eq!(found.len(), expected.len(), "{case:?}: the number of rows");
    let ranks = |row: &[T]| Vec::from_iter(row.iter().map(|item| item.rank()));
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_same(
            &ranks(found),
            &ranks(expected),
            (&case, std::any::type_name::<T>(), "row", row),
        );
    }
}
