//! The rounds that a frame takes. Nearly always there is one; more follow from what only the whole frame shows.

use super::{Tracker, beam, twins};
use crate::backend::Output;
use crate::base::error::{Error, Result};
use crate::result::artefacts::Recorder;
use itstrack_core::frame::{Cut, Frame};
use itstrack_core::plan::{Plan, Vertexing};
use itstrack_core::work::BEAM_STEP;

impl Tracker {
    /// The frame's result, with all its cuts, and what each stage made if that is `recorded`.
    pub(super) fn run(
        &mut self,
        plan: &Plan,
        frame: Frame,
        recorded: bool,
    ) -> Result<(Output, Option<Recorder>)> {
        let (mut plan, mut cuts) = (plan.clone(), Vec::new());
        let mut output = self.run_within_work_limit(&plan, frame, &mut cuts)?;
        let mut beam_lines = output.summary.beam_lines;
        // With an inner layer dead there are no lines, but there may be tracks.
        let lacks_beam = plan.beam.is_none() && beam_lines == 0 && plan.vertexing != Vertexing::Off;
        if let Some(beam) = lacks_beam.then(|| beam::of_tracks(&output)).flatten() {
            (plan.beam, beam_lines) = (Some([beam.x, beam.y]), beam.lines.into());
            cuts.retain(|cut| cut.step == BEAM_STEP);
            drop(output);
            output = self.run_within_work_limit(&plan, frame, &mut cuts)?;
        }
        // Only now, so that nothing is recorded of a round that does not stand.
        let recorder = recorded.then(|| Recorder::new(&cuts));
        if let Some(recorder) = &recorder {
            drop(output);
            output =
                self.engine.reconstruct(&plan, Frame { cuts: &cuts, witness: Some(recorder), ..frame })?;
        }
        (output.summary.beam_lines, output.cuts) = (beam_lines, cuts);
        if plan.delta_rof > 0 {
            twins::join(&plan, frame, &mut output);
        }
        Ok((output, recorder))
    }

    /// Adds to `cuts` until no readout frame passes the work limit.
    fn run_within_work_limit(&mut self, plan: &Plan, frame: Frame, cuts: &mut Vec<Cut>) -> Result<Output> {
        loop {
            let frame = Frame { cuts, ..frame };
            let output = self.engine.reconstruct(plan, frame)?;
            if output.cuts.is_empty() {
                return Ok(output);
            }
            if output.cuts.iter().any(|cut| cut.step >= frame.stop_of(cut.rof)) {
                return Err(Error::Backend(format!(
                    "{} works on a readout frame that was cut short",
                    self.device()
                )));
            }
            cuts.extend(output.cuts);
            cuts.sort_unstable();
            cuts.dedup_by_key(|cut| cut.rof);
        }
    }
}
