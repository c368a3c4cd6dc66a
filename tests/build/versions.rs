//! The GPU has the same version of each dependency as the host, or the build refuses.

use crate::project::{DEPENDENCY_VALUE, Project};

const LATER_VALUE: &str = "3330333";
const PATCHED_VALUE: &str = "4440444";

/// A project whose kernel crate is in no workspace, and has `constants` from a repository. The lock file holds that
/// at its first commit, and there is a later one. The folder `patched` has a third value. It also gives the
/// repository's URL, and the package's name.
fn with_repository(name: &'static str) -> (Project, String, String) {
    let project = Project::new(name);
    let url = format!("file://{}/constants", project.root.display()).replace(' ', "%20");
    let commit = || {
        project.run("constants", "git", &["add", "."]);
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        project.run("constants", "git", &[&author[..], &["commit", "--message=value"]].concat());
    };
    // With no workspace of its own, the kernel crate would belong to the checkout's.
    project.append("kernels/Cargo.toml", "[workspace]");
    project.append("constants/Cargo.toml", "[workspace]");
    project.replace("Cargo.toml", "[workspace]", "[workspace]\nexclude = ['kernels', 'patched']");
    project.replace("kernels/Cargo.toml", "path = '../constants'", &format!("git = '{url}'"));
    project.run(".", "cp", &["-R", "constants", "patched"]);
    project.replace("patched/src/lib.rs", DEPENDENCY_VALUE, PATCHED_VALUE);

    project.run("constants", "git", &["init"]);
    commit();
    project.run(".", env!("CARGO"), &["update", "--workspace"]);
    project.replace("constants/src/lib.rs", DEPENDENCY_VALUE, LATER_VALUE);
    commit();
    (project, url, format!("{name}-constants"))
}

#[test]
#[ignore = "needs rust-src"]
fn a_kernel_crate_outside_the_workspace_follows_its_lock_file_and_patches() {
    let (project, url, constants) = with_repository("outer-versions");
    let first = project.cargo("check").succeeds();
    assert!(first.text.contains(DEPENDENCY_VALUE));
    assert!(!project.root.join("kernels/Cargo.lock").exists());
    assert_eq!(project.cargo("check").succeeds().written, first.written);

    project.run(".", env!("CARGO"), &["update", &constants]);
    assert!(project.cargo("check").succeeds().text.contains(LATER_VALUE));

    project.append("Cargo.toml", &format!("[patch.'{url}']\n{constants} = {{ path = 'patched' }}"));
    assert!(project.cargo("check").succeeds().text.contains(PATCHED_VALUE));

    project.replace("patched/src/lib.rs", PATCHED_VALUE, "5550555");
    assert!(project.cargo("check").succeeds().text.contains("5550555"), "the PTX is stale");
}

#[test]
#[ignore = "needs rust-src"]
fn a_patch_that_the_inner_build_cannot_see_is_refused_with_the_remedy() {
    let (project, url, constants) = with_repository("unseen-patch");
    let patch = format!("patch.'{url}'.{constants}.path = 'patched'");
    project.cargo("check").arguments(&["--config", &patch]).fails_saying(&[
        "the host has `unseen-patch-constants` 0.0.0 from a path, and the GPU would have 0.0.0 from git+file:",
        "put any [patch] in that workspace's Cargo.toml",
    ]);
}
