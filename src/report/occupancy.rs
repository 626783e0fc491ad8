//! Each layer's clusters in z and φ, with its dead chips and hot pixels.

use crate::evaluate::load::Input;
use crate::geometry::chips::Chip;
use serde::Serialize;
use std::f64::consts::{PI, TAU};

/// The bins hold about this many clusters on average, within the bounds on their number along each axis.
const CLUSTERS_PER_BIN: f64 = 20.0;
const FEWEST_BINS: f64 = 6.0;
const MOST_BINS: f64 = 60.0;

#[derive(Serialize)]
pub struct Map {
    layer: usize,
    /// "z" on a cylinder. On a disc it is "r", which then stands for z in all that follows.
    axis: &'static str,
    /// Where the layer starts and ends along that.
    span: [f64; 2],
    /// For each bin of φ from -π, the clusters in each bin of z. Those beyond the layer's ends are in the last ones.
    counts: Vec<Vec<u32>>,
    /// Nothing if the input has no such map.
    dead_chips: Option<Vec<Outline>>,
    hot_chips: Vec<Outline>,
}

/// A chip, as a rectangle on the map.
#[derive(Serialize)]
struct Outline {
    id: u16,
    z: [f32; 2],
    /// One end may lie beyond ±π.
    phi: [f32; 2],
    hot_pixels: usize,
}

/// Nothing if the input has no clusters.
pub fn maps(input: &Input) -> Vec<Map> {
    let (layers, calibration) = (input.detector.layers(), &input.calibration);
    let mut totals = vec![0.0; layers.len()];
    input.clusters().for_each(|(_, cluster)| totals[usize::from(cluster.layer)] += 1.0);
    if totals.iter().all(|&total| total == 0.0) {
        return Vec::new();
    }
    let empty = |layer: usize| {
        let bins = f64::sqrt(totals[layer] / CLUSTERS_PER_BIN).clamp(FEWEST_BINS, MOST_BINS) as usize;
        let outline = |id: u16, hot_pixels: usize| {
            let chip =
                calibration.chips.as_ref()?.get(id.into()).filter(|chip| usize::from(chip.layer) == layer)?;
            Some(outline(input, chip, hot_pixels))
        };
        let hot = calibration.hot_pixels.chunk_by(|a, b| a.chip == b.chip);
        Map {
            layer,
            axis: if layers[layer].is_disc() { "r" } else { "z" },
            span: layers[layer].radii.unwrap_or([-layers[layer].half_length, layers[layer].half_length]),
            counts: vec![vec![0; bins]; bins],
            dead_chips: calibration
                .dead_chips
                .as_ref()
                .map(|ids| ids.iter().filter_map(|&id| outline(id, 0)).collect()),
            hot_chips: hot.filter_map(|pixels| outline(pixels[0].chip, pixels.len())).collect(),
        }
    };
    let mut maps: Vec<Map> = (0..layers.len()).map(empty).collect();
    for (_, cluster) in input.clusters() {
        let (map, [x, y, z]) = (&mut maps[usize::from(cluster.layer)], cluster.position.map(f64::from));
        let (bins, [from, to]) = (map.counts.len(), map.span);
        let along = if map.axis == "r" { x.hypot(y) } else { z };
        let [row, column] = [(y.atan2(x) + PI) / TAU, (along - from) / (to - from)]
            .map(|share| ((share * bins as f64) as usize).min(bins - 1));
        map.counts[row][column] += 1;
    }
    maps
}

/// Without a pixel matrix, a chip is drawn 1 cm square.
fn outline(input: &Input, chip: &Chip, hot_pixels: usize) -> Outline {
    let (centre, [x_axis, z_axis]) =
        (chip.centre.map(f64::from), [0, 2].map(|local| chip.axis(local).map(f64::from)));
    let corner = |end: f64| {
        let [x, z] = input.detector.description().matrix.map_or([end - 0.5; 2], |matrix| {
            let counts = [matrix.rows, matrix.columns].map(f64::from);
            [0, 1].map(|axis| matrix.origin[axis] + matrix.pitch[axis] * (end * counts[axis] - 0.5))
        });
        [0, 1, 2].map(|axis| centre[axis] + x * x_axis[axis] + z * z_axis[axis])
    };
    let (corners, middle) = ([0.0, 1.0].map(corner), centre[1].atan2(centre[0]));
    let phi = corners.map(|[x, y, _]| middle + (y.atan2(x) - middle + PI).rem_euclid(TAU) - PI);
    let rising = |[a, b]: [f64; 2]| [a.min(b), a.max(b)].map(|end| ((1e3 * end).round() / 1e3) as f32);
    Outline { id: chip.id, z: rising(corners.map(|[.., z]| z)), phi: rising(phi), hot_pixels }
}
