//! Finding a kernel crate, and a workspace in which Cargo builds it from the same sources as the host.
//!
//! A member of the outer workspace is built where it is. Any other crate is built as the dependency of a
//! shell: an empty package that has the outer workspace's lock file and patches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use cargo_metadata::{CrateType, MetadataCommand, Package, Target};
use toml::{Table, Value, toml};

use crate::files::{anchor_paths, read, read_toml, workspace_of, write};
use crate::{Builder, Error, Place, cargo};

/// How a build script names a kernel crate.
#[derive(Clone, Debug, Hash)]
pub enum Source {
    Directory(PathBuf),
    Dependency(String),
}

pub struct KernelCrate {
    /// As the program's code spells it.
    pub name: String,
    /// As its own build spells it, if it calls `kernel_crate!`.
    pub runtime_in: Option<String>,
    /// What Cargo is to build: the crate, or its shell.
    pub manifest: PathBuf,
    pub features: Vec<String>,
    pub workspace: PathBuf,
    /// Whether the host is built with it too.
    pub is_shared: bool,
}

impl KernelCrate {
    pub fn find(options: &Builder, place: &Place) -> Result<Self, Error> {
        match &options.source {
            Source::Directory(directory) => {
                Self::in_directory(&place.package_dir.join(directory), options, place)
            }
            Source::Dependency(name) => Self::of_dependency(name, options, place),
        }
    }

    fn in_directory(directory: &Path, options: &Builder, place: &Place) -> Result<Self, Error> {
        let refuse = |reason: String| Error::NotAKernelCrate { path: directory.to_owned(), reason };
        // Cargo does not understand the verbatim paths that `std` gives on Windows.
        let manifest = dunce::canonicalize(directory.join("Cargo.toml"))
            .map_err(|cause| refuse(format!("its Cargo.toml: {cause}")))?;
        let metadata = MetadataCommand::new().manifest_path(&manifest).no_deps().exec();
        let metadata = metadata.map_err(|cause| refuse(cause.to_string()))?;
        let package = metadata.packages.iter().find(|package| package.manifest_path == manifest);
        let (package, library) = package
            .zip(package.and_then(library_of))
            .ok_or_else(|| refuse("it has no library".to_owned()))?;

        let outer = place.outer.as_ref().filter(|outer| outer.has(&package.name));
        let own = Self {
            name: library.name.replace('-', "_"),
            runtime_in: runtime_in(library)?,
            features: options.features.clone(),
            workspace: metadata.workspace_root.clone().into(),
            is_shared: outer.is_some(),
            manifest,
        };
        let is_member =
            |root: &Path| dunce::canonicalize(root).is_ok_and(|root| root == own.workspace);
        // As a dependency it would be built in its other kinds too, and those need a linker.
        let is_plain =
            library.crate_types.iter().all(|kind| matches!(kind, CrateType::Lib | CrateType::RLib));
        // Nor can its dependent name a feature such as `glam/libm`.
        let is_plain =
            is_plain && !options.features.iter().any(|feature| feature.contains(['/', ',', ' ']));
        if outer.is_none_or(|outer| is_member(&outer.root)) || !is_plain {
            return Ok(own);
        }
        let (name, path) =
            (package.name.as_str(), own.manifest.with_file_name("").display().to_string());
        let profile = read_toml(&own.workspace.join("Cargo.toml"))?.remove("profile");
        let workspace = write_shell(toml! { package = name path = path }, profile, options, place)?;
        Ok(Self { manifest: workspace.join("Cargo.toml"), features: Vec::new(), workspace, ..own })
    }

