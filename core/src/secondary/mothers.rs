//! The particles that a V0 may be.

use crate::math::{ln, sqrt, square};
use core::f32::consts::PI;

/// Particles are spread over about this range of rapidity.
const RAPIDITY_RANGE: f32 = 2.6;

/// The mass of a charged pion (GeV/c²).
pub const CHARGED_PION_MASS: f32 = 0.139_570;
/// That of a proton.
pub const PROTON_MASS: f32 = 0.938_272;
/// That of an electron.
pub const ELECTRON_MASS: f32 = 0.000_511;

/// The number of K⁰ₛ → π⁺π⁻ among the mothers. In a set of them, bit `n` stands for number `n`.
pub const K0S: u32 = 0;
/// That of Λ → pπ⁻.
pub const LAMBDA: u32 = 1;
/// That of its antiparticle.
pub const ANTILAMBDA: u32 = 2;
/// That of γ → e⁺e⁻.
pub const PHOTON: u32 = 3;
/// How many there are.
pub const MOTHERS: u32 = 4;

/// A neutral particle, and the way in which it makes two tracks.
#[derive(Clone, Copy, Debug)]
pub struct Mother {
    /// Its PDG code.
    pub pdg: i32,
    /// Its mass (GeV/c²).
    pub mass: f32,
    /// The mass of its positive daughter.
    pub positive_mass: f32,
    /// That of its negative one.
    pub negative_mass: f32,
    /// The daughters' momentum in its rest frame (GeV/c).
    pub rest_momentum: f32,
    /// Its cτ (cm).
    pub decay_length: f32,
    /// How many of them a collision makes for each primary track, times the share that goes this way.
    pub abundance: f32,
    /// Its mean transverse momentum (GeV/c).
    pub mean_pt: f32,
    /// Candidates are kept within this distance of its mass, which leaves sidebands (GeV/c²).
    pub mass_range: f32,
    /// How well its mass is usually measured (GeV/c²).
    pub resolution: f32,
}

/// The mother of this number.
#[inline(always)]
pub fn mother_of(number: u32) -> Mother {
    let kaon = Mother {
        pdg: 310,
        mass: 0.497_611,
        positive_mass: CHARGED_PION_MASS,
        negative_mass: CHARGED_PION_MASS,
        rest_momentum: 0.206,
        decay_length: 2.684,
        abundance: 0.045,
        mean_pt: 0.7,
        mass_range: 0.08,
        resolution: 0.012,
    };
    let lambda = Mother {
        pdg: 3122,
        mass: 1.115_683,
        positive_mass: PROTON_MASS,
        negative_mass: CHARGED_PION_MASS,
        rest_momentum: 0.101,
        decay_length: 7.89,
        abundance: 0.005,
        mean_pt: 1.0,
        mass_range: 0.035,
        resolution: 0.004,
    };
    if number == K0S {
        kaon
    } else if number == LAMBDA {
        lambda
    } else if number == ANTILAMBDA {
        Mother { pdg: -3122, positive_mass: CHARGED_PION_MASS, negative_mass: PROTON_MASS, ..lambda }
    } else {
        Mother {
            pdg: 22,
            mass: 0.0,
            positive_mass: ELECTRON_MASS,
            negative_mass: ELECTRON_MASS,
            rest_momentum: 0.0,
            decay_length: 0.0,
            abundance: 1.0,
            mean_pt: 0.3,
            mass_range: 0.05,
            resolution: 0.0,
        }
    }
}

/// The mass of the positive daughter of mother `number` for `side` 0, and that of its negative one for 1.
#[inline(always)]
pub fn daughter_mass(number: u32, side: u32) -> f32 {
    if side == 0 { mother_of(number).positive_mass } else { mother_of(number).negative_mass }
}

/// The logarithm of E d³N/dp³ for one particle of a power-law spectrum with this mean pT.
#[inline(always)]
pub fn log_spectrum(pt: f32, mean_pt: f32) -> f32 {
    let scale = 1.5 * mean_pt;
    ln(20.0 / (2.0 * PI * RAPIDITY_RANGE * square(scale))) - 6.0 * ln(1.0 + pt / scale)
}

/// The logarithm of the density of a mother's decays, for each primary track: in the invariant momenta of both
/// daughters, at the middle of a peak of this variance, and in the transverse `flight` (cm).
#[inline(always)]
pub fn log_decay_density(mother: Mother, pt: f32, flight: f32, mass_variance: f32) -> f32 {
    let mean_flight = mother.decay_length * pt / mother.mass;
    let spread = mean_flight * 4.0 * PI * mother.rest_momentum * sqrt(2.0 * PI * mass_variance);
    ln(mother.abundance / spread) + log_spectrum(pt, mother.mean_pt) - flight / mean_flight
}
