//! Particles on their way out through flat staves, with scattering and energy loss.

use super::end_caps::noise_on;
use super::generate::dot;
use super::{Particle, Random, gaussian};
use crate::geometry::detector::{Detector, Layer};
use crate::geometry::helix::Helix;
use rand::RngExt;
use std::f64::consts::{PI, TAU};

/// A particle with less kinetic energy (GeV) has stopped.
const MIN_ENERGY: f64 = 0.002;
/// A crossing at a smaller cosine to the sensor's normal ends the particle.
const MIN_INCIDENCE: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Hit {
    pub layer: u8,
    pub position: [f32; 3],
    pub alpha: f32,
}

/// A layer as a regular polygon, with as few staves as its radial spread allows.
pub struct Polygon<'a> {
    pub layer: &'a Layer,
    number: u8,
    /// The angle that one stave covers.
    pitch: f64,
    /// The staves' distance from the axis.
    pub distance: f64,
}

impl<'a> Polygon<'a> {
    fn new((layer, number): (&'a Layer, u8)) -> Polygon<'a> {
        let half_angle = (2.0 * layer.radial_spread / layer.radius).sqrt();
        let pitch = TAU / (PI / half_angle).ceil().clamp(8.0, 1024.0);
        Polygon { layer, number, pitch, distance: layer.radius / (1.0 + pitch * pitch / 24.0) }
    }

    /// The normal of the stave at the azimuth of a point.
    fn alpha(&self, [x, y, _]: [f64; 3]) -> f64 {
        (y.atan2(x) / self.pitch).round() * self.pitch
    }

    pub fn crossing(&self, helix: Helix) -> Option<(Helix, f64)> {
        let near = helix.at_radius(self.distance)?;
        // A slanting track may reach the first stave's plane only behind the next stave.
        let alpha = self.alpha(near.at_plane(self.alpha(near.position), self.distance)?.position);
        let there = near.at_plane(alpha, self.distance)?;
        self.layer.admits(there.position[0].hypot(there.position[1])).then_some((there, alpha))
    }

    pub fn hit(&self, alpha: f64, across: f64, z: f64) -> Hit {
        let (sin, cos) = alpha.sin_cos();
        let position = [self.distance * cos - across * sin, self.distance * sin + across * cos, z];
        Hit { layer: self.number, position: position.map(|value| value as f32), alpha: sin.atan2(cos) as f32 }
    }
}

pub struct Sensors<'a> {
    pub detector: &'a Detector,
    pub polygons: Vec<Polygon<'a>>,
    bz: f64,
    pub efficiency: Option<f64>,
}

impl<'a> Sensors<'a> {
    pub fn new(detector: &'a Detector, bz: f64, efficiency: Option<f64>) -> Sensors<'a> {
        Sensors {
            detector,
            polygons: detector
                .layers()
                .iter()
                .filter(|layer| !layer.is_disc())
                .zip(0..)
                .map(Polygon::new)
                .collect(),
            bz,
            efficiency,
        }
    }

    /// A cluster anywhere on the sensors' area.
    pub fn noise(&self, random: &mut Random) -> Hit {
        let layers = self.detector.layers();
        let area = |layer: &Layer| {
            layer.radius * if layer.is_disc() { layer.radial_spread } else { layer.half_length }
        };
        let mut draw = random.random::<f64>() * layers.iter().map(area).sum::<f64>();
        let chosen = layers.iter().position(|layer| {
            draw -= area(layer);
            draw < 0.0
        });
        let number = chosen.unwrap_or(0);
        let Some(polygon) = self.polygons.get(number) else {
            return noise_on(&layers[number], number as u8, random);
        };
        let (phi, half_length) = (random.random_range(-PI..PI), polygon.layer.half_length);
        let alpha = polygon.alpha([phi.cos(), phi.sin(), 0.0]);
        polygon.hit(
            alpha,
            polygon.distance * (phi - alpha).tan(),
            random.random_range(-half_length..half_length),
        )
    }

    pub fn path(&self, particle: &Particle) -> Helix {
        Helix::new(particle.position, particle.momentum, particle.charge.into(), self.bz)
    }

    /// The particle behind the beam pipe; `None` if it stops there.
    pub fn leave_pipe(&self, particle: &Particle, random: &mut Random) -> Option<Particle> {
        let pipe = &self.detector.description().pipe;
        match self.path(particle).at_radius(pipe.radius) {
            Some(there) => {
                traverse(particle, there, there.position[1].atan2(there.position[0]), pipe.thickness, random)
            }
            None => Some(*particle),
        }
    }

    /// The clusters that a particle leaves until it stops, curls up or is out.
    pub fn cross(&self, particle: &Particle, random: &mut Random) -> Vec<Hit> {
        if self.detector.disc_count() > 0 || !self.detector.field().is_uniform() {
            return self.cross_in_steps(particle, random);
        }
        let (mut alive, mut hits) = (self.leave_pipe(particle, random), Vec::new());
        for polygon in &self.polygons {
            let (Some(particle), layer) = (alive, polygon.layer) else { break };
            let crossing = polygon.crossing(self.path(&particle));
            let Some((there, alpha)) =
                crossing.filter(|(there, _)| there.position[2].abs() < layer.half_length)
            else {
                continue;
            };
            let across = there.local(alpha)[1] + gaussian(layer.resolution[0], random);
            let z = there.position[2] + gaussian(layer.resolution[1], random);
            if random.random_bool(self.efficiency.unwrap_or(layer.efficiency)) && z.abs() < layer.half_length
            {
                hits.push(polygon.hit(alpha, across, z));
            }
            alive = traverse(&particle, there, alpha, layer.thickness, random);
        }
        hits
    }
}

/// The particle behind a sheet of this `thickness` and normal, which it meets `there`; `None` if it stops.
pub fn traverse(
    particle: &Particle,
    there: Helix,
    normal: f64,
    thickness: f64,
    random: &mut Random,
) -> Option<Particle> {
    let incidence = (there.phi - normal).cos() * there.tan_lambda.atan().cos();
    if incidence < MIN_INCIDENCE {
        return None;
    }
    through_sheet(particle, there, thickness / incidence, random)
}

/// The same, if its path through the sheet is `thickness` radiation lengths.
pub fn through_sheet(
    particle: &Particle,
    there: Helix,
    thickness: f64,
    random: &mut Random,
) -> Option<Particle> {
    let (mass, lambda) = (particle.mass, there.tan_lambda.atan());
    let momentum = dot(particle.momentum, particle.momentum).sqrt();
    let charge = f64::from(particle.charge).abs();
    let energy = momentum.hypot(mass) - charge * charge * energy_loss(momentum / mass, thickness);
    if energy < mass + MIN_ENERGY {
        return None;
    }
    let angle = charge * scattering_angle(momentum, mass, thickness);
    let (phi, lambda) =
        (there.phi + gaussian(angle, random) / lambda.cos(), lambda + gaussian(angle, random));
    let momentum = (energy * energy - mass * mass).sqrt();
    let direction = [phi.cos() * lambda.cos(), phi.sin() * lambda.cos(), lambda.sin()];
    Some(Particle { position: there.position, momentum: direction.map(|part| part * momentum), ..*particle })
}

/// Highland's width (rad) of the deflection in one plane, after `thickness` radiation lengths.
fn scattering_angle(momentum: f64, mass: f64, thickness: f64) -> f64 {
    let beta = momentum / momentum.hypot(mass);
    0.0136 / (beta * momentum) * thickness.sqrt() * (1.0 + 0.038 * (thickness / (beta * beta)).ln()).max(0.0)
}

/// Bethe's mean loss (GeV) in `thickness` radiation lengths of silicon.
fn energy_loss(beta_gamma: f64, thickness: f64) -> f64 {
    const GRAMS_PER_RADIATION_LENGTH: f64 = 21.82;
    /// K Z / A, in GeV cm²/g.
    const STRENGTH: f64 = 0.307e-3 * 0.4985;
    /// 2 mₑc² over the mean excitation energy.
    const TRANSFER_RATIO: f64 = 1.022e6 / 173.0;
    /// Above about this βγ, the medium's polarisation stops the rise.
    const PLATEAU: f64 = 10.0;
    let squared = beta_gamma.min(PLATEAU).powi(2);
    let beta_squared = squared / (1.0 + squared);
    STRENGTH
        * GRAMS_PER_RADIATION_LENGTH
        * thickness
        * ((TRANSFER_RATIO * squared).ln().max(1.0) / beta_squared - 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minimum_ionising_particle_loses_what_the_tables_give_for_silicon() {
        let mev_per_gram = 1e3 * energy_loss(3.5, 1.0) / 21.82;
        assert!((mev_per_gram / 1.664 - 1.0).abs() < 0.05, "{mev_per_gram}");
    }

    #[test]
    fn a_fast_pion_scatters_by_about_a_milliradian_in_one_percent() {
        assert!((scattering_angle(1.0, 0.13957, 0.01) - 1.134e-3).abs() < 5e-6);
    }
}
