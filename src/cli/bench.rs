//! `itstrack bench`.

use super::options::{InputOptions, TrackerOptions};
use super::{Outcome, console, summary};
use crate::base::error::Result;
use crate::output::run;
use crate::{Backend, Clusters, ReadOptions, TimeFrame, Tracker};
use itstrack_core::data::{StageCost, StageCosts};
use serde_json::json;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// About how long each of the two measurements runs, unless the frames are counted out.
const BUDGET: Duration = Duration::from_secs(2);
/// Frames in flight together finish unevenly, so the rate is taken over runs of at least this many.
const RUN_FRAMES: usize = 24;
/// The frames, and the turns through all inputs, in which those in flight on a GPU get their buffers and graphs.
const GPU_WARM_UP: usize = 40;
const GPU_WARM_UP_TURNS: usize = 8;

#[derive(clap::Args)]
pub struct Bench {
    /// A cluster file, or a folder with clusters.parquet; several are taken in turn
    #[arg(value_name = "INPUT", required = true)]
    paths: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// How many frames each of the two measurements takes [default: about two seconds' worth]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: Option<u32>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    tracker: TrackerOptions,
}

/// An input in the tracker's memory, and what has come of it.
struct Input {
    frame: TimeFrame,
    fill_ms: f64,
    vertices: usize,
    tracks: usize,
}

/// Frames in flight together.
struct Sustained {
    ms_per_frame: f64,
    /// From a frame's submission to its result.
    p99_ms: f64,
    replayed: f64,
}

fn milliseconds(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    values.collect::<crate::evaluate::Sample>().median().unwrap_or_default()
}

/// The least of `values` that 99% of them do not exceed.
fn percentile_99(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(99 * values.len()).div_ceil(100) - 1]
}

impl Input {
    /// Also reconstructs it once, which sizes the buffers.
    fn load(tracker: &mut Tracker, path: &Path, options: &ReadOptions) -> Result<Input> {
        let (clusters, mut fills) = (Clusters::read(path, options)?, Vec::new());
        let mut fill = || {
            let start = Instant::now();
            tracker.load(&clusters).inspect(|_| fills.push(milliseconds(start.elapsed())))
        };
        fill()?;
        fill()?;
        let frame = fill()?;
        drop(clusters);
        let result = tracker.reconstruct(&frame)?;
        summary::tell_warnings(&result, &tracker.warnings);
        let (vertices, tracks) = (result.vertices().len(), result.tracks().len());
        Ok(Input { frame, fill_ms: median(fills.into_iter()), vertices, tracks })
    }
}

impl Sustained {
    fn measure(tracker: &Tracker, inputs: &[Input], count: usize) -> Result<Sustained> {
        let is_cpu = tracker.device().backend == Backend::Cpu;
        let warm_up = if is_cpu { 0 } else { GPU_WARM_UP + GPU_WARM_UP_TURNS * inputs.len() };
        // The clock starts when a frame is out, since until then the pipeline is filling.
        let mut frames = inputs.iter().cycle().take(1 + warm_up + count);
        let submit = |input: &Input| {
            let (frame, submitted) = (input.frame.clone(), Instant::now());
            let finish = move |result: crate::Reconstruction, ()| {
                (Instant::now(), submitted.elapsed(), result.output.replayed)
            };
            tracker.submit_with(move || Ok((crate::FrameInput::from(&frame), ())), finish)
        };
        let mut in_flight: VecDeque<_> =
            frames.by_ref().take(tracker.frames_in_flight()).map(submit).collect();
        let mut done = Vec::new();
        while let Some(oldest) = in_flight.pop_front() {
            done.push(oldest.wait()?);
            in_flight.extend(frames.next().map(submit));
        }
        done.sort();
        let (done, run) = (&done[warm_up..], RUN_FRAMES.next_multiple_of(inputs.len()).min(count));
        Ok(Sustained {
            ms_per_frame: median(
                done.windows(run + 1).map(|own| milliseconds(own[run].0 - own[0].0) / run as f64),
            ),
            p99_ms: percentile_99(done[1..].iter().map(|&(_, time, _)| milliseconds(time))),
            replayed: done[1..].iter().filter(|&&(.., replayed)| replayed).count() as f64 / count as f64,
        })
    }
}

