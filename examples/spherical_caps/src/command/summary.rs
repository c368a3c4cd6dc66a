//! What a run says of itself, as text or JSON.

use std::fmt;
use std::time::Duration;

use serde_json::{Map, Value, json};
use warpvec::Device;

use super::input::{Format, Origin, Tally};
use crate::engine::Counts;

pub struct Summary {
    pub device: Device,
    pub precision: &'static str,
    /// Missing if the user gave none.
    pub probe: Option<f64>,
    /// Whether to name each structure's model.
    pub names_models: bool,
    pub has_radius_option: bool,
    pub structures: Vec<Report>,
    pub notes: Vec<&'static str>,
}

/// What was found of one structure.
pub struct Report {
    /// Missing for the generated spheres.
    pub file: Option<String>,
    pub format: Format,
    pub model: usize,
    pub tally: Tally,
    pub grid_time: Duration,
    pub area: f64,
    pub area_time: Duration,
    pub vertices: Option<(Counts, Duration)>,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl Summary {
    fn notes(&self) -> impl Iterator<Item = &str> {
        let has_molecule = self.structures.iter().any(|report| report.format != Format::Table);
        let uses_radius =
            self.structures.iter().any(|report| report.tally.with(Origin::Option) > 0);
        let own = [
            (
                has_molecule && self.probe.is_none(),
                "with no probe these are van der Waals areas; for the solvent-accessible surface, water is --probe 1.4",
            ),
            (
                self.has_radius_option && !uses_radius,
                "--radius was not used, as every sphere has a radius of its own",
            ),
        ];
        own.into_iter()
            .filter_map(|(holds, note)| holds.then_some(note))
            .chain(self.notes.iter().copied())
    }

    pub fn as_json(&self) -> String {
        let counts = |counts: &mut dyn Iterator<Item = (&str, usize)>| {
            Map::from_iter(counts.map(|(key, count)| (key.to_owned(), count.into())))
        };
        let structures = self.structures.iter().map(|report| {
            let vertices =
                |count: fn(Counts) -> usize| report.vertices.map(|(counts, _)| count(counts));
            json!({
                "file": report.file,
                "format": report.format.name().to_lowercase(),
                "model": report.model,
                "spheres": report.tally.used(),
                "left_out": counts(&mut report.tally.left_out_by_key()),
                "radii": counts(&mut report.tally.radii_by_key()),
                "area": report.area,
                "caps": vertices(|counts| counts.caps),
                "vertices": vertices(|counts| counts.vertices),
                "exposed_vertices": vertices(|counts| counts.exposed),
            })
        });
        let summary = json!({
            "device": self.device.to_string(),
            "precision": self.precision,
            "probe": self.probe.unwrap_or(0.0),
            "structures": Value::from_iter(structures),
            "notes": Value::from_iter(self.notes()),
        });
        format!("{summary:#}\n")
    }

    fn write_source(
        &self,
        f: &mut fmt::Formatter<'_>,
        Report { file, format, model, tally, .. }: &Report,
    ) -> fmt::Result {
        let (used, all) = (tally.used(), tally.all());
        write!(f, "spheres   {used} ")?;
        match file {
            Some(file) => write!(f, "from {file}")?,
            None => write!(f, "generated")?,
        }
        if self.names_models {
            write!(f, ", model {model}")?;
        }
        if *format != Format::Table {
            write!(f, " ({}: {used} of {all} atoms, {tally})", format.name())?;
        } else if tally.with(Origin::Option) > 0 {
            write!(f, " (with {tally})")?;
        }
        writeln!(f, ", probe {}", self.probe.unwrap_or(0.0))?;
        if used < all { writeln!(f, "left out  {}", tally.omissions()) } else { Ok(()) }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, report) in self.structures.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            self.write_source(f, report)?;
            if index == 0 {
                writeln!(
                    f,
                    "device    {} ({}), in {}",
                    self.device,
                    self.device.model(),
                    self.precision
                )?;
            }
            writeln!(f, "grid      built in {:.1} ms", milliseconds(report.grid_time))?;
            writeln!(f, "area      {:?} in {:.1} ms", report.area, milliseconds(report.area_time))?;
            if let Some((Counts { spheres, caps, vertices, exposed }, time)) = report.vertices {
                let part = if spheres < report.tally.used() {
                    format!(" on the first {spheres} spheres")
                } else {
                    String::new()
                };
                writeln!(f, "caps      {caps}{part}")?;
                writeln!(
                    f,
                    "vertices  {vertices}{part}, {exposed} exposed, in {:.1} ms",
                    milliseconds(time)
                )?;
            }
        }
        self.notes().try_for_each(|note| writeln!(f, "note      {note}"))
    }
}
