//! The rounds that a frame takes. Nearly always there is one; more follow from what only the whole frame shows.

use super::{Tracker, luminous_region};
use crate::backend::kernels::KernelReport;
use crate::backend::{Backend, Output, dead_map};
use crate::base::error::{Error, Result};
use crate::geometry::detector::Detector;
use crate::result::artefacts::Recorder;
use itstrack_core::data::{Frame, Stage, Truncation};
use itstrack_core::index::{BEAM_STEP, dead_layers_of, is_timed};
use itstrack_core::observer::Observer;
use itstrack_core::plan::{Plan, Vertexing};
use itstrack_core::vertexing::beam_of_tracks;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// One frame's turns at the device.
pub(super) struct Rounds<'a> {
    tracker: &'a Tracker,
    /// For other frames, and for the compiler.
    pub waited: Duration,
    /// Of the last round.
    pub kernels: Option<KernelReport>,
}

impl<'a> Rounds<'a> {
    pub fn new(tracker: &'a Tracker) -> Rounds<'a> {
        Rounds { tracker, waited: Duration::ZERO, kernels: None }
    }

    /// The frame's result, with all its truncations, and what each stage made if that is `recorded`.
    /// `plan` is left with the luminous region that held in the end.
    pub fn run(
        &mut self,
        first_plan: &mut Plan,
        detector: &Detector,
        frame: Frame,
        recorded: bool,
    ) -> Result<(Output, Option<Recorder>)> {
        let (mut plan, mut truncations) = (first_plan.clone(), Vec::new());
        let is_unmapped =
            frame.dead_areas.is_empty() && plan.vertexing != Vertexing::Off && !detector.is_packed();
        let looks = is_unmapped && frame.readout.is_none();
        let look = || dead_map::of_clusters(&first_plan.layers, frame);
        let (noticed, mut noticed_meanwhile) = ((looks && !self.may_look_meanwhile()).then(look), None);
        let frame = Frame { dead_areas: noticed.as_deref().unwrap_or(frame.dead_areas), ..frame };
        plan.setup.dead_layers = dead_layers_of(frame.dead_areas);
        let mut output = if looks && noticed.is_none() {
            self.tracker.threads()?.in_place_scope(|scope| {
                scope.spawn(|_| noticed_meanwhile = Some(look()));
                self.run_within_work_limit(&plan, frame, &mut truncations)
            })?
        } else {
            self.run_within_work_limit(&plan, frame, &mut truncations)?
        };
        if let Some(map) = noticed.as_ref().or(noticed_meanwhile.as_ref()) {
            self.tracker.engines.had_no_dead_areas.store(map.is_empty(), Relaxed);
        }

        // Later rounds take the clusters that the first has made. Only those can show dead areas.
        let (clusters, clustering) = (output.clusters.clone(), output.costs[Stage::Clustering as usize]);
        let mut frame = clusters.as_ref().map_or(frame, |table| table.frame(frame));
        let noticed = (is_unmapped && clusters.is_some())
            .then(|| dead_map::of_clusters(&plan.layers, frame))
            .or(noticed_meanwhile);
        if let Some(map) = noticed.as_deref().filter(|map| !map.is_empty()) {
            (frame.dead_areas, plan.setup.dead_layers) = (map, dead_layers_of(map));
            truncations.clear();
            drop(output);
            output = self.run_within_work_limit(&plan, frame, &mut truncations)?;
        }
        let mut beam_lines = output.summary.beam_lines;
        // With an inner layer dead there are no lines, but there may be tracks.
        let lacks_beam = plan.beam.is_none() && beam_lines == 0 && plan.vertexing != Vertexing::Off;
        if let Some(beam) =
            lacks_beam.then(|| beam_of_tracks(plan.setup, &output.tracks, output.summary.beam)).flatten()
        {
            (plan.beam, beam_lines) = (Some([beam.x, beam.y]), beam.lines.into());
            truncations.retain(|truncation| truncation.step == BEAM_STEP);
            drop(output);
            output = self.run_within_work_limit(&plan, frame, &mut truncations)?;
        }
        // A region that is far too small hides most of the tracks that would tell its size, so this may repeat.
        // The tracks of a readout frame that is cut short are mostly coincidences, and must not decide for the rest.
        while truncations.is_empty()
            && let Some(setup) =
                luminous_region::enlarged(&self.tracker.settings, detector, &plan, &output.tracks)
        {
            (plan.setup, first_plan.setup) = (setup, setup);
            drop(output);
            output = self.run_within_work_limit(&plan, frame, &mut truncations)?;
            if plan.beam.is_none() {
                beam_lines = output.summary.beam_lines;
            }
        }
        // Only now, so that nothing is recorded of a round that does not stand.
        let recorder = recorded.then(|| Recorder::new(&truncations));
        if let Some(recorder) = &recorder {
            drop(output);
            output = self.on_device(&plan, Frame { truncations: &truncations, ..frame }, Some(recorder))?;
        }
        (output.summary.beam_lines, output.truncations) = (beam_lines, truncations);
        (output.clusters, output.costs[Stage::Clustering as usize]) = (clusters.clone(), clustering);
        if is_timed(plan.setup) {
            self.tracker.threads()?.install(|| output.merge_vertices(&plan, frame));
        }
        Ok((output, recorder))
    }

    /// Whether the device is to start before the host has looked for dead areas. It is redone if there are any.
    fn may_look_meanwhile(&self) -> bool {
        let Tracker { engines, workers, .. } = self.tracker;
        // Among other frames the wait costs nothing, and on the CPU the look takes a core either way.
        engines.device.backend != Backend::Cpu
            && workers.unfinished() <= 1
            && engines.had_no_dead_areas.load(Relaxed)
    }

    fn on_device(&mut self, plan: &Plan, frame: Frame, observer: Option<&dyn Observer>) -> Result<Output> {
        let (Tracker { engines, workers, .. }, start) = (self.tracker, Instant::now());
        // One frame may need all the memory that is allowed.
        let alone = plan.max_memory.is_some();
        engines.with_one(alone, |engine| {
            engine.prepare(plan)?;
            self.waited += start.elapsed();
            let output = engine.reconstruct(plan, frame, observer)?;
            self.kernels = engine.kernel_report(&output);
            if !alone && workers.unfinished() > 1 && output.truncations.is_empty() {
                engines.begin_stream(engine);
            }
            Ok(output)
        })
    }

    /// Adds to `truncations` until no readout frame passes the work limit.
    fn run_within_work_limit(
        &mut self,
        plan: &Plan,
        frame: Frame,
        truncations: &mut Vec<Truncation>,
    ) -> Result<Output> {
        loop {
            let frame = Frame { truncations, ..frame };
            let output = self.on_device(plan, frame, None)?;
            if output.truncations.is_empty() {
                return Ok(output);
            }
            if output.truncations.iter().any(|truncation| truncation.step >= frame.stop_of(truncation.rof)) {
                return Err(Error::Backend(format!(
                    "{} works on a readout frame that was cut short",
                    self.tracker.device()
                )));
            }
            truncations.extend(output.truncations);
            truncations.sort_unstable();
            truncations.dedup_by_key(|truncation| truncation.rof);
        }
    }
}
