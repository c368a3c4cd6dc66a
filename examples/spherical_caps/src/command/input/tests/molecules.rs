//! PDB, mmCIF and PQR.

use super::super::{Lines, Radii};
use super::*;

const PDB: &str = "\
HEADER    TEST
COMPND   3 CHAIN: W, X, Y, Z, R
CRYST1   10.000   10.000   10.000  90.00  90.00  90.00 P 1           1
MODEL        1
ATOM      1  N   SER A   1       1.000   2.000   3.000  1.00 10.00           N
ATOM      2  CB BSER A   1    -100.125-200.250   3.100  0.50 10.00           C
ATOM      3  CB CSER A   1       9.000   9.000   9.000  0.50 10.00           C
ATOM      4  H   SER A   1       9.000   9.000   9.000  1.00 10.00           H
ATOM      5  O5'A  U B   2       4.000   5.000   6.000  0.50100.00           O
ATOM      6  SG  CSO B   3       7.000   8.000   9.000  1.00 10.00           S
ATOM      7  OW  SOL C   4       9.000   9.000   9.000  1.00 10.00           O
HETATM    8 ZN    ZN C   5       9.000   9.000   9.000  1.00 10.00          ZN
ENDMDL
MODEL        2
ATOM      1  N   SER A   1       9.000   9.000   9.000  1.00 10.00           N
END
";

const MMCIF: &str = "\
data_TEST
#
_struct.title
;Not the atoms:
loop_
_atom_site.id
;
loop_
_atom_site.group_PDB
_atom_site.type_symbol
_atom_site.label_atom_id
_atom_site.label_alt_id
_atom_site.label_comp_id
_atom_site.label_seq_id
_atom_site.Cartn_x
_atom_site.Cartn_y
_atom_site.Cartn_z
_atom_site.pdbx_PDB_model_num
ATOM   N  N     . SER 1 1.000 2.000 3.000 1
ATOM   C  CB    B SER 1 -100.125 -200.250 3.100 1
ATOM   C  CB    C SER 1 9 9 9 1
ATOM   H  H     . SER 1 9 9 9 1
ATOM   O  \"O5'\" A U   2
    4.000 5.000 6.000 1
ATOM   S  SG    . CSO 3 7.000 8.000 9.000 1
ATOM   O  OW    . SOL 4 9 9 9 1
HETATM ZN ZN    . ZN  . 9 9 9 1
ATOM   N  N     . SER 1 9 9 9 2
#
_other.tag 1
";

/// The last has no `ProtOr` radius, and gets that of sulphur.
const CHOSEN: [[f64; 4]; 4] = [
    [1.0, 2.0, 3.0, 1.64],
    [-100.125, -200.25, 3.1, 1.88],
    [4.0, 5.0, 6.0, 1.46],
    [7.0, 8.0, 9.0, 1.8],
];

const PQR: &str = "\
REMARK   1 X Y Z
ATOM      1  N   SER     1       1.000   2.000   3.000 -0.3000 1.8240
ATOM      2  H   SER A   1    -100.125-200.250   3.100  0.3300 0.0000
HETATM 3 O HOH 2 4.0 5.0 6.0 -0.834 1.6612 O
";

#[test]
fn pdb_and_mmcif_give_the_same_atoms_and_say_which() {
    for (text, format) in [(PDB, "PDB"), (MMCIF, "mmCIF")] {
        let input = accept(text);
        assert_eq!(values(&input), CHOSEN);
        let tally = &input.structures[0].tally;
        assert_eq!((input.format.name(), tally.used(), tally.all()), (format, 4, 9));
        assert_eq!(
            tally.omissions(),
            "1 of other models (--model), 1 of water, 1 hetero (--hetatm), 1 hydrogen (--hydrogens), 1 at other locations"
        );
        assert_eq!(tally.to_string(), "ProtOr radii for 3, van der Waals radii for 1");
    }
}

