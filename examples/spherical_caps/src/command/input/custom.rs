//! The file of `--radii`: lines of `RESIDUE ATOM RADIUS` or `ELEMENT RADIUS`, or a configuration file of FreeSASA.

use std::collections::HashMap;
use std::io::Read;

use super::element::Element;
use super::error::{Fault, Problem};
use super::fields::{Content, words};
use super::lines::Lines;
use super::{number, spheres};

/// Stands for every residue.
const ANY: &str = "ANY";

#[derive(Debug, Default)]
pub struct Radii {
    /// By residue, and then by atom.
    atoms: HashMap<String, HashMap<String, f64>>,
    elements: HashMap<&'static str, f64>,
}

impl Radii {
    pub(super) fn read(lines: &mut Lines<impl Read>) -> Result<Self, Fault> {
        let (mut radii, mut types, mut is_in_types) = (Self::default(), HashMap::new(), false);
        while let Some((line, text)) = lines.advance()? {
            let Content::Fields(text) = Content::of(text) else { continue };
            let code = text.split('#').next().unwrap_or_default();
            // Beside a tab or a semicolon, a comma marks decimals.
            let code = if code.contains(',') && code.contains([';', '\t']) {
                code.replace(',', ".")
            } else {
                code.to_owned()
            };
            let words = Vec::from_iter(words(&code));
            let is_header =
                line == 1 && words.last().is_some_and(|last| last.eq_ignore_ascii_case("radius"));
            match words[..] {
                ["types:"] | ["atoms:"] => is_in_types = words[0] == "types:",
                ["name:", ..] => {}
                _ if is_header => {}
                [name, radius, _] if is_in_types => {
                    _ = types.insert(
                        name.to_owned(),
                        radius_of(radius).map_err(|problem| problem.at(line))?,
                    )
                }
                _ => radii.add(&words, &types).map_err(|problem| problem.at(line))?,
            }
        }
        if radii.atoms.is_empty() && radii.elements.is_empty() {
            return Err(Problem::NotARadiusLine.at(lines.last_number()));
        }
        Ok(radii)
    }

    fn add(&mut self, words: &[&str], types: &HashMap<String, f64>) -> Result<(), Problem> {
        let (radius, earlier) = match *words {
            [symbol, radius] => {
                let (element, radius) =
                    (Element::of(symbol).ok_or(Problem::NotARadiusLine)?, radius_of(radius)?);
                (radius, self.elements.insert(element.symbol, radius))
            }
            // `C 1,7` is not atom `1` of residue `C`.
            [residue, atom, radius] if !number::is_number(atom) => {
                let radius = types.get(radius).copied().map_or_else(|| radius_of(radius), Ok)?;
                (
                    radius,
                    self.atoms
                        .entry(residue.to_owned())
                        .or_default()
                        .insert(atom.to_owned(), radius),
                )
            }
            _ => return Err(Problem::NotARadiusLine),
        };
        earlier
            .filter(|&earlier| earlier != radius)
            .map_or(Ok(()), |earlier| Err(Problem::SecondRadius(earlier)))
    }

    /// The radius of the line that is most particular to an atom.
    pub(super) fn of(&self, residue: &str, atom: &str, element: Option<Element>) -> Option<f64> {
        let by_name =
            [residue, ANY].into_iter().find_map(|residue| self.atoms.get(residue)?.get(atom));
        by_name.or_else(|| self.elements.get(element?.symbol)).copied()
    }
}

fn radius_of(text: &str) -> Result<f64, Problem> {
    Ok(spheres::checked([0.0, 0.0, 0.0, number::parse(text, "the radius")?])?.radius)
}
