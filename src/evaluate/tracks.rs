//! Efficiencies, fake rates and resolutions.

use super::load::{Particle, Track, Tracks, Truth};
use super::statistics::{Sample, share};
use super::{Figures, figures};
use serde_json::Value;
use std::f64::consts::{PI, TAU};

/// Shorter tracks are not scored.
const MIN_CLUSTERS: usize = 4;
/// Slower particles are not expected to be found (GeV/c).
const MIN_PT: f32 = 0.1;
const PT_EDGES: [f32; 8] = [0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 2.0, f32::INFINITY];
/// A track further off than this in η and φ points the wrong way.
const MAX_ANGLE: f64 = 0.05;

/// A scored track and, if all of its clusters are one particle's, that particle with its place.
pub struct Labelled<'a> {
    pub track: &'a Track,
    pub particle: Option<(usize, &'a Particle)>,
}

pub fn label<'a>(truth: &'a Truth, found: &'a Tracks) -> Vec<Labelled<'a>> {
    let label = |track: &'a Track| {
        let first = truth.owners[track.clusters[0]];
        let owner = first.filter(|_| track.clusters.iter().all(|&row| truth.owners[row] == first));
        Labelled { track, particle: owner.map(|place| (place as usize, &truth.particles[place as usize])) }
    };
    found.tracks.iter().filter(|track| track.clusters.len() >= MIN_CLUSTERS).map(label).collect()
}

fn crossed(particle: &Particle) -> usize {
    particle.layers.count_ones() as usize
}

fn pt_residual((track, particle): &(&Track, &Particle)) -> f64 {
    track.pt / f64::from(particle.pt) - 1.0
}

fn phi_residual((track, particle): &(&Track, &Particle)) -> f64 {
    (track.phi - particle.momentum[1].atan2(particle.momentum[0]) + PI).rem_euclid(TAU) - PI
}

fn eta_residual((track, particle): &(&Track, &Particle)) -> f64 {
    track.eta - (particle.momentum[2] / f64::from(particle.pt)).asinh()
}

/// How often each particle was found by a pure track, and whether by one with all of its layers.
struct Finds<'a> {
    particles: &'a [Particle],
    matches: Vec<u32>,
    complete: Vec<bool>,
}

impl Finds<'_> {
    /// The shares of the `wanted` particles that were found, and found complete.
    fn efficiencies(&self, wanted: impl Fn(&Particle) -> bool) -> [Value; 2] {
        let places = || (0..self.particles.len()).filter(|&place| wanted(&self.particles[place]));
        [
            share(places().map(|place| self.matches[place] > 0)).into(),
            share(places().map(|place| self.complete[place])).into(),
        ]
    }
}

pub fn score(truth: &Truth, layers: usize, labelled: &[Labelled]) -> Figures {
    let count = truth.particles.len();
    let mut finds =
        Finds { particles: &truth.particles, matches: vec![0; count], complete: vec![false; count] };
    for (track, (place, particle)) in labelled.iter().filter_map(|each| Some((each.track, each.particle?))) {
        finds.matches[place] += 1;
        finds.complete[place] |= track.clusters.len() == crossed(particle);
    }
    let is_long =
        |particle: &Particle| particle.primary && particle.pt >= MIN_PT && crossed(particle) == layers;
    let is_gapped = |particle: &Particle| {
        particle.primary
            && particle.pt >= MIN_PT
            && (layers.saturating_sub(2)..layers).contains(&crossed(particle))
    };
    let is_secondary =
        |particle: &Particle| !particle.primary && particle.pt >= MIN_PT && crossed(particle) >= MIN_CLUSTERS;
    let is_full = |track: &Track| track.clusters.len() == layers;

    let pure = || labelled.iter().filter_map(|each| Some((each.track, each.particle?.1)));
    let measured: Vec<_> = pure().filter(|&(track, particle)| is_full(track) && is_long(particle)).collect();
    let pt_residuals: Sample = measured.iter().map(pt_residual).collect();
    let short = pure().filter(|(track, _)| !is_full(track));
    let short = short
        .map(|(track, particle)| track.charge / track.pt * f64::from(particle.pt) / particle.charge - 1.0);
    let milli_width = |residual: fn(&(&Track, &Particle)) -> f64| {
        measured.iter().map(|pair| 1e3 * residual(pair)).collect::<Sample>().width()
    };
    let with_charge = measured.iter().filter(|(track, _)| !track.charge.is_nan());
    let fake_rate = |wanted: &dyn Fn(&Track) -> bool| {
        share(labelled.iter().filter(|each| wanted(each.track)).map(|each| each.particle.is_none()))
    };
    let mut used = vec![false; truth.owners.len()];
    let uses = labelled.iter().flat_map(|each| &each.track.clusters);

    let in_bin = |edges: &[f32]| {
        let bin = edges[0]..edges[1];
        let wanted = |particle: &Particle| is_long(particle) && bin.contains(&particle.pt);
        let [efficiency, full] = finds.efficiencies(wanted);
        let residuals: Sample =
            measured.iter().filter(|(_, particle)| wanted(particle)).map(pt_residual).collect();
        figures([
            ("pt_from", crate::as_typed(bin.start).into()),
            ("long_primaries", truth.particles.iter().filter(|particle| wanted(particle)).count().into()),
            ("efficiency", efficiency),
            ("efficiency_full", full),
            ("fake_rate", fake_rate(&|track| bin.contains(&(track.pt as f32))).into()),
            ("pt_resolution", residuals.width().into()),
        ])
    };
    let [long, long_full] = finds.efficiencies(is_long);
    let [gapped, gapped_full] = finds.efficiencies(is_gapped);
    let [secondary, secondary_full] = finds.efficiencies(is_secondary);
    figures([
        ("tracks", labelled.len().into()),
        ("long_primaries", truth.particles.iter().filter(|particle| is_long(particle)).count().into()),
        ("efficiency", long),
        ("efficiency_full", long_full),
        ("efficiency_gapped", gapped),
        ("efficiency_gapped_full", gapped_full),
        ("efficiency_secondary", secondary),
        ("efficiency_secondary_full", secondary_full),
        ("fake_rate", fake_rate(&|_| true).into()),
        ("fake_rate_full", fake_rate(&is_full).into()),
        (
            "clone_rate",
            share(finds.matches.iter().filter(|&&count| count > 0).map(|&count| count > 1)).into(),
        ),
        ("shared_clusters", uses.filter(|&&row| std::mem::replace(&mut used[row], true)).count().into()),
        ("pt_resolution", pt_residuals.width().into()),
        ("pt_bias", pt_residuals.median().into()),
        ("pt_resolution_short", short.collect::<Sample>().width().into()),
        ("phi_resolution_mrad", milli_width(phi_residual).into()),
        ("eta_resolution_milli", milli_width(eta_residual).into()),
        (
            "wrong_direction",
            share(measured.iter().map(|pair| phi_residual(pair).hypot(eta_residual(pair)) > MAX_ANGLE))
                .into(),
        ),
        (
            "wrong_charge",
            share(with_charge.map(|(track, particle)| track.charge * particle.charge <= 0.0)).into(),
        ),
        ("by_pt", PT_EDGES.windows(2).map(in_bin).collect()),
    ])
}
