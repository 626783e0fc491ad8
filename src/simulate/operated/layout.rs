//! Chips that cover a detector's layers, and a particle's way through them.
//!
//! A small layer has tilted staves of one row of chips. A large one has staves of two half-staves, one behind
//! the other, each of two rows. For ITS2 this gives the real numbers of staves, modules and chips.

use crate::geometry::detector::{Detector, Layer};
use crate::geometry::helix::Helix;
use crate::geometry::matrix::Matrix;
use crate::simulate::transport::{Sensors, traverse};
use crate::simulate::{Particle, Random};
use rand::RngExt;
use std::f64::consts::TAU;

/// The chips' summed width over the circumference, at the least.
const COVERAGE: f64 = 1.05;
/// A layer that needs fewer rows of chips is a small one.
const FEW_ROWS: f64 = 48.0;
/// The sine of the greatest tilt of a stave.
const MAX_TILT: f64 = 0.3;
/// The greatest distance in radius between the halves of a stave, and that between the rows of one (cm).
const MAX_STAGGER: f64 = 0.36;
const ROW_GAP: f64 = 0.015;
/// The chips of a module along the beam. They share one data link, a lane.
pub const LANE_CHIPS: usize = 7;
/// A crossing is looked for in this many rows on either side of the nearest.
const NEAR_ROWS: i64 = 3;
/// Pixels name their chip in 16 bits.
pub const MAX_CHIPS: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub id: u16,
    pub layer: u8,
    /// Its half-barrel, stave, half-stave, module and place in that, each counted within the one before.
    pub bodies: [u16; 5],
    /// Whether its stave has half-staves and modules.
    pub is_outer: bool,
    pub centre: [f64; 3],
    /// Azimuth of its outward normal.
    pub alpha: f64,
    /// 1 if its x rises with the azimuth and its z with the global z, and -1 if it is turned round.
    pub sense: f64,
}

impl Chip {
    /// From the chip's frame to the global one, by rows. The chip's y points inward.
    pub fn rotation(&self) -> [[f64; 3]; 3] {
        let (sin, cos) = self.alpha.sin_cos();
        [[-self.sense * sin, -cos, 0.0], [self.sense * cos, -sin, 0.0], [0.0, 0.0, self.sense]]
    }

    fn global(&self, [x, z]: [f64; 2]) -> [f64; 3] {
        let rotation = self.rotation();
        [0, 1, 2].map(|axis| self.centre[axis] + rotation[axis][0] * x + rotation[axis][2] * z)
    }
}

/// Chips end to end along the beam.
#[derive(Clone, Debug)]
struct Row {
    alpha: f64,
    /// Of its plane from the axis, and of its middle from the foot of that distance.
    distance: f64,
    across: f64,
    sense: f64,
    /// Places in [`Layout::chips`], by rising z.
    chips: Vec<usize>,
}

/// Where a particle goes through a chip.
pub struct Crossing {
    /// A place in [`Layout::chips`].
    pub chip: usize,
    /// As a row and a column.
    pub position: [f64; 2],
    /// The tangents of its angles to the normal, across the beam and along it.
    pub slopes: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub matrix: Matrix,
    /// By rising number.
    pub chips: Vec<Chip>,
    /// For each layer, by rising azimuth.
    rows: Vec<Vec<Row>>,
    /// The width and the length of a chip's pixel matrix, and the place of its middle on the chip.
    size: [f64; 2],
    middle: [f64; 2],
    detector: Detector,
}

impl Layout {
    pub fn new(detector: &Detector) -> Result<Layout, String> {
        let matrix = detector.description().matrix.ok_or_else(|| {
            format!("--operated needs a detector with a pixel `matrix`, and {} has none", detector.name())
        })?;
        let counts = [matrix.rows, matrix.columns].map(f64::from);
        let mut layout = Layout {
            matrix,
            chips: Vec::new(),
            rows: Vec::new(),
            size: [0, 1].map(|axis| counts[axis] * matrix.pitch[axis].abs()),
            middle: [0, 1].map(|axis| matrix.origin[axis] + 0.5 * (counts[axis] - 1.0) * matrix.pitch[axis]),
            detector: detector.clone(),
        };
        for (layer, number) in detector.layers().iter().zip(0..) {
            layout.cover(layer, number).map_err(|problem| {
                let ([width, length], name) = (layout.size, detector.name());
                format!(
                    "chips of {width:.3} by {length:.3} cm cannot cover layer {number} of {name}: {problem}"
                )
            })?;
        }
        Ok(layout)
    }

