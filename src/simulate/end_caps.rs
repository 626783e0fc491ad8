//! Particles on their way through cylinders and discs in any order, and through a field that varies.

use super::transport::{Hit, Polygon, Sensors, through_sheet};
use super::{Particle, Random, gaussian};
use crate::geometry::detector::Layer;
use crate::geometry::helix::Helix;
use rand::RngExt;
use std::f64::consts::{PI, TAU};

/// A disc has so many petals, in turn on its front and its back, and each reaches this share of its width
/// beyond its neighbours' edges.
const PETALS: f64 = 24.0;
const PETAL_OVERLAP: f64 = 0.05;
/// A disc with less room than this in z has all its petals in one plane (cm).
const LEAST_STAGGER: f64 = 0.01;
/// A particle is taken to cross a sheet at no smaller cosine than this.
const MIN_INCIDENCE: f64 = 0.01;

/// What a step may run into.
#[derive(Clone, Copy)]
enum Sheet<'a> {
    Pipe,
    Cylinder(&'a Polygon<'a>),
    /// A disc's number, and its front (-1), its back (1), or its only plane (0).
    Petals(u8, f64),
}

/// A cluster anywhere on a disc.
pub fn noise_on(layer: &Layer, number: u8, random: &mut Random) -> Hit {
    let [inner, outer] = [-1.0, 1.0].map(|side| (layer.radius + side * layer.radial_spread).powi(2));
    let (radius, phi) = (random.random_range(inner..outer).sqrt(), random.random_range(-PI..PI));
    let side = if is_on_petal(phi, 1.0) { 1.0 } else { -1.0 };
    hit_on(number, radius, phi, layer.z + side * layer.half_length)
}

fn hit_on(layer: u8, radius: f64, phi: f64, z: f64) -> Hit {
    let (sin, cos) = phi.sin_cos();
    Hit {
        layer,
        position: [radius * cos, radius * sin, z].map(|value| value as f32),
        alpha: sin.atan2(cos) as f32,
    }
}

fn is_on_petal(phi: f64, side: f64) -> bool {
    let from_middle = (phi * PETALS / TAU + 0.5 * side).rem_euclid(2.0) - 1.0;
    side == 0.0 || from_middle.abs() < 0.5 + PETAL_OVERLAP
}

