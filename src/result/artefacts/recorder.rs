//! Turning what a back end shows into items that no longer depend on its indices.

use super::{Artefacts, Item, Place, residuals, sort};
use crate::backend::Output;
use itstrack_core::config::is_plain_barrel;
use itstrack_core::data::{Frame, MAX_HITS, NONE, Truncation, is_used, rof_of};
use itstrack_core::finding::{Cell, Tracklet, ends_road, goes_on};
use itstrack_core::index::{Area, EventView, LINES_STEP, first_in, grid_of, narrow, next_in};
use itstrack_core::math::{atan2, unsigned_zero};
use itstrack_core::observer::{Observer, StageOutput, StageTables};
use itstrack_core::plan::Plan;
use itstrack_core::propagation::chord_between;
use itstrack_core::vertexing::{
    Line, better_match, global_vertex, inner_patch, is_inner_tracklet, is_match, line_cuts_of, line_sample,
    no_match, outer_window, sampled,
};
use std::iter::successors;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The observer that keeps everything.
#[derive(Debug)]
pub struct Recorder {
    kept: Mutex<Artefacts>,
    /// The readout frames that were cut short before their lines, in order.
    without_lines: Vec<u32>,
}

impl Recorder {
    pub fn new(truncations: &[Truncation]) -> Recorder {
        let without_lines = truncations
            .iter()
            .filter(|truncation| truncation.step <= LINES_STEP)
            .map(|truncation| truncation.rof)
            .collect();
        Recorder { kept: Mutex::default(), without_lines }
    }

    fn kept(&self) -> MutexGuard<'_, Artefacts> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts the items in order, and adds the residuals of the tracks.
    pub fn finish(&self, plan: &Plan, frame: Frame, output: &Output) -> Artefacts {
        let mut all = std::mem::take(&mut *self.kept());
        sort(&mut all.line_tracklets);
        // Several tracklets from layer 0 may be matched by the same one to layer 2.
        all.line_tracklets.dedup();
        sort(&mut all.lines);
        sort(&mut all.seed_vertices);
        sort(&mut all.tracklets);
        sort(&mut all.cells);
        sort(&mut all.roads);
        sort(&mut all.candidates);
        Artefacts { residuals: residuals::of_tracks(plan, frame, output), ..all }
    }

    /// No back end keeps the vertexer's tracklets, or which clusters made a line. So `core`'s search is
    /// repeated here, in the back end's own index; the lines' parameters are the back end's.
    fn see_lines(&self, tables: StageTables, lines: &[Line]) {
        let (view, cuts) = (tables.view, line_cuts_of(tables.view, 0.0));
        let (mut tracklets, mut triplets) = (Vec::new(), Vec::new());
        let mut add_tracklet = |layer, pair| {
            let place = Place { level: layer, layer, ..Place::default() };
            tracklets.push(item(tables, place, pair, direction(view, pair)));
        };
        let has_lines = |rof: &u32| self.without_lines.binary_search(&(tables.first_rof + rof)).is_err();
        for (rof, &reach) in (0..).zip(view.reach).filter(|(rof, _)| has_lines(rof)) {
            let grid = grid_of(view, rof, 1);
            let size = grid.count.min(line_sample(view.setup));
            let sample = (0..size).map(|nth| grid.first_cluster + sampled(grid.count, size, nth));
            for index in sample.filter(|&index| !is_used(view.clusters[index as usize])) {
                let (middle, mut best) = (view.clusters[index as usize], no_match());
                for first in within(view, Area { layer: 0, rofs: reach, patch: inner_patch(cuts, middle) }) {
                    let inner = view.clusters[first as usize];
                    if !is_inner_tracklet(cuts, inner, middle) {
                        continue;
                    }
                    add_tracklet(1, [index, first]);
                    let (window, rofs) =
                        (outer_window(cuts, inner, middle), narrow(view, reach, rof_of(inner)));
                    let near = within(view, Area { layer: 2, rofs, patch: window.patch });
                    for outer in near.filter(|&outer| is_match(window, view.clusters[outer as usize])) {
                        add_tracklet(2, [outer, index]);
                        best = better_match(view, best, window, first, outer);
                    }
                }
                triplets.extend((best.inner != NONE).then_some([best.inner, index, best.outer]));
            }
        }
        let found = lines.iter().filter(|line| line.rof != NONE).enumerate().map(|(nth, line)| {
            let values = [atan2(line.direction.sin, line.direction.cos), line.tan_lambda, line.dca, line.z];
            let place = Place { layer: 2, rof: line.rof + tables.first_rof, ..Place::default() };
            Item { place, ..item(tables, place, triplets.get(nth).copied().unwrap_or([NONE; 3]), values) }
        });
        let mut kept = self.kept();
        kept.lines.extend(found);
        kept.line_tracklets.append(&mut tracklets);
    }
}

