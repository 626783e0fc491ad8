//! What differs between a cylinder and a disc: where a path meets it, the material on the way, and what it measures.

use crate::data::Cluster;
use crate::detector::{Layer, is_disc};
use crate::math::{Direction, abs, hypot, max, min, sqrt, square};
use crate::propagation::{
    Covariance, FilterStart, MaterialEffects, Path, State, Turn, Update, Vector, arm_at_radius,
    correction_by, offset_of, path_through, shifted, slant_thickness, start_filter, turn_by_arc,
    turn_to_point, turn_to_radius,
};
use bytemuck::{Pod, Zeroable};

/// A flatter track is taken to cross a disc with this tan λ.
const LEAST_SLOPE: f32 = 0.1;
/// A path that turns by more than this on its way to a disc is not followed there (rad).
const MAX_TURN_TO_DISC: f32 = 1.3;

/// How well a cluster places a track beside it. On a disc, an error in the radius shows both across the track and in
/// z, so the offset across is taken less `shear` times that in z, which makes the two independent.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct HitVariances {
    /// Across the track (cm²).
    pub across: f32,
    /// Along the beam (cm²).
    pub z: f32,
    /// 0 on a cylinder.
    pub shear: f32,
}

#[inline(always)]
fn slope_on_disc(tan_lambda: f32) -> f32 {
    max(abs(tan_lambda), LEAST_SLOPE)
}

/// A layer with the depth, material and error in z of the cylinder that would do the same to a track of `tan_lambda`.
#[inline(always)]
pub fn as_met_by(layer: Layer, tan_lambda: f32) -> Layer {
    if !is_disc(layer) {
        return layer;
    }
    let slope = slope_on_disc(tan_lambda);
    let inverse = 1.0 / slope;
    Layer {
        radial_spread: layer.half_length * inverse,
        thickness: layer.thickness * inverse,
        variance_z: layer.variance_z * square(slope),
        ..layer
    }
}

/// The radiation lengths that a path sees in the layer in which it stands, over the secant of its dip.
#[inline(always)]
pub fn slant_in(layer: Layer, path: Path) -> f32 {
    if is_disc(layer) {
        return layer.thickness / slope_on_disc(path.tan_lambda);
    }
    slant_thickness(path, layer.thickness)
}

/// The transverse arc from a path to the plane of a disc (cm).
#[inline(always)]
fn arc_to_disc(path: Path, layer: Layer) -> f32 {
    let slope = max(abs(path.tan_lambda), 1e-3);
    (layer.z - path.z) / if path.tan_lambda < 0.0 { -slope } else { slope }
}

/// Whether a path that faces away from the collision crosses the surface of a layer, were that endless.
#[inline(always)]
pub fn reaches(path: Path, layer: Layer) -> bool {
    if is_disc(layer) {
        return layer.z * path.tan_lambda > 0.0
            && abs((layer.z - path.z) * path.curvature) < MAX_TURN_TO_DISC * abs(path.tan_lambda);
    }
    abs(arm_at_radius(path, layer.radius)) < layer.radius
}

/// The turn to where a path crosses that surface.
#[inline(always)]
pub fn turn_to_layer(path: Path, layer: Layer) -> Turn {
    if is_disc(layer) {
        return turn_by_arc(path.curvature, arc_to_disc(path, layer));
    }
    turn_to_radius(path, layer.radius)
}

/// The turn to beside `cluster` if a path has one on a layer, else to where it crosses.
#[inline(always)]
pub fn turn_to_hit(path: Path, layer: Layer, has_cluster: bool, cluster: Cluster) -> Turn {
    if has_cluster { turn_to_point(path, cluster.x, cluster.y) } else { turn_to_layer(path, layer) }
}

/// How far within the edges of a layer a path on its surface is, as the change of z that would take it out (cm).
/// It is negative beyond them.
#[inline(always)]
pub fn depth_within(layer: Layer, path: Path) -> f32 {
    if is_disc(layer) {
        let inset = layer.radial_spread - abs(hypot(path.x, path.y) - layer.radius);
        return inset * slope_on_disc(path.tan_lambda);
    }
    layer.half_length - abs(path.z)
}

