//! A quick look at many clusters, which spares nearly all of them the careful checks of `clusters.rs`.

use crate::clusters::{Columns, MIN_FACING};
use crate::geometry::detector::{Detector, RESOLUTIONS};
use itstrack_core::math::direction_of;
use rayon::prelude::*;
use std::f32::consts::TAU;
use std::ops::Range;

const BLOCK_ROWS: usize = 256;
/// Keeps a bound inside the careful checks' own, whatever the rounding.
const MARGIN: f64 = 1e-5;

/// Where the clusters of a layer plainly belong (cm², cm).
#[derive(Clone, Copy)]
struct Home {
    radius_squared: [f32; 2],
    most_z: f32,
}

/// The runs of rows, in order, outside which no cluster is at fault or has strayed from its layer.
pub fn doubtful_rows(columns: &Columns, detector: &Detector) -> Vec<Range<usize>> {
    let mut homes = [Home { radius_squared: [f32::NAN; 2], most_z: f32::NAN }; 256];
    for (home, layer) in homes.iter_mut().zip(detector.layers()) {
        let reach = 1.25 * layer.radial_spread - MARGIN * layer.radius;
        let radius_squared = [layer.radius - reach, layer.radius + reach].map(|end| end.powi(2) as f32);
        *home = Home { radius_squared, most_z: 2.0 * layer.half_length as f32 };
    }
    let count = columns.x.len();
    let blocks = (0..count).into_par_iter().step_by(BLOCK_ROWS).with_min_len(64);
    blocks
        .map(|start| start..count.min(start + BLOCK_ROWS))
        .filter(|rows| !is_plain(columns, rows, &homes))
        .collect()
}

/// No loop here has a branch, and every comparison fails for NaN.
fn is_plain(columns: &Columns, rows: &Range<usize>, homes: &[Home; 256]) -> bool {
    fn part<'a, T>(column: &'a [T], rows: &Range<usize>) -> &'a [T] {
        column.get(rows.clone()).unwrap_or_default()
    }
    fn all(verdicts: impl Iterator<Item = bool>) -> bool {
        verdicts.fold(true, |all, each| all & each)
    }
    let points = || part(&columns.x, rows).iter().zip(part(&columns.y, rows));
    let is_at_home = |(((&x, &y), &z), &layer): (((&f32, &f32), &f32), &u8)| {
        let Home { radius_squared: [least, most], most_z } = homes[usize::from(layer)];
        (x * x + y * y > least) & (x * x + y * y < most) & (z.abs() < most_z)
    };
    let faces_outward = |((&x, &y), &alpha): ((&f32, &f32), &f32)| {
        let normal = direction_of(alpha);
        let along = x * normal.cos + y * normal.sin;
        (alpha.abs() <= TAU) & (along * along.abs() > 2.0 * MIN_FACING * MIN_FACING * (x * x + y * y))
    };
    let errors = part(&columns.sigma_rphi, rows).iter().chain(part(&columns.sigma_z, rows));
    !columns.layer.is_empty()
        && all(points().zip(part(&columns.z, rows)).zip(part(&columns.layer, rows)).map(is_at_home))
        && all(points().zip(part(&columns.alpha, rows)).map(faces_outward))
        && all(part(&columns.rof, rows).iter().map(|&rof| rof >= 0))
        && all(errors.map(|&error| RESOLUTIONS.contains(&error.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn no_cluster_that_the_careful_checks_would_notice_gets_past() {
        let (detector, mut random) = (Detector::default(), rand_pcg::Pcg64::seed_from_u64(1));
        let mut passed = 0;
        for _ in 0..20_000 {
            let (number, phi) = (random.random_range(0..8u8), random.random_range(-7.0..7.0f32));
            let layer = &detector.layers()[usize::from(number % 7)];
            let radius = (layer.radius + random.random_range(-2.0..2.0) * layer.radial_spread) as f32;
            let mut reals = [
                radius * phi.cos(),
                radius * phi.sin(),
                1.0,
                phi + random.random_range(-2.0..2.0),
                1e-3,
                1e-3,
            ];
            if let Some(real) = reals.get_mut(random.random_range(0..12)) {
                *real = [f32::NAN, f32::INFINITY, -1e3, 1e30, 0.0][random.random_range(0..5)];
            }
            let [x, y, z, alpha, sigma_rphi, sigma_z] = reals.map(|real| vec![real]);
            let rof = vec![random.random_range(-1..9)];
            let columns = Columns { rof, layer: vec![number], x, y, z, alpha, sigma_rphi, sigma_z };
            if doubtful_rows(&columns, &detector).is_empty() {
                assert!(
                    columns.fault(0, &detector).is_none() && !columns.is_stray(0, &detector),
                    "{columns:?}"
                );
                passed += 1;
            }
        }
        assert!(passed > 2000);
    }
}
