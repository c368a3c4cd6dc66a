//! A vector between two stretches of memory that nothing may write.

use warpvec::DeviceVec;

use super::{On, Result, assert_same};

const MARGIN: usize = 1025;
const UNTOUCHED: u32 = 0xA5A5_A5A5;

/// Gives `work` an empty vector, and then checks that no slot outside its stored items has changed.
pub fn with_guards(
    on: &On,
    capacity: usize,
    work: impl FnOnce(&mut DeviceVec<u32>) -> Result,
) -> Result {
    let mut whole = on.filled(MARGIN + capacity + MARGIN, UNTOUCHED)?;
    let middle = whole.as_mut_ptr(on.stream())?.wrapping_add(MARGIN);
    // SAFETY: the slots are inside `whole`, which outlives the vector and is not used before the
    // vector's work has ended.
    let mut vec = unsafe { DeviceVec::from_raw_parts(middle, 0, capacity, on.stream()) }?;
    work(&mut vec)?;
    let stored = vec.partial_to_vec()?;
    drop(vec);

    let mut expected = vec![UNTOUCHED; MARGIN + capacity + MARGIN];
    expected[MARGIN..][..stored.len()].copy_from_slice(&stored);
    assert_same(&whole.to_vec()?, &expected, "the memory around the items");
    Ok(())
}
