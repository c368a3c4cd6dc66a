//! One run in one precision: computing what was asked for, and handing it to the outputs.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use caps_kernels::areas::{cut_caps, drop_nested_caps, screen_circles, store_areas, sum_arcs};
use caps_kernels::geometry::{Cap, Sphere};
use caps_kernels::vertices::{count_exposed, cross_circles, list_cuts};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use warpvec::{DeviceVec, Kernels};
use warpvec_gpu::Compiled;

use crate::output::svg::Drawing;
use crate::output::{Sink, tables};
use crate::pipeline::{Areas, Batch, Grid, Limits, Precision, for_each_batch};

/// Where results go.
pub struct Outputs {
    pub areas: Option<Sink>,
    pub vertices: Option<Sink>,
    pub svg: Option<Sink>,
    /// The sphere to draw.
    pub sphere: Option<usize>,
}

/// A bar that shows only on a terminal, and only once the work has taken a while.
struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    fn new(task: &'static str, spheres: usize) -> Self {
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

    fn advance(&self, spheres: usize) {
        if self.bar.is_hidden() && self.started.elapsed() > Duration::from_millis(300) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(spheres as u64);
    }
}

fn milliseconds(since: Instant) -> String {
    format!("{:.1} ms", since.elapsed().as_secs_f64() * 1e3)
}

/// Computes and writes the results, and returns the lines of the summary.
pub fn run<R: Precision>(
    kernels: &Kernels,
    spheres: &[Sphere],
    outputs: &mut Outputs,
) -> Result<String>
where
    cut_caps<R>: Compiled,
    drop_nested_caps<R>: Compiled,
    screen_circles<R>: Compiled,
    sum_arcs<R>: Compiled,
    store_areas<R>: Compiled,
    list_cuts<R>: Compiled,
    cross_circles<R>: Compiled,
    count_exposed<R>: Compiled,
{
    let (device, count, limits) =
        (kernels.device(), spheres.len(), Limits::for_device(&kernels.device()));
    let mut summary = String::new();

    let started = Instant::now();
    let mut grid = Grid::for_spheres(count, &device)?;
    grid.fill(kernels, &DeviceVec::from_slice_in(spheres, &device)?)?;
    kernels.stream().wait()?;
    writeln!(summary, "grid      built in {}", milliseconds(started))?;

    let started = Instant::now();
    let areas = {
        let (mut areas, progress) =
            (Areas::<R>::for_spheres(count, &device)?, Progress::new("areas", count));
        areas.measure(kernels, &grid, limits, |done| progress.advance(done))?;
        areas.areas.to_vec()?
    };
    writeln!(summary, "area      {:?} in {}", areas.iter().sum::<f64>(), milliseconds(started))?;
    if let Some(sink) = &mut outputs.areas {
        sink.add(|out| tables::write_areas(out, &areas))?;
    }

    if let Some(sink) = &mut outputs.svg {
        let most_exposed =
            || (0..count).max_by(|&a, &b| areas[a].total_cmp(&areas[b]).then(b.cmp(&a)));
        let sphere = outputs.sphere.or_else(most_exposed).expect("there is a sphere");
        for_each_batch(kernels, &grid, sphere..sphere + 1, limits, |batch: Batch<R>| {
            let drawing = drawing(&batch, areas[sphere])?;
            sink.add(|out| drawing.write(out)).map(ControlFlow::Continue)
        })?;
    }

    if outputs.vertices.is_some() || (outputs.areas.is_none() && outputs.svg.is_none()) {
        let (started, progress) = (Instant::now(), Progress::new("vertices", count));
        let (mut done, mut caps, mut vertices, mut exposed) = (0, 0, 0, 0);
        if let Some(sink) = &mut outputs.vertices {
            sink.add(|out| writeln!(out, "{}", tables::VERTEX_HEADER))?;
        }
        for_each_batch(kernels, &grid, 0..count, limits, |batch: Batch<R>| -> Result<_> {
            (done, caps) = (batch.spheres.end, caps + batch.cuts.total_len()?);
            (vertices, exposed) = (vertices + batch.pool.len()?, exposed + batch.exposed);
            if let Some(sink) = &mut outputs.vertices {
                let entries = batch.entries()?;
                sink.add(|out| tables::write_vertices(out, spheres, entries))?;
                if sink.is_closed() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            progress.advance(batch.spheres.len());
            Ok(ControlFlow::Continue(()))
        })?;
        let part =
            if done < count { format!(" on the first {done} spheres") } else { String::new() };
        writeln!(summary, "caps      {caps}{part}")?;
        writeln!(
            summary,
            "vertices  {vertices}{part}, {exposed} exposed, in {}",
            milliseconds(started)
        )?;
    }
    Ok(summary)
}

/// Exposed vertices are numbered as the table of vertices first lists them.
fn drawing<R: Precision>(batch: &Batch<R>, area: f64) -> Result<Drawing> {
    let caps = batch
        .cuts
        .items()?
        .into_iter()
        .map(|cut| Cap::new(cut.cap.height().to_f64(), cut.cap.axis.cast()));
    let exposed =
        batch.entries()?.filter(|entry| entry.vertex.is_exposed && entry.cap < entry.other);
    Ok(Drawing {
        sphere: batch.spheres.start,
        area,
        caps: caps.collect(),
        vertices: exposed.map(|entry| entry.vertex.point.cast()).collect(),
    })
}
