//! Inserting in order into any row from any thread.

use core::marker::PhantomData;
use core::mem::transmute_copy;

use super::Row;
use crate::SortKey;
use crate::arch::{self, Op, Order, Word};
use crate::launch::storage_param;
use crate::scope::InKernel;
use crate::sort_key::insert_in_order;
use crate::storage::RawStorage;
use crate::unroll::unrolled;

/// The bit of a row's count that locks the row.
const LOCKED: u64 = 1 << 63;

/// Inserts into the rows of a `DeviceRows` and keeps each in order. The host passes `&mut rows`.
///
/// Any thread may insert into any row, from anywhere in a kernel. Rows that were in order before the
/// launch are in order after it, and do not depend on the order of arrival.
///
/// Items of 4 or 8 bytes with no padding go in without a lock. Others lock their row.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn least_by_remainder(thread: Thread, input: Items<u32>, least: SortedRows<u32>) {
///     thread.for_each(&input, |_, n| least.insert_sorted(n as usize % least.rows(), n));
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?;
/// let input = DeviceVec::from_slice(&[8, 5, 2, 3, 6])?;
/// let mut least = DeviceRows::with_capacity(2, 2)?;
/// kernels.launch(least_by_remainder, over(&input), (&input, &mut least))?;
/// assert!(matches!(least.to_vecs(), Err(Error::Overflow { required: 3, .. })));
/// assert_eq!(least.partial_to_vecs()?, [[2, 6], [3, 5]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SortedRows<'a, T> {
    rows: RawStorage,
    /// Whether every slot past a row's length holds `T::GREATEST`, and `T` is one word.
    lock_free: bool,
    scope: InKernel<'a, T>,
}

storage_param!(SortedRows<T: SortKey>, writes mark);

const fn is_word<T: SortKey>() -> bool {
    !T::PADDED && matches!(size_of::<T>(), 4 | 8)
}

/// The bits that the host must put in every free slot before it lends rows of `T` to this view.
pub fn lock_free_padding<T: SortKey>() -> Option<u64> {
    // SAFETY: `T` is an initialised word of that size.
    is_word::<T>().then(|| unsafe {
        match size_of::<T>() {
            4 => transmute_copy::<T, u32>(&T::GREATEST).into(),
            _ => transmute_copy::<T, u64>(&T::GREATEST),
        }
    })
}

impl<T: SortKey> SortedRows<'_, T> {
    /// Needs what [`locking`](Self::locking) does, and the [`lock_free_padding`].
    #[inline(always)]
    unsafe fn new(rows: RawStorage) -> Self {
        Self { rows, lock_free: true, scope: PhantomData }
    }

    /// Needs live rows of `T` that are reached only by views made in the same way.
    #[inline(always)]
    pub(super) unsafe fn locking(rows: RawStorage) -> Self {
        Self { rows, lock_free: false, scope: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows.extent
    }

    /// Inserts `item` into `row`.
    ///
    /// A full row keeps its smallest items and counts as overflowed: the host's ordinary read fails
    /// with the capacity that was needed, and its partial read is a top-k.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    pub fn insert_sorted(&self, row: usize, item: T) {
        let row = Row::<T>::new(&self.rows, row);
        // SAFETY: the constructors' contracts, with a word of `T`'s size.
        let count = arch::fail_on_unwind(
            #[inline(always)]
            || unsafe {
                if const { !is_word::<T>() } || !self.lock_free {
                    insert_locked(&row, item)
                } else if (row.capacity * size_of::<T>()).is_multiple_of(16) {
                    insert_lock_free(&row, item, |at| arch::load_two(at))
                } else if size_of::<T>() == 4 {
                    insert_lock_free(&row, item, |at| [u32::load(at, Order::Relaxed)])
                } else {
                    insert_lock_free(&row, item, |at| [u64::load(at, Order::Relaxed)])
                }
            },
        );
        row.note(count);
    }
}

