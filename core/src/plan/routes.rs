//! Which layers tracks cross first, second and so on, as straight ones from all along the luminous region show it.

use crate::config::Seeding;
use crate::data::{MAX_LAYERS, MAX_SEEDINGS};
use crate::detector::Layer;
use crate::plan::{crossing_order, straight_crossing};
use heapless::Vec;

/// Seeds are made among so many of a track's first crossings.
const SEED_DEPTH: usize = 6;
/// The straight tracks are this far apart in pseudorapidity, and so many on each side of 0.
const ETA_STEP: f32 = 0.05;
const ETA_STEPS: i32 = 110;
/// Where they start, in half lengths of the luminous region, and how many collisions each place stands for.
const ORIGINS: [(f32, u32); 5] = [(-0.6, 1), (-0.3, 6), (0.0, 10), (0.3, 6), (0.6, 1)];
/// The most routes that are kept, and sets of layers on them.
const MOST_ROUTES: usize = 256;

/// The least and the greatest z over radius of some crossings.
type Slopes = [f32; 2];

fn joined([a, b]: Slopes, [c, d]: Slopes) -> Slopes {
    [a.min(c), b.max(d)]
}

/// The first layers that some tracks cross.
struct Route {
    layers: Vec<u8, SEED_DEPTH>,
    /// Where they cross each.
    slopes: Vec<Slopes, SEED_DEPTH>,
    tracks: u32,
}

/// The routes through a detector.
pub struct Routes(Vec<Route, MOST_ROUTES>);

impl Routes {
    /// Those through linked layers.
    pub fn through(layers: &[Layer], luminous_half_length: f32) -> Routes {
        let order: Vec<usize, MAX_LAYERS> = crossing_order(layers).collect();
        let mut routes: Vec<Route, MOST_ROUTES> = Vec::new();
        for step in -ETA_STEPS..=ETA_STEPS {
            let tan_lambda = libm::sinhf(step as f32 * ETA_STEP);
            for (share, tracks) in ORIGINS {
                let z = share * luminous_half_length;
                let crossing = |&index: &usize| {
                    let radius = straight_crossing(&layers[index], z, tan_lambda)?;
                    Some((index as u8, [tan_lambda + z / radius; 2]))
                };
                let (layers, slopes) = order.iter().filter_map(crossing).take(SEED_DEPTH).unzip();
                match routes.iter_mut().rev().find(|known| known.layers == layers) {
                    Some(known) => {
                        known.tracks += tracks;
                        known.slopes.iter_mut().zip(slopes).for_each(|(old, new)| *old = joined(*old, new));
                    }
                    // A route that finds no room is left to the seedings of its neighbours.
                    None => drop(routes.push(Route { layers, slopes, tracks })),
                }
            }
        }
        Routes(routes)
    }

    /// `seeding` on each set of layers that is crossed in one of these `patterns`, the commonest first. In a pattern,
    /// bit `n` stands for a track's crossing `n`. Each seeding is limited to where its set is crossed so.
    pub fn seedings(&self, patterns: &[u32], seeding: Seeding) -> Vec<Seeding, MAX_SEEDINGS> {
        let mut sets: Vec<(u64, Slopes, u32), MOST_ROUTES> = Vec::new();
        for Route { layers, slopes, tracks } in &self.0 {
            for pattern in patterns.iter().filter(|&pattern| pattern >> layers.len() == 0) {
                let crossed = (0..).zip(layers).filter(|(nth, _)| pattern >> nth & 1 == 1);
                let (set, outermost) =
                    (crossed.map(|(_, layer)| 1 << layer).sum(), slopes[pattern.ilog2() as usize]);
                match sets.iter_mut().find(|(known, ..)| *known == set) {
                    Some((_, slopes, all)) => (*slopes, *all) = (joined(*slopes, outermost), *all + tracks),
                    None => drop(sets.push((set, outermost, *tracks))),
                }
            }
        }
        sets.sort_unstable_by_key(|&(set, _, tracks)| (core::cmp::Reverse(tracks), set));
        let eta =
            |slope: f32, steps: f32| libm::roundf(libm::asinhf(slope) / ETA_STEP + steps) / (1.0 / ETA_STEP);
        let on = |&(set, [least, most], _): &(u64, Slopes, u32)| Seeding {
            layers: set as u32,
            more_layers: (set >> 32) as u32,
            min_eta: eta(least, -1.5),
            max_eta: eta(most, 1.5),
            ..seeding
        };
        sets.iter().take(MAX_SEEDINGS).map(on).collect()
    }
}
