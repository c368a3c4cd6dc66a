//! Choosing atoms, and matching areas to them.

use std::fs::{self, File};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{fail, program, succeed, text};

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_bytes!(concat!("files/", $name)).as_slice())),*] };
}

/// They are in the program, so that it can run where the checkout is not.
const FILES: [(&str, &[u8]); 24] = files![
    "cif_case_a.cif",
    "cif_no_group_a.cif",
    "damaged_keyword_a.pqr",
    "element_guess_a.pdb",
    "element_missing_a.pdb",
    "end_between_parts_a.pdb",
    "first_serial_a.pdb",
    "frames_by_end_a.pdb",
    "gzip_a.pdb.gz",
    "hetatm_in_chain_a.pdb",
    "lammps_dump_a.dump",
    "lammps_dump_c.dump",
    "ligand_only_a.pdb",
    "no_radius_a.xyz",
    "particle_export_a.csv",
    "pdb_taken_for_pqr_a.pdb",
    "pdb_taken_for_pqr_c.pdb",
    "pqr_fused_a.pqr",
    "pqr_named_pdb_a.pdb",
    "pqr_piped_a.pqr",
    "record_like_header_a.pdb",
    "row_names_a.txt",
    "two_letter_chain_a.pdb",
    "water_name_a.pdb",
];

