//! A user's project on disk: a program, its kernel crate, and a crate that the kernels depend on.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

const BUILD_SCRIPT: &str = "\
fn main() -> Result<(), warpvec_build::Error> {
    warpvec_build::Builder::new(\"kernels\").build()
}
";

const MAIN: &str = "\
fn main() {
    println!(\"{:?}\", warpvec::include_kernels!(kernels));
}
";

const KERNELS: &str = "\
#![no_std]
use warpvec_gpu::prelude::*;
mod value;
warpvec_gpu::kernel_crate!();

#[kernel]
pub fn push_values(output: Pusher<u32>) {
    let _ = output.push(value::value());
    let _ = output.push(constants::VALUE);
}
";

/// The numbers that the kernel pushes, which are easy to find in PTX.
pub const MODULE_VALUE: &str = "1110111";
pub const DEPENDENCY_VALUE: &str = "2220222";

pub struct Project {
    name: &'static str,
    pub root: PathBuf,
}

/// The PTX that the build script handed to the program.
pub struct Ptx {
    pub path: PathBuf,
    pub text: String,
    pub written: SystemTime,
}

/// Holds all the projects, and the target directory that they share.
pub fn playground() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects, of users")
}

impl Project {
    /// Writes it afresh. Its packages carry `name`, since Cargo tells those that share a target
    /// directory apart by their names and relative paths alone.
    pub fn new(name: &'static str) -> Self {
        let project = Self { name, root: playground().join(name) };
        if project.root.exists() {
            fs::remove_dir_all(&project.root).unwrap();
        }
        let package =
            |suffix| format!("package = {{ name = '{name}{suffix}', edition = '2024' }}\n");
        let program = format!(
            "[dependencies]
            kernels = {{ path = 'kernels', package = '{name}-kernels' }}
            warpvec = {{ path = '{CHECKOUT}/host', features = ['gpu'] }}
            [build-dependencies]
            warpvec-build = {{ path = '{CHECKOUT}/host/build' }}
            [workspace]
            [profile.dev]
            debug = false"
        );
        let kernels = format!(
            "lib = {{ name = 'kernels' }}
            features = {{ other = [] }}
            [dependencies]
            constants = {{ path = '../constants', package = '{name}-constants' }}
            warpvec-gpu = {{ path = '{CHECKOUT}/gpu' }}"
        );
        project.write("Cargo.toml", &(package("") + &program));
        project.write("build.rs", BUILD_SCRIPT);
        project.write("src/main.rs", MAIN);
        project.write("kernels/Cargo.toml", &(package("-kernels") + &kernels));
        project.write("kernels/src/lib.rs", KERNELS);
        project.set_value(MODULE_VALUE);
        project.write("constants/Cargo.toml", &package("-constants"));
        project.write(
            "constants/src/lib.rs",
            &format!("#![no_std]\npub const VALUE: u32 = {DEPENDENCY_VALUE};\n"),
        );
        // The versions that are already downloaded.
        fs::copy(Path::new(CHECKOUT).join("Cargo.lock"), project.root.join("Cargo.lock")).unwrap();
        project
    }

    pub fn write(&self, file: &str, text: &str) -> PathBuf {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(old), "{file} does not hold `{old}`");
        self.write(file, &text.replace(old, new));
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, &(fs::read_to_string(self.root.join(file)).unwrap() + "\n" + text));
    }

    /// Runs a program in a folder of the project, and returns what it printed.
    #[track_caller]
    pub fn run(&self, folder: &str, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program)
            .args(arguments)
            .current_dir(self.root.join(folder))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Gives a new body, which starts on line 2 of `kernels/src/value.rs`, to a function that the
    /// kernel calls for a `u32`.
    pub fn set_value(&self, body: &str) {
        self.write("kernels/src/value.rs", &format!("pub fn value() -> u32 {{\n{body}\n}}\n"));
    }

    pub fn cargo(&self, subcommand: &str) -> Cargo {
        let mut command = Command::new(env!("CARGO"));
        command
            .args([subcommand, "--color=never", "--message-format=json-render-diagnostics"])
            .current_dir(&self.root)
            .env("PWD", &self.root)
            .env("CARGO_TARGET_DIR", playground().join("target"))
            // The same for every project, since other flags would rebuild all the dependencies.
            .env("RUSTFLAGS", "--cfg host_flag")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        if std::env::var_os("WARPVEC_BUILD_DIR").is_none() {
            command.env("WARPVEC_BUILD_DIR", playground().join("ptx"));
        }
        Cargo { command, package: self.name }
    }
}

pub struct Cargo {
    command: Command,
    package: &'static str,
}

impl Cargo {
    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(variable, value);
        self
    }

    pub fn arguments(mut self, arguments: &[&str]) -> Self {
        self.command.args(arguments);
        self
    }

    /// Has [`succeeds`](Self::succeeds) give the PTX of another package's build script.
    pub fn watching(self, package: &'static str) -> Self {
        Self { package, ..self }
    }

    pub fn without(mut self, variable: &str) -> Self {
        self.command.env_remove(variable);
        self
    }

    #[track_caller]
    pub fn succeeds(mut self) -> Ptx {
        let output = self.command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let messages = String::from_utf8(output.stdout).unwrap();
        let out_dir = messages
            .lines()
            .filter_map(|message| message.split_once(r#""out_dir":""#)?.1.split('"').next())
            .find(|directory| {
                ["-", "/"]
                    .iter()
                    .any(|end| directory.contains(&format!("/build/{}{end}", self.package)))
            });
        let path = Path::new(out_dir.expect("the build script ran")).join("kernels.ptx");
        let written = path.metadata().unwrap().modified().unwrap();
        Ptx { text: fs::read_to_string(&path).unwrap(), path, written }
    }

    /// Asserts that the build fails, and that the user is shown each of `phrases`.
    #[track_caller]
    pub fn fails_saying(mut self, phrases: &[&str]) {
        let output = self.command.output().unwrap();
        let shown = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success(), "it was built:\n{shown}");
        for phrase in phrases {
            assert!(shown.contains(phrase), "`{phrase}` is not in:\n{shown}");
        }
    }
}
