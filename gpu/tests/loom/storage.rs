//! Containers in memory that loom watches, between guards that nothing may touch.

use std::marker::PhantomData;

use warpvec_gpu::__private::cpu::Watch;
use warpvec_gpu::__private::{Header, RawStorage, WithScratch, stored_len};

/// More than any kernel here could overrun by.
const GUARD_WORDS: usize = 32;
const GUARD: u64 = 0xA5A5_A5A5_A5A5_A5A5;

/// What a slot holds before it is written. No test stores it.
pub const UNWRITTEN: u32 = 0xDEAD;

/// An allocation of items that have no padding.
pub struct Memory<T> {
    _watch: Watch,
    words: Vec<u64>,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Copy> Memory<T> {
    pub fn new(items: &[T]) -> Self {
        let bytes = size_of_val(items);
        let mut words = vec![GUARD; 2 * GUARD_WORDS + bytes.div_ceil(8)];
        // SAFETY: there is room for the items between the guards.
        unsafe {
            words[GUARD_WORDS..].as_mut_ptr().cast::<T>().copy_from(items.as_ptr(), items.len());
        }
        let watch = Watch::new(&words, GUARD_WORDS * 8..GUARD_WORDS * 8 + bytes);
        Self { _watch: watch, words, len: items.len(), items: PhantomData }
    }

    pub fn start(&mut self) -> *mut T {
        self.words.as_mut_ptr().wrapping_add(GUARD_WORDS).cast()
    }

    pub fn items(&self) -> &[T] {
        // A write that went round the shadow would show only here.
        let (before, rest) = self.words.split_at(GUARD_WORDS);
        let after = &bytemuck::cast_slice::<u64, u8>(rest)[self.len * size_of::<T>()..];
        assert!(before.iter().all(|&word| word == GUARD), "a write came before the allocation");
        assert!(after.iter().all(|&byte| byte == GUARD as u8), "a write came after the allocation");
        // SAFETY: `new` wrote the items, and kernels write only others of their type.
        unsafe { std::slice::from_raw_parts(rest.as_ptr().cast(), self.len) }
    }
}

/// Items of `T`, located by an index of `I`.
pub struct Container<T, I = u64> {
    header: Memory<Header>,
    pub index: Memory<I>,
    pub slots: Memory<T>,
    pub capacity: usize,
    pub extent: usize,
}

impl<T: Copy, I: Copy> Container<T, I> {
    pub fn new(need: usize, index: &[I], slots: &[T], capacity: usize, extent: usize) -> Self {
        Self {
            header: Memory::new(&[Header { need: need as u64, ..Header::default() }]),
            index: Memory::new(index),
            slots: Memory::new(slots),
            capacity,
            extent,
        }
    }

    /// The same vector, after a refused run has left its last `slots` empty.
    pub fn leaving_empty(self, slots: u64) -> Self {
        Self { header: Memory::new(&[Header { aside: slots, ..self.header() }]), ..self }
    }

    pub fn header(&self) -> Header {
        self.header.items()[0]
    }

    pub fn raw(&mut self) -> RawStorage {
        RawStorage {
            header: self.header.start(),
            index: self.index.start().cast(),
            items: self.slots.start().cast(),
            capacity: self.capacity,
            extent: self.extent,
            label: 0,
        }
    }

    pub fn raw_with(&mut self, scratch: &mut Memory<u64>) -> WithScratch {
        WithScratch { storage: self.raw(), scratch: scratch.start(), scratch_words: scratch.len }
    }
}

impl<T: Copy> Container<T> {
    /// A vector with no room to spare.
    pub fn full(items: &[T]) -> Self {
        Self::new(items.len(), &[], items, items.len(), 0)
    }
}

impl Container<u32> {
    pub fn vec(items: &[u32], capacity: usize) -> Self {
        let mut slots = items.to_vec();
        slots.resize(capacity, UNWRITTEN);
        Self::new(items.len(), &[], &slots, capacity, 0)
    }

    /// The items that a vector's partial read gives, and its need.
    pub fn stored(&self) -> (Vec<u32>, u64) {
        let header = self.header();
        (self.slots.items()[..stored_len(&header, self.capacity)].to_vec(), header.need)
    }
}
