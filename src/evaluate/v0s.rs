//! Decays and conversions, against the truth.

use super::columns::{across, reals, wholes};
use super::statistics::{Estimate, Sample, binned, share};
use super::truth::{Particle, Truth};
use super::{Figures, Study, figures, measured, tracks};
use crate::base::error::{Error, Result};
use crate::geometry::species::Species;
use crate::table::Table;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

/// A true V0 is findable if both daughters have this pT (GeV/c), and enough layers for a track.
const MIN_PT: f64 = 0.1;
/// A daughter's track stands for the particle that has made this share of its clusters.
const MAJORITY: f64 = 0.75;
/// Two particles from one point are a true V0 if their mass is this near the mother's (GeV/c²).
const MASS_TOLERANCE: f64 = 0.02;
pub const RADIUS_EDGES: [f64; 10] = [0.0, 0.5, 1.0, 2.0, 3.0, 4.5, 7.0, 10.0, 15.0, 20.5];

/// A kind of V0.
pub struct Mother {
    /// As the figures call it.
    pub name: &'static str,
    /// As the plots do.
    pub symbol: &'static str,
    pub pdg: i64,
    pub mass: f64,
    /// The positive and the negative daughter of the particle. The antiparticle has them the other way round.
    daughters: [Species; 2],
}

pub const MOTHERS: [Mother; 3] = [
    Mother { name: "k0s", symbol: "K⁰ₛ", pdg: 310, mass: 0.497_611, daughters: [Species::Pion; 2] },
    Mother {
        name: "lambda",
        symbol: "Λ",
        pdg: 3122,
        mass: 1.115_683,
        daughters: [Species::Proton, Species::Pion],
    },
    Mother { name: "gamma", symbol: "γ", pdg: 22, mass: 0.0, daughters: [Species::Electron; 2] },
];

/// A row of a result's table of V0s.
pub struct V0 {
    pub rof: i64,
    pub vertex: usize,
    /// The rows of its positive and its negative track.
    pub daughters: [usize; 2],
    pub pdg: i64,
    pub hypothesis: i64,
    pub mass: f64,
    pub position: [f64; 3],
    variances: [f64; 3],
    pub pt: f64,
    /// α and qT.
    pub armenteros: [f64; 2],
    pub score: f64,
}

pub fn read(table: &Table, tracks: usize) -> Result<Vec<V0>> {
    let [rof, vertex, positive, negative, pdg, hypothesis] =
        wholes(table, ["rof", "vertex", "positive", "negative", "pdg", "hypothesis"])?;
    let (position, variances) =
        (reals(table, ["x", "y", "z"])?, reals(table, ["cov_x_x", "cov_y_y", "cov_z_z"])?);
    let rest = reals(table, ["mass", "px", "py", "alpha", "qt", "score"])?;
    let v0 = |row: usize| {
        let daughters = [positive[row], negative[row]].map(|track| track as usize);
        if daughters.iter().any(|&track| track >= tracks) {
            return Err(Error::Input(format!("{}: a daughter is not among the tracks", table.place(row))));
        }
        let [mass, px, py, alpha, qt, score] = across(&rest, row);
        Ok(V0 {
            rof: rof[row],
            vertex: vertex[row] as usize,
            daughters,
            pdg: pdg[row],
            hypothesis: hypothesis[row],
            mass,
            position: across(&position, row),
            variances: across(&variances, row),
            pt: px.hypot(py),
            armenteros: [alpha, qt],
            score,
        })
    };
    (0..rof.len()).map(v0).collect()
}

/// The places of a true V0's positive and negative daughter among the particles, and its PDG code.
type Key = ([usize; 2], i64);

impl Mother {
    /// The code of the particle or antiparticle whose daughters these two are, if they are.
    fn code_of(&self, pair: [&Particle; 2]) -> Option<i64> {
        let [first, second] = self.daughters;
        let fits = |species: &[Species; 2]| {
            let (mut energy, mut momentum) = (0.0, [0.0; 3]);
            for (particle, species) in pair.iter().zip(species) {
                energy += particle.momentum.iter().fold(species.mass(), |sum, &part| sum.hypot(part));
                momentum = [0, 1, 2].map(|axis| momentum[axis] + particle.momentum[axis]);
            }
            let mass = momentum.iter().fold(energy * energy, |rest, part| rest - part * part).max(0.0).sqrt();
            pair.iter()
                .zip(species)
                .all(|(particle, species)| particle.pdg.abs() == i64::from(species.pdg().abs()))
                && (mass - self.mass).abs() < MASS_TOLERANCE
        };
        [([first, second], self.pdg), ([second, first], -self.pdg)]
            .into_iter()
            .find(|each| fits(&each.0))
            .map(|each| each.1)
    }

