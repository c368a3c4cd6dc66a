//! The program `spherical_caps`, as its user runs it.

mod molecules;
#[cfg(unix)]
mod safety;

use std::f64::consts::PI;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use tempfile::{TempDir, tempdir};

/// Three unit spheres on a triangle, and one apart.
const SPHERES: &str = "0 0 0 1\n1 0 0 1\n0.5 0.8 0 1\n9 9 9 2\n";

/// `cargo test` builds the example, unless it is told to build only some targets.
fn program(folder: &TempDir, arguments: &[&str]) -> Command {
    let beside = || Some(env::current_exe().ok()?.parent()?.with_file_name("examples"));
    let examples = env::var_os("WARPVEC_EXAMPLES").map(PathBuf::from).or_else(beside).unwrap();
    let path = examples.join(format!("spherical_caps{}", env::consts::EXE_SUFFIX));
    let path = path.canonicalize().expect("run `cargo build --example spherical_caps` first");
    let mut command = Command::new(path);
    command.current_dir(folder.path()).args(arguments);
    if !arguments.contains(&"--device") {
        command.args(["--device", "cpu"]);
    }
    command
}

fn folder_with(text: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.xyzr"), text).unwrap();
    folder
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

/// Standard output and standard error of a run that must succeed.
fn succeed(folder: &TempDir, arguments: &[&str]) -> (String, String) {
    let Output { status, stdout, stderr } = program(folder, arguments).output().unwrap();
    assert!(status.success(), "{}", text(stderr));
    (text(stdout), text(stderr))
}

/// The message of a run that must fail, and leave the folder as it was.
fn fail(folder: &TempDir, arguments: &[&str]) -> String {
    let contents = || {
        let files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        files
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = contents();
    let Output { status, stdout, stderr } = program(folder, arguments).output().unwrap();
    assert!(matches!(status.code(), Some(1 | 2)), "{status}");
    assert_eq!((text(stdout), contents()), (String::new(), before));
    text(stderr)
}

fn table(csv: &str) -> (Vec<String>, Vec<Vec<f64>>) {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let header = reader.headers().unwrap().iter().map(str::to_owned).collect();
    (header, reader.deserialize().map(Result::unwrap).collect())
}

#[test]
fn the_summary_counts_caps_and_vertices() {
    let (summary, _) = succeed(&folder_with(SPHERES), &["in.xyzr"]);
    assert!(
        summary.contains("caps      6\n") && summary.contains("vertices  6, 6 exposed"),
        "{summary}"
    );
}

#[test]
fn areas_on_standard_output_send_the_summary_to_standard_error() {
    let (csv, summary) =
        succeed(&folder_with(SPHERES), &["in.xyzr", "--probe", "0.5", "--areas", "-"]);
    let (header, rows) = table(&csv);
    assert_eq!(header, ["id", "area"]);
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(rows[3][1], 4.0 * PI * 2.5 * 2.5);
    assert!(
        summary.contains(&format!("area      {:?} ", rows.iter().map(|row| row[1]).sum::<f64>())),
        "{summary}"
    );
}

#[test]
fn each_vertex_is_listed_on_both_its_circles_and_lies_on_all_three_spheres() {
    let folder = folder_with(SPHERES);
    succeed(&folder, &["in.xyzr", "--vertices", "out.csv"]);
    let (header, rows) = table(&fs::read_to_string(folder.path().join("out.csv")).unwrap());
    assert_eq!(header.join(","), "sphere,cap,theta,other,x,y,z,exposed");
    assert_eq!(rows.len(), 12);
    assert!(rows.is_sorted_by(|a, b| a[..4] <= b[..4]));
    for row in &rows {
        assert!(
            rows.iter().any(|twin| [twin[0], twin[1], twin[3]] == [row[0], row[3], row[1]]
                && twin[4..] == row[4..])
        );
        for [x, y] in [[0.0, 0.0], [1.0, 0.0], [0.5, 0.8]] {
            assert!(((row[4] - x).hypot(row[5] - y).hypot(row[6]) - 1.0).abs() < 1e-12, "{row:?}");
        }
    }
}

#[test]
fn standard_input_gives_the_result_of_the_file() {
    let folder = folder_with(SPHERES);
    let mut child = program(&folder, &["-", "--areas", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(SPHERES.as_bytes()).unwrap();
    assert_eq!(
        text(child.wait_with_output().unwrap().stdout),
        succeed(&folder, &["in.xyzr", "--areas", "-"]).0
    );
}

#[test]
fn a_bad_file_names_its_line_and_leaves_the_old_output() {
    for (bad, expected) in
        [("1 2 NaN 1\n", "line 5"), ("1 2 3 -1\n", "line 5"), ("1 2 3\n", "line 5")]
    {
        let folder = folder_with(&format!("{SPHERES}{bad}"));
        fs::write(folder.path().join("old.csv"), "kept").unwrap();
        let message = fail(&folder, &["in.xyzr", "--areas", "old.csv", "--vertices", "new.csv"]);
        assert!(message.contains(expected) && message.contains("in.xyzr"), "{message}");
    }
    assert!(fail(&folder_with(""), &["in.xyzr", "--areas", "new.csv"]).contains("in.xyzr"));
}

#[test]
fn bad_options_are_refused_by_name_and_write_nothing() {
    let folder = folder_with(SPHERES);
    for (arguments, expected) in [
        (&["in.xyzr", "--areas", "./in.xyzr"][..], "is the input"),
        (&["in.xyzr", "--areas", "a", "--svg", "./a"], "two results"),
        (&["in.xyzr", "--areas", "-", "--vertices", "-"], "only one result"),
        (&["in.xyzr", "--areas", "a", "--vertices", "no/such"], "cannot write no/such"),
        (&["in.xyzr", "--svg", "a", "--sphere", "4"], "from 0 to 3"),
        (&["in.xyzr", "--sphere", "1"], "--svg"),
        (&["in.xyzr", "--probe", "-1"], "the probe is a radius"),
        (&["in.xyzr", "--probe", "NaN"], "the probe is a radius"),
        (&["in.xyzr", "--device", "gpu"], "a device is `cpu`"),
        (&["missing.xyzr"], "missing.xyzr"),
    ] {
        let message = fail(&folder, arguments);
        assert!(message.contains(expected), "{arguments:?}: {message}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_full_disk_is_an_error_and_finishes_no_other_file() {
    assert!(Path::new("/dev/full").exists());
    let message =
        fail(&folder_with(SPHERES), &["in.xyzr", "--areas", "a.csv", "--vertices", "/dev/full"]);
    assert!(message.contains("cannot write /dev/full"), "{message}");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_and_other_files_are_whole() {
    let folder = tempdir().unwrap();
    let mut child = program(&folder, &["--vertices", "-", "--areas", "a.csv"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert!(first.starts_with("sphere,") && status.success(), "{}", text(stderr));
    assert_eq!(table(&fs::read_to_string(folder.path().join("a.csv")).unwrap()).1.len(), 2000);
}

#[test]
fn the_drawing_numbers_each_exposed_vertex_once() {
    let (svg, _) = succeed(
        &folder_with(SPHERES),
        &["in.xyzr", "--svg", "-", "--sphere", "2", "--precision", "f32"],
    );
    assert!(svg.starts_with("<svg") && svg.ends_with("</svg>\n") && !svg.contains("NaN"));
    assert!(svg.contains("Sphere 2: 2 caps") && svg.contains(r#"class="arc""#));
    assert_eq!(svg.matches(r#"class="number""#).count(), 2);
}
