//! The build that the script is part of, whose versions the GPU must share.
//!
//! Cargo does not tell a build script which workspace is being built, so this looks for it.

use std::env;
use std::path::{Path, PathBuf};

use cargo_metadata::semver::{Version, VersionReq};
use toml::{Table, Value};

use crate::Error;
use crate::files::{read_toml, workspace_of};

/// Names the outer workspace's folder, where the search would miss it.
pub const WORKSPACE_VARIABLE: &str = "WARPVEC_WORKSPACE";

/// A package in a lock file.
#[derive(PartialEq)]
struct Locked {
    name: String,
    version: Version,
    /// Missing for a path.
    source: Option<String>,
}

impl Locked {
    fn all_in(workspace: &Path) -> Result<Vec<Self>, Error> {
        let lock = read_toml(&workspace.join("Cargo.lock"))?;
        let packages = lock.get("package").and_then(Value::as_array).into_iter().flatten();
        let read = |package: &Value| {
            let field = |name| package.get(name).and_then(Value::as_str).map(str::to_owned);
            Some(Self {
                name: field("name")?,
                version: field("version")?.parse().ok()?,
                source: field("source"),
            })
        };
        Ok(packages.filter_map(read).collect())
    }

    /// Whether one requirement could mean either.
    fn is_like(&self, other: &Self) -> bool {
        let (older, newer) =
            ((&self.version).min(&other.version), (&self.version).max(&other.version));
        self.name == other.name
            && VersionReq::parse(&format!("^{older}")).is_ok_and(|since| since.matches(newer))
    }

    fn describe(&self) -> String {
        format!("{} from {}", self.version, self.source.as_deref().unwrap_or("a path"))
    }
}

pub struct Outer {
    pub root: PathBuf,
    packages: Vec<Locked>,
    is_named: bool,
}

impl Outer {
    /// The first workspace whose lock file has the calling package: around the target directory, around the
    /// folder in which Cargo was started, or around the package itself.
    pub fn find(out_dir: &Path, package_dir: &Path) -> Result<Option<Self>, Error> {
        let name = env::var("CARGO_PKG_NAME").map_err(|_| Error::NotInBuildScript)?;
        if let Some(root) = env::var_os(WORKSPACE_VARIABLE).map(PathBuf::from) {
            return Ok(Some(Self { packages: Locked::all_in(&root)?, root, is_named: true }));
        }
        let started_in = env::var_os("PWD").map(PathBuf::from);
        let places =
            [Some(out_dir), started_in.as_deref(), Some(package_dir)].into_iter().flatten();
        Ok(places.filter_map(workspace_of).find_map(|root| {
            let packages = Locked::all_in(&root).ok()?;
            packages.iter().any(|package| package.name == name).then_some(Self {
                root,
                packages,
                is_named: false,
            })
        }))
    }

    /// Whether this is only the lock file that a library was published with. `cargo install` has no other.
    pub fn is_the_authors(&self, out_dir: &Path) -> bool {
        let is_installing =
            out_dir.iter().any(|folder| folder.to_string_lossy().starts_with("cargo-install"));
        let is_published = self.root.join("Cargo.toml.orig").exists() && !self.is_named;
        is_published && !is_installing && !out_dir.starts_with(&self.root)
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.iter().any(|package| package.name == name)
    }

    /// Its `[patch]` and `[replace]` tables, in a form that means the same in any folder.
    pub fn overrides(&self) -> Result<Table, Error> {
        let mut manifest = read_toml(&self.root.join("Cargo.toml"))?;
        manifest.retain(|key, _| matches!(key, "patch" | "replace"));
        crate::files::anchor_paths(&mut manifest, &self.root);
        Ok(manifest)
    }

    /// Refuses an inner `workspace` that has settled on other sources than the host's.
    pub fn check(&self, workspace: &Path) -> Result<(), Error> {
        // A path is the same files on both sides, even where the outer build knows it by its repository.
        let inner = Locked::all_in(workspace)?.into_iter().filter(|own| own.source.is_some());
        for own in inner.filter(|own| !self.packages.contains(own)) {
            if let Some(other) = self.packages.iter().find(|other| own.is_like(other)) {
                return Err(Error::TwoSources {
                    on_host: other.describe(),
                    on_gpu: own.describe(),
                    package: own.name,
                    workspace: self.root.clone(),
                });
            }
        }
        Ok(())
    }
}
