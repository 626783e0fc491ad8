//! The beam stage.

use crate::batch::Job;
use crate::index::Index;
use crate::lines::find_lines;
use itstrack_core::beam::{
    BEAM_BINS, BEAM_ITERATIONS, BEAM_RANGE, BEAM_STEPS, beam_at, beam_bin, beam_share, beam_sums, solve_beam,
};
use itstrack_core::frame::Stage;
use itstrack_core::lines::Line;
use itstrack_core::setup::NONE;
use itstrack_core::vertices::{add_sums, no_sums};
use rayon::prelude::*;
use std::cmp::Reverse;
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
    job.meter.time(Stage::Beam, || {
        let mut histogram = vec![0; BEAM_BINS as usize];
        for &line in &lines {
            for bin in (0..BEAM_STEPS).map(|step| beam_bin(line, step)).filter(|&bin| bin != NONE) {
                histogram[bin as usize] += 1;
            }
        }
        let highest = (0..BEAM_BINS).max_by_key(|&bin| (histogram[bin as usize], Reverse(bin)));
        let mut beam = beam_at(highest.unwrap_or(0));
        for _ in 0..BEAM_ITERATIONS {
            beam = solve_beam(
                beam,
                lines.iter().fold(no_sums(), |sums, &line| add_sums(sums, beam_sums(line, beam))),
            );
        }
        ([beam.x, beam.y], u64::from(beam.lines))
    })
}
