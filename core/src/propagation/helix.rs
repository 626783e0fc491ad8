//! The geometry of a helix. Paths always face away from the collision, and turn left if the curvature is positive.

use crate::data::Cluster;
use crate::math::{Direction, asin_over_x, clamp, hypot, max, min, rotate, sqrt, square};
use bytemuck::{Pod, Zeroable};

/// Points closer than this are taken to be this far apart, so that nothing is divided by zero (cm).
const LEAST_DISTANCE: f32 = 1e-3;

/// A point on a helix, and the helix.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Path {
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// The transverse direction.
    pub direction: Direction,
    /// pz / pT.
    pub tan_lambda: f32,
    /// Signed curvature (1/cm).
    pub curvature: f32,
}

/// A move along a helix, forward or back, through an angle θ.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Turn {
    /// cos θ.
    pub cos: f32,
    /// sin θ.
    pub sin: f32,
    /// sin θ / curvature: the distance gained along the old direction (cm).
    pub ahead: f32,
    /// (1 − cos θ) / curvature²: times the curvature, the distance gained to the left (cm²).
    pub bow: f32,
    /// The transverse arc length (cm).
    pub arc: f32,
}

/// Where a point lies from a path.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Offset {
    /// How far the path has to go to pass it (cm).
    pub along: f32,
    /// How far to the left it then lies (cm).
    pub across: f32,
    /// How far above (cm).
    pub z: f32,
}

/// The length (cm) of the arc over `chord`, on a circle of `curvature` (1/cm).
#[inline(always)]
pub fn arc_length(chord: f32, curvature: f32) -> f32 {
    chord * asin_over_x(0.5 * chord * curvature)
}

/// The transverse distance between two clusters (cm).
#[inline(always)]
pub fn chord_between(a: Cluster, b: Cluster) -> f32 {
    max(hypot(a.x - b.x, a.y - b.y), LEAST_DISTANCE)
}

/// Twice the signed area of a triangle: positive if the way through its corners turns left (cm²).
#[inline(always)]
pub fn turning_area(inner: Cluster, middle: Cluster, outer: Cluster) -> f32 {
    (middle.x - inner.x) * (outer.y - middle.y) - (middle.y - inner.y) * (outer.x - middle.x)
}

/// The curvature of the circle through three clusters (1/cm).
#[inline(always)]
pub fn curvature_through(inner: Cluster, middle: Cluster, outer: Cluster) -> f32 {
    let sides = chord_between(inner, middle) * chord_between(middle, outer) * chord_between(inner, outer);
    2.0 * turning_area(inner, middle, outer) / sides
}

/// The helix of `curvature` through two clusters, standing on `here`. `side` is 1 if that is the outer one, else -1.
#[inline(always)]
pub fn path_through(here: Cluster, other: Cluster, curvature: f32, side: f32) -> Path {
    let chord = chord_between(here, other);
    let scale = side / chord;
    let along_chord = Direction { cos: (here.x - other.x) * scale, sin: (here.y - other.y) * scale };
    let sin = clamp(0.5 * side * chord * curvature, -0.99, 0.99);
    Path {
        x: here.x,
        y: here.y,
        z: here.z,
        direction: rotate(along_chord, sqrt(1.0 - sin * sin), sin),
        tan_lambda: (here.z - other.z) * scale / asin_over_x(sin),
        curvature,
    }
}

/// The signed distance of a path's tangent from the beam line (cm).
#[inline(always)]
pub fn angular_arm(path: Path) -> f32 {
    path.x * path.direction.sin - path.y * path.direction.cos
}

/// What [`angular_arm`] is where the path crosses `radius`. It gets there only if that is less than the radius.
#[inline(always)]
pub fn arm_at_radius(path: Path, radius: f32) -> f32 {
    angular_arm(path) + 0.5 * path.curvature * (square(radius) - square(path.x) - square(path.y))
}

#[inline(always)]
fn make_turn(curvature: f32, ahead: f32, cos: f32) -> Turn {
    let sin = curvature * ahead;
    Turn { cos, sin, ahead, bow: ahead * ahead / max(1.0 + cos, 0.01), arc: ahead * asin_over_x(sin) }
}

/// The turn to where the path crosses `radius` on its way out, or comes nearest to that.
#[inline(always)]
pub fn turn_to_radius(path: Path, radius: f32) -> Turn {
    let k = path.curvature;
    let arm = arm_at_radius(path, radius);
    // The circle's centre times its curvature, along the path and to its left, here and there.
    let from_ahead = path.x * path.direction.cos + path.y * path.direction.sin;
    let from_left = 1.0 - k * angular_arm(path);
    let to_ahead = sqrt(max(square(radius) - square(arm), 0.0));
    let to_left = 1.0 - k * arm;
    let scale = 1.0 / max(square(k * from_ahead) + square(from_left), 1e-6);
    let ahead = (to_ahead * from_left - from_ahead * to_left) * scale;
    make_turn(k, ahead, (k * k * from_ahead * to_ahead + from_left * to_left) * scale)
}

/// The turn along a transverse `arc` (cm), of a quarter circle at most.
#[inline(always)]
pub fn turn_by_arc(curvature: f32, arc: f32) -> Turn {
    let u = min(square(curvature * arc), 2.5);
    let ahead =
        arc * (1.0 - u * (1.0 / 6.0 - u * (1.0 / 120.0 - u * (1.0 / 5040.0 - u * (1.0 / 362_880.0)))));
    let sag = 0.5 - u * (1.0 / 24.0 - u * (1.0 / 720.0 - u * (1.0 / 40320.0)));
    Turn { cos: 1.0 - u * sag, sin: curvature * ahead, ahead, bow: sag * arc * arc, arc }
}

/// The turn, of less than a quarter circle, to where the path passes closest to (x, y).
#[inline(always)]
pub fn turn_to_point(path: Path, x: f32, y: f32) -> Turn {
    let ahead = (x - path.x) * path.direction.cos + (y - path.y) * path.direction.sin;
    let left = (y - path.y) * path.direction.cos - (x - path.x) * path.direction.sin;
    let inward = 1.0 - path.curvature * left;
    let scale = 1.0 / max(hypot(path.curvature * ahead, inward), 1e-3);
    make_turn(path.curvature, ahead * scale, inward * scale)
}

/// The path after a turn.
#[inline(always)]
pub fn advance(path: Path, turn: Turn) -> Path {
    let left = path.curvature * turn.bow;
    Path {
        x: path.x + (turn.ahead * path.direction.cos - left * path.direction.sin),
        y: path.y + (turn.ahead * path.direction.sin + left * path.direction.cos),
        z: path.z + turn.arc * path.tan_lambda,
        direction: rotate(path.direction, turn.cos, turn.sin),
        ..path
    }
}

/// Where a point lies from a path that stands near it.
#[inline(always)]
pub fn offset_of(path: Path, x: f32, y: f32, z: f32) -> Offset {
    let along = (x - path.x) * path.direction.cos + (y - path.y) * path.direction.sin;
    let left = (y - path.y) * path.direction.cos - (x - path.x) * path.direction.sin;
    Offset {
        along,
        across: left - 0.5 * path.curvature * along * along,
        z: z - path.z - path.tan_lambda * along,
    }
}
