//! The tracklets stage, for some openings of one seeding.

use super::openings::{Opening, Openings, Pointing};
use crate::execution::lanes::{LANES, Lanes, compute_by_kind};
use crate::execution::vectors::with_vectors;
use crate::index::search::{Find, FindBuffer, Query, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, NONE};
use itstrack_core::detector::is_disc;
use itstrack_core::finding::{
    SeedEstimate, Tracklet, Wedge, cuts_on_cylinders, is_in_wedge, judge_pair, partner_patch,
    tracklet_cuts_of, tracklet_with, wedge_of,
};
use itstrack_core::index::{FIND_WORK, Patch};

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
                    let Pointing { origin, occupancy } = pointings.get(lane);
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
        let (mut pointings, mut outer, mut patches, mut wedges) =
            <(Lanes<Pointing>, Lanes<Cluster>, Lanes<Patch>, Lanes<Wedge>)>::default();
        let mut counter = context.totals.counter();
        let mut search =
            WindowSearch::new(&context, cuts.inner_index, slots, &mut counter, FIND_WORK, &mut judge);
        for (first, block) in (0..).step_by(LANES).zip(list.chunks(LANES)) {
            pointings.gather(block, |opening| &source_of(opening).pointing);
            outer.gather(block, outer_of);
            compute_by_kind!(vectors, patches, has_disc, cuts_on_cylinders(cuts), |lane| {
                partner_patch(cuts, pointings.get(lane).origin, outer.get(lane))
            });
            compute_by_kind!(vectors, wedges, has_disc, cuts_on_cylinders(cuts), |lane| {
                wedge_of(cuts, pointings.get(lane).origin, outer.get(lane))
            });
            let queries = block
                .iter()
                .map(source_of)
                .map(|source| Query { seed_rof: source.open.seed_rof, rofs: source.rofs });
            search.search(
                first,
                queries,
                |lane| patches.get(lane),
                |lane, inner| is_in_wedge(wedges.get(lane), inner),
            );
        }
        search.finish();
    });
}
