use crate::LAYER;
use bytemuck::Zeroable;
use itstrack_core::data::{Cluster, NONE};
use itstrack_core::finding::{LayerHit, RoadFit, TargetLayer, continue_road};
use itstrack_core::index::{Occupancy, Shell};

/// The holes of a road that runs along x at `z`, scatters by this much in z (cm), and has no cluster on the layer.
fn holes(z: f32, error: f32) -> u32 {
    let mut fit = RoadFit { top: 1, ..RoadFit::zeroed() };
    let state = &mut fit.filter.state;
    (state.path.x, state.path.z, state.path.direction.cos) = (25.0, z, 1.0);
    // It is 5 cm from the layer.
    fit.filter.effects.tan_lambda_variance = (error / 5.0).powi(2) / LAYER.thickness;
    let target =
        TargetLayer { layer: LAYER, shell: Shell { inner: 19.7, outer: 20.3 }, ..Zeroable::zeroed() };
    let none = Cluster { tag: NONE, ..Cluster::zeroed() };
    continue_road(target, fit, LayerHit { cluster: none, occupancy: Occupancy { clusters: 9, density: 0.1 } })
        .holes
}

#[test]
fn a_road_that_may_have_passed_the_end_of_a_layer_has_no_hole() {
    let near_the_end = LAYER.half_length - 0.5;
    assert_eq!([holes(near_the_end, 0.01), holes(near_the_end, 0.5), holes(0.0, 0.5)], [1, 0, 1]);
}
