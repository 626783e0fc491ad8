//! The unbiased residuals of finished tracks.

use super::{Item, Place};
use crate::backend::Output;
use itstrack_core::frame::Frame;
use itstrack_core::index::centred_cluster;
use itstrack_core::plan::Plan;
use itstrack_core::residuals::{Residual, unbiased_residuals};
use itstrack_core::results::Track;
use itstrack_core::scene::Scene;
use itstrack_core::selection::Candidate;
use itstrack_core::setup::{NONE, Route};
use rayon::prelude::*;

/// A row for each cluster of each track, in the tracks' order and from the inside out.
pub fn of_tracks(plan: &Plan, frame: Frame, output: &Output) -> Vec<(u32, Item<1, 4>)> {
    let routes: Vec<Route> = plan.routes().collect();
    let [beam_x, beam_y] = output.summary.beam;
    let of_track = |(row, track): (usize, &Track)| {
        // The scene holds this track's clusters alone, each in the place of its layer.
        let clusters = track.clusters.map(|position| {
            let [x, y, z] =
                [frame.x, frame.y, frame.z].map(|all| *all.get(position as usize).unwrap_or(&0.0));
            centred_cluster(x, y, z, beam_x, beam_y, 0)
        });
        let scene = Scene {
            setup: plan.setup,
            beam_x,
            beam_y,
            layers: &plan.layers,
            routes: &routes,
            grids: &[],
            bins: &[],
            clusters: &clusters,
            reach: &[],
            vertices: &[],
        };
        let candidate = Candidate {
            score: 0.0,
            route: route_of(&routes, track),
            clusters: std::array::from_fn(
                |layer| if track.clusters[layer] == NONE { NONE } else { layer as u32 },
            ),
        };
        let residuals = unbiased_residuals(scene, frame.sensors(&track.clusters), candidate);
        let Track { pass, rof, clusters, .. } = *track;
        (0..).zip(residuals).filter_map(move |(layer, residual): (u8, _)| {
            let Residual { value: [rphi, z], error: [sigma_rphi, sigma_z] } = residual?;
            let place = Place { pass: pass as u8, layer, rof, ..Place::default() };
            let values = [rphi, z, sigma_rphi, sigma_z];
            Some((row as u32, Item { place, clusters: [clusters[usize::from(layer)]], values }))
        })
    };
    output.tracks.par_iter().enumerate().flat_map_iter(of_track).collect()
}

/// The first route of a track's pass that could have found it. It matters only for a track without a field,
/// which scatters with its seeding's momentum.
fn route_of(routes: &[Route], track: &Track) -> u32 {
    let fits = |route: &Route| {
        let mut layers = route.layers[..route.length as usize].iter();
        route.pass == track.pass && layers.all(|&layer| track.clusters[layer as usize] != NONE)
    };
    routes.iter().position(fits).unwrap_or(0) as u32
}
