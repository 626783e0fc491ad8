//! Dropping the accepted candidates that are clones.

use crate::execution::job::{Job, list_hits};
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::{Vectors, with_vectors};
use itstrack_core::config::{as_plain_barrel, is_packed};
use itstrack_core::data::{Cluster, HitList, NONE, Stage, layer_of_cluster, no_hits};
use itstrack_core::finding::{Candidate, CloneWindow, clone_window, is_clone, own_anchor, used_overlap};
use itstrack_core::index::{EventView, Shell, shell_of};
use itstrack_core::propagation::{curvature_through, path_through};
use rayon::prelude::*;

/// The winners that are tested in one piece of work.
const PIECE: usize = 1024;

/// Drops the `winners` that are clones, and sees to it that no anchor is a borrowed cluster.
pub fn drop_clones(
    job: Job,
    view: EventView,
    pass: u32,
    candidates: &[Candidate],
    winners: &mut Vec<(u32, u32)>,
) {
    winners.par_chunks_mut(PIECE).for_each(|winners| {
        let (_watch, mut lists) = (job.timer.stopwatch(Stage::Selection), [no_hits(); LANES]);
        for block in winners.chunks_mut(LANES) {
            let of_winner = |&(place, _): &(u32, u32)| &candidates[place as usize];
            let lists = &mut lists[..block.len()];
            lists.iter_mut().zip(&*block).for_each(|(hits, winner)| list_hits(of_winner(winner), hits));
            let suspects = if is_packed(view.setup) { !0 } else { suspects_among(job.vectors, view, lists) };
            for (lane, (winner, hits)) in block.iter_mut().zip(&*lists).enumerate() {
                if suspects >> lane & 1 == 1 && is_clone(view, *hits, pass) {
                    winner.1 = NONE;
                } else if view.configs[of_winner(winner).config as usize].borrows != 0 {
                    winner.1 = own_anchor(view.clusters, *hits);
                }
            }
        }
    });
    winners.retain(|(_, anchor)| *anchor != NONE);
}

/// The first step of `core`'s `is_clone` in lanes, for a barrel: the tracks, as bits, that run beside a used cluster
/// on their outermost layer. Few do.
fn suspects_among(vectors: Vectors, view: EventView, lists: &[HitList]) -> u32 {
    with_vectors!(vectors, {
        let last = |hits: &HitList| hits.layers.count_ones() as usize - 1;
        let cluster = |hits: &HitList, nth: usize| &view.clusters[hits.clusters[nth] as usize];
        let [mut first, mut middle, mut next, mut outer] = <[Lanes<Cluster>; 4]>::default();
        first.gather(lists, |hits| cluster(hits, 0));
        middle.gather(lists, |hits| cluster(hits, last(hits) / 2));
        next.gather(lists, |hits| cluster(hits, last(hits) - 1));
        outer.gather(lists, |hits| cluster(hits, last(hits)));
        let (mut shells, mut windows) = <(Lanes<Shell>, Lanes<CloneWindow>)>::default();
        shells.fill(lists, |hits| shell_of(view, layer_of_cluster(*cluster(hits, last(hits)))));
        // In a barrel the shell says all that is needed of a layer.
        let (setup, any_layer) = (view.setup, view.layers[0]);
        compute!(vectors, windows, |lane, _| {
            let curvature = curvature_through(first.get(lane), middle.get(lane), outer.get(lane));
            let path = path_through(outer.get(lane), next.get(lane), curvature, 1.0);
            clone_window(as_plain_barrel(setup), any_layer, shells.get(lane), path)
        });
        let mut suspects = 0;
        for (lane, hits) in lists.iter().enumerate() {
            let other = used_overlap(view, hits.clusters[last(hits)], windows.get(lane));
            suspects |= u32::from(other != NONE) << lane;
        }
        suspects
    })
}