    fn cover(&mut self, layer: &Layer, number: u8) -> Result<(), String> {
        let [width, length] = self.size;
        let needed = COVERAGE * TAU * layer.radius / width;
        let is_outer = needed >= FEW_ROWS;
        let (of_stave, along) = (if is_outer { 4 } else { 1 }, (2.0 * layer.half_length / length) as usize);
        let staves = 2 * (needed / (2 * of_stave) as f64).ceil() as usize;
        let next = self.chips.last().map_or(0, |chip| usize::from(chip.id) + 1);
        let first =
            usize::try_from(layer.first_chip.unwrap_or(next as i64)).ok().filter(|&first| first >= next);
        let first = first.ok_or_else(|| format!("its first_chip must be {next} or more"))?;
        if along == 0 {
            return Err("it is shorter than one".into());
        }
        if (staves * of_stave).saturating_mul(along).saturating_add(first) > MAX_CHIPS {
            return Err(format!("their numbers would pass {}", MAX_CHIPS - 1));
        }

        let mut rows: Vec<Row> = (0..staves * of_stave)
            .map(|row| match is_outer {
                true => outer_row(layer, width, staves, row),
                false => inner_row(layer, width, staves, row),
            })
            .collect();
        let reach =
            |row: &Row| [0.0, row.across.abs() + 0.5 * width].map(|across| row.distance.hypot(across));
        if !rows.iter().flat_map(reach).all(|radius| layer.admits(radius)) {
            return Err("they do not fit within its radial_spread".into());
        }
        // A module's chips are numbered down one of its rows and up the other.
        let (of_module, module_length) = if is_outer { (2, LANE_CHIPS) } else { (1, along) };
        let start = self.chips.len();
        for (half_stave, rows) in rows.chunks_mut(of_module).enumerate() {
            rows.iter_mut().for_each(|row| row.chips = vec![0; along]);
            let (stave, half_stave) =
                if is_outer { (half_stave / 2, half_stave % 2) } else { (half_stave, 0) };
            let downward: Vec<usize> = (0..along).rev().collect();
            for (module, places) in downward.chunks(module_length).enumerate() {
                let down = places.iter().map(|&place| (0, place));
                let up = places.iter().rev().map(|&place| (1, place)).filter(|_| is_outer);
                for (chip, (row, place)) in down.chain(up).enumerate() {
                    let bodies = [2 * stave / staves, stave % (staves / 2), half_stave, module, chip];
                    let z = layer.half_length * ((2 * place + 1) as f64 / along as f64 - 1.0);
                    let Row { alpha, distance, across, sense, .. } = rows[row];
                    let (across, (sin, cos)) = (across - sense * self.middle[0], alpha.sin_cos());
                    let (x, y) = (distance * cos - across * sin, distance * sin + across * cos);
                    rows[row].chips[place] = self.chips.len();
                    self.chips.push(Chip {
                        id: (first + self.chips.len() - start) as u16,
                        layer: number,
                        bodies: bodies.map(|body| body as u16),
                        is_outer,
                        centre: [x, y, z - sense * self.middle[1]],
                        alpha: sin.atan2(cos),
                        sense,
                    });
                }
            }
        }
        self.rows.push(rows);
        Ok(())
    }

    /// The global position of a row and a column of the chip at this place.
    pub fn position(&self, chip: usize, pixel: [f64; 2]) -> [f64; 3] {
        self.chips[chip]
            .global([0, 1].map(|axis| self.matrix.origin[axis] + self.matrix.pitch[axis] * pixel[axis]))
    }

