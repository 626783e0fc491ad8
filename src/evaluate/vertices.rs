//! Vertices against the collisions of their readout frames.

use super::columns::{across, optional, reals, wholes};
use super::statistics::{Sample, binned, share};
use super::trends::MULTIPLICITY_EDGES;
use super::{Figures, figures, measured};
use crate::base::error::Result;
use crate::table::Table;

/// A vertex further than this in z (cm) is not that collision's.
const MATCH_DISTANCE: f64 = 0.05;
/// Collisions with fewer charged primaries are not expected to be found.
pub const MIN_CHARGED: f64 = 5.0;

/// A collision or a vertex. What its table lacks is NaN.
#[derive(Default)]
pub struct Point {
    /// Its row, unless it has a number of its own.
    pub number: i64,
    pub rof: i64,
    /// The first and the last readout frame in which a collision is seen, if its table says.
    pub span: Option<[i64; 2]>,
    pub position: [f64; 3],
    /// A collision's charged primaries, or a vertex's contributors.
    pub size: f64,
    pub variance_z: f64,
}

impl Point {
    pub fn read_all(table: &Table, size: &str) -> Result<Vec<Point>> {
        let ([rof], position) = (wholes(table, ["rof"])?, reals(table, ["x", "y", "z"])?);
        let details = optional(table, [size, "cov_z_z"])?;
        let point = |row: usize| {
            let [size, variance_z] = across(&details, row);
            Point {
                number: row as i64,
                rof: rof[row],
                span: None,
                position: across(&position, row),
                size,
                variance_z,
            }
        };
        Ok((0..rof.len()).map(point).collect())
    }
}

/// The place of each vertex's collision. They are paired one to one, nearest in z first, within the readout frames
/// in which the collision is seen.
pub fn pair_up(collisions: &[Point], vertices: &[Point]) -> Vec<Option<usize>> {
    let mut by_rof: Vec<(i64, usize)> = vertices.iter().map(|vertex| vertex.rof).zip(0..).collect();
    by_rof.sort_unstable();
    let mut pairs = Vec::new();
    for (place, collision) in collisions.iter().enumerate() {
        let [first, last] = collision.span.unwrap_or([collision.rof; 2]);
        let later = &by_rof[by_rof.partition_point(|&(rof, _)| rof < first)..];
        let distance = |vertex: usize| (vertices[vertex].position[2] - collision.position[2]).abs();
        let near = later
            .iter()
            .take_while(|&&(rof, _)| rof <= last)
            .map(|&(_, other)| (distance(other), other, place));
        pairs.extend(near.filter(|&(distance, ..)| distance < MATCH_DISTANCE));
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut partners, mut found) = (vec![None; vertices.len()], vec![false; collisions.len()]);
    for (_, vertex, collision) in pairs {
        if partners[vertex].is_none() && !found[collision] {
            (partners[vertex], found[collision]) = (Some(collision), true);
        }
    }
    partners
}

/// Each collision, with its vertex if it has one.
pub fn outcomes<'a>(collisions: &'a [Point], vertices: &'a [Point]) -> Vec<(&'a Point, Option<&'a Point>)> {
    let mut outcomes: Vec<_> = collisions.iter().map(|collision| (collision, None)).collect();
    for (vertex, partner) in vertices.iter().zip(pair_up(collisions, vertices)) {
        if let Some(place) = partner {
            outcomes[place].1 = Some(vertex);
        }
    }
    outcomes
}

/// For each bin of multiplicity, each collision's error in z (µm) if it was found.
pub fn by_multiplicity(collisions: &[Point], vertices: &[Point]) -> Vec<Vec<Option<f64>>> {
    let errors = outcomes(collisions, vertices).into_iter().map(|(collision, vertex)| {
        (collision.size, vertex.map(|vertex| 1e4 * (vertex.position[2] - collision.position[2])))
    });
    binned(&MULTIPLICITY_EDGES, errors)
}

pub fn score(collisions: &[Point], vertices: &[Point]) -> Figures {
    let outcomes = outcomes(collisions, vertices);
    let pairs = || outcomes.iter().filter_map(|&(collision, vertex)| Some((collision, vertex?)));
    let sample = |value: fn([f64; 3], &Point) -> f64| {
        let offset = |from: &Point, to: &Point| [0, 1, 2].map(|axis| to.position[axis] - from.position[axis]);
        pairs().map(|(collision, vertex)| value(offset(collision, vertex), vertex)).collect::<Sample>()
    };
    let expected = outcomes.iter().filter(|(collision, _)| collision.size >= MIN_CHARGED);
    let matched = pairs().count();
    let row = |(from, bin): (f64, Vec<Option<f64>>)| {
        let exact = figures([("multiplicity_from", from.into()), ("collisions", bin.len().into())]);
        let (found, errors) = (share(bin.iter().map(Option::is_some)), bin.iter().flatten().copied());
        found.map(|_| {
            measured(exact, [("efficiency", found), ("z_resolution_um", Sample::from_iter(errors).width())])
        })
    };
    let table = MULTIPLICITY_EDGES.into_iter().zip(by_multiplicity(collisions, vertices)).filter_map(row);
    measured(
        figures([("vertices", vertices.len().into()), ("vertices_by_multiplicity", table.collect())]),
        [
            ("vertex_efficiency", share(expected.map(|(_, vertex)| vertex.is_some()))),
            ("vertex_fake_rate", share((0..vertices.len()).map(|nth| nth >= matched))),
            ("vertex_z_resolution_um", sample(|[.., z], _| 1e4 * z).width()),
            ("vertex_xy_error_um", sample(|[x, y, _], _| 1e4 * x.hypot(y)).centre()),
            ("vertex_z_pull_width", sample(|[.., z], vertex| z / vertex.variance_z.sqrt()).width()),
        ],
    )
}
