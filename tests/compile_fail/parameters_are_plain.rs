use warpvec_gpu::prelude::*;

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[kernel]
fn reference(_input: &[u32]) {}

#[kernel]
fn pointer(_output: *mut u32) {}

#[kernel]
fn boxed(_value: Box<u32>) {}

#[kernel]
fn vector(_output: Vec<u32>) {}

#[kernel]
fn trait_object(_filter: &dyn Fn(u32) -> bool) {}

#[kernel]
fn destructor(_guard: Guard) {}

#[kernel]
fn view_of_vectors(_rows: Items<Vec<u32>>) {}

fn main() {}
