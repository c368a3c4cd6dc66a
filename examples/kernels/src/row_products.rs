//! Matrices stored as a structure of arrays.

use glam::Mat3;
use warpvec_gpu::prelude::*;

/// Multiplies each point's two matrices. Each container has a row for each of the nine components,
/// in column-major order, so neighbouring threads read and write neighbouring numbers.
#[kernel]
pub fn multiply_matrices(left: Packed<f32>, right: Packed<f32>, products: ColumnsMut<f32, 9>) {
    for (point, components) in products {
        let a = Mat3::from_cols_array(&left.column(point));
        let b = Mat3::from_cols_array(&right.column(point));
        let product = (a * b).to_cols_array();
        for k in 0..9 {
            *components[k] = product[k];
        }
    }
}
