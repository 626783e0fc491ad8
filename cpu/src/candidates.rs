//! The stages from tracklets to following, for one route and a run of its outermost clusters.

use crate::meter::Meter;
use crate::vertices::Vertices;
use itstrack_core::cells::{Cell, cell_aim, ends_road, is_in_window, make_cell, origin_cell};
use itstrack_core::following::{Branch, candidate_of, choices_for, follow, goes_on, is_candidate};
use itstrack_core::frame::{PassCounts, Stage};
use itstrack_core::index::{is_used, rof_of};
use itstrack_core::roads::fit_road;
use itstrack_core::scene::{Scene, vertex_is_wanted};
use itstrack_core::search::{Area, first_in, next_in};
use itstrack_core::selection::Candidate;
use itstrack_core::setup::{NONE, POINTS_TO_VERTEX};
use itstrack_core::tracklets::{Tracklet, close_tracklet, open_tracklet, tracklet_area};
use std::ops::Range;

/// One thread's buffers, and what it has found.
#[derive(Default)]
pub struct Finder {
    tracklets: Vec<Tracklet>,
    cells: Vec<Cell>,
    branches: Vec<Branch>,
    pub candidates: Vec<Candidate>,
    pub counts: PassCounts,
}

pub fn add_counts(total: &mut PassCounts, more: PassCounts) {
    total.tracklets += more.tracklets;
    total.cells += more.cells;
    total.neighbours += more.neighbours;
    total.roads += more.roads;
    total.candidates += more.candidates;
    total.tracks += more.tracks;
}

#[inline(always)]
fn for_each_in(scene: Scene, area: Area, mut visit: impl FnMut(u32)) {
    let mut cursor = first_in(scene, area);
    while cursor.cluster != NONE {
        visit(cursor.cluster);
        cursor = next_in(scene, cursor);
    }
}

impl Finder {
    /// Adds the candidates of `route` that start from the clusters `outer`.
    pub fn search(
        &mut self,
        scene: Scene,
        vertices: &Vertices,
        route: u32,
        outer: Range<u32>,
        meter: &Meter,
    ) {
        meter.time(Stage::Tracklets, || self.find_tracklets(scene, vertices, route, outer));
        if self.tracklets.is_empty() {
            return;
        }
        meter.time(Stage::Cells, || self.find_cells(scene));
        meter.time(Stage::Neighbours, || self.find_neighbours(scene));
        meter.time(Stage::Roads, || self.fit_roads(scene));
        meter.holds(Stage::Tracklets, &self.tracklets);
        meter.holds(Stage::Cells, &self.cells);
        meter.holds(Stage::Roads, &self.branches);
        meter.time(Stage::Following, || self.follow_roads(scene));
    }

    fn find_tracklets(&mut self, scene: Scene, vertices: &Vertices, route: u32, outer: Range<u32>) {
        self.tracklets.clear();
        let to_vertex = scene.routes[route as usize].seeding.pointing == POINTS_TO_VERTEX;
        let mut pair = |cluster: u32, vertex: u32| {
            let open = open_tracklet(scene, route, cluster, vertex);
            if open.rofs.first >= open.rofs.end {
                return;
            }
            for_each_in(scene, tracklet_area(scene, open), |inner| {
                let tracklet = close_tracklet(scene, open, inner);
                if tracklet.inner != NONE {
                    self.tracklets.push(tracklet);
                }
            });
        };
        for cluster in outer.filter(|&cluster| !is_used(scene.clusters[cluster as usize])) {
            if to_vertex {
                let reach = scene.reach[rof_of(scene.clusters[cluster as usize]) as usize];
                let wanted = |vertex: &u32| vertex_is_wanted(scene.setup, scene.vertices[*vertex as usize]);
                vertices
                    .within(reach.first..reach.end)
                    .filter(wanted)
                    .for_each(|vertex| pair(cluster, vertex));
            } else {
                pair(cluster, NONE);
            }
        }
        self.counts.tracklets += self.tracklets.len() as u64;
    }

    fn find_cells(&mut self, scene: Scene) {
        self.cells.clear();
        for &tracklet in &self.tracklets {
            if ends_road(scene, origin_cell(tracklet)) {
                self.cells.push(origin_cell(tracklet));
            } else {
                continue_tracklet(scene, tracklet, 1, NONE, &mut self.cells);
            }
        }
        self.counts.cells += self.cells.len() as u64;
    }

    fn find_neighbours(&mut self, scene: Scene) {
        let first_level = self.cells.len();
        let mut next = 0;
        while let Some(&cell) = self.cells.get(next) {
            if !ends_road(scene, cell) {
                continue_tracklet(scene, cell.tracklet, cell.level + 1, next as u32, &mut self.cells);
            }
            next += 1;
        }
        self.counts.neighbours += (self.cells.len() - first_level) as u64;
    }

    fn fit_roads(&mut self, scene: Scene) {
        let ends = self.cells.iter().filter(|cell| ends_road(scene, **cell));
        self.branches
            .extend(ends.map(|cell| fit_road(scene, &self.cells, *cell)).filter(|road| road.length > 0));
        self.counts.roads += self.branches.len() as u64;
    }

    fn follow_roads(&mut self, scene: Scene) {
        while let Some(branch) = self.branches.pop() {
            if is_candidate(scene, branch) {
                self.candidates.push(candidate_of(branch));
                self.counts.candidates += 1;
            }
            if goes_on(branch) {
                let choices = choices_for(scene, branch);
                let taken = &choices.items[..choices.count as usize];
                self.branches
                    .extend(taken.iter().map(|choice| follow(scene, branch, *choice, choices.holes)));
            }
        }
    }
}

fn continue_tracklet(scene: Scene, tracklet: Tracklet, level: u32, neighbour: u32, cells: &mut Vec<Cell>) {
    let aim = cell_aim(scene, tracklet, level);
    for_each_in(scene, aim.area, |third| {
        if is_in_window(aim, scene.clusters[third as usize]) {
            let cell = make_cell(scene, tracklet, level, neighbour, third);
            if cell.tracklet.inner != NONE {
                cells.push(cell);
            }
        }
    });
}
