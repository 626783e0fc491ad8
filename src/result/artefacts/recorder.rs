//! Turning what a back end shows into items that no longer depend on its indices.

use super::{Artefacts, Item, Place, residuals, sort};
use crate::backend::Output;
use itstrack_core::cells::{Cell, ends_road};
use itstrack_core::following::goes_on;
use itstrack_core::frame::{Cut, Frame};
use itstrack_core::helix::chord_between;
use itstrack_core::index::rof_of;
use itstrack_core::lines::{
    Line, aim_outward, better_match, gauge_of, inner_patch, is_inner_tracklet, is_match, line_sample,
    no_match, sampled,
};
use itstrack_core::math::atan2;
use itstrack_core::plan::Plan;
use itstrack_core::scene::{Scene, grid_of, narrow};
use itstrack_core::search::{Area, first_in, next_in};
use itstrack_core::setup::{MAX_LAYERS, NONE};
use itstrack_core::tracklets::Tracklet;
use itstrack_core::vertices::global_vertex;
use itstrack_core::witness::{Made, View, Witness};
use itstrack_core::work::LINES_STEP;
use std::iter::successors;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The witness that keeps everything.
#[derive(Debug)]
pub struct Recorder {
    kept: Mutex<Artefacts>,
    /// The readout frames that were cut short before their lines, in order.
    without_lines: Vec<u32>,
}

impl Recorder {
    pub fn new(cuts: &[Cut]) -> Recorder {
        let without_lines = cuts.iter().filter(|cut| cut.step <= LINES_STEP).map(|cut| cut.rof).collect();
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
    fn see_lines(&self, view: View, lines: &[Line]) {
        let (scene, gauge) = (view.scene, gauge_of(view.scene, 0.0));
        let (mut tracklets, mut triplets) = (Vec::new(), Vec::new());
        let mut add_tracklet = |layer, pair| {
            let place = Place { level: layer, layer, ..Place::default() };
            tracklets.push(item(view, place, pair, direction(scene, pair)));
        };
        let has_lines = |rof: &u32| self.without_lines.binary_search(&(view.first_rof + rof)).is_err();
        for (rof, &reach) in (0..).zip(scene.reach).filter(|(rof, _)| has_lines(rof)) {
            let grid = grid_of(scene, rof, 1);
            let size = grid.count.min(line_sample(scene.setup));
            for index in (0..size).map(|nth| grid.first_cluster + sampled(grid.count, size, nth)) {
                let (middle, mut best) = (scene.clusters[index as usize], no_match());
                for first in within(scene, Area { layer: 0, rofs: reach, patch: inner_patch(gauge, middle) })
                {
                    let inner = scene.clusters[first as usize];
                    if !is_inner_tracklet(gauge, inner, middle) {
                        continue;
                    }
                    add_tracklet(1, [index, first]);
                    let (aim, rofs) =
                        (aim_outward(gauge, inner, middle), narrow(scene, reach, rof_of(inner)));
                    let near = within(scene, Area { layer: 2, rofs, patch: aim.patch });
                    for outer in near.filter(|&outer| is_match(aim, scene.clusters[outer as usize])) {
                        add_tracklet(2, [outer, index]);
                        best = better_match(scene, best, aim, first, outer);
                    }
                }
                triplets.extend((best.inner != NONE).then_some([best.inner, index, best.outer]));
            }
        }
        let found = lines.iter().filter(|line| line.rof != NONE).enumerate().map(|(nth, line)| {
            let values = [atan2(line.direction.sin, line.direction.cos), line.tan_lambda, line.dca, line.z];
            let place = Place { layer: 2, rof: line.rof + view.first_rof, ..Place::default() };
            Item { place, ..item(view, place, triplets.get(nth).copied().unwrap_or([NONE; 3]), values) }
        });
        let mut kept = self.kept();
        kept.lines.extend(found);
        kept.line_tracklets.append(&mut tracklets);
    }
}

impl Witness for Recorder {
    fn see(&self, view: View, made: Made) {
        let scene = view.scene;
        match made {
            Made::Lines(lines) => self.see_lines(view, lines),
            Made::Seeds(vertices) => self.kept().seed_vertices.extend(vertices.iter().map(|&vertex| {
                let global = global_vertex(vertex, scene.beam_x, scene.beam_y);
                let place = Place { rof: vertex.rof + view.first_rof, ..Place::default() };
                Item { place, clusters: [], values: [global.x, global.y, global.z] }
            })),
            Made::Tracklets(tracklets) => {
                self.kept().tracklets.extend(tracklets.iter().map(|&each| tracklet(view, each)))
            }
            Made::Cells(cells) => self.kept().cells.extend(cells.iter().map(|&each| cell(view, each))),
            Made::Roads(branches) => {
                let followed = branches.iter().filter(|&&branch| goes_on(branch));
                let roads = followed.map(|road| chain(view, road.route, road.clusters, road.filter.score));
                self.kept().roads.extend(roads);
            }
            Made::Candidates(candidates) => {
                let mut kept = self.kept();
                for candidate in candidates {
                    let item = chain(view, candidate.route, candidate.clusters, candidate.score);
                    kept.candidates.push(item);
                    let was_followed = scene.routes[candidate.route as usize].seeding.layers & 1 == 0;
                    kept.roads.extend((!was_followed).then_some(item));
                }
            }
        }
    }

