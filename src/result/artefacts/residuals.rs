//! The unbiased residuals of finished tracks.

use super::{Item, Place};
use crate::backend::Output;
use itstrack_core::data::{Frame, Track, cluster_on};
use itstrack_core::fitting::{Residual, unbiased_residuals, with_track};
use itstrack_core::plan::Plan;
use rayon::prelude::*;

/// A row for each cluster of each track, in the tracks' order and from the inside out.
pub fn of_tracks(plan: &Plan, frame: Frame, output: &Output) -> Vec<(u32, Item<1, 4>)> {
    let of_track = |(row, track): (usize, &Track)| {
        let residuals = with_track(plan, frame, output.summary.beam, track, |view, hits, start| {
            unbiased_residuals(view, hits, start, plan.setup.fit_mass)
        });
        let Track { pass, rof, hits, .. } = *track;
        (0..).zip(residuals).filter_map(move |(slot, residual)| {
            let Residual { value: [rphi, z], error: [sigma_rphi, sigma_z] } = residual?;
            let cluster = cluster_on(hits, slot);
            let layer = frame.layer[cluster as usize];
            let place = Place { pass: pass as u8, layer, rof, ..Place::default() };
            let values = [rphi, z, sigma_rphi, sigma_z];
            Some((row as u32, Item { place, clusters: [cluster], values }))
        })
    };
    output.tracks.par_iter().enumerate().flat_map_iter(of_track).collect()
}
