//! Puts a file's atoms into models.
//!
//! A **stretch** of atoms ends at a `MODEL`, `ENDMDL` or `END` record, and a **part** of the file at `END` or with a
//! CIF data block. Programs put `END` between the frames of a trajectory, and `cat` leaves it between the pieces of one
//! structure. So a part that repeats the first is a frame, and any other belongs to the structure.

use std::collections::BTreeSet;
use std::mem;

use super::error::{Fault, Problem};
use super::molecule::{Atom, Molecule, digest};
use super::spheres::MAX_SPHERES;
use super::tally::Omission;
use super::{Choice, Format, Input, Structure};

/// What comes between two stretches.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    /// With the number that the file gives it.
    Model(Option<usize>),
    /// More atoms of this part's stretch with this index.
    Again(usize),
    EndOfModel,
    EndOfPart,
    EndOfFile,
}

#[derive(Default)]
struct Stretch {
    opening: Option<Mark>,
    first_line: usize,
    molecule: Molecule,
    /// A digest of each atom's label.
    atoms: Vec<u64>,
    /// It matters only if the stretch's model is wanted.
    fault: Option<Fault>,
}

struct Model {
    number: usize,
    /// Missing if it is not wanted.
    molecule: Option<Molecule>,
}

pub struct Models<'a> {
    choice: &'a Choice,
    models: Vec<Model>,
    stretch: Stretch,
    /// The atoms of the file's first stretch.
    first: Vec<u64>,
    /// A digest of each part that has joined the structure.
    pieces: BTreeSet<u64>,
    /// The model of each of this part's stretches so far.
    targets: Vec<usize>,
    /// Whether this part's stretches join earlier models.
    is_piece: bool,
    atoms: usize,
    kept: usize,
    chains: BTreeSet<String>,
}

impl<'a> Models<'a> {
    pub fn new(choice: &'a Choice) -> Self {
        let (stretch, pieces, chains) = Default::default();
        let (models, first, targets) = Default::default();
        Self {
            choice,
            models,
            stretch,
            first,
            pieces,
            targets,
            is_piece: false,
            atoms: 0,
            kept: 0,
            chains,
        }
    }

    pub fn has_atoms(&self) -> bool {
        self.atoms > 0
    }

    pub fn add(&mut self, atom: &Atom<'_>, line: usize) -> Result<(), Fault> {
        let stretch = &mut self.stretch;
        if stretch.atoms.len() + self.kept == MAX_SPHERES {
            return Err(Problem::TooManySpheres { limit: MAX_SPHERES }.at(line));
        }
        if stretch.atoms.is_empty() {
            stretch.first_line = line;
        }
        stretch.atoms.try_reserve(1).map_err(|error| Problem::from(error).at(line))?;
        stretch.atoms.push(digest((atom.label, atom.location)));
        self.atoms += 1;
        let chain = atom.label.residue.chain;
        if !self.choice.chains.is_empty() && !self.chains.contains(chain) {
            self.chains.insert(chain.to_owned());
        }
        if stretch.fault.is_none() {
            stretch.fault =
                stretch.molecule.add(atom, self.choice).err().map(|problem| problem.at(line));
        }
        Ok(())
    }

    pub fn mark(&mut self, mark: Mark) -> Result<(), Fault> {
        let opening = matches!(mark, Mark::Model(_) | Mark::Again(_)).then_some(mark);
        let stretch = mem::replace(&mut self.stretch, Stretch { opening, ..Stretch::default() });
        if !stretch.atoms.is_empty() {
            self.close(stretch, mark)?;
        }
        if mark == Mark::EndOfPart {
            self.targets.clear();
        }
        Ok(())
    }

    fn close(&mut self, stretch: Stretch, closing: Mark) -> Result<(), Fault> {
        let here = |problem: Problem| problem.at(stretch.first_line);
        let target = self.target_of(&stretch, closing).map_err(here)?.min(self.models.len());
        if target == self.models.len() {
            // Some programs give every frame the same number.
            let next = self.models.last().map(|last| last.number.saturating_add(1));
            let number = stretch.number().max(next).unwrap_or(1);
            let molecule = self.choice.model.wants(target, number).then(Molecule::default);
            self.models.try_reserve(1).map_err(|error| here(error.into()))?;
            self.models.push(Model { number, molecule });
        }
        if !matches!(stretch.opening, Some(Mark::Again(_))) {
            self.targets.push(target);
        }
        if let Some(molecule) = &mut self.models[target].molecule {
            stretch.fault.map_or(Ok(()), Err)?;
            self.kept += stretch.molecule.tally.used();
            molecule.append(stretch.molecule).map_err(here)?;
        }
        if self.first.is_empty() {
            self.first = stretch.atoms;
        }
        Ok(())
    }

    /// The index of the model that a stretch belongs to, which may be a new one.
    fn target_of(&mut self, stretch: &Stretch, closing: Mark) -> Result<usize, Problem> {
        let (new, Some(last)) = (self.models.len(), self.models.last()) else { return Ok(0) };
        let is_frame = match (stretch.opening, self.targets.last()) {
            (Some(Mark::Again(index)), _) => return Ok(self.targets[index]),
            (Some(_), Some(previous)) if self.is_piece => return Ok(previous + 1),
            (_, None) => stretch.number().is_some_and(|number| number > last.number),
            (opening, Some(_)) => opening.is_some() || closing == Mark::EndOfModel,
        };
        self.is_piece = !is_frame && stretch.atoms != self.first;
        if !self.is_piece {
            return Ok(new);
        }
        if self.first.starts_with(&stretch.atoms) && (new > 1 || closing == Mark::EndOfFile) {
            return Err(Problem::CutFrame {
                found: stretch.atoms.len(),
                expected: self.first.len(),
            });
        }
        // Each frame may be made of the same pieces.
        Ok(if self.pieces.insert(digest(&stretch.atoms)) { 0 } else { new - 1 })
    }

    /// Ends the file, whose last line that is.
    pub fn finish(mut self, format: Format, line: usize) -> Result<Input, Fault> {
        self.mark(Mark::EndOfFile)?;
        let (Some(first), Some(last)) = (self.models.first(), self.models.last()) else {
            return Err(if format == Format::Mmcif {
                Problem::NoAtomSites
            } else {
                Problem::NoAtomRecords
            }
            .at(line));
        };
        if self.models.iter().all(|model| model.molecule.is_none()) {
            return Err(Problem::NoSuchModel { first: first.number, last: last.number }.at(line));
        }
        if let Some(absent) = self.choice.chains.iter().find(|&chain| !self.chains.contains(chain))
        {
            let present = Vec::from_iter(self.chains.iter().map(String::as_str)).join(",");
            return Err(Problem::NoSuchChain {
                absent: absent.as_str().into(),
                present: present.as_str().into(),
            }
            .at(line));
        }
        let kept =
            self.models.into_iter().filter_map(|model| Some((model.number, model.molecule?)));
        let structures = kept.map(|(model, Molecule { spheres, labels, mut tally, .. })| {
            if tally.used() == 0 {
                return Err(Problem::NoAtomsUsed {
                    atoms: tally.all(),
                    omissions: tally.omissions(),
                }
                .at(line));
            }
            if !self.choice.model.is_all() {
                tally.leave_out(Omission::Model, self.atoms - tally.all());
            }
            Ok(Structure { model, spheres: spheres.into_vec(), labels, tally })
        });
        Ok(Input { format, structures: structures.collect::<Result<_, _>>()? })
    }
}

impl Stretch {
    fn number(&self) -> Option<usize> {
        if let Some(Mark::Model(number)) = self.opening { number } else { None }
    }
}
