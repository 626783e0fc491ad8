//! Hole recovery, for some roads of one seeding.

use super::cells::compute_windows;
use crate::execution::lanes::{LANES, Lanes};
use crate::execution::vectors::with_vectors;
use crate::index::rows::Query;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::NONE;
use itstrack_core::finding::{
    Doublet, Road, SearchWindow, beats_hole, distance_in, lacking_layers, layer_step_between, nearer_of,
    nearest_layers, no_nearest, road_doublet, road_with,
};
use itstrack_core::index::Area;

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct HoleRecovery {
    /// The roads' places, with those that have the same layers side by side.
    order: Vec<(u32, usize)>,
    slots: FindBuffer,
    doublets: Lanes<Doublet>,
    windows: Lanes<SearchWindow>,
}

impl HoleRecovery {
    /// Does what `core`'s `complete_road` does to each of `roads`.
    pub fn complete(&mut self, context: SearchContext, roads: &mut [Road]) {
        let Some(any) = roads.first() else { return };
        let lacking = lacking_layers(context.view.setup, any.layers);
        let mut order = std::mem::take(&mut self.order);
        for target in (0..context.view.setup.layer_count).filter(|layer| lacking >> layer & 1 == 1) {
            order.clear();
            order.extend(roads.iter().map(|road| road.layers).zip(0..));
            order.sort_by_key(|(layers, _)| *layers);
            for block in order.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(LANES)) {
                self.search(context, roads, block, target);
            }
        }
        self.order = order;
    }

    /// Looks on layer `target` for the roads of `block`.
    fn search(&mut self, context: SearchContext, roads: &mut [Road], block: &[(u32, usize)], target: u32) {
        let (Self { slots, doublets, windows, .. }, view) = (self, context.view);
        let from = nearest_layers(block[0].0, target);
        let layer_step = layer_step_between(view, roads[0].tracklet.config, from.far, from.near, target);
        doublets.fill(block, |&(_, road)| road_doublet(view, roads[road], from, target));
        compute_windows(context.vectors, &layer_step, doublets, windows);
        let mut nearest = [no_nearest(); LANES];
        let mut weigh = |finds: &[Find]| {
            for find in finds {
                let (lane, time) = (find.search(), roads[block[find.search()].1].tracklet.time);
                nearest[lane] = nearer_of(view, windows.get(lane), time, nearest[lane], find.cluster());
            }
        };
        with_vectors!(context.vectors, {
            let mut counter = context.totals.counter();
            let mut search = WindowSearch::new(&context, target, slots, &mut counter, 0, &mut weigh);
            let mut seed_rofs = Lanes::default();
            seed_rofs.fill(block, |&(_, road)| roads[road].tracklet.seed_rof);
            let query = |lane| {
                let Area { rofs, patch, .. } = windows.get(lane).area;
                Query { seed_rof: seed_rofs.get(lane), rofs, patch }
            };
            search.search((0, block.len()), query, |lane, cluster| {
                distance_in(windows.get(lane), cluster) < 1.0
            });
            search.finish();
        });
        for (lane, (&(_, road), nearest)) in block.iter().zip(nearest).enumerate() {
            let occupancy = doublets.get(lane).occupancy;
            if nearest.cluster != NONE && beats_hole(layer_step.target, windows.get(lane), occupancy, nearest)
            {
                roads[road] = road_with(view, roads[road], target, nearest.cluster);
            }
        }
    }
}
