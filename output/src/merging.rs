//! The loops of `core`'s [merging of vertices](itstrack_core::vertexing::merging).

use crate::{Array, Output};
use itstrack_core::data::{Frame, Track, Vertex};
use itstrack_core::plan::Plan;
use itstrack_core::vertexing::{comes_from, refit_vertex, rest_of_collision, rof_of_collision, rof_of_track};
use std::collections::BTreeMap;

/// A vertex, with what has joined it so far.
struct Collision {
    vertex: Vertex,
    tracks: Vec<usize>,
    /// The V0s that come from it.
    v0s: Vec<usize>,
    /// The first readout frame beyond the reach of its earliest part.
    end: u32,
    /// Whether its clusters lie in several readout frames.
    spans_rofs: bool,
}

impl Output {
    /// Leaves each collision one vertex, and gives its tracks that vertex's readout frame.
    pub fn merge_vertices(&mut self, plan: &Plan, frame: Frame) {
        let (tracks, beam) = (&mut *self.tracks, self.summary.beam);
        if !tracks.iter().any(|track| track.spans_rofs != 0) {
            return;
        }
        let end_of = |rof: u32| frame.reach(rof as usize, plan.setup.delta_rof).end;
        let alone = |&vertex: &Vertex| Collision {
            vertex,
            tracks: Vec::new(),
            v0s: Vec::new(),
            end: end_of(vertex.rof),
            spans_rofs: false,
        };
        let mut all: Vec<Collision> = self.vertices.iter().map(alone).collect();
        self.v0s.iter().enumerate().for_each(|(place, v0)| all[v0.vertex as usize].v0s.push(place));
        let join = |collision: &mut Collision, start: Vertex, more: &[usize], tracks: &[Track]| {
            collision.tracks.extend(more);
            let own = collision.tracks.iter().map(|&track| &tracks[track]);
            collision.vertex =
                Vertex { rof: collision.vertex.rof, ..refit_vertex(plan.setup, beam, start, own) };
            collision.spans_rofs = true;
        };
        // The vertices after readout frame `rof`, and before `end`.
        let between = |rof: u32, end: u32| {
            let first_of = |rof: u32| self.vertices.partition_point(|vertex| vertex.rof < rof);
            first_of(rof + 1)..first_of(end)
        };

        let mut strays = vec![Vec::new(); all.len()];
        for (place, track) in tracks.iter().enumerate() {
            if let Some(collision) = all.get_mut(track.vertex as usize) {
                collision.tracks.push(place);
                collision.spans_rofs |= track.spans_rofs != 0;
            } else if track.spans_rofs != 0 {
                let found = between(track.rof, end_of(track.rof))
                    .find(|&late| comes_from(plan.setup, track, all[late].vertex, beam));
                found.inspect(|&late| strays[late].push(place));
            }
        }
        for (collision, strays) in all.iter_mut().zip(strays).filter(|(_, strays)| !strays.is_empty()) {
            join(collision, collision.vertex, &strays, tracks);
        }
        for early in 0..all.len() {
            let Collision { vertex, end, spans_rofs, .. } = all[early];
            let later = between(vertex.rof, end).map(|late| (late, all[late].vertex));
            let Some(late) = rest_of_collision(vertex, spans_rofs, later) else { continue };
            let v0s = std::mem::take(&mut all[early].v0s);
            all[late].v0s.extend(v0s);
            let (more, rest) = (std::mem::take(&mut all[early].tracks), &mut all[late]);
            let start = if vertex.contributors > rest.vertex.contributors { vertex } else { rest.vertex };
            rest.end = rest.end.min(end);
            join(rest, start, &more, tracks);
        }
        all.retain(|collision| !collision.tracks.is_empty() || !collision.v0s.is_empty());

        let mut has_moved = false;
        for Collision { vertex, tracks: own, .. } in all.iter_mut().filter(|collision| collision.spans_rofs) {
            let counts = clusters_by_rof(frame, own.iter().map(|&track| &tracks[track]));
            vertex.rof =
                rof_of_collision(counts.iter().map(|(&rof, &count)| (rof, count))).unwrap_or(vertex.rof);
            for &place in own.iter() {
                if tracks[place].rof != vertex.rof {
                    tracks[place].rof = rof_of_track(frame, &tracks[place], *vertex);
                    has_moved = true;
                }
            }
        }
        all.sort_by_key(|collision| collision.vertex.rof);
        for (number, collision) in all.iter().enumerate() {
            collision.tracks.iter().for_each(|&track| tracks[track].vertex = number as u32);
            collision.v0s.iter().for_each(|&v0| self.v0s[v0].vertex = number as u32);
            self.vertices[number] = collision.vertex;
        }
        self.vertices.truncate(all.len());
        if has_moved {
            self.sort_tracks();
        }
    }

    /// Puts the tracks in order of their readout frames, with all that belongs to them.
    fn sort_tracks(&mut self) {
        let mut order: Vec<usize> = (0..self.tracks.len()).collect();
        order.sort_by_key(|&place| self.tracks[place].rof);
        if !self.trails.is_empty() {
            self.trails = Array::new(order.iter().map(|&place| self.trails[place]).collect::<Vec<_>>());
        }
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| places[old] = new);
        for v0 in self.v0s.iter_mut() {
            (v0.positive, v0.negative) = (places[v0.positive as usize], places[v0.negative as usize]);
        }
        self.sort_v0s();
        // Tracks are large and few of them move, so only their keys are sorted.
        self.tracks.sort_by_cached_key(|track| track.rof);
    }
}

fn clusters_by_rof<'a>(frame: Frame, tracks: impl Iterator<Item = &'a Track>) -> BTreeMap<u32, usize> {
    let mut counts = BTreeMap::new();
    for track in tracks {
        let hits = track.hits.as_slice();
        if track.spans_rofs == 0 {
            *counts.entry(track.rof).or_default() += hits.len();
        } else {
            hits.iter().for_each(|&row| *counts.entry(frame.rof_holding(row)).or_default() += 1);
        }
    }
    counts
}
