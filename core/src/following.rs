//! Following a road inward, a layer at a time, along its few likeliest branches.
//!
//! A back end offers each branch to [`is_candidate`], and while [`goes_on`] holds replaces it by
//! [`follow`] of each of its [`choices_for`]. Branches of one road meet again only in the selection.

use crate::helix::{Path, arm_at_radius, offset_of, turn_to_radius};
use crate::index::rof_of;
use crate::kalman::{State, Update, cross_material, take_cluster, take_distant_point, transport};
use crate::material::Response;
use crate::math::{abs, clamp, ln, max, min, sqrt, square};
use crate::odds::{chi2_of_penalty, odds_against_cluster, odds_against_hole};
use crate::scene::{RofRange, Scene, density_of, layer_is_alive, narrow};
use crate::search::{area_along, first_in, next_in, shell_of};
use crate::selection::Candidate;
use crate::setup::{MAX_BRANCHES, MAX_LAYERS, NONE, POINTS_TO_NOTHING, POINTS_TO_VERTEX};
use crate::tracklets::origin_of;
use bytemuck::{Pod, Zeroable};

/// A branch is dropped if another of the same track is this many times likelier.
const MAX_ODDS_BEHIND_BEST: f32 = 150.0;

/// The assumed scattering counts as this many degrees of freedom against a track's own χ².
const SCATTERING_CONFIDENCE: f32 = 8.0;

/// Following has the exact covariance, whose tails are longer than a cell's rough one: its windows are
/// wider by this factor.
const WINDOW_FACTOR: f32 = 1.5;

/// A road that has been followed some way.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Branch {
    /// The filter, inside the last layer that it crossed. It knows nothing of the origin.
    pub state: State,
    /// What material does to it.
    pub response: Response,
    /// Its cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_LAYERS],
    /// Its route.
    pub route: u32,
    /// The vertex that it points to, or `NONE`.
    pub vertex: u32,
    /// The readout frames in which it may go on.
    pub rofs: RofRange,
    /// The number of layers inside it.
    pub layers_left: u32,
    /// Its number of clusters.
    pub length: u32,
    /// The layers that it surely crossed without one.
    pub holes: u32,
    /// χ² of its clusters and origin.
    pub chi2: f32,
    /// The log-odds that it is a particle and no coincidence.
    pub score: f32,
}

/// What it means to have no cluster where a path meets a layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Crossing {
    /// The odds against that.
    pub against_hole: f32,
    /// 1 if it counts as a hole; 0 if the path may have missed the layer.
    pub holes: u32,
}

/// One way for a branch to go on.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Choice {
    /// The cluster that it takes, or `NONE`.
    pub cluster: u32,
    /// The odds against it.
    pub against: f32,
    /// What it adds to χ².
    pub chi2: f32,
}

/// The ways for a branch to go on, best first.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Choices {
    /// How many there are.
    pub count: u32,
    /// What the choice without a cluster adds to the holes.
    pub holes: u32,
    /// The choices.
    pub items: [Choice; MAX_BRANCHES],
}

/// Judges the lack of a cluster where `path` stands on a layer, with this variance in z (cm²).
#[inline(always)]
pub fn crossing_of(scene: Scene, rofs: RofRange, index: u32, path: Path, variance_z: f32) -> Crossing {
    let layer = scene.layers[index as usize];
    let blur = 2.0 * sqrt(max(variance_z, 0.0)) + layer.radial_spread * abs(path.tan_lambda);
    let depth = layer.half_length - abs(path.z);
    let arm = abs(arm_at_radius(path, layer.radius));
    let shell = shell_of(scene, index);
    let is_alive = layer_is_alive(scene, rofs, index);
    if depth > blur && arm < shell.inner && is_alive {
        return Crossing { against_hole: odds_against_hole(layer), holes: 1 };
    }
    let misses = depth < -blur || arm > shell.outer || !is_alive;
    Crossing { against_hole: if misses { 1.0 } else { 2.0 }, holes: 0 }
}

