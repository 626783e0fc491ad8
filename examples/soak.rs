//! Reconstructs one frame many times, alone and then streamed. It fails unless each result has the CPU's bits,
//! and the memory of the host and of the device stays flat.
//!
//! `cargo run --release --example soak -- frame --frames 2000 --backend cuda`

use clap::Parser;
use itstrack::arrow_array::RecordBatch;
use itstrack::{Backend, Clusters, ReadOptions, Reconstruction, Settings, Tracker};
use itstrack_hip_host::{Api, Device};
use std::{error::Error, fs, path::PathBuf};

/// What allocators may hold back or not, by chance (MB).
const HOST_SLACK: f64 = 16.0;
const DEVICE_SLACK: f64 = 2.2;

#[derive(Parser)]
struct Arguments {
    /// A cluster file, or a folder with clusters.parquet
    input: PathBuf,
    /// How many alone, and how many streamed
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(40..))]
    frames: u32,
    #[arg(long, value_enum, default_value = "cuda")]
    backend: Backend,
    /// Settings, as KEY=VALUE pieces parted by `;`
    #[arg(long, default_value = "")]
    set: String,
}

/// Arrow compares these bit by bit.
fn tables(result: Reconstruction) -> [RecordBatch; 2] {
    [result.track_table(), result.vertex_table()]
}

/// What this process holds on the host, and what is taken on the device, if its driver tells (MB).
fn memory(device: Option<&Device>) -> Result<[f64; 2], Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    let kibibytes: f64 = resident.ok_or("the system does not tell the resident memory")?.trim().parse()?;
    let taken = match device {
        Some(device) => device.free_memory()?.map_or(0, |free| device.info().memory - free),
        None => 0,
    };
    Ok([kibibytes * 1024e-6, taken as f64 * 1e-6])
}

/// Compares the second tenth of the samples, when buffers have settled, with the last.
fn is_flat(name: &str, samples: &[[f64; 2]]) -> bool {
    let tenth = samples.len() / 10;
    let mut is_flat = true;
    for (side, (place, slack)) in [("host", HOST_SLACK), ("device", DEVICE_SLACK)].into_iter().enumerate() {
        let [early, late] = [tenth, samples.len() - tenth].map(|first| {
            let mut values: Vec<f64> = samples[first..][..tenth].iter().map(|sample| sample[side]).collect();
            values.sort_by(f64::total_cmp);
            values[tenth / 2]
        });
        if late > 0.0 {
            println!("{name}: {early:.1} MB on the {place} early on, and {late:.1} MB at the end");
        }
        is_flat &= late <= early + slack;
    }
    is_flat
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { input, frames, backend, set } = Arguments::parse();
    let mut settings = Settings::default();
    settings.set_all(&set)?;
    let clusters = Clusters::read(input, &ReadOptions::default())?;
    let reconstruct = |tracker: &mut Tracker| tracker.reconstruct(&tracker.load(&clusters)?).map(tables);
    let expected = reconstruct(&mut Tracker::new(settings.clone(), Backend::Cpu)?)?;
    let run = |tracker: &mut Tracker| reconstruct(tracker).map(|made| made == expected);

    let mut tracker = Tracker::new(settings, backend)?;
    println!("{} clusters on {}", clusters.len(), tracker.device());
    let api = Api::ALL.into_iter().find(|api| api.name() == tracker.device().backend.to_string());
    let device = api.map(|api| Device::open(api, 0)).transpose()?;
    let sampled = |is_same| (is_same, memory(device.as_ref()));

    let alone: Vec<_> = (0..frames).map(|_| sampled(run(&mut tracker))).collect();
    let mut streamed = Vec::new();
    tracker.stream(0..frames, |tracker, _| run(tracker), |is_same| streamed.push(sampled(is_same)))?;

    let mut has_passed = true;
    for (name, outcomes) in [("alone", alone), ("streamed", streamed)] {
        let (mut right, mut samples) = (0, Vec::new());
        for (is_same, memory) in outcomes {
            right += u32::from(is_same?);
            samples.push(memory?);
        }
        println!("{name}: {right} of {frames} frames have the CPU's bits");
        has_passed &= is_flat(name, &samples) && right == frames;
    }
    if has_passed { Ok(()) } else { Err("the bits differ, or the memory grows".into()) }
}
