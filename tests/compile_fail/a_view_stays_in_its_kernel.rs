use std::cell::Cell;
use std::sync::Mutex;

use warpvec_gpu::prelude::*;

static INPUT: Mutex<Option<Items<'static, u32>>> = Mutex::new(None);
static ITEM: Mutex<Option<&mut u32>> = Mutex::new(None);

thread_local! {
    static OUTPUT: Cell<Option<Pusher<'static, u32>>> = const { Cell::new(None) };
}

#[kernel]
fn ask_for_static(_input: Items<'static, u32>) {}

#[kernel]
fn ask_for_static_scope(_thread: Thread<'static>) {}

type Forever = Items<'static, u32>;

#[kernel]
fn hide_static_in_an_alias(_input: Forever) {}

#[kernel]
fn name_the_lifetime<'a>(_input: Items<'a, u32>) {}

#[kernel]
fn stash_in_a_static(input: Items<u32>) {
    *INPUT.lock().unwrap() = Some(input);
}

#[kernel]
fn stash_an_item(mut items: ItemsMut<u32>) {
    *ITEM.lock().unwrap() = items.next().map(|(_, item)| item);
}

#[kernel]
fn stash_in_a_thread_local(output: Pusher<u32>) {
    OUTPUT.set(Some(output));
}

fn outlive_the_raw_twin(raw: warpvec_gpu::RawVec<u32>) -> Items<'static, u32> {
    // SAFETY: none is needed, as this must not compile.
    unsafe { raw.items() }
}

fn main() {}
