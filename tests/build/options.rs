//! What the options of a build do to its PTX.

use crate::project::Project;

#[test]
#[ignore = "needs rust-src"]
fn a_multiplication_and_an_addition_are_fused_only_on_request() {
    let project = Project::new("fused");
    project.replace(
        "kernels/src/lib.rs",
        "#[kernel]",
        "#[kernel]
        pub fn scale(a: f32, b: f32, c: f32, output: Pusher<f32>) { let _ = output.push(a * b + c); }
        #[kernel]",
    );
    let plain = project.cargo("check").succeeds().text;
    assert!(plain.contains("mul.rn.f32") && !plain.contains("fma.rn.f32"));

    project.write(
        "build.rs",
        r#"fn main() { warpvec_build::Builder::new("kernels").fuse_multiply_add(true).build().unwrap() }"#,
    );
    assert!(project.cargo("check").succeeds().text.contains("fma.rn.f32"));
}

#[test]
#[ignore = "needs rust-src"]
fn a_view_that_reads_loads_non_coherently_and_one_that_writes_does_not() {
    let project = Project::new("read-only");
    project.replace(
        "kernels/src/lib.rs",
        "#[kernel]",
        "#[kernel]
        pub fn add_thirds(input: Items<u16>, output: ItemsMut<u8>) {
            output.for_each(|(i, item)| *item += (input[i] / 3) as u8);
        }
        #[kernel]",
    );
    let ptx = project.cargo("check").succeeds().text;
    let loads = Vec::from_iter(ptx.lines().filter(|line| line.contains("ld.global.nc")));
    assert!(loads.iter().any(|line| line.contains(".b16")), "{loads:?}");
    assert!(!loads.iter().any(|line| line.contains(".b8")), "{loads:?}");
}

#[test]
#[ignore = "needs rust-src"]
fn lines_are_named_only_on_request_and_without_turning_off_optimisation() {
    let project = Project::new("with-lines");
    project.append(
        "kernels/src/lib.rs",
        "#[kernel] pub fn flip(items: ItemsMut<u32>) { items.for_each(|(_, item)| *item ^= 5); }",
    );
    assert!(!project.cargo("check").succeeds().text.contains(".loc\t"));

    project.replace("build.rs", ".build()", ".line_info(true).build()");
    let ptx = project.cargo("check").succeeds().text;
    assert!(ptx.contains("\t.loc\t") && ptx.contains("kernels/src/lib.rs\""));
    assert!(ptx.contains(".target sm_75\n"), "the driver would take it for a debug build");
}
