//! The passes for displaced tracks, which the search for V0s adds to a preset.

use crate::config::Seeding;
use crate::detector::Layer;
use crate::plan::Pass;

/// The widest windows hold little but coincidences in a readout frame with more clusters on a layer than this.
const SPARSE_CLUSTERS: u32 = 1200;
/// Three clusters that point nowhere make no seed in one with more than this.
const MODERATE_CLUSTERS: u32 = 4000;
const SLOW_MASS: f32 = 0.938;

/// The passes that take up what `usual` has left, which seeds on the four outer layers and points to nothing.
pub fn displaced_passes(layers: &[Layer], usual: Seeding) -> [Pass; 2] {
    let count = layers.len();
    let radius = layers[count - 4].radius;
    // Scores take all clusters for rivals, though half are used by now. So even odds lie below 0.
    let soft = Seeding {
        min_pt: 0.9 * usual.min_pt,
        max_holes: 1,
        impact_xy: 0.5 * radius,
        impact_z: 5.0,
        window: 5.0,
        abundance: 0.2,
        min_road_score: -5.0,
        min_score: -5.0,
        lone_margin: 2.5,
        ..usual
    };
    let slow_or_far = Seeding {
        min_pt: 1.3 * usual.min_pt,
        mass: SLOW_MASS,
        impact_xy: 0.9 * radius,
        impact_z: radius,
        abundance: 0.05,
        min_road_score: -4.0,
        min_score: -2.0,
        lone_margin: 0.0,
        max_clusters: SPARSE_CLUSTERS,
        ..soft
    };
    let gapped = Seeding {
        min_pt: 1.1 * usual.min_pt,
        impact_xy: 0.2 * radius,
        impact_z: 0.0,
        window: 4.0,
        min_road_score: -4.0,
        min_score: -1.0,
        lone_margin: 1.5,
        max_clusters: MODERATE_CLUSTERS,
        ..soft
    };
    let with_gap = |gap: usize| Seeding { layers: usual.layers & !(1 << gap), ..gapped };
    // A track that stops, or leaves the barrel at its end, has few outer layers. Hole recovery adds those.
    let short = (count > 6).then(|| Seeding {
        layers: 0b111 << (count - 6),
        min_pt: 1.3 * usual.min_pt,
        impact_xy: 0.1 * radius,
        min_road_score: -3.0,
        min_score: 3.0,
        lone_margin: 3.5,
        max_clusters: SPARSE_CLUSTERS / 2,
        ..gapped
    });
    let of_three = (count - 4..count).map(with_gap).chain(short).collect();
    [[soft, slow_or_far].into_iter().collect(), of_three].map(|seedings| Pass {
        seedings,
        refresh_vertices: false,
        share_first_clusters: true,
    })
}
