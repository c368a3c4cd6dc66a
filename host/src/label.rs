//! Numbers that stand for names in device memory, so that a fault can say where it arose even after
//! that container is gone.

use std::collections::HashMap;
use std::fmt;
use std::panic::Location;
use std::sync::{LazyLock, Mutex};

use warpvec_gpu::__private::LOSSY;

use crate::lock;

/// A name. There are only as many as the program's source has, so they are kept for good.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    /// A container's type, and where it was made.
    Made(&'static str, &'static Location<'static>),
    /// A container's type, and what the user calls it.
    Given(&'static str, &'static str),
    Kernel(&'static str),
}

#[derive(Default)]
struct Labels {
    names: Vec<Name>,
    numbers: HashMap<Name, u64>,
}

static LABELS: LazyLock<Mutex<Labels>> = LazyLock::new(Mutex::default);

impl Name {
    pub fn label(self) -> u64 {
        let Labels { names, numbers } = &mut *lock(&LABELS);
        *numbers.entry(self).or_insert_with(|| {
            names.push(self);
            names.len() as u64 - 1
        })
    }
}

pub(crate) fn describe(label: u64) -> String {
    lock(&LABELS)
        .names
        .get((label & !LOSSY) as usize)
        .map_or_else(|| "an unknown container".to_owned(), Name::to_string)
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Made(kind, place) => write!(formatter, "the {kind} made at {place}"),
            Self::Given(kind, name) => write!(formatter, "the {kind} `{name}`"),
            Self::Kernel(name) => formatter.write_str(name),
        }
    }
}
