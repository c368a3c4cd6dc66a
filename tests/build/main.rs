//! Builds small projects with `warpvec-build`, as their authors would.
//!
//! They need `rust-src` and a CUDA driver library, though no GPU, so they run only when asked for:
//! `cargo test --test build -- --ignored`.

#![cfg(unix)]

mod environments;
mod errors;
mod options;
mod project;
mod rebuilds;