    fn true_v0s(&self, truth: &Truth) -> Vec<Key> {
        let mut by_point: HashMap<_, Vec<usize>> = HashMap::new();
        for (place, particle) in truth.particles.iter().enumerate().filter(|(_, particle)| !particle.primary)
        {
            by_point
                .entry((particle.collision, particle.position.map(f64::to_bits)))
                .or_default()
                .push(place);
        }
        let mut found = Vec::new();
        for places in by_point.values() {
            let of_sign = |sign: f64| {
                places.iter().copied().filter(move |&place| truth.particles[place].charge * sign > 0.0)
            };
            for pair in
                of_sign(1.0).flat_map(|positive| of_sign(-1.0).map(move |negative| [positive, negative]))
            {
                found
                    .extend(self.code_of(pair.map(|place| &truth.particles[place])).map(|code| (pair, code)));
            }
        }
        found
    }

    pub fn selected<'a>(&self, v0s: &'a [V0]) -> impl Iterator<Item = &'a V0> + Clone + use<'a> {
        let pdg = self.pdg;
        v0s.iter().filter(move |v0| v0.pdg.abs() == pdg)
    }
}

/// The place of the particle that a track stands for.
fn particle_of(study: &Study, truth: &Truth, track: usize) -> Option<usize> {
    let clusters = &study.tracks[track].clusters;
    let owners = || clusters.iter().filter_map(|&row| truth.owners[row][0]);
    let has_most = |owner: &u32| {
        owners().filter(|other| other == owner).count() as f64 >= MAJORITY * clusters.len() as f64
    };
    owners().find(has_most).map(|place| place as usize)
}

/// What has become of one kind of V0.
pub struct Outcome<'a> {
    /// The decay radius of each that is findable, and whether it is selected as what it is.
    findable: Vec<(f64, bool)>,
    /// Those that are rightly selected, with their true decay points.
    right: Vec<(&'a V0, [f64; 3])>,
}

impl<'a> Outcome<'a> {
    pub fn of(study: &Study, truth: &Truth, v0s: &'a [V0], mother: &Mother) -> Outcome<'a> {
        let all = mother.true_v0s(truth);
        let mut missing: HashSet<Key> = all.iter().copied().collect();
        let mut right = Vec::new();
        for v0 in mother.selected(v0s) {
            if let [Some(positive), Some(negative)] =
                v0.daughters.map(|track| particle_of(study, truth, track))
                && missing.remove(&([positive, negative], v0.pdg))
            {
                right.push((v0, truth.particles[positive].position));
            }
        }
        let is_trackable = |&place: &usize| {
            truth.particles[place].pt >= MIN_PT && truth.particles[place].crossed() >= tracks::MIN_CLUSTERS
        };
        let findable = all.iter().filter(|(pair, _)| pair.iter().all(is_trackable)).map(|key| {
            let [x, y, _] = truth.particles[key.0[0]].position;
            (x.hypot(y), !missing.contains(key))
        });
        Outcome { findable: findable.collect(), right }
    }

    /// The findable ones in each bin of [`RADIUS_EDGES`], and the efficiency.
    pub fn by_radius(&self) -> impl Iterator<Item = (usize, Option<Estimate>)> {
        let bins = binned(&RADIUS_EDGES, self.findable.iter().copied());
        bins.into_iter().map(|bin| (bin.len(), share(bin.into_iter())))
    }
}

/// The tables `v0s` and, with truth, `v0s_by_radius`.
pub fn score(study: &Study, v0s: &[V0]) -> Figures {
    let (mut rows, mut by_radius) = (Vec::new(), Vec::new());
    for mother in &MOTHERS {
        let selected = mother.selected(v0s).count();
        let mut row = figures([("mother", mother.name.into()), ("selected", selected.into())]);
        let outcome = study.truth.as_ref().map(|truth| Outcome::of(study, truth, v0s, mother));
        let mut peak: Vec<&V0> = mother.selected(v0s).collect();
        if let Some(outcome) = &outcome {
            peak = outcome.right.iter().map(|each| each.0).collect();
            row.insert("findable".into(), outcome.findable.len().into());
            let pulls = outcome.right.iter().flat_map(|(v0, point)| {
                [0, 1, 2].map(|axis| (v0.position[axis] - point[axis]) / v0.variances[axis].sqrt())
            });
            let estimates = [
                ("efficiency", share(outcome.findable.iter().map(|each| each.1))),
                ("purity", share((0..selected).map(|nth| nth < outcome.right.len()))),
                ("pull_width", pulls.collect::<Sample>().width()),
            ];
            row = measured(row, estimates);
            for (from, (count, efficiency)) in RADIUS_EDGES.into_iter().zip(outcome.by_radius()) {
                let exact = figures([
                    ("mother", mother.name.into()),
                    ("radius_from", from.into()),
                    ("findable", count.into()),
                ]);
                by_radius.extend((count > 0).then(|| measured(exact, [("efficiency", efficiency)])));
            }
        }
        let offsets: Sample = peak.iter().map(|v0| 1e3 * (v0.mass - mother.mass)).collect();
        rows.push(measured(row, [("mass_bias_mev", offsets.centre()), ("mass_width_mev", offsets.width())]));
    }
    let mut all = figures([("v0s", Value::from(rows))]);
    all.extend(study.truth.is_some().then(|| ("v0s_by_radius".to_owned(), by_radius.into())));
    all
}
