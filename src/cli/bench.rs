//! `itstrack bench`.

use super::options::{InputOptions, TrackerOptions};
use super::{Outcome, console, summary};
use crate::base::error::Result;
use crate::output::run;
use crate::{Backend, Clusters, Tracker};
use itstrack_core::data::{StageCost, StageCosts};
use serde_json::json;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// About how long each of the two measurements runs, unless the frames are counted out.
const BUDGET: Duration = Duration::from_secs(2);
/// Frames in flight together finish unevenly, so the rate is taken over runs of this many.
const RUN_FRAMES: usize = 12;
/// The frames in which those in flight on a GPU get their buffers and graphs.
const GPU_WARM_UP: usize = 16;

#[derive(clap::Args)]
pub struct Bench {
    /// A cluster file, or a folder with clusters.parquet
    #[arg(value_name = "INPUT")]
    path: PathBuf,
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

fn milliseconds(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    values.collect::<crate::evaluate::Sample>().median().unwrap_or_default()
}

impl Bench {
    pub fn run(self) -> Result<Outcome> {
        let mut tracker = self.tracker.open()?;
        // The CPU's time must not pass for the GPU's.
        tracker.fallback = None;
        let clusters = Clusters::read(&self.path, &self.input.read_options()?)?;
        let mut fills = Vec::new();
        let mut fill = || {
            let start = Instant::now();
            tracker.load(&clusters).inspect(|_| fills.push(milliseconds(start.elapsed())))
        };
        fill()?;
        fill()?;
        let frame = fill()?;
        drop(clusters);

        // The first frame sizes the buffers; the second shows how many there is time for.
        let warm_up = tracker.reconstruct(&frame)?;
        summary::tell_warnings(&warm_up, &tracker.warnings);
        let (tracks, vertices) = (warm_up.tracks().len(), warm_up.vertices().len());
        drop(warm_up);
        if self.tracker.is_profiled() {
            super::kernels::tell_profile(&tracker.reconstruct(&frame)?);
        }
        let mut alone = || tracker.reconstruct(&frame).map(|result| (result.elapsed, result.output.costs));
        let mut singles = vec![alone()?];
        let count = self
            .frames
            .map_or((BUDGET.div_duration_f64(singles[0].0) as usize).clamp(3, 400), |count| count as usize);
        while singles.len() < count {
            singles.push(alone()?);
        }
        let latency = median(singles.iter().map(|(time, _)| milliseconds(*time)));
        let costs: StageCosts = std::array::from_fn(|stage| StageCost {
            milliseconds: median(singles.iter().map(|(_, costs)| costs[stage].milliseconds)),
            bytes: singles[0].1[stage].bytes,
        });

        // The clock starts when a frame is out, since until then the pipeline is filling.
        let warm_up = if tracker.device().backend == Backend::Cpu { 0 } else { GPU_WARM_UP };
        let mut finished = Vec::new();
        let finish = |tracker: &mut Tracker, _| tracker.reconstruct_quietly(&frame).map(|_| Instant::now());
        tracker.stream(0..=warm_up + count, finish, |time| finished.push(time))?;
        let mut finished = finished.into_iter().collect::<Result<Vec<_>>>()?;
        finished.sort();
        finished.drain(..warm_up);
        let run = RUN_FRAMES.min(count);
        let per_frame =
            median(finished.windows(run + 1).map(|times| milliseconds(times[run] - times[0]) / run as f64));
        let fill = median(fills.into_iter());

        if self.json {
            console::answer(json!({
                "ms_per_frame": per_frame,
                "latency_ms": latency,
                "fill_ms": fill,
                "frames": count,
                "clusters": frame.cluster_count(),
                "vertices": vertices,
                "tracks": tracks,
                "mode": tracker.settings().mode,
                "backend": tracker.device().backend,
                "device": tracker.device(),
                "stages": run::stages(&costs),
            }))?;
        } else {
            let [clusters, vertices, tracks] =
                [frame.cluster_count(), vertices, tracks].map(console::grouped);
            console::answer(format_args!(
                "{}\n\n{clusters} clusters gave {vertices} vertices and {tracks} tracks; medians of {count} frames:\n\
                 {per_frame:10.3} ms per frame, sustained\n{latency:10.3} ms for one frame alone\n\
                 {fill:10.3} ms to fill a time frame from ordinary arrays, which is in neither",
                summary::stage_table(&costs)
            ))?;
        }
        Ok(Outcome::Success)
    }
}
