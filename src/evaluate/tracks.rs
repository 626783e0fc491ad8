//! Efficiencies, fake rates and resolutions.

use super::fates::{Class, Fate, efficiencies};
use super::load::Track;
use super::statistics::{Estimate, Sample, binned, share};
use super::truth::{Particle, Truth};
use super::{Figures, Study, figures, measured};
use std::collections::HashMap;
use std::f64::consts::{PI, TAU};

/// Shorter tracks are not scored.
pub const MIN_CLUSTERS: usize = 4;
pub const PT_EDGES: [f64; 8] = [0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 2.0, f64::INFINITY];
/// A track further off than this in η and φ points the wrong way.
const MAX_ANGLE: f64 = 0.05;

/// A scored track and, if all of its clusters are one particle's, that particle with its place.
pub struct Labelled<'a> {
    pub track: &'a Track,
    pub particle: Option<(usize, &'a Particle)>,
}

pub fn label<'a>(truth: &'a Truth, tracks: &'a [Track]) -> Vec<Labelled<'a>> {
    let label = |track: &'a Track| {
        let owner = truth.sole_owner(track.clusters.iter().copied());
        Labelled { track, particle: owner.map(|place| (place, &truth.particles[place])) }
    };
    tracks.iter().filter(|track| track.clusters.len() >= MIN_CLUSTERS).map(label).collect()
}

type Pair<'a> = (&'a Track, &'a Particle);

fn pt_residual((track, particle): &Pair) -> f64 {
    track.pt / particle.pt - 1.0
}

fn phi_residual((track, particle): &Pair) -> f64 {
    (track.phi - particle.phi() + PI).rem_euclid(TAU) - PI
}

fn eta_residual((track, particle): &Pair) -> f64 {
    track.eta - particle.eta()
}

fn pure<'a>(labelled: &[Labelled<'a>]) -> impl Iterator<Item = Pair<'a>> {
    labelled.iter().filter_map(|each| Some((each.track, each.particle?.1)))
}

/// The pure tracks of long primaries that have every layer: those that resolutions are measured on.
fn whole<'a>(labelled: &[Labelled<'a>], layers: usize) -> impl Iterator<Item = Pair<'a>> {
    pure(labelled).filter(move |(track, particle)| {
        track.clusters.len() >= layers && Class::of(particle, layers) == Some(Class::Long)
    })
}

/// The main figures in one bin of pT.
pub struct PtBin {
    pub long_primaries: usize,
    pub efficiencies: [Option<Estimate>; 2],
    pub fake_rate: Option<Estimate>,
    pub pt_resolution: Option<Estimate>,
}

pub fn by_pt(study: &Study, truth: &Truth, labelled: &[Labelled], edges: &[f64]) -> Vec<PtBin> {
    let long = study.fates.iter().filter(|fate| fate.class == Class::Long);
    let fates = binned(edges, long.map(|fate| (truth.particles[fate.particle].pt, fate)));
    let fakes = binned(edges, labelled.iter().map(|each| (each.track.pt, each.particle.is_none())));
    let residuals =
        binned(edges, whole(labelled, study.long_length()).map(|pair| (pair.1.pt, pt_residual(&pair))));
    let bin = |((fates, fakes), residuals): ((Vec<&Fate>, Vec<bool>), Vec<f64>)| PtBin {
        long_primaries: fates.len(),
        efficiencies: efficiencies(fates.iter().copied()),
        fake_rate: share(fakes.into_iter()),
        pt_resolution: Sample::from_iter(residuals).width(),
    };
    fates.into_iter().zip(fakes).zip(residuals).map(bin).collect()
}

/// The share of the primaries' pure tracks that carry their collision's readout frame, or an earlier one in which it
/// is seen. Nothing if the truth does not say when collisions are seen.
fn right_rof(truth: &Truth, labelled: &[Labelled]) -> Option<Option<Estimate>> {
    let collisions = truth.collisions.iter().flatten();
    let rofs: HashMap<i64, _> =
        collisions.filter_map(|each| Some((each.number, each.span?[0]..=each.rof))).collect();
    let primaries = pure(labelled).filter(|(_, particle)| particle.primary);
    let flags =
        primaries.filter_map(|(track, particle)| Some(rofs.get(&particle.collision)?.contains(&track.rof)));
    (!rofs.is_empty()).then(|| share(flags))
}

