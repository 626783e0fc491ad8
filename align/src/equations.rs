//! The tracks' share of the normal equations, summed group by group.

use crate::algebra::{Block, Six, add_outer, add_scaled, derivative_along, dot, shift_at};
use crate::bodies::Bodies;
use crate::group::{Group, Point, Quad, Record};
use std::array::from_fn;
use std::collections::BTreeMap;

/// Half the gradient of the tracks' χ², by the movement of each body.
pub struct Gradient {
    pub sums: Vec<Six>,
    /// The values of a group's measurements.
    values: Vec<Quad>,
}

impl Gradient {
    pub fn new(bodies: &Bodies) -> Gradient {
        Gradient { sums: vec![Six::default(); bodies.all().len()], values: Vec::new() }
    }

    /// Adds a group where its sensors are now.
    pub fn add_measured(&mut self, group: &Group, mean_log_chi2: &[f32]) {
        self.values.clear();
        for record in group.records() {
            let (head, first) = (record.head, self.values.len());
            self.values.extend(record.values());
            if head.error > 0.0 {
                self.values[first][0] = (mean_log_chi2[head.class as usize] - head.log_chi2) / head.error;
            }
        }
        self.add_values(group, group.vertex.beam_pull);
    }

    /// Adds how much these `movements` would change that: the normal matrix times them.
    pub fn add_change(&mut self, group: &Group, movements: &[Six]) {
        self.values.clear();
        for record in group.records() {
            let first = self.values.len();
            self.values.resize(first + record.quads(), Quad::default());
            for (nth, point) in record.points.iter().enumerate().skip(group.first_cluster()) {
                let shift = shift_at(&movements[point.sensor as usize], point.position.map(f64::from));
                add_shift(&mut self.values[first..], &record, nth, shift);
            }
        }
        self.add_values(group, [0.0; 3]);
    }

    /// Fits the vertex, if there is one, and adds what the values then are.
    fn add_values(&mut self, group: &Group, mut vertex_gradient: [f64; 3]) {
        let has_vertex = group.first_cluster() > 0;
        let mut first = 0;
        for record in group.records().take_while(|_| has_vertex) {
            add_scaled(&mut vertex_gradient, 1.0, &gradient_at(&self.values[first..], &record, 0));
            first += record.quads();
        }
        let vertex_shift = group.vertex_shift(vertex_gradient);
        first = 0;
        for record in group.records() {
            let values = &mut self.values[first..];
            first += record.quads();
            if has_vertex {
                add_shift(values, &record, 0, vertex_shift);
            }
            for (nth, point) in record.points.iter().enumerate().skip(group.first_cluster()) {
                let by_movement =
                    derivative_along(gradient_at(values, &record, nth), point.position.map(f64::from));
                add_scaled(&mut self.sums[point.sensor as usize], 1.0, &by_movement);
            }
        }
    }
}

/// Changes a track's values as a `shift` of its point `nth` does.
#[inline(always)]
fn add_shift(values: &mut [Quad], record: &Record, nth: usize, shift: [f64; 3]) {
    let ([across, along], [a, b]) = (record.points[nth].axes(), record.columns_of(nth));
    let (across, along) = (dot(&across, &shift) as f32, dot(&along, &shift) as f32);
    for ((value, a), b) in values.iter_mut().zip(a).zip(b) {
        *value = from_fn(|lane| value[lane] + across * a[lane] + along * b[lane]);
    }
}

/// Half the gradient of a track's χ² by the position of its point `nth`.
#[inline(always)]
fn gradient_at(values: &[Quad], record: &Record, nth: usize) -> [f64; 3] {
    let product = |column: &[Quad]| {
        let add = |sum: Quad, (a, b): (&Quad, &Quad)| from_fn(|lane| sum[lane] + a[lane] * b[lane]);
        let [a, b, c, d] = column.iter().zip(values).fold(Quad::default(), add);
        f64::from((a + c) + (b + d))
    };
    let ([across, along], [a, b]) = (record.points[nth].axes(), record.columns_of(nth));
    let (a, b) = (product(a), product(b));
    from_fn(|axis| a * across[axis] + b * along[axis])
}