#[test]
fn a_radius_follows_the_bonds_of_its_atom() {
    for (residue, atom, radius) in [
        ("PHE", "C", 1.61),
        ("PHE", "CB", 1.88),
        ("PHE", "CG", 1.61),
        ("PHE", "CZ", 1.76),
        ("HIE", "CE1", 1.76),
        ("ASP", "OD1", 1.42),
        ("ASP", "OD2", 1.46),
        ("MET", "SD", 1.77),
        ("DG", "C2", 1.61),
        ("DA", "C2", 1.76),
        ("DA", "C2'", 1.88),
        ("CA", "CA", 2.31),
    ] {
        let record = format!("ATOM      1  {atom:4}{residue:>3} A   1       1.000   2.000   3.000");
        assert_eq!(values(&accept(&record)), [[1.0, 2.0, 3.0, radius]], "{record}");
    }
}

#[test]
fn pdb_records_may_end_after_z() {
    let cut: Vec<_> = PDB.lines().map(|l| &l[..l.len().min(54)]).collect();
    assert_eq!(values(&accept(cut.join("\n"))), CHOSEN);
}

#[test]
fn a_damaged_pdb_record_is_refused() {
    assert_refused(PDB.replace("  5.000", "  5.x00"), 9, "y is `5.x00`");
    assert_refused(PDB.replace("  2.000", "    nan"), 5, "y is NaN");
    assert_refused(PDB.replace("  5.000", "    nan"), 9, "y is NaN");
    assert_refused(PDB.replace("ATOM      2", " ATOM      2"), 6, "not a");
    assert_refused(PDB.replace("SG ", "Sé"), 10, "ASCII");
    assert_refused(PDB.replace("   S\n", "   Q\n"), 10, "`SG` of residue `CSO`");
    assert_refused(&PDB[..PDB.find("100  0.50").unwrap()], 6, "column 54");
}

#[test]
fn a_damaged_mmcif_loop_is_refused() {
    assert_refused(MMCIF.replace("2.000", "?"), 19, "y is `?`");
    assert_refused(MMCIF.replace("2.000", ""), 19, "its 10 tags");
    assert_refused(MMCIF.replace("9 9 9 2", "9 9"), 28, "its 10 tags");
    assert_refused(MMCIF.replace("Cartn_z", "fract_z"), 19, "`Cartn_z`");
    assert_refused("data_TEST\n_cell.length_a 10\n", 2, "no `_atom_site` loop");
}

#[test]
fn a_structure_with_no_atom_to_use_is_refused() {
    assert_refused(PDB.replace("ATOM  ", "HETATM"), 16, "all 8 atoms");
}

#[test]
fn pqr_gives_every_atom_its_own_radius() {
    let input = accept(PQR);
    let expected = [[1.0, 2.0, 3.0, 1.824], [-100.125, -200.25, 3.1, 0.0], [4.0, 5.0, 6.0, 1.6612]];
    assert_eq!(values(&input), expected);
    assert_eq!(input.format, Format::Pqr);
}

#[test]
fn a_pqr_record_without_its_radius_is_refused() {
    assert_refused(PQR.replace(" 0.0000", ""), 3, "this one has 4");
    assert_refused(PQR.replace(" 1.8240", ""), 2, "could be PQR");
}

#[test]
fn a_record_that_may_be_pdb_or_pqr_is_settled_by_the_file_name() {
    let record = "ATOM 1 N SER A 1 1.000 2.000 3.000 1.00 2.50";
    assert_refused(record, 1, "`.pqr`");
    let input = parse(record.as_bytes(), "ion.PQR").unwrap();
    assert_eq!(values(&input), [[1.0, 2.0, 3.0, 2.5]]);
}

/// A record whose columns 13 to 27 are `names`, and whose x is its last argument.
fn record(names: &str, x: u32) -> String {
    format!("ATOM      1 {names:15}   {x:4}.000   0.000   0.000  1.00  0.00\n")
}

