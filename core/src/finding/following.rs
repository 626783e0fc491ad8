//! Following a road inward, a layer at a time, along its few likeliest branches.
//!
//! A back end offers each branch to [`is_candidate`], and while [`goes_on`] holds replaces it by
//! [`follow`] of each of the choices that [`predict`], [`consider`] and [`settle_choices`] leave it. Branches
//! of one road meet again only in the selection.

use crate::config::{POINTS_TO_NOTHING, Seeding};
use crate::data::{Cluster, MAX_BRANCHES, NONE, cluster_or_none};
use crate::detector::Layer;
use crate::finding::{
    Branch, Candidate, Crossing, Filter, Origin, TargetLayer, constrain_to_origin, cross_layer, crossing_of,
    may_borrow, origin_of,
};
use crate::index::{
    EventView, Occupancy, Patch, density_at, is_dead_at, occupancy_of, patch_along, rofs_during, time_with,
};
use crate::math::{abs, clamp, ln, max, min, sqrt, square};
use crate::propagation::{
    Path, State, chi2_of_penalty, odds_against_cluster, odds_against_hole, offset_of, transport,
    turn_to_radius,
};
use bytemuck::{Pod, Zeroable};

/// A branch is dropped if another of the same track is this many times likelier.
const MAX_ODDS_BEHIND_BEST: f32 = 150.0;

/// The assumed scattering counts as this many degrees of freedom against a track's own χ².
const SCATTERING_CONFIDENCE: f32 = 8.0;

/// Following has the exact covariance, whose tails are longer than a cell's rough one: its windows are
/// wider by this factor.
pub const WINDOW_FACTOR: f32 = 1.5;

/// A branch as it comes to a layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Approach {
    /// What its clusters say.
    pub filter: Filter,
    /// How many they are.
    pub length: u32,
    /// Where it comes from.
    pub origin: Origin,
    /// How crowded the layer is.
    pub occupancy: Occupancy,
}

/// The variance of a cluster's residual, as a polynomial in how far along the path it lies.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Spread {
    /// The variance of the position (cm²).
    pub position: f32,
    /// Its covariance with the slope (cm).
    pub link: f32,
    /// The variance of the slope.
    pub slope: f32,
}

/// Where a branch expects its cluster on a layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Prediction {
    /// The likeliest path, at the layer's mean radius.
    pub path: Path,
    /// The spread across it.
    pub spread_y: Spread,
    /// The spread in z.
    pub spread_z: Spread,
    /// How much larger than assumed the branch's variances have been: heavier particles scatter more.
    pub scale: f32,
    /// Clusters per cm² there.
    pub density: f32,
    /// The largest χ² of a cluster, over `scale`.
    pub max_chi2: f32,
    /// The window's half width across the path (cm).
    pub across: f32,
    /// The window's half width in z (cm).
    pub along_z: f32,
    /// The patch that holds the window.
    pub patch: Patch,
    /// What it means to find no cluster.
    pub crossing: Crossing,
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

/// A branch as it comes to its next layer.
#[inline(always)]
pub fn approach_of(view: EventView, branch: Branch) -> Approach {
    Approach {
        filter: branch.filter,
        length: branch.length,
        origin: origin_of(view, view.configs[branch.config as usize].seeding, branch.vertex),
        occupancy: occupancy_of(view, rofs_during(view, branch.time), branch.layers_left - 1),
    }
}

#[inline(always)]
fn variance_at(spread: Spread, along: f32) -> f32 {
    max(spread.position + along * (2.0 * spread.link + along * spread.slope), 0.0)
}

/// How much larger than assumed the variances of a track have been, whose `length` clusters and origin have `chi2`.
#[inline(always)]
pub fn scattering_scale(chi2: f32, length: u32, pointing: u32) -> f32 {
    let degrees = max((2 * length + (POINTS_TO_NOTHING - pointing)) as i32 as f32 - 5.0, 0.0);
    clamp((SCATTERING_CONFIDENCE + chi2) / (SCATTERING_CONFIDENCE + degrees), 0.5, 4.0)
}

