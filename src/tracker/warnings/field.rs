//! Signs that the field was off when it is said to be on, or the reverse, or that it is far from what is given.

use super::fits::{kilogauss_advice, seems_kilogauss};
use super::{MIN_PARTICLES, MIN_TRACKS};
use crate::backend::Output;
use crate::backend::frame::TimeFrame;
use itstrack_core::data::Track;

/// Collisions give a long track for every second cluster of a layer; under this share, something is wrong.
const MIN_YIELD: f64 = 0.05;
/// Few particles from collisions are faster than this (GeV/c), but scattering bends most straight tracks less.
const STRAIGHT_PT: f32 = 4.0;
/// A track that is bent by a field has a curvature of more than this many errors.
const BENT_SIGMAS: f32 = 10.0;
/// Few tracks are turned by more than this (rad) by scattering alone.
const MAX_SCATTERING: f32 = 0.025;

/// The warning on a sample of long tracks that are straight in a field, or bent without one.
pub fn on_or_off(bz: f32, tracks: &[&Track]) -> Option<String> {
    let most = |holds: fn(&Track) -> bool| {
        tracks.len() >= MIN_TRACKS
            && 10 * tracks.iter().filter(|track| holds(track)).count() > 6 * tracks.len()
    };
    if bz == 0.0 {
        return most(is_turned).then(|| {
            "most tracks bend more than scattering explains; is the field really 0 T? --bz sets it".into()
        });
    }
    most(is_straight).then(|| {
        format!(
            "most tracks are straight (above {STRAIGHT_PT} GeV/c) although the field is given as {bz} T; if it was off, pass --bz 0"
        )
    })
}

fn is_turned(track: &Track) -> bool {
    (track.outer.alpha + track.outer.sin_phi.asin() - track.phi).sin().abs() > MAX_SCATTERING
}

/// A track that is taken for too stiff also has too small an error, which its χ² partly makes up for.
fn is_straight(track: &Track) -> bool {
    let variance = track.inner.covariance[14] * (track.chi2 / track.ndf as f32).max(1.0);
    track.pt > STRAIGHT_PT && track.inner.q_over_pt.powi(2) < BENT_SIGMAS.powi(2) * variance
}

/// The warning on a frame whose clusters should have given many more than these `long_tracks`.
pub fn low_yield(bz: f32, frame: &TimeFrame, output: &Output, long_tracks: usize) -> Option<String> {
    let mut counts = frame.info.layer_counts.clone();
    // A dead layer or a cut, which have their own warnings, explain a lack of tracks better.
    if output.summary.skipped_rofs > 0 || !output.truncations.is_empty() || counts.contains(&0) {
        return None;
    }
    counts.sort_unstable();
    let particles = counts[2];
    (particles >= MIN_PARTICLES && (long_tracks as f64) < MIN_YIELD * particles as f64).then(|| {
        let advice = if seems_kilogauss(bz, frame.info.detector.description().nominal_bz) {
            kilogauss_advice(bz)
        } else {
            format!("is the field really {bz} T? Check --bz, then --beam, --detector and --mode, and whether layers are shifted")
        };
        format!("{} clusters gave only {long_tracks} long tracks; {advice}", frame.cluster_count())
    })
}
