//! The quick test of a pair against the full one.

use crate::{Helix, LAYER, between, setup, spread};
use fastrand::Rng;
use itstrack_core::config::{POINTS_TO_BEAM, POINTS_TO_VERTEX, Seeding, Setup};
use itstrack_core::data::Cluster;
use itstrack_core::detector::Layer;
use itstrack_core::finding::{Origin, TrackletCuts, is_in_wedge, judge_pair, partner_patch, wedge_of};
use itstrack_core::index::{Occupancy, Shell, is_visited};
use itstrack_core::plan::DEFAULT_SEEDING;

/// `blur` stands for what errors and scattering add to half of the largest curvature (1/cm).
fn cuts(bz: f32, [inner, outer]: [f32; 2], seeding: Seeding, blur: f32) -> TrackletCuts {
    let half = (0.0015 * bz / seeding.min_pt + blur).min(0.9 / outer);
    let [inner_turn, outer_turn] = [inner, outer].map(|radius| (half * radius).asin());
    TrackletCuts {
        setup: Setup { bz, ..setup() },
        seeding,
        outer_layer: Layer { radius: outer, ..LAYER },
        inner_layer: Layer { radius: inner, ..LAYER },
        inner_index: 0,
        inner_shell: Shell { inner: inner - LAYER.radial_spread, outer: inner + LAYER.radial_spread },
        kink_thickness: 0.02,
        min_odds: 0.0,
        max_curvature: 2.0 * half,
        max_phi_slope: (outer_turn - inner_turn) / (outer - inner),
        min_arc_ratio: (inner_turn / inner) / (outer_turn / outer),
    }
}

#[test]
fn a_wedge_holds_the_pairs_that_are_accepted_and_refuses_many_others() {
    let mut rng = Rng::with_seed(1);
    let (mut accepted, mut lost, mut refused, mut passed) = (0, 0, 0, 0);
    for _ in 0..400_000 {
        let radii =
            rng.choice([[34.4, 39.3], [24.6, 39.3], [19.6, 24.6], [3.1, 3.9], [82.0, 102.0]]).unwrap();
        let pointing = if rng.u8(..8) == 0 { POINTS_TO_BEAM } else { POINTS_TO_VERTEX };
        let (min_pt, mass) = (spread(&mut rng, 0.08, 0.6) as f32, rng.choice([0.14, 0.94, 2.0]).unwrap());
        let seeding = Seeding { pointing, min_pt, mass, ..DEFAULT_SEEDING };
        let cuts = cuts(
            rng.choice([0.0, 0.01, 0.2, 0.5, 2.0]).unwrap(),
            radii,
            seeding,
            spread(&mut rng, 1e-4, 3e-3) as f32,
        );
        let z_range = if pointing == POINTS_TO_BEAM { 15.0 } else { 0.0 };
        let origin = Origin { x: 0.03, y: -0.02, z: 2.0, variance_xy: 1e-5, variance_z: 1e-5, z_range };

        let curvature = f64::from(cuts.max_curvature) * between(&mut rng, -1.0, 1.0);
        let helix = Helix { position: [0.03, -0.02, 2.0], curvature, ..Helix::random(&mut rng) };
        let [inner, outer] = radii.map(|radius| {
            let radius = f64::from(radius) + between(&mut rng, -0.25, 0.25);
            helix.after(2.0 * (0.5 * radius * curvature).asin() / curvature).cluster()
        });
        let patch = partner_patch(cuts, origin, outer);
        let inner = Cluster { z: between(&mut rng, patch.z_from.into(), patch.z_to.into()) as f32, ..inner };
        assert!(is_visited(patch, inner));

        let is_inside = is_in_wedge(wedge_of(cuts, origin, outer), inner);
        if judge_pair(cuts, origin, outer, inner, Occupancy { clusters: 1, density: 1e-3 }).odds > 0.0 {
            (accepted, lost) = (accepted + 1, lost + u32::from(!is_inside));
        } else {
            (refused, passed) = (refused + 1, passed + u32::from(is_inside));
        }
    }
    assert!(accepted > 50_000 && lost == 0, "{lost} of {accepted} are lost");
    assert!(4 * passed < 3 * refused, "{passed} of {refused} pass");
}
