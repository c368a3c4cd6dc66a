//! Chooses the atoms of a PDB or mmCIF structure, and gives each a radius.
//!
//! The choice is the usual one for solvent-accessible areas: heavy atoms of the polymer, with radii
//! that include their hydrogens.

use std::collections::HashMap;

use super::error::Problem;
use super::spheres::Spheres;
use super::{Input, number, radii};

/// Simulation packages write water as ordinary atoms, under these residue names.
const WATERS: [&str; 8] = ["HOH", "DOD", "H2O", "WAT", "SOL", "TIP", "TIP3", "TIP4"];

/// One atom as its file gives it. Whatever the file leaves out is empty.
pub struct Atom<'a> {
    pub name: &'a str,
    pub element: &'a str,
    pub residue_name: &'a str,
    /// The chain, the residue's number and its insertion code.
    pub residue: [&'a str; 3],
    /// The label of the alternate location.
    pub location: &'a str,
    pub centre: [&'a str; 3],
    pub is_hetero: bool,
    pub in_first_model: bool,
}

impl Atom<'_> {
    fn symbol(&self) -> &str {
        if !self.element.is_empty() {
            return self.element;
        }
        // An ion is named like its residue: `CA` of `CA` is calcium, but of `ALA` it is carbon.
        if self.name == self.residue_name {
            return self.name.trim_end_matches(['+', '-']);
        }
        let letters = self.name.trim_start_matches(|c: char| c.is_ascii_digit());
        letters.get(..1).unwrap_or_default()
    }

    fn is_wanted(&self) -> bool {
        self.in_first_model
            && !self.is_hetero
            && !matches!(self.symbol(), "H" | "D")
            && !WATERS.contains(&self.residue_name)
    }

    fn element_radius(&self) -> Result<f64, Problem> {
        radii::van_der_waals(self.symbol()).ok_or_else(|| Problem::UnknownRadius {
            atom: self.name.into(),
            residue: self.residue_name.into(),
        })
    }
}

#[derive(Default)]
pub struct Molecule {
    spheres: Spheres,
    atoms: usize,
    element_radii: usize,
    /// For each residue that has alternate locations, the first one met.
    locations: HashMap<[String; 3], String>,
}

impl Molecule {
    pub fn add(&mut self, atom: &Atom<'_>) -> Result<(), Problem> {
        self.atoms += 1;
        if !atom.is_wanted() || !self.is_first_location(atom) {
            return Ok(());
        }
        let [x, y, z] = atom.centre;
        let (x, y, z) = (number::parse(x, "x")?, number::parse(y, "y")?, number::parse(z, "z")?);
        let radius = if let Some(radius) = radii::protor(atom.residue_name, atom.name) {
            radius
        } else {
            self.element_radii += 1;
            atom.element_radius()?
        };
        self.spheres.push([x, y, z, radius])
    }

    fn is_first_location(&mut self, atom: &Atom<'_>) -> bool {
        if atom.location.is_empty() {
            return true;
        }
        let residue = self.locations.entry(atom.residue.map(str::to_owned));
        residue.or_insert_with(|| atom.location.to_owned()) == atom.location
    }

    pub fn finish(self, format: &str) -> Result<Input, Problem> {
        let spheres = self.spheres.into_vec();
        if spheres.is_empty() {
            return Err(Problem::NoAtomsUsed(self.atoms));
        }
        let exceptions = match self.element_radii {
            0 => String::new(),
            count => format!(", van der Waals radii for {count}"),
        };
        let note = format!(
            "{format}: {} of {} atoms (first model and location; no hydrogens, water or hetero \
             atoms), ProtOr radii{exceptions}",
            spheres.len(),
            self.atoms,
        );
        Ok(Input { spheres, note: Some(note) })
    }
}
