//! The following stage: all branches of a route cross one layer before any crosses the next.

use crate::lanes::{LANES, Lanes, Vectors, compute};
use crate::search::Finds;
use itstrack_core::branch::{Branch, Filter, hurdle_of, inner_moment};
use itstrack_core::following::{
    Approach, Prediction, approach_of, candidate_of, consider, goes_on, is_candidate, is_expected,
    no_choices, predict, record_choice, settle_choices, state_after_choice,
};
use itstrack_core::index::Cluster;
use itstrack_core::roads::cluster_or_none;
use itstrack_core::scene::Scene;
use itstrack_core::search::Area;
use itstrack_core::selection::Candidate;

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct Follower {
    next: Vec<Branch>,
    finds: Finds,
    approaches: Lanes<Approach>,
    predictions: Lanes<Prediction>,
    filters: Lanes<Filter>,
    chosen: Lanes<Cluster>,
}

impl Follower {
    /// Follows `branches`, which are the fitted roads of one route, until none is left.
    pub fn follow(
        &mut self,
        vectors: Vectors,
        scene: Scene,
        branches: &mut Vec<Branch>,
        candidates: &mut Vec<Candidate>,
    ) {
        let Self { next, finds, approaches, predictions, filters, chosen } = self;
        let whole = |branch: &&Branch| is_candidate(scene, **branch);
        candidates.extend(branches.iter().filter(whole).map(|branch| candidate_of(*branch)));
        while let Some(&any) = branches.first().filter(|branch| goes_on(**branch)) {
            let hurdle = hurdle_of(scene, any.route, any.layers_left - 1);
            let moment = inner_moment(scene, any.layers_left);
            next.clear();
            for block in branches.chunks(LANES) {
                approaches.fill(block, |branch| approach_of(scene, *branch));
                compute!(vectors, *predictions, |lane, _| predict(hurdle, moment, approaches.get(lane)));
                finds.clear();
                for (lane, parent) in block.iter().enumerate() {
                    let expected = predictions.get(lane);
                    let area = Area { layer: hurdle.index, rofs: parent.rofs, patch: expected.patch };
                    finds.search(scene, area, lane as u32, |cluster| is_expected(expected, cluster));
                }
                let mut choices = [no_choices(); LANES];
                for &(lane, index) in finds.as_slice() {
                    let (lane, cluster) = (lane as usize % LANES, scene.clusters[index as usize]);
                    choices[lane] =
                        consider(hurdle.layer, predictions.get(lane), choices[lane], index, cluster);
                }
                for (lane, parent) in block.iter().enumerate() {
                    let choices =
                        settle_choices(hurdle, *parent, predictions.get(lane).crossing, choices[lane]);
                    for choice in &choices.items[..choices.count as usize] {
                        let child = record_choice(scene, *parent, *choice, choices.holes);
                        if is_candidate(scene, child) {
                            candidates.push(candidate_of(child));
                        }
                        if goes_on(child) {
                            next.push(child);
                        }
                    }
                }
            }
            for block in next.chunks_mut(LANES) {
                filters.fill(block, |branch| branch.filter);
                chosen.fill(block, |branch| cluster_or_none(scene, branch.clusters[hurdle.index as usize]));
                compute!(vectors, *filters, |lane, filter| Filter {
                    state: state_after_choice(hurdle.layer, filter, chosen.get(lane)),
                    ..filter
                });
                for (lane, branch) in block.iter_mut().enumerate() {
                    branch.filter.state = filters.get(lane).state;
                }
            }
            std::mem::swap(branches, next);
        }
        branches.clear();
    }
}
