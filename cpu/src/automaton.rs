//! The tracklets, cells and neighbours stages, for one route and some of its outermost clusters.

use crate::lanes::{LANES, Lanes, compute};
use crate::search::{Find, Sieve, Site, Slots};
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
use itstrack_core::work::FIND_WORK;

/// Hands `take` each tracklet of `route` that is worth closing and has `cluster` as its outer one.
#[inline(always)]
pub fn open_tracklets(
    scene: Scene,
    vertices: &Vertices,
    route: u32,
    cluster: u32,
    mut take: impl FnMut(Tracklet),
) {
    if scene.routes[route as usize].seeding.pointing != POINTS_TO_VERTEX {
        return take(open_tracklet(scene, route, cluster, NONE));
    }
    let reach = scene.reach[rof_of(scene.clusters[cluster as usize]) as usize];
    for vertex in vertices.within(reach.first..reach.end) {
        let open = open_tracklet(scene, route, cluster, vertex);
        if open.rofs.first < open.rofs.end && vertex_is_wanted(scene.setup, scene.vertices[vertex as usize]) {
            take(open);
        }
    }
}

/// Closes `open`, which are of one route, and hands `take` the tracklets, a few at a time in `tracklets`.
pub fn find_tracklets(
    site: Site,
    open: &[Tracklet],
    slots: &mut Slots,
    tracklets: &mut Vec<Tracklet>,
    take: &mut dyn FnMut(&[Tracklet]),
) {
    let (Site { vectors, scene, .. }, Some(any)) = (site, open.first()) else { return };
    let pairing = pairing_of(scene, any.route);
    let layer = pairing.inner_index;

    let (mut origins, mut occupancies, mut trends) =
        <(Lanes<Origin>, Lanes<Occupancy>, Lanes<Trend>)>::default();
    let [mut outer, mut inner] = <[Lanes<Cluster>; 2]>::default();
    let mut judge = |pairs: &[Find]| {
        tracklets.clear();
        for block in pairs.chunks(LANES) {
            for (lane, &(place, partner)) in block.iter().enumerate() {
                let open = open[place as usize];
                origins.set(lane, origin_of(scene, pairing.seeding, open.vertex));
                outer.set(lane, scene.clusters[open.outer as usize]);
                inner.set(lane, scene.clusters[partner as usize]);
                occupancies.set(lane, occupancy_of(scene, open.rofs, layer));
            }
            compute!(vectors, trends, |lane, _| {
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
        take(tracklets);
    };

    let (mut origins, mut outer, mut patches) = <(Lanes<Origin>, Lanes<Cluster>, Lanes<Patch>)>::default();
    let mut tab = site.accounts.tab();
    let mut sieve = Sieve::new(slots, &mut tab, FIND_WORK, &mut judge);
    for (first, block) in (0..).step_by(LANES).zip(open.chunks(LANES)) {
        origins.fill(block, |open| origin_of(scene, pairing.seeding, open.vertex));
        outer.fill(block, |open| scene.clusters[open.outer as usize]);
        compute!(vectors, patches, |lane, _| partner_patch(pairing, origins.get(lane), outer.get(lane)));
        for (lane, open) in block.iter().enumerate() {
            let area = Area { layer, rofs: open.rofs, patch: patches.get(lane) };
            sieve.search(scene, open.home, area, first + lane as u32, |_| true);
        }
    }
    sieve.finish();
}

/// Finds the cells of `level` that continue `tracklets`, which are of one route. Above level 1 those are the
/// inner tracklets of the last of `cells`. A few at a time are added there, and `take` is told from where on.
pub fn find_cells(
    site: Site,
    level: u32,
    tracklets: &[Tracklet],
    slots: &mut Slots,
    cells: &mut Vec<Cell>,
    take: &mut dyn FnMut(&mut Vec<Cell>, usize),
) {
    let (Site { vectors, scene, .. }, Some(any)) = (site, tracklets.first()) else { return };
    let stride = stride_of(scene, any.route, level);
    let first_new = cells.len();
    let first_neighbour = (level > 1).then(|| (first_new - tracklets.len()) as u32);
    let sighting = |tracklet: &Tracklet| sighting_of(scene, *tracklet, stride.target_index);

    let (mut sightings, mut inner, mut trends) = <(Lanes<Sighting>, Lanes<Cluster>, Lanes<Trend>)>::default();
    let mut judge = |pairs: &[Find]| {
        for block in pairs.chunks(LANES) {
            sightings.fill(block, |&(place, _)| sighting(&tracklets[place as usize]));
            inner.fill(block, |&(_, third)| scene.clusters[third as usize]);
            compute!(vectors, trends, |lane, _| judge_cell(stride, sightings.get(lane), inner.get(lane)));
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
        take(cells, first_new);
        cells.truncate(first_new);
    };

    let (mut sightings, mut aims) = <(Lanes<Sighting>, Lanes<Aim>)>::default();
    let mut tab = site.accounts.tab();
    let mut sieve = Sieve::new(slots, &mut tab, FIND_WORK, &mut judge);
    for (first, block) in (0..).step_by(LANES).zip(tracklets.chunks(LANES)) {
        sightings.fill(block, sighting);
        compute!(vectors, aims, |lane, _| take_aim(stride, sightings.get(lane)));
        for (lane, tracklet) in block.iter().enumerate() {
            let aim = aims.get(lane);
            sieve.search(scene, tracklet.home, aim.area, first + lane as u32, |third| {
                is_in_window(aim, third)
            });
        }
    }
    sieve.finish();
}