/// What a branch expects of a layer. `moment` is the [`inner_moment`](crate::finding::inner_moment) of that layer and those inside it.
#[inline(always)]
pub fn predict(target: TargetLayer, moment: f32, approach: Approach) -> Prediction {
    let layer = target.layer;
    let constrained =
        constrain_to_origin(target.seeding.pointing, moment, approach.filter, approach.origin).state;
    let there = transport(constrained, turn_to_radius(constrained.path, layer.radius));
    let c = there.covariance;
    let spread_y = Spread { position: c.yy, link: c.py, slope: c.pp };
    let spread_z = Spread { position: c.zz, link: c.tz, slope: c.tt };
    let scale = scattering_scale(approach.filter.chi2, approach.length, target.seeding.pointing);
    let density = density_at(approach.occupancy, there.path.tan_lambda);

    let depth = layer.radial_spread;
    let ahead_y = variance_at(spread_y, depth) + layer.variance_rphi;
    let behind_y = variance_at(spread_y, -depth) + layer.variance_rphi;
    let ahead_z = variance_at(spread_z, depth) + layer.variance_z;
    let behind_z = variance_at(spread_z, -depth) + layer.variance_z;
    // A cluster that is less likely than a hole is never taken. On a crowded layer that narrows the window.
    let narrowest = square(scale) * min(ahead_y, behind_y) * min(ahead_z, behind_z);
    let affordable =
        chi2_of_penalty(odds_against_hole(layer) / odds_against_cluster(layer, density, narrowest, 0.0));
    let max_chi2 = clamp(affordable, 0.0, square(WINDOW_FACTOR * target.seeding.window));
    let across = min(sqrt(max_chi2 * scale * max(ahead_y, behind_y)), layer.radius);
    let along_z = sqrt(max_chi2 * scale * max(ahead_z, behind_z));
    Prediction {
        path: there.path,
        spread_y,
        spread_z,
        scale,
        density,
        max_chi2,
        across,
        along_z,
        patch: patch_along(target.shell, there.path, across, along_z),
        crossing: crossing_of(target, approach.occupancy, there.path, c.zz),
    }
}

#[inline(always)]
fn is_better_choice(a: Choice, b: Choice) -> bool {
    a.against < b.against || (a.against == b.against && a.cluster < b.cluster)
}

/// The choices with one more, if it is among the best.
#[inline(always)]
pub fn offer(mut choices: Choices, mut choice: Choice) -> Choices {
    for place in 0..MAX_BRANCHES as u32 {
        let held = choices.items[place as usize];
        if is_better_choice(choice, held) {
            choices.items[place as usize] = choice;
            choice = held;
        }
    }
    choices
}

/// The choices before any cluster has been looked at.
#[inline(always)]
pub fn no_choices() -> Choices {
    Choices { count: 0, holes: 0, items: [Choice { cluster: NONE, against: 1e30, chi2: 0.0 }; MAX_BRANCHES] }
}

/// Whether a cluster lies in a prediction's window. Only those, and of its time, are offered to [`consider`].
#[inline(always)]
pub fn is_expected(expected: Prediction, cluster: Cluster) -> bool {
    let offset = offset_of(expected.path, cluster.x, cluster.y, cluster.z);
    max(abs(offset.across) - expected.across, abs(offset.z) - expected.along_z) < 0.0
}

/// The choice of the cluster with this index. It is that of [`no_choices`] unless it is likelier than a hole.
#[inline(always)]
pub fn consider(layer: Layer, expected: Prediction, index: u32, cluster: Cluster) -> Choice {
    let offset = offset_of(expected.path, cluster.x, cluster.y, cluster.z);
    let variance_y = variance_at(expected.spread_y, offset.along) + layer.variance_rphi;
    let variance_z = variance_at(expected.spread_z, offset.along) + layer.variance_z;
    let chi2 = square(offset.across) / variance_y + square(offset.z) / variance_z;
    let determinant = square(expected.scale) * variance_y * variance_z;
    let against = odds_against_cluster(layer, expected.density, determinant, chi2 / expected.scale);
    let is_likely = chi2 < expected.max_chi2 * expected.scale && against < odds_against_hole(layer);
    if is_likely { Choice { cluster: index, against, chi2 } } else { no_choices().items[0] }
}

/// What it means to have no cluster where one is expected on layer `index`. On a dead area it means nothing.
#[inline(always)]
pub fn crossing_at(view: EventView, index: u32, expected: Prediction) -> Crossing {
    if is_dead_at(view, index, expected.path) {
        Crossing { against_hole: 1.0, holes: 0 }
    } else {
        expected.crossing
    }
}

