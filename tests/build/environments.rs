//! What the outer build was told does not break the GPU's.

use crate::project::{MODULE_VALUE, Project, playground};

#[test]
#[ignore = "needs rust-src"]
fn clippy_builds_the_kernels_and_does_not_lint_their_gpu_build() {
    let project = Project::new("under-clippy");
    project.set_value(&format!(
        "#[cfg(all(clippy, target_arch = \"nvptx64\"))] compile_error!(\"Clippy reached the GPU\");
        {MODULE_VALUE}"
    ));
    assert!(project.cargo("clippy").succeeds().text.contains(MODULE_VALUE));
}

#[test]
#[ignore = "needs rust-src"]
fn rustflags_reach_the_host_and_not_the_gpu() {
    let project = Project::new("with-rustflags");
    project.set_value(&format!(
        "const {{ assert!(cfg!(host_flag) != cfg!(target_arch = \"nvptx64\")) }};
        {MODULE_VALUE}"
    ));
    assert!(project.cargo("check").succeeds().text.contains(MODULE_VALUE));
}

/// The only test of the default, which compiles `core` anew. All the others share one build of it.
#[test]
#[ignore = "needs rust-src"]
fn the_gpu_build_lives_in_a_chosen_target_dir_whose_path_has_a_space_and_a_comma() {
    let project = Project::new("own-build-dir");
    let check = || project.cargo("check").without("WARPVEC_BUILD_DIR").succeeds();
    let ptx = check();
    assert!(ptx.text.contains(MODULE_VALUE));
    assert!(ptx.path.starts_with(playground()) && playground().to_string_lossy().contains(", "));
    assert!(ptx.path.with_file_name("warpvec-build").is_dir());
    assert_eq!(check().written, ptx.written, "the build took its own output for a change");
}

#[test]
#[ignore = "needs rust-src"]
fn a_changed_variable_rebuilds_under_cargos_new_layout() {
    let (project, build_dir) = (Project::new("new-layout"), playground().join("ptx-in-new-layout"));
    project.set_value("const { u32::from_str_radix(env!(\"VALUE\"), 10) }.unwrap_or(0)");
    for value in [MODULE_VALUE, "3330333"] {
        // While it is unstable, only the inner Cargo heeds it.
        let cargo = project.cargo("check").with("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        let ptx = cargo.with("WARPVEC_BUILD_DIR", &build_dir).with("VALUE", value).succeeds();
        assert!(ptx.text.contains(value), "the PTX is stale");
    }
    let profile = build_dir.join("nvptx64-nvidia-cuda/release");
    assert!(profile.is_dir() && !profile.join("deps").exists(), "the layout is the old one");
}
