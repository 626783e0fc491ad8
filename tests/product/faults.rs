//! What users see when a GPU fails. `faulty_opencl.c` stands between the program and PoCL.

use crate::support::{Desk, Run};
use std::ops::RangeInclusive;
use std::process::Command;

const OUT_OF_RESOURCES: i32 = -5;
const NO_MEMORY: i32 = -4;
const FOR_GOOD: u64 = 1 << 40;

/// Small frames, with the CPU's results in `expected`, and two devices that can fail.
struct Bench {
    desk: Desk,
    names: Vec<String>,
}

/// The function, which of its calls, their status, and the device.
type Fault = (&'static str, RangeInclusive<u64>, i32, i32);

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

    fn run(&self, arguments: &str, (function, calls, status, device): Fault) -> Run {
        let mut command = self.desk.command(arguments);
        command.env("FAULT", format!("{function} {} {} {status} {device}", calls.start(), calls.end()));
        command.env("OPENCL_DYLIB_PATH", self.desk.path("faulty.so")).env("POCL_DEVICES", "pthread pthread");
        // A real GPU would be taken first.
        command.env("ITSTRACK_CUDA", "nowhere").env("ITSTRACK_HIP", "nowhere");
        let run = Run::from(command.output().unwrap());
        assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
        run
    }

    /// Reconstructs every frame. Each result must be the CPU's; gives the device that `run.json` names for it.
    #[track_caller]
    fn reco(&self, options: &str, fault: Fault, status: i32) -> (Vec<String>, String) {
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
    let (devices, told) = bench.reco("--backend opencl", ("clEnqueueNDRangeKernel", 2..=2, NO_MEMORY, 0), 1);
    assert_eq!(devices, ["none", "opencl 0", "opencl 0"]);
    assert_has(&told, &["error: in stage allocation, clEnqueueNDRangeKernel", "1 of 3 inputs failed"]);

    // Opening waits four times. Then the frame's wait fails, its three repeats and the three pings.
    let (devices, told) = bench.reco("--backend opencl", ("clFinish", 4..=10, OUT_OF_RESOURCES, 0), 1);
    assert_eq!(devices, ["none", "opencl 0", "opencl 0"], "a lost device is opened again");
    assert_has(
        &told,
        &["in stage wait, clFinish failed with CL_OUT_OF_RESOURCES (-5), and the device has stopped"],
    );

    let (devices, told) = bench.reco("--backend opencl", ("clFinish", 1..=1, OUT_OF_RESOURCES, 0), 1);
    assert_eq!(count(&devices, "none"), 3);
    assert_has(&told, &["error: in stage opening, clFinish failed"]);
}

#[test]
#[ignore = "needs PoCL"]
fn auto_redoes_a_frame_on_the_cpu_and_says_so() {
    let bench = Bench::new(6);
    let (devices, told) = bench.reco("", ("clEnqueueNDRangeKernel", 60..=60, OUT_OF_RESOURCES, 0), 0);
    assert_eq!((&*devices[0], count(&devices, "opencl 0")), ("cpu 0", 5));
    assert_has(&told, &["warning: opencl 0 (", "clEnqueueNDRangeKernel failed", "redone on the CPU"]);

    // Opening pins twice.
    let (devices, told) = bench.reco("--artefacts", ("clEnqueueMapBuffer", 3..=3, NO_MEMORY, 0), 0);
    assert_eq!((&*devices[0], count(&devices, "opencl 0")), ("cpu 0", 5));
    assert_has(&told, &["in stage loading, clEnqueueMapBuffer"]);

    // While frames are in flight together.
    let (devices, told) = bench.reco("", ("clFinish", 6..=FOR_GOOD, OUT_OF_RESOURCES, 0), 0);
    assert!(devices[0] == "opencl 0" && count(&devices, "cpu 0") >= 4, "{devices:?}\n{told}");
    assert_has(&told, &["the device has stopped answering; the frame was redone on the CPU"]);

    let timed = bench.run("bench frame0", ("clEnqueueNDRangeKernel", 60..=60, OUT_OF_RESOURCES, 0));
    assert_eq!(timed.status, Some(1), "the CPU's time is not given as the GPU's");
}

#[test]
#[ignore = "needs PoCL"]
fn a_stream_whose_twins_cannot_be_made_goes_on_alone() {
    // Opening pins twice, the frame five times and its result twice.
    let (devices, told) =
        Bench::new(3).reco("--backend opencl", ("clEnqueueMapBuffer", 10..=10, NO_MEMORY, 0), 0);
    assert_eq!(count(&devices, "opencl 0"), 3);
    assert_has(&told, &["frames go one at a time"]);
}
