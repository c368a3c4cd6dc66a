//! An ordinary `cuda_std` kernel that has adopted one warpvec container, for its output.

use cuda_std::{kernel, thread};
use warpvec_gpu::{Plain, RawVec, Real};

/// The points `u` of the unit sphere with `axis · u > height`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Cap {
    /// A unit vector.
    pub axis: [f32; 3],
    /// The cosine of the cap's angular radius.
    pub height: f32,
}

// SAFETY: it holds only numbers.
unsafe impl cust_core::DeviceCopy for Cap {}

/// A point where the circles of two caps cross.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Vertex {
    /// The two caps, the smaller index first.
    pub caps: [u32; 2],
    /// On the unit sphere.
    pub position: [f32; 3],
}

/// Pushes the vertices of every pair of caps, with a thread for each pair on a 2-D grid.
///
/// # Safety
///
/// `vertices` is from `as_raw_mut`, for the stream of this launch.
#[kernel]
#[allow(improper_ctypes_definitions, reason = "Rust-CUDA passes a slice as two parameters")]
pub unsafe fn push_vertices(caps: &[Cap], vertices: RawVec<Vertex>) {
    // SAFETY: the caller's, and this kernel only appends.
    let vertices = unsafe { vertices.pusher() };
    let pair = thread::index_2d();
    let (i, j) = (pair.x as usize, pair.y as usize);
    if i < j
        && j < caps.len()
        && let Some(positions) = crossings(caps[i], caps[j])
    {
        for position in positions {
            // A refusal is counted, and the host learns of it when it reads.
            let _ = vertices.push(Vertex { caps: [pair.x, pair.y], position });
        }
    }
}

/// Where the line in which the caps' planes meet passes through the sphere.
fn crossings(a: Cap, b: Cap) -> Option<[[f32; 3]; 2]> {
    let ([ax, ay, az], [bx, by, bz]) = (a.axis, b.axis);
    let cosine = ax * bx + ay * by + az * bz;
    let sine_squared = 1.0 - cosine * cosine;
    let along_a = (a.height - b.height * cosine) / sine_squared;
    let along_b = (b.height - a.height * cosine) / sine_squared;
    let across_squared = (1.0 - along_a * a.height - along_b * b.height) / sine_squared;

    let normal = [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx];
    let point = |across: f32| {
        [0, 1, 2].map(|k| along_a * a.axis[k] + along_b * b.axis[k] + across * normal[k])
    };
    (across_squared > 0.0).then(|| {
        let across = Real::sqrt(across_squared);
        [point(across), point(-across)]
    })
}
