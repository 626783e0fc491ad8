//! The default passes of a detector whose tracks differ in the layers that they cross.
//!
//! Tracks are seeded on their first few crossings, where the sensors are finest and even a track that is soon lost
//! has clusters. The sure ones go first, and leave fewer clusters to the wider searches.

use crate::config::{POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use crate::data::MAX_PASSES;
use crate::detector::Layer;
use crate::plan::{DEFAULT_SEEDING, Pass, Preset, PresetOptions, Routes};
use heapless::Vec;

/// The least momenta below are for this field (T). They fall with a weaker one, down to this share.
const FULL_FIELD: f32 = 2.0;
const LEAST_PT_SHARE: f32 = 0.5;

/// The passes of a preset for linked layers. There are none if no track from the luminous region crosses three.
pub fn passes_with_end_caps(
    preset: Preset,
    layers: &[Layer],
    luminous_half_length: f32,
    options: PresetOptions,
) -> Vec<Pass, MAX_PASSES> {
    let routes = Routes::through(layers, luminous_half_length);
    let pointing = if options.vertices_given { POINTS_TO_VERTEX } else { POINTS_TO_BEAM };
    let scale =
        if options.bz == 0.0 { 1.0 } else { (options.bz.abs() / FULL_FIELD).clamp(LEAST_PT_SHARE, 1.0) };
    let primary = |min_pt: f32, min_road_score, min_score| Seeding {
        pointing,
        min_pt: min_pt * scale,
        max_holes: 2,
        min_road_score,
        min_score,
        ..DEFAULT_SEEDING
    };
    let wide = |seeding| Seeding { window: 4.5, ..seeding };
    let displaced = Seeding { impact_xy: 0.02, impact_z: 5.0, ..primary(0.2, -1.0, 3.0) };
    let anywhere = |impact_xy| Seeding {
        pointing: POINTS_TO_NOTHING,
        impact_xy,
        impact_z: 5.0,
        abundance: 0.1,
        ..primary(0.3, -1.0, 6.0)
    };
    // In a pattern, bit `n` stands for the layer that a track crosses as its `n`th.
    let everything: [(&[u32], Seeding); 8] = [
        (&[0b1111], primary(0.8, 1.5, 12.0)),
        (&[0b1111], primary(0.4, 0.5, 10.0)),
        (&[0b1111], wide(primary(0.135, -1.0, 6.0))),
        (&[0b111, 0b1110, 0b11100], displaced),
        (&[0b1011, 0b1101, 0b10110, 0b11010], Seeding { impact_xy: 0.01, ..primary(0.6, -1.0, 3.0) }),
        (&[0b11110], wide(primary(0.135, -4.5, 1.0))),
        (&[0b111000], anywhere(2.0)),
        // By now most clusters are taken, so a coincidence is far rarer than the scores say.
        (&[0b111], Seeding { min_length: 3, ..primary(0.25, -2.0, -4.0) }),
    ];
    let radius = layers.iter().map(|layer| layer.radius).fold(0.0, f32::max);
    let muon =
        Seeding { min_pt: 0.5, impact_z: radius, abundance: 0.5, min_score: 3.0, ..anywhere(0.25 * radius) };
    let quick = [everything[1], everything[3]];
    let list = match preset {
        Preset::Async | Preset::SyncMisaligned => &everything[..],
        Preset::Sync => &quick,
        Preset::Cosmics => &[(&[0b111000, 0b11100, 0b1110][..], muon)],
    };
    let passes = list.iter().map(|(patterns, seeding)| routes.seedings(patterns, *seeding));
    passes
        .filter(|seedings| !seedings.is_empty())
        .map(|seedings| Pass { seedings, refresh_vertices: false, share_first_clusters: false })
        .collect()
}
