//! Running the inner Cargo.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs, io, thread};

use cargo_metadata::{Message, Metadata, MetadataCommand};

use crate::files::read;
use crate::source::KernelCrate;
use crate::{Builder, Error, Place, records};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Where a branch could be decided earlier, rustc and LLVM copy the code before it into both arms of the
/// last. If that holds a barrier or a shuffle, the lanes of a warp then reach it apart, which is right
/// but many times slower.
const KEEP_JOINS: &str =
    "-Zmir-enable-passes=-JumpThreading\x1f-Cllvm-args=-simplifycfg-max-small-block-size=0";

/// Tells `kernel_crate!` in which crate to take effect. A program has one panic handler, and one of each of the
/// library's kernels.
pub const RUNTIME_VARIABLE: &str = "WARPVEC_RUNTIME_IN";

pub fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

/// The source of the standard library.
pub fn rust_source() -> Result<PathBuf, Error> {
    let output = tool("RUSTC", "rustc")
        .args(["--print", "sysroot"])
        .output()
        .map_err(Error::io("run rustc"))?;
    let expected = Path::new(String::from_utf8_lossy(&output.stdout).trim())
        .join("lib/rustlib/src/rust/library");
    if expected.join("core").is_dir() {
        Ok(expected)
    } else {
        Err(Error::NoRustSource { expected })
    }
}

/// What Cargo said, when it stopped before it compiled anything.
pub struct Refusal(String);

impl Refusal {
    pub fn of(self, name: &str) -> Error {
        Error::Unresolved { name: name.to_owned(), reason: self.0.trim().to_owned() }
    }
}

/// Settles the dependencies of a shell.
pub fn resolve(manifest: &Path, place: &Place) -> Result<Metadata, Refusal> {
    let mut command = MetadataCommand::new();
    command.manifest_path(manifest).current_dir(place.configured_dir());
    command.other_options(["--filter-platform", TARGET].map(str::to_owned));
    command.exec().map_err(|cause| Refusal(cause.to_string()))
}

pub struct Built {
    pub ptx: String,
    /// The files that it was built from.
    pub inputs: Vec<PathBuf>,
    /// The environment variables that its source reads.
    pub variables: BTreeSet<String>,
}

impl KernelCrate {
    pub fn compile(&self, options: &Builder, place: &Place) -> Result<Built, Error> {
        let started = SystemTime::now();
        let (archive, mut inputs) = self.run(options, place)?;
        if let Some(outer) = &place.outer {
            inputs.extend(["Cargo.toml", "Cargo.lock"].map(|file| outer.root.join(file)));
            if self.is_shared {
                outer.check(&self.workspace)?;
            }
        }
        inputs.extend(["Cargo.toml", "Cargo.lock"].map(|file| self.workspace.join(file)));
        inputs.extend(
            records::listed_in(&read(&archive.with_extension("d"))?)
                .map(|path| self.workspace.join(path)),
        );
        // Cargo would take a missing file, or one that this build wrote, as a change.
        let is_new_lock = |input: &Path, file: fs::Metadata| {
            input.ends_with("Cargo.lock") && file.modified().is_ok_and(|time| time >= started)
        };
        inputs.retain(|input| {
            !input.starts_with(&place.build_dir)
                && input.metadata().is_ok_and(|file| !is_new_lock(input, file))
        });
        let outputs = records::Outputs::under(&place.build_dir.join(TARGET));
        Ok(Built { ptx: outputs.ptx_of(&archive)?, inputs, variables: outputs.variables_read() })
    }

    /// Builds it, and returns its archive and the manifests of all its crates.
    fn run(&self, options: &Builder, place: &Place) -> Result<(PathBuf, Vec<PathBuf>), Error> {
        let mut command = self.command(options, place);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut cargo = command.spawn().map_err(Error::io("run cargo"))?;
        let (messages, words) =
            cargo.stdout.take().zip(cargo.stderr.take()).expect("they are piped");
        let words = thread::spawn(move || io::read_to_string(words).unwrap_or_default());

        let (mut archive, mut manifests, mut has_compiled) = (None, Vec::new(), false);
        for message in Message::parse_stream(BufReader::new(messages)) {
            has_compiled |= matches!(message, Ok(Message::BuildFinished(_)));
            if let Ok(Message::CompilerArtifact(artifact)) = message {
                if artifact.manifest_path == self.manifest && artifact.target.is_staticlib() {
                    archive = artifact.filenames.first().map(PathBuf::from);
                }
                manifests.push(artifact.manifest_path.into());
            }
        }
        let succeeded = cargo.wait().map_err(Error::io("wait for cargo"))?.success();
        let words = words.join().expect("reading does not panic");
        if !has_compiled && words.contains("directory source") {
            return Err(Error::NotVendored {
                library: rust_source()?.join("Cargo.toml"),
                reason: words,
            });
        } else if !has_compiled {
            return Err(Refusal(words).of(&self.name));
        }
        eprint!("{words}");
        let archive = archive.filter(|_| succeeded);
        Ok((archive.ok_or_else(|| Error::DoesNotCompile { name: self.name.clone() })?, manifests))
    }

    fn command(&self, options: &Builder, place: &Place) -> Command {
        let mut cargo = tool("CARGO", "cargo");
        // What the outer build chose for the host, Clippy included, is not meant for the GPU.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if ["CARGO_PROFILE_", "CARGO_FEATURE_", "CARGO_CFG_", "DEP_"]
                .iter()
                .any(|prefix| text.starts_with(prefix))
                || ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_DEP_INFO_BASEDIR"]
                    .contains(&&*text)
            {
                cargo.env_remove(name);
            }
        }
        let debug = if options.has_lines { "line-directives-only" } else { "false" };
        cargo
            .current_dir(place.configured_dir())
            .env(RUNTIME_VARIABLE, self.runtime_in.as_deref().unwrap_or_default())
            .env("RUSTC_BOOTSTRAP", "1")
            .env(
                "CARGO_ENCODED_RUSTFLAGS",
                format!("-Ctarget-cpu=sm_{}\x1f{KEEP_JOINS}", options.arch),
            )
            .env("CARGO_BUILD_BUILD_DIR", &place.build_dir)
            // PTX cannot be linked, so the whole program must reach the code generator as one unit.
            .envs(
                [
                    ("LTO", "fat"),
                    ("CODEGEN_UNITS", "1"),
                    ("OPT_LEVEL", "3"),
                    ("PANIC", "abort"),
                    ("DEBUG", debug),
                    ("INCREMENTAL", "false"),
                ]
                .map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)),
            )
            .env("CARGO_INCREMENTAL", "0")
            .args(["rustc", "--lib", "--release", "-Zbuild-std=core", "--target", TARGET])
            // The one kind of whole program that needs no linker.
            .args(["--crate-type", "staticlib", "--message-format=json-render-diagnostics"])
            .args(["--features", &self.features.join(",")])
            .arg("--manifest-path")
            .arg(&self.manifest)
            .arg("--target-dir")
            .arg(&place.build_dir)
            // It takes no path, which rustc would cut at a comma.
            .args(["--", "--emit=asm"]);
        if options.fuses {
            cargo.arg("-Cllvm-args=-nvptx-fma-level=2");
        }
        cargo
    }
}
