//! Efficiency against what is true of a particle. That against pT is in `tracks`.

use super::fates::{Class, Fate, efficiencies};
use super::statistics::{Estimate, binned, even_edges};
use super::truth::{Particle, Truth};
use super::{Study, figures, measured};
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;
use std::f64::consts::PI;

/// Each species that is told apart, by its PDG code without the sign; the last stands for the rest.
const SPECIES: [(u64, &str); 6] =
    [(11, "electron"), (13, "muon"), (211, "pion"), (321, "kaon"), (2212, "proton"), (0, "other")];
const RADIUS_EDGES: [f64; 12] = [0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 11.0, 15.0, 20.0, 25.0, f64::INFINITY];
/// In charged primaries with |η| < 1.
pub const MULTIPLICITY_EDGES: [f64; 14] =
    [0.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0, 1e3, 2e3, 5e3, 1e4, f64::INFINITY];

pub fn species_of(particle: &Particle) -> (usize, &'static str) {
    let place = SPECIES.iter().position(|&(code, _)| code == particle.pdg.unsigned_abs());
    let place = place.unwrap_or(SPECIES.len() - 1);
    (place, SPECIES[place].1)
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bins {
    Edges(Vec<f64>),
    Names(Vec<String>),
}

pub struct Trend {
    pub name: &'static str,
    /// The name of the column that tells the bins apart.
    column: &'static str,
    pub class: Class,
    pub bins: Bins,
    /// Each bin's particles, and the shares that were found and found complete.
    pub rows: Vec<(usize, [Option<Estimate>; 2])>,
}

impl Trend {
    /// A record for each bin that is not empty.
    pub fn table(&self) -> Value {
        let row = |(index, &(count, [found, full])): (usize, &(usize, [Option<Estimate>; 2]))| {
            let bin: Value = match &self.bins {
                Bins::Edges(edges) => edges[index].into(),
                Bins::Names(names) => names[index].as_str().into(),
            };
            let exact = figures([(self.column, bin), (self.class.name(), count.into())]);
            (count > 0).then(|| measured(exact, [("efficiency", found), ("efficiency_full", full)]))
        };
        self.rows.iter().enumerate().filter_map(row).collect()
    }
}

/// Each collision's charged primaries with |η| < 1: as its table says, or else those that left a cluster.
fn multiplicities(truth: &Truth) -> HashMap<i64, f64> {
    let mut counts = HashMap::new();
    let central = |each: &&Particle| each.primary && each.collision >= 0 && each.eta().abs() < 1.0;
    truth.particles.iter().filter(central).for_each(|each| *counts.entry(each.collision).or_default() += 1.0);
    let stated = truth.collisions.iter().flatten().filter(|collision| !collision.size.is_nan());
    counts.extend(stated.map(|collision| (collision.number, collision.size)));
    counts
}

/// Against η, φ, species, production radius and multiplicity.
pub fn all(study: &Study, truth: &Truth) -> [Trend; 5] {
    let trend = |name, column, class, edges: Vec<f64>, key: &dyn Fn(&Particle) -> f64| {
        let fates = study.fates.iter().filter(|fate| fate.class == class);
        let bins = binned(&edges, fates.map(|fate| (key(&truth.particles[fate.particle]), fate)));
        let row = |bin: &Vec<&Fate>| (bin.len(), efficiencies(bin.iter().copied()));
        Trend { name, column, class, bins: Bins::Edges(edges), rows: bins.iter().map(row).collect() }
    };
    let multiplicities = multiplicities(truth);
    let multiplicity = |each: &Particle| multiplicities.get(&each.collision).copied().unwrap_or(f64::NAN);
    let radius = |each: &Particle| each.position[0].hypot(each.position[1]);
    let places = even_edges(0.0, SPECIES.len() as f64, SPECIES.len() as u32);
    [
        trend("by_eta", "eta_from", Class::Long, even_edges(-3.0, 3.0, 24), &Particle::eta),
        trend("by_phi", "phi_from", Class::Long, even_edges(-PI, PI, 12), &|each| {
            each.phi().min(PI.next_down())
        }),
        Trend {
            bins: Bins::Names(SPECIES.map(|(_, name)| name.into()).into()),
            ..trend("by_species", "species", Class::Long, places, &|each| species_of(each).0 as f64)
        },
        trend("by_radius", "radius_from", Class::Secondary, RADIUS_EDGES.into(), &radius),
        trend("by_multiplicity", "multiplicity_from", Class::Long, MULTIPLICITY_EDGES.into(), &multiplicity),
    ]
}
