//! The roads stage.

use crate::lanes::{LANES, Lanes, compute};
use crate::search::Site;
use itstrack_core::branch::{Branch, hurdle_of, inner_moment};
use itstrack_core::cells::Cell;
use itstrack_core::layer_sets::{innermost, outermost};
use itstrack_core::origin::{Origin, origin_of};
use itstrack_core::roads::{
    Road, RoadFit, RoadHead, Waypoint, branch_of, continue_road, finish_road, head_of, road_of, start_road,
    waypoint_of,
};

/// Buffers that are kept from one piece of work to the next.
#[derive(Default)]
pub struct RoadFitter {
    roads: Vec<Road>,
    heads: Lanes<RoadHead>,
    waypoints: Lanes<Waypoint>,
    origins: Lanes<Origin>,
    fits: Lanes<RoadFit>,
}

impl RoadFitter {
    /// Adds the branches of the roads that end in `ends`, which are cells of `route`.
    pub fn fit(&mut self, site: Site, route: u32, cells: &[Cell], ends: &[Cell], branches: &mut Vec<Branch>) {
        let Self { roads, heads, waypoints, origins, fits } = self;
        let (Site { vectors, scene, .. }, mut tab) = (site, site.accounts.tab());
        let (setup, seeding) = (scene.setup, scene.routes[route as usize].seeding);
        let bottom = innermost(seeding.layers);
        let moment = inner_moment(scene, bottom);
        for block in ends.chunks(LANES) {
            roads.clear();
            for end in block {
                if tab.admits(end.tracklet.home) {
                    let road = road_of(scene, cells, *end);
                    tab.add(road.work.into());
                    roads.push(road);
                }
            }
            if roads.is_empty() {
                continue;
            }
            heads.fill(roads, |road| head_of(scene, *road));
            compute!(vectors, *fits, |lane, _| start_road(setup, seeding, heads.get(lane)));
            let top = outermost(roads.iter().fold(0, |layers, road| layers | road.layers));
            for index in (bottom..top).rev() {
                let hurdle = hurdle_of(scene, route, index);
                waypoints.fill(roads, |road| waypoint_of(scene, *road, index));
                compute!(vectors, *fits, |lane, fit| continue_road(hurdle, fit, waypoints.get(lane)));
            }
            origins.fill(roads, |road| origin_of(scene, seeding, road.tracklet.vertex));
            compute!(vectors, *fits, |lane, fit| finish_road(setup, seeding, moment, fit, origins.get(lane)));
            for (lane, road) in roads.iter().enumerate() {
                let branch = branch_of(scene, *road, fits.get(lane));
                if branch.length > 0 {
                    branches.push(branch);
                }
            }
        }
    }
}
