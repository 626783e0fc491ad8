//! A luminous region that the tracks show to be larger than the detector's description has it.

use crate::geometry::detector::Detector;
use crate::settings::Settings;
use itstrack_core::config::Setup;
use itstrack_core::data::Track;
use itstrack_core::plan::{Plan, Vertexing};
use itstrack_core::vertexing::{longer_region, wider_region};

/// The setup with the region that the tracks ask for, if that is larger. A size that the user has set stands.
pub fn enlarged(settings: &Settings, detector: &Detector, plan: &Plan, tracks: &[Track]) -> Option<Setup> {
    let setup = plan.setup;
    if plan.vertexing == Vertexing::Off {
        return None;
    }
    // Expanded settings write the detector's length out, and must give the same result.
    let length_is_free =
        settings.luminous_half_length.is_none_or(|set| set == detector.description().luminous_half_length);
    let has_room = plan.layers.iter().any(|layer| layer.half_length > setup.luminous_half_length);
    let width = settings.beam_width.is_none().then(|| wider_region(setup, tracks)).flatten();
    let length = (length_is_free && has_room).then(|| longer_region(setup, tracks)).flatten();
    width.or(length).map(|_| Setup {
        beam_width: width.unwrap_or(setup.beam_width),
        luminous_half_length: length.unwrap_or(setup.luminous_half_length),
        ..setup
    })
}

/// Tells of each size that has grown from `first` to `last`.
pub fn warnings(first: Setup, last: Setup) -> impl Iterator<Item = String> {
    let sizes = [
        ("beam_width", "from the beam line", first.beam_width, last.beam_width),
        ("luminous_half_length", "along the beam", first.luminous_half_length, last.luminous_half_length),
    ];
    sizes.into_iter().filter(|(.., first, last)| first != last).map(|(key, place, first, last)| {
        format!(
            "the collisions lie farther {place} than {key} = {first} cm allows, so the frame was reconstructed \
             again with {last} cm; --set {key}={last} saves that time"
        )
    })
}
