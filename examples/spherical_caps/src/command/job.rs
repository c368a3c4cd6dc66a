//! Computing what was asked for of each structure, and handing it to the outputs.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use warpvec::Device;

use super::input::{self, Format, Origin, Structure};
use super::options::{Float, Options};
use super::output::labelled::{self, Measured};
use super::output::svg::Drawing;
use super::output::{Sink, tables};
use super::progress::Progress;
use super::summary::{Report, Summary};
use crate::engine::Counts;
use crate::{Caps, Precision, Sphere};

/// The probe, in Å, of the reference areas of residues.
const WATER: f64 = 1.4;
const NO_RELATIVE_AREAS: &str = "relative areas are left empty: their references are for ProtOr radii, no hydrogens and --probe 1.4";

pub struct Job<'a> {
    options: &'a Options,
    caps: Caps,
    areas: Option<Sink>,
    atoms: Option<Sink>,
    residues: Option<Sink>,
    vertices: Option<Sink>,
    svg: Option<Sink>,
    summary: Summary,
}

impl<'a> Job<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let create =
            |path: &Option<std::path::PathBuf>| path.as_deref().map(Sink::create).transpose();
        let (areas, atoms, residues) =
            (create(&options.areas)?, create(&options.atoms)?, create(&options.residues)?);
        let (vertices, svg) = (create(&options.vertices)?, create(&options.svg)?);
        let device = options.device.clone().map_or_else(Device::get_default, Ok)?;
        let (precision, name) = match options.precision {
            Float::F32 => (Precision::F32, "f32"),
            Float::F64 => (Precision::F64, "f64"),
        };
        let caps = Caps::with_precision(&device, precision)?;
        let summary = Summary {
            device,
            precision: name,
            probe: options.probe,
            names_models: options.model.is_some(),
            has_radius_option: options.radius.is_some(),
            structures: Vec::new(),
            notes: Vec::new(),
        };
        Ok(Self { options, caps, areas, atoms, residues, vertices, svg, summary })
    }

    pub fn measure(
        &mut self,
        file: Option<&Path>,
        format: Format,
        structure: Structure,
    ) -> Result<()> {
        let (count, name, probe) =
            (structure.spheres.len(), file.map(input::name_of), self.options.probe.unwrap_or(0.0));
        if let Some(sphere) = self.options.sphere.filter(|&sphere| sphere >= count) {
            bail!("there is no sphere {sphere} to draw: they are numbered from 0 to {}", count - 1);
        } else if self.residues.is_some() && format == Format::Table {
            bail!(
                "{} is a table, and has no residues for --residues",
                name.as_deref().unwrap_or("the generated input")
            );
        }

        let started = Instant::now();
        let mut grown = Vec::new();
        grown.try_reserve_exact(count).map_err(crate::Error::from)?;
        grown.extend(
            structure
                .spheres
                .iter()
                .map(|sphere| Sphere { radius: sphere.radius + probe, ..*sphere }),
        );
        self.caps.set(&grown)?;
        drop(grown);
        self.caps.engine.prepare_areas()?;
        let (grid_time, started, progress) =
            (started.elapsed(), Instant::now(), Progress::new("areas", count));
        let areas = self.caps.engine.areas(&mut |done| progress.advance(done))?;
        let (area_time, area) = (started.elapsed(), areas.iter().sum());
        drop(progress);

        let measured = Measured {
            file: &file.map_or(String::new(), |file| file.display().to_string()),
            structure: &structure,
            areas,
            is_first: self.summary.structures.is_empty(),
        };
        let has_references = probe == WATER
            && !self.options.hydrogens
            && structure.tally.with(Origin::File) + structure.tally.with(Origin::Custom) == 0;
        if let Some(sink) = &mut self.areas {
            sink.add(|out| labelled::write_areas(out, &measured, self.options.has_several()))?;
        }
        if let Some(sink) = &mut self.atoms {
            sink.add(|out| labelled::write_atoms(out, &measured))?;
        }
        if let Some(sink) = &mut self.residues {
            sink.add(|out| labelled::write_residues(out, &measured, has_references))?;
            if !has_references && !self.summary.notes.contains(&NO_RELATIVE_AREAS) {
                self.summary.notes.push(NO_RELATIVE_AREAS);
            }
        }

        let most_exposed =
            || (0..count).max_by(|&a, &b| areas[a].total_cmp(&areas[b]).then(b.cmp(&a)));
        let drawn = self.svg.as_ref().and_then(|_| self.options.sphere.or_else(most_exposed));
        if let Some((sphere, area)) = drawn.map(|sphere| (sphere, areas[sphere])) {
            self.draw(sphere, area)?;
        }
        let wants_vertices = self.vertices.is_some() || self.options.outputs().is_empty();
        let vertices = wants_vertices.then(|| self.list_vertices(count)).transpose()?;
        let Structure { model, tally, .. } = structure;
        self.summary.structures.push(Report {
            file: name,
            format,
            model,
            tally,
            grid_time,
            area,
            area_time,
            vertices,
        });
        Ok(())
    }

    fn draw(&mut self, sphere: usize, area: f64) -> Result<()> {
        let (mut neighbours, mut vertices) = (Vec::new(), Vec::new());
        self.caps.engine.for_each_batch(sphere..sphere + 1, &mut |batch| {
            let listing = batch.read()?;
            neighbours = listing.neighbours(sphere);
            listing.vertices(sphere, &mut vertices);
            Ok(ControlFlow::Continue(()))
        })?;
        let drawing =
            Drawing::new(self.caps.engine.spheres(), sphere, area, &neighbours, &vertices);
        self.svg.iter_mut().try_for_each(|sink| sink.add(|out| drawing.write(out)))
    }

    /// Counts the vertices, and writes them if they are wanted.
    fn list_vertices(&mut self, count: usize) -> Result<(Counts, Duration)> {
        let (started, progress, precision) =
            (Instant::now(), Progress::new("vertices", count), self.options.precision);
        let (mut total, mut written) = (Counts::default(), Ok(()));
        self.vertices
            .iter_mut()
            .try_for_each(|sink| sink.add(|out| writeln!(out, "{}", tables::VERTEX_HEADER)))?;
        self.caps.engine.for_each_batch(0..count, &mut |batch| {
            let Counts { spheres, caps, vertices, exposed } = batch.counts()?;
            total = Counts {
                spheres: total.spheres + spheres,
                caps: total.caps + caps,
                vertices: total.vertices + vertices,
                exposed: total.exposed + exposed,
            };
            if let Some(sink) = &mut self.vertices {
                let listing = batch.read()?;
                written = sink.add(|out| tables::write_vertices(out, listing, precision));
                if written.is_err() || sink.is_closed() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            progress.advance(spheres);
            Ok(ControlFlow::Continue(()))
        })?;
        written.map(|()| (total, started.elapsed()))
    }

    /// Puts the files in their places.
    pub fn finish(self) -> Result<Summary> {
        Sink::finish(
            [self.areas, self.atoms, self.residues, self.vertices, self.svg]
                .into_iter()
                .flatten()
                .collect(),
        )?;
        Ok(self.summary)
    }
}
