//! A build that fails says why, and what to do.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::project::{MODULE_VALUE, Project};

#[test]
#[ignore = "needs rust-src"]
fn a_compile_error_is_rustcs_own_with_file_and_line_and_goes_when_mended() {
    let project = Project::new("compile-error");
    // The host's build of the crate succeeds, so the message can only be the GPU build's.
    project.set_value("#[cfg(target_arch = \"nvptx64\")]\nlet _: u32 = 1.5;\n0");
    project.cargo("check").fails_saying(&[
        "error[E0308]: mismatched types",
        "kernels/src/value.rs:3:14",
        "kernel crate `kernels` does not compile for the GPU",
    ]);

    project.set_value(MODULE_VALUE);
    assert!(project.cargo("check").succeeds().text.contains(MODULE_VALUE));
}

#[test]
#[ignore = "needs rust-src"]
fn calls_to_undefined_functions_are_named() {
    let project = Project::new("undefined-function");
    project.set_value(
        "unsafe extern \"C\" { safe fn lacks_result(x: u32); safe fn lacks_arguments() -> u32; }
        lacks_result(1);
        lacks_arguments()",
    );
    project.cargo("check").fails_saying(&[
        "kernel crate `kernels` calls lacks_",
        "lacks_result",
        "lacks_arguments",
        "which the GPU does not have",
    ]);
}

#[test]
#[ignore = "needs rust-src"]
fn missing_rust_source_gives_the_command_that_installs_it() {
    let project = Project::new("no-rust-source");
    let rustc = project.write(
        "rustc-without-source",
        "#!/bin/sh\nif [ \"$*\" = '--print sysroot' ]; then dirname \"$0\"; else exec rustc \"$@\"; fi\n",
    );
    fs::set_permissions(&rustc, Permissions::from_mode(0o755)).unwrap();
    project.cargo("check").with("RUSTC", rustc).fails_saying(&["`rustup component add rust-src`"]);
}

#[test]
#[ignore = "needs rust-src"]
fn a_folder_that_is_not_a_library_is_named() {
    let project = Project::new("wrong-folder");
    project.replace("build.rs", "\"kernels\"", "\"absent\"");
    project.cargo("check").fails_saying(&["absent is not a kernel crate", "Cargo.toml"]);

    project.replace("build.rs", "\"absent\"", "\".\"");
    project.cargo("check").fails_saying(&["is not a kernel crate: it has no library"]);
}