/// The x of each atom of each model, by the model's number.
fn models(text: &str) -> Vec<(usize, Vec<u32>)> {
    let input = choose(text, &Choice { model: WantedModels::All, ..Choice::default() }).unwrap();
    let places =
        |spheres: &[crate::Sphere]| spheres.iter().map(|sphere| sphere.centre[0] as u32).collect();
    input.structures.iter().map(|structure| (structure.model, places(&structure.spheres))).collect()
}

fn labels(input: &Input) -> Vec<String> {
    let labels = input.structures[0].labels.iter();
    labels
        .map(|l| {
            [
                l.residue.chain,
                l.residue.number,
                l.residue.insertion,
                l.residue.name,
                l.name,
                l.element,
            ]
            .join("/")
        })
        .collect()
}

#[test]
fn a_part_that_repeats_the_first_is_a_frame_and_any_other_joins_the_structure() {
    let a = |x| record(" N   ALA A   1", x) + &record(" CA  ALA A   1", x + 1);
    let (b, a1, a5) = (|x| record(" N   ALA B   1", x), a(1), a(5));
    let (b3, b7) = (b(3), b(7));
    let both = vec![(1, vec![1, 2, 3]), (2, vec![5, 6, 7])];
    for (text, expected) in [
        (format!("{a1}END\n{b3}END\n"), vec![(1, vec![1, 2, 3])]),
        (format!("{a1}END\n{a5}"), vec![(1, vec![1, 2]), (2, vec![5, 6])]),
        (format!("{a1}END\n{b3}END\n{a5}END\n{b7}END\n"), both.clone()),
        (
            format!(
                "MODEL 1\n{a1}ENDMDL\nMODEL 2\n{a5}ENDMDL\nEND\nMODEL 1\n{b3}ENDMDL\nMODEL 2\n{b7}ENDMDL\n"
            ),
            both,
        ),
        (format!("MODEL 1\n{a1}ENDMDL\n{b3}END\n"), vec![(1, vec![1, 2, 3])]),
        (
            format!("MODEL 0\n{a1}ENDMDL\nEND\nMODEL 4\n{b3}ENDMDL\n"),
            vec![(0, vec![1, 2]), (4, vec![3])],
        ),
        (
            format!("MODEL 1\n{a1}ENDMDL\nMODEL 1\n{b3}ENDMDL\n"),
            vec![(1, vec![1, 2]), (2, vec![3])],
        ),
        (format!("{a1}ENDMDL\n{b3}ENDMDL\n"), vec![(1, vec![1, 2]), (2, vec![3])]),
    ] {
        assert_eq!(models(&text), expected, "{text}");
    }
    assert_refused(format!("{a1}END\n{}", record(" N   ALA A   1", 5)), 4, "cut short");
}

#[test]
fn the_rows_of_a_model_may_lie_apart_and_in_several_blocks() {
    let block = |rows: &str| {
        let tags =
            "label_atom_id label_comp_id Cartn_x Cartn_y Cartn_z pdbx_PDB_model_num".split(' ');
        format!(
            "data_x\nloop_\n{}{rows}",
            String::from_iter(tags.map(|tag| format!("_atom_site.{tag}\n")))
        )
    };
    let first = block("N ALA 1 0 0 1\nN ALA 5 0 0 2\nO SER 2 0 0 1\nO SER 6 0 0 2\n");
    assert_eq!(models(&(first + &block("C GLY 3 0 0 1\n"))), [(1, vec![1, 2, 3]), (2, vec![5, 6])]);
}

#[test]
fn damage_in_a_model_matters_only_if_that_is_wanted() {
    let damaged = PDB.replace(
        "9.000   9.000   9.000  1.00 10.00           N",
        "9.x00   9.000   9.000  1.00 10.00           N",
    );
    assert_eq!(values(&accept(&damaged)), CHOSEN);
    let of = |number| {
        choose(&damaged, &Choice { model: WantedModels::Numbered(number), ..Choice::default() })
    };
    assert!(
        of(2).unwrap_err().contains("line 15: x is `9.x00`")
            && of(3).unwrap_err().contains("from 1 to 2")
    );
}

