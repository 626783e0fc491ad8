//! The beam position according to finished tracks.

use crate::backend::Output;
use itstrack_core::beam::Beam;
use itstrack_core::beam_fit::fit_beam;
use itstrack_core::lines::{Line, line_of_track};

/// So many tracks give the position to about 10 µm.
const SAMPLE_TRACKS: usize = 400;

/// Where a sample of the tracks puts the beam, in global coordinates; `None` if too few agree.
pub fn of_tracks(output: &Output) -> Option<Beam> {
    let sample = output.tracks.iter().step_by(1 + output.tracks.len() / SAMPLE_TRACKS);
    let lines: Vec<Line> = sample.map(|track| line_of_track(*track)).collect();
    let (offset, [x, y]) = (fit_beam(&lines), output.summary.beam);
    (offset.lines > 0).then_some(Beam { x: x + offset.x, y: y + offset.y, ..offset })
}