/// How far in z from the surface of a layer a path of `tan_lambda` may meet a sensor (cm).
#[inline(always)]
pub fn stagger_of(layer: Layer, tan_lambda: f32) -> f32 {
    if is_disc(layer) { layer.half_length } else { layer.radial_spread * abs(tan_lambda) }
}

/// The variances of a cluster on a disc as a path beside it sees them. The second axis of its sensor has the
/// direction of `outward`, which may have any length.
#[inline(always)]
pub fn variances_on_disc(
    variance_rphi: f32,
    variance_r: f32,
    outward: Direction,
    path: Path,
) -> HitVariances {
    let scale = 1.0 / max(square(outward.cos) + square(outward.sin), 1e-6);
    let cos = outward.cos * path.direction.cos + outward.sin * path.direction.sin;
    let sin = outward.cos * path.direction.sin - outward.sin * path.direction.cos;
    let along =
        max((variance_r * cos * cos + variance_rphi * sin * sin) * scale, min(variance_r, variance_rphi));
    let z = square(slope_on_disc(path.tan_lambda)) * along;
    HitVariances {
        across: variance_rphi * variance_r / along,
        z,
        shear: path.tan_lambda * sin * cos * scale * (variance_r - variance_rphi) / z,
    }
}

/// Those of any cluster of a layer, where a path stands on it.
#[inline(always)]
pub fn variances_on(layer: Layer, path: Path) -> HitVariances {
    if is_disc(layer) {
        let outward = Direction { cos: path.x, sin: path.y };
        return variances_on_disc(layer.variance_rphi, layer.variance_z, outward, path);
    }
    HitVariances { across: layer.variance_rphi, z: layer.variance_z, shear: 0.0 }
}

/// The covariance once `y` is taken less `shear` times `z`.
#[inline(always)]
pub fn sheared(c: Covariance, shear: f32) -> Covariance {
    let zy = c.zy - shear * c.zz;
    Covariance {
        yy: c.yy - shear * (c.zy + zy),
        zy,
        py: c.py - shear * c.pz,
        ty: c.ty - shear * c.tz,
        ky: c.ky - shear * c.kz,
        ..c
    }
}

/// Takes in the cluster beside which a state stands, on either kind of layer.
#[inline(always)]
pub fn take_hit(state: State, cluster: Cluster, variances: HitVariances) -> Update {
    let shear = variances.shear;
    let offset = offset_of(state.path, cluster.x, cluster.y, cluster.z);
    let across = offset.across - shear * offset.z;
    let made =
        correction_by(sheared(state.covariance, shear), across, offset.z, variances.across, variances.z);
    let path = shifted(state.path, Vector { y: made.shift.y + shear * made.shift.z, ..made.shift });
    Update {
        state: State { path, covariance: sheared(made.covariance, -shear) },
        chi2: made.chi2,
        determinant: made.determinant,
    }
}

/// [`start_filter`] on either kind of layer.
#[inline(always)]
pub fn start_on_layer(seed: FilterStart, layer: Layer, effects: MaterialEffects) -> State {
    if !is_disc(layer) {
        return start_filter(seed, layer, effects);
    }
    let path = path_through(seed.first, seed.second, seed.curvature, -seed.travel);
    let variances = variances_on(layer, path);
    let link = variances.shear * variances.z;
    let variance_rphi = variances.across + variances.shear * link;
    let met = Layer { variance_rphi, variance_z: variances.z, ..as_met_by(layer, path.tan_lambda) };
    let mut state = start_filter(seed, met, effects);
    state.covariance.zy = link;
    state
}

/// The standard deviation in z of a state.
#[inline(always)]
pub fn error_in_z(state: State) -> f32 {
    sqrt(max(state.covariance.zz, 0.0))
}
