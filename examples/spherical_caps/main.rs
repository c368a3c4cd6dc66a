//! Finds where overlapping spheres cut each other, in order round each circle, and the exposed area
//! of each sphere. `docs/spherical-caps.md` is its manual.
//!
//! `kernels/` has the geometry and the kernels, and `pipeline/` the containers and launches.

mod cluster;
mod input;
mod job;
mod options;
mod output;
mod pipeline;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use caps_kernels::geometry::Sphere;
use caps_kernels::vector::Vector;
use clap::Parser;
use warpvec::{Device, Kernels, include_kernels};

use job::Outputs;
use options::{Float, Options};
use output::Sink;

const GENERATED_SPHERES: usize = 2000;

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // There is nowhere left to report a failure to report.
            let _ = writeln!(io::stderr(), "spherical_caps: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn with_probe(spheres: &[input::Sphere], probe: f64) -> Vec<Sphere> {
    spheres
        .iter()
        .map(|sphere| Sphere { centre: Vector(sphere.centre), radius: sphere.radius + probe })
        .collect()
}

/// The spheres, and where they came from.
fn load(options: &Options) -> Result<(Vec<Sphere>, String)> {
    let Some(file) = &options.file else {
        let grown = |sphere: Sphere| Sphere { radius: sphere.radius + options.probe, ..sphere };
        return Ok((
            cluster::generate(GENERATED_SPHERES).into_iter().map(grown).collect(),
            "generated".to_owned(),
        ));
    };
    let input = input::read(file)?;
    let name = if output::is_standard(file) {
        "standard input".to_owned()
    } else {
        file.display().to_string()
    };
    let note = input.note.map_or(String::new(), |note| format!(" ({note})"));
    Ok((with_probe(&input.spheres, options.probe), format!("from {name}{note}")))
}

fn run(options: &Options) -> Result<()> {
    output::check_distinct(options.file.as_deref(), &options.outputs())?;
    let (spheres, source) = load(options)?;
    if let Some(sphere) = options.sphere.filter(|&sphere| sphere >= spheres.len()) {
        bail!(
            "there is no sphere {sphere} to draw: they are numbered from 0 to {}",
            spheres.len() - 1
        );
    }
    let create = |path: &Option<std::path::PathBuf>| path.as_deref().map(Sink::create).transpose();
    let (areas, vertices, svg) =
        (create(&options.areas)?, create(&options.vertices)?, create(&options.svg)?);
    let mut outputs = Outputs { areas, vertices, svg, sphere: options.sphere };

    let device = options.device.clone().map_or_else(Device::get_default, Ok)?;
    let kernels = Kernels::load_in(include_kernels!(caps_kernels), &device)?.strict();
    let (precision, results) = match options.precision {
        Float::F32 => ("f32", job::run::<f32>(&kernels, &spheres, &mut outputs)?),
        Float::F64 => ("f64", job::run::<f64>(&kernels, &spheres, &mut outputs)?),
    };
    Sink::finish([outputs.areas, outputs.vertices, outputs.svg].into_iter().flatten().collect())?;

    let summary = format!(
        "spheres   {} {source}, probe {}\ndevice    {device} ({}), in {precision}\n{results}",
        spheres.len(),
        options.probe,
        device.model(),
    );
    let is_taken = options.outputs().into_iter().any(output::is_standard);
    match if is_taken {
        io::stderr().write_all(summary.as_bytes())
    } else {
        io::stdout().write_all(summary.as_bytes())
    } {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            bail!("cannot print the summary: {error}")
        }
        _ => Ok(()),
    }
}
