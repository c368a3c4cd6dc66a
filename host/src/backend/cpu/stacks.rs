//! The stacks of kernels' threads, and the process's allowance of them.

use std::env;
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use corosensei::stack::{DefaultStack, Stack};

#[cfg(target_os = "linux")]
pub(super) use super::guard::around;
#[cfg(target_os = "linux")]
use super::guard::prepare;
use super::launch::MOST_THREADS;
use crate::lock;

#[cfg(not(target_os = "linux"))]
fn prepare(_: &DefaultStack) {}

#[cfg(not(target_os = "linux"))]
pub(super) fn around<R>(_: (usize, usize), work: impl FnOnce() -> R) -> R {
    work()
}

/// Each takes two mappings, and Linux by default lets a process have 65,530.
const MOST_STACKS: usize = 20_000;

/// Only the pages that are touched cost anything. Unoptimised code keeps many copies of each value.
static STACK_BYTES: LazyLock<Result<usize, String>> = LazyLock::new(|| {
    let Some(text) = env::var_os("WARPVEC_STACK_MIB") else {
        return Ok(if cfg!(debug_assertions) { 64 << 20 } else { 8 << 20 });
    };
    match text.to_str().and_then(|text| text.trim().parse::<u16>().ok()) {
        Some(mebibytes @ 1..) => Ok(usize::from(mebibytes) << 20),
        _ => Err(format!("WARPVEC_STACK_MIB is {text:?}, and must be a number from 1 to 65535")),
    }
});

/// Mapping a stack takes longer than most threads run, so one launch's worth is kept.
static SPARE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

static RESERVED: Mutex<usize> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// One core's part of the allowance, and the stacks of it that are not in use.
#[derive(Default)]
pub(super) struct Stacks {
    reserved: usize,
    idle: Vec<DefaultStack>,
}

impl Stacks {
    /// Waits until other launches leave room for `count`. The core must hold no others meanwhile.
    pub fn reserving(count: usize) -> Self {
        let reserved = RELEASED.wait_while(lock(&RESERVED), |taken| *taken + count > MOST_STACKS);
        *reserved.unwrap_or_else(PoisonError::into_inner) += count;
        Self { reserved: count, idle: Vec::new() }
    }

    /// Reserves `count` more, if there is room now.
    pub fn try_reserve(&mut self, count: usize) -> bool {
        let mut taken = lock(&RESERVED);
        let has_room = *taken + count <= MOST_STACKS;
        if has_room {
            *taken += count;
            self.reserved += count;
        }
        has_room
    }

    pub fn take(&mut self) -> Result<DefaultStack, String> {
        if let Some(stack) = self.idle.pop().or_else(|| lock(&SPARE).pop()) {
            return Ok(stack);
        }
        let bytes = STACK_BYTES.clone()?;
        DefaultStack::new(bytes).inspect(prepare).map_err(|cause| {
            format!(
                "there is no memory for a thread's stack of {} MiB, which WARPVEC_STACK_MIB sets: {cause}",
                bytes >> 20
            )
        })
    }

    pub fn put_back(&mut self, stack: DefaultStack) {
        self.idle.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut spare = lock(&SPARE);
        let kept = self.idle.len().min(MOST_THREADS - spare.len());
        spare.extend(self.idle.drain(..kept));
        drop(spare);
        self.idle.clear();
        if self.reserved > 0 {
            *lock(&RESERVED) -= self.reserved;
            RELEASED.notify_all();
        }
    }
}

pub(super) fn ends(stack: &DefaultStack) -> (usize, usize) {
    (stack.limit().get(), stack.base().get())
}
