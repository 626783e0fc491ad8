//! The tracks of one vertex, or some that have none, as they are stored.

use crate::algebra::{Six, add_scaled, derivative_along, dot, whiten};
use crate::elimination::Eliminated;
use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, cast_slice, cast_slice_mut};
use std::array::from_fn;
use std::io::{self, Read, Write};

/// Measurements are stored by fours, so that their loops are vectorised.
pub type Quad = [f32; 4];

/// The error of a vertex where nothing else limits it (cm).
pub const FREE: f64 = 1.0;

/// A cluster, or a vertex, with the track that passes it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Point {
    /// Meaningless for a vertex.
    pub sensor: u32,
    pub position: [f32; 3],
    /// The cosine and sine of the track's azimuth, and tan λ.
    pub direction: [f32; 3],
}

impl Point {
    /// The derivatives of its two offsets from the track by its position.
    pub fn axes(&self) -> [[f64; 3]; 2] {
        let [cos, sin, tan_lambda] = self.direction.map(f64::from);
        [[-sin, cos, 0.0], [-tan_lambda * cos, -tan_lambda * sin, 1.0]]
    }

    /// The same by its sensor's movement.
    pub fn derivatives(&self) -> [Six; 2] {
        let ([across, along], position) = (self.axes(), self.position.map(f64::from));
        [derivative_along(across, position), derivative_along(along, position)]
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Head {
    points: u32,
    /// The length of a column.
    quads: u32,
    /// As in [`Eliminated`]; the error is 0 if the scattering is not used.
    pub log_chi2: f32,
    pub error: f32,
    /// Which tracks it is compared with for that.
    pub class: u32,
}

/// One track of a group. If that has a vertex, it is the first point.
pub struct Record<'a> {
    pub head: &'a Head,
    pub points: &'a [Point],
    /// A column of measurements for each offset of each point, and then their values.
    columns: &'a [Quad],
}

impl<'a> Record<'a> {
    pub fn quads(&self) -> usize {
        self.head.quads as usize
    }

    /// The measurements' derivatives by the two offsets of point `nth`.
    pub fn columns_of(&self, nth: usize) -> [&'a [Quad]; 2] {
        let (across, along) = self.columns[2 * nth * self.quads()..].split_at(self.quads());
        [across, &along[..self.quads()]]
    }

    /// The same of all points.
    pub fn derivatives(&self) -> &'a [Quad] {
        &self.columns[..self.columns.len() - self.quads()]
    }

    pub fn values(&self) -> &'a [Quad] {
        &self.columns[self.columns.len() - self.quads()..]
    }
}

/// A vertex whose position is eliminated, as a track's parameters are.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct CommonVertex {
    /// The sum of each row times itself, transposed, is its covariance. All 0 if there is no vertex.
    pub spread: [[f64; 3]; 3],
    /// Half the gradient of the χ² of its distance from the beam.
    pub beam_pull: [f64; 3],
}

#[derive(Default)]
pub struct Group {
    pub vertex: CommonVertex,
    heads: Vec<Head>,
    points: Vec<Point>,
    columns: Vec<Quad>,
}

impl Group {
    pub fn push(&mut self, points: impl Iterator<Item = Point>, track: &Eliminated, class: usize) {
        let before = self.points.len();
        self.points.extend(points);
        let points = self.points.len() - before;
        let (width, start) = (2 * points + 1, self.columns.len());
        let quads = (track.rows.len() / width).div_ceil(4);
        self.columns.resize(start + width * quads, Quad::default());
        let columns = self.columns[start..].as_flattened_mut();
        for (row, values) in track.rows.chunks_exact(width).enumerate() {
            for (column, &value) in values.iter().enumerate() {
                columns[4 * quads * column + row] = value as f32;
            }
        }
        let (log_chi2, error) = (track.log_chi2, track.scattering_error.unwrap_or(0.0));
        self.heads.push(Head {
            points: points as u32,
            quads: quads as u32,
            log_chi2,
            error,
            class: class as u32,
        });
    }

    /// Makes each track's first point their common vertex. That is `offset` from a beam of this `width` (cm).
    pub fn join_at_vertex(&mut self, offset: [f64; 2], width: f64) -> Option<()> {
        let weights = [width, width, FREE].map(|error| 1.0 / (error * error));
        let mut matrix: [Six; 3] =
            from_fn(|i| from_fn(|j| if i == j { weights[i] } else { f64::from(i + 3 == j) }));
        for record in self.records() {
            let ([across, along], [a, b]) = (record.points[0].axes(), record.columns_of(0));
            for (&a, &b) in a.as_flattened().iter().zip(b.as_flattened()) {
                let row: [f64; 3] = from_fn(|i| f64::from(a) * across[i] + f64::from(b) * along[i]);
                (0..3).for_each(|i| add_scaled(&mut matrix[i], row[i], &row));
            }
        }
        whiten(matrix.as_flattened_mut(), 6)?;
        let beam_pull = [offset[0] * weights[0], offset[1] * weights[1], 0.0];
        self.vertex = CommonVertex { spread: matrix.map(|row| [row[3], row[4], row[5]]), beam_pull };
        Some(())
    }

    /// The place of each track's first cluster among its points.
    pub fn first_cluster(&self) -> usize {
        usize::from(self.vertex.spread[0][0] != 0.0)
    }

    /// The shift of the vertex that does away with this half gradient of χ².
    pub fn vertex_shift(&self, gradient: [f64; 3]) -> [f64; 3] {
        let mut shift = [0.0; 3];
        self.vertex.spread.iter().for_each(|row| add_scaled(&mut shift, -dot(row, &gradient), row));
        shift
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let (mut points, mut columns) = (&self.points[..], &self.columns[..]);
        self.heads.iter().map_while(move |head| {
            let count = head.points as usize;
            let columns = columns.split_off(..(2 * count + 1) * head.quads as usize)?;
            Some(Record { head, points: points.split_off(..count)?, columns })
        })
    }

    pub fn write(&self, file: &mut impl Write) -> io::Result<()> {
        file.write_all(bytes_of(&[self.heads.len(), self.points.len(), self.columns.len()]))?;
        file.write_all(bytes_of(&self.vertex))?;
        file.write_all(cast_slice(&self.heads))?;
        file.write_all(cast_slice(&self.points))?;
        file.write_all(cast_slice(&self.columns))
    }

    /// Takes the place of what it holds.
    pub fn read(&mut self, file: &mut impl Read) -> io::Result<()> {
        fn fill<T: Pod>(values: &mut Vec<T>, len: usize, file: &mut impl Read) -> io::Result<()> {
            values.resize(len, T::zeroed());
            file.read_exact(cast_slice_mut(values))
        }
        let mut lengths = [0_usize; 3];
        file.read_exact(bytes_of_mut(&mut lengths))?;
        file.read_exact(bytes_of_mut(&mut self.vertex))?;
        fill(&mut self.heads, lengths[0], file)?;
        fill(&mut self.points, lengths[1], file)?;
        fill(&mut self.columns, lengths[2], file)
    }
}
