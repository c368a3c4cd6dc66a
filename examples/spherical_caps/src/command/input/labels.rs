//! The names of a structure's atoms.

use std::collections::TryReserveError;

/// No line of the input holds it.
const END: char = '\0';

/// What a file calls an atom. Whatever it leaves out is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label<'a> {
    pub residue: Residue<'a>,
    pub name: &'a str,
    pub element: &'a str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Residue<'a> {
    pub chain: &'a str,
    pub number: &'a str,
    pub insertion: &'a str,
    pub name: &'a str,
}

/// Labels end to end in one text, which can fail to grow without ending the program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels(String);

impl Labels {
    pub fn push(
        &mut self,
        Label { residue, name, element }: Label<'_>,
    ) -> Result<(), TryReserveError> {
        let fields =
            [residue.chain, residue.number, residue.insertion, residue.name, name, element];
        self.0.try_reserve(fields.iter().map(|field| field.len() + 1).sum())?;
        for field in fields {
            self.0.push_str(field);
            self.0.push(END);
        }
        Ok(())
    }

    pub fn append(&mut self, other: &Self) -> Result<(), TryReserveError> {
        self.0.try_reserve(other.0.len()).map(|()| self.0.push_str(&other.0))
    }

    pub fn iter(&self) -> impl Iterator<Item = Label<'_>> {
        let mut fields = self.0.split_terminator(END);
        std::iter::from_fn(move || {
            let mut next = || fields.next();
            let residue =
                Residue { chain: next()?, number: next()?, insertion: next()?, name: next()? };
            Some(Label { residue, name: next()?, element: next()? })
        })
    }
}