/// The choices that a branch of `length` clusters and some `holes` takes, once every cluster has been considered:
/// a hole if it can afford one, and none that is far behind the best.
#[inline(always)]
pub fn settle_choices(
    target: TargetLayer,
    length: u32,
    holes: u32,
    crossing: Crossing,
    mut choices: Choices,
) -> Choices {
    let seeding = target.seeding;
    if holes + crossing.holes <= seeding.max_holes && length + target.index >= seeding.min_length {
        choices = offer(choices, Choice { cluster: NONE, against: crossing.against_hole, chi2: 0.0 });
    }
    let worst = min(choices.items[0].against * MAX_ODDS_BEHIND_BEST, 1e29);
    let mut count: u32 = 0;
    for place in 0..MAX_BRANCHES as u32 {
        count += (choices.items[place as usize].against < worst) as u32;
    }
    Choices { count: count.min(seeding.branches), holes: crossing.holes, ..choices }
}

/// The odds against a track with no origin having been born before layer `next` rather than after it:
/// decays are spread evenly along the radius.
#[inline(always)]
pub fn odds_against_earlier_birth(view: EventView, config: u32, next: u32) -> f32 {
    if view.configs[config as usize].seeding.pointing != POINTS_TO_NOTHING {
        return 1.0;
    }
    let radius = view.layers[next as usize].radius;
    let below = if next == 0 { 0.0 } else { view.layers[(next - 1) as usize].radius };
    (view.layers[(next + 1) as usize].radius - radius) / (radius - below)
}

/// What a choice takes from a branch's score. `against_birth` is [`odds_against_earlier_birth`].
#[inline(always)]
pub fn cost_of_choice(against: f32, against_birth: f32) -> f32 {
    ln(against * against_birth)
}

/// A branch after one of its choices, but for its score, its state and its list of clusters.
#[inline(always)]
pub fn count_choice(view: EventView, mut branch: Branch, choice: Choice, holes: u32) -> Branch {
    branch.layers_left -= 1;
    branch.filter.chi2 += choice.chi2;
    if choice.cluster == NONE {
        branch.holes += holes;
    } else {
        branch.length += 1;
        branch.time = time_with(view, branch.time, choice.cluster);
    }
    branch
}

/// The state of a filter that has crossed a layer with the cluster, perhaps none, that it chose there.
#[inline(always)]
pub fn state_after_choice(layer: Layer, filter: Filter, cluster: Cluster) -> State {
    cross_layer(layer, filter, cluster.tag != NONE, cluster).state
}

/// The branch after one of its choices; `holes` is that of the choices. Its state matters only if it goes on.
#[inline]
pub fn follow(view: EventView, before: Branch, choice: Choice, holes: u32) -> Branch {
    let mut branch = count_choice(view, before, choice, holes);
    branch.clusters[branch.layers_left as usize] = choice.cluster;
    let against_birth = odds_against_earlier_birth(view, branch.config, branch.layers_left);
    branch.filter.score -= cost_of_choice(choice.against, against_birth);
    if goes_on(branch) {
        let layer = view.layers[branch.layers_left as usize];
        branch.filter.state =
            state_after_choice(layer, branch.filter, cluster_or_none(view.clusters, choice.cluster));
    }
    branch
}

/// Whether there are layers left for a branch.
#[inline(always)]
pub fn goes_on(branch: Branch) -> bool {
    branch.layers_left > 0
}

/// Whether a seeding's tracks may begin on layer `index`. Those that point to nothing may do so on any.
#[inline(always)]
pub fn may_begin_on(seeding: Seeding, index: u32) -> bool {
    index == 0 || seeding.pointing == POINTS_TO_NOTHING
}

/// Whether a branch may be a whole track.
#[inline(always)]
pub fn is_candidate(view: EventView, branch: Branch) -> bool {
    let seeding = view.configs[branch.config as usize].seeding;
    let whole = may_begin_on(seeding, branch.layers_left)
        && (seeding.pointing != POINTS_TO_NOTHING || branch.clusters[branch.layers_left as usize] != NONE);
    whole
        && branch.length >= seeding.min_length
        && branch.filter.score >= seeding.min_score
        && (view.configs[branch.config as usize].borrows == 0
            || may_borrow(view.clusters, candidate_of(branch)))
}

/// The candidate that a branch makes.
#[inline(always)]
pub fn candidate_of(branch: Branch) -> Candidate {
    Candidate { score: branch.filter.score, config: branch.config, clusters: branch.clusters }
}
