use crate::{Helix, assert_near, between};
use fastrand::Rng;
use itstrack_core::propagation::{
    Path, advance, curvature_through, offset_of, path_through, turn_to_point, turn_to_radius,
};

#[track_caller]
fn assert_same(path: Path, helix: Helix) {
    for (actual, expected) in [path.x, path.y, path.z].into_iter().zip(helix.position) {
        assert_near(actual, expected, 3e-4);
    }
    assert_near(path.direction.cos, helix.phi.cos(), 1e-5);
    assert_near(path.direction.sin, helix.phi.sin(), 1e-5);
    assert_near(path.tan_lambda, helix.tan_lambda, 1e-5);
}

#[test]
fn a_path_reaches_a_radius_where_its_helix_does_going_out_and_coming_back() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..10_000 {
        let origin = Helix::random(rng);
        let [from, to] = [(); 2].map(|()| origin.after(between(rng, 3.0, 40.0)));
        let radius = to.position[0].hypot(to.position[1]) as f32;
        assert_same(advance(from.path(), turn_to_radius(from.path(), radius)), to);
    }
}

#[test]
fn a_path_stops_beside_a_point_and_measures_its_offset() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..10_000 {
        let from = Helix::random(rng);
        let to = from.after(between(rng, -40.0, 40.0));
        let (left, above) = (between(rng, -1.0, 1.0), between(rng, -1.0, 1.0));
        let [x, y, z] = to.position;
        let [x, y, z] =
            [x - left * to.phi.sin(), y + left * to.phi.cos(), z + above].map(|value| value as f32);
        let path = advance(from.path(), turn_to_point(from.path(), x, y));
        assert_same(path, to);
        assert_near(offset_of(path, x, y, z).across, left, 1e-4);
        assert_near(offset_of(path, x, y, z).z, above, 3e-4);
    }
}

#[test]
fn clusters_give_back_the_helix_that_made_them() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..10_000 {
        let helix = Helix::random(rng);
        let [inner, middle, outer] = [3.0, 20.0, 39.0].map(|arc| helix.after(arc));
        let curvature = curvature_through(inner.cluster(), middle.cluster(), outer.cluster());
        assert_near(curvature, helix.curvature, 1e-7);
        assert_same(path_through(outer.cluster(), inner.cluster(), curvature, 1.0), outer);
        assert_same(path_through(inner.cluster(), outer.cluster(), curvature, -1.0), inner);
    }
}
