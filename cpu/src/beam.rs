//! The beam stage.

use crate::batch::Job;
use crate::index::Index;
use crate::lines::find_lines;
use crate::schedule::Schedule;
use itstrack_core::beam::{BEAM_RANGE, Beam, beam_share};
use itstrack_core::beam_fit::fit_beam;
use itstrack_core::frame::{Cut, Stage};
use itstrack_core::work::BEAM_STEP;

/// The beam position and the most work that a readout frame took for it, or those that pass the work limit.
/// The job's own beam is the axis.
pub fn estimate(job: Job, schedule: &Schedule) -> Result<(Beam, u64), Vec<Cut>> {
    let share = beam_share(job.frame.rof_numbers.len() as u32);
    let batches = schedule.work_through(|rofs, _| {
        let index = job.meter.time(Stage::Beam, || Index::new(job, rofs));
        (find_lines(job, &index, BEAM_STEP, share, BEAM_RANGE), index.cuts(BEAM_STEP), index.accounts.most())
    });
    let mut lines = Vec::with_capacity(batches.iter().map(|(lines, ..)| lines.len()).sum());
    let (mut cuts, mut most_work) = (Vec::new(), 0);
    for (own_lines, own_cuts, work) in batches {
        lines.extend(own_lines);
        cuts.extend(own_cuts);
        most_work = work.max(most_work);
    }
    job.meter.holds(Stage::Beam, &lines);
    if cuts.is_empty() {
        Ok((job.meter.time(Stage::Beam, || fit_beam(&lines)), most_work))
    } else {
        Err(cuts)
    }
}
