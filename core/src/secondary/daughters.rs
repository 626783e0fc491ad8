//! Daughters: the tracks that come from no vertex, and what the search for pairs needs of them.

use crate::config::Seeding;
use crate::data::{HitList, NONE, Track, Vertex, radius_of};
use crate::finding::has_borrowed;
use crate::index::{EventView, shell_of};
use crate::math::{Direction, abs, direction_of, innermost, ln, max, sqrt, square};
use crate::propagation::{Path, advance, offset_of, tail_penalty, turn_to_point, unit_curvature};
use crate::secondary::{CHARGED_PION_MASS, PROTON_MASS, log_spectrum};
use crate::vertexing::centred_vertex;
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// A track that starts on the innermost layer is no daughter if it meets a vertex with a χ² under this.
const PRIMARY_CHI2: f32 = 6.0;
/// The share of primaries that have no cluster on the innermost layer.
const LATE_PRIMARIES: f32 = 0.03;
/// The secondaries that start on one layer, for each primary and each factor e of their distance from the vertex.
const SECONDARIES_PER_LOG: f32 = 0.03;
/// Their distances spread evenly in the logarithm, down to this share of the radius at which they start.
const LEAST_RELATIVE_MISS: f32 = 0.03;
/// The mean transverse momentum of all tracks that may be daughters (GeV/c).
const DAUGHTER_PT: f32 = 0.4;

/// What a track adds to the V0 that it may be a daughter of. None of it depends on where they meet.
///
/// The field turns two opposite charges by opposite momenta, so the sum of their canonical momenta is the V0's
/// momentum, and likewise for their angular momenta about the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Momenta {
    /// Its canonical angular momentum (cm GeV/c).
    pub angular: f32,
    /// The variance of that, for a pion.
    pub angular_variance: f32,
    /// Its canonical momentum (GeV/c).
    pub x: f32,
    /// The same in y.
    pub y: f32,
    /// Its momentum along the beam.
    pub z: f32,
    /// Its energy as an electron (GeV).
    pub electron_energy: f32,
    /// Its energy as a pion.
    pub pion_energy: f32,
    /// Its energy as a proton.
    pub proton_energy: f32,
}

/// A track, as the search for V0s sees it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Daughter {
    /// Its readout frame.
    pub rof: u32,
    /// The sign of its charge; 0 if it is no daughter.
    pub charge: i32,
    /// What it adds to a V0.
    pub momenta: Momenta,
    /// Its helix, at the closest approach to the beam line.
    pub path: Path,
    /// The variance across that (cm²).
    pub variance_y: f32,
    /// The variance in z (cm²).
    pub variance_z: f32,
    /// Its first two clusters.
    pub first_clusters: [u32; 2],
    /// How many of those it has borrowed.
    pub borrows: u32,
    /// The radius of its first cluster (cm).
    pub first_radius: f32,
    /// If it was born within this radius, it has left no cluster on two layers in a row (cm).
    pub least_radius: f32,
    /// The logarithm of the density of tracks like it, true or not: in invariant momentum, and in where they pass (cm).
    pub log_density: f32,
}

/// A vertex of the result, relative to the beam line.
#[inline(always)]
pub fn final_vertex(view: EventView, index: u32) -> Vertex {
    centred_vertex(view.vertices[index as usize], view.beam_x, view.beam_y)
}

/// Whether a `track` that `seeding` has found with this score stands even if it is no V0's daughter.
#[inline(always)]
pub fn stands_alone(seeding: Seeding, score: f32, track: Daughter, has_vertex: bool) -> bool {
    (score >= seeding.min_score + seeding.lone_margin && track.borrows == 0) || has_vertex
}

