//! The loop of [`beam`](crate::beam), for lines that are on the host.

use crate::beam::{BEAM_BINS, BEAM_ITERATIONS, BEAM_STEPS, Beam, beam_at, beam_bin, beam_sums, solve_beam};
use crate::lines::Line;
use crate::setup::NONE;
use crate::vertices::{add_sums, no_sums};
use core::cmp::Reverse;

/// Where most of `lines` cross, seen from the point that their distances are given from.
pub fn fit_beam(lines: &[Line]) -> Beam {
    let mut histogram = [0_u32; BEAM_BINS as usize];
    for &line in lines {
        for bin in (0..BEAM_STEPS).map(|step| beam_bin(line, step)).filter(|&bin| bin != NONE) {
            histogram[bin as usize] += 1;
        }
    }
    let highest = (0..BEAM_BINS).max_by_key(|&bin| (histogram[bin as usize], Reverse(bin)));
    (0..BEAM_ITERATIONS).fold(beam_at(highest.unwrap_or(0)), |beam, _| {
        solve_beam(beam, lines.iter().fold(no_sums(), |sums, &line| add_sums(sums, beam_sums(line, beam))))
    })
}