/// A branch's state, given that it comes from its origin through the layers inside it.
///
/// The branch itself stays ignorant of the origin. Asking again on each layer gives each cluster's exact
/// likelihood given the others and the origin, and counts no scattering twice.
#[inline(always)]
pub fn guide(scene: Scene, branch: Branch) -> Update {
    let seeding = scene.routes[branch.route as usize].seeding;
    if seeding.pointing == POINTS_TO_NOTHING {
        return Update { state: branch.state, chi2: 0.0, determinant: 1.0 };
    }
    let origin = origin_of(scene, seeding, branch.vertex);
    let mut moment = scene.setup.pipe_thickness * square(scene.setup.pipe_radius);
    for index in 0..branch.layers_left {
        moment += scene.layers[index as usize].thickness * square(scene.layers[index as usize].radius);
    }
    let variance_xy = origin.variance_xy + branch.response.phi_variance * moment;
    let variance_z = origin.variance_z + branch.response.tan_lambda_variance * moment;
    let measured_z = if seeding.pointing == POINTS_TO_VERTEX { variance_z } else { -1.0 };
    take_distant_point(branch.state, origin.x, origin.y, origin.z, variance_xy, measured_z)
}

/// How much wider than assumed a branch's residuals have been, in variance: heavier particles scatter more.
#[inline(always)]
fn variance_scale(scene: Scene, branch: Branch) -> f32 {
    let constraints = POINTS_TO_NOTHING - scene.routes[branch.route as usize].seeding.pointing;
    let degrees = (2 * branch.length + constraints) as f32 - 5.0;
    clamp((SCATTERING_CONFIDENCE + branch.chi2) / (SCATTERING_CONFIDENCE + degrees), 0.5, 4.0)
}

#[inline(always)]
fn is_better_choice(a: Choice, b: Choice) -> bool {
    a.against < b.against || (a.against == b.against && a.cluster < b.cluster)
}

/// The choices with one more, if it is among the best.
#[inline(always)]
fn offer(mut choices: Choices, mut choice: Choice) -> Choices {
    for place in 0..MAX_BRANCHES as u32 {
        let held = choices.items[place as usize];
        if is_better_choice(choice, held) {
            choices.items[place as usize] = choice;
            choice = held;
        }
    }
    choices
}

/// The ways in which a branch may cross the next layer.
#[inline]
pub fn choices_for(scene: Scene, branch: Branch) -> Choices {
    let seeding = scene.routes[branch.route as usize].seeding;
    let index = branch.layers_left - 1;
    let layer = scene.layers[index as usize];
    let guided = guide(scene, branch).state;
    let there = transport(guided, turn_to_radius(guided.path, layer.radius));
    let c = there.covariance;
    let crossing = crossing_of(scene, branch.rofs, index, there.path, c.zz);
    let scale = variance_scale(scene, branch);
    let density = density_of(scene, branch.rofs, index, branch.state.path.tan_lambda);
    // A cluster that is less likely than a hole is never taken, whether or not holes are allowed. In a
    // crowded layer that narrows the window.
    let limit = odds_against_hole(layer);
    let depth = layer.radial_spread;
    let narrowest_y = max(c.yy - 2.0 * depth * abs(c.py), 0.25 * c.yy) + layer.variance_rphi;
    let narrowest_z = max(c.zz - 2.0 * depth * abs(c.tz), 0.25 * c.zz) + layer.variance_z;
    let at_centre = odds_against_cluster(layer, density, square(scale) * narrowest_y * narrowest_z, 0.0);
    let max_chi2 = clamp(chi2_of_penalty(limit / at_centre), 0.0, square(WINDOW_FACTOR * seeding.window));
    let widest_y = max(c.yy + depth * (2.0 * abs(c.py) + depth * c.pp), 0.0) + layer.variance_rphi;
    let widest_z = max(c.zz + depth * (2.0 * abs(c.tz) + depth * c.tt), 0.0) + layer.variance_z;
    let across = min(sqrt(max_chi2 * scale * widest_y), layer.radius);
    let along_z = sqrt(max_chi2 * scale * widest_z);

    let mut choices = Choices {
        count: 0,
        holes: crossing.holes,
        items: [Choice { cluster: NONE, against: 1e30, chi2: 0.0 }; MAX_BRANCHES],
    };
    let mut cursor = first_in(scene, area_along(scene, index, branch.rofs, there.path, across, along_z));
    while cursor.cluster != NONE {
        let cluster = scene.clusters[cursor.cluster as usize];
        let offset = offset_of(there.path, cluster.x, cluster.y, cluster.z);
        if abs(offset.across) < across && abs(offset.z) < along_z {
            let u = offset.along;
            let variance_y = max(c.yy + u * (2.0 * c.py + u * c.pp), 0.0) + layer.variance_rphi;
            let variance_z = max(c.zz + u * (2.0 * c.tz + u * c.tt), 0.0) + layer.variance_z;
            let chi2 = square(offset.across) / variance_y + square(offset.z) / variance_z;
            let against =
                odds_against_cluster(layer, density, square(scale) * variance_y * variance_z, chi2 / scale);
            if chi2 < max_chi2 * scale && against < limit {
                choices = offer(choices, Choice { cluster: cursor.cluster, against, chi2 });
            }
        }
        cursor = next_in(scene, cursor);
    }
    if branch.holes + crossing.holes <= seeding.max_holes && branch.length + index >= seeding.min_length {
        choices = offer(choices, Choice { cluster: NONE, against: crossing.against_hole, chi2: 0.0 });
    }
    let worst = min(choices.items[0].against * MAX_ODDS_BEHIND_BEST, 1e29);
    for place in 0..MAX_BRANCHES as u32 {
        choices.count += (place < seeding.branches && choices.items[place as usize].against < worst) as u32;
    }
    choices
}

