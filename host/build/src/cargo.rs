//! Running the inner Cargo.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use cargo_metadata::{Message, MetadataCommand};

use crate::{Builder, Error, inputs};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// Where a branch could be decided earlier, rustc and LLVM copy the code before it into both arms of the
/// last. If that holds a barrier or a shuffle, the lanes of a warp then reach it apart, which is right
/// but many times slower.
const KEEP_JOINS: &str =
    "-Zmir-enable-passes=-JumpThreading\x1f-Cllvm-args=-simplifycfg-max-small-block-size=0";

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

pub fn check_rust_source() -> Result<(), Error> {
    let output = tool("RUSTC", "rustc")
        .args(["--print", "sysroot"])
        .output()
        .map_err(Error::io("run rustc"))?;
    let expected = Path::new(String::from_utf8_lossy(&output.stdout).trim())
        .join("lib/rustlib/src/rust/library");
    if expected.join("core").is_dir() { Ok(()) } else { Err(Error::NoRustSource { expected }) }
}

pub struct KernelCrate {
    /// As Rust code spells it.
    pub name: String,
    manifest: PathBuf,
    workspace: PathBuf,
}

pub struct Built {
    pub ptx: String,
    /// The files that it was built from.
    pub inputs: Vec<PathBuf>,
    /// The environment variables that its source reads.
    pub variables: BTreeSet<String>,
}

impl KernelCrate {
    pub fn find(directory: &Path) -> Result<Self, Error> {
        let refuse = |reason: String| Error::NotAKernelCrate { path: directory.to_owned(), reason };
        let manifest = directory
            .join("Cargo.toml")
            .canonicalize()
            .map_err(|cause| refuse(format!("its Cargo.toml: {cause}")))?;
        let metadata = MetadataCommand::new()
            .manifest_path(&manifest)
            .no_deps()
            .exec()
            .map_err(|cause| refuse(cause.to_string()))?;
        let package = metadata.packages.iter().find(|package| package.manifest_path == manifest);
        let library = package.and_then(|package| {
            package.targets.iter().find(|target| target.is_lib() || target.is_rlib())
        });
        let name =
            library.ok_or_else(|| refuse("it has no library".to_owned()))?.name.replace('-', "_");
        Ok(Self { name, manifest, workspace: metadata.workspace_root.into() })
    }

    pub fn compile(&self, options: &Builder, build_dir: &Path) -> Result<Built, Error> {
        let started = SystemTime::now();
        let mut cargo = self
            .command(options, build_dir)
            .stdout(Stdio::piped())
            .spawn()
            .map_err(Error::io("run cargo"))?;
        let (mut archive, mut inputs) =
            (None, vec![self.workspace.join("Cargo.toml"), self.workspace.join("Cargo.lock")]);
        for message in
            Message::parse_stream(BufReader::new(cargo.stdout.take().expect("it is piped")))
        {
            if let Ok(Message::CompilerArtifact(artifact)) = message {
                if artifact.manifest_path == self.manifest && artifact.target.is_staticlib() {
                    archive = artifact.filenames.first().map(PathBuf::from);
                }
                inputs.push(artifact.manifest_path.into());
            }
        }
        let succeeded = cargo.wait().map_err(Error::io("wait for cargo"))?.success();
        let archive = archive
            .filter(|_| succeeded)
            .ok_or_else(|| Error::DoesNotCompile { name: self.name.clone() })?;

        let read = |path: &Path| {
            fs::read_to_string(path).map_err(Error::io(format!("read {}", path.display())))
        };
        inputs.extend(
            inputs::listed_in(&read(&archive.with_extension("d"))?)
                .map(|path| self.workspace.join(path)),
        );
        // Cargo would take a missing file, or one that this build wrote, as a change.
        let is_new_lock = |input: &Path, file: fs::Metadata| {
            input.ends_with("Cargo.lock") && file.modified().is_ok_and(|time| time >= started)
        };
        inputs.retain(|input| {
            !input.starts_with(build_dir)
                && input.metadata().is_ok_and(|file| !is_new_lock(input, file))
        });
        let variables = inputs::variables_read(&archive.with_file_name("deps"));
        Ok(Built { ptx: read(&self.ptx_path(options, build_dir))?, inputs, variables })
    }

    /// Cargo keeps a build for each set of options, so each needs a file of its own.
    fn ptx_path(&self, options: &Builder, build_dir: &Path) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (&self.manifest, &options.features, options.arch, options.fuses).hash(&mut hasher);
        build_dir.join(format!("{}-{:016x}.ptx", self.name, hasher.finish()))
    }

    fn command(&self, options: &Builder, build_dir: &Path) -> Command {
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
        let mut emit = OsString::from("--emit=asm=");
        emit.push(self.ptx_path(options, build_dir));
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env(
                "CARGO_ENCODED_RUSTFLAGS",
                format!("-Ctarget-cpu=sm_{}\x1f{KEEP_JOINS}", options.arch),
            )
            .env("CARGO_BUILD_BUILD_DIR", build_dir)
            // PTX cannot be linked, so the whole program must reach the code generator as one unit.
            .envs(
                [
                    ("LTO", "fat"),
                    ("CODEGEN_UNITS", "1"),
                    ("OPT_LEVEL", "3"),
                    ("PANIC", "abort"),
                    ("DEBUG", "false"),
                    ("INCREMENTAL", "false"),
                ]
                .map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)),
            )
            .env("CARGO_INCREMENTAL", "0")
            .args(["rustc", "--lib", "--release", "-Zbuild-std=core", "--target", TARGET])
            // The one kind of whole program that needs no linker.
            .args(["--crate-type", "staticlib", "--message-format=json-render-diagnostics"])
            .args(["--features", &options.features.join(",")])
            .arg("--manifest-path")
            .arg(&self.manifest)
            .arg("--target-dir")
            .arg(build_dir)
            .arg("--")
            .arg(emit);
        if options.fuses {
            cargo.arg("-Cllvm-args=-nvptx-fma-level=2");
        }
        cargo
    }
}
