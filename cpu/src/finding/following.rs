//! The following stage: a few hundred branches of a seeding cross one layer before any crosses the next.

use crate::execution::lanes::{LANES, Lanes, compute};
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, MAX_HITS, cluster_or_none, is_empty};
use itstrack_core::finding::{
    Approach, Branch, Candidate, Filter, Prediction, approach_of, candidate_of, consider, crossing_at,
    goes_on, inner_moment, is_candidate, is_expected, no_choices, predict, record_choice, settle_choices,
    state_after_choice, target_layer_of,
};
use itstrack_core::index::{Area, CHOICE_WORK, rofs_during, time_with};

/// The most branches that cross a layer together.
pub const MOST_PARENTS: usize = 256;

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct Follower {
    /// The branches beyond each layer, on the way down to those at hand.
    children: [Vec<Branch>; MAX_HITS],
    crossing: LayerCrossing,
}

#[derive(Default)]
struct LayerCrossing {
    candidates: Vec<Candidate>,
    slots: FindBuffer,
    approaches: Lanes<Approach>,
    predictions: Lanes<Prediction>,
    filters: Lanes<Filter>,
    chosen: Lanes<Cluster>,
}

impl Follower {
    /// Follows `roads`, which are of one seeding, and hands `offer` their candidates.
    pub fn follow(&mut self, context: SearchContext, roads: &[Branch], offer: &dyn Fn(&[Candidate])) {
        let whole = roads.iter().filter(|road| is_candidate(context.view, **road));
        self.crossing.candidates.extend(whole.map(|road| candidate_of(*road)));
        self.crossing.descend(context, roads, &mut self.children, offer);
    }
}

impl LayerCrossing {
    fn descend(
        &mut self,
        context: SearchContext,
        branches: &[Branch],
        rooms: &mut [Vec<Branch>],
        offer: &dyn Fn(&[Candidate]),
    ) {
        if !self.candidates.is_empty() {
            offer(&self.candidates);
            self.candidates.clear();
        }
        let (children, deeper) =
            rooms.split_first_mut().expect("a road has two layers, and each other a room");
        for parents in branches.chunks(MOST_PARENTS).filter(|parents| goes_on(parents[0])) {
            children.clear();
            self.cross(context, parents, children);
            self.descend(context, children, deeper, offer);
        }
    }

    /// Takes `parents` across their next layer.
    fn cross(&mut self, context: SearchContext, parents: &[Branch], children: &mut Vec<Branch>) {
        let Self { candidates, slots, approaches, predictions, filters, chosen } = self;
        let (SearchContext { vectors, view, .. }, any) = (context, parents[0]);
        let target = target_layer_of(view, any.config, any.layers_left - 1);
        let moment = inner_moment(view, any.layers_left);
        let mut counter = context.totals.counter();
        for block in parents.chunks(LANES) {
            approaches.fill(block, |branch| approach_of(view, *branch));
            compute!(vectors, *predictions, |lane, _| predict(target, moment, approaches.get(lane)));
            let mut choices = [no_choices(); LANES];
            let mut weigh = |finds: &[Find]| {
                for &(lane, index) in finds {
                    let (lane, cluster) = (lane as usize % LANES, view.clusters[index as usize]);
                    if !is_empty(time_with(view, block[lane].time, index)) {
                        choices[lane] =
                            consider(target.layer, predictions.get(lane), choices[lane], index, cluster);
                    }
                }
            };
            let mut search = WindowSearch::new(slots, &mut counter, CHOICE_WORK, &mut weigh);
            for (lane, parent) in block.iter().enumerate() {
                let expected = predictions.get(lane);
                let area =
                    Area { layer: target.index, rofs: rofs_during(view, parent.time), patch: expected.patch };
                search.search(view, parent.seed_rof, area, lane as u32, |cluster| {
                    is_expected(expected, cluster)
                });
            }
            search.finish();
            for (lane, parent) in block.iter().enumerate() {
                let crossing = crossing_at(view, target.index, predictions.get(lane));
                let choices = settle_choices(target, *parent, crossing, choices[lane]);
                for choice in &choices.items[..choices.count as usize] {
                    let child = record_choice(view, *parent, *choice, choices.holes);
                    if is_candidate(view, child) {
                        candidates.push(candidate_of(child));
                    }
                    if goes_on(child) {
                        children.push(child);
                    }
                }
            }
        }
        for block in children.chunks_mut(LANES) {
            filters.fill(block, |branch| branch.filter);
            chosen
                .fill(block, |branch| cluster_or_none(view.clusters, branch.clusters[target.index as usize]));
            compute!(vectors, *filters, |lane, filter| Filter {
                state: state_after_choice(target.layer, filter, chosen.get(lane)),
                ..filter
            });
            for (lane, branch) in block.iter_mut().enumerate() {
                branch.filter.state = filters.get(lane).state;
            }
        }
    }
}
