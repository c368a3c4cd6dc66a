//! No run destroys a file, or leaves one behind.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{SPHERES, fail, folder_with, program, succeed, text};

fn contents(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

/// Runs a line of shell, in which `"$@"` is the program, and gives whether it succeeded and what it complained of.
fn shell(folder: &TempDir, line: &str) -> (bool, String) {
    let program = program(folder, &[]);
    let mut shell = Command::new("sh");
    shell.args(["-c", line, "sh"]).arg(program.get_program()).args(program.get_args());
    let output = shell.current_dir(folder.path()).output().unwrap();
    (output.status.success(), text(output.stderr))
}

#[test]
fn a_file_that_the_shell_has_opened_is_added_to() {
    for output in [
        "/dev/stdout >> log",
        "/dev/stderr 2>> log",
        "/dev/fd/3 3>> log",
        "log >> log",
        "link >> log",
    ] {
        let folder = folder_with(SPHERES);
        fs::write(folder.path().join("log"), "earlier\n").unwrap();
        symlink("/dev/stdout", folder.path().join("link")).unwrap();
        let (succeeded, message) = shell(&folder, &format!("\"$@\" in.xyzr --areas {output}"));
        let log = contents(&folder, "log");
        assert!(
            succeeded && log.starts_with("earlier\nid,area\n") && log.lines().count() == 6,
            "{output}: {message}{log}"
        );
    }
}

#[test]
fn an_input_is_not_overwritten_under_any_name() {
    for arguments in [
        "- --areas in.xyzr < in.xyzr",
        "in.xyzr --areas hard",
        "in.xyzr --atoms - >> in.xyzr",
        "/dev/stdin --areas in.xyzr < in.xyzr",
        "other.pdb --radii in.xyzr --areas in.xyzr",
    ] {
        let folder = folder_with(SPHERES);
        fs::hard_link(folder.path().join("in.xyzr"), folder.path().join("hard")).unwrap();
        let (succeeded, message) = shell(&folder, &format!("\"$@\" {arguments}"));
        assert!(!succeeded && message.contains("is the input"), "{arguments}: {message}");
        assert_eq!(contents(&folder, "in.xyzr"), SPHERES);
    }
}

#[test]
fn a_read_only_output_is_refused_and_another_keeps_its_mode_and_links() {
    let folder = folder_with(SPHERES);
    let output = File::create(folder.path().join("out.csv")).unwrap();
    output.set_permissions(Permissions::from_mode(0o444)).unwrap();
    assert!(fail(&folder, &["in.xyzr", "--areas", "out.csv"]).contains("cannot write out.csv"));

    output.set_permissions(Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "out.csv"), ("ahead", "new.csv")] {
        symlink(target, folder.path().join(link)).unwrap();
        succeed(&folder, &["in.xyzr", "--areas", link]);
        assert!(
            folder.path().join(link).is_symlink()
                && contents(&folder, target).starts_with("id,area\n")
        );
    }
    assert_eq!(
        folder.path().join("out.csv").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has files without names")]
fn a_run_that_is_killed_leaves_nothing() {
    let folder = folder_with(SPHERES);
    let mut child = program(&folder, &["--areas", "areas.csv", "--vertices", "-"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // It has written the areas by now, and cannot finish until more is read.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        Vec::from_iter(
            fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name())
        ),
        ["in.xyzr"]
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a limit on data that is kept")]
fn an_input_that_fills_the_memory_is_an_error() {
    for row in [
        "1 2 3 4",
        "ATOM      1  N   ALA A   1      10.000  10.000  10.000  1.00  0.00           N",
    ] {
        let (succeeded, message) =
            shell(&folder_with(""), &format!("yes '{row}' | (ulimit -d 40000; \"$@\" -)"));
        assert!(
            !succeeded
                && message.contains("standard input, line")
                && message.contains("not enough memory"),
            "{message}"
        );
    }
}
