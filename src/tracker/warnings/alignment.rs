//! What the residuals of poor fits say about where the sensors are.

use super::median;
use itstrack_core::data::{Cluster, Frame, Track, layer_of_cluster};
use itstrack_core::fitting::{FitView, unbiased_residuals, with_track};
use itstrack_core::plan::Plan;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Each is fitted again some fifty times.
const SAMPLE_TRACKS: usize = 200;
/// A layer with fewer of their clusters tells nothing.
const MIN_CLUSTERS: usize = 10;
/// The median, over good tracks, of their pulls' mean square.
const USUAL_SQUARE: f32 = 0.85;
/// A shift explains the poor fits if it leaves less than this share of their excess.
const UNEXPLAINED: f32 = 0.3;
/// Chance does not give this many standard deviations on any layer.
const SURE_SIGMAS: f32 = 3.5;
/// The median of the size of a unit Gaussian.
const MEDIAN_SIZE: f32 = 0.6745;

/// A small move of a rigid body: along x, y and z (cm), and about z (rad).
type Move = [f32; 4];
/// The steps by which layers are moved to see how the residuals follow.
const STEPS: Move = [0.01, 0.01, 0.01, 0.001];
/// How a message gives each.
const UNITS: [(f32, &str); 4] =
    [(10.0, "mm in x"), (10.0, "mm in y"), (10.0, "mm in z"), (1e3, "mrad about z")];

/// A cluster's unbiased residuals over their errors, across the beam and along it.
struct Pulls {
    layer: usize,
    azimuth: f32,
    values: [f32; 2],
}

/// Those of a sample of tracks.
pub struct Residuals<'a> {
    plan: &'a Plan,
    frame: Frame<'a>,
    beam: [f32; 2],
    tracks: Vec<&'a Track>,
    pulls: Vec<Vec<Pulls>>,
}

/// Where some layers seem to be, against the others.
struct Shift {
    layers: RangeInclusive<usize>,
    size: Move,
    /// Each part of it over its error.
    significance: Move,
    /// The [`mean_square`] once it is undone.
    left: f32,
}

fn values(tracks: &[Vec<Pulls>]) -> impl Iterator<Item = f32> {
    tracks.iter().flatten().flat_map(|pulls| pulls.values)
}

/// The tracks' median of the mean square of their pulls.
fn mean_square(tracks: &[Vec<Pulls>]) -> f32 {
    let squares =
        |track: &[Pulls]| track.iter().flat_map(|pulls| pulls.values).map(|pull| pull * pull).sum::<f32>();
    median(tracks.iter().map(|track| squares(track) / (2 * track.len()) as f32))
}

