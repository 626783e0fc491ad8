//! Times the exclusive scan of ten million words on every device. `time_cub_scan.cu` does so for CUB's.

use itstrack_hip_host::{Api, Buffer, Device, Event, Module, Queue, Result, devices, primitives};
use itstrack_hip_kernels::Count;
use std::sync::Arc;

const ITEMS: u32 = 10_000_000;
const SCANS_PER_TRIAL: u32 = 20;
const TRIALS: usize = 11;

fn main() -> Result<()> {
    for info in Api::ALL.into_iter().filter_map(|api| devices(api).ok()).flatten() {
        let microseconds = median_microseconds(&Device::open(info.api, info.index)?)?;
        println!("{} on {}: {microseconds:.1} µs", info.api, info.name);
    }
    Ok(())
}

fn median_microseconds(device: &Device) -> Result<f64> {
    let queue = Queue::new(Arc::new(Module::new(device)?))?;
    let stream = queue.stream();
    let values: Vec<_> = (0..ITEMS).map(|i| i.wrapping_mul(2_654_435_761) >> 24).collect();
    let (input, output) = (stream.buffer_from(&values)?, Buffer::new(device, values.len() + 1)?);
    let scratch = Buffer::new(device, primitives::scan_scratch_len(&queue, ITEMS))?;
    let (start, end) = (Event::new(device)?, Event::new(device)?);
    let mut times = Vec::new();
    for _ in 0..TRIALS {
        stream.record(&start)?;
        for _ in 0..SCANS_PER_TRIAL {
            primitives::exclusive_scan(&queue, &scratch, &input, Count::Host(ITEMS), &output)?;
        }
        stream.record(&end)?;
        end.synchronise()?;
        times.push(1e3 * end.milliseconds_since(&start)? / f64::from(SCANS_PER_TRIAL));
    }
    times.sort_by(f64::total_cmp);
    Ok(times[TRIALS / 2])
}
