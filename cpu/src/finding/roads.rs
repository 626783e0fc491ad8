//! The roads stage.

use crate::execution::lanes::{LANES, Lanes, compute};
use crate::index::search::SearchContext;
use itstrack_core::finding::{
    Branch, Cell, LayerHit, Origin, Road, RoadFit, RoadHead, branch_of, continue_road, finish_road, head_of,
    inner_moment, layer_hit_of, origin_of, road_of, start_road, target_layer_of,
};
use itstrack_core::math::{innermost, outermost};

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct RoadFitter {
    roads: Vec<Road>,
    heads: Lanes<RoadHead>,
    hits: Lanes<LayerHit>,
    origins: Lanes<Origin>,
    fits: Lanes<RoadFit>,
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
        let Self { roads, heads, hits, origins, fits } = self;
        let (SearchContext { vectors, view, .. }, mut counter) = (context, context.totals.counter());
        let (setup, seeding) = (view.setup, view.configs[config as usize].seeding);
        let bottom = innermost(seeding.layers);
        let moment = inner_moment(view, bottom);
        for block in ends.chunks(LANES) {
            roads.clear();
            for end in block {
                if counter.admits(end.tracklet.seed_rof) {
                    let road = road_of(view, cells, *end);
                    counter.add(road.work.into());
                    roads.push(road);
                }
            }
            if roads.is_empty() {
                continue;
            }
            heads.fill(roads, |road| head_of(view, *road));
            compute!(vectors, *fits, |lane, _| start_road(setup, seeding, heads.get(lane)));
            let top = outermost(roads.iter().fold(0, |layers, road| layers | road.layers));
            for index in (bottom..top).rev() {
                let target = target_layer_of(view, config, index);
                hits.fill(roads, |road| layer_hit_of(view, *road, index));
                compute!(vectors, *fits, |lane, fit| continue_road(target, fit, hits.get(lane)));
            }
            origins.fill(roads, |road| origin_of(view, seeding, road.tracklet.vertex));
            compute!(vectors, *fits, |lane, fit| finish_road(setup, seeding, moment, fit, origins.get(lane)));
            for (lane, road) in roads.iter().enumerate() {
                let branch = branch_of(view, *road, fits.get(lane));
                if branch.length > 0 {
                    branches.push(branch);
                }
            }
        }
    }
}
