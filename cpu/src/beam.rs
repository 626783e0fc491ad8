//! The beam stage.

use crate::batch::Job;
use crate::index::Index;
use crate::lines::find_lines;
use itstrack_core::beam::{BEAM_RANGE, beam_share};
use itstrack_core::beam_fit::fit_beam;
use itstrack_core::frame::Stage;
use itstrack_core::lines::Line;
use rayon::prelude::*;
use std::ops::Range;

/// The beam position, and the number of lines that it rests on. The job's own beam is the axis.
pub fn estimate(job: Job, batches: &[Range<usize>]) -> ([f32; 2], u64) {
    let share = beam_share(job.frame.rof_numbers.len() as u32);
    let lines_in = |rofs: &Range<usize>| {
        let index = job.meter.time(Stage::Beam, || Index::new(job, rofs.clone()));
        find_lines(job, Stage::Beam, index.scene(job, &[]), share, BEAM_RANGE)
    };
    let lines: Vec<Line> = batches.par_iter().flat_map_iter(lines_in).collect();
    job.meter.holds(Stage::Beam, &lines);
    let beam = job.meter.time(Stage::Beam, || fit_beam(&lines));
    ([beam.x, beam.y], u64::from(beam.lines))
}