impl<'a> Residuals<'a> {
    pub fn of(plan: &'a Plan, frame: Frame<'a>, beam: [f32; 2], tracks: &[&'a Track]) -> Residuals<'a> {
        let tracks = tracks.iter().copied().step_by(tracks.len().div_ceil(SAMPLE_TRACKS)).collect();
        let residuals = Residuals { plan, frame, beam, tracks, pulls: Vec::new() };
        Residuals { pulls: residuals.after(&(0..=0), [0.0; 4]), ..residuals }
    }

    /// Each track's pulls once the clusters of `moved` have been moved.
    fn after(&self, moved: &RangeInclusive<usize>, [dx, dy, dz, turn]: Move) -> Vec<Vec<Pulls>> {
        let refit = |track: &&Track| {
            with_track(self.plan, self.frame, self.beam, track, |view, hits, start| {
                let layer_of = |cluster: &Cluster| layer_of_cluster(*cluster) as usize;
                let mut clusters = view.clusters.to_vec();
                for cluster in clusters.iter_mut().filter(|cluster| moved.contains(&layer_of(cluster))) {
                    let Cluster { x, y, z, tag } = *cluster;
                    *cluster = Cluster { x: x + dx - turn * y, y: y + dy + turn * x, z: z + dz, tag };
                }
                let view = FitView { clusters: &clusters, ..view };
                let all = unbiased_residuals(view, hits, start, self.plan.setup.fit_mass);
                let pulls = all.into_iter().flatten().zip(&clusters).map(|(residual, cluster)| {
                    let values = [0, 1].map(|axis| residual.value[axis] / residual.error[axis]);
                    let values = values.map(|pull| if pull.is_finite() { pull } else { 0.0 });
                    Pulls { layer: layer_of(cluster), azimuth: cluster.y.atan2(cluster.x), values }
                });
                pulls.collect()
            })
        };
        self.tracks.par_iter().map(refit).collect()
    }

    fn by_layer(&self) -> BTreeMap<usize, Vec<&Pulls>> {
        let mut layers: BTreeMap<usize, Vec<&Pulls>> = BTreeMap::new();
        self.pulls.iter().flatten().for_each(|pulls| layers.entry(pulls.layer).or_default().push(pulls));
        layers.retain(|_, clusters| clusters.len() >= MIN_CLUSTERS);
        layers
    }

    /// The shift of `layers` by least squares. Tracks go every way, so each part of it is fitted by itself.
    fn fit(&self, layers: RangeInclusive<usize>) -> Shift {
        let parts: [(f32, f32); 4] = std::array::from_fn(|part| {
            let step = std::array::from_fn(|each| if each == part { STEPS[part] } else { 0.0 });
            let (mut along, mut weight) = (0.0, f32::MIN_POSITIVE);
            for (before, after) in values(&self.pulls).zip(values(&self.after(&layers, step))) {
                let slope = (after - before) / STEPS[part];
                (along, weight) = (along + slope * before, weight + slope * slope);
            }
            (along / weight, along.abs() / weight.sqrt())
        });
        let (size, significance) = (parts.map(|part| part.0), parts.map(|part| part.1));
        Shift { left: mean_square(&self.after(&layers, size.map(|part| -part))), layers, size, significance }
    }

    /// Names one layer, or all layers up to one, if moving that as a whole would mend the fits.
    pub fn rigid_shift(&self) -> Option<String> {
        let layers: Vec<usize> = self.by_layer().into_keys().collect();
        let barrels = layers.iter().skip(1).take(layers.len().saturating_sub(3)).map(|&last| 0..=last);
        let groups = layers.iter().map(|&layer| layer..=layer).chain(barrels);
        let best = groups.map(|group| self.fit(group)).min_by(|a, b| a.left.total_cmp(&b.left))?;
        let excess = mean_square(&self.pulls) - USUAL_SQUARE;
        (excess > 0.0 && best.left - USUAL_SQUARE < UNEXPLAINED * excess).then(|| best.describe())
    }

    /// Whether on some layer clusters that are neighbours in azimuth err to the same side, as they do if their
    /// sensor has moved. Scattering and noise would leave that to chance.
    pub fn follow_the_sensors(&self) -> bool {
        self.by_layer().into_values().any(|mut clusters| {
            clusters.sort_by(|a, b| a.azimuth.total_cmp(&b.azimuth));
            (0..2).any(|axis| {
                let signs =
                    clusters.windows(2).map(|pair| (pair[0].values[axis] * pair[1].values[axis]).signum());
                signs.sum::<f32>() > SURE_SIGMAS * (clusters.len() as f32).sqrt()
            })
        })
    }

    /// Says on which layers the residuals are widest, and how wide.
    pub fn widest(&self) -> String {
        let width = |(layer, clusters): (usize, Vec<&Pulls>)| {
            let of_axis = |axis: usize| median(clusters.iter().map(|pulls| pulls.values[axis].abs()));
            (of_axis(0).max(of_axis(1)) / MEDIAN_SIZE, layer)
        };
        let mut widths: Vec<(f32, usize)> = self.by_layer().into_iter().map(width).collect();
        widths.sort_by(|a, b| b.0.total_cmp(&a.0));
        let worst: Vec<String> =
            widths.iter().take(3).map(|(width, layer)| format!("{width:.1} on layer {layer}")).collect();
        format!("the residuals are wider than their errors by factors of {}", worst.join(", "))
    }
}

impl Shift {
    fn describe(&self) -> String {
        let surest = self.significance.into_iter().fold(0.0, f32::max);
        let clear = (0..4).filter(|&part| self.significance[part] >= 0.3 * surest);
        let parts: Vec<String> =
            clear.map(|part| format!("{:+.2} {}", self.size[part] * UNITS[part].0, UNITS[part].1)).collect();
        let subject = match (self.layers.start(), self.layers.end()) {
            (first, last) if first == last => format!("layer {first}"),
            (first, last) => format!("layers {first} to {last}"),
        };
        format!(
            "The residuals show a misalignment: the clusters of {subject} seem shifted against the others, by {}",
            parts.join(" and ")
        )
    }
}
