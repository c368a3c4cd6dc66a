//! The radii of the atoms of standard residues in Å, with the values that are `FreeSASA`'s default.

/// The `ProtOr` radius (Tsai et al., 1999) of a heavy atom in an amino acid or a nucleotide.
pub fn protor(residue: &str, atom: &str) -> Option<f64> {
    let [bare_carbons, aromatic_carbons, carbonyl_oxygens] = trigonal_atoms(residue)?;
    let is_in = |names: &str| names.split(' ').any(|name| name == atom);
    Some(match atom.chars().next()? {
        'C' if is_in(aromatic_carbons) => 1.76,
        'C' if is_in(bare_carbons) || atom == "C" => 1.61,
        'C' => 1.88,
        'O' if is_in(carbonyl_oxygens) || is_in("O OP1") => 1.42,
        'O' => 1.46,
        'N' => 1.64,
        'P' => 1.8,
        'S' if atom == "SE" => 1.9,
        'S' => 1.77,
        // Oxygen or nitrogen, in ASX and GLX.
        'X' => 1.5,
        _ => return None,
    })
}

/// Whether `ProtOr` knows the residue.
pub fn is_standard(residue: &str) -> bool {
    trigonal_atoms(residue).is_some()
}

/// Outside the backbone, a residue's three-bonded carbons with no hydrogen and with one, and its
/// double-bonded oxygens. Every other atom's radius follows from its element.
fn trigonal_atoms(residue: &str) -> Option<[&'static str; 3]> {
    Some(match residue {
        "ALA" | "CYS" | "CYX" | "GLY" | "ILE" | "LEU" | "LYS" | "MET" | "MSE" | "NH2" | "PRO"
        | "SEC" | "SER" | "THR" | "VAL" => ["", "", ""],
        "ACE" => ["", "C", ""],
        "ARG" => ["CZ", "", ""],
        "ASN" | "ASP" | "ASX" => ["CG", "", "OD1"],
        "GLN" | "GLU" | "GLX" => ["CD", "", "OE1"],
        // Force fields name histidine by its protonation.
        "HIS" | "HID" | "HIE" | "HIP" | "HSD" | "HSE" | "HSP" => ["CG", "CD2 CE1", ""],
        "PHE" => ["CG", "CD1 CD2 CE1 CE2 CZ", ""],
        "PYL" => ["C2", "CE2", "O2"],
        "TRP" => ["CG CD2 CE2", "CD1 CE3 CZ2 CZ3 CH2", ""],
        "TYR" => ["CG CZ", "CD1 CD2 CE1 CE2", ""],
        "A" | "DA" | "I" | "DI" => ["C4 C5 C6", "C2 C8", "O6"],
        "G" | "DG" => ["C2 C4 C5 C6", "C8", "O6"],
        "C" | "DC" | "U" | "DU" => ["C2 C4", "C5 C6", "O2 O4"],
        "T" | "DT" => ["C2 C4 C5", "C6", "O2 O4"],
        _ => return None,
    })
}
