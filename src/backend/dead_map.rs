//! The map of dead areas that a frame is searched with.

use crate::geometry::{calibration::Calibration, chips::Chip, detector::Detector};
use itstrack_core::data::Frame;
use itstrack_core::detector::{DEAD_LAYER_WORDS, Layer};
use itstrack_core::index::{Patch, azimuth_steps, find_dead_areas, paint_dead_map};

/// The large dead areas that the clusters show; empty if there are none.
pub fn of_clusters(layers: &[Layer], frame: Frame) -> Vec<u32> {
    let mut map = Vec::new();
    find_dead_areas(frame, |index, patch| {
        map.resize(layers.len() * DEAD_LAYER_WORDS as usize, 0);
        paint_dead_map(&mut map, index, layers[index], patch, true);
    });
    map
}

/// Where a dead chip is, and no live one overlaps it; empty if nothing is known of dead chips.
pub fn of_chips(detector: &Detector, calibration: &Calibration) -> Vec<u32> {
    let (Some(chips), Some(dead), Some(matrix)) =
        (&calibration.chips, &calibration.dead_chips, detector.description().matrix)
    else {
        return Vec::new();
    };
    if detector.is_packed() {
        return Vec::new();
    }
    let ends = |axis: usize, pixels: u16| {
        [-0.5, f64::from(pixels) - 0.5].map(|pixel| (matrix.origin[axis] + matrix.pitch[axis] * pixel) as f32)
    };
    let (across, along) = (ends(0, matrix.rows), ends(1, matrix.columns));
    let mut map = vec![0; detector.layer_count() * DEAD_LAYER_WORDS as usize];
    let live = chips.all().iter().filter(|chip| !dead.is_empty() && dead.binary_search(&chip.id).is_err());
    let dead = dead.iter().filter_map(|&id| chips.get(id.into()));
    for (chip, is_dead) in dead.map(|chip| (chip, true)).chain(live.map(|chip| (chip, false))) {
        let index = usize::from(chip.layer);
        let layer = Layer {
            half_length: detector.layers()[index].half_length as f32,
            ..bytemuck::Zeroable::zeroed()
        };
        paint_dead_map(&mut map, index, layer, patch_of(chip, across, along), is_dead);
    }
    map
}

/// The patch between two opposite corners of a chip, whose local x and z are given.
fn patch_of(chip: &Chip, across: [f32; 2], along: [f32; 2]) -> Patch {
    let global = |end: usize, axis: usize| {
        chip.centre[axis] + chip.rotation[axis][0] * across[end] + chip.rotation[axis][2] * along[end]
    };
    let [a, b] = [0, 1].map(|end| azimuth_steps(global(end, 0), global(end, 1)));
    let (phi_from, phi_to) = if b.wrapping_sub(a) < 1 << 31 { (a, b) } else { (b, a) };
    Patch { phi_from, phi_to, z_from: global(0, 2).min(global(1, 2)), z_to: global(0, 2).max(global(1, 2)) }
}
