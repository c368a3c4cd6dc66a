//! The main test suite, whose bodies each run on every back end that can run them.
//!
//! A test's path is `SUBJECT::BACK_END::NAME`, so `::cuda::` selects the GPU's. Those under `large`
//! are too big for compute-sanitizer, and those under `refused` make the driver return an error.
//!
//! | Variable | Sets |
//! |---|---|
//! | `WARPVEC_SEED` | The one schedule that `seeded` tests run on, in place of the usual few |
//! | `WARPVEC_CASES` | The number of cases of each property |

mod harness;

mod append;
mod arena;
mod atomics;
mod balanced;
mod bit_set;
mod capacity;
mod collectives;
mod dealing;
mod devices;
mod divergence;
mod elements;
mod growing;
mod indexed;
mod inline_vec;
mod interleaved;
mod interop;
mod large;
mod lossy;
mod map;
mod maths;
mod mismatch;
mod misuse;
mod packed;
mod packed_pusher;
mod panics;
mod periodic;
mod pipeline;
mod pool;
mod print;
mod recording;
mod refusals;
mod refused;
mod retry;
mod rows;
mod shapes;
mod shared_array;
mod shared_vec;
mod sort;
mod spinning;
mod streams;
mod taking;
mod teams;
mod top_k;
mod transfers;
mod vec;
mod views;
mod whole;
