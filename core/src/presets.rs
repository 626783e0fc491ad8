//! The default passes of each mode.

use crate::plan::{MAX_PASSES, Pass};
use crate::setup::{Layer, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use heapless::Vec;

const PION_MASS: f32 = 0.139_57;
const PROTON_MASS: f32 = 0.938_27;
const MUON_MASS: f32 = 0.105_66;

/// A list of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Everything that can be found.
    Async,
    /// Primaries, quickly.
    Sync,
    /// The same, in a detector that is not aligned yet.
    SyncMisaligned,
    /// Tracks that come from no collision.
    Cosmics,
}

/// Additions to a preset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PresetOptions {
    /// Adds a last pass that makes tracks of three inner clusters and a vertex.
    pub short_primaries: bool,
}

/// What a seeding asks for unless it says otherwise.
pub const DEFAULT_SEEDING: Seeding = Seeding {
    layers: 0,
    pointing: POINTS_TO_VERTEX,
    min_pt: 0.1,
    mass: PION_MASS,
    min_length: 4,
    max_holes: 0,
    // Enough for most daughters of charm and beauty.
    impact_xy: 0.002,
    impact_z: 0.002,
    window: 4.0,
    branches: 3,
    abundance: 0.5,
    min_road_score: -3.0,
    min_score: 5.0,
};

/// The passes of a preset for a detector of four layers or more.
pub fn passes(preset: Preset, layers: &[Layer], options: PresetOptions) -> Vec<Pass, MAX_PASSES> {
    let count = layers.len() as u32;
    // Seed layers are counted from the outermost, where clusters are sparsest.
    let on = |depths: &[u32], seeding: Seeding| Seeding {
        layers: depths.iter().map(|depth| 1 << (count - 1 - depth)).sum(),
        ..seeding
    };
    let primary = Seeding { min_length: (count - 2).clamp(4, 5), ..on(&[0, 1, 2, 3], DEFAULT_SEEDING) };
    let above = |min_pt, max_holes| Seeding { min_pt, max_holes, ..primary };
    // With no hole allowed, seedings that skip a layer only look where that layer ends or is dead.
    let forward = |min_pt| [on(&[0, 1, 3], above(min_pt, 0)), on(&[1, 3], above(min_pt, 0))];

    let mut passes = Vec::new();
    let mut add = |groups: &[&[Seeding]]| {
        passes.extend([Pass {
            seedings: groups.iter().copied().flatten().copied().collect(),
            refresh_vertices: false,
        }]);
    };
    let anywhere = Seeding { pointing: POINTS_TO_NOTHING, min_length: 4, min_road_score: -2.0, ..primary };
    match preset {
        Preset::Sync => add(&[&[Seeding { branches: 2, min_road_score: 0.0, ..above(0.14, 1) }]]),
        Preset::Async | Preset::SyncMisaligned => {
            // Sure tracks go first, and leave fewer clusters to the wide windows of the soft ones.
            add(&[&[Seeding { window: 5.0, min_score: 8.0, ..above(0.2, 0) }], &forward(0.2)]);
            add(&[&[Seeding { window: 4.5, min_score: 4.0, ..above(0.085, 1) }], &forward(0.11)]);
            // Wherever a hole in the four outer layers is, one of these pairs is whole.
            // Their windows are narrower, as what lies in the tails is mostly the product of a decay or a collision.
            let gapped = Seeding { window: 3.5, ..above(0.14, 1) };
            let slow_proton = Seeding { mass: PROTON_MASS, abundance: 0.03, window: 3.0, ..above(0.2, 0) };
            add(&[&[on(&[0, 1], gapped), on(&[2, 3], gapped), slow_proton]]);
            let unseeded =
                Seeding { pointing: POINTS_TO_BEAM, impact_xy: 0.005, abundance: 0.05, ..above(0.15, 1) };
            let secondary =
                Seeding { impact_xy: 7.0, impact_z: 5.0, abundance: 0.1, min_score: 1.0, ..anywhere };
            match preset {
                Preset::Async => add(&[&[unseeded, secondary]]),
                _ => add(&[&[unseeded]]),
            }
        }
        Preset::Cosmics => {
            let outermost = layers[layers.len() - 1];
            let muon = Seeding {
                min_pt: 0.5,
                mass: MUON_MASS,
                window: 5.0,
                max_holes: 1,
                impact_xy: layers[layers.len() - 4].radius,
                impact_z: outermost.half_length,
                ..anywhere
            };
            add(&[&[muon]]);
        }
    }
    if options.short_primaries {
        add(&[&[Seeding { layers: 0b111, min_length: 3, ..above(0.1, 1) }]]);
    }
    passes
}
