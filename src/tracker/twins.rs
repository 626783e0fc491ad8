//! Joining the vertices of one collision whose clusters fell into several readout frames.
//!
//! A track is filed under its earliest readout frame, and vertices are found in each alone.

use crate::backend::Output;
use itstrack_core::data::{Frame, NONE, Track, Vertex};
use itstrack_core::plan::Plan;
use itstrack_core::vertexing::{
    VERTEX_ITERATIONS, add_sums, centred_vertex, global_vertex, line_of_track, line_sums, no_sums,
    solve_vertex,
};

/// Two vertices within this χ² in z may be one.
const MAX_CHI2: f32 = 16.0;

/// A vertex, with the twins that have joined it so far.
struct Collision {
    vertex: Vertex,
    tracks: Vec<usize>,
    /// The first readout frame beyond the reach of its earliest twin.
    end: u32,
}

/// Replaces each set of twins by one vertex, in the readout frame that has most of its tracks' clusters.
pub fn join(plan: &Plan, frame: Frame, output: &mut Output) {
    let mut tracks_of = vec![Vec::new(); output.vertices.len()];
    for (place, track) in output.tracks.iter().enumerate().filter(|(_, track)| track.vertex != NONE) {
        tracks_of[track.vertex as usize].push(place);
    }
    let alone = |(&vertex, tracks): (&Vertex, _)| Collision {
        vertex,
        tracks,
        end: frame.reach(vertex.rof as usize, plan.delta_rof).end,
    };
    let mut all: Vec<Collision> = output.vertices.iter().zip(tracks_of).map(alone).collect();
    for early in 0..all.len() {
        let Collision { vertex, ref tracks, end } = all[early];
        // Without a track that reaches into a later readout frame, it is a collision of its own.
        if tracks.iter().all(|&track| output.tracks[track].spans_rofs == 0) {
            continue;
        }
        let later = (early + 1..all.len()).take_while(|&late| all[late].vertex.rof < end);
        let chi2 = |late: usize| chi2_between(vertex, all[late].vertex);
        let twins = later.filter(|&late| all[late].vertex.rof != vertex.rof && chi2(late) < MAX_CHI2);
        if let Some(late) = twins.min_by(|&a, &b| chi2(a).total_cmp(&chi2(b))) {
            let tracks = std::mem::take(&mut all[early].tracks);
            let twin = &mut all[late];
            let start = if vertex.contributors > twin.vertex.contributors { vertex } else { twin.vertex };
            twin.tracks.extend(tracks);
            twin.end = twin.end.min(end);
            twin.vertex = Vertex { rof: twin.vertex.rof, ..refit(plan, output, start, &twin.tracks) };
        }
    }

    all.retain(|collision| !collision.tracks.is_empty());
    for Collision { vertex, tracks, .. } in &mut all {
        vertex.rof = busiest_rof(frame, tracks.iter().map(|&track| &output.tracks[track]));
    }
    all.sort_by_key(|collision| collision.vertex.rof);
    for (number, collision) in (0..).zip(&all) {
        collision.tracks.iter().for_each(|&track| output.tracks[track].vertex = number);
    }
    output.vertices =
        itstrack_output::Array::new(all.into_iter().map(|collision| collision.vertex).collect::<Vec<_>>());
}

fn chi2_between(a: Vertex, b: Vertex) -> f32 {
    (a.z - b.z) * (a.z - b.z) / (a.covariance[5] + b.covariance[5])
}

fn refit(plan: &Plan, output: &Output, start: Vertex, tracks: &[usize]) -> Vertex {
    let [x, y] = output.summary.beam;
    let fitted = (0..VERTEX_ITERATIONS).fold(centred_vertex(start, x, y), |vertex, _| {
        let sums = tracks.iter().map(|&track| line_sums(line_of_track(output.tracks[track]), vertex));
        solve_vertex(plan.setup, vertex, sums.fold(no_sums(), add_sums))
    });
    Vertex { contributors: tracks.len() as u32, ..global_vertex(fitted, x, y) }
}

/// The first of the readout frames that hold the most clusters of these tracks.
fn busiest_rof<'a>(frame: Frame, tracks: impl Iterator<Item = &'a Track>) -> u32 {
    let rof_of = |position: u32| frame.rof_starts.partition_point(|&start| start <= position) as u32 - 1;
    let mut rofs: Vec<u32> =
        tracks.flat_map(|track| track.hits.clusters).filter(|&cluster| cluster != NONE).map(rof_of).collect();
    rofs.sort_unstable();
    rofs.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).map_or(0, |run| run[0])
}
