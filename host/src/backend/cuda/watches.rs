//! The memory through which a stream's launches tell each other, and the host, that one has failed.

use std::io::{self, Write};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use warpvec_gpu::__private::{Log, Mark, Watch};

use super::driver::{Failure, driver};
use super::panics;
use crate::backend::Address;
use crate::failure::error_of;
use crate::failure::{self, Serial, Untold};

/// The logs that are pinned at once, since pinning can wait for the device.
const PAGE_LOGS: usize = 32;

/// What one stream has to itself.
#[derive(Clone, Copy)]
pub(super) struct Post {
    /// A [`Watch`], on the device.
    pub watch: Address,
    /// Pinned.
    pub log: *mut Log,
}

/// A context's posts. To free one would wait for the device, so those of dropped streams are kept.
///
/// The methods that call the driver need the context to be current.
#[derive(Default)]
pub(super) struct Watches {
    pages: Vec<*mut Log>,
    /// Each post, and where its failures go if a stream has it.
    posts: Vec<(Post, Option<Arc<Untold>>)>,
}

impl Watches {
    /// A post for a stream, which must zero the watch.
    pub fn take(&mut self, untold: &Arc<Untold>) -> Result<Post, Failure> {
        let index = match self.posts.iter().position(|(_, owner)| owner.is_none()) {
            Some(index) => index,
            None => self.add()?,
        };
        self.posts[index].1 = Some(Arc::clone(untold));
        Ok(self.posts[index].0)
    }

    fn add(&mut self) -> Result<usize, Failure> {
        let (index, mut page, mut watch) = (self.posts.len(), ptr::null_mut(), 0);
        // SAFETY: the pointers are to locals, and the page holds that many logs.
        unsafe {
            if index == self.pages.len() * PAGE_LOGS {
                driver!(cuMemAllocHost_v2(&raw mut page, PAGE_LOGS * size_of::<Log>()))?;
                page.cast::<Log>().write_bytes(0, PAGE_LOGS);
                self.pages.push(page.cast());
            }
            driver!(cuMemAlloc_v2(&raw mut watch, size_of::<Watch>()))?;
        }
        let log = self.pages[index / PAGE_LOGS].wrapping_add(index % PAGE_LOGS);
        self.posts.push((Post { watch: watch as Address, log }, None));
        Ok(index)
    }

    /// Takes back the post of a stream that has waited for its work.
    pub fn give_back(&mut self, post: Post) {
        self.posts.iter_mut().filter(|(own, _)| own.log == post.log).for_each(|own| own.1 = None);
    }

    /// Reads all that has been logged, on any stream, since a mark travels from one to another.
    pub fn collect(&mut self) {
        for (Post { log, .. }, untold) in &self.posts {
            let Some(untold) = untold else { continue };
            // SAFETY: the log is live, and the device counts only a record that it has finished.
            let (written, taken) = unsafe { (&(**log).written, &(**log).taken) };
            for count in taken.load(Ordering::Relaxed)..written.load(Ordering::Acquire) {
                // SAFETY: the record is the host's until it is counted as taken.
                let record = unsafe { (**log).records[count as usize % Log::RECORDS] };
                taken.store(count + 1, Ordering::Release);
                failure::record(record.launch, panics::describe(&record));
                let is_news = !Serial::is_attended(record.launch) && untold.add(record.cause);
                if is_news && record.cause.kind == Mark::KERNEL_FAILED {
                    // As on the CPU, a panic is seen even by a program that clears its outputs unread.
                    let _ = writeln!(io::stderr(), "warpvec: {}", error_of(record.cause, None));
                }
            }
        }
    }

    /// Needs every post to have been given back.
    pub unsafe fn destroy(self) -> Result<(), Failure> {
        // SAFETY: every post has been given back, so no launch can reach its watch or its log.
        unsafe {
            self.posts.iter().try_for_each(|(post, _)| driver!(cuMemFree_v2(post.watch as u64)))?;
            self.pages.into_iter().try_for_each(|page| driver!(cuMemFreeHost(page.cast())))
        }
    }
}
