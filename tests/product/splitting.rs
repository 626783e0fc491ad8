//! `--max-memory`, from the command line.

use crate::support::Desk;

/// Takes the advice of a refusal, and finds the same tracks and artefacts as with no limit on the CPU.
fn assert_split_changes_nothing(backend: &str) {
    let desk = Desk::simulating("--rofs 16 --collisions 6");
    for (name, options) in [("apart", "--beam auto"), ("joined", "--set delta_rof=1")] {
        let reco = format!("reco frame --artefacts {options} --backend");
        desk.ok(&format!("{reco} cpu -o {name}"));
        let refusal = desk.run(&format!("{reco} {backend} -o split-{name} --max-memory 100k"));
        assert!(
            refusal.status == Some(1) && refusal.stderr.contains("max_memory is 0.1 MB"),
            "{}",
            refusal.stderr
        );
        assert!(!desk.path(&format!("split-{name}")).exists());
        let advice = refusal.stderr.split("; pass ").nth(1).unwrap().split(" or more").next().unwrap();
        desk.ok(&format!("{reco} {backend} -o split-{name} {advice}"));
        let compared = desk.ok(&format!("compare {name} split-{name}")).stdout;
        assert!(compared.contains("cells are identical"), "{compared}");
    }
}

#[test]
fn the_least_memory_changes_nothing_on_the_cpu() {
    assert_split_changes_nothing("cpu");
}

#[test]
#[ignore = "needs PoCL"]
fn the_least_memory_changes_nothing_on_opencl() {
    assert_split_changes_nothing("opencl");
}

#[test]
fn the_cpu_cuts_a_frame_with_late_hits_where_no_collision_spills() {
    let desk = Desk::simulating(
        "--system pbpb --rofs 48 --collisions 0.4 --multiplicity 3000 --operated time,pixels",
    );
    // As one batch, the clusters would need about 130 MB, and those of the pixels 90.
    let pixels = "frame/pixels.parquet --chips frame/chips.csv.gz --bz 0.5 --set rof_length_ns=14850";
    for (input, limit) in [("frame --set delta_rof=1 --beam auto", "80M"), (pixels, "60M")] {
        let reco = format!("reco {input} --backend cpu --overwrite");
        desk.ok(&format!("{reco} -o whole"));
        desk.ok(&format!("{reco} -o cut --max-memory {limit}"));
        desk.ok("compare whole cut");
        assert_eq!(desk.json("whole/run.json")["counts"], desk.json("cut/run.json")["counts"]);
        assert!(desk.sheet("cut/tracks")["spans_rofs"].contains(&1.0), "no collision spills");
    }
}

#[test]
fn sizes_are_read_as_people_and_o2_write_them() {
    let desk = Desk::new();
    for (option, line) in [
        ("--max-memory 128M", "max_memory = 128000000"),
        ("--max-memory 1.5gb", "max_memory = 1500000000"),
        ("--set max_memory=4GiB", "max_memory = 4294967296"),
        ("--configKeyValues ITSCATrackerParam.maxMemory=21474836480", "max_memory = 21474836480"),
        ("--configKeyValues ITSCATrackerParam.maxMemory=18446744073709551615", "# max_memory is unset"),
    ] {
        assert!(desk.ok(&format!("settings {option}")).stdout.contains(line), "{option}");
    }
    desk.fails("settings --max-memory lots", 2, &["`lots` is not a size"]);
    desk.fails("settings --set max_memory=-5", 2, &["max_memory"]);
    desk.fails("settings --set work_limit=0", 2, &["work_limit"]);
}

#[test]
fn without_the_flag_a_frame_too_large_for_the_address_space_is_refused_and_not_killed() {
    let desk = Desk::new();
    // Each combination of these is a perfect track, and so a candidate.
    let radii = [2.34, 3.15, 3.93, 19.6, 24.55, 34.39, 39.34];
    let copy = |nth: u32| radii.map(|radius| format!("{radius},0,0.5000{nth:02}\n")).concat();
    desk.write("copies.csv", format!("x,y,z\n{}", String::from_iter((0..16).map(copy))));
    let reco = "reco copies.csv -o out --backend cpu --threads 1 --bz 0.5 --beam 0,0";
    let script = format!("ulimit -v 320000; exec {} {reco}", env!("CARGO_BIN_EXE_itstrack"));
    let output =
        std::process::Command::new("sh").args(["-c", &script]).current_dir(desk.path("")).output().unwrap();
    let run = crate::support::Run::from(output);
    assert!(run.status == Some(1) && run.stderr.contains("which is more than is free"), "{}", run.stderr);
}
