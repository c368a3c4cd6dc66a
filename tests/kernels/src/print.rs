//! Printing.

use warpvec_gpu::prelude::*;

#[kernel]
pub fn print_values(position: Position, input: Items<f32>, wide: (i64, u64, f64)) {
    let index = position.index();
    device_println!("thread {index} has {}, 100%s {{sure}}", input[index]);
    if index == 0 {
        let name = "naïve";
        device_println!("{} {} {} {name} {} {:?}", wide.0, wide.1, wide.2, index == 0, &input[..]);
        device_println!("{}", [123_456_789; 40]);
    }
}