/// The branch beyond the next layer, on which it has no cluster.
#[inline(always)]
pub fn pass_layer(scene: Scene, mut branch: Branch) -> Branch {
    branch.layers_left -= 1;
    let layer = scene.layers[branch.layers_left as usize];
    let there = transport(branch.state, turn_to_radius(branch.state.path, layer.radius));
    branch.state = cross_material(there, branch.response, layer.thickness, -1.0);
    branch
}

/// The odds against a track with no origin having been born before the next layer rather than after it:
/// decays are spread evenly along the radius.
#[inline(always)]
fn odds_against_earlier_birth(scene: Scene, branch: Branch) -> f32 {
    if scene.routes[branch.route as usize].seeding.pointing != POINTS_TO_NOTHING {
        return 1.0;
    }
    let next = branch.layers_left - 1;
    let radius = scene.layers[next as usize].radius;
    let below = if next == 0 { 0.0 } else { scene.layers[(next - 1) as usize].radius };
    (scene.layers[branch.layers_left as usize].radius - radius) / (radius - below)
}

/// The branch after one of its choices; `holes` is that of the choices.
#[inline]
pub fn follow(scene: Scene, mut branch: Branch, choice: Choice, holes: u32) -> Branch {
    branch.score -= ln(choice.against * odds_against_earlier_birth(scene, branch));
    if choice.cluster == NONE {
        branch.holes += holes;
        return pass_layer(scene, branch);
    }
    let cluster = scene.clusters[choice.cluster as usize];
    branch.layers_left -= 1;
    branch.clusters[branch.layers_left as usize] = choice.cluster;
    branch.rofs = narrow(scene, branch.rofs, rof_of(cluster));
    branch.length += 1;
    branch.chi2 += choice.chi2;
    if branch.layers_left > 0 {
        let layer = scene.layers[branch.layers_left as usize];
        let update = take_cluster(branch.state, cluster, layer.variance_rphi, layer.variance_z);
        branch.state = cross_material(update.state, branch.response, layer.thickness, -1.0);
    }
    branch
}

/// Whether there are layers left for a branch.
#[inline(always)]
pub fn goes_on(branch: Branch) -> bool {
    branch.layers_left > 0
}

/// Whether a branch may be a whole track. One that points to nothing may begin at any of its clusters.
#[inline(always)]
pub fn is_candidate(scene: Scene, branch: Branch) -> bool {
    let seeding = scene.routes[branch.route as usize].seeding;
    let whole = if seeding.pointing == POINTS_TO_NOTHING {
        branch.clusters[branch.layers_left as usize] != NONE
    } else {
        branch.layers_left == 0
    };
    whole && branch.length >= seeding.min_length && branch.score >= seeding.min_score
}

/// The candidate that a branch makes.
#[inline(always)]
pub fn candidate_of(branch: Branch) -> Candidate {
    Candidate { score: branch.score, route: branch.route, clusters: branch.clusters }
}
