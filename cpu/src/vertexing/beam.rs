//! The beam stage.

use crate::execution::job::Job;
use crate::execution::schedule::Schedule;
use crate::index::Index;
use crate::vertexing::lines::find_lines;
use itstrack_core::data::{Stage, Truncation};
use itstrack_core::index::BEAM_STEP;
use itstrack_core::vertexing::{BEAM_RANGE, Beam, beam_share, fit_beam};

/// The beam position and the most work that a readout frame took for it, or those that pass the work limit.
/// Unless the plan gives the position, the job's own beam is the axis.
pub fn find(job: Job, schedule: &Schedule) -> Result<(Beam, u64), Vec<Truncation>> {
    if let Some([x, y]) = job.plan.beam {
        return Ok((Beam { x, y, lines: 0 }, 0));
    }
    let share = beam_share(job.frame.rof_numbers.len() as u32);
    let batches = schedule.work_through(|rofs, _| {
        let mut index = Index::new(job, rofs, Stage::Beam);
        index.part_rofs(job, &[]);
        index.begin_search(job);
        (
            find_lines(job, &index, BEAM_STEP, share, BEAM_RANGE),
            index.truncations(BEAM_STEP),
            index.totals.most(),
        )
    });
    let mut lines = Vec::with_capacity(batches.iter().map(|(lines, ..)| lines.len()).sum());
    let (mut truncations, mut most_work) = (Vec::new(), 0);
    for (own_lines, own_truncations, work) in batches {
        lines.extend(own_lines);
        truncations.extend(own_truncations);
        most_work = work.max(most_work);
    }
    job.timer.holds(Stage::Beam, &lines);
    if truncations.is_empty() {
        Ok((job.timer.time(Stage::Beam, || fit_beam(lines.iter().copied())), most_work))
    } else {
        Err(truncations)
    }
}
