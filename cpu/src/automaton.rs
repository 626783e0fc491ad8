//! The tracklets, cells and neighbours stages, for one route and some of its outermost clusters.

use crate::lanes::{LANES, Lanes, Vectors, compute};
use crate::search::Finds;
use crate::vertices::Vertices;
use itstrack_core::cells::{
    Aim, Cell, Sighting, cell_with_trend, is_in_window, judge_cell, sighting_of, stride_of, take_aim,
};
use itstrack_core::index::{Cluster, rof_of};
use itstrack_core::origin::{Origin, origin_of};
use itstrack_core::scene::{Occupancy, Scene, occupancy_of, vertex_is_wanted};
use itstrack_core::search::{Area, Patch};
use itstrack_core::setup::{NONE, POINTS_TO_VERTEX};
use itstrack_core::tracklets::{
    Tracklet, Trend, judge_pair, open_tracklet, pairing_of, partner_patch, tracklet_between,
};

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct Automaton {
    open: Vec<Tracklet>,
    /// Each tracklet, by its place, with each cluster in its window.
    pairs: Finds,
    origins: Lanes<Origin>,
    outer: Lanes<Cluster>,
    inner: Lanes<Cluster>,
    occupancies: Lanes<Occupancy>,
    patches: Lanes<Patch>,
    sightings: Lanes<Sighting>,
    aims: Lanes<Aim>,
    trends: Lanes<Trend>,
}

impl Automaton {
    fn open_tracklets(&mut self, scene: Scene, vertices: &Vertices, route: u32, clusters: &[u32]) {
        self.open.clear();
        if scene.routes[route as usize].seeding.pointing != POINTS_TO_VERTEX {
            self.open.extend(clusters.iter().map(|&cluster| open_tracklet(scene, route, cluster, NONE)));
            return;
        }
        for &cluster in clusters {
            let reach = scene.reach[rof_of(scene.clusters[cluster as usize]) as usize];
            for vertex in vertices.within(reach.first..reach.end) {
                let open = open_tracklet(scene, route, cluster, vertex);
                if open.rofs.first < open.rofs.end
                    && vertex_is_wanted(scene.setup, scene.vertices[vertex as usize])
                {
                    self.open.push(open);
                }
            }
        }
    }

    /// Adds the tracklets of `route` that start from `clusters`.
    pub fn find_tracklets(
        &mut self,
        vectors: Vectors,
        scene: Scene,
        vertices: &Vertices,
        route: u32,
        clusters: &[u32],
        tracklets: &mut Vec<Tracklet>,
    ) {
        self.open_tracklets(scene, vertices, route, clusters);
        let Self { open, pairs, origins, outer, inner, occupancies, patches, trends, .. } = self;
        let pairing = pairing_of(scene, route);
        let layer = pairing.inner_index;

        pairs.clear();
        for (first, block) in (0..).step_by(LANES).zip(open.chunks(LANES)) {
            origins.fill(block, |open| origin_of(scene, pairing.seeding, open.vertex));
            outer.fill(block, |open| scene.clusters[open.outer as usize]);
            compute!(vectors, *patches, |lane, _| partner_patch(pairing, origins.get(lane), outer.get(lane)));
            for (lane, open) in block.iter().enumerate() {
                let area = Area { layer, rofs: open.rofs, patch: patches.get(lane) };
                pairs.search(scene, area, first + lane as u32, |_| true);
            }
        }
        for block in pairs.as_slice().chunks(LANES) {
            for (lane, &(place, partner)) in block.iter().enumerate() {
                let open = open[place as usize];
                origins.set(lane, origin_of(scene, pairing.seeding, open.vertex));
                outer.set(lane, scene.clusters[open.outer as usize]);
                inner.set(lane, scene.clusters[partner as usize]);
                occupancies.set(lane, occupancy_of(scene, open.rofs, layer));
            }
            compute!(vectors, *trends, |lane, _| {
                judge_pair(
                    pairing,
                    origins.get(lane),
                    outer.get(lane),
                    inner.get(lane),
                    occupancies.get(lane),
                )
            });
            for (lane, &(place, partner)) in block.iter().enumerate() {
                let open = open[place as usize];
                let tracklet = tracklet_between(scene, open, open.outer, partner, trends.get(lane));
                if tracklet.inner != NONE {
                    tracklets.push(tracklet);
                }
            }
        }
    }

    /// Adds the cells of `level` that continue `tracklets`, which are of one route. Above level 1 those are
    /// the inner tracklets of the last cells in `cells`.
    pub fn find_cells(
        &mut self,
        vectors: Vectors,
        scene: Scene,
        level: u32,
        tracklets: &[Tracklet],
        cells: &mut Vec<Cell>,
    ) {
        let Some(any) = tracklets.first() else { return };
        let Self { pairs, inner, sightings, aims, trends, .. } = self;
        let stride = stride_of(scene, any.route, level);
        let first_neighbour = (level > 1).then(|| (cells.len() - tracklets.len()) as u32);

        pairs.clear();
        for (first, block) in (0..).step_by(LANES).zip(tracklets.chunks(LANES)) {
            sightings.fill(block, |tracklet| sighting_of(scene, *tracklet, stride.target_index));
            compute!(vectors, *aims, |lane, _| take_aim(stride, sightings.get(lane)));
            for lane in 0..block.len() {
                let aim = aims.get(lane);
                pairs.search(scene, aim.area, first + lane as u32, |third| is_in_window(aim, third));
            }
        }
        for block in pairs.as_slice().chunks(LANES) {
            sightings.fill(block, |&(place, _)| {
                sighting_of(scene, tracklets[place as usize], stride.target_index)
            });
            inner.fill(block, |&(_, third)| scene.clusters[third as usize]);
            compute!(vectors, *trends, |lane, _| judge_cell(stride, sightings.get(lane), inner.get(lane)));
            for (lane, &(place, third)) in block.iter().enumerate() {
                let neighbour = first_neighbour.map_or(NONE, |first| first + place);
                let cell = cell_with_trend(
                    scene,
                    tracklets[place as usize],
                    level,
                    neighbour,
                    third,
                    trends.get(lane),
                );
                if cell.tracklet.inner != NONE {
                    cells.push(cell);
                }
            }
        }
    }
}
