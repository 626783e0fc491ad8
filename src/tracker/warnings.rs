//! Signs, in a finished frame, that the user has not got what they wanted.

use crate::backend::Output;
use crate::backend::frame::TimeFrame;
use crate::settings::{Mode, Settings};
use itstrack_core::config::POINTS_TO_VERTEX;
use itstrack_core::data::Track;
use itstrack_core::plan::{Pass, Plan, Vertexing};
use itstrack_core::vertexing::beam_of_tracks;

/// Particles leave about as many clusters on each layer, and noise far fewer on the small inner
/// ones. So the third-emptiest layer tells how many particles to expect. Below this it tells nothing.
const MIN_PARTICLES: usize = 100;
/// Collisions give a long track for every second of those clusters; under this share, something is wrong.
const MIN_YIELD: f64 = 0.05;
/// Few particles from collisions are faster than this (GeV/c), but scattering bends most straight tracks less.
const STRAIGHT_PT: f32 = 4.0;
/// Few tracks are turned by more than this (rad) by scattering alone.
const MAX_SCATTERING: f32 = 0.025;
/// A given beam may be this far from that of the tracks, beyond four of its widths (cm).
const BEAM_TOLERANCE: f32 = 0.008;
/// Fewer tracks tell nothing of the field, and more than the sample tell nothing new.
const MIN_TRACKS: usize = 20;
const SAMPLE_TRACKS: usize = 2000;

pub fn about_frame(settings: &Settings, plan: &Plan, frame: &TimeFrame, output: &Output) -> Vec<String> {
    let (info, summary) = (&frame.info, &output.summary);
    let (detector, bz) = (info.detector.name(), plan.setup.bz);
    let mut warnings = info.origin.warnings.clone();
    if settings.bz.or(frame.conditions.bz).is_none() {
        warnings.push(format!(
            "no field is given, so the nominal {bz} T of {detector} is used; --bz sets it, with its sign"
        ));
    }
    if let Some(stated) = info.origin.rofs.filter(|&stated| stated < info.rof_numbers.len() as u64) {
        warnings.push(format!(
            "set.json gives {stated} readout frames, but the clusters are in {}",
            info.rof_numbers.len()
        ));
    }
    if summary.impossible_z > 0 {
        warnings.push(format!(
            "{} clusters have an impossible z, beyond the ends of their layer in {detector}",
            summary.impossible_z
        ));
    }
    if info.clusters == 0 {
        return warnings;
    }
    if summary.skipped_rofs == info.rof_numbers.len() as u64 {
        warnings.push("the limits on clusters and contributors skip every readout frame".into());
    }
    warnings.extend(crate::result::truncation::warning(settings, info, &output.truncations));
    warnings.extend(dead_layers(settings, &info.layer_counts));
    warnings.extend(repeated_tracks(output));
    warnings.extend(idle_vertices(settings, plan, output));
    if settings.mode == Mode::Cosmics {
        return warnings;
    }
    if plan.beam.is_none() && summary.beam_lines == 0 {
        warnings.push(
            "too few tracks to estimate the beam position, so it is taken to be on the axis; --beam sets it"
                .into(),
        );
    }
    warnings.extend(contradicted_beam(plan, output));
    warnings.extend(contradicted_field(plan, frame, output));
    warnings
}

fn dead_layers(settings: &Settings, counts: &[usize]) -> Option<String> {
    let dead: Vec<String> =
        (0..counts.len()).filter(|&layer| counts[layer] == 0).map(|layer| layer.to_string()).collect();
    let loss = match settings.mode {
        Mode::Async => "fewer secondaries and soft tracks are found",
        Mode::Sync => "mode sync may find no track at all; async bridges a dead layer",
        _ => "fewer tracks are found",
    };
    (!dead.is_empty() && counts.iter().any(|&count| count >= MIN_PARTICLES))
        .then(|| format!("there is no cluster on layer {}, so {loss}", dead.join(" or ")))
}

/// Rows that are there twice give the same track twice, and the two are neighbours.
fn repeated_tracks(output: &Output) -> Option<String> {
    let pairs = || output.tracks.windows(2).step_by(1 + 2 * (output.tracks.len() / SAMPLE_TRACKS));
    let repeats = pairs().filter(|pair| pair[0].inner == pair[1].inner).count();
    (repeats > 2 && 100 * repeats > pairs().count())
        .then(|| "many tracks come out twice, with the same bits; does the input have its rows twice?".into())
}

/// Given vertices, or a diamond, that play no part or that the tracks do not come from.
fn idle_vertices(settings: &Settings, plan: &Plan, output: &Output) -> Option<String> {
    if plan.vertexing != Vertexing::Given && !settings.diamond {
        return None;
    }
    let source = if settings.diamond { "the diamond" } else { "the given vertices" };
    let points_there = |pass: &Pass| pass.seedings.iter().any(|seeding| seeding.pointing == POINTS_TO_VERTEX);
    if !plan.passes.iter().any(points_there) {
        return Some(format!("no pass points to a vertex, so nothing is seeded from {source}"));
    }
    if plan.setup.min_vertex_contributors > 0 || plan.setup.max_vertex_contributors < u32::MAX {
        return Some(format!("the limits on contributors do not apply to {source}"));
    }
    let passes = plan.passes.iter().zip(output.summary.passes).filter(|(pass, _)| points_there(pass));
    let seeded: u64 = passes.map(|(_, counts)| counts.tracks).sum();
    let total = output.tracks.len();
    (total >= MIN_TRACKS && 3 * seeded < total as u64).then(|| {
        format!("only {seeded} of {total} tracks come from {source}; check the positions and readout frames")
    })
}

fn contradicted_beam(plan: &Plan, output: &Output) -> Option<String> {
    let [x, y] = plan.beam?;
    let found = beam_of_tracks(&output.tracks, output.summary.beam)
        .filter(|found| found.lines as usize >= MIN_TRACKS)?;
    ((found.x - x).hypot(found.y - y) > BEAM_TOLERANCE + 4.0 * plan.setup.beam_width).then(|| {
        format!(
            "the tracks put the beam at ({:.3}, {:.3}) cm, not at ({x}, {y}), which spoils the vertices; pass --beam auto",
            found.x, found.y
        )
    })
}

fn contradicted_field(plan: &Plan, frame: &TimeFrame, output: &Output) -> Option<String> {
    let (bz, layers) = (plan.setup.bz, plan.layers.len());
    let stride = 1 + output.tracks.len() / SAMPLE_TRACKS;
    let is_long = |track: &&Track| 3 * track.hits.as_slice().len() > 2 * layers;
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
    let mut counts = frame.info.layer_counts.clone();
    // A dead layer or a cut, which have their own warnings, explain a lack of tracks better.
    if output.summary.skipped_rofs > 0 || !output.truncations.is_empty() || counts.contains(&0) {
        return None;
    }
    counts.sort_unstable();
    let particles = counts[2];
    (particles >= MIN_PARTICLES && (tracks as f64) < MIN_YIELD * particles as f64).then(|| {
        format!(
            "{} clusters gave only {tracks} long tracks; is the field really {bz} T? Check --bz, then --beam, --detector and --mode",
            frame.cluster_count()
        )
    })
}
