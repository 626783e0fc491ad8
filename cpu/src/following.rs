//! The following stage: a few hundred branches of a route cross one layer before any crosses the next.

use crate::lanes::{LANES, Lanes, compute};
use crate::search::{Find, Sieve, Site, Slots};
use itstrack_core::branch::{Branch, Filter, hurdle_of, inner_moment};
use itstrack_core::following::{
    Approach, Prediction, approach_of, candidate_of, consider, goes_on, is_candidate, is_expected,
    no_choices, predict, record_choice, settle_choices, state_after_choice,
};
use itstrack_core::index::Cluster;
use itstrack_core::roads::cluster_or_none;
use itstrack_core::search::Area;
use itstrack_core::selection::Candidate;
use itstrack_core::setup::MAX_LAYERS;
use itstrack_core::work::CHOICE_WORK;

/// The most branches that cross a layer together.
pub const MOST_PARENTS: usize = 256;

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct Follower {
    /// The branches beyond each layer, on the way down to those at hand.
    children: [Vec<Branch>; MAX_LAYERS],
    crosser: Crosser,
}

#[derive(Default)]
struct Crosser {
    candidates: Vec<Candidate>,
    slots: Slots,
    approaches: Lanes<Approach>,
    predictions: Lanes<Prediction>,
    filters: Lanes<Filter>,
    chosen: Lanes<Cluster>,
}

impl Follower {
    /// Follows `roads`, which are of one route, and hands `offer` their candidates.
    pub fn follow(&mut self, site: Site, roads: &[Branch], offer: &dyn Fn(&[Candidate])) {
        let whole = roads.iter().filter(|road| is_candidate(site.scene, **road));
        self.crosser.candidates.extend(whole.map(|road| candidate_of(*road)));
        self.crosser.descend(site, roads, &mut self.children, offer);
    }
}

impl Crosser {
    fn descend(
        &mut self,
        site: Site,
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
            self.cross(site, parents, children);
            self.descend(site, children, deeper, offer);
        }
    }

    /// Takes `parents` across their next layer.
    fn cross(&mut self, site: Site, parents: &[Branch], children: &mut Vec<Branch>) {
        let Self { candidates, slots, approaches, predictions, filters, chosen } = self;
        let (Site { vectors, scene, .. }, any) = (site, parents[0]);
        let hurdle = hurdle_of(scene, any.route, any.layers_left - 1);
        let moment = inner_moment(scene, any.layers_left);
        let mut tab = site.accounts.tab();
        for block in parents.chunks(LANES) {
            approaches.fill(block, |branch| approach_of(scene, *branch));
            compute!(vectors, *predictions, |lane, _| predict(hurdle, moment, approaches.get(lane)));
            let mut choices = [no_choices(); LANES];
            let mut weigh = |finds: &[Find]| {
                for &(lane, index) in finds {
                    let (lane, cluster) = (lane as usize % LANES, scene.clusters[index as usize]);
                    choices[lane] =
                        consider(hurdle.layer, predictions.get(lane), choices[lane], index, cluster);
                }
            };
            let mut sieve = Sieve::new(slots, &mut tab, CHOICE_WORK, &mut weigh);
            for (lane, parent) in block.iter().enumerate() {
                let expected = predictions.get(lane);
                let area = Area { layer: hurdle.index, rofs: parent.rofs, patch: expected.patch };
                sieve.search(scene, parent.home, area, lane as u32, |cluster| is_expected(expected, cluster));
            }
            sieve.finish();
            for (lane, parent) in block.iter().enumerate() {
                let choices = settle_choices(hurdle, *parent, predictions.get(lane).crossing, choices[lane]);
                for choice in &choices.items[..choices.count as usize] {
                    let child = record_choice(scene, *parent, *choice, choices.holes);
                    if is_candidate(scene, child) {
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
            chosen.fill(block, |branch| cluster_or_none(scene, branch.clusters[hurdle.index as usize]));
            compute!(vectors, *filters, |lane, filter| Filter {
                state: state_after_choice(hurdle.layer, filter, chosen.get(lane)),
                ..filter
            });
            for (lane, branch) in block.iter_mut().enumerate() {
                branch.filter.state = filters.get(lane).state;
            }
        }
    }
}
