//! The default passes of each mode.

use crate::plan::{MAX_PASSES, Pass};
use crate::setup::{Layer, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use heapless::Vec;

const PION_MASS: f32 = 0.139_57;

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
    impact_xy: 0.002,
    impact_z: 0.002,
    window: 4.0,
    branches: 3,
    abundance: 0.5,
    min_road_score: 0.0,
    min_score: 8.0,
};

/// The passes of a preset for a detector.
pub fn passes(preset: Preset, layers: &[Layer], options: PresetOptions) -> Vec<Pass, MAX_PASSES> {
    let count = layers.len() as u32;
    let primary = Seeding { layers: 0b1111 << (count - 4), ..DEFAULT_SEEDING };
    let pass =
        |seedings: &[Seeding]| Pass { seedings: seedings.iter().copied().collect(), refresh_vertices: false };
    let beam = Seeding { pointing: POINTS_TO_BEAM, min_pt: 0.15, ..primary };
    let secondary = Seeding { pointing: POINTS_TO_NOTHING, impact_xy: 5.0, impact_z: 5.0, ..primary };
    let mut passes: Vec<Pass, MAX_PASSES> = match preset {
        Preset::Cosmics => [pass(&[Seeding { impact_xy: 20.0, impact_z: 80.0, min_pt: 0.5, ..secondary }])]
            .into_iter()
            .collect(),
        _ => [
            pass(&[Seeding { min_pt: 0.3, ..primary }]),
            pass(&[Seeding { min_pt: 0.16, ..primary }]),
            pass(&[beam]),
            Pass { refresh_vertices: true, ..pass(&[Seeding { min_pt: 0.085, max_holes: 1, ..primary }]) },
            pass(&[secondary]),
        ]
        .into_iter()
        .collect(),
    };
    if options.short_primaries {
        passes.extend([pass(&[Seeding { layers: 0b111, min_length: 3, max_holes: 1, ..primary }])]);
    }
    passes
}
