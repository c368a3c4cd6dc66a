//! Kernel crates that use each other, and that come from a registry.

use std::process::Command;

use crate::project::{CHECKOUT, DEPENDENCY_VALUE, MODULE_VALUE, Project, playground};

#[test]
#[ignore = "needs rust-src"]
fn one_kernel_crate_uses_another_that_has_the_same_names() {
    let project = Project::new("nested");
    project.append(
        "constants/Cargo.toml",
        &format!("dependencies.warpvec-gpu.path = '{CHECKOUT}/gpu'"),
    );
    let routines = "warpvec_gpu::row_kernels!(pub Numbers: u32);";
    project.append("kernels/src/lib.rs", routines);
    project.append(
        "constants/src/lib.rs",
        &format!(
            "use warpvec_gpu::prelude::*;
            warpvec_gpu::kernel_crate!();
            {routines}
            #[kernel]
            pub fn push_values(output: Pusher<u32>) {{ let _ = output.push(3330333); }}"
        ),
    );
    let assert_has_both = |ptx: String| {
        assert!(
            [MODULE_VALUE, DEPENDENCY_VALUE, "3330333"].iter().all(|value| ptx.contains(value))
        );
        assert_eq!(ptx.matches(".entry kernel_push_values_").count(), 2);
        assert_eq!(ptx.matches(".entry warpvec_Fill(").count(), 1);
    };
    assert_has_both(project.cargo("check").succeeds().text);

    // The inner one then has the only call.
    project.replace(
        "kernels/src/lib.rs",
        "warpvec_gpu::kernel_crate!",
        "// warpvec_gpu::kernel_crate!",
    );
    assert_has_both(project.cargo("check").succeeds().text);
}

#[test]
#[ignore = "needs rust-src"]
fn a_dependency_is_built_with_the_features_that_the_host_has() {
    let project = Project::new("by-name");
    project.replace("build.rs", "new(\"kernels\")", "dependency(\"absent\")");
    project.cargo("check").fails_saying(&["absent is not a kernel crate", "[dependencies]"]);

    project.replace("build.rs", "absent", "kernels");
    project.set_value(&format!(
        "if cfg!(feature = \"other\") {{ 3330333 }} else {{ {MODULE_VALUE} }}"
    ));
    assert!(project.cargo("check").succeeds().text.contains(MODULE_VALUE));

    let declared = "kernels = { path = 'kernels', package = 'by-name-kernels' }";
    project.replace("Cargo.toml", declared, "kernels = { workspace = true, features = ['other'] }");
    project.replace("Cargo.toml", "[workspace]", &format!("[workspace.dependencies]\n{declared}"));
    assert!(project.cargo("check").succeeds().text.contains("3330333"));
}

/// The vendored sources then stand for a registry, to which a library is published.
#[test]
#[ignore = "needs rust-src"]
fn a_vendored_build_names_its_remedy_and_then_takes_a_library_with_kernels() {
    let project = Project::new("vendored");
    // Vendored crates are other crates to Cargo, and would push out those that the other tests share.
    let check = || {
        let cargo =
            project.cargo("check").with("CARGO_TARGET_DIR", playground().join("vendored-target"));
        cargo.with("WARPVEC_BUILD_DIR", playground().join("vendored-ptx"))
    };
    let library = Project::new("published");
    library.replace("build.rs", "new(", "dependency(");
    library.replace("src/main.rs", "fn main", "pub fn show");
    library.run(".", "mv", &["src/main.rs", "src/lib.rs"]);
    for manifest in ["Cargo.toml", "kernels/Cargo.toml", "constants/Cargo.toml"] {
        library.replace(manifest, "edition", "version = '0.1.0', edition");
    }
    for manifest in ["Cargo.toml", "kernels/Cargo.toml"] {
        library.replace(manifest, "{ path", "{ version = '0.1', path");
    }
    let package = [
        "package",
        "--workspace",
        "--no-verify",
        "--exclude-lockfile",
        "--allow-dirty",
        "--target-dir=.",
    ];
    library.run(".", env!("CARGO"), &package);

    let configuration = project.run(".", env!("CARGO"), &["vendor", "--respect-source-config"]);
    project.write(".cargo/config.toml", &configuration);
    check().fails_saying(&[
        "add them with `RUSTC_BOOTSTRAP=1 cargo vendor --sync ",
        "/library/Cargo.toml`",
    ]);

    let sysroot = project.run(".", "rustc", &["--print", "sysroot"]);
    let std = format!("{}/lib/rustlib/src/rust/library/Cargo.toml", sysroot.trim());
    project.write(".cargo/config.toml", "");
    let mut remedy = Command::new(env!("CARGO"));
    remedy.args(["vendor", "--respect-source-config", "--sync", &std]).env("RUSTC_BOOTSTRAP", "1");
    assert!(remedy.current_dir(&project.root).output().unwrap().status.success());
    project.write(".cargo/config.toml", &configuration);
    assert!(check().succeeds().text.contains(MODULE_VALUE));

    for name in ["published", "published-kernels", "published-constants"] {
        let archive = library.root.join(format!("package/{name}-0.1.0.crate"));
        project.run("vendor", "tar", &["-xmf", archive.to_str().unwrap()]);
        project.write(&format!("vendor/{name}-0.1.0/.cargo-checksum.json"), r#"{"files": {}}"#);
    }
    project.replace("Cargo.toml", "[dependencies]", "[dependencies]\npublished = '0.1'");
    project.append("Cargo.toml", "[patch.crates-io]");
    for (name, folder) in
        [("warpvec", "host"), ("warpvec-gpu", "gpu"), ("warpvec-build", "host/build")]
    {
        project.append("Cargo.toml", &format!("{name}.path = '{CHECKOUT}/{folder}'"));
    }
    assert!(check().watching("published").succeeds().text.contains(DEPENDENCY_VALUE));

    // Nothing then leads from the library to the workspace.
    let lost = || check().without("PWD").watching("published");
    lost().with("WARPVEC_WORKSPACE", &project.root).succeeds();
    lost()
        .fails_saying(&["cannot find the workspace that is being built", "set WARPVEC_WORKSPACE"]);
}
