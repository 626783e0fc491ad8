//! Compiling for GPUs that are not there.

use super::{assert_has, command, told};
use crate::support::{Desk, number};
use serde_json::Value;
use std::path::Path;

/// Each of the listed code objects states the registers of every kernel.
fn assert_complete(listed: &Value, architectures: &[&str]) {
    let objects = listed.as_array().unwrap();
    let found: Vec<_> = objects.iter().map(|object| object["recipe"]["architecture"].clone()).collect();
    assert_eq!(found, architectures);
    for kernels in objects.iter().map(|object| object["kernels"].as_array().unwrap()) {
        assert!(kernels.iter().all(|kernel| kernel["registers"].is_u64()), "{kernels:?}");
        let fit = kernels.iter().find(|kernel| kernel["name"] == "fit_tracks").unwrap();
        assert!(number(fit, "registers") > 20.0, "a track alone has 20 numbers: {fit}");
    }
}

#[test]
#[ignore = "needs hiprtc and NVRTC"]
fn a_specialised_bundle_for_both_vendors_comes_apart_and_together() {
    let desk = Desk::new();
    told(&mut command(&desk, "kernels build --arch gfx90a,sm_90 --specialise --no-cache -o bundle"));
    assert!(!desk.path("cache").exists());
    assert_complete(&desk.ok("kernels list bundle --json").json(), &["gfx90a", "sm_90"]);
    desk.ok("kernels verify bundle");
    desk.ok("kernels unpack bundle -o parts");
    assert_eq!(desk.listing("parts"), ["0-gfx90a.hsaco", "1-sm_90.cubin", "manifest.json"]);
    desk.ok("kernels pack parts -o again");
    assert!(desk.read("again") == desk.read("bundle"));

    desk.write("parts/1-sm_90.cubin", &desk.read("parts/1-sm_90.cubin")[..1000]);
    assert_has(&desk.ok("kernels pack parts -o botched").stderr, "sm_90 is not a code object");
    assert_eq!(desk.run("kernels verify botched").status, Some(1));
}

#[test]
#[ignore = "needs hiprtc 5.2"]
fn an_architecture_that_would_crash_the_compiler_is_refused() {
    let desk = Desk::new();
    desk.fails("kernels build --no-cache --arch gfx1100 -o bundle", 1, &["gfx1100", "use a later ROCm"]);
    assert!(!desk.path("bundle").exists());
}

#[test]
#[ignore = "needs hiprtc"]
fn a_compile_with_no_temporary_folder_names_it() {
    let desk = Desk::new();
    let mut build = desk.command("kernels build --no-cache --arch gfx906 -o bundle");
    let failed = build.env("TMPDIR", desk.path("absent")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&failed.stderr), "TMPDIR cannot be used");
}

#[test]
#[ignore = "needs NVRTC 13 from a wheel, in VIRTUAL_ENV"]
fn nvrtc_is_found_in_the_programs_own_environment_and_asked_what_it_knows() {
    let desk = Desk::new();
    desk.write("environment/pyvenv.cfg", "");
    let wheels = Path::new(&std::env::var_os("VIRTUAL_ENV").unwrap()).join("lib");
    std::os::unix::fs::symlink(wheels, desk.path("environment/lib")).unwrap();
    let run = desk.shell(
        r#"mkdir environment/bin && cp "$0" environment/bin && unset VIRTUAL_ENV ITSTRACK_NVRTC &&
        ! environment/bin/itstrack kernels build --no-cache --arch sm_20 -o bundle"#,
    );
    assert_has(&run.stderr, "no NVRTC here compiles for sm_20");
    assert_has(&run.stderr, "knows sm_75 to");
}

#[test]
#[ignore = "needs hiprtc 5.2, and ROCm 6.3 in ITSTRACK_ROCM6"]
fn another_compiler_or_architecture_misses_the_cache() {
    let rocm6 = std::env::var_os("ITSTRACK_ROCM6").expect("ITSTRACK_ROCM6 names an installation of ROCm 6");
    let desk = Desk::new();
    let build = |architectures| command(&desk, &format!("kernels build -v -o bundle --arch {architectures}"));
    let with_rocm6 = |names| told(build(names).env("ITSTRACK_HIPRTC", Path::new(&rocm6).join("lib")));
    assert_has(&told(&mut build("gfx906")), "has no kernels yet");
    assert_has(&told(&mut build("gfx906")), "come from the cache");
    assert_has(&with_rocm6("gfx906"), "changed: options, compiler\n");
    assert_has(&with_rocm6("gfx906,gfx942"), "changed: architecture, options\n");
    assert_complete(&desk.ok("kernels list bundle --json").json(), &["gfx906", "gfx942"]);
    assert_eq!(desk.listing("cache").len(), 3);
}

#[cfg(feature = "aot")]
#[test]
fn the_program_embeds_the_architectures_that_it_was_built_for() {
    let asked: Vec<_> = env!("ITSTRACK_AOT_ARCH").split(',').collect();
    assert_complete(&Desk::new().ok("kernels list --json").json(), &asked);
}
