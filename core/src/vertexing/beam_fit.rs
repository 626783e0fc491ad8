//! The loop of [`beam`](super::beam), for lines that are on the host.

use crate::config::Setup;
use crate::data::{NONE, Track};
use crate::vertexing::{
    BEAM_BINS, BEAM_ITERATIONS, BEAM_STEPS, Beam, Line, add_sums, beam_at, beam_bin, beam_sums,
    line_of_track, no_sums, solve_beam,
};
use core::cmp::Reverse;

/// So many tracks give the position to about 10 µm.
const SAMPLE_TRACKS: usize = 400;

/// Where most of `lines` cross, seen from the point that their distances are given from.
pub fn fit_beam(lines: impl Iterator<Item = Line> + Clone) -> Beam {
    let mut histogram = [0_u32; BEAM_BINS as usize];
    for line in lines.clone() {
        for bin in (0..BEAM_STEPS).map(|step| beam_bin(line, step)).filter(|&bin| bin != NONE) {
            histogram[bin as usize] += 1;
        }
    }
    let highest = (0..BEAM_BINS).max_by_key(|&bin| (histogram[bin as usize], Reverse(bin)));
    (0..BEAM_ITERATIONS).fold(beam_at(highest.unwrap_or(0)), |beam, _| {
        solve_beam(beam, lines.clone().fold(no_sums(), |sums, line| add_sums(sums, beam_sums(line, beam))))
    })
}

/// Where a sample of `tracks`, which were fitted around `beam`, puts the beam; `None` if too few agree.
pub fn beam_of_tracks(setup: Setup, tracks: &[Track], [x, y]: [f32; 2]) -> Option<Beam> {
    let sample = tracks.iter().step_by(1 + tracks.len() / SAMPLE_TRACKS);
    let offset = fit_beam(sample.map(|track| line_of_track(setup, *track)));
    (offset.lines > 0).then_some(Beam { x: x + offset.x, y: y + offset.y, ..offset })
}
