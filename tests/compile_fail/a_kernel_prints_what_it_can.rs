use warpvec_gpu::prelude::*;

#[kernel]
fn show(x: f32, pair: (u32, u32)) {
    device_println!("{x:.3}");
    device_println!("{} {}", x);
    device_println!("{pair:?}");
}

fn main() {}
