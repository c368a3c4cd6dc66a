//! Types that the host and the GPU lay out differently.

use warpvec_gpu::prelude::*;

#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct ExtraField {
    pub value: u32,
    #[cfg(target_arch = "nvptx64")]
    pub only_on_the_gpu: u32,
}

/// Has one size and alignment on both sides.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct OtherType {
    #[cfg(target_arch = "nvptx64")]
    pub value: f32,
    #[cfg(not(target_arch = "nvptx64"))]
    pub value: u32,
}

#[kernel(instances(<ExtraField>, <OtherType>))]
pub fn reset_items<T: Plain + Default>(items: ItemsMut<T>) {
    items.for_each(|(_, item)| *item = T::default());
}

#[kernel]
pub fn push_field(argument: ExtraField, output: Pusher<u32>) {
    let _ = output.push(argument.value);
}
