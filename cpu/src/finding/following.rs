//! The following stage: a few hundred branches of a seeding cross one layer before any crosses the next.

use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::with_vectors;
use crate::index::rows::Query;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, MAX_BRANCHES, MAX_HITS, NONE, RofRange, cluster_or_none, is_empty};
use itstrack_core::finding::{
    Approach, Branch, Candidate, Choice, Choices, Filter, Prediction, TargetLayer, approach_of, candidate_of,
    consider, cost_of_choice, count_choice, crossing_at, goes_on, inner_moment, is_candidate, is_expected,
    may_begin_on, no_choices, odds_against_earlier_birth, offer, predict, settle_choices, state_after_choice,
    target_layer_of,
};
use itstrack_core::index::{CHOICE_WORK, is_timed, rofs_during, time_with};
use std::{mem::offset_of, slice};

/// The most branches that cross a layer together.
pub const MOST_PARENTS: usize = 256;
/// The most finds that are weighed together.
const MOST_WEIGHED: usize = 64;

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
    /// What each child has chosen.
    chosen: Vec<Choice>,
    slots: FindBuffer,
    turns: Turns,
    /// Before a layer, and beyond it.
    filters: [Lanes<Filter>; 2],
    approaches: Lanes<Approach>,
    holes: Lanes<u32>,
    seed_rofs: Lanes<u32>,
    rofs: Lanes<RofRange>,
    predictions: Lanes<Prediction>,
    choices: Lanes<Choices>,
}

/// The cluster that each lane weighs in each turn. All are `NONE` between uses.
struct Turns([[u32; LANES]; MOST_WEIGHED]);

impl Default for Turns {
    fn default() -> Self {
        Self([[NONE; LANES]; MOST_WEIGHED])
    }
}

impl Follower {
    /// Follows `roads`, which are of one seeding, and hands `offer` their candidates.
    pub fn follow(&mut self, context: SearchContext, roads: &[Branch], offer: &dyn Fn(&[Candidate])) {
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
        let (view, Some(any)) = (context.view, branches.first()) else { return };
        if may_begin_on(view.configs[any.config as usize].seeding, any.layers_left) {
            let whole = branches.iter().filter(|branch| is_candidate(view, **branch));
            self.candidates.clear();
            self.candidates.extend(whole.map(|branch| candidate_of(*branch)));
            offer(&self.candidates);
        }
        if !goes_on(*any) {
            return;
        }
        let target = target_layer_of(view, any.config, any.layers_left - 1);
        let (children, deeper) =
            rooms.split_first_mut().expect("a road has two layers, and each other a room");
        for parents in branches.chunks(MOST_PARENTS) {
            children.clear();
            self.chosen.clear();
            self.choose(context, &target, parents, children);
            self.update_filters(context, &target, any.config, children);
            self.descend(context, children, deeper, offer);
        }
    }

    /// Makes a child for each choice that `parents` take on `target`. It still has its parent's filter.
    fn choose(
        &mut self,
        context: SearchContext,
        target: &TargetLayer,
        parents: &[Branch],
        children: &mut Vec<Branch>,
    ) {
        let Self { chosen, slots, turns, approaches, holes, seed_rofs, rofs, predictions, choices, .. } =
            self;
        let (SearchContext { vectors, view, .. }, target) = (context, *target);
        let moment = inner_moment(view, target.index + 1);
        let mut counter = context.totals.counter();
        with_vectors!(
            vectors.narrowed(),
            for block in parents.chunks(LANES) {
                approaches.gather_head(block, |parent| &parent.filter);
                for (lane, parent) in block.iter().enumerate() {
                    approaches.set(
                        lane,
                        Approach { filter: approaches.get(lane).filter, ..approach_of(view, *parent) },
                    );
                    holes.set(lane, parent.holes);
                    seed_rofs.set(lane, parent.seed_rof);
                    rofs.set(lane, rofs_during(view, parent.time));
                }
                compute!(vectors, *predictions, |lane, _| predict(target, moment, approaches.get(lane)));
                compute!(vectors, *choices, |_, _| no_choices());
                let mut weigh = |finds: &[Find]| {
                    weigh_finds(&context, &target, block, predictions, finds, turns, choices)
                };
                let mut search =
                    WindowSearch::new(&context, target.index, slots, &mut counter, CHOICE_WORK, &mut weigh);
                let query = |lane| Query {
                    seed_rof: seed_rofs.get(lane),
                    rofs: rofs.get(lane),
                    patch: predictions.get(lane).patch,
                };
                search.search((0, block.len()), query, |lane, cluster| {
                    is_expected(predictions.get(lane), cluster)
                });
                search.finish();
                if view.setup.dead_layers != 0 {
                    for lane in 0..block.len() {
                        let expected = predictions.get(lane);
                        predictions.set(
                            lane,
                            Prediction { crossing: crossing_at(view, target.index, expected), ..expected },
                        );
                    }
                }
                compute!(vectors, *choices, |lane, found| {
                    settle_choices(
                        target,
                        approaches.get(lane).length,
                        holes.get(lane),
                        predictions.get(lane).crossing,
                        found,
                    )
                });
                for nth in 0..MAX_BRANCHES {
                    let lanes = choices.passing(block.len(), |settled| settled.count as usize > nth);
                    if lanes.is_empty() {
                        break;
                    }
                    for lane in lanes {
                        let choice: Choice =
                            choices.get_part(lane, offset_of!(Choices, items) + nth * size_of::<Choice>());
                        let parent = &block[lane];
                        // A copy by way of the stack would stall the processor.
                        children.extend_from_slice(slice::from_ref(parent));
                        let child = children.last_mut().expect("it has just been added");
                        let after = count_choice(
                            view,
                            *parent,
                            choice,
                            choices.get_part(lane, offset_of!(Choices, holes)),
                        );
                        (child.layers_left, child.length, child.holes) =
                            (after.layers_left, after.length, after.holes);
                        (child.time, child.filter.chi2) = (after.time, after.filter.chi2);
                        child.clusters[target.index as usize] = choice.cluster;
                        chosen.push(choice);
                    }
                }
            }
        );
    }