    fn of_dependency(key: &str, options: &Builder, place: &Place) -> Result<Self, Error> {
        let refuse =
            |reason: &str| Error::NotAKernelCrate { path: key.into(), reason: reason.to_owned() };
        let mut dependency = declaration(key, &place.package_dir)?
            .ok_or_else(|| refuse("the package has no such name in its [dependencies]"))?;
        let is_renamed = dependency.contains_key("package");
        dependency.entry("package").or_insert(key.into());
        let root = place.outer.as_ref().map(|outer| outer.root.join("Cargo.toml"));
        let profile = root
            .map(|root| read_toml(&root))
            .transpose()?
            .and_then(|mut root| root.remove("profile"));
        let workspace = write_shell(dependency, profile, options, place)?;

        let manifest = workspace.join("Cargo.toml");
        let metadata = cargo::resolve(&manifest, place).map_err(|cause| cause.of(key))?;
        let shell = metadata.resolve.iter().flat_map(|resolve| {
            resolve.nodes.iter().filter(|node| Some(&node.id) == resolve.root.as_ref())
        });
        let library = shell
            .flat_map(|node| &node.deps)
            .find_map(|dependency| library_of(&metadata[&dependency.pkg]));
        let library = library.ok_or_else(|| refuse("it has no library"))?;
        Ok(Self {
            name: if is_renamed { key } else { &library.name }.replace('-', "_"),
            runtime_in: runtime_in(library)?,
            manifest,
            features: Vec::new(),
            workspace,
            is_shared: true,
        })
    }
}

fn library_of(package: &Package) -> Option<&Target> {
    package.targets.iter().find(|target| target.is_lib() || target.is_rlib())
}

/// A crate that does not call the macro leaves it to a crate that it uses, or has a panic handler of its own.
fn runtime_in(library: &Target) -> Result<Option<String>, Error> {
    let calls =
        |line: &str| line.split("//").next().is_some_and(|code| code.contains("kernel_crate!"));
    Ok(read(library.src_path.as_ref())?.lines().any(calls).then(|| library.name.replace('-', "_")))
}

/// The dependency `key` of the package in `directory`, in a form that means the same in any manifest.
fn declaration(key: &str, directory: &Path) -> Result<Option<Table>, Error> {
    let manifest = Value::from(read_toml(&directory.join("Cargo.toml"))?);
    let targets =
        manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let in_full = |section: &Value, directory: &Path| {
        let mut table = match section.get("dependencies")?.get(key)?.clone() {
            Value::Table(table) => table,
            version => toml! { version = version },
        };
        anchor_paths(&mut table, directory);
        Some(table)
    };
    let Some(mut own) =
        [&manifest].into_iter().chain(targets).find_map(|section| in_full(section, directory))
    else {
        return Ok(None);
    };
    own.remove("optional");
    let Some(root) = own.remove("workspace").and_then(|_| workspace_of(directory)) else {
        return Ok(Some(own));
    };
    let inherited = read_toml(&root.join("Cargo.toml"))?
        .get("workspace")
        .and_then(|section| in_full(section, &root));
    Ok(inherited.map(|mut inherited| {
        add_features(
            &mut inherited,
            own.remove("features").iter().filter_map(Value::as_array).flatten().cloned(),
        );
        inherited.extend(own);
        inherited
    }))
}

fn add_features(dependency: &mut Table, features: impl Iterator<Item = Value>) {
    if let Value::Array(listed) = dependency.entry("features").or_insert(Value::Array(Vec::new())) {
        listed.extend(features);
    }
}

/// Writes a shell around a `dependency`, and returns its folder.
fn write_shell(
    mut dependency: Table,
    profile: Option<Value>,
    options: &Builder,
    place: &Place,
) -> Result<PathBuf, Error> {
    let mut hasher = DefaultHasher::new();
    (&place.package_dir, &options.source, place.outer.as_ref().map(|outer| &outer.root))
        .hash(&mut hasher);
    let name = format!("shell-{:016x}", hasher.finish());
    let folder = place.build_dir.join(&name);
    std::fs::create_dir_all(&folder).map_err(Error::io(format!("create {}", folder.display())))?;

    add_features(&mut dependency, options.features.iter().map(|feature| feature.as_str().into()));
    let mut manifest = toml! {
        package = { name = name, edition = "2024" }
        lib = { path = "lib.rs" }
        dependencies = { kernels = dependency }
        workspace = {}
    };
    manifest.extend(profile.map(|profile| ("profile".to_owned(), profile)));
    if let Some(outer) = &place.outer {
        manifest.extend(outer.overrides()?);
        write(&folder.join("Cargo.lock"), &read(&outer.root.join("Cargo.lock"))?)?;
    }
    write(&folder.join("Cargo.toml"), &manifest.to_string())?;
    write(&folder.join("lib.rs"), "#![no_std]\nextern crate kernels;\n")?;
    Ok(folder)
}