fn folder_with_files() -> TempDir {
    let folder = tempdir().unwrap();
    FILES.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn structures(folder: &TempDir, arguments: &[&str]) -> Vec<Value> {
    let (summary, _) = succeed(folder, &[arguments, &["--json", "--probe", "1.4"]].concat());
    serde_json::from_str::<Value>(&summary).unwrap()["structures"].as_array().unwrap().clone()
}

fn rows(csv: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn each_kind_of_file_gives_its_area_or_names_its_line() {
    let (folder, cases) = (folder_with_files(), include_str!("files/expected.tsv").lines().skip(1));
    assert_eq!(cases.clone().count(), FILES.len());
    for case in cases {
        let [name, flags, wanted, _why] = Vec::from_iter(case.split('\t'))[..] else {
            panic!("{case}")
        };
        let mut arguments =
            vec![if flags.ends_with('<') { "-" } else { name }, "--probe", "1.4", "--json"];
        arguments.extend(flags.trim_end_matches('<').split_whitespace());
        let stdin = File::open(folder.path().join(name)).unwrap();
        let output = program(&folder, &arguments).stdin(stdin).output().unwrap();
        let message = text(output.stderr);
        if wanted.starts_with("line") {
            assert!(
                !output.status.success() && message.contains(&format!("{wanted}:")),
                "{name}: {message}"
            );
            continue;
        }
        assert!(output.status.success(), "{name}: {message}");
        let area =
            serde_json::from_slice::<Value>(&output.stdout).unwrap()["structures"][0]["area"]
                .as_f64()
                .unwrap();
        let expected: f64 = wanted.trim_start_matches('~').parse().unwrap();
        let tolerance = if wanted.starts_with('~') { 0.03 * expected } else { 0.01 };
        assert!((area - expected).abs() <= tolerance, "{name}: {area}, not {expected}");
    }
}

#[test]
fn the_summary_says_what_was_left_out_and_what_water_is() {
    let folder = folder_with_files();
    let (summary, _) = succeed(&folder, &["water_name_a.pdb"]);
    assert!(
        summary.contains("15 of 27 atoms") && summary.contains("left out  12 of water\n"),
        "{summary}"
    );
    assert!(summary.contains("water is --probe 1.4"), "{summary}");
    for quiet in [&["water_name_a.pdb", "--probe", "0"][..], &["row_names_a.txt"]] {
        assert!(!succeed(&folder, quiet).0.contains("note"));
    }
    assert!(
        succeed(&folder, &["row_names_a.txt", "--radius", "1"]).0.contains("--radius was not used")
    );
    assert_eq!(structures(&folder, &["hetatm_in_chain_a.pdb"])[0]["left_out"]["hetero"], 8);
    assert!(fail(&folder, &["ligand_only_a.pdb"]).contains("3 hetero (--hetatm)"));
}

#[test]
fn several_files_and_models_each_give_what_they_give_alone() {
    let (folder, files) = (
        folder_with_files(),
        ["frames_by_end_a.pdb", "row_names_a.txt", "end_between_parts_a.pdb"],
    );
    let together =
        structures(&folder, &[&files[..], &["--model", "all", "--areas", "areas.csv"]].concat());
    let places =
        Vec::from_iter(together.iter().map(|found| json!([found["file"], found["model"]])));
    assert_eq!(
        places,
        [json!([files[0], 1]), json!([files[0], 2]), json!([files[1], 1]), json!([files[2], 1])]
    );
    for found in &together {
        let alone = structures(
            &folder,
            &[found["file"].as_str().unwrap(), "--model", &found["model"].to_string()],
        );
        assert_eq!(alone[0]["area"], found["area"]);
    }
    let areas = rows(&fs::read_to_string(folder.path().join("areas.csv")).unwrap());
    assert_eq!(
        (areas[0].join(","), areas.len()),
        ("id,area,file,model".to_owned(), 1 + 15 + 15 + 4 + 36)
    );

    assert!(
        fail(&folder, &[files[0], files[1], "--vertices", "out.csv"]).contains("one structure")
    );
    assert!(
        fail(&folder, &[files[0], "damaged_keyword_a.pqr", "--atoms", "out.csv"])
            .contains("line 5")
    );
    assert!(fail(&folder, &[files[1], "--residues", "out.csv"]).contains("has no residues"));
}

#[test]
fn atoms_and_residues_have_their_names_and_the_areas_of_freesasa() {
    let (folder, file) = (folder_with_files(), "two_letter_chain_a.pdb");
    let atoms = rows(&succeed(&folder, &[file, "--probe", "1.4", "--atoms", "-"]).0);
    assert_eq!(
        atoms[0].join(","),
        "file,model,chain,residue_number,insertion,residue,atom,element,id,radius,area"
    );
    assert_eq!(
        (&atoms[2][..10], atoms.len()),
        (&[file, "1", "AA", "1", "", "ALA", "CA", "C", "1", "1.88"].map(String::from)[..], 16)
    );

    let residues = rows(&succeed(&folder, &[file, "--probe", "1.4", "--residues", "-"]).0);
    assert_eq!(residues[0][5..].join(","), "residue,area,polar,apolar,relative");
    // From FreeSASA 2.2.1 at 20,000 slices.
    let expected = [
        ("ALA", [164.0048, 79.1004, 84.9044, 1.50795]),
        ("SER", [124.8636, 75.6628, 49.2008, 1.05513]),
        ("GLY", [131.6904, 56.2070, 75.4834, 1.62400]),
    ];
    assert_eq!(residues.len(), 1 + expected.len());
    for (row, (name, numbers)) in residues[1..].iter().zip(expected) {
        let is_close = |(found, number): (&String, f64)| {
            (found.parse::<f64>().unwrap() / number - 1.0).abs() < 1e-4
        };
        assert!(row[5] == name && row[6..].iter().zip(numbers).all(is_close), "{row:?}");
    }
    let (csv, summary) = succeed(&folder, &[file, "--probe", "2", "--residues", "-"]);
    assert!(rows(&csv)[1][9].is_empty() && summary.contains("relative areas are left empty"));
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let folder = tempdir().unwrap();
    let records = "ATOM 1 =A1+1 1E3 @ -5 0.0 0.0 0.0 0.000 1.500\nATOM 2 \"a,b\" +X 7 -5 9.0 0.0 0.0 0.000 1.500\n";
    fs::write(folder.path().join("=x.pqr"), records).unwrap();
    let atoms = rows(&succeed(&folder, &["=x.pqr", "--atoms", "-"]).0);
    assert_eq!(atoms[1][..7], ["'=x.pqr", "1", "'@", "-5", "", "'1E3", "'=A1+1"]);
    assert_eq!(atoms[2][2..7], ["7", "-5", "", "'+X", "\"a,b\""]);
}

#[test]
fn a_residue_takes_in_its_later_atoms_and_not_its_namesake() {
    let folder = tempdir().unwrap();
    let atoms = [("N", 1), ("N", 2), ("H", 1), ("N", 2)];
    let record =
        |(i, (name, number))| format!("ATOM 1 {name} ALA {number} {i}0.0 0.0 0.0 0.000 1.000\n");
    fs::write(
        folder.path().join("in.pqr"),
        String::from_iter(atoms.into_iter().enumerate().map(record)),
    )
    .unwrap();
    let residues = rows(&succeed(&folder, &["in.pqr", "--residues", "-"]).0);
    let spheres =
        |row: &Vec<String>| (row[6].parse::<f64>().unwrap() / (4.0 * std::f64::consts::PI)).round();
    assert_eq!(Vec::from_iter(residues[1..].iter().map(spheres)), [2.0, 1.0, 1.0]);
}
