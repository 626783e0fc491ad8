//! Times our scan and segmented sort beside CUB's, on the same input. It needs an NVIDIA GPU and `nvcc`.

#[path = "../benches/workloads/mod.rs"]
mod workloads;

use bytemuck::cast_slice;
use itstrack_hip_host::{Api, Device};
use std::{error::Error, fs, process::Command};
use workloads::{Input, Primitive, Workloads};

const RUNS_PER_TRIAL: u64 = 20;
const TRIALS: usize = 11;

fn main() -> Result<(), Box<dyn Error>> {
    let (input, folder) = (Input::new(), tempfile::tempdir()?);
    let ours = Workloads::new(&Device::open(Api::Cuda, 0)?, &input)?;
    for primitive in [Primitive::Scan, Primitive::Sort] {
        let mut times =
            (0..TRIALS).map(|_| ours.time(primitive, RUNS_PER_TRIAL)).collect::<Result<Vec<_>, _>>()?;
        times.sort();
        println!(
            "{primitive:?}, ours: {:.1} µs",
            1e6 * times[TRIALS / 2].as_secs_f64() / RUNS_PER_TRIAL as f64
        );
    }

    let files: [(_, &[u8]); 4] = [
        ("time_cub.cu", include_bytes!("time_cub.cu")),
        ("values", cast_slice(&input.values)),
        ("keys", cast_slice(&input.keys)),
        ("starts", cast_slice(&input.starts)),
    ];
    files.into_iter().try_for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes))?;
    let status = Command::new("nvcc")
        .args(["-O3", "-arch=native", "--run", "time_cub.cu"])
        .args([format!("-DRUNS_PER_TRIAL={RUNS_PER_TRIAL}"), format!("-DTRIALS={TRIALS}")])
        .current_dir(&folder)
        .status()
        .map_err(|error| format!("nvcc did not start: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("nvcc ended with {status}").into()) }
}