/// Needs every thread that reaches the row to do so by this function. Returns the new count.
#[inline(always)]
unsafe fn insert_locked<T: SortKey>(row: &Row<T>, item: T) -> u64 {
    // SAFETY: the slots are reached only under the lock, and are written below the count.
    unsafe {
        loop {
            // Acquires the slots, as the last holder's store below released them.
            let count = Word::fetch(row.count, Op::Or, LOCKED, Order::Acquire);
            if count & LOCKED == 0 {
                insert_in_order(row.slots, count as usize, row.capacity, item);
                Word::store(row.count, count + 1, Order::Release);
                return count + 1;
            }
            // Loads do not hold up the holder's store as atomics would.
            while Word::load(row.count, Order::Relaxed) & LOCKED != 0 {
                arch::spin();
            }
        }
    }
}

/// Offers `item` to a word that holds one item, or two in order. If it is less than the last, gives
/// the word that keeps the least, and the item that is pushed out.
///
/// Needs a word of valid `T`s, which have no padding.
#[inline(always)]
unsafe fn exchange<T: SortKey, W: Word>(word: W, item: T) -> Option<(W, T)> {
    // SAFETY: the caller's.
    unsafe {
        if size_of::<T>() == size_of::<W>() {
            let held = transmute_copy::<W, T>(&word);
            return item.precedes(&held).then(|| (transmute_copy(&item), held));
        }
        let [low, high] = transmute_copy::<W, [T; 2]>(&word);
        let kept = if item.precedes(&low) { [item, low] } else { [low, item] };
        item.precedes(&high).then(|| (transmute_copy(&kept), high))
    }
}

/// Each word keeps the least values that reach it, and passes the other on to the next. Whatever
/// the interleaving, slot `k` therefore ends with the `k`th smallest. A slot only ever decreases and
/// nothing else is published, so every access is relaxed.
///
/// The rate of requests to the L2 cache is the limit, so `load` reads a chunk of `N` words at once.
///
/// Needs the row to be whole, aligned chunks, every slot to hold a `T`, and every thread that
/// reaches the row to do so by this same function. Returns the new count.
#[inline(always)]
unsafe fn insert_lock_free<T: SortKey, W: Word, const N: usize>(
    row: &Row<T>,
    item: T,
    load: impl Fn(*const W) -> [W; N],
) -> u64 {
    let per_chunk = (size_of::<[W; N]>() / size_of::<T>().max(1)).max(1);
    // SAFETY: the words that are read are those of valid `T`s, and chunks stay within the row.
    unsafe {
        let chunk = |index: usize| row.slots.cast::<W>().add(index * N);
        let before = Word::fetch(row.count, Op::Add, 1, Order::Relaxed);

        // A value in some slot has passed all the slots before it. If it is not above the item,
        // those would pass the item on untouched, now and later.
        let (mut index, mut end, mut at_end) =
            (0, (before as usize).min(row.capacity) / per_chunk, None);
        while index < end {
            let middle = (index + end) / 2;
            let words = load(chunk(middle));
            if exchange(words[N - 1], item).is_some() {
                (end, at_end) = (middle, Some(words));
            } else {
                index = middle + 1;
            }
        }

        let mut carried = item;
        while index < row.capacity / per_chunk && carried.precedes(&T::GREATEST) {
            let words = match at_end.take() {
                Some(words) => words,
                // Past the items that came before, expect padding: the swap corrects a wrong guess.
                None if (index * per_chunk) as u64 >= before => {
                    [transmute_copy(&[T::GREATEST; 2]); N]
                }
                None => load(chunk(index)),
            };
            unrolled!(k < N => {
                let mut held = words[k];
                while let Some((kept, pushed_out)) = exchange(held, carried) {
                    let seen = W::compare_and_swap(chunk(index).add(k), held, kept);
                    if seen == held {
                        carried = pushed_out;
                        break;
                    }
                    held = seen;
                }
            });
            index += 1;
        }
        before + 1
    }
}