impl Bench {
    pub fn run(self) -> Result<Outcome> {
        let (mut tracker, options) = (self.tracker.open()?, self.input.read_options()?);
        // The CPU's time must not pass for the GPU's.
        tracker.fallback = None;
        let inputs: Vec<Input> =
            self.paths.iter().map(|path| Input::load(&mut tracker, path, &options)).collect::<Result<_>>()?;
        if self.tracker.is_profiled() {
            for input in &inputs {
                super::kernels::tell_profile(&tracker.reconstruct(&input.frame)?);
            }
        }

        let mut alone = |input: &Input| {
            tracker.reconstruct(&input.frame).map(|result| (result.elapsed, result.output.costs))
        };
        let mut singles = vec![alone(&inputs[0])?];
        let in_budget =
            (BUDGET.div_duration_f64(singles[0].0) as usize).clamp(3, 400).next_multiple_of(inputs.len());
        let count = self.frames.map_or(in_budget, |count| count as usize);
        for input in inputs.iter().cycle().take(count).skip(1) {
            singles.push(alone(input)?);
        }
        let latencies = || singles.iter().map(|(time, _)| milliseconds(*time));
        let (latency, latency_p99) = (median(latencies()), percentile_99(latencies()));
        let costs: StageCosts = std::array::from_fn(|stage| StageCost {
            milliseconds: median(singles.iter().map(|(_, costs)| costs[stage].milliseconds)),
            bytes: singles[0].1[stage].bytes,
        });
        let Sustained { ms_per_frame, p99_ms, replayed } = Sustained::measure(&tracker, &inputs, count)?;

        let fill = median(inputs.iter().map(|input| input.fill_ms));
        let mean = |count: fn(&Input) -> usize| inputs.iter().map(count).sum::<usize>() / inputs.len();
        let counts = [
            |input: &Input| input.frame.cluster_count(),
            |input: &Input| input.vertices,
            |input: &Input| input.tracks,
        ];
        let [clusters, vertices, tracks] = counts.map(mean);
        let in_flight = tracker.frames_in_flight();
        if self.json {
            console::answer(json!({
                "ms_per_frame": ms_per_frame,
                "p99_ms": p99_ms,
                "replayed": replayed,
                "in_flight": in_flight,
                "latency_ms": latency,
                "latency_p99_ms": latency_p99,
                "fill_ms": fill,
                "inputs": inputs.len(),
                "frames": count,
                "clusters": clusters,
                "vertices": vertices,
                "tracks": tracks,
                "mode": tracker.settings().mode,
                "backend": tracker.device().backend,
                "device": tracker.device(),
                "stages": run::stages(&costs),
            }))?;
        } else {
            let [clusters, vertices, tracks] = [clusters, vertices, tracks].map(console::grouped);
            let of_inputs = if inputs.len() > 1 {
                format!(" on average over {} inputs", inputs.len())
            } else {
                String::new()
            };
            console::answer(format_args!(
                "{}\n\n{clusters} clusters gave {vertices} vertices and {tracks} tracks{of_inputs}; medians of {count} frames:\n\
                 {ms_per_frame:10.3} ms per frame, sustained, with {in_flight} in flight and {:.0}% replayed as a graph\n\
                 {p99_ms:10.3} ms from submission to result there, at the 99th percentile\n\
                 {latency:10.3} ms for one frame alone, and {latency_p99:.3} at the 99th percentile\n\
                 {fill:10.3} ms to fill a time frame from ordinary arrays, which is in none of those",
                summary::stage_table(&costs),
                100.0 * replayed
            ))?;
        }
        Ok(Outcome::Success)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_99th_percentile_leaves_out_one_in_a_hundred() {
        assert_eq!(super::percentile_99((1..=200).rev().map(f64::from)), 198.0);
        assert_eq!(super::percentile_99([3.0, 1.0].into_iter()), 3.0);
    }
}