/// The parts of the normal matrix that are small enough to keep.
#[derive(Default)]
pub struct Blocks {
    /// Each sensor's block on the diagonal.
    pub diagonal: Vec<Block>,
    /// All blocks of the coarse bodies on and above the diagonal, at [`place`].
    pub coarse: Vec<Block>,
}

/// Where the block of a row and a later column is.
pub fn place(row: usize, column: usize) -> usize {
    column * (column + 1) / 2 + row
}

impl Blocks {
    pub fn new(bodies: &Bodies) -> Blocks {
        let blocks = |count: usize| vec![Block::default(); count];
        Blocks { diagonal: blocks(bodies.sensors().len()), coarse: blocks(place(0, bodies.coarse().len())) }
    }

    pub fn sum(parts: Vec<Blocks>) -> Blocks {
        let add = |mut sum: Blocks, part: Blocks| {
            for (sum, part) in [(&mut sum.diagonal, part.diagonal), (&mut sum.coarse, part.coarse)] {
                add_scaled(
                    sum.as_flattened_mut().as_flattened_mut(),
                    1.0,
                    part.as_flattened().as_flattened(),
                );
            }
            sum
        };
        parts.into_iter().reduce(add).unwrap_or_default()
    }

    pub fn add(&mut self, group: &Group, bodies: &Bodies) {
        // The matrix's blocks between each coarse body and the vertex, in units of the latter's errors.
        let mut links = BTreeMap::<usize, [Six; 3]>::new();
        let mut columns = Vec::new();
        for record in group.records() {
            // In double precision, so that what is summed stays positive definite.
            columns.clear();
            columns.extend(record.derivatives().iter().map(|&quad| quad.map(f64::from)));
            let column = |nth: usize| &columns[nth * record.quads()..][..record.quads()];
            let weight = |i: usize, j: usize| {
                let add = |sum: [f64; 4], (a, b): (&[f64; 4], &[f64; 4])| {
                    from_fn(|lane| sum[lane] + a[lane] * b[lane])
                };
                column(i).iter().zip(column(j)).fold([0.0; 4], add).iter().sum::<f64>()
            };
            // How the gradient by each offset of point `i` changes as the sensor of point `j` moves.
            let link = |i: usize, j: usize, [across, along]: &[Six; 2]| -> [Six; 2] {
                from_fn(|way| {
                    let (a, b) = (weight(2 * i + way, 2 * j), weight(2 * i + way, 2 * j + 1));
                    from_fn(|nth| a * across[nth] + b * along[nth])
                })
            };
            let points: Vec<(usize, &Point, [Six; 2])> = (0..)
                .zip(record.points)
                .skip(group.first_cluster())
                .map(|(nth, point)| (nth, point, point.derivatives()))
                .collect();
            for (j, point, right) in &points {
                let add = |block: &mut Block, i: usize, left: &[Six; 2]| {
                    left.iter()
                        .zip(link(i, *j, right))
                        .for_each(|(left, link)| add_outer(block, left, &link));
                };
                add(&mut self.diagonal[point.sensor as usize], *j, right);
                let Some(column) = bodies.coarse_of(point.sensor as usize) else { continue };
                for (i, other, left) in &points {
                    if let Some(row) = bodies.coarse_of(other.sensor as usize).filter(|&row| row <= column) {
                        add(&mut self.coarse[place(row, column)], *i, left);
                    }
                }
                if group.first_cluster() > 0 {
                    let sums = links.entry(column).or_default();
                    for (axis, link) in record.points[0].axes().iter().zip(link(0, *j, right)) {
                        for (sum, spread) in sums.iter_mut().zip(&group.vertex.spread) {
                            add_scaled(sum, dot(spread, axis), &link);
                        }
                    }
                }
            }
        }
        for (&column, right) in &links {
            for (&row, left) in links.range(..=column) {
                for (left, right) in left.iter().zip(right) {
                    add_outer(&mut self.coarse[place(row, column)], &left.map(|value| -value), right);
                }
            }
        }
    }
}
