//! Runs the probes on a device, and compares.

use crate::search::{self, Case, is_nan};
use crate::{Subject, probe::Probe};
use itstrack_hip_host::{Buffer, Device, Module, Stream};
use itstrack_hip_kernels::{Argument, DeviceArray, Tuning, prelude};
use std::collections::HashSet;

/// One kernel for all probes, since compilers take most of their time by the kernel.
const KERNEL: &str = "
ENTRY parity(u32 probe, u32 cases, u32 result_size, GLOBAL const u32* words, GLOBAL u32* results) {
    FOR_EACH_THREAD(i, cases) {
        run_probe(probe, words + words[i], results + i * result_size);
    }
}";

/// Inlined into every probe that leads to it, each function would be compiled many times over.
const APART: &str = "
#undef DEVICE
#ifdef ON_OPENCL
#define DEVICE static __attribute__((noinline))
#else
#define DEVICE static __device__ __attribute__((noinline))
#endif
";

/// The subject's header takes the place of the one in the prelude.
pub fn source(subject: &Subject, tuning: Tuning) -> String {
    let header = APART.to_owned() + subject.header;
    prelude(tuning).replace(itstrack_hip_kernels::CORE_HEADER, &header) + subject.kernel + KERNEL
}

/// A line for each probe whose result differs from Rust's when `device` runs `source`.
pub fn differences(device: &Device, subject: &Subject, source: &str) -> Vec<String> {
    let compiled = device.compile(source).unwrap_or_else(|error| panic!("{error}"));
    assert!(!compiled.log.contains("warning"), "{}", compiled.log);
    let module = Module::load(device, device.info().tuning, &compiled.code, ["parity"]).unwrap();
    let mut differences = Vec::new();
    for (number, probe) in subject.probes.iter().enumerate() {
        let cases = search::cases(probe, &mut HashSet::new());
        let results = run(&module, number as u32, &cases);
        let mut compared = cases.iter().zip(results.chunks(probe.result.len()));
        differences.extend(compared.find_map(|(case, found)| difference(probe, case, found)));
    }
    differences
}

fn run(module: &Module, probe: u32, cases: &[Case]) -> Vec<u32> {
    // Where each case starts, and then the cases, each aligned to 8 bytes.
    let mut words = vec![0; cases.len()];
    for (number, case) in cases.iter().enumerate() {
        words.resize(words.len().next_multiple_of(2), 0);
        words[number] = words.len() as u32;
        words.extend(&case.arguments);
    }
    let (count, result_size) = (cases.len() as u32, cases[0].result.len() as u32);
    let stream = Stream::new(module.device()).unwrap();
    let words = stream.buffer_from(&words).unwrap();
    let results = Buffer::<u32>::new(module.device(), (count * result_size) as usize).unwrap();
    let arguments = [
        Argument::value(&probe),
        Argument::value(&count),
        Argument::value(&result_size),
        Argument::Array(words.handle()),
        Argument::Array(results.handle()),
    ];
    module.launch(&stream, "parity", 2, &arguments).unwrap();
    stream.read(&results, results.capacity()).unwrap()
}

fn difference(probe: &Probe, case: &Case, found: &[u32]) -> Option<String> {
    let mut words = probe.result.iter().zip(case.result.iter().zip(found));
    let ((field, _), (expected, found)) =
        words.find(|&(&(_, kind), (&a, &b))| a != b && !(is_nan(kind, a) && is_nan(kind, b)))?;
    let arguments = &case.arguments[..probe.arguments.len()];
    Some(format!(
        "{}: {field} is {found:#010x}, and {expected:#010x} in Rust, for {arguments:x?}",
        probe.name
    ))
}