impl Observer for Recorder {
    fn see(&self, tables: StageTables, items: StageOutput) {
        let view = tables.view;
        match items {
            StageOutput::Lines(lines) => self.see_lines(tables, lines),
            StageOutput::Seeds(vertices) => {
                self.kept().seed_vertices.extend(vertices.iter().map(|&vertex| {
                    let global = global_vertex(vertex, view.beam_x, view.beam_y);
                    let place = Place { rof: vertex.rof + tables.first_rof, ..Place::default() };
                    Item { place, clusters: [], values: [global.x, global.y, global.z] }
                }))
            }
            StageOutput::Tracklets(tracklets) => {
                self.kept().tracklets.extend(tracklets.iter().map(|&each| tracklet(tables, each)))
            }
            StageOutput::Cells(cells) => {
                self.kept().cells.extend(cells.iter().map(|&each| cell(tables, each)))
            }
            StageOutput::Roads(branches) => {
                let followed = branches.iter().filter(|&&branch| goes_on(branch));
                let roads = followed.map(|road| chain(tables, road.config, road.clusters, road.filter.score));
                self.kept().roads.extend(roads);
            }
            StageOutput::Candidates(candidates) => {
                let mut kept = self.kept();
                for candidate in candidates {
                    let item = chain(tables, candidate.config, candidate.clusters, candidate.score);
                    kept.candidates.push(item);
                    let was_followed = view.configs[candidate.config as usize].seeding.layers & 1 == 0
                        && is_plain_barrel(view.setup);
                    kept.roads.extend((!was_followed).then_some(item));
                }
            }
        }
    }

    fn forget(&self) {
        *self.kept() = Artefacts::default();
    }
}

fn within(view: EventView, area: Area) -> impl Iterator<Item = u32> {
    successors(Some(first_in(view, area)), move |&at| (at.cluster != NONE).then(|| next_in(view, at)))
        .map(|at| at.cluster)
        .take_while(|&cluster| cluster != NONE)
}

fn item<const C: usize, const V: usize>(
    tables: StageTables,
    place: Place,
    clusters: [u32; C],
    values: [f32; V],
) -> Item<C, V> {
    let present = clusters.iter().filter(|&&index| index != NONE);
    let rof = present.map(|&index| rof_of(tables.view.clusters[index as usize])).min().unwrap_or(0);
    Item {
        place: Place { rof: rof + tables.first_rof, ..place },
        clusters: clusters.map(|index| if index == NONE { NONE } else { tables.rows[index as usize] }),
        values: values.map(unsigned_zero),
    }
}

/// The place of an item of `config` that starts `step` layers down that seeding.
fn place_on(view: EventView, config: u32, step: u32) -> Place {
    let own = &view.configs[config as usize];
    let seeding = config as usize - view.configs.partition_point(|other| other.pass < own.pass);
    let layer = own.layers[step as usize] as u8;
    Place { pass: own.pass as u8, seeding: seeding as u8, layer, ..Place::default() }
}

/// φ and tan λ of the chord from an inner cluster to an outer one.
fn direction(view: EventView, pair: [u32; 2]) -> [f32; 2] {
    let [outer, inner] = pair.map(|index| view.clusters[index as usize]);
    [atan2(outer.y - inner.y, outer.x - inner.x), (outer.z - inner.z) / chord_between(outer, inner)]
}

/// The z of the vertex that it points to, its curvature and its odds.
fn estimate(view: EventView, tracklet: Tracklet) -> [f32; 3] {
    let vertex_z = view.vertices.get(tracklet.vertex as usize).map_or(f32::NAN, |vertex| vertex.z);
    [vertex_z, tracklet.estimate.curvature, tracklet.estimate.odds]
}

fn tracklet(tables: StageTables, tracklet: Tracklet) -> Item<2, 5> {
    let pair = [tracklet.outer, tracklet.inner];
    let ([phi, tan_lambda], [z, curvature, odds]) =
        (direction(tables.view, pair), estimate(tables.view, tracklet));
    item(tables, place_on(tables.view, tracklet.config, 0), pair, [phi, tan_lambda, z, curvature, odds])
}

fn cell(tables: StageTables, cell: Cell) -> Item<3, 3> {
    let Cell { outer, tracklet, level, .. } = cell;
    let place = place_on(tables.view, tracklet.config, level.saturating_sub(1));
    let place = Place { level: level as u8, ends_road: ends_road(tables.view, cell), ..place };
    // On level 0 the origin is the innermost point.
    let clusters = if level == 0 {
        [tracklet.outer, tracklet.inner, NONE]
    } else {
        [outer, tracklet.outer, tracklet.inner]
    };
    item(tables, place, clusters, estimate(tables.view, tracklet))
}

fn chain(tables: StageTables, config: u32, clusters: [u32; MAX_HITS], score: f32) -> Item<MAX_HITS, 1> {
    item(tables, place_on(tables.view, config, 0), clusters, [score])
}
