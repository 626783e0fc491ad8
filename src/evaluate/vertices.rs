//! Vertices against the collisions of their readout frames.

use super::load::Point;
use super::statistics::{Sample, share};
use super::{Figures, figures};
use std::collections::HashMap;

/// A vertex further than this in z (cm) is not that collision's.
const MATCH_DISTANCE: f64 = 0.05;
/// Collisions with fewer charged primaries are not expected to be found.
const MIN_CHARGED: f64 = 5.0;

pub fn score(collisions: &[Point], vertices: &[Point]) -> Figures {
    let mut by_rof: HashMap<i64, Vec<usize>> = HashMap::new();
    for (place, collision) in collisions.iter().enumerate() {
        by_rof.entry(collision.rof).or_default().push(place);
    }
    let offset = |(vertex, collision): (usize, usize), axis: usize| {
        vertices[vertex].position[axis] - collisions[collision].position[axis]
    };
    let mut pairs = Vec::new();
    for (place, vertex) in vertices.iter().enumerate() {
        pairs.extend(by_rof.get(&vertex.rof).into_iter().flatten().map(|&collision| (place, collision)));
    }
    pairs.retain(|&pair| offset(pair, 2).abs() < MATCH_DISTANCE);
    pairs.sort_by(|&a, &b| offset(a, 2).abs().total_cmp(&offset(b, 2).abs()));
    let (mut matched, mut found) = (vec![false; vertices.len()], vec![false; collisions.len()]);
    pairs.retain(|&(vertex, collision)| {
        let free = !matched[vertex] && !found[collision];
        matched[vertex] |= free;
        found[collision] |= free;
        free
    });

    let sample = |value: &dyn Fn((usize, usize)) -> f64| pairs.iter().copied().map(value).collect::<Sample>();
    let expected = collisions.iter().zip(&found).filter(|(collision, _)| collision.detail >= MIN_CHARGED);
    figures([
        ("vertices", vertices.len().into()),
        ("vertex_efficiency", share(expected.map(|(_, &found)| found)).into()),
        ("vertex_fake_rate", share(matched.iter().map(|matched| !matched)).into()),
        ("vertex_z_resolution_um", sample(&|pair| 1e4 * offset(pair, 2)).width().into()),
        ("vertex_xy_error_um", sample(&|pair| 1e4 * offset(pair, 0).hypot(offset(pair, 1))).median().into()),
        (
            "vertex_z_pull_width",
            sample(&|pair| offset(pair, 2) / vertices[pair.0].detail.sqrt()).width().into(),
        ),
    ])
}
