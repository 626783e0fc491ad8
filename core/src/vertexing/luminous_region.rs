//! The size of the luminous region, from the finished tracks of a time frame. This runs on the host.
//!
//! Sizes only ever double, so that frames of one run share a few plans, and with them their compiled kernels.

use crate::config::Setup;
use crate::data::Track;
use crate::math::{abs, square};
use crate::vertexing::{BEAM_RANGE, Line, fit_beam, line_of_track, miss_across};

/// Every frame pays for a look at so many tracks; only one that they make suspect pays for the larger sample.
const FIRST_SAMPLE: usize = 64;
const SAMPLE: usize = 400;
/// Each of that sample is paired with so many tracks of its readout frame.
const PARTNERS: usize = 24;
/// Fewer tracks tell nothing.
const MIN_TRACKS: usize = 16;
/// The median of χ² for one degree of freedom.
const MEDIAN_CHI2: f32 = 0.455;
/// A region is too short if over this share of the tracks start beyond `NEAR_THE_END` of its half length.
const MAX_SHARE_AT_THE_ENDS: f32 = 0.15;
const NEAR_THE_END: f32 = 0.9;

fn sample_of(tracks: &[Track], size: usize) -> impl Iterator<Item = &Track> + Clone {
    tracks.iter().step_by(1 + tracks.len() / size)
}

/// The lines of those among a sample that start on the two innermost layers.
fn precise_lines(setup: Setup, tracks: &[Track], size: usize) -> impl Iterator<Item = Line> + Clone {
    let precise = sample_of(tracks, size).filter(|track| track.hits.layers & 0b11 != 0 && track.ndf > 2);
    precise.map(move |track| line_of_track(setup, *track))
}

/// Whether there are enough `flags`, and over this share of them are set.
fn exceeds(flags: impl Iterator<Item = bool>, share: f32) -> bool {
    let (all, set) = flags.fold((0, 0), |(all, set), flag| (all + 1, set + usize::from(flag)));
    all >= MIN_TRACKS && set as f32 > share * all as f32
}

/// The width of a luminous region that is over twice as wide as `setup` has it. A tilt counts as width.
pub fn wider_region(setup: Setup, tracks: &[Track]) -> Option<f32> {
    // Errors count twice, for their tails and for the secondaries.
    let misses_by_more = |size: usize, [x, y]: [f32; 2], width: f32| {
        let misses = |line: Line| {
            square(miss_across(line, x, y)) > MEDIAN_CHI2 * (2.0 * line.variance_dca + square(width))
        };
        exceeds(precise_lines(setup, tracks, size).map(misses), 0.5)
    };
    // No vertex is fitted with a width under a micrometre.
    let least = 2.0 * setup.beam_width.max(1e-4);
    if !misses_by_more(FIRST_SAMPLE, [0.0; 2], least) {
        return None;
    }
    // A beam that was given in the wrong place is not wide.
    let beam = fit_beam(precise_lines(setup, tracks, SAMPLE));
    let centre = [beam.x, beam.y];
    let widths = core::iter::successors(Some(least), |width| Some(2.0 * width));
    let too_narrow = widths.take_while(|&width| width < BEAM_RANGE && misses_by_more(SAMPLE, centre, width));
    too_narrow.last().map(|width| 2.0 * width).filter(|&width| miss_together(setup, tracks, centre, width))
}

/// Whether tracks that leave one place in z back to back pass on the same side of the beam. They do if their
/// collision lies off it, and do not if they are only measured worse than their errors say.
fn miss_together(setup: Setup, tracks: &[Track], [x, y]: [f32; 2], width: f32) -> bool {
    let (mut pairs, mut together) = (0.0, 0.0);
    for a in precise_lines(setup, tracks, SAMPLE) {
        let first_of = |rof: u32| tracks.partition_point(|track| track.rof < rof);
        for b in precise_lines(setup, &tracks[first_of(a.rof)..first_of(a.rof + 1)], PARTNERS) {
            let slopes = square(a.tan_lambda) + square(b.tan_lambda);
            let meet = square(a.z - b.z) < 9.0 * (a.variance_z + b.variance_z + slopes * square(width));
            if meet && a.direction.cos * b.direction.cos + a.direction.sin * b.direction.sin < -0.5 {
                pairs += 1.0;
                // The left of the one is the right of the other.
                together += f32::from(miss_across(a, x, y) * miss_across(b, x, y) < 0.0);
            }
        }
    }
    together > 0.55 * pairs + libm::sqrtf(pairs)
}

/// Twice the half length of a luminous region whose tracks crowd its ends, or lie beyond them.
pub fn longer_region(setup: Setup, tracks: &[Track]) -> Option<f32> {
    let length = setup.luminous_half_length;
    let are_far = |size| {
        let is_far = |track: &Track| abs(track.inner.z) > NEAR_THE_END * length;
        let from_beam = sample_of(tracks, size).filter(|track| abs(track.dca_xy) < BEAM_RANGE);
        exceeds(from_beam.map(is_far), MAX_SHARE_AT_THE_ENDS)
    };
    (are_far(FIRST_SAMPLE) && are_far(SAMPLE)).then_some(2.0 * length)
}
