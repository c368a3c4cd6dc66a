//! A race on the chip can mix the bits of values, so only types for which all are valid go there.

use warpvec_gpu::prelude::*;

#[derive(Clone, Copy, Plain, AnyBits)]
#[repr(C)]
struct Flagged {
    is_set: bool,
}

#[derive(Clone, Copy, Plain, AnyBits)]
#[repr(u8)]
enum Side {
    Left,
}

fn shuffle_a_char(warp: Warp) {
    warp.shuffle_from('a', 0);
}

fn reduce_a_flag(block: Block) {
    block.reduce_tuple((true, 0_u32), |a, _| a);
}

fn main() {}
