//! Signs, in a finished frame, that the user has not got what they wanted.

mod alignment;
mod field;
mod fits;
mod repeats;

use crate::backend::Output;
use crate::backend::frame::{FrameInfo, TimeFrame};
use crate::settings::{Mode, Settings, WINDOW};
use itstrack_core::config::{POINTS_TO_VERTEX, is_packed};
use itstrack_core::data::{MAX_HITS, NONE, Track};
use itstrack_core::detector::Layer;
use itstrack_core::plan::{Pass, Plan, Vertexing, straight_crossing};
use itstrack_core::propagation::unit_curvature;
use itstrack_core::vertexing::beam_of_tracks;

/// Particles leave about as many clusters on each layer, and noise far fewer on the small inner
/// ones. So the third-emptiest layer tells how many particles to expect. Below this it tells nothing.
const MIN_PARTICLES: usize = 100;
/// A given beam may be this far from that of the tracks, beyond four of its widths (cm).
const BEAM_TOLERANCE: f32 = 0.008;
/// The field that an input records may differ from that of a map by this share.
const FIELD_TOLERANCE: f64 = 0.02;
/// A layer is ignored by the tracks if they have a cluster on it less often than this share of its efficiency.
const MIN_USE: f32 = 0.4;
/// Fewer tracks tell nothing of the field or the fits, and more than the sample tell nothing new.
const MIN_TRACKS: usize = 20;
const SAMPLE_TRACKS: usize = 2000;

pub fn about_frame(settings: &Settings, plan: &Plan, frame: &TimeFrame, output: &Output) -> Vec<String> {
    let (info, summary) = (&frame.info, &output.summary);
    let (detector, bz) = (info.detector.name(), plan.setup.bz);
    let mut warnings = info.origin.warnings.clone();
    let is_mapped = info.detector.description().field_map.is_some();
    if let Some(recorded) = frame.conditions.bz.filter(|_| is_mapped && settings.bz.is_none())
        && (recorded - f64::from(bz)).abs() > FIELD_TOLERANCE * recorded.abs()
    {
        warnings.push(format!(
            "the input gives a field of {recorded} T, but the map's {bz} T at the origin is used; --bz scales the map"
        ));
    }
    if settings.bz.or(frame.conditions.bz).is_none() && !is_mapped {
        warnings.push(format!(
            "no field is given, so the nominal {bz} T of {detector} is used; --bz sets it, with its sign"
        ));
    }
    if let Some(given) = settings.bz.or(frame.conditions.bz).filter(|&given| given != 0.0 && bz == 0.0) {
        warnings.push(format!(
            "a field of {given} T bends tracks less than scattering does, so it is taken as none, and pT is unknown"
        ));
    }
    warnings.extend(settings.idle_limits());
    let is_widest =
        |pass: &Pass| pass.seedings.iter().any(|seeding| f64::from(seeding.window) == *WINDOW.end());
    if settings.window_factor.is_some_and(|factor| factor > 1.0) && plan.passes.iter().any(is_widest) {
        warnings.push(format!("nSigmaCut (window_factor) widens no window beyond {} σ", WINDOW.end()));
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
        warnings
            .push("the limits on clusters, multiplicity and contributors skip every readout frame".into());
    }
    warnings.extend(crate::result::truncation::warning(settings, info, &output.truncations));
    warnings.extend(dead_layers(settings, &info.layer_counts));
    warnings.extend(repeated_tracks(output));
    warnings.extend((plan.setup.delta_rof == 0).then(|| repeats::unmerged(frame.view())).flatten());
    warnings.extend(idle_vertices(settings, plan, output));
    let stride = 1 + output.tracks.len() / SAMPLE_TRACKS;
    let sample = || output.tracks.iter().step_by(stride);
    let most = (2 * plan.layers.len() / 3).min(info.detector.long_length() - 1);
    let is_long = |track: &&Track| track.hits.as_slice().len() > most;
    let long: Vec<&Track> = sample().filter(is_long).collect();
    let poor_fits = || fits::poor_fits(settings, plan, frame, output, &long);
    if settings.mode == Mode::Cosmics {
        warnings.extend(poor_fits());
        return warnings;
    }
    if plan.beam.is_none() && summary.beam_lines == 0 {
        warnings.push(
            "too few tracks to estimate the beam position, so it is taken to be on the axis; --beam sets it"
                .into(),
        );
    }
    warnings.extend(contradicted_beam(plan, output));
    // One fault shows in several ways, so only the sign that says most about it is told.
    let fault = field::on_or_off(bz, &long)
        .or_else(poor_fits)
        .or_else(|| ignored_layers(settings, plan, info, sample()))
        .or_else(|| field::low_yield(bz, frame, output, stride * long.len()));
    warnings.extend(fault);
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
    let found = beam_of_tracks(plan.setup, &output.tracks, output.summary.beam)
        .filter(|found| found.lines as usize >= MIN_TRACKS)?;
    ((found.x - x).hypot(found.y - y) > BEAM_TOLERANCE + 4.0 * plan.setup.beam_width).then(|| {
        format!(
            "the tracks put the beam at ({:.3}, {:.3}) cm, not at ({x}, {y}), which spoils the vertices; pass --beam auto",
            found.x, found.y
        )
    })
}

/// A layer that is shifted by more than the search windows does not spoil the fits. It drops out of them.
fn ignored_layers<'a>(
    settings: &Settings,
    plan: &Plan,
    info: &FrameInfo,
    tracks: impl Iterator<Item = &'a Track>,
) -> Option<String> {
    if !settings.follower || settings.passes.is_some() {
        return None;
    }
    // A list of hits that is packed and full leaves out the last layers.
    let is_whole = |track: &&Track| !is_packed(plan.setup) || track.hits.as_slice().len() < MAX_HITS;
    let from_beam: Vec<&Track> =
        tracks.filter(is_whole).filter(|track| track.dca_xy.abs() < 0.5 * plan.layers[0].radius).collect();
    let is_ignored = |&number: &usize| {
        let layer = &plan.layers[number];
        let crosses = |track: &&&Track| {
            let curvature = (unit_curvature(plan.setup) / track.pt).abs();
            let middle = Layer {
                half_length: 0.8 * layer.half_length,
                radial_spread: 0.8 * layer.radial_spread,
                ..*layer
            };
            straight_crossing(&middle, track.inner.z, track.inner.tan_lambda)
                .is_some_and(|radius| curvature * radius < 1.0)
        };
        let crossing = || from_beam.iter().filter(crosses);
        let (all, on) = (
            crossing().count(),
            crossing().filter(|track| info.cluster_on(&track.hits, number as u32) != NONE).count(),
        );
        info.layer_counts[number] >= all
            && all >= MIN_PARTICLES
            && (on as f32) < MIN_USE * layer.efficiency * all as f32
    };
    let ignored: Vec<String> =
        (0..plan.layers.len()).filter(is_ignored).map(|layer| layer.to_string()).collect();
    (!ignored.is_empty()).then(|| {
        format!(
            "few of the tracks that cross layer {} have a cluster there, although it has enough of them; is it \
             shifted against the other layers, or read out at other times?",
            ignored.join(" or ")
        )
    })
}

/// NaN if there are no values.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { f32::NAN } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
