//! The roads stage.

use super::hole_recovery::HoleRecovery;
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::with_vectors;
use crate::index::search::SearchContext;
use itstrack_core::data::NONE;
use itstrack_core::finding::{
    Branch, Cell, LayerHit, Origin, Road, RoadFit, RoadHead, branch_of, chain_road, continue_road,
    dead_layers_of, finish_road, head_of, inner_moment, layer_hit_of, look_beyond, occupancy_for, origin_of,
    start_road, target_layer_of,
};
use itstrack_core::index::Occupancy;
use itstrack_core::math::{innermost, outermost};
use std::mem::swap;

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct RoadFitter {
    roads: Vec<Road>,
    hole_recovery: HoleRecovery,
    heads: Lanes<RoadHead>,
    occupancies: Lanes<Occupancy>,
    hits: Lanes<LayerHit>,
    origins: Lanes<Origin>,
    /// Each step goes from one to the other, which spares a copy.
    fits: [Lanes<RoadFit>; 2],
}

impl RoadFitter {
    /// Adds the branches of the roads that end in `ends`, which are cells of `config`.
    pub fn fit(
        &mut self,
        context: SearchContext,
        config: u32,
        cells: &[Cell],
        ends: &[Cell],
        branches: &mut Vec<Branch>,
    ) {
        self.make_roads(context, cells, ends);
        let Self { roads, heads, occupancies, hits, origins, fits: [fits, before], .. } = self;
        let (mut fits, mut before) = (fits, before);
        let SearchContext { vectors, view, .. } = context;
        let (setup, seeding) = (view.setup, view.configs[config as usize].seeding);
        let bottom = innermost(seeding.layers);
        let moment = inner_moment(view, bottom);
        with_vectors!(
            vectors.narrowed(),
            for block in roads.chunks(LANES) {
                heads.fill(
                    block,
                    #[inline(always)]
                    |road| head_of(view, *road),
                );
                let tops = block.iter().map(|road| outermost(road.layers));
                let (lowest, highest) =
                    tops.fold((NONE, 0), |(low, high), top| (low.min(top), high.max(top)));
                for index in lowest + 1..setup.layer_count {
                    let target = target_layer_of(view, config, index);
                    occupancies.fill(block, |road| occupancy_for(view, *road, index));
                    compute!(vectors, *heads, |lane, head| RoadHead {
                        beyond: look_beyond(setup, target, head, occupancies.get(lane)),
                        ..head
                    });
                }
                compute!(vectors, *fits, |lane, _| start_road(setup, seeding, heads.get(lane)));
                for index in (bottom..highest).rev() {
                    let target = target_layer_of(view, config, index);
                    hits.fill(
                        block,
                        #[inline(always)]
                        |road| layer_hit_of(view, *road, index),
                    );
                    swap(&mut fits, &mut before);
                    compute!(vectors, *fits, |lane, _| continue_road(
                        target,
                        before.get(lane),
                        hits.get(lane)
                    ));
                }
                origins.fill(block, |road| origin_of(view, seeding, road.tracklet.vertex));
                swap(&mut fits, &mut before);
                compute!(vectors, *fits, |lane, _| finish_road(
                    setup,
                    seeding,
                    moment,
                    before.get(lane),
                    origins.get(lane)
                ));
                for lane in fits.passing(block.len(), |fit| fit.holes != NONE) {
                    let branch = branch_of(view, block[lane], fits.get(lane));
                    if branch.length > 0 {
                        branches.push(branch);
                    }
                }
            }
        );
    }

    /// Does what `core`'s `road_of` does for each of `ends`.
    fn make_roads(&mut self, context: SearchContext, cells: &[Cell], ends: &[Cell]) {
        let (view, mut counter) = (context.view, context.totals.counter());
        self.roads.clear();
        for end in ends {
            if counter.admits(end.tracklet.seed_rof) {
                let road = chain_road(view, cells, *end);
                counter.add(road.work.into());
                self.roads.push(road);
            }
        }
        if view.setup.follower != 0 {
            self.hole_recovery.complete(context, &mut self.roads);
        }
        if view.setup.dead_layers != 0 {
            self.roads.iter_mut().for_each(|road| road.dead_layers = dead_layers_of(view, *road));
        }
    }
}