impl Sensors<'_> {
    /// As [`Sensors::cross`], step by step. A particle is followed until it turns back or leaves the detector.
    pub fn cross_in_steps(&self, start: &Particle, random: &mut Random) -> Vec<Hit> {
        let (layers, field) = (self.detector.layers(), self.detector.field());
        let [r_to, z_from, z_to] = self.detector.description().extent();
        let mut sheets = vec![Sheet::Pipe];
        sheets.extend(self.polygons.iter().map(Sheet::Cylinder));
        for (number, disc) in
            (0..).zip(layers).filter(|(_, disc)| disc.is_disc() && disc.z * start.momentum[2] > 0.0)
        {
            let sides: &[f64] = if disc.half_length < LEAST_STAGGER { &[0.0] } else { &[-1.0, 1.0] };
            sheets.extend(sides.iter().map(|&side| Sheet::Petals(number, side)));
        }
        let (mut particle, mut here, mut hits) = (*start, self.path(start), Vec::new());
        let radius = |helix: Helix| helix.position[0].hypot(helix.position[1]);
        let mut turned = 0.0;
        while radius(here) < r_to && (z_from..z_to).contains(&here.position[2]) && turned < PI {
            let step = here.longest_step();
            let end = here.stepped(field, step);
            let [from, to] = [here, end].map(|helix| [radius(helix), helix.position[2]]);
            let share = |sheet: &Sheet| {
                let (axis, place) = self.place_of(*sheet);
                let share = (place - from[axis]) / (to[axis] - from[axis]);
                ((0.0..=1.0).contains(&share) && (axis == 1 || to[0] > from[0])).then_some(share)
            };
            let met = sheets.iter().enumerate().filter_map(|(nth, sheet)| Some((nth, share(sheet)?)));
            let Some((nth, share)) = met.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                (here, turned) = (end, turned + (step * here.curvature).abs());
                continue;
            };
            let sheet = sheets.remove(nth);
            let Some((there, incidence, thickness)) = self.meet(sheet, here, share * step, &mut hits, random)
            else {
                continue;
            };
            let Some(behind) =
                through_sheet(&particle, there, thickness / incidence.max(MIN_INCIDENCE), random)
            else {
                break;
            };
            (particle, here) = (behind, self.path(&behind));
        }
        hits
    }

    /// Whether a sheet is at a radius (0) or at a z (1), and which.
    fn place_of(&self, sheet: Sheet) -> (usize, f64) {
        match sheet {
            Sheet::Pipe => (0, self.detector.description().pipe.radius),
            Sheet::Cylinder(polygon) => (0, polygon.distance),
            Sheet::Petals(number, side) => {
                let disc = &self.detector.layers()[usize::from(number)];
                (1, disc.z + side * disc.half_length)
            }
        }
    }

    /// Where a particle meets a sheet about `path` ahead, at what cosine, and how thick that is. Adds its cluster.
    fn meet(
        &self,
        sheet: Sheet,
        here: Helix,
        path: f64,
        hits: &mut Vec<Hit>,
        random: &mut Random,
    ) -> Option<(Helix, f64, f64)> {
        let field = self.detector.field();
        let across = |there: Helix, normal: f64| (there.phi - normal).cos() / there.tan_lambda.hypot(1.0);
        let is_seen = |layer: &Layer, random: &mut Random| {
            random.random_bool(self.efficiency.unwrap_or(layer.efficiency))
        };
        match sheet {
            Sheet::Pipe => {
                let there = here.stepped(field, path);
                let normal = there.position[1].atan2(there.position[0]);
                Some((there, across(there, normal), self.detector.description().pipe.thickness))
            }
            Sheet::Cylinder(polygon) => {
                let (local, alpha) = polygon.crossing(here.local_in(field))?;
                let chord =
                    (local.position[0] - here.position[0]).hypot(local.position[1] - here.position[1]);
                let (there, layer) = (here.stepped(field, chord), polygon.layer);
                let there = there
                    .stepped(field, (polygon.distance - there.local(alpha)[0]) / (there.phi - alpha).cos());
                (there.position[2].abs() < layer.half_length).then_some(())?;
                let [u, z] = [there.local(alpha)[1], there.position[2]];
                let [u, z] =
                    [u + gaussian(layer.resolution[0], random), z + gaussian(layer.resolution[1], random)];
                hits.extend(
                    (is_seen(layer, random) && z.abs() < layer.half_length).then(|| polygon.hit(alpha, u, z)),
                );
                Some((there, across(there, alpha), layer.thickness))
            }
            Sheet::Petals(number, side) => {
                let (disc, z) = (&self.detector.layers()[usize::from(number)], self.place_of(sheet).1);
                let near = here.stepped(field, path);
                let there = near.stepped(field, (z - near.position[2]) / near.tan_lambda);
                let (radius, phi) =
                    (there.position[0].hypot(there.position[1]), there.position[1].atan2(there.position[0]));
                let is_within = |radius: f64| (radius - disc.radius).abs() < disc.radial_spread;
                (is_within(radius) && is_on_petal(phi, side)).then_some(())?;
                let (u, seen) =
                    (gaussian(disc.resolution[0], random), radius + gaussian(disc.resolution[1], random));
                hits.extend(
                    (is_seen(disc, random) && is_within(seen))
                        .then(|| hit_on(number, seen, phi + u / seen, z)),
                );
                Some((there, there.tan_lambda.abs() / there.tan_lambda.hypot(1.0), disc.thickness))
            }
        }
    }
}
