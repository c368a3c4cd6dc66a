//! Showing how far a long run has come.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A bar that shows only on a terminal, and only once the work has taken a while.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    pub fn new(task: &'static str, spheres: usize) -> Self {
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {human_pos}/{human_len} spheres, {eta} left",
        );
        let bar = ProgressBar::with_draw_target(Some(spheres as u64), ProgressDrawTarget::hidden());
        let bar = bar
            .with_style(style.expect("the template is valid"))
            .with_message(task)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now() }
    }

    pub fn advance(&self, spheres: usize) {
        if self.bar.is_hidden() && self.started.elapsed() > Duration::from_millis(300) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(spheres as u64);
    }
}
