//! An ordinary `cust` program, with its own context, stream, buffer and launch, whose kernel pushes
//! to a warpvec vector.

mod check;

use std::f32::consts::PI;
use std::sync::Arc;

use anyhow::Result;
use cust::prelude::*;
use kernels::{Cap, Vertex};
use warpvec::{Device, DeviceVec, Error};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const CAPS: u32 = 100;
const BLOCK_SIDE: u32 = 16;

fn main() -> Result<()> {
    let context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let caps = Vec::from_iter((0..CAPS).map(spiral_cap));
    let device_caps = DeviceBuffer::from_slice(&caps)?;

    // warpvec works in that same context, and queues its work on that same stream.
    let device = Device::from_cust(&context)?;
    let shared_stream = warpvec::Stream::from_cust(Arc::clone(&stream), &device)?;

    let find_vertices = |capacity| -> Result<DeviceVec<Vertex>> {
        let mut vertices = DeviceVec::with_capacity_in(capacity, &device)?;
        let raw_vertices = vertices.as_raw_mut(&shared_stream)?;
        let blocks = CAPS.div_ceil(BLOCK_SIDE);
        // SAFETY: these are the kernel's parameters, and the twin was made for this stream.
        unsafe {
            launch!(module.push_vertices<<<(blocks, blocks), (BLOCK_SIDE, BLOCK_SIDE), 0, stream>>>(
                device_caps.as_device_ptr(),
                device_caps.len(),
                raw_vertices
            ))?;
        }
        Ok(vertices)
    };

    // The first guess is too small, and the error says what is enough.
    let vertices = match find_vertices(caps.len())?.to_vec() {
        Err(Error::Overflow { required, capacity, .. }) => {
            println!("{capacity} slots were too few; running again with {required}");
            find_vertices(required)?.to_vec()?
        }
        result => result?,
    };
    check::vertices(&caps, &vertices)?;
    println!("{} vertices of {CAPS} caps on {device}, as the host expects", vertices.len());
    Ok(())
}

/// One of `CAPS` caps of several sizes, spread over the sphere along a golden-angle spiral.
fn spiral_cap(index: u32) -> Cap {
    let z = 1.0 - (2 * index + 1) as f32 / CAPS as f32;
    let (sine, cosine) = (index as f32 * PI * (3.0 - 5_f32.sqrt())).sin_cos();
    let ring = (1.0 - z * z).sqrt();
    Cap { axis: [ring * cosine, ring * sine, z], height: 0.7 + 0.04 * (index % 7) as f32 }
}
