//! Every back end gives the CPU's bits.

use crate::support::{Desk, Run, number};

fn assert_same_as_the_cpu(desk: &Desk, backend: &str, options: &str) {
    desk.ok(&format!("reco frame --overwrite -o expected --backend cpu {options}"));
    desk.ok(&format!("reco frame --overwrite -o found --backend {backend} {options}"));
    desk.ok("compare expected found");
    let [expected, found] = ["expected/run.json", "found/run.json"].map(|name| desk.json(name));
    assert_eq!(found["backend"], backend);
    assert!(number(&expected["counts"], "tracks") > 0.0);
    assert_eq!(found["counts"], expected["counts"], "{options}");
}

fn assert_simulated_frames_agree(backend: &str) {
    let desk = Desk::with_frame();
    for mode in ["async", "sync", "sync-misaligned", "cosmics"] {
        assert_same_as_the_cpu(&desk, backend, &format!("--mode {mode} --artefacts"));
    }
    assert_same_as_the_cpu(&desk, backend, "--artefacts --set delta_rof=1 --beam auto");
    let figures = desk.ok(&format!("bench frame --backend {backend} --frames 4 --json")).json();
    assert_eq!(figures["backend"], backend);
    assert!(number(&figures, "ms_per_frame") > 0.0);
}

/// Frames of one size, which a GPU replays, around a larger one.
fn assert_many_inputs_agree(backend: &str) {
    let desk = Desk::with_frame();
    let names: Vec<_> = (0..14).map(|seed| format!("frame{seed}")).collect();
    for (seed, name) in names.iter().enumerate() {
        desk.ok(&format!("simulate -o {name} --seed {seed} --rofs {}", if seed == 9 { 30 } else { 6 }));
    }
    desk.ok(&format!("reco {} -o expected --backend cpu", names.join(" ")));
    desk.ok(&format!("reco {} -o found --backend {backend}", names.join(" ")));
    for name in names {
        desk.ok(&format!("compare expected/{name} found/{name}"));
    }
}

fn assert_shared_sets_agree(backend: &str, sets: &[&str]) {
    for set in sets {
        assert_same_as_the_cpu(
            &Desk::with_shared(&format!("data/{set}")),
            backend,
            if *set == "pp" { "--artefacts" } else { "" },
        );
    }
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_gives_the_cpus_bits_in_every_mode() {
    assert_simulated_frames_agree("opencl");
    assert_many_inputs_agree("opencl");
}

#[test]
#[ignore = "needs PoCL and the shared data"]
fn opencl_gives_the_cpus_bits_on_the_shared_data() {
    assert_shared_sets_agree("opencl", &["pp", "pbpb"]);
    for (set, mode) in [
        ("data/pp-misaligned", "sync-misaligned"),
        ("data/cosmics", "cosmics"),
        ("public/o2sim-pions", "async"),
    ] {
        assert_same_as_the_cpu(&Desk::with_shared(set), "opencl", &format!("--mode {mode}"));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU and the shared data"]
fn cuda_gives_the_cpus_bits_on_gpu() {
    assert_simulated_frames_agree("cuda");
    assert_many_inputs_agree("cuda");
    assert_shared_sets_agree("cuda", &["pp", "pbpb-frame"]);
}

#[test]
#[ignore = "needs an AMD GPU and the shared data"]
fn hip_gives_the_cpus_bits_on_gpu() {
    assert_simulated_frames_agree("hip");
    assert_many_inputs_agree("hip");
    assert_shared_sets_agree("hip", &["pp", "pbpb-frame"]);
}

#[test]
fn a_library_that_is_not_where_its_variable_says_is_named() {
    let desk = Desk::new();
    desk.write("broken/libcuda.so.1", "no library");
    let mut command = desk.command("devices");
    command.env("ITSTRACK_HIP", desk.path("nowhere")).env("ITSTRACK_CUDA", desk.path("broken"));
    let Run { stdout, .. } = command.output().unwrap().into();
    assert!(stdout.contains("ITSTRACK_HIP is ") && stdout.contains("no libamdhip64 there"), "{stdout}");
    assert!(stdout.contains("broken/libcuda.so.1: "), "{stdout}");
}
