//! What became of each atom of a file.

use std::fmt;

/// Why an atom is left out.
#[derive(Clone, Copy)]
pub enum Omission {
    Model,
    Chain,
    Water,
    Hetero,
    Hydrogen,
    Location,
}

/// Where a radius comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    Protor,
    File,
    Custom,
    Element,
    /// The element, which was told from the atom's name.
    Name,
    Option,
}

/// For each omission, its key in JSON and its words.
const OMISSIONS: [(&str, &str); 6] = [
    ("other_models", "of other models (--model)"),
    ("other_chains", "of other chains"),
    ("water", "of water"),
    ("hetero", "hetero (--hetatm)"),
    ("hydrogens", "hydrogen (--hydrogens)"),
    ("other_locations", "at other locations"),
];

const ORIGINS: [(&str, &str); 6] = [
    ("protor", "ProtOr radii"),
    ("file", "radii from the file"),
    ("radii_option", "radii from --radii"),
    ("element", "van der Waals radii"),
    ("element_from_name", "van der Waals radii of elements told from their names"),
    ("radius_option", "the radius of --radius"),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    left_out: [usize; OMISSIONS.len()],
    radii: [usize; ORIGINS.len()],
}

impl Tally {
    pub fn of(spheres: usize, origin: Origin) -> Self {
        let mut tally = Self::default();
        tally.radii[origin as usize] = spheres;
        tally
    }

    pub fn leave_out(&mut self, why: Omission, atoms: usize) {
        self.left_out[why as usize] += atoms;
    }

    pub fn count(&mut self, origin: Origin) {
        self.radii[origin as usize] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        let counts = self
            .left_out
            .iter_mut()
            .zip(other.left_out)
            .chain(self.radii.iter_mut().zip(other.radii));
        counts.for_each(|(own, other)| *own += other);
    }

    pub fn with(&self, origin: Origin) -> usize {
        self.radii[origin as usize]
    }

    pub fn used(&self) -> usize {
        self.radii.iter().sum()
    }

    pub fn all(&self) -> usize {
        self.used() + self.left_out.iter().sum::<usize>()
    }

    pub fn left_out_by_key(&self) -> impl Iterator<Item = (&'static str, usize)> {
        OMISSIONS.into_iter().map(|(key, _)| key).zip(self.left_out)
    }

    pub fn radii_by_key(&self) -> impl Iterator<Item = (&'static str, usize)> {
        ORIGINS.into_iter().map(|(key, _)| key).zip(self.radii)
    }

    /// Such as `58 of water, 3 hetero (--hetatm)`.
    pub fn omissions(&self) -> String {
        let counts = OMISSIONS.iter().zip(self.left_out).filter(|&(_, count)| count > 0);
        Vec::from_iter(counts.map(|((_, words), count)| format!("{count} {words}"))).join(", ")
    }
}

/// Says where the radii come from.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = ORIGINS.iter().zip(self.radii).filter(|&(_, count)| count > 0);
        let describe = |(&(_, words), count): (&(_, &str), usize)| {
            if count == self.used() { words.to_owned() } else { format!("{words} for {count}") }
        };
        f.write_str(&Vec::from_iter(counts.map(describe)).join(", "))
    }
}
