//! Telling formats that are not read, so that a refusal can name them and no row of theirs passes for a sphere.

/// What the first lines of a file have shown.
#[derive(Default)]
pub struct Signs {
    /// The line that is only a count of atoms.
    count_line: Option<usize>,
}

impl Signs {
    /// The format that this line shows the file to be in.
    pub fn format_of(&mut self, text: &str, line: usize) -> Option<&'static str> {
        let (trimmed, words) = (text.trim(), Vec::from_iter(text.split_whitespace().take(4)));
        if line <= 2 && self.count_line.is_none() && trimmed.parse::<u64>().is_ok() {
            self.count_line = Some(line);
        }
        let is_number = |word: &&str| word.parse::<f64>().is_ok();
        let is_xyz = matches!(&words[..], [symbol, centre @ ..] if centre.len() == 3 && !is_number(symbol) && centre.iter().all(is_number));
        Some(match (line, self.count_line) {
            _ if trimmed.starts_with("# vtk DataFile") || trimmed.starts_with("<VTKFile") => "VTK",
            _ if trimmed.starts_with("@<TRIPOS>") => "MOL2",
            (1, _) if trimmed == "ply" => "PLY",
            (4, _) if trimmed.ends_with("V2000") || trimmed.ends_with("V3000") => "MOL or SDF",
            // The residue's number and name, and the atom's name, come in the first fifteen columns.
            (3, Some(2))
                if text.get(5..15).is_some_and(|names| names.contains(char::is_alphabetic))
                    && text.as_bytes().get(24..44).is_some_and(|centre| centre.contains(&b'.')) =>
            {
                "GRO"
            }
            (3, Some(1)) if is_xyz => "XYZ",
            _ => return None,
        })
    }
}
