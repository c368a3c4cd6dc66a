use warpvec_gpu::prelude::*;

#[kernel]
fn read_while_appending(output: Pusher<u32>) {
    let _ = output.push(output[0]);
}

#[kernel]
fn append_while_reading(input: Items<u32>) {
    input.push(input[0]);
}

#[kernel]
fn write_while_reading(input: Items<u32>) {
    input[0] = 1;
}

fn main() {}
