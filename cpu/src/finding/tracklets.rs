//! The tracklets stage, for one seeding and some of its outermost clusters.

use crate::execution::lanes::{LANES, Lanes, compute, compute_by_kind};
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use crate::vertexing::vertices::Vertices;
use itstrack_core::config::POINTS_TO_VERTEX;
use itstrack_core::data::{Cluster, NONE, is_empty, rof_of};
use itstrack_core::detector::is_disc;
use itstrack_core::finding::{
    Origin, SeedEstimate, Tracklet, Wedge, cuts_on_cylinders, is_in_wedge, judge_pair, may_meet_dead_areas,
    open_tracklet, origin_of, partner_patch, tracklet_cuts_of, tracklet_with, wedge_of,
};
use itstrack_core::index::{
    Area, EventView, FIND_WORK, Occupancy, Patch, occupancy_of, rofs_during, vertex_is_wanted,
};

/// Hands `take` each tracklet of `config` that is worth closing and has `cluster` as its outer one.
#[inline(always)]
pub fn open_tracklets(
    view: EventView,
    vertices: &Vertices,
    config: u32,
    cluster: u32,
    mut take: impl FnMut(Tracklet),
) {
    if view.configs[config as usize].seeding.pointing != POINTS_TO_VERTEX {
        let open = open_tracklet(view, config, cluster, NONE);
        if !is_empty(open.time) {
            take(open);
        }
        return;
    }
    let reach = view.reach[rof_of(view.clusters[cluster as usize]) as usize];
    for vertex in vertices.within(reach.first..reach.end) {
        if !may_meet_dead_areas(view, config, cluster, vertex) {
            continue;
        }
        let open = open_tracklet(view, config, cluster, vertex);
        if !is_empty(open.time) && vertex_is_wanted(view.setup, view.vertices[vertex as usize]) {
            take(open);
        }
    }
}

/// Closes `open`, which are of one seeding, and hands `take` the tracklets, a few at a time in `tracklets`.
pub fn find_tracklets(
    context: SearchContext,
    open: &[Tracklet],
    slots: &mut FindBuffer,
    tracklets: &mut Vec<Tracklet>,
    take: &mut dyn FnMut(&[Tracklet]),
) {
    let (SearchContext { vectors, view, .. }, Some(any)) = (context, open.first()) else { return };
    let cuts = tracklet_cuts_of(view, any.config);
    let has_disc = is_disc(cuts.outer_layer) || is_disc(cuts.inner_layer);
    let layer = cuts.inner_index;

    let (mut origins, mut occupancies, mut estimates) =
        <(Lanes<Origin>, Lanes<Occupancy>, Lanes<SeedEstimate>)>::default();
    let [mut outer, mut inner] = <[Lanes<Cluster>; 2]>::default();
    let mut judge = |pairs: &[Find]| {
        tracklets.clear();
        for block in pairs.chunks(LANES) {
            for (lane, &(place, partner)) in block.iter().enumerate() {
                let open = open[place as usize];
                origins.set(lane, origin_of(view, cuts.seeding, open.vertex));
                outer.set(lane, view.clusters[open.outer as usize]);
                inner.set(lane, view.clusters[partner as usize]);
                occupancies.set(lane, occupancy_of(view, rofs_during(view, open.time), layer));
            }
            compute_by_kind!(vectors, estimates, has_disc, cuts_on_cylinders(cuts), |lane| {
                judge_pair(cuts, origins.get(lane), outer.get(lane), inner.get(lane), occupancies.get(lane))
            });
            for (lane, &(place, partner)) in block.iter().enumerate() {
                let open = open[place as usize];
                let tracklet = tracklet_with(view, open, partner, estimates.get(lane));
                if tracklet.inner != NONE {
                    tracklets.push(tracklet);
                }
            }
        }
        take(tracklets);
    };

    let (mut origins, mut outer, mut patches) = <(Lanes<Origin>, Lanes<Cluster>, Lanes<Patch>)>::default();
    let mut wedges = Lanes::<Wedge>::default();
    let mut counter = context.totals.counter();
    let mut search = WindowSearch::new(slots, &mut counter, FIND_WORK, &mut judge);
    for (first, block) in (0..).step_by(LANES).zip(open.chunks(LANES)) {
        origins.fill(block, |open| origin_of(view, cuts.seeding, open.vertex));
        outer.fill(block, |open| view.clusters[open.outer as usize]);
        compute_by_kind!(vectors, patches, has_disc, cuts_on_cylinders(cuts), |lane| partner_patch(
            cuts,
            origins.get(lane),
            outer.get(lane)
        ));
        compute!(context.vectors, wedges, |lane, _| wedge_of(cuts, origins.get(lane), outer.get(lane)));
        for (lane, open) in block.iter().enumerate() {
            let wedge = wedges.get(lane);
            let area = Area { layer, rofs: rofs_during(view, open.time), patch: patches.get(lane) };
            search.search(view, open.seed_rof, area, first + lane as u32, |inner| is_in_wedge(wedge, inner));
        }
    }
    search.finish();
}
