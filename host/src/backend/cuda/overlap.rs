//! Starting each launch of a graph while the one before it is ending, which NVIDIA calls programmatic dependent
//! launch. It saves about half a microsecond on each, and needs Hopper and a driver for CUDA 12.3.
//!
//! Kernels are compiled for older cards, and mark where they must wait. The instructions go in as they are loaded.

use std::{mem, ptr};

use super::discovery;
use super::driver::{Failure, driver};
use super::module::directive;
use super::sys::{CUdevice, CUgraph, CUgraphNode};

const LEAST_DRIVER: i32 = 12_030;

/// A `CUgraphEdgeData`: from the kernel's trigger, to the whole of the next, programmatic.
const EARLY_EDGE: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];

type AddDependencies = unsafe extern "C" fn(
    CUgraph,
    *const CUgraphNode,
    *const CUgraphNode,
    *const [u8; 8],
    usize,
) -> u32;

/// A card and a driver that can do it.
#[derive(Clone, Copy)]
pub(super) struct Overlap(AddDependencies);

impl Overlap {
    pub fn of(device: CUdevice) -> Option<Self> {
        let version = discovery::driver_version().ok()?;
        let (mut function, name) = (ptr::null_mut(), c"cuGraphAddDependencies");
        // SAFETY: the pointers are to locals, and from this version on the function has that type.
        unsafe {
            if version < LEAST_DRIVER || discovery::compute_capability(device).ok()?.0 < 9 {
                return None;
            }
            driver!(cuGetProcAddress(name.as_ptr(), &raw mut function, LEAST_DRIVER, 0)).ok()?;
            mem::transmute::<*mut _, Option<AddDependencies>>(function).map(Self)
        }
    }

    /// The same code, in which each kernel waits for the one before, and then lets the next start.
    pub fn prepare(self, ptx: &str) -> String {
        let mut ptx = ptx
            .replace("// warpvec turn", "griddepcontrol.wait; griddepcontrol.launch_dependents;");
        for (name, least) in [(".version", "7.8"), (".target", "sm_90")] {
            let number =
                |text: &str| text.trim_matches(|c: char| !c.is_ascii_digit()).parse::<f32>().ok();
            let given = directive(&ptx, name);
            if number(given) < number(least) {
                ptx = ptx.replacen(&format!("{name} {given}"), &format!("{name} {least}"), 1);
            }
        }
        ptx
    }

    /// Puts `later` after `earlier`. Needs two nodes of a live graph, whose kernels were [prepared](Self::prepare).
    pub unsafe fn link(
        self,
        graph: CUgraph,
        earlier: CUgraphNode,
        later: CUgraphNode,
    ) -> Result<(), Failure> {
        // SAFETY: each pointer is to one value, and the later kernel waits before it reaches memory.
        match unsafe { self.0(graph, &earlier, &later, &EARLY_EDGE, 1) } {
            0 => Ok(()),
            code => Err(Failure { call: "cuGraphAddDependencies", code }),
        }
    }
}
