//! Runs the code in the manual's pages as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/getting-started.md")]
mod getting_started {}

#[cfg(doctest)]
#[doc = include_str!("../docs/containers.md")]
mod containers {}

#[cfg(doctest)]
#[doc = include_str!("../docs/from-cuda.md")]
mod from_cuda {}

#[cfg(doctest)]
#[doc = include_str!("../docs/overflow-and-safety.md")]
mod overflow_and_safety {}

#[cfg(doctest)]
#[doc = include_str!("../docs/on-the-chip.md")]
mod on_the_chip {}

#[cfg(doctest)]
#[doc = include_str!("../docs/maps.md")]
mod maps {}

#[cfg(doctest)]
#[doc = include_str!("../docs/vectors.md")]
mod vectors {}

#[cfg(doctest)]
#[doc = include_str!("../docs/many-launches.md")]
mod many_launches {}

#[cfg(doctest)]
#[doc = include_str!("../docs/debugging.md")]
mod debugging {}

#[cfg(doctest)]
#[doc = include_str!("../docs/spherical-caps.md")]
mod spherical_caps {}