#[test]
fn an_atom_that_no_reader_would_take_is_refused() {
    let (first, second) = (record(" N   ALA A   1", 1), record(" CA  ALA A   1", 2));
    for (text, line) in [
        (first.replace("ATOM", "AT0M") + &second, 1),
        (first.clone() + &second.replace("ATOM", "atom"), 2),
        (format!("{first}END{second}"), 2),
        (first.trim_end().to_owned() + &second, 1),
        (PQR.replace("HETATM", "HETAM"), 4),
    ] {
        assert_refused(text, line, "this line has an atom");
    }
    for start in ["REMARK ", "#"] {
        assert_eq!(values(&accept(format!("{first}{start}{second}"))).len(), 1);
    }
    assert_eq!(values(&accept(first + &second.replace("ATOM  ", "SIGATM"))).len(), 1);
}

#[test]
fn any_record_may_hold_the_names_of_the_axes() {
    assert_eq!(values(&accept(format!("TITLE     CHAINS X Y Z R\nKEYWDS    TEST\n{PDB}"))), CHOSEN);
    assert_refused("x y z r\n1 2 3\n1 2 3 4\n", 2, "3 of the 4");
}

#[test]
fn a_name_tells_its_element_by_its_column_unless_the_file_keeps_none() {
    let elements = |names: &[&str]| {
        let text = String::from_iter(names.iter().map(|names| record(names, 1)));
        let input = choose(&text, &Choice { hydrogens: true, ..Choice::default() }).unwrap();
        Vec::from_iter(input.structures[0].labels.iter().map(|label| label.element)).join(" ")
    };
    assert_eq!(
        elements(&[
            " CA  LIG", "CA1  LIG", "HG   LIG", "HG21 LIG", "1HG  LIG", " FE  HEM", "SE   MSE"
        ]),
        "C CA HG H H FE SE"
    );
    assert_eq!(
        elements(&["N    CSO", "CA   CSO", "CD   CSO", "CL1  LIG", "BR2  LIG"]),
        "N C C CL BR"
    );
    assert_eq!(elements(&["CA   ABC", "CU1  LIG"]), "C CU");
    assert_eq!(
        elements(&[" CA   CA", " SOD SOD", " Cl- Cl-", "ZN   ZN2", " C     C"]),
        "CA NA CL ZN C"
    );
}

#[test]
fn the_spare_column_belongs_to_the_residue_or_to_the_chain() {
    let read = |names: &[&str]| {
        labels(&accept(String::from_iter(names.iter().map(|names| record(names, 1)))))
    };
    assert_eq!(
        read(&[" N   ALAAB   1", " C1  LIGAC   2A", " O   HOHAC   3"]),
        ["AB/1//ALA/N/N", "AC/2/A/LIG/C1/C"]
    );
    assert_eq!(
        read(&[" N   ALA A   1", " N   LYSHA   2", " P   POPCM   3", " OH2 TIP3W   4"])[1..],
        ["A/2//LYSH/N/N", "M/3//POPC/P/P"]
    );
}

#[test]
fn a_long_name_may_start_like_an_amino_acids() {
    assert_eq!(labels(&accept(record(" CG  PHENX   1", 1))), ["X/1//PHEN/CG/C"]);
}

