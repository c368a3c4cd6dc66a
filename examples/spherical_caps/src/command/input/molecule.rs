//! Chooses among a structure's atoms, and gives each a radius.
//!
//! Unless the user asks for more, the choice is the usual one for solvent-accessible areas: heavy atoms of the
//! polymer, with radii that include their hydrogens.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::element::{Element, NamePlace};
use super::error::Problem;
use super::labels::{Label, Labels, Residue};
use super::spheres::Spheres;
use super::tally::{Omission, Origin, Tally};
use super::{Choice, number, radii};

const WATERS: &str = "HOH DOD H2O D2O WAT SOL SOLV TIP TIP2 TIP3 TIP4 TIP5 HO4 HO5";
/// Simulation packages write these waters as ordinary atoms. As hetero atoms, they are other compounds.
const WATER_MODELS: &str = "SPC SPCE OPC OPC3 T3P T4P T4E T5P TP3 TP4 TP5 SWM4 OH2 HHO OHH";

/// One atom as its file gives it.
#[derive(Clone, Copy)]
pub struct Atom<'a> {
    pub label: Label<'a>,
    pub name_place: NamePlace,
    /// The label of the alternate location.
    pub location: &'a str,
    pub centre: [&'a str; 3],
    /// A file that has radii has chosen its atoms too.
    pub radius: Option<&'a str>,
    pub is_hetero: bool,
}

pub fn is_water(residue: &str, is_hetero: bool) -> bool {
    let is_in = |names: &str| names.split(' ').any(|name| name == residue);
    is_in(WATERS) || !is_hetero && is_in(WATER_MODELS)
}

/// The same on every run. It stands for text that would take memory to keep.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Atom<'_> {
    fn element(&self) -> Option<Element> {
        let Label { residue, name, element } = self.label;
        if !element.is_empty() {
            return Element::of(element);
        }
        // Whatever its column, `CA` of an amino acid is carbon.
        let place =
            if radii::is_standard(residue.name) { NamePlace::OfOneLetter } else { self.name_place };
        Element::of_name(name, residue.name, place)
    }

    fn radius(&self, element: Option<Element>, choice: &Choice) -> Result<(f64, Origin), Problem> {
        let Label { residue, name, .. } = self.label;
        let custom = choice.radii.as_ref().and_then(|radii| radii.of(residue.name, name, element));
        Ok(match (custom, self.radius, radii::protor(residue.name, name), element, choice.radius) {
            (Some(radius), ..) => (radius, Origin::Custom),
            (_, Some(text), ..) => (number::parse(text, "the radius")?, Origin::File),
            (_, _, Some(radius), ..) => (radius, Origin::Protor),
            (.., Some(element), _) if self.label.element.is_empty() => {
                (element.radius, Origin::Name)
            }
            (.., Some(element), _) => (element.radius, Origin::Element),
            (.., Some(radius)) => (radius, Origin::Option),
            _ => {
                return Err(Problem::UnknownRadius {
                    atom: name.into(),
                    residue: residue.name.into(),
                });
            }
        })
    }
}

/// The chosen atoms of a model, or of a part of one.
#[derive(Default)]
pub struct Molecule {
    pub spheres: Spheres,
    pub labels: Labels,
    pub tally: Tally,
    /// For each residue that has alternate locations, the first one met.
    locations: HashMap<u64, u64>,
}

impl Molecule {
    pub fn add(&mut self, atom: &Atom<'_>, choice: &Choice) -> Result<(), Problem> {
        let element = atom.element();
        if let Some(omission) = self.omission(atom, element, choice)? {
            self.tally.leave_out(omission, 1);
            return Ok(());
        }
        let [x, y, z] = atom.centre;
        let (x, y, z) = (number::parse(x, "x")?, number::parse(y, "y")?, number::parse(z, "z")?);
        let (radius, origin) = atom.radius(element, choice)?;
        self.spheres.push([x, y, z, radius])?;
        self.tally.count(origin);
        Ok(self
            .labels
            .push(Label { element: element.map_or("", |element| element.symbol), ..atom.label })?)
    }

    fn omission(
        &mut self,
        atom: &Atom<'_>,
        element: Option<Element>,
        choice: &Choice,
    ) -> Result<Option<Omission>, Problem> {
        let Residue { chain, number, insertion, name } = atom.label.residue;
        Ok(if !choice.chains.is_empty() && !choice.chains.iter().any(|wanted| wanted == chain) {
            Some(Omission::Chain)
        } else if atom.radius.is_some() {
            None
        } else if is_water(name, atom.is_hetero) {
            Some(Omission::Water)
        } else if atom.is_hetero && !choice.hetatm {
            Some(Omission::Hetero)
        } else if !choice.hydrogens && element.is_some_and(|element| element.symbol == "H") {
            Some(Omission::Hydrogen)
        } else if atom.location.is_empty() {
            None
        } else {
            self.locations.try_reserve(1)?;
            let own = digest(atom.location);
            (*self.locations.entry(digest([chain, number, insertion])).or_insert(own) != own)
                .then_some(Omission::Location)
        })
    }

    pub fn append(&mut self, other: Self) -> Result<(), Problem> {
        self.tally.add(&other.tally);
        self.labels.append(&other.labels)?;
        self.spheres.append(other.spheres)
    }
}
