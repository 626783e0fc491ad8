//! What users see when a GPU fails. `faulty_opencl.c` stands between the program and PoCL.

use crate::support::{Desk, Run};
use std::process::Command;

/// A device, the launch of a kernel from which it fails, the function that does, how often, and its status.
const LAUNCH_FAILS: &str = "0 find_tracklets 1 clEnqueueNDRangeKernel 1 -4";
const OPENING_FAILS: &str = "0 probe_arithmetic 1 clFinish 1 -5";
const LOADING_FAILS: &str = "0 probe_arithmetic 1 clEnqueueMapBuffer 1 -4";
const TWINS_FAIL: &str = "0 find_tracklets 1 clEnqueueMapBuffer 1 -4";
/// For long enough to be taken for lost.
const CONTEXT_IS_LOST: &str = "0 find_tracklets 1 clFinish 10 -5";
const LOST_IN_THE_SECOND_FRAME: &str = "0 make_grids 2 clFinish 999999 -5";
const LOST_AT_ONCE: &str = "0 make_grids 1 clFinish 999999 -5";
const NO_FAULT: &str = "";

const VISIBLE_DEVICES: [&str; 3] = ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];

/// Small frames, with the CPU's results in `expected`, and two devices that can fail.
struct Bench {
    desk: Desk,
    names: Vec<String>,
}

impl Bench {
    fn new(frames: usize) -> Bench {
        let desk = Desk::new();
        desk.write("faulty.c", include_str!("faulty_opencl.c"));
        let mut compile = Command::new("cc");
        compile.args(["-shared", "-fPIC", "-o", "faulty.so", "faulty.c", "-l:libOpenCL.so.1", "-ldl"]);
        assert!(compile.current_dir(desk.path("")).status().unwrap().success());
        let names: Vec<_> = (0..frames).map(|seed| format!("frame{seed}")).collect();
        for (seed, name) in names.iter().enumerate() {
            desk.ok(&format!("simulate -o {name} --seed {seed} --rofs 3 --noise 20"));
        }
        desk.ok(&format!("reco {} -o expected --backend cpu", names.join(" ")));
        Bench { desk, names }
    }

    fn run(&self, arguments: &str, fault: &str) -> Run {
        self.run_with(arguments, &[("FAULT", fault)])
    }

    fn run_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Run {
        let mut command = self.desk.command(arguments);
        for variable in VISIBLE_DEVICES {
            command.env_remove(variable);
        }
        command.envs(variables.iter().copied());
        command.env("OPENCL_DYLIB_PATH", self.desk.path("faulty.so")).env("POCL_DEVICES", "pthread pthread");
        // A real GPU would be taken first.
        command.env("ITSTRACK_CUDA", "nowhere").env("ITSTRACK_HIP", "nowhere");
        let run = Run::from(command.output().unwrap());
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        run
    }

    /// Reconstructs every frame. Each result must be the CPU's; gives the device that `run.json` names for it.
    #[track_caller]
    fn reco(&self, options: &str, fault: &str, status: i32) -> (Vec<String>, String) {
        let _ = std::fs::remove_dir_all(self.desk.path("found"));
        let run = self.run(&format!("reco {} -o found {options}", self.names.join(" ")), fault);
        assert_eq!(run.status, Some(status), "{}", run.stderr);
        let device = |name: &String| {
            if !self.desk.path(&format!("found/{name}")).exists() {
                return "none".to_owned();
            }
            self.desk.ok(&format!("compare expected/{name} found/{name}"));
            let record = self.desk.json(&format!("found/{name}/run.json"));
            let is_cpu = record["backend"] == "cpu";
            assert_eq!(record["warnings"].to_string().contains("redone on the CPU"), is_cpu, "{record}");
            assert_eq!(record["kernels"].is_null(), is_cpu);
            format!("{} {}", record["device"]["backend"].as_str().unwrap(), record["device"]["number"])
        };
        (self.names.iter().map(device).collect(), run.stderr)
    }
}

fn count(devices: &[String], name: &str) -> usize {
    devices.iter().filter(|device| *device == name).count()
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(text.contains(word), "there is no `{word}` in:\n{text}"));
}

#[test]
#[ignore = "needs PoCL"]
fn a_fault_is_an_error_that_names_the_call_and_the_stage_and_later_frames_are_right() {
    let bench = Bench::new(3);
    let (devices, told) = bench.reco("--backend opencl", LAUNCH_FAILS, 1);
    assert_eq!(devices, ["none", "opencl 0", "opencl 0"]);
    let error =
        "error: in stage tracklets, clEnqueueNDRangeKernel failed with CL_MEM_OBJECT_ALLOCATION_FAILURE";
    assert_has(&told, &[error, "1 of 3 inputs failed"]);

    let (devices, told) = bench.reco("--backend opencl", CONTEXT_IS_LOST, 1);
    assert_eq!(devices, ["none", "opencl 0", "opencl 0"], "a lost device is opened again\n{told}");
    assert_has(
        &told,
        &["in stage wait, clFinish failed with CL_OUT_OF_RESOURCES (-5), and the device has stopped"],
    );

    let (devices, told) = bench.reco("--backend opencl", OPENING_FAILS, 1);
    assert_eq!(count(&devices, "none"), 3);
    assert_has(&told, &["error: in stage opening, clFinish failed"]);

    let (devices, told) = bench.reco("--backend opencl", TWINS_FAIL, 0);
    assert_eq!(count(&devices, "opencl 0"), 3);
    assert_has(&told, &["frames go one at a time"]);
}

