//! Signs, in a finished frame, that the user has not got what they wanted.

use crate::backend::Output;
use crate::frame::TimeFrame;
use crate::settings::{Mode, Settings};
use itstrack_core::plan::Plan;
use itstrack_core::results::Track;
use itstrack_core::setup::NONE;

/// Particles leave about as many clusters on each layer, and noise far fewer on the small inner
/// ones. So the third-emptiest layer tells how many particles to expect. Below this it tells nothing.
const MIN_PARTICLES: usize = 100;
/// Collisions give a long track for every second of those clusters; under this share, something is wrong.
const MIN_YIELD: f64 = 0.05;
/// Few particles from collisions are faster than this (GeV/c), but scattering bends most straight tracks less.
const STRAIGHT_PT: f32 = 4.0;
/// Few tracks are turned by more than this (rad) by scattering alone.
const MAX_SCATTERING: f32 = 0.025;
/// Fewer tracks tell nothing of the field, and more than the sample tell nothing new.
const MIN_TRACKS: usize = 20;
const SAMPLE_TRACKS: usize = 2000;

pub fn about_frame(settings: &Settings, plan: &Plan, frame: &TimeFrame, output: &Output) -> Vec<String> {
    let (labels, summary) = (&frame.labels, &output.summary);
    let (detector, bz) = (labels.detector.name(), plan.setup.bz);
    let mut warnings = labels.origin.warnings.clone();
    if settings.bz.or(frame.conditions.bz).is_none() {
        warnings.push(format!(
            "no field is given, so the nominal {bz} T of {detector} is used; --bz sets it, with its sign"
        ));
    }
    if let Some(stated) = labels.origin.rofs.filter(|&stated| stated < labels.rof_numbers.len() as u64) {
        warnings.push(format!(
            "set.json gives {stated} readout frames, but the clusters are in {}",
            labels.rof_numbers.len()
        ));
    }
    if summary.impossible_z > 0 {
        warnings.push(format!(
            "{} clusters have an impossible z, beyond the ends of their layer in {detector}",
            summary.impossible_z
        ));
    }
    if settings.mode == Mode::Cosmics || labels.clusters == 0 {
        return warnings;
    }
    if plan.beam.is_none() && summary.beam_lines == 0 {
        warnings.push(
            "too few tracks to estimate the beam position, so it is taken to be on the axis; --beam sets it"
                .into(),
        );
    }
    warnings.extend(contradicted_field(plan, frame, output));
    warnings
}

fn contradicted_field(plan: &Plan, frame: &TimeFrame, output: &Output) -> Option<String> {
    let (bz, layers) = (plan.setup.bz, plan.layers.len());
    let stride = 1 + output.tracks.len() / SAMPLE_TRACKS;
    let is_long = |track: &&Track| {
        3 * track.clusters[..layers].iter().filter(|&&cluster| cluster != NONE).count() > 2 * layers
    };
    let sample: Vec<&Track> = output.tracks.iter().step_by(stride).filter(is_long).collect();
    let most = |holds: fn(&Track) -> bool| {
        sample.len() >= MIN_TRACKS
            && 10 * sample.iter().filter(|track| holds(track)).count() > 6 * sample.len()
    };
    if bz != 0.0 && most(|track| track.pt > STRAIGHT_PT) {
        return Some(format!(
            "most tracks are straight (above {STRAIGHT_PT} GeV/c) although the field is given as {bz} T; if it was off, pass --bz 0"
        ));
    }
    if bz == 0.0
        && most(|track| {
            (track.outer.alpha + track.outer.sin_phi.asin() - track.phi).sin().abs() > MAX_SCATTERING
        })
    {
        return Some(
            "most tracks bend more than scattering explains; is the field really 0 T? --bz sets it".into(),
        );
    }
    let tracks = stride * sample.len();
    // Counting the layers takes a pass over the frame, which a sound result need not pay for.
    if output.summary.skipped_rofs > 0
        || tracks as f64 >= MIN_YIELD * (frame.cluster_count() / (layers - 2)) as f64
    {
        return None;
    }
    let mut counts = vec![0; layers];
    frame.view().layer.iter().for_each(|&layer| counts[usize::from(layer)] += 1);
    counts.sort_unstable();
    let particles = counts[2];
    (particles >= MIN_PARTICLES && (tracks as f64) < MIN_YIELD * particles as f64).then(|| {
        format!(
            "{} clusters gave only {tracks} long tracks; is the field really {bz} T? Check --bz, then --beam, --detector and --mode",
            frame.cluster_count()
        )
    })
}
