//! Every translated constant and function gives the bits of its Rust original.

mod device;
mod probe;
mod search;
mod trace;

use itstrack_hip_host::{Api, Compiler, Device, devices};
use probe::Probe;
use std::{collections::HashSet, env, process::Command};

/// A body of shared code, in both languages.
struct Subject {
    probes: &'static [Probe],
    /// The file and line of each of its blocks.
    block_places: &'static [&'static str],
    header: &'static str,
    /// Defines `run_probe`.
    kernel: &'static str,
}

macro_rules! subject {
    ($name:literal) => {{
        #[allow(warnings, clippy::all)]
        mod generated {
            include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
        }
        Subject {
            probes: generated::PROBES,
            block_places: generated::BLOCK_PLACES,
            header: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".h")),
            kernel: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".hip")),
        }
    }};
}

const CORE: Subject = subject!("shared");
const SAMPLER: Subject = subject!("sampler");

/// The places of the blocks that no case runs.
fn unreached(subject: &Subject) -> Vec<&'static str> {
    let mut reached = HashSet::new();
    for probe in subject.probes {
        search::cases(probe, &mut reached);
    }
    let places = subject.block_places.iter().enumerate();
    places.filter(|(block, _)| !reached.contains(block)).map(|(_, place)| *place).collect()
}

#[test]
fn the_cases_run_every_block_of_the_sampler() {
    assert_eq!(unreached(&SAMPLER), [""; 0]);
}

#[test]
fn the_cases_run_nine_in_ten_blocks_of_core() {
    let (unreached, blocks) = (unreached(&CORE), CORE.block_places.len());
    println!("{} of {blocks} blocks are not run: {unreached:#?}", unreached.len());
    assert!(unreached.len() * 10 <= blocks);
}

fn assert_same_bits(device: &Device, subject: &Subject) {
    let differences = device::differences(device, subject, &device::source(subject, device.info().tuning));
    assert!(differences.is_empty(), "on {}:\n{}", device.info().name, differences.join("\n"));
}

fn opencl() -> Device {
    Device::open(Api::OpenCl, 0).unwrap()
}

#[test]
#[ignore = "needs PoCL"]
fn core_gives_the_bits_of_rust_on_opencl() {
    assert_same_bits(&opencl(), &CORE);
}

#[test]
#[ignore = "needs PoCL"]
fn the_sampler_gives_the_bits_of_rust_on_opencl() {
    assert_same_bits(&opencl(), &SAMPLER);
}

#[test]
#[ignore = "needs PoCL"]
fn a_translation_that_is_off_by_one_bit_is_caught_by_name() {
    let device = opencl();
    let one_tenth = "0x1.99999ap-4f";
    let source = device::source(&SAMPLER, device.info().tuning).replacen(one_tenth, "0x1.99999cp-4f", 1);
    let differences = device::differences(&device, &SAMPLER, &source);
    assert!(
        matches!(&differences[..], [only] if only.starts_with("unfused_arithmetic: ")),
        "{differences:?}"
    );
}

#[test]
#[ignore = "needs a GPU"]
fn core_and_the_sampler_give_the_bits_of_rust_on_gpu() {
    let found = Api::ALL.into_iter().flat_map(|api| devices(api).unwrap_or_default());
    let gpus: Vec<_> = found.filter(|info| !info.is_cpu && info.unusable.is_none()).collect();
    assert!(!gpus.is_empty(), "there is no GPU");
    for gpu in gpus {
        println!("{} through {}", gpu.name, gpu.api);
        let device = Device::open(gpu.api, gpu.index).unwrap();
        assert_same_bits(&device, &CORE);
        assert_same_bits(&device, &SAMPLER);
    }
}

fn assert_no_warnings(api: Api, architecture: &str) {
    for subject in [CORE, SAMPLER] {
        let source = device::source(&subject, Compiler::tuning(architecture));
        let compiled = Compiler::get(api).unwrap().compile_with_log(&source, architecture);
        assert_eq!(compiled.unwrap_or_else(|error| panic!("{error}")).log, "");
    }
}

#[test]
#[ignore = "needs hiprtc"]
fn hiprtc_warns_of_nothing_in_the_translation() {
    // Debian's hiprtc and PoCL cannot share a process, so this test runs itself again, alone.
    const NAME: &str = "hiprtc_warns_of_nothing_in_the_translation";
    if env::args().any(|argument| argument == "--exact") {
        return assert_no_warnings(Api::Hip, "gfx906");
    }
    let alone = Command::new(env::current_exe().unwrap()).args([NAME, "--exact", "--ignored"]).output();
    let report = String::from_utf8(alone.unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_warns_of_nothing_in_the_translation() {
    assert_no_warnings(Api::Cuda, "sm_90");
}