#[test]
fn options_add_and_remove_atoms() {
    let count = |choice| choose(PDB, &choice).map(|input| values(&input).len());
    let chains = |chains: &[&str]| Choice {
        chains: chains.iter().map(|&chain| chain.into()).collect(),
        hetatm: true,
        ..Choice::default()
    };
    assert_eq!(count(Choice { hydrogens: true, ..Choice::default() }), Ok(5));
    assert_eq!(
        [&[][..], &["A"], &["B", "C"]].map(|wanted| count(chains(wanted))),
        [Ok(5), Ok(2), Ok(3)]
    );
    assert!(count(chains(&["AB"])).unwrap_err().contains("no chain `AB`; the chains are `A,B,C`"));
    assert!(choose(PLAIN, &chains(&["A"])).unwrap_err().contains("--chains"));
    let unknown = choose(
        &PDB.replace("   S\n", "   Q\n"),
        &Choice { radius: Some(3.0), ..Choice::default() },
    );
    assert_eq!(values(&unknown.unwrap())[3][3], 3.0);
}

#[test]
fn the_most_particular_line_of_radii_wins() {
    let radii = |text: &str| {
        Radii::read(&mut Lines::new(text.as_bytes()))
            .map_err(|fault| fault.in_file("radii").to_string())
    };
    for text in [
        "SER N 1.1\nANY N 9\nANY CB 1.2 # a carbon\nC 9\ns 1.3\n",
        "residue;atom;radius\nSER;N;1,1\nSER;CB;1,2\nCSO;SG;1,3\n",
        "name: mine\ntypes:\nA 1.1 polar\nB 1.2 apolar\nC 1.3 polar\n\natoms:\nANY N A\nANY CB B\nCSO SG C\n",
    ] {
        let input = choose(PDB, &Choice { radii: Some(radii(text).unwrap()), ..Choice::default() })
            .unwrap();
        assert_eq!(
            Vec::from_iter(values(&input).iter().map(|values| values[3])),
            [1.1, 1.2, 1.46, 1.3],
            "{text}"
        );
    }
    for (text, cause) in [
        ("C 1\nC 2\n", "line 2: an earlier"),
        ("C -1\n", "negative"),
        ("C 1,7\n", "decimal point"),
        ("", "a line of radii"),
    ] {
        assert!(radii(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn pqr_values_may_be_whole_numbers() {
    let input = accept(
        "ATOM 1 N SER A 1 1 -2 3 0 2\nHETATM10000 O HOH B1000A 4 5.5 6 -1 1.5\nATOM 3 C LIG 7 7 8 9 0 1\n",
    );
    assert_eq!(values(&input), [[1.0, -2.0, 3.0, 2.0], [4.0, 5.5, 6.0, 1.5], [7.0, 8.0, 9.0, 1.0]]);
    assert_eq!(labels(&input), ["A/1//SER/N/N", "B/1000/A/HOH/O/O", "/7//LIG/C/C"]);
    for chain in ["A", "1", ""] {
        let text = format!("ATOM 1 N SER {chain} 5 1 2 3 0 2\nATOM 2 C SER {chain} 5 1.5 2 3 0\n");
        assert_refused(text, 2, "ends in 5 numbers");
    }
}

#[test]
fn a_charge_is_no_occupancy_and_the_option_settles_any_doubt() {
    let with = |end: &str| record(" N   ALA A   1", 1).replace("  1.00  0.00", end);
    for (end, format) in [
        (" -0.30 1.824", Format::Pqr),
        (" 0.181 1.824", Format::Pqr),
        ("  0.00 1.824", Format::Pdb),
        ("   nan******", Format::Pdb),
    ] {
        assert_eq!(accept(with(end)).format, format, "{end}");
        let told = choose(&with(end), &Choice { format: Some(Format::Pdb), ..Choice::default() });
        assert_eq!(values(&told.unwrap())[0][3], 1.64);
    }
    assert_eq!(parse(with("  1.00  2.00").as_bytes(), "a.pqr.gz").unwrap().format, Format::Pqr);
    for (format, cause) in [(Format::Pdb, "no `ATOM`"), (Format::Mmcif, "no `_atom_site`")] {
        assert!(
            choose(PLAIN, &Choice { format: Some(format), ..Choice::default() })
                .unwrap_err()
                .contains(cause)
        );
    }
    assert!(choose(PDB, &Choice { format: Some(Format::Table), ..Choice::default() }).is_err());
}