    /// The chips that notice a particle, until it stops, curls up or is out.
    pub fn cross(&self, barrel: &Sensors, particle: &Particle, random: &mut Random) -> Vec<Crossing> {
        let (mut alive, mut crossings) = (barrel.leave_pipe(particle, random), Vec::new());
        for (layer, rows) in self.detector.layers().iter().zip(&self.rows) {
            let Some(before) = alive else { break };
            let path = barrel.path(&before);
            let Some(near) = path.at_radius(layer.radius) else { continue };
            let phi = near.position[1].atan2(near.position[0]);
            let (count, nearest) = (rows.len() as i64, (phi / TAU * rows.len() as f64).floor() as i64);
            let candidates = (nearest - NEAR_ROWS..=nearest + NEAR_ROWS).take(rows.len());
            let candidates = candidates.map(|row| &rows[row.rem_euclid(count) as usize]);
            let mut met: Vec<(&Row, Helix)> =
                candidates.filter_map(|row| Some((row, self.meet(row, layer, path)?))).collect();
            let radius = |there: &Helix| there.position[0].hypot(there.position[1]);
            met.sort_by(|a, b| radius(&a.1).total_cmp(&radius(&b.1)));

            // The layer's thickness is a mean that includes the overlaps, so it is crossed once.
            let (there, normal) = met.first().map_or((near, phi), |&(row, there)| (there, row.alpha));
            if there.position[2].abs() < layer.half_length {
                alive = traverse(&before, there, normal, layer.thickness, random);
            }
            let behind = met.iter().skip(1);
            let behind =
                behind.filter_map(|&(row, _)| Some((row, self.meet(row, layer, barrel.path(&alive?))?)));
            // The layer's efficiency includes the gaps between chips, which are really there now.
            let covered = rows[0].chips.len() as f64 * self.size[1] / (2.0 * layer.half_length);
            let efficiency = barrel.efficiency.unwrap_or((layer.efficiency / covered).min(1.0));
            for (row, there) in met.first().copied().into_iter().chain(behind) {
                crossings.extend(self.crossing(row, layer, there).filter(|_| random.random_bool(efficiency)));
            }
        }
        crossings
    }

    fn meet(&self, row: &Row, layer: &Layer, path: Helix) -> Option<Helix> {
        let there =
            path.at_plane(row.alpha, row.distance).filter(|_| path.local(row.alpha)[0] < row.distance)?;
        let is_within = (there.local(row.alpha)[1] - row.across).abs() < 0.5 * self.size[0];
        (is_within && there.position[2].abs() < layer.half_length).then_some(there)
    }

    /// Nothing in the gap between two chips.
    fn crossing(&self, row: &Row, layer: &Layer, there: Helix) -> Option<Crossing> {
        let z = there.position[2];
        let chip = *row.chips.get((0.5 * (z / layer.half_length + 1.0) * row.chips.len() as f64) as usize)?;
        let local = [
            row.sense * (there.local(row.alpha)[1] - row.across) + self.middle[0],
            row.sense * (z - self.chips[chip].centre[2]),
        ];
        let position = [0, 1].map(|axis| (local[axis] - self.matrix.origin[axis]) / self.matrix.pitch[axis]);
        let (sin, cos) = (there.phi - row.alpha).sin_cos();
        let crossing = Crossing { chip, position, slopes: [sin / cos, there.tan_lambda / cos] };
        ((local[1] - self.middle[1]).abs() < 0.5 * self.size[1]).then_some(crossing)
    }
}

/// Tilted until its outer edge is at the end of the layer's radial spread.
fn inner_row(layer: &Layer, width: f64, staves: usize, row: usize) -> Row {
    let radius = layer.radius;
    let room = (radius + layer.radial_spread).powi(2) - radius * radius - 0.25 * width * width;
    let tilt = (room / (radius * width)).clamp(0.0, MAX_TILT).asin();
    let alpha = TAU * (row as f64 + 0.5) / staves as f64 - tilt;
    Row { alpha, distance: radius * tilt.cos(), across: radius * tilt.sin(), sense: -1.0, chips: Vec::new() }
}

fn outer_row(layer: &Layer, width: f64, staves: usize, row: usize) -> Row {
    let pitch = TAU / staves as f64;
    let [sense, half] = [row % 2, row / 2 % 2].map(|bit| 2.0 * bit as f64 - 1.0);
    Row {
        alpha: pitch * ((row / 4) as f64 + 0.5),
        distance: layer.radius / (1.0 + pitch * pitch / 24.0)
            + 0.5 * half * MAX_STAGGER.min(1.2 * layer.radial_spread),
        across: 0.25 * half * pitch * layer.radius + 0.5 * sense * (width + ROW_GAP),
        sense,
        chips: Vec::new(),
    }
}
