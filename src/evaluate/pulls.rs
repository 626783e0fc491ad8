//! Whether the errors that a fit states are the errors that it makes.

use super::statistics::Sample;
use super::tracks::Labelled;
use super::{Figures, figures};
use crate::helix::Helix;
use crate::output::tables::PARAMETERS;
use serde_json::Value;

const PION: u64 = 211;
const MIN_PT: f32 = 0.2;

/// For a pure track of a primary pion, each parameter's distance from the truth and its stated error.
fn residuals(labelled: &Labelled, bz: f64) -> Option<[(f64, f64); 5]> {
    let (state, (_, particle)) = (labelled.track.inner.as_ref()?, labelled.particle?);
    if !particle.primary || particle.pdg.unsigned_abs() != PION || particle.pt <= MIN_PT {
        return None;
    }
    let there = Helix::new(particle.position, particle.momentum, particle.charge, bz)
        .at_plane(state.alpha, state.x)?;
    let truth = [
        there.local(state.alpha)[1],
        there.position[2],
        (there.phi - state.alpha).sin(),
        there.tan_lambda,
        particle.charge / f64::from(particle.pt),
    ];
    Some(std::array::from_fn(|index| (state.values[index] - truth[index], state.variances[index].sqrt())))
}

pub fn score(labelled: &[Labelled], bz: Option<f64>) -> Figures {
    let all: Vec<_> = labelled.iter().filter_map(|each| residuals(each, bz?)).collect();
    let microns = |index: usize| all.iter().map(|each| 1e4 * each[index].0).collect::<Sample>().width();
    let pull = |(index, name): (usize, &str)| {
        let pulls: Sample = all.iter().map(|each| each[index].0 / each[index].1).collect();
        figures([
            ("parameter", name.into()),
            ("median", pulls.median().into()),
            ("width", pulls.width().into()),
        ])
    };
    figures([
        ("dca_xy_resolution_um", microns(0).into()),
        ("dca_z_resolution_um", microns(1).into()),
        ("pulls", PARAMETERS.into_iter().enumerate().map(pull).collect::<Value>()),
    ])
}
