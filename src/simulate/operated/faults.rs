//! Dead chips and hot pixels.

use super::Effect;
use super::layout::{Chip, LANE_CHIPS, Layout, MAX_CHIPS};
use crate::simulate::{Random, Simulation};
use rand::RngExt;
use std::collections::BTreeMap;

/// The numbers below are for as many chips as ITS2 has, and grow with them.
const ITS2_CHIPS: f64 = 24_120.0;
const HOT_PIXELS: f64 = 300.0;
pub const MOST_HOT_PIXELS: f64 = HOT_PIXELS * MAX_CHIPS as f64 / ITS2_CHIPS;
/// From the smallest up: the part, whether it is in a layer with modules, and how many die.
const DEAD_PARTS: [(Part, bool, f64); 6] = [
    (Part::Chip, false, 4.0),
    (Part::Chip, true, 100.0),
    (Part::Lane, true, 40.0),
    (Part::Module, true, 12.0),
    (Part::HalfStave, true, 1.0),
    (Part::Stave, false, 1.0),
];

#[derive(Clone, Copy, Debug)]
pub enum Part {
    Chip,
    Lane,
    Module,
    HalfStave,
    Stave,
}

impl Part {
    pub fn name(self) -> &'static str {
        ["chip", "lane", "module", "half_stave", "stave"][self as usize]
    }

    fn joins(self, a: &Chip, b: &Chip) -> bool {
        let depth = [5, 4, 4, 3, 2][self as usize];
        let is_lane = matches!(self, Part::Lane);
        let lane = |chip: &Chip| is_lane.then(|| usize::from(chip.bodies[4]) / LANE_CHIPS);
        a.layer == b.layer && a.bodies[..depth] == b.bodies[..depth] && lane(a) == lane(b)
    }
}

/// Chips are named by their places in the layout.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// With the largest dead part that each is in.
    pub dead: BTreeMap<u16, Part>,
    /// The chip, row and column of each, in order.
    pub hot: Vec<[u16; 3]>,
}

impl Faults {
    pub fn draw(simulation: &Simulation, layout: &Layout, [mut dying, mut heating]: [Random; 2]) -> Faults {
        let (mut faults, chips) = (Faults::default(), &layout.chips);
        let scaled = |count: f64| (count * chips.len() as f64 / ITS2_CHIPS).ceil() as usize;
        for (part, is_outer, count) in DEAD_PARTS.into_iter().filter(|_| simulation.has(Effect::Dead)) {
            let places: Vec<usize> = (0..chips.len()).filter(|&at| chips[at].is_outer == is_outer).collect();
            let parts: Vec<&[usize]> = places.chunk_by(|&a, &b| part.joins(&chips[a], &chips[b])).collect();
            for chosen in rand::seq::index::sample(&mut dying, parts.len(), scaled(count).min(parts.len())) {
                faults.dead.extend(parts[chosen].iter().map(|&place| (place as u16, part)));
            }
        }
        if simulation.has(Effect::Hot) {
            faults.hot = (0..scaled(HOT_PIXELS)).map(|_| any_pixel(layout, &mut heating)).collect();
            faults.hot.sort_unstable();
            faults.hot.dedup();
        }
        faults
    }
}

pub fn any_pixel(layout: &Layout, random: &mut Random) -> [u16; 3] {
    let counts = [layout.chips.len() as u32, layout.matrix.rows.into(), layout.matrix.columns.into()];
    counts.map(|count| random.random_range(0..count) as u16)
}
