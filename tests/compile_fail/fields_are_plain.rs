use warpvec_gpu::Plain;

#[derive(Clone, Copy, Plain)]
struct NoRepr {
    id: u32,
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Borrowing<'a> {
    samples: &'a [f64],
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Pointing {
    next: *const f64,
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Virtual {
    shape: &'static (dyn ToString + Sync),
}

#[derive(Clone, Plain)]
#[repr(C)]
struct Growing {
    samples: Vec<f64>,
}

#[derive(Clone, Plain)]
#[repr(C)]
struct Guard {
    id: u32,
}

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {}
