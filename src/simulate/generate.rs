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

/// Each with the share of primaries up to and including it.
const SPECIES: [(Species, f64); 3] = [(Species::Pion, 0.83), (Species::Kaon, 0.95), (Species::Proton, 1.0)];

/// A neutral particle that decays in two.
struct Mother {
    mass: f64,
    /// Its cτ (cm).
    decay_length: f64,
    /// How many decay this way for each charged primary.
    share: f64,
    /// The positive daughter and the negative one.
    daughters: [Species; 2],
}

const KAON: Mother =
    Mother { mass: 0.49761, decay_length: 2.684, share: 0.04, daughters: [Species::Pion; 2] };
const LAMBDA: Mother =
    Mother { mass: 1.115_683, decay_length: 7.89, share: 0.007, daughters: [Species::Proton, Species::Pion] };
const ANTILAMBDA: Mother = Mother { daughters: [Species::Pion, Species::Proton], ..LAMBDA };

/// The photons for each charged primary, most of them from π⁰, and the probability that one converts in a radiation
/// length.
const PHOTON_SHARE: f64 = 1.0;
const CONVERSIONS_PER_LENGTH: f64 = 7.0 / 9.0;
/// A photon with less energy is not followed (GeV).
const LEAST_PHOTON_ENERGY: f64 = 0.05;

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
    for _ in 0..poisson(KAON.share * f64::from(count), random) {
        particles.extend(decay(simulation, &KAON, max_eta, position, random));
    }
    (Collision { rof, position, charged, primaries: count }, particles)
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

/// The daughters of a collision's Λ, and the electrons of its photons.
pub fn rare_secondaries(
    simulation: &Simulation,
    detector: &Detector,
    collision: &Collision,
    random: &mut Random,
) -> Vec<Particle> {
    let (max_eta, primaries) = (max_eta(detector), f64::from(collision.primaries));
    let mut particles = Vec::new();
    for mother in [LAMBDA, ANTILAMBDA] {
        for _ in 0..poisson(mother.share * primaries, random) {
            particles.extend(decay(simulation, &mother, max_eta, collision.position, random));
        }
    }
    for _ in 0..poisson(PHOTON_SHARE * primaries, random) {
        let photon = momentum(simulation, max_eta, 0.0, random);
        let point = conversion_point(detector, collision.position, photon, random);
        particles.extend(point.into_iter().flat_map(|point| conversion(point, photon, random)));
    }
    particles
}

fn daughter(species: Species, charge: i8, position: [f64; 3], momentum: [f64; 3]) -> Particle {
    let pdg = species.pdg() * i32::from(charge);
    Particle { pdg, charge, mass: species.mass(), position, momentum, primary: false }
}

fn decay(
    simulation: &Simulation,
    mother: &Mother,
    max_eta: f64,
    origin: [f64; 3],
    random: &mut Random,
) -> [Particle; 2] {
    let beta_gamma =
        momentum(simulation, max_eta, mother.mass, random).map(|component| component / mother.mass);
    let gamma = (1.0 + dot(beta_gamma, beta_gamma)).sqrt();
    let proper_length = mother.decay_length * exponential(random);
    let position = std::array::from_fn(|axis| origin[axis] + proper_length * beta_gamma[axis]);
    let direction: [f64; 3] = UnitSphere.sample(random);
    let [first, second] = mother.daughters;
    [(first, second, 1), (second, first, -1)].map(|(own, other, charge): (_, _, i8)| {
        let energy = 0.5 * (mother.mass + (own.mass().powi(2) - other.mass().powi(2)) / mother.mass);
        let at_rest =
            direction.map(|part| f64::from(charge) * part * (energy * energy - own.mass().powi(2)).sqrt());
        let boost = energy + dot(beta_gamma, at_rest) / (gamma + 1.0);
        daughter(own, charge, position, std::array::from_fn(|axis| at_rest[axis] + boost * beta_gamma[axis]))
    })
}

/// Where a photon from `origin` converts, if it does so in the beam pipe or in a cylinder of sensors.
fn conversion_point(
    detector: &Detector,
    origin: [f64; 3],
    photon: [f64; 3],
    random: &mut Random,
) -> Option<[f64; 3]> {
    let (pipe, pt, energy) =
        (&detector.description().pipe, photon[0].hypot(photon[1]), dot(photon, photon).sqrt());
    let cylinders = detector.layers().iter().filter(|layer| !layer.is_disc());
    let cylinders =
        cylinders.map(|layer| (layer.radius, layer.radial_spread, layer.half_length, layer.thickness));
    let mut all = [(pipe.radius, 0.0, f64::INFINITY, pipe.thickness)].into_iter().chain(cylinders);
    let point = all.find_map(|(radius, spread, half_length, thickness)| {
        let converts = random.random::<f64>() < CONVERSIONS_PER_LENGTH * thickness * energy / pt;
        let radius = radius + spread * (random.random::<f64>() - 0.5);
        let ahead = (origin[0] * photon[0] + origin[1] * photon[1]) / pt;
        let way = (ahead * ahead + radius * radius - origin[0].powi(2) - origin[1].powi(2)).sqrt() - ahead;
        let point: [f64; 3] = std::array::from_fn(|axis| origin[axis] + way * photon[axis] / pt);
        (converts && point[2].abs() < half_length).then_some(point)
    });
    point.filter(|_| energy > LEAST_PHOTON_ENERGY)
}

/// The electrons share the energy about evenly, and each leaves with about its mass as momentum across the photon's.
fn conversion(position: [f64; 3], photon: [f64; 3], random: &mut Random) -> [Particle; 2] {
    let share: f64 = random.random_range(0.02..0.98);
    let kick: [f64; 3] = UnitSphere.sample(random);
    [(1, share), (-1, 1.0 - share)].map(|(charge, share): (i8, f64)| {
        let momentum =
            |axis: usize| share * photon[axis] + f64::from(charge) * Species::Electron.mass() * kick[axis];
        daughter(Species::Electron, charge, position, std::array::from_fn(momentum))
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
    fn daughters_have_their_mothers_mass() {
        let random = &mut Random::seed_from_u64(5);
        let mass = |[a, b]: [Particle; 2]| {
            let energy = |each: Particle| (dot(each.momentum, each.momentum) + each.mass * each.mass).sqrt();
            (a.mass.powi(2) + b.mass.powi(2) + 2.0 * (energy(a) * energy(b) - dot(a.momentum, b.momentum)))
                .sqrt()
        };
        for (mother, expected) in [(KAON, 0.49761), (LAMBDA, 1.115_683), (ANTILAMBDA, 1.115_683)] {
            assert!(
                (mass(decay(&Simulation::default(), &mother, 1.5, [0.0; 3], random)) - expected).abs() < 1e-9
            );
        }
        assert!(mass(conversion([0.0; 3], [0.3, 0.1, 0.2], random)) < 0.006);
    }
}