pub fn score(study: &Study, truth: &Truth, labelled: &[Labelled]) -> Figures {
    let layers = study.long_length();
    let mut matches = vec![0_u32; truth.particles.len()];
    labelled.iter().filter_map(|each| each.particle).for_each(|(place, _)| matches[place] += 1);
    let is_full = |track: &Track| track.clusters.len() >= layers;

    let whole: Vec<Pair> = whole(labelled, layers).collect();
    let pt_residuals: Sample = whole.iter().map(pt_residual).collect();
    let short = pure(labelled).filter(|(track, _)| !is_full(track));
    let short = short.map(|(track, particle)| track.charge / track.pt * particle.pt / particle.charge - 1.0);
    let milli_width = |residual: fn(&Pair) -> f64| {
        whole.iter().map(|pair| 1e3 * residual(pair)).collect::<Sample>().width()
    };
    let with_charge = whole.iter().filter(|(track, _)| !track.charge.is_nan());
    let fake_rate = |wanted: &dyn Fn(&Track) -> bool| {
        share(labelled.iter().filter(|each| wanted(each.track)).map(|each| each.particle.is_none()))
    };
    let mut used = vec![false; truth.owners.len()];
    let uses = labelled.iter().flat_map(|each| &each.track.clusters);

    let of_class = |class| study.fates.iter().filter(move |fate| fate.class == class);
    let [[long, long_full], [gapped, gapped_full], [secondary, secondary_full], [soft, soft_full]] =
        Class::ALL.map(|class| efficiencies(of_class(class)));
    let counts = figures([
        ("tracks", labelled.len().into()),
        ("long_primaries", of_class(Class::Long).count().into()),
        ("soft_primaries", of_class(Class::Soft).count().into()),
        ("shared_clusters", uses.filter(|&&row| std::mem::replace(&mut used[row], true)).count().into()),
    ]);
    let mut all = measured(
        counts,
        [
            ("efficiency", long),
            ("efficiency_full", long_full),
            ("efficiency_gapped", gapped),
            ("efficiency_gapped_full", gapped_full),
            ("efficiency_secondary", secondary),
            ("efficiency_secondary_full", secondary_full),
            ("efficiency_soft", soft),
            ("efficiency_soft_full", soft_full),
            ("fake_rate", fake_rate(&|_| true)),
            ("fake_rate_full", fake_rate(&is_full)),
            ("clone_rate", share(matches.iter().filter(|&&count| count > 0).map(|&count| count > 1))),
            ("pt_resolution", pt_residuals.width()),
            ("pt_bias", pt_residuals.centre()),
            ("pt_resolution_short", short.collect::<Sample>().width()),
            ("phi_resolution_mrad", milli_width(phi_residual)),
            ("eta_resolution_milli", milli_width(eta_residual)),
            (
                "wrong_direction",
                share(whole.iter().map(|pair| phi_residual(pair).hypot(eta_residual(pair)) > MAX_ANGLE)),
            ),
            (
                "wrong_charge",
                share(with_charge.map(|(track, particle)| track.charge * particle.charge <= 0.0)),
            ),
        ],
    );
    if let Some(estimate) = right_rof(truth, labelled) {
        all = measured(all, [("right_rof", estimate)]);
    }
    let row = |(from, bin): (f64, PtBin)| {
        measured(
            figures([("pt_from", from.into()), ("long_primaries", bin.long_primaries.into())]),
            [
                ("efficiency", bin.efficiencies[0]),
                ("efficiency_full", bin.efficiencies[1]),
                ("fake_rate", bin.fake_rate),
                ("pt_resolution", bin.pt_resolution),
            ],
        )
    };
    let bins = by_pt(study, truth, labelled, &PT_EDGES);
    all.insert("by_pt".into(), PT_EDGES.into_iter().zip(bins).map(row).collect());
    all
}