#[test]
#[ignore = "needs PoCL"]
fn auto_redoes_a_frame_on_the_cpu_and_says_so() {
    let bench = Bench::new(5);
    let (devices, told) = bench.reco("--artefacts", LAUNCH_FAILS, 0);
    assert_eq!((&*devices[0], count(&devices, "opencl 0")), ("cpu 0", 4));
    assert_has(&told, &["warning: opencl 0 (", "clEnqueueNDRangeKernel failed", "redone on the CPU"]);

    let (devices, told) = bench.reco("", LOADING_FAILS, 0);
    assert_eq!((&*devices[0], count(&devices, "opencl 0")), ("cpu 0", 4));
    assert_has(&told, &["in stage loading, clEnqueueMapBuffer"]);

    let (devices, told) = bench.reco("", LOST_IN_THE_SECOND_FRAME, 0);
    assert_eq!((&*devices[0], count(&devices, "cpu 0")), ("opencl 0", 4), "{told}");
    assert_has(&told, &["the device has stopped answering; the frame was redone on the CPU"]);

    assert_eq!(bench.run("bench frame0", LAUNCH_FAILS).status, Some(1), "the CPU is not timed as the GPU");
}

#[test]
#[ignore = "needs PoCL"]
fn all_devices_share_the_inputs_and_one_that_fails_loses_none() {
    let bench = Bench::new(8);
    for options in ["--device all", "--device all --backend opencl"] {
        let (devices, _) = bench.reco(options, NO_FAULT, 0);
        let [first, second] = ["opencl 0", "opencl 1"].map(|name| count(&devices, name));
        assert!(first > 0 && second > 0 && first + second == 8, "{devices:?}");
    }
    std::fs::remove_dir_all(bench.desk.path("found/frame5")).unwrap();
    let again =
        bench.run(&format!("reco {} -o found --device all --resume", bench.names.join(" ")), NO_FAULT);
    assert_has(&again.stderr, &["7 of 8 inputs were done already"]);
    bench.desk.ok("compare expected/frame5 found/frame5");

    let (devices, told) = bench.reco("--device all --backend opencl", LOST_AT_ONCE, 0);
    assert_eq!(count(&devices, "opencl 1"), 8);
    assert_has(&told, &["goes to another device", "[8/8]"]);

    let (devices, _) = bench.reco("--device all", LOST_AT_ONCE, 0);
    assert!(count(&devices, "cpu 0") > 0 && count(&devices, "cpu 0") + count(&devices, "opencl 1") == 8);

    let (devices, told) = bench.reco("--device all --backend opencl", OPENING_FAILS, 0);
    assert_eq!(count(&devices, "opencl 1"), 8);
    assert_has(&told, &["warning: opencl 0 is passed over: in stage opening"]);

    assert_eq!(bench.run("reco frame0 -o one --device all --backend opencl", LOST_AT_ONCE).status, Some(0));
    bench.desk.ok("compare expected/frame0 one");
}

#[test]
fn all_devices_of_the_cpu_are_one_and_only_reco_takes_them() {
    let desk = Desk::with_frame();
    assert!(desk.tracks("frame --device all").rows() > 0);
    desk.fails("bench frame --device all", 2, &["only `reco`"]);
    desk.fails("reco frame -o other --device some", 2, &["or `all`"]);
}

#[test]
#[ignore = "needs PoCL"]
fn auto_takes_no_card_through_opencl_that_may_be_another_jobs() {
    let bench = Bench::new(1);
    for (variable, value) in VISIBLE_DEVICES.into_iter().zip(["1", "", "-1"]) {
        let run = |arguments: &str| bench.run_with(arguments, &[("FAULT", NO_FAULT), (variable, value)]);
        for (options, backend) in [("", "cpu"), ("--device all", "cpu"), ("--backend opencl", "opencl")] {
            let Run { stderr, status, .. } = run(&format!("reco frame0 -o found --overwrite {options}"));
            assert_eq!(status, Some(0), "{stderr}");
            assert_eq!(bench.desk.json("found/run.json")["backend"], backend, "{variable} {options}");
            assert_eq!(
                stderr.contains(&format!("passed over: {variable} is set")),
                backend == "cpu",
                "{stderr}"
            );
        }
        assert_eq!(run("reco frame0 -o other --device 1").status, Some(1));
    }
    let tested = bench.run_with("selftest", &[("FAULT", NO_FAULT), (VISIBLE_DEVICES[0], "")]).stdout;
    assert_has(&tested, &["not tested: opencl 0", "not tested: opencl 1", "passed"]);
}
