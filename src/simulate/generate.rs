//! Collisions, and the charged particles that come of them.

use super::{Collision, Particle, Random, Simulation, System, gaussian, poisson};
use crate::geometry::detector::Detector;
use crate::geometry::species::Species;
use rand::RngExt;
use rand_distr::{Distribution, Exp1, UnitSphere};
use std::f64::consts::PI;

/// Particles are made evenly up to the first |η| in a barrel. Discs take that on, to this much short of their inner
/// edges, and to the second at most.
const MAX_ETA: [f64; 2] = [1.5, 5.0];
const EDGE_MARGIN: f64 = 0.5;
/// Mean charged primaries per unit of η in pp, and their number in a head-on Pb-Pb collision.
const PP_DENSITY: f64 = 7.0;
const CENTRAL_DENSITY: f64 = 2000.0;
/// With this power of a uniform number, Pb-Pb multiplicities fall with centrality about as measured.
const CENTRALITY_POWER: f64 = 3.2;

const PION_MASS: f64 = 0.13957;
/// Each with the share of primaries up to and including it.
const SPECIES: [(Species, f64); 3] = [(Species::Pion, 0.83), (Species::Kaon, 0.95), (Species::Proton, 1.0)];

/// K⁰ₛ → π⁺π⁻ is the source of secondaries: its mass, its cτ (cm) and its number per charged primary.
const KAON_MASS: f64 = 0.49761;
const KAON_DECAY_LENGTH: f64 = 2.684;
const KAON_SHARE: f64 = 0.04;

fn max_eta(detector: &Detector) -> f64 {
    let edges = detector.layers().iter().filter_map(|layer| Some((layer.z.abs() / layer.radii?[0]).asinh()));
    (edges.fold(0.0, f64::max) - EDGE_MARGIN).clamp(MAX_ETA[0], MAX_ETA[1])
}

pub fn mean_multiplicity(simulation: &Simulation, detector: &Detector) -> f64 {
    let density = match simulation.system {
        System::Pp => PP_DENSITY,
        System::Pbpb => CENTRAL_DENSITY / (CENTRALITY_POWER + 1.0),
    };
    simulation.multiplicity.map_or(2.0 * max_eta(detector) * density, f64::from)
}

pub fn collision(
    simulation: &Simulation,
    detector: &Detector,
    rof: u32,
    random: &mut Random,
) -> (Collision, Vec<Particle>) {
    let (description, max_eta) = (detector.description(), max_eta(detector));
    let [x, y] = simulation.beam.map(|centre| centre + gaussian(description.beam_width, random));
    let position = [x, y, gaussian(description.luminous_half_length / 4.0, random)];
    let density = match simulation.system {
        System::Pp => PP_DENSITY * 0.5 * (exponential(random) + exponential(random)),
        System::Pbpb => 2.0 + CENTRAL_DENSITY * random.random::<f64>().powf(CENTRALITY_POWER),
    };
    let count = simulation.multiplicity.unwrap_or_else(|| poisson(2.0 * max_eta * density, random));

    let mut particles: Vec<Particle> =
        (0..count).map(|_| primary(simulation, max_eta, position, random)).collect();
    let is_central = |particle: &&Particle| {
        let [px, py, pz] = particle.momentum;
        pz.abs() < px.hypot(py) * 1.0_f64.sinh()
    };
    let charged = particles.iter().filter(is_central).count() as u32;
    for _ in 0..poisson(KAON_SHARE * f64::from(count), random) {
        particles.extend(kaon_decay(simulation, max_eta, position, random));
    }
    (Collision { rof, position, charged }, particles)
}

fn exponential(random: &mut Random) -> f64 {
    Exp1.sample(random)
}

fn momentum(simulation: &Simulation, max_eta: f64, mass: f64, random: &mut Random) -> [f64; 3] {
    let pt = match simulation.pt {
        Some([least, most]) => least * (most / least).powf(random.random()),
        // Heavier particles are faster: the mean is 0.48 GeV/c for pions and 1.1 for protons.
        None => (0.185 + 0.4 * mass) * (exponential(random) + exponential(random)),
    };
    let (sin, cos) = random.random_range(-PI..PI).sin_cos();
    [pt * cos, pt * sin, pt * random.random_range(-max_eta..max_eta).sinh()]
}

fn primary(simulation: &Simulation, max_eta: f64, position: [f64; 3], random: &mut Random) -> Particle {
    let draw: f64 = random.random();
    let (drawn, _) = SPECIES.into_iter().find(|&(_, share)| draw < share).unwrap_or(SPECIES[0]);
    let species = simulation.particle.unwrap_or(drawn);
    let sign = if random.random() { 1 } else { -1 };
    let (mass, charge) = (species.mass(), (sign * species.charge() as i32) as i8);
    let momentum = momentum(simulation, max_eta, mass, random);
    Particle { pdg: sign * species.pdg(), charge, mass, position, momentum, primary: true }
}

fn kaon_decay(simulation: &Simulation, max_eta: f64, origin: [f64; 3], random: &mut Random) -> [Particle; 2] {
    let beta_gamma = momentum(simulation, max_eta, KAON_MASS, random).map(|component| component / KAON_MASS);
    let gamma = (1.0 + dot(beta_gamma, beta_gamma)).sqrt();
    let proper_length = KAON_DECAY_LENGTH * exponential(random);
    let position = std::array::from_fn(|axis| origin[axis] + proper_length * beta_gamma[axis]);
    let energy = 0.5 * KAON_MASS;
    let direction: [f64; 3] = UnitSphere.sample(random);
    [1, -1].map(|charge: i8| {
        let at_rest =
            direction.map(|part| f64::from(charge) * part * (energy * energy - PION_MASS * PION_MASS).sqrt());
        let boost = energy + dot(beta_gamma, at_rest) / (gamma + 1.0);
        let momentum = std::array::from_fn(|axis| at_rest[axis] + boost * beta_gamma[axis]);
        Particle { pdg: 211 * i32::from(charge), charge, mass: PION_MASS, position, momentum, primary: false }
    })
}

pub fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn a_decays_pions_have_the_kaons_mass() {
        let [a, b] = kaon_decay(&Simulation::default(), 1.5, [0.0; 3], &mut Random::seed_from_u64(5));
        let energy = |pion: Particle| (dot(pion.momentum, pion.momentum) + PION_MASS * PION_MASS).sqrt();
        let mass =
            (2.0 * (PION_MASS * PION_MASS + energy(a) * energy(b) - dot(a.momentum, b.momentum))).sqrt();
        assert!((mass - 0.49761).abs() < 1e-9);
    }
}
