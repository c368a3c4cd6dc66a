//! The program `spherical_caps`.

mod input;
mod job;
mod options;
mod output;
mod progress;
mod summary;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::{Sphere, cluster};
use input::{Choice, Format, Input, Labels, Origin, Structure, Tally};
use job::Job;
use options::Options;

const GENERATED_SPHERES: usize = 2000;

/// Runs the program on the process's arguments.
pub fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // There is nowhere left to report a failure to report.
            let _ = writeln!(io::stderr(), "spherical_caps: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn generated() -> Input {
    let spheres = cluster::generate(GENERATED_SPHERES).into_iter();
    let spheres =
        spheres.map(|sphere| Sphere { centre: sphere.centre.0, radius: sphere.radius }).collect();
    let (labels, tally) = (Labels::default(), Tally::of(GENERATED_SPHERES, Origin::File));
    Input {
        format: Format::Table,
        structures: vec![Structure { model: 1, spheres, labels, tally }],
    }
}

fn choice_of(options: &Options) -> Result<Choice> {
    Ok(Choice {
        format: options.format,
        model: options.model.unwrap_or_default(),
        chains: options.chains.iter().map(|chain| chain.trim().to_owned()).collect(),
        hetatm: options.hetatm,
        hydrogens: options.hydrogens,
        radii: options.radii.as_deref().map(input::read_radii).transpose()?,
        radius: options.radius,
    })
}

fn run(options: &Options) -> Result<()> {
    if options.inputs().into_iter().filter(|path| *path == Path::new("-")).count() > 1 {
        bail!("standard input can be read only once");
    } else if options.has_several() && (options.vertices.is_some() || options.svg.is_some()) {
        bail!("--vertices and --svg are for one structure; give one file, and one model");
    }
    output::check_distinct(&options.inputs(), &options.outputs())?;
    let choice = choice_of(options)?;

    // The first file is read first, so that a wrong name is told before a GPU has started.
    let mut inputs = options
        .files
        .iter()
        .map(|file| input::read(file, &choice).map(|input| (Some(file.as_path()), input)));
    let first = inputs.next().unwrap_or_else(|| Ok((None, generated())))?;
    let mut job = Job::new(options)?;
    for input in [Ok(first)].into_iter().chain(inputs) {
        let (file, Input { format, structures }) = input?;
        structures.into_iter().try_for_each(|structure| job.measure(file, format, structure))?;
    }
    let summary = job.finish()?;

    let summary = if options.json { summary.as_json() } else { summary.to_string() };
    let is_taken = options.outputs().into_iter().any(output::is_standard_output);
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
