//! The loops of `core`'s [merging of vertices](itstrack_core::vertexing::merging).

use crate::Output;
use itstrack_core::data::{Frame, Track, Vertex};
use itstrack_core::plan::Plan;
use itstrack_core::vertexing::{Line, add_sums, line_of_track, no_sums, track_sums};
use itstrack_core::vertexing::{comes_from, refit_vertex, rest_of_collision, rof_of_collision, rof_of_track};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// The tracks that one thread takes at a time.
const PIECE: usize = 1 << 10;

/// All that is needed of most tracks, which are twenty times as large.
struct Brief {
    rof: u32,
    vertex: u32,
    hits: u8,
    spans_rofs: bool,
    has_changed: bool,
}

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
    /// Leaves each collision one vertex, and gives its tracks that vertex's readout frame. It works on the threads
    /// of the current pool.
    pub fn merge_vertices(&mut self, plan: &Plan, frame: Frame) {
        let (tracks, beam) = (&mut *self.tracks, self.summary.beam);
        if !tracks.par_iter().with_min_len(PIECE).any(|track| track.spans_rofs != 0) {
            return;
        }
        let brief = |track: &Track| Brief {
            rof: track.rof,
            vertex: track.vertex,
            hits: track.hits.as_slice().len() as u8,
            spans_rofs: track.spans_rofs != 0,
            has_changed: false,
        };
        let line_of = |&place: &usize| line_of_track(plan.setup, tracks[place]);
        let mut briefs: Vec<Brief> = tracks.par_iter().with_min_len(PIECE).map(brief).collect();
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
        let join = |collision: &mut Collision, start: Vertex, more: &[usize]| {
            collision.tracks.extend(more);
            let lines: Vec<Line> = collision.tracks.par_iter().with_min_len(PIECE).map(line_of).collect();
            let sums_at = |vertex| {
                let add = |sums, &line: &Line| add_sums(sums, track_sums(line, vertex));
                lines.par_chunks(PIECE).map(|own| own.iter().fold(no_sums(), add)).reduce(no_sums, add_sums)
            };
            let fitted = refit_vertex(plan.setup, beam, start, collision.tracks.len(), sums_at);
            collision.vertex = Vertex { rof: collision.vertex.rof, ..fitted };
            collision.spans_rofs = true;
        };
        // The vertices after readout frame `rof`, and before `end`.
        let between = |rof: u32, end: u32| {
            let first_of = |rof: u32| self.vertices.partition_point(|vertex| vertex.rof < rof);
            first_of(rof + 1)..first_of(end)
        };

        let mut strays = vec![Vec::new(); all.len()];
        for (place, own) in briefs.iter().enumerate() {
            if let Some(collision) = all.get_mut(own.vertex as usize) {
                collision.tracks.push(place);
                collision.spans_rofs |= own.spans_rofs;
            } else if own.spans_rofs {
                let line = line_of(&place);
                let found =
                    between(own.rof, end_of(own.rof)).find(|&late| comes_from(line, all[late].vertex, beam));
                found.inspect(|&late| strays[late].push(place));
            }
        }
        let with_strays = all.par_iter_mut().zip(strays).filter(|(_, strays)| !strays.is_empty());
        with_strays.for_each(|(collision, strays)| join(collision, collision.vertex, &strays));
        for early in 0..all.len() {
            let Collision { vertex, end, spans_rofs, .. } = all[early];
            let later = between(vertex.rof, end).map(|late| (late, all[late].vertex));
            let Some(late) = rest_of_collision(vertex, spans_rofs, later) else { continue };
            let v0s = std::mem::take(&mut all[early].v0s);
            all[late].v0s.extend(v0s);
            let (more, rest) = (std::mem::take(&mut all[early].tracks), &mut all[late]);
            let start = if vertex.contributors > rest.vertex.contributors { vertex } else { rest.vertex };
            rest.end = rest.end.min(end);
            join(rest, start, &more);
        }
        all.retain(|collision| !collision.tracks.is_empty() || !collision.v0s.is_empty());

        let new_rofs = |Collision { vertex, tracks: own, .. }: &mut Collision| {
            let counts = clusters_by_rof(frame, own.iter().map(|&track| (&briefs[track], &tracks[track])));
            vertex.rof =
                rof_of_collision(counts.iter().map(|(&rof, &count)| (rof, count))).unwrap_or(vertex.rof);
            let elsewhere = own.iter().filter(|&&place| briefs[place].rof != vertex.rof);
            elsewhere.map(|&place| (place, rof_of_track(frame, &tracks[place], *vertex))).collect::<Vec<_>>()
        };
        let moved: Vec<_> =
            all.par_iter_mut().filter(|collision| collision.spans_rofs).flat_map_iter(new_rofs).collect();
        moved.iter().for_each(|&(place, rof)| (briefs[place].rof, briefs[place].has_changed) = (rof, true));
        all.sort_by_key(|collision| collision.vertex.rof);
        for (number, collision) in all.iter().enumerate() {
            for &track in &collision.tracks {
                let own = &mut briefs[track];
                own.has_changed |= std::mem::replace(&mut own.vertex, number as u32) != number as u32;
            }
            collision.v0s.iter().for_each(|&v0| self.v0s[v0].vertex = number as u32);
            self.vertices[number] = collision.vertex;
        }
        self.vertices.truncate(all.len());
        let changed =
            tracks.par_iter_mut().zip(&briefs).with_min_len(PIECE).filter(|(_, own)| own.has_changed);
        changed.for_each(|(track, own)| (track.rof, track.vertex) = (own.rof, own.vertex));
        if !briefs.is_sorted_by_key(|own| own.rof) {
            self.sort_tracks(&briefs);
        }
    }

    /// Puts the tracks in order of the readout frames of their `briefs`, with all that belongs to them.
    fn sort_tracks(&mut self, briefs: &[Brief]) {
        let mut order: Vec<u32> = (0..briefs.len() as u32).collect();
        order.sort_by_key(|&place| briefs[place as usize].rof);
        if !self.v0s.is_empty() {
            let mut places = vec![0; order.len()];
            (0..).zip(&order).for_each(|(new, &old)| places[old as usize] = new);
            for v0 in self.v0s.iter_mut() {
                (v0.positive, v0.negative) = (places[v0.positive as usize], places[v0.negative as usize]);
            }
            self.sort_v0s();
        }
        if !self.trails.is_empty() {
            rearrange(&mut self.trails, &order);
        }
        rearrange(&mut self.tracks, &order);
    }
}