/// The track of `hits`, which was found with this score. The view has the vertices of the result, and
/// `vertex_starts` says where those of each readout frame start.
#[inline]
pub fn daughter_of(
    view: EventView,
    vertex_starts: &[u32],
    track: Track,
    hits: HitList,
    score: f32,
) -> Daughter {
    let inner = track.inner;
    let direction: Direction = direction_of(inner.alpha);
    let pt = 1.0 / max(abs(inner.q_over_pt), 1e-3);
    let sign: f32 = if inner.q_over_pt < 0.0 { -1.0 } else { 1.0 };
    let path = Path {
        x: inner.x * direction.cos - inner.y * direction.sin - view.beam_x,
        y: inner.x * direction.sin + inner.y * direction.cos - view.beam_y,
        z: inner.z,
        direction,
        tan_lambda: inner.tan_lambda,
        curvature: sign * unit_curvature(view.setup) / pt,
    };
    let first_radius = radius_of(view.clusters[hits.clusters[0] as usize]);
    let first = innermost(hits.layers);
    let starts_late = first > 0;

    let reach = view.reach[track.rof as usize];
    let mut least_chi2: f32 = 1e30;
    let mut primaries: f32 = 0.0;
    let mut secondaries: f32 = 0.0;
    let mut nearest = NONE;
    for index in vertex_starts[reach.first as usize]..vertex_starts[reach.end as usize] {
        let vertex = final_vertex(view, index);
        let miss =
            offset_of(advance(path, turn_to_point(path, vertex.x, vertex.y)), vertex.x, vertex.y, vertex.z);
        let variance_y = inner.covariance[0] + 0.5 * (vertex.covariance[0] + vertex.covariance[2]);
        let variance_z = inner.covariance[2] + vertex.covariance[5];
        let chi2 = square(miss.across) / variance_y + square(miss.z) / variance_z;
        let distance = square(miss.across) + square(miss.z) + square(LEAST_RELATIVE_MISS * first_radius);
        primaries += vertex.contributors as f32 / (sqrt(variance_y * variance_z) * tail_penalty(chi2));
        secondaries += vertex.contributors as f32 * SECONDARIES_PER_LOG / distance;
        if chi2 < least_chi2 {
            least_chi2 = chi2;
            nearest = index;
        }
    }
    let density =
        (if starts_late { LATE_PRIMARIES * primaries } else { primaries } + secondaries) / (4.0 * PI);
    // This is close to ln(1 + exp(-score)): coincidences add to the true tracks.
    let coincidences = 0.5 * (sqrt(square(score) + 2.0) - score);

    let k = path.curvature;
    let angular =
        pt * (path.x * direction.sin - path.y * direction.cos - 0.5 * k * (square(path.x) + square(path.y)));
    let squared = square(pt) * (1.0 + square(path.tan_lambda));
    let is_daughter = nearest != NONE && (starts_late || least_chi2 > PRIMARY_CHI2);
    Daughter {
        rof: track.rof,
        charge: if !is_daughter {
            0
        } else if sign < 0.0 {
            -1
        } else {
            1
        },
        momenta: Momenta {
            angular,
            angular_variance: square(pt)
                * (inner.covariance[0]
                    + square(view.setup.beam_width)
                    + square(angular) * inner.covariance[14]),
            x: pt * (direction.cos + k * path.y),
            y: pt * (direction.sin - k * path.x),
            z: pt * path.tan_lambda,
            electron_energy: sqrt(squared),
            pion_energy: sqrt(squared + square(CHARGED_PION_MASS)),
            proton_energy: sqrt(squared + square(PROTON_MASS)),
        },
        path,
        variance_y: inner.covariance[0],
        variance_z: inner.covariance[2],
        first_clusters: [hits.clusters[0], hits.clusters[1]],
        borrows: has_borrowed(view.clusters[hits.clusters[0] as usize], track.pass) as u32
            + has_borrowed(view.clusters[hits.clusters[1] as usize], track.pass) as u32,
        first_radius,
        least_radius: if first < 2 { 0.0 } else { shell_of(view, first - 2).inner },
        log_density: ln(density) + coincidences + log_spectrum(pt, DAUGHTER_PT),
    }
}
