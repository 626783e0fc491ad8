//! Whether the errors that a fit states are the errors that it makes.

use super::statistics::{Estimate, Sample, binned};
use super::tracks::{Labelled, PT_EDGES};
use super::{Figures, figures, measured};
use crate::geometry::helix::Helix;
use crate::output::tables::PARAMETERS;

const PION: u64 = 211;
/// The single figures are for tracks above this (GeV/c).
const MIN_PT: f64 = 0.2;

/// How far off the pure track of a primary pion is, in each parameter.
pub struct Errors {
    pt: f64,
    made: [f64; 5],
    stated: [f64; 5],
}

fn errors_of(labelled: &Labelled, bz: f64) -> Option<Errors> {
    let (state, (_, particle)) = (&labelled.track.inner, labelled.particle?);
    if !particle.primary || particle.pdg.unsigned_abs() != PION {
        return None;
    }
    let there = Helix::new(particle.position, particle.momentum, particle.charge, bz)
        .at_plane(state.alpha, state.x)?;
    let truth = [
        there.local(state.alpha)[1],
        there.position[2],
        (there.phi - state.alpha).sin(),
        there.tan_lambda,
        particle.charge / particle.pt,
    ];
    let made = std::array::from_fn(|index| state.values[index] - truth[index]);
    Some(Errors { pt: particle.pt, made, stated: state.variances.map(f64::sqrt) })
}

pub fn errors(labelled: &[Labelled], bz: Option<f64>) -> Vec<Errors> {
    labelled.iter().filter_map(|each| errors_of(each, bz?)).collect()
}

/// The error of one parameter over its stated error, for each track that is fast enough.
pub fn pulls(all: &[Errors], parameter: usize) -> impl Iterator<Item = f64> {
    all.iter().filter(|each| each.pt > MIN_PT).map(move |each| each.made[parameter] / each.stated[parameter])
}

/// The impact parameter's resolution (µm) across the beam and along it, in bins of pT.
pub fn impact_resolutions(all: &[Errors], edges: &[f64]) -> Vec<[Option<Estimate>; 2]> {
    let widths = |bin: &Vec<&Errors>| {
        [0, 1].map(|index| bin.iter().map(|each| 1e4 * each.made[index]).collect::<Sample>().width())
    };
    binned(edges, all.iter().map(|each| (each.pt, each))).iter().map(widths).collect()
}

pub fn score(all: &[Errors]) -> Figures {
    let impact = |exact: Figures, [xy, z]: [Option<Estimate>; 2]| {
        measured(exact, [("dca_xy_resolution_um", xy), ("dca_z_resolution_um", z)])
    };
    let pull = |(index, name): (usize, &str)| {
        let pulls: Sample = pulls(all, index).collect();
        measured(
            figures([("parameter", name.into())]),
            [("median", pulls.centre()), ("width", pulls.width())],
        )
    };
    let by_pt = PT_EDGES.into_iter().zip(impact_resolutions(all, &PT_EDGES));
    let tables = figures([
        ("dca_by_pt", by_pt.map(|(from, bin)| impact(figures([("pt_from", from.into())]), bin)).collect()),
        ("pulls", PARAMETERS.into_iter().enumerate().map(pull).collect()),
    ]);
    impact(tables, impact_resolutions(all, &[MIN_PT, f64::INFINITY])[0])
}
