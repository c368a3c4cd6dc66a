//! Areas as CSV, with the names that match them to the input.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use crate::command::input::{Label, Residue, Structure};

const RESIDUE_COLUMNS: [&str; 6] =
    ["file", "model", "chain", "residue_number", "insertion", "residue"];

/// The area in Å² of each amino acid between two alanines, with ProtOr radii and the probe of water. The values are
/// those of FreeSASA 2.2.1.
#[rustfmt::skip]
const REFERENCES: [(&str, f64); 20] = [
    ("ALA", 108.76), ("ARG", 238.17), ("ASN", 145.01), ("ASP", 142.76), ("CYS CYX", 132.20),
    ("GLN", 178.83), ("GLU", 174.18), ("GLY", 81.09), ("HIS HID HIE HIP HSD HSE HSP", 182.97), ("ILE", 175.73),
    ("LEU", 179.56), ("LYS", 204.98), ("MET", 193.10), ("PHE", 199.88), ("PRO", 137.21),
    ("SER", 118.34), ("THR", 140.60), ("TRP", 249.19), ("TYR", 214.19), ("VAL", 151.97),
];

/// A structure, and the area of each of its spheres.
pub struct Measured<'a> {
    pub file: &'a str,
    pub structure: &'a Structure,
    pub areas: &'a [f64],
    /// Whether the header is still to be written.
    pub is_first: bool,
}

impl Measured<'_> {
    fn writer<'a>(
        &self,
        out: &'a mut dyn Write,
        columns: &[&[&str]],
    ) -> io::Result<csv::Writer<&'a mut dyn Write>> {
        let mut writer = csv::Writer::from_writer(out);
        if self.is_first {
            writer.write_record(columns.concat()).map_err(plain)?;
        }
        Ok(writer)
    }

    /// Writes a row that starts with the [`RESIDUE_COLUMNS`], and goes on with names and then numbers.
    fn write_row(
        &self,
        writer: &mut csv::Writer<impl Write>,
        residue: Residue<'_>,
        names: &[&str],
        numbers: &[Option<f64>],
    ) -> io::Result<()> {
        let model = self.structure.model.to_string();
        let place =
            [self.file, &model, residue.chain, residue.number, residue.insertion, residue.name];
        let names = place.iter().chain(names).map(|name| as_text(name));
        let numbers = numbers
            .iter()
            .map(|number| number.map_or(String::new(), |number| format!("{number:?}")).into());
        names
            .chain(numbers)
            .try_for_each(|field| writer.write_field(&*field))
            .and_then(|()| writer.write_record(None::<&[u8]>))
            .map_err(plain)
    }
}

/// Keeps the kind of a failure to write, by which a closed pipe is known.
fn plain(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// Puts an apostrophe before a name that a spreadsheet would run as a formula, or show as another number.
fn as_text(name: &str) -> Cow<'_, str> {
    let is_shown_as_it_is = name.parse::<i32>().is_ok_and(|number| number.to_string() == name);
    let is_number = name.contains(|c: char| c.is_ascii_digit()) && name.parse::<f64>().is_ok();
    let is_formula =
        name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if (is_formula || is_number) && !is_shown_as_it_is {
        format!("'{name}").into()
    } else {
        name.into()
    }
}

/// The file and the model come after the area, if the run `has_several` structures.
pub fn write_areas(
    out: &mut dyn Write,
    measured: &Measured<'_>,
    has_several: bool,
) -> io::Result<()> {
    let (file, model) = (as_text(measured.file), measured.structure.model.to_string());
    let width = if has_several { 4 } else { 2 };
    let mut writer = measured.writer(out, &[&["id", "area", "file", "model"][..width]])?;
    for (id, area) in measured.areas.iter().enumerate() {
        writer
            .write_record(&[&id.to_string(), &format!("{area:?}"), &*file, &model][..width])
            .map_err(plain)?;
    }
    writer.flush()
}

pub fn write_atoms(out: &mut dyn Write, measured: &Measured<'_>) -> io::Result<()> {
    let mut writer =
        measured.writer(out, &[&RESIDUE_COLUMNS, &["atom", "element", "id", "radius", "area"]])?;
    let mut labels = measured.structure.labels.iter();
    for (id, (sphere, &area)) in measured.structure.spheres.iter().zip(measured.areas).enumerate() {
        let Label { residue, name, element } = labels.next().unwrap_or_default();
        measured.write_row(
            &mut writer,
            residue,
            &[name, element, &id.to_string()],
            &[Some(sphere.radius), Some(area)],
        )?;
    }
    writer.flush()
}

#[derive(Default)]
struct Sums {
    whole: f64,
    polar: f64,
    apolar: f64,
}

/// Each residue, in the order of its first atom.
///
/// Its atoms need not lie together, as where hydrogens come last. But numbers repeat in a large system, so a later
/// stretch that starts with an atom which the residue has already is another residue.
fn sum_residues<'a>(measured: &Measured<'a>) -> io::Result<Vec<(Residue<'a>, Sums)>> {
    let (mut residues, mut latest, mut names) =
        (Vec::<(Residue, Sums)>::new(), HashMap::new(), HashSet::new());
    let mut current = None::<usize>;
    for (label, &area) in measured.structure.labels.iter().zip(measured.areas) {
        residues.try_reserve(1).and(latest.try_reserve(1)).and(names.try_reserve(1))?;
        let same = current.filter(|&at| residues[at].0 == label.residue);
        let earlier =
            || latest.get(&label.residue).copied().filter(|&at| !names.contains(&(at, label.name)));
        let at = same.or_else(earlier).unwrap_or(residues.len());
        if at == residues.len() {
            residues.push((label.residue, Sums::default()));
            latest.insert(label.residue, at);
        }
        names.insert((at, label.name));
        current = Some(at);
        let sums = &mut residues[at].1;
        sums.whole += area;
        match label.element {
            "C" => sums.apolar += area,
            "H" | "" => {}
            _ => sums.polar += area,
        }
    }
    Ok(residues)
}

pub fn write_residues(
    out: &mut dyn Write,
    measured: &Measured<'_>,
    has_references: bool,
) -> io::Result<()> {
    let mut writer =
        measured.writer(out, &[&RESIDUE_COLUMNS, &["area", "polar", "apolar", "relative"]])?;
    for (residue, Sums { whole, polar, apolar }) in sum_residues(measured)? {
        let reference =
            REFERENCES.iter().find(|(names, _)| names.split(' ').any(|name| name == residue.name));
        let relative = reference.filter(|_| has_references).map(|(_, reference)| whole / reference);
        measured.write_row(
            &mut writer,
            residue,
            &[],
            &[Some(whole), Some(polar), Some(apolar), relative],
        )?;
    }
    writer.flush()
}
