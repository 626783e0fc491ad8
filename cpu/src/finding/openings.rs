//! The tracklets that are worth closing, for one seeding and some of its outermost clusters.

use crate::execution::lanes::{LANES, LaneSet, Lanes, compute};
use crate::execution::vectors::with_vectors;
use crate::index::search::{MOST_FINDS, SearchContext};
use crate::vertexing::vertices::Vertices;
use bytemuck::{Pod, Zeroable};
use itstrack_core::config::POINTS_TO_VERTEX;
use itstrack_core::data::{Cluster, NONE, RofRange, is_empty, rof_of};
use itstrack_core::finding::{
    Origin, Tracklet, has_wanted_slope, holes_among, may_meet_dead_areas, opening_at, origin_of,
    skipped_layers, surely_crossed,
};
use itstrack_core::index::{
    Occupancy, azimuth_steps, grid_of, is_timed, occupancy_of, rofs_during, time_of_cluster, vertex_is_wanted,
};

/// What the openings of clusters with one time have in common, if they point to one vertex.
#[derive(Clone, Copy)]
pub struct Source {
    /// Their open tracklet, but for its cluster.
    pub open: Tracklet,
    pub pointing: Pointing,
}

/// Where tracklets come from, how crowded their inner layer is, and where their partners may be filed.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pointing {
    pub origin: Origin,
    pub occupancy: Occupancy,
    pub rofs: RofRange,
    pub seed_rof: u32,
}

/// An open tracklet: its cluster, and the place of its source.
#[derive(Clone, Copy)]
pub struct Opening {
    pub outer: u32,
    pub source: u32,
}

/// Some open tracklets of one seeding.
#[derive(Default)]
pub struct Openings {
    pub list: Vec<Opening>,
    pub sources: Vec<Source>,
}

impl Openings {
    /// The most that it holds, if no more than `MOST_FINDS` clusters are opened together.
    pub const BYTES: usize = 2 * MOST_FINDS * (size_of::<Opening>() + size_of::<Source>());

    /// Hands `take` the openings that `core`'s `open_tracklet` gives `clusters`, a few at a time.
    /// Those of one readout frame and time must lie side by side.
    pub fn open(
        &mut self,
        context: SearchContext,
        vertices: &Vertices,
        config: u32,
        mut clusters: &[u32],
        take: &mut dyn FnMut(&Openings),
    ) {
        let view = context.view;
        let points = view.configs[config as usize].seeding.pointing == POINTS_TO_VERTEX;
        self.clear();
        while let Some(&first) = clusters.first() {
            let (rof, time) = (rof_of(view.clusters[first as usize]), time_of_cluster(view, first));
            let grid = grid_of(view, rof, view.configs[config as usize].layers[0]);
            let mut alike = clusters.partition_point(|&cluster| cluster < grid.first_cluster + grid.count);
            if is_timed(view.setup) {
                alike = clusters[..alike].partition_point(|&cluster| time_of_cluster(view, cluster) == time);
            }
            let (run, reach) = (&clusters[..alike], view.reach[rof as usize]);
            let is_wanted = |&vertex: &u32| vertex_is_wanted(view.setup, view.vertices[vertex as usize]);
            let in_reach = if points { vertices.within(reach.first..reach.end) } else { 0..0 };
            for vertex in in_reach.filter(is_wanted).chain((!points).then_some(NONE)) {
                let open = opening_at(view, config, first, vertex);
                if !is_empty(open.time) {
                    self.add(context, open, run);
                }
                if self.list.len() >= MOST_FINDS {
                    take(self);
                    self.clear();
                }
            }
            clusters = &clusters[alike..];
        }
        take(self);
    }

    fn clear(&mut self) {
        self.list.clear();
        self.sources.clear();
    }

    /// Adds those of `clusters` that may take the place of the one in `open`.
    fn add(&mut self, context: SearchContext, open: Tracklet, clusters: &[u32]) {
        let SearchContext { vectors, view, .. } = context;
        let config = &view.configs[open.config as usize];
        let (rofs, origin) = (rofs_during(view, open.time), origin_of(view, config.seeding, open.vertex));
        let skipped = if open.vertex == NONE { 0 } else { skipped_layers(view, rofs, open.config) };
        let (source, before) = (self.sources.len() as u32, self.list.len());
        let opening = |&outer: &u32| Opening { outer, source };
        if config.dead_layers != 0 || config.limits_slope != 0 {
            let (mut points, mut azimuths) = <(Lanes<Cluster>, Lanes<u32>)>::default();
            for block in clusters.chunks(LANES) {
                points.gather(block, |&outer| &view.clusters[outer as usize]);
                compute!(vectors, azimuths, |lane, _| azimuth_steps(points.get(lane).x, points.get(lane).y));
                let is_wanted = |&(lane, &outer): &(usize, &u32)| {
                    has_wanted_slope(view, open.config, outer)
                        && may_meet_dead_areas(view, open.config, outer, azimuths.get(lane), open.vertex)
                };
                self.list.extend(block.iter().enumerate().filter(is_wanted).map(|(_, outer)| opening(outer)));
            }
        } else {
            self.list.extend(clusters.iter().map(opening));
        }
        let (top, max_holes) = (config.layers[0], config.seeding.max_holes);
        if skipped != 0 && holes_among(skipped, top) > max_holes {
            let (top_radius, mut kept) = (view.layers[top as usize].radius, before);
            let list = &mut self.list[..];
            with_vectors!(vectors, {
                let mut z = Lanes::<f32>::default();
                for first in (before..list.len()).step_by(LANES) {
                    z.fill(&list[first..], |opening| view.clusters[opening.outer as usize].z);
                    let mut crossed = Lanes::<u32>::default();
                    for index in LaneSet::of(skipped) {
                        let layer = &view.layers[index];
                        for lane in 0..LANES {
                            crossed.set(
                                lane,
                                crossed.get(lane)
                                    | surely_crossed(*layer, top_radius, origin.z, z.get(lane)) << index,
                            );
                        }
                    }
                    let count = LANES.min(list.len() - first);
                    for lane in crossed.passing(count, |layers| holes_among(layers, top) <= max_holes) {
                        list[kept] = list[first + lane];
                        kept += 1;
                    }
                }
            });
            self.list.truncate(kept);
        }
        if self.list.len() > before {
            let occupancy = occupancy_of(view, rofs, config.layers[1]);
            self.sources.push(Source {
                open,
                pointing: Pointing { origin, occupancy, rofs, seed_rof: open.seed_rof },
            });
        }
    }
}
