//! One run in one precision: computing what was asked for, and handing it to the outputs.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::Result;
use caps_kernels::areas::{cut_caps, drop_nested_caps, screen_circles, store_areas, sum_arcs};
use caps_kernels::crowded::{cross_crowded, cut_crowded};
use caps_kernels::geometry::{Cap, Sphere};
use caps_kernels::grid::{bin_spheres, gather_members};
use caps_kernels::neighbours::list_neighbours;
use caps_kernels::vertices::{count_exposed, cross_circles};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use warpvec::{DeviceVec, Kernels};
use warpvec_gpu::Compiled;

use crate::output::svg::Drawing;
use crate::output::{Sink, tables};
use crate::pipeline::{Areas, Grid, Limits, Lists, Precision, Vertices};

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
    list_neighbours<R>: Compiled,
    cut_crowded<R>: Compiled,
    cross_crowded<R>: Compiled,
    cross_circles<R>: Compiled,
    count_exposed<R>: Compiled,
{
    let (device, count, limits) =
        (kernels.device(), spheres.len(), Limits::for_device(&kernels.device()));
    let mut summary = String::new();

    let started = Instant::now();
    let mut grid = Grid::for_spheres(count, &device)?;
    std::thread::scope(|scope| {
        scope.spawn(|| kernels.compile(bin_spheres));
        scope.spawn(|| kernels.compile(gather_members));
        Areas::<R>::compile_in(scope, kernels);
        grid.fill(kernels, &DeviceVec::from_slice_in(spheres, &device)?)
    })?;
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

    let mut containers = Vertices::<R>::new(&device)?;
    if let Some(sink) = &mut outputs.svg {
        let most_exposed =
            || (0..count).max_by(|&a, &b| areas[a].total_cmp(&areas[b]).then(b.cmp(&a)));
        let sphere = outputs.sphere.or_else(most_exposed).expect("there is a sphere");
        containers.for_each_batch(kernels, &grid, sphere..sphere + 1, limits, |batch| {
            let drawing = drawing(spheres, &Lists::of(&batch)?, areas[sphere]);
            sink.add(|out| drawing.write(out)).map(ControlFlow::Continue)
        })?;
    }

    if outputs.vertices.is_some() || (outputs.areas.is_none() && outputs.svg.is_none()) {
        let (started, progress) = (Instant::now(), Progress::new("vertices", count));
        let (mut done, mut caps, mut vertices, mut exposed) = (0, 0, 0, 0);
        if let Some(sink) = &mut outputs.vertices {
            sink.add(|out| writeln!(out, "{}", tables::VERTEX_HEADER))?;
        }
        containers.for_each_batch(kernels, &grid, 0..count, limits, |batch| -> Result<_> {
            done = batch.spheres.end;
            caps += batch.vertices.neighbours.lens()?.iter().sum::<usize>();
            vertices += 2 * batch.vertices.pool.len()?;
            exposed += batch.exposed()?;
            if let Some(sink) = &mut outputs.vertices {
                let lists = Lists::of(&batch)?;
                sink.add(|out| tables::write_vertices(out, spheres, &lists))?;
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

/// Draws the one sphere of `lists`. Exposed vertices are numbered as the table first lists them.
fn drawing<R: Precision>(spheres: &[Sphere], lists: &Lists<R>, area: f64) -> Drawing {
    let sphere = lists.spheres.start;
    let neighbours =
        lists.circles(sphere).into_iter().map(|(neighbour, _)| &spheres[neighbour as usize]);
    let caps = neighbours.filter_map(|neighbour| spheres[sphere].cap_from::<R>(neighbour));
    let entries = lists.entries(sphere).into_iter();
    let exposed = entries.filter(|entry| entry.vertex.exposed == 1 && entry.cap < entry.other);
    Drawing {
        sphere,
        area,
        caps: caps.map(|cap| Cap::new(cap.height().to_f64(), cap.axis.cast())).collect(),
        vertices: exposed.map(|entry| entry.vertex.point.cast()).collect(),
    }
}