/// Puts into each place the item that `order` names. None moves far, so this goes by short stretches.
fn rearrange<T: Copy + Send>(mut items: &mut [T], order: &[u32]) {
    let (mut stretches, mut start, mut farthest) = (Vec::new(), 0, 0);
    for (place, &source) in order.iter().enumerate() {
        farthest = farthest.max(source as usize);
        if farthest == place {
            let own = items.split_off_mut(..=place - start).expect("there is a place for each item");
            stretches.extend((place > start).then_some((start, own)));
            start = place + 1;
        }
    }
    // In place, cycle by cycle: fresh memory for a copy would cost more than the moves do.
    stretches.into_par_iter().for_each(|(start, own)| {
        let mut sources: Vec<usize> =
            order[start..][..own.len()].iter().map(|&source| source as usize - start).collect();
        for first in 0..own.len() {
            let (mut place, item) = (first, own[first]);
            while sources[place] != first && sources[place] != place {
                let source = std::mem::replace(&mut sources[place], place);
                (own[place], place) = (own[source], source);
            }
            (own[place], sources[place]) = (item, place);
        }
    });
}

fn clusters_by_rof<'a>(
    frame: Frame,
    tracks: impl Iterator<Item = (&'a Brief, &'a Track)>,
) -> BTreeMap<u32, usize> {
    let mut counts = BTreeMap::new();
    for (own, track) in tracks {
        if own.spans_rofs {
            track
                .hits
                .as_slice()
                .iter()
                .for_each(|&row| *counts.entry(frame.rof_holding(row)).or_default() += 1);
        } else {
            *counts.entry(own.rof).or_default() += usize::from(own.hits);
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_place_gets_the_item_that_the_order_names() {
        let (order, mut items) = ([0, 3, 4, 1, 2, 5, 7, 8, 9, 6, 11, 10], Vec::from_iter(0..12));
        super::rearrange(&mut items, &order);
        assert_eq!(items, order);
    }
}
