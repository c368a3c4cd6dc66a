//! Changing every item of a jagged array.

use warpvec_gpu::prelude::*;

/// Adds `label` to each item. The launch's x axis runs along the rows, and its y axis across them.
#[kernel]
pub fn add_label(items: PackedItemsMut<i32>, label: i32) {
    for (_row, _index, item) in items {
        *item += label;
    }
}
