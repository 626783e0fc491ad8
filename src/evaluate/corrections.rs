//! Efficiency and fake rate in bins of pT and η, as a table with which to correct a spectrum.

use super::fates::Class;
use super::statistics::{Estimate, share};
use super::truth::Truth;
use super::{Study, tracks};
use crate::table::Value;
use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use std::sync::Arc;

/// Whether each particle of a bin was found, and whether each track of it is fake or a secondary's.
#[derive(Clone, Default)]
struct Bin {
    primaries: Vec<bool>,
    long_primaries: Vec<bool>,
    fakes: Vec<bool>,
    secondaries: Vec<bool>,
}

/// A row for each bin, by pT and then by η. Particles go by their true values, and tracks by their fitted ones.
pub fn table(study: &Study, truth: &Truth, pt_edges: &[f64], eta_edges: &[f64]) -> RecordBatch {
    let columns = eta_edges.len() - 1;
    let mut bins = vec![Bin::default(); (pt_edges.len() - 1) * columns];
    let place = |pt: f64, eta: f64| {
        let along = |edges: &[f64], value| {
            edges.partition_point(|&edge| edge <= value).checked_sub(1).filter(|&bin| bin + 1 < edges.len())
        };
        Some(along(pt_edges, pt)? * columns + along(eta_edges, eta)?)
    };
    let mut is_found = vec![false; truth.particles.len()];
    for each in tracks::label(truth, &study.tracks) {
        each.particle.inspect(|&(particle, _)| is_found[particle] = true);
        if let Some(bin) = place(each.track.pt, each.track.eta) {
            bins[bin].fakes.push(each.particle.is_none());
            bins[bin].secondaries.push(each.particle.is_some_and(|(_, particle)| !particle.primary));
        }
    }
    for (particle, &found) in truth.particles.iter().zip(&is_found).filter(|(particle, _)| particle.primary) {
        place(particle.pt, particle.eta()).inspect(|&bin| bins[bin].primaries.push(found));
    }
    for fate in study.fates.iter().filter(|fate| fate.class == Class::Long) {
        let particle = &truth.particles[fate.particle];
        place(particle.pt, particle.eta()).inspect(|&bin| bins[bin].long_primaries.push(fate.found));
    }

    let reals = |value: &dyn Fn(usize) -> Option<f64>| {
        Arc::new((0..bins.len()).map(value).collect::<Float64Array>()) as ArrayRef
    };
    let mut table = vec![
        ("pt_from".to_owned(), reals(&|bin| Some(pt_edges[bin / columns]))),
        ("pt_to".to_owned(), reals(&|bin| Some(pt_edges[bin / columns + 1]))),
        ("eta_from".to_owned(), reals(&|bin| Some(eta_edges[bin % columns]))),
        ("eta_to".to_owned(), reals(&|bin| Some(eta_edges[bin % columns + 1]))),
    ];
    let mut add = |count: Option<&str>, name: &str, flags: fn(&Bin) -> &[bool]| {
        let counts = bins.iter().map(|bin| flags(bin).len() as i64).collect();
        table.extend(count.map(|name| (name.to_owned(), Value::array(counts))));
        let estimate = |bin: usize| share(flags(&bins[bin]).iter().copied());
        table.push((name.to_owned(), reals(&|bin| Some(estimate(bin)?.value))));
        table.push((
            format!("{name}{}", super::UNCERTAINTY),
            reals(&|bin| estimate(bin).map(Estimate::uncertainty)),
        ));
    };
    add(Some("primaries"), "efficiency_all", |bin| &bin.primaries);
    add(Some("long_primaries"), "efficiency", |bin| &bin.long_primaries);
    add(Some("tracks"), "fake_rate", |bin| &bin.fakes);
    add(None, "secondary_share", |bin| &bin.secondaries);
    RecordBatch::try_from_iter(table).expect("every column has a value for each bin")
}
