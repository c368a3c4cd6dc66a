//! `Debug` for the views, so that a struct which holds one can derive it, and a kernel on the CPU can print it.

use core::fmt::{Debug, Formatter, Result};

use crate::*;

impl<T: Debug> Debug for Items<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        (**self).fmt(formatter)
    }
}

impl<T: Debug> Debug for Value<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        (**self).fmt(formatter)
    }
}

impl<T: Plain + Debug> Debug for Rows<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_list().entries((0..self.rows()).map(|row| &self[row])).finish()
    }
}

impl<T: Plain + Debug> Debug for Rows<'_, T, Interleaved> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_list().entries((0..self.rows()).map(|row| self.row(row))).finish()
    }
}

impl<T: Plain + Debug, L: RowLayout> Debug for iter::RowItems<'_, T, L> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_list().entries(self.clone()).finish()
    }
}

impl<T: Debug> Debug for Packed<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_list().entries((0..self.rows()).map(|row| &self[row])).finish()
    }
}

impl Debug for BitSet<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_set().entries((0..self.bits()).filter(|&bit| self.contains(bit))).finish()
    }
}

impl<T: Number + Debug> Debug for Atomic<T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        self.load().fmt(formatter)
    }
}

impl<T: Number + Debug> Debug for Atomics<'_, T> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        (**self).fmt(formatter)
    }
}

impl<T, L: RowLayout> Debug for RowMut<'_, T, L> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        formatter.debug_struct("RowMut").finish_non_exhaustive()
    }
}

/// The other views show only their names, since most of them cannot read what they reach.
macro_rules! named {
    ($($view:ident<$($type:ident),* $(; $constant:ident)?>)*) => {$(
        impl<$($type,)* $(const $constant: usize)?> Debug for $view<'_, $($type,)* $($constant)?> {
            fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
                formatter.debug_struct(stringify!($view)).finish_non_exhaustive()
            }
        }
    )*};
}

named! {
    ItemsMut<T> Pusher<T> Stage<T> Tiles<T> OrderedTiles<T> Scatter<T> Popper<T> WorkQueue<T> QueuePusher<T>
    RowPusher<T, L> SortedRows<T> RowsMut<T, L>
    Balanced<T> PackedPusher<T> PackedMut<T> PackedItemsMut<T> ColumnsMut<T; N>
    Map<K, V> MapInserter<K, V> MapAssigner<K, V> MapIndexer<K> MapEraser<K, V> MapMut<K, V> MapAtomics<K, V>
    Aggregator<K, V> SharedAggregator<K, V> MultiMap<K, V>
    Arena<T> Allocator<T> Pool<T> BitSetAtomics<> LastBlock<Part, T>
    SharedArray<T; N> SharedSlice<T> SharedVec<Owner, T; N>
    Thread<> Position<> Warp<> Block<>
}