    /// Takes each child's choice into its filter.
    fn update_filters(
        &mut self,
        context: SearchContext,
        target: &TargetLayer,
        config: u32,
        children: &mut [Branch],
    ) {
        let (SearchContext { vectors, view, .. }, layer, [filters, crossed]) =
            (context, target.layer, &mut self.filters);
        let against_birth = odds_against_earlier_birth(view, config, target.index);
        let (mut costs, mut clusters) = <(Lanes<f32>, Lanes<Cluster>)>::default();
        let nothing = cluster_or_none(view.clusters, NONE);
        with_vectors!(
            vectors.narrowed(),
            for (block, chosen) in children.chunks_mut(LANES).zip(self.chosen.chunks(LANES)) {
                // No state is needed beyond the last layer.
                if target.index > 0 {
                    filters.gather(block, |child| &child.filter);
                    clusters.gather(chosen, |choice| {
                        view.clusters.get(choice.cluster as usize).unwrap_or(&nothing)
                    });
                    compute!(vectors, *crossed, |lane, _| {
                        let filter = filters.get(lane);
                        Filter { state: state_after_choice(layer, filter, clusters.get(lane)), ..filter }
                    });
                    crossed.scatter(block, |child| &mut child.filter);
                }
                costs.fill(chosen, |choice| choice.against);
                compute!(vectors, costs, |_, against| cost_of_choice(against, against_birth));
                block.iter_mut().enumerate().for_each(|(lane, child)| child.filter.score -= costs.get(lane));
            }
        );
    }
}

/// Offers each of `finds` to the `choices` of its parent: first one find of each parent, then another, and so on.
fn weigh_finds(
    &SearchContext { vectors, ref view, .. }: &SearchContext,
    target: &TargetLayer,
    parents: &[Branch],
    predictions: &Lanes<Prediction>,
    finds: &[Find],
    Turns(turns): &mut Turns,
    choices: &mut Lanes<Choices>,
) {
    with_vectors!(vectors, {
        let (nothing, mut clusters) = (cluster_or_none(view.clusters, NONE), Lanes::<Cluster>::default());
        for some in finds.chunks(MOST_WEIGHED) {
            let mut counts = [0; LANES];
            for find in some {
                let (lane, index) = (find.search() % LANES, find.cluster());
                if !is_timed(view.setup) || !is_empty(time_with(*view, parents[lane].time, index)) {
                    turns[counts[lane] % MOST_WEIGHED][lane] = index;
                    counts[lane] += 1;
                }
            }
            for turn in &mut turns[..counts.into_iter().max().unwrap_or(0)] {
                let indices = &std::mem::replace(turn, [NONE; LANES]);
                clusters.gather(indices, |&index| view.clusters.get(index as usize).unwrap_or(&nothing));
                let layer = target.layer;
                compute!(vectors, *choices, |lane, held| {
                    let choice = consider(layer, predictions.get(lane), indices[lane], clusters.get(lane));
                    offer(held, if indices[lane] == NONE { no_choices().items[0] } else { choice })
                });
            }
        }
    })
}
