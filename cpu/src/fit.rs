//! The fit stage.

use crate::lanes::{LANES, Lanes, Vectors, compute};
use crate::selection::Accepted;
use itstrack_core::fit::{
    Fitted, Sweep, continue_sweep, fitted_by, reach_beam, start_inward, start_outward, track_of,
};
use itstrack_core::outline::{Hit, Outline, Sensors, hit_of, outline_of};
use itstrack_core::results::Track;
use itstrack_core::scene::Scene;
use itstrack_core::setup::MAX_LAYERS;

/// The track of each accepted candidate.
pub fn fit_tracks(vectors: Vectors, scene: Scene, sensors: Sensors, accepted: &[Accepted]) -> Vec<Track> {
    let Scene { setup, beam_x, beam_y, layers, .. } = scene;
    let has_alpha = sensors.has_alpha;
    let mut outlines = Lanes::<Outline>::default();
    let mut hits: [Lanes<Hit>; MAX_LAYERS] = Default::default();
    let (mut inward, mut outward) = <(Lanes<Sweep>, Lanes<Sweep>)>::default();
    let mut fitted = Lanes::<Fitted>::default();
    let cross = |sweeps: &mut Lanes<Sweep>, hits: &[Lanes<Hit>], index: u32, travel: f32| {
        let (layer, hits) = (layers[index as usize], &hits[index as usize]);
        compute!(vectors, *sweeps, |lane, sweep| continue_sweep(
            layer,
            index,
            travel,
            has_alpha,
            sweep,
            hits.get(lane)
        ));
    };

    let mut tracks = Vec::with_capacity(accepted.len());
    for block in accepted.chunks(LANES) {
        outlines.fill(block, |(candidate, _)| outline_of(scene, sensors, *candidate));
        for (index, hits) in (0..setup.layer_count).zip(&mut hits) {
            hits.fill(block, |(candidate, _)| hit_of(scene, sensors, *candidate, index));
        }
        compute!(vectors, inward, |lane, _| start_inward(setup, outlines.get(lane)));
        (0..setup.layer_count - 1).rev().for_each(|index| cross(&mut inward, &hits, index, -1.0));
        compute!(vectors, inward, |lane, sweep| reach_beam(setup, outlines.get(lane).leans_on_beam, sweep));
        compute!(vectors, outward, |lane, _| start_outward(setup, outlines.get(lane), inward.get(lane)));
        (1..setup.layer_count).for_each(|index| cross(&mut outward, &hits, index, 1.0));
        compute!(vectors, fitted, |lane, _| fitted_by(
            setup,
            beam_x,
            beam_y,
            inward.get(lane),
            outward.get(lane)
        ));
        let results = block.iter().enumerate();
        tracks.extend(results.map(|(lane, &(candidate, anchor))| {
            track_of(scene, sensors, candidate, anchor, fitted.get(lane))
        }));
    }
    tracks
}