    fn forget(&self) {
        *self.kept() = Artefacts::default();
    }
}

fn within(scene: Scene, area: Area) -> impl Iterator<Item = u32> {
    successors(Some(first_in(scene, area)), move |&at| (at.cluster != NONE).then(|| next_in(scene, at)))
        .map(|at| at.cluster)
        .take_while(|&cluster| cluster != NONE)
}

fn item<const C: usize, const V: usize>(
    view: View,
    place: Place,
    clusters: [u32; C],
    values: [f32; V],
) -> Item<C, V> {
    let present = clusters.iter().filter(|&&index| index != NONE);
    let rof = present.map(|&index| rof_of(view.scene.clusters[index as usize])).min().unwrap_or(0);
    Item {
        place: Place { rof: rof + view.first_rof, ..place },
        clusters: clusters.map(|index| if index == NONE { NONE } else { view.rows[index as usize] }),
        values,
    }
}

/// The place of an item of `route` that starts `step` layers down that route.
fn place_on(scene: Scene, route: u32, step: u32) -> Place {
    let own = &scene.routes[route as usize];
    let seeding = route as usize - scene.routes.partition_point(|other| other.pass < own.pass);
    let layer = own.layers[step as usize] as u8;
    Place { pass: own.pass as u8, seeding: seeding as u8, layer, ..Place::default() }
}

/// φ and tan λ of the chord from an inner cluster to an outer one.
fn direction(scene: Scene, pair: [u32; 2]) -> [f32; 2] {
    let [outer, inner] = pair.map(|index| scene.clusters[index as usize]);
    [atan2(outer.y - inner.y, outer.x - inner.x), (outer.z - inner.z) / chord_between(outer, inner)]
}

/// The z of the vertex that it points to, its curvature and its odds.
fn trend(scene: Scene, tracklet: Tracklet) -> [f32; 3] {
    let vertex_z = scene.vertices.get(tracklet.vertex as usize).map_or(f32::NAN, |vertex| vertex.z);
    [vertex_z, tracklet.trend.curvature, tracklet.trend.odds]
}

fn tracklet(view: View, tracklet: Tracklet) -> Item<2, 5> {
    let pair = [tracklet.outer, tracklet.inner];
    let ([phi, tan_lambda], [z, curvature, odds]) =
        (direction(view.scene, pair), trend(view.scene, tracklet));
    item(view, place_on(view.scene, tracklet.route, 0), pair, [phi, tan_lambda, z, curvature, odds])
}

fn cell(view: View, cell: Cell) -> Item<3, 3> {
    let Cell { outer, tracklet, level, .. } = cell;
    let place = place_on(view.scene, tracklet.route, level.saturating_sub(1));
    let place = Place { level: level as u8, ends_road: ends_road(view.scene, cell), ..place };
    // On level 0 the origin is the innermost point.
    let clusters = if level == 0 {
        [tracklet.outer, tracklet.inner, NONE]
    } else {
        [outer, tracklet.outer, tracklet.inner]
    };
    item(view, place, clusters, trend(view.scene, tracklet))
}

fn chain(view: View, route: u32, clusters: [u32; MAX_LAYERS], score: f32) -> Item<MAX_LAYERS, 1> {
    item(view, place_on(view.scene, route, 0), clusters, [score])
}
