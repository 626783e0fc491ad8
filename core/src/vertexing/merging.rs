//! One vertex for a collision whose clusters lie in several readout frames.
//!
//! A track is first filed under its earliest readout frame, and vertices are found in each alone. So a collision
//! with late hits may leave a vertex in each of two, and single tracks with none. This runs on finished results,
//! and is not translated for the kernels.

use crate::config::Setup;
use crate::data::{Frame, Track, Vertex};
use crate::math::square;
use crate::vertexing::{
    Line, Sums, VERTEX_ITERATIONS, centred_vertex, contributes, global_vertex, solve_vertex, usual_cuts,
};

/// Two vertices within this χ² in z may be one.
const MAX_CHI2: f32 = 16.0;

/// Which of `later`, each with its index, is the rest of the collision of vertex `early`. They lie in later
/// readout frames within reach. `spans_rofs` tells whether any track of `early` has a late hit.
pub fn rest_of_collision(
    early: Vertex,
    spans_rofs: bool,
    later: impl Iterator<Item = (usize, Vertex)>,
) -> Option<usize> {
    let chi2 = |late: Vertex| square(early.z - late.z) / (early.covariance[5] + late.covariance[5]);
    let near = later.filter(|&(_, late)| spans_rofs && chi2(late) < MAX_CHI2);
    near.min_by(|a, b| chi2(a.1).total_cmp(&chi2(b.1))).map(|(index, _)| index)
}

/// Whether a track with no vertex, which has this `line`, comes from `vertex` in another readout frame within reach.
/// Only a track with a late hit is asked, since one without shows no sign of having been parted from it.
pub fn comes_from(line: Line, vertex: Vertex, [x, y]: [f32; 2]) -> bool {
    contributes(usual_cuts(), line, centred_vertex(vertex, x, y))
}

/// The vertex of so many `tracks`, fitted from `start`. `sums_at` adds up their lines' sums at a vertex.
pub fn refit_vertex(
    setup: Setup,
    [x, y]: [f32; 2],
    start: Vertex,
    tracks: usize,
    sums_at: impl Fn(Vertex) -> Sums,
) -> Vertex {
    let iterate = |vertex, _| solve_vertex(setup, vertex, sums_at(vertex));
    let fitted = (0..VERTEX_ITERATIONS).fold(centred_vertex(start, x, y), iterate);
    Vertex { contributors: tracks as u32, ..global_vertex(fitted, x, y) }
}

/// A collision's readout frame, from how many of its clusters each has, in order. Hits come late and never early,
/// so it is the first that has more of them than wrong clusters would explain.
pub fn rof_of_collision(mut clusters: impl Iterator<Item = (u32, usize)> + Clone) -> Option<u32> {
    let most = clusters.clone().map(|(_, count)| count).max()?;
    clusters.find(|&(_, count)| 4 * count >= most).map(|(rof, _)| rof)
}

/// A track takes the readout frame of its vertex, unless none of its clusters is in that one or the next.
pub fn rof_of_track(frame: Frame, track: &Track, vertex: Vertex) -> u32 {
    let number = |rof: u32| frame.rof_numbers[rof as usize];
    let delay = |row: u32| number(frame.rof_holding(row)).checked_sub(number(vertex.rof));
    if track.hits.as_slice().iter().any(|&row| matches!(delay(row), Some(0 | 1))) {
        vertex.rof
    } else {
        track.rof
    }
}
