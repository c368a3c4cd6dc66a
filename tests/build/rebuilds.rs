//! PTX is built again when, and only when, something that it is made from has changed.

use crate::project::{DEPENDENCY_VALUE, MODULE_VALUE, Project};

const NEW_VALUE: &str = "3330333";

/// Builds before and after `edit`, which puts [`NEW_VALUE`] in the place of `old_value`.
#[track_caller]
fn assert_rebuilt(project: &Project, old_value: &str, edit: impl FnOnce()) {
    assert!(project.cargo("check").succeeds().text.contains(old_value));
    edit();
    let ptx = project.cargo("check").succeeds().text;
    assert!(ptx.contains(NEW_VALUE) && !ptx.contains(old_value), "the PTX is stale");
}

#[test]
#[ignore = "needs rust-src"]
fn editing_a_module_of_the_kernel_crate_rebuilds() {
    let project = Project::new("edited-module");
    assert_rebuilt(&project, MODULE_VALUE, || project.set_value(NEW_VALUE));
}

#[test]
#[ignore = "needs rust-src"]
fn editing_a_dependency_of_the_kernel_crate_rebuilds() {
    let project = Project::new("edited-dependency");
    assert_rebuilt(&project, DEPENDENCY_VALUE, || {
        project.replace("constants/src/lib.rs", DEPENDENCY_VALUE, NEW_VALUE);
    });
}

#[test]
#[ignore = "needs rust-src"]
fn editing_the_manifest_of_the_kernel_crate_rebuilds() {
    let project = Project::new("edited-manifest");
    project.set_value(&by_feature());
    assert_rebuilt(&project, MODULE_VALUE, || {
        project.replace("kernels/Cargo.toml", "other = []", "other = [], default = ['other']");
    });
}

#[test]
#[ignore = "needs rust-src"]
fn changing_the_options_and_back_gives_the_ptx_of_each() {
    let project = Project::new("changed-options");
    let (plain, options) = (".build()", ".feature(\"other\").arch(90).build()");
    project.set_value(&by_feature());
    let first = project.cargo("check").succeeds().text;
    assert!(first.contains(".target sm_75") && first.contains(MODULE_VALUE));

    project.replace("build.rs", plain, options);
    let second = project.cargo("check").succeeds().text;
    assert!(second.contains(".target sm_90") && second.contains(NEW_VALUE));

    project.replace("build.rs", options, plain);
    assert!(project.cargo("check").succeeds().text == first, "the PTX is stale");
}

#[test]
#[ignore = "needs rust-src"]
fn changing_a_variable_that_a_kernel_reads_rebuilds() {
    let project = Project::new("changed-variable");
    project.set_value("const { u32::from_str_radix(env!(\"VALUE\"), 10) }.unwrap_or(0)");
    for value in [MODULE_VALUE, NEW_VALUE] {
        let ptx = project.cargo("check").with("VALUE", value).succeeds().text;
        assert!(ptx.contains(value), "the PTX is stale");
    }
}

#[test]
#[ignore = "needs rust-src"]
fn building_again_or_editing_the_host_does_not_rebuild() {
    let project = Project::new("unchanged");
    let written = project.cargo("check").succeeds().written;
    assert_eq!(project.cargo("check").succeeds().written, written);

    project.replace("src/main.rs", "println", "eprintln");
    assert_eq!(project.cargo("check").succeeds().written, written);
}

fn by_feature() -> String {
    format!("if cfg!(feature = \"other\") {{ {NEW_VALUE} }} else {{ {MODULE_VALUE} }}")
}
