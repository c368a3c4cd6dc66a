//! Device memory as loom sees it.
//!
//! The algorithms reach memory by address, and loom knows only its own objects. So each watched word
//! has a shadow: atomics, which decide what a load may return, and cells, by which loom finds a plain
//! access that is not ordered with another. The memory itself always holds the latest value.
//!
//! Memory that is not watched, such as a stack or the shared memory of a one-thread block, is taken
//! to be private.

use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::sync::atomic::Ordering;
use std::rc::Rc;
use std::vec::Vec;

use loom::cell::UnsafeCell;
use loom::sync::atomic as modelled;
pub(super) use loom::sync::atomic::fence;

/// The bytes that have one shadow. Threads that wrote smaller neighbours would seem to race.
const GRAIN: usize = 4;

struct Grain {
    /// Written by plain writes, and read by every other access.
    plain: UnsafeCell<()>,
    /// Whether a plain write has left the atomics out of date.
    is_stale: Cell<bool>,
    narrow: modelled::AtomicU32,
    /// Shared by the two halves of an aligned `u64`.
    wide: Rc<modelled::AtomicU64>,
}

struct Region {
    with_guards: Range<usize>,
    usable: Range<usize>,
    grains: Vec<Rc<Grain>>,
}

std::thread_local! {
    // Loom runs all the threads of a model on one of the system's.
    static REGIONS: RefCell<Vec<Region>> = const { RefCell::new(Vec::new()) };
}

/// Puts an allocation under loom's eye, until this is dropped.
pub struct Watch(usize);

impl Watch {
    /// Watches the `usable` bytes of `memory`, from the values that they hold now. An access to the
    /// rest of it panics.
    ///
    /// Call it inside the model, before the threads start. `usable` starts at a multiple of 8.
    pub fn new(memory: &[u64], usable: Range<usize>) -> Self {
        let mut grains = Vec::new();
        for &word in &memory[usable.start / 8..usable.end.div_ceil(8)] {
            let wide = Rc::new(modelled::AtomicU64::new(word));
            grains.extend(bytemuck::cast::<u64, [u32; 2]>(word).map(|half| {
                Rc::new(Grain {
                    plain: UnsafeCell::new(()),
                    is_stale: Cell::new(false),
                    narrow: modelled::AtomicU32::new(half),
                    wide: Rc::clone(&wide),
                })
            }));
        }
        let start = memory.as_ptr().addr();
        let with_guards = start..start + size_of_val(memory);
        let usable = start + usable.start..start + usable.end;
        REGIONS.with_borrow_mut(|regions| regions.push(Region { with_guards, usable, grains }));
        Self(start)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        REGIONS.with_borrow_mut(|all| all.retain(|region| region.with_guards.start != self.0));
    }
}

/// The shadows of the `T` at `at`, or none if it is private.
fn grains<T>(at: *const T) -> Vec<Rc<Grain>> {
    let (start, end) = (at.addr(), at.addr() + size_of::<T>());
    REGIONS.with_borrow(|regions| {
        let Some(Region { usable, grains, .. }) =
            regions.iter().find(|region| region.with_guards.contains(&start))
        else {
            return Vec::new();
        };
        assert!(usable.start <= start && end <= usable.end, "an access is outside its allocation");
        grains[(start - usable.start) / GRAIN..(end - usable.start).div_ceil(GRAIN)].to_vec()
    })
}

pub(super) fn note_read<T>(at: *const T) {
    for grain in grains(at) {
        grain.plain.with(|_| ());
        // SAFETY: loom panics if an atomic write is not ordered before this, which is the check.
        unsafe { (grain.narrow.unsync_load(), grain.wide.unsync_load()) };
    }
}

pub(super) fn note_write<T>(at: *const T) {
    for grain in grains(at) {
        grain.plain.with_mut(|_| ());
        grain.is_stale.set(true);
    }
}

macro_rules! atomic {
    ($name:ident, $word:ty, $field:ident) => {
        /// Stands in for a reference to `core`'s atomic of the same name.
        pub(super) struct $name {
            at: *mut $word,
            grains: Vec<Rc<Grain>>,
        }

        impl $name {
            /// Needs an aligned word that outlives this.
            pub unsafe fn from_ptr(at: *mut $word) -> Self {
                Self { at, grains: grains(at) }
            }

            /// What `access` returns from the shadow, or else what the private word holds.
            fn see(&self, access: impl FnOnce(&modelled::$name) -> $word) -> $word {
                let seen = match self.grains.first() {
                    Some(grain) => access(&grain.$field),
                    // SAFETY: `from_ptr`'s contract.
                    None => unsafe { self.at.read() },
                };
                for grain in &self.grains {
                    grain.plain.with(|_| ());
                    assert!(!grain.is_stale.get(), "the shadow cannot follow a plain write");
                }
                seen
            }

            /// Loom switches threads before an access and not after it, so the two parts are one step.
            fn change(
                &self,
                access: impl FnOnce(&modelled::$name) -> $word,
                new: impl FnOnce($word) -> $word,
            ) -> $word {
                let old = self.see(access);
                // SAFETY: `from_ptr`'s contract.
                unsafe { self.at.write(new(old)) };
                old
            }

            pub fn load(&self, order: Ordering) -> $word {
                self.see(|word| word.load(order))
            }

            /// Loom leaves a store unordered with another thread's earlier read-modify-write, and so
            /// can lose the release of a lock. It orders a swap, as the hardware does both.
            pub fn store(&self, value: $word, order: Ordering) {
                self.swap(value, order);
            }

            pub fn swap(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.swap(value, order), |_| value)
            }

            pub fn fetch_add(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_add(value, order), |old| old.wrapping_add(value))
            }

            pub fn fetch_min(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_min(value, order), |old| old.min(value))
            }

            pub fn fetch_max(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_max(value, order), |old| old.max(value))
            }

            pub fn fetch_or(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_or(value, order), |old| old | value)
            }

            pub fn fetch_and(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_and(value, order), |old| old & value)
            }

            pub fn fetch_xor(&self, value: $word, order: Ordering) -> $word {
                self.change(|word| word.fetch_xor(value, order), |old| old ^ value)
            }

            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                new: impl Fn($word) -> Option<$word>,
            ) -> Result<$word, $word> {
                let old = self.change(
                    |word| word.fetch_update(set, fetch, &new).unwrap_or_else(|old| old),
                    // SAFETY: `from_ptr`'s contract. A refusal may rest on an older value than this.
                    |old| new(old).unwrap_or_else(|| unsafe { self.at.read() }),
                );
                new(old).map(|_| old).ok_or(old)
            }

            pub fn compare_exchange(
                &self,
                expected: $word,
                new: $word,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$word, $word> {
                let old = self.change(
                    |word| {
                        word.compare_exchange(expected, new, success, failure)
                            .unwrap_or_else(|old| old)
                    },
                    |old| if old == expected { new } else { old },
                );
                if old == expected { Ok(old) } else { Err(old) }
            }
        }
    };
}

atomic!(AtomicU32, u32, narrow);
atomic!(AtomicU64, u64, wide);
