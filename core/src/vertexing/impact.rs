//! A finished track's distance from a vertex. This runs on the host.

use crate::data::Vertex;
use crate::math::{sqrt, square};
use crate::vertexing::{Line, Sums, line_sums, miss_across, miss_in_z, usual_cuts};

/// A track's distance from a vertex at their closest approach across the beam, and the errors of both together (cm).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impact {
    /// Across the beam; positive if the track passes to the left.
    pub xy: f32,
    /// Along the beam; positive if the track passes at a larger z.
    pub z: f32,
    /// The standard deviation of `xy`.
    pub sigma_xy: f32,
    /// The standard deviation of `z`.
    pub sigma_z: f32,
}

/// What a track with this `line` adds to the fit of a vertex. Here and below, vertices are relative to the beam line.
#[inline(always)]
pub fn track_sums(line: Line, vertex: Vertex) -> Sums {
    line_sums(usual_cuts(), line, vertex)
}

/// The distance of a track, which has this `line` and these variances of y and z, from a vertex that was fitted
/// without it.
#[inline(always)]
pub fn impact_of(line: Line, [variance_y, variance_z]: [f32; 2], vertex: Vertex) -> Impact {
    let [xx, xy, yy, xz, yz, zz] = vertex.covariance;
    let variance_along = |x: f32, y: f32, z: f32| {
        square(x) * xx + square(y) * yy + square(z) * zz + 2.0 * (x * y * xy + x * z * xz + y * z * yz)
    };
    let (cos, sin, slope) = (line.direction.cos, line.direction.sin, line.tan_lambda);
    Impact {
        xy: miss_across(line, vertex.x, vertex.y),
        z: miss_in_z(line, vertex),
        sigma_xy: sqrt(variance_y + variance_along(sin, -cos, 0.0).max(0.0)),
        sigma_z: sqrt(variance_z + variance_along(slope * cos, slope * sin, -1.0).max(0.0)),
    }
}
