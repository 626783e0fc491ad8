//! The tracklets stage, for some openings of one seeding.

use super::openings::{Opening, Openings, Pointing};
use crate::execution::lanes::{LANES, Lanes, compute_by_kind};
use crate::execution::vectors::with_vectors;
use crate::index::rows::Query;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use bytemuck::{Pod, Zeroable};
use itstrack_core::data::{Cluster, NONE};
use itstrack_core::detector::is_disc;
use itstrack_core::finding::{
    SeedEstimate, Tracklet, Wedge, cuts_on_cylinders, is_in_wedge, judge_pair, partner_patch,
    tracklet_cuts_of, tracklet_with, wedge_of,
};
use itstrack_core::index::{FIND_WORK, Patch};

/// Where the partner of a cluster is looked for.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Window {
    patch: Patch,
    wedge: Wedge,
}

/// Closes `openings`, and hands `take` the tracklets, a few at a time in `tracklets`.
pub fn find_tracklets(
    context: SearchContext,
    openings: &Openings,
    slots: &mut FindBuffer,
    tracklets: &mut Vec<Tracklet>,
    take: &mut dyn FnMut(&[Tracklet]),
) {
    let (SearchContext { vectors, view, .. }, Openings { list, sources }) = (context, openings);
    let Some(any) = sources.first() else { return };
    let cuts = tracklet_cuts_of(view, any.open.config);
    let has_disc = is_disc(cuts.outer_layer) || is_disc(cuts.inner_layer);
    let (list, sources, clusters) = (&list[..], &sources[..], view.clusters);
    let source_of = move |opening: &Opening| &sources[opening.source as usize];
    let outer_of = move |opening: &Opening| &clusters[opening.outer as usize];

    let (mut pointings, mut estimates) = <(Lanes<Pointing>, Lanes<SeedEstimate>)>::default();
    let [mut outer, mut inner] = <[Lanes<Cluster>; 2]>::default();
    let mut judge = |pairs: &[Find]| {
        tracklets.clear();
        with_vectors!(
            vectors,
            for block in pairs.chunks(LANES) {
                let mut opened = [list[0]; LANES];
                opened.iter_mut().zip(block).for_each(|(opening, pair)| *opening = list[pair.search()]);
                pointings.gather(&opened, |opening| &source_of(opening).pointing);
                outer.gather(&opened, outer_of);
                inner.gather(block, |pair| &view.clusters[pair.cluster() as usize]);
                compute_by_kind!(vectors, estimates, has_disc, cuts_on_cylinders(cuts), |lane| {
                    let Pointing { origin, occupancy, .. } = pointings.get(lane);
                    judge_pair(cuts, origin, outer.get(lane), inner.get(lane), occupancy)
                });
                for lane in estimates.passing(block.len(), |estimate| estimate.odds != 0.0) {
                    let opening = &opened[lane];
                    let open = Tracklet { outer: opening.outer, ..source_of(opening).open };
                    let tracklet = tracklet_with(view, open, block[lane].cluster(), estimates.get(lane));
                    if tracklet.inner != NONE {
                        tracklets.push(tracklet);
                    }
                }
            }
        );
        take(tracklets);
    };

    with_vectors!(vectors, {
        let (mut pointings, mut outer, mut windows) =
            <(Lanes<Pointing>, Lanes<Cluster>, Lanes<Window>)>::default();
        let mut counter = context.totals.counter();
        let mut search =
            WindowSearch::new(&context, cuts.inner_index, slots, &mut counter, FIND_WORK, &mut judge)
                .for_few_finds();
        for (first, block) in (0..).step_by(LANES).zip(list.chunks(LANES)) {
            match block[0].source == block[block.len() - 1].source {
                true => pointings.splat(source_of(&block[0]).pointing),
                false => pointings.gather(block, |opening| &source_of(opening).pointing),
            }
            outer.gather(block, outer_of);
            compute_by_kind!(vectors, windows, has_disc, cuts_on_cylinders(cuts), |lane| {
                let (origin, outer) = (pointings.get(lane).origin, outer.get(lane));
                Window { patch: partner_patch(cuts, origin, outer), wedge: wedge_of(cuts, origin, outer) }
            });
            let query = |lane| {
                let Pointing { rofs, seed_rof, .. } = pointings.get(lane);
                Query { seed_rof, rofs, patch: windows.get(lane).patch }
            };
            search.search((first, block.len()), query, |lane, inner| {
                is_in_wedge(windows.get(lane).wedge, inner)
            });
        }
        search.finish();
    });
}
