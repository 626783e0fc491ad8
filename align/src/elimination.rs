//! What a track says of its points' movements, once its own parameters and its scattering are eliminated.

use crate::algebra::{dot, whiten};
use itstrack_core::fitting::{PointOnTrack, TRACK_PARAMETERS};
use itstrack_core::math::ln;

/// Residuals are taken to follow Student's distribution with this many degrees of freedom, track by track. That
/// weights down wrong hits, and slow protons, which scatter more than the fit expects.
const STUDENT_DEGREES: f64 = 4.0;

/// What such tracks add to the variance of the logarithm of χ².
const TAILS_VARIANCE: f64 = 0.2;

/// Beyond this, that logarithm tells of a wrong hit, and not of scattering.
const MAX_LOG_CHI2: f32 = 2.5;

/// With fewer degrees of freedom, χ² says too little of the scattering.
const LEAST_DEGREES: usize = 5;

/// A track as independent measurements, each with an error of 1.
pub struct Eliminated {
    /// For each measurement, its derivatives by the two offsets of each point, and then its value.
    pub rows: Vec<f64>,
    /// The logarithm of χ² over its degrees of freedom.
    pub log_chi2: f32,
    pub degrees: usize,
    /// A track scatters by its true momentum, so χ² is a rough measure of that, whatever a misalignment does to its
    /// curvature. If that is used, this is the error of `log_chi2`. It is then the first measurement, and lacks
    /// its value: the mean of tracks like it, less `log_chi2`, over this error.
    pub scattering_error: Option<f32>,
}

/// `curvature` is 0 without a field. It fails if the points do not decide the track, or are not finite.
pub fn eliminate(points: &[PointOnTrack], curvature: f32, uses_scattering: bool) -> Option<Eliminated> {
    let (count, free) = (2 * points.len(), TRACK_PARAMETERS - usize::from(curvature == 0.0));
    let degrees = count.checked_sub(free).filter(|&degrees| degrees > 0)?;
    let variances: Vec<f64> = points.iter().flat_map(|point| point.variance.map(f64::from)).collect();

    // Each row is [covariance | derivatives by the track's parameters | unit matrix | offset].
    let (first, width) = (count + free, 2 * count + free + 1);
    let mut matrix = vec![0.0; count * width];
    let derivatives = |row: usize| &points[row / 2].derivatives[row % 2];
    for (index, row) in matrix.chunks_exact_mut(width).enumerate() {
        let (by_parameter, by_material) = derivatives(index).split_at(TRACK_PARAMETERS);
        for (other, covariance) in row[..count].iter_mut().enumerate().skip(index) {
            *covariance = dot(by_material, &derivatives(other)[TRACK_PARAMETERS..]);
        }
        row[index] += variances[index];
        row[count..first].copy_from_slice(&by_parameter[..free]);
        row[first + index] = 1.0;
        row[width - 1] = points[index / 2].offset[index % 2].into();
    }
    whiten(&mut matrix, width)?;
    // Givens rotations leave the parameters in the first rows alone, and the curvature by itself in the last of those.
    for pivot in 0..free {
        let (row, below) = matrix[pivot * width..].split_at_mut(width);
        for other in below.chunks_exact_mut(width) {
            rotate(&mut row[count + pivot..], &mut other[count + pivot..]);
        }
    }

    let measurements = || matrix.chunks_exact(width).skip(free).map(|row| &row[first..]);
    let chi2: f64 = measurements().map(|row| row[count] * row[count]).sum();
    let mut rows = Vec::with_capacity((degrees + 1) * (count + 1));
    let scattering_error = (uses_scattering && curvature != 0.0 && degrees >= LEAST_DEGREES).then(|| {
        let of_errors =
            |row: &[f64]| row.iter().zip(&variances).map(|(by, variance)| by * by * variance).sum::<f64>();
        let share = 1.0 - measurements().map(of_errors).sum::<f64>() / degrees as f64;
        let error = (2.0 / degrees as f64 + TAILS_VARIANCE).sqrt();
        // That share of χ² goes with the square of the true curvature over the fitted one.
        let of_curvature = &matrix[(free - 1) * width..][first - 1..width - 1];
        let scale = 2.0 * share / (error * f64::from(curvature) * of_curvature[0]);
        rows.extend(of_curvature[1..].iter().map(|by| scale * by).chain([0.0]));
        error as f32
    });
    let scale = ((STUDENT_DEGREES + degrees as f64) / (STUDENT_DEGREES + chi2)).sqrt();
    measurements().for_each(|row| rows.extend(row.iter().map(|value| scale * value)));
    let log_chi2 = ln((chi2 / degrees as f64) as f32).clamp(-MAX_LOG_CHI2, MAX_LOG_CHI2);
    rows.iter().all(|&value| (value as f32).is_finite()).then_some(Eliminated {
        rows,
        log_chi2,
        degrees,
        scattering_error,
    })
}

/// Turns two rows so that the second starts with 0.
fn rotate(upper: &mut [f64], lower: &mut [f64]) {
    if lower[0] != 0.0 {
        let scale = 1.0 / (upper[0] * upper[0] + lower[0] * lower[0]).sqrt();
        let (cos, sin) = (upper[0] * scale, lower[0] * scale);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            (*upper, *lower) = (cos * *upper + sin * *lower, cos * *lower - sin * *upper);
        }
    }
}
