use crate::{Helix, LAYER, assert_near, between, gauss, spread};
use fastrand::Rng;
use itstrack_core::detector::Layer;
use itstrack_core::propagation::{
    Covariance, FilterStart, MaterialEffects, State, cross_material, curvature_through, material_effects,
    move_to_layer, slant_thickness, start_filter, take_cluster, take_distant_point, transport, turn_to_point,
};

fn matrix(covariance: Covariance) -> [[f64; 5]; 5] {
    let packed: [f32; 15] = bytemuck::cast(covariance);
    std::array::from_fn(|i| std::array::from_fn(|j| packed[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)].into()))
}

fn outer_product(vector: [f64; 5]) -> Covariance {
    let packed: Vec<f32> =
        (0..5).flat_map(|i| (0..=i).map(move |j| (vector[i] * vector[j]) as f32)).collect();
    *bytemuck::from_bytes(bytemuck::cast_slice(&packed))
}

fn displaced(helix: Helix, [left, up, phi, tan_lambda, curvature]: [f64; 5]) -> Helix {
    let [x, y, z] = helix.position;
    Helix {
        position: [x - left * helix.phi.sin(), y + left * helix.phi.cos(), z + up],
        phi: helix.phi + phi,
        tan_lambda: helix.tan_lambda + tan_lambda,
        curvature: helix.curvature + curvature,
    }
}

/// The five parameters of `other`, where it passes `reference`, less those of the reference.
fn difference(reference: Helix, mut other: Helix) -> [f64; 5] {
    let (sin, cos) = reference.phi.sin_cos();
    let offset = |helix: Helix| [0, 1, 2].map(|axis| helix.position[axis] - reference.position[axis]);
    for _ in 0..4 {
        let [x, y, _] = offset(other);
        other = other.after(-(x * cos + y * sin));
    }
    let [x, y, z] = offset(other);
    let turn = (other.phi - reference.phi).sin();
    [
        y * cos - x * sin,
        z,
        turn,
        other.tan_lambda - reference.tan_lambda,
        other.curvature - reference.curvature,
    ]
}

fn helix_of(state: State) -> Helix {
    let path = state.path;
    Helix {
        position: [path.x, path.y, path.z].map(f64::from),
        phi: f64::from(path.direction.sin).atan2(path.direction.cos.into()),
        tan_lambda: path.tan_lambda.into(),
        curvature: path.curvature.into(),
    }
}

#[test]
fn a_covariance_is_carried_as_a_neighbouring_helix_moves() {
    let rng = &mut Rng::with_seed(6);
    for _ in 0..2000 {
        let (helix, arc) = (Helix::random(rng), between(rng, -20.0, 20.0));
        let scales = [1e-4, 1e-4, 1e-5, 1e-5, 1e-6];
        let step = scales.map(|scale| scale * gauss(rng));
        let end = helix.after(arc);
        let expected = difference(end, displaced(helix, step).after(arc));

        let state = State { path: helix.path(), covariance: outer_product(step) };
        let carried =
            matrix(transport(state, turn_to_point(state.path, end.path().x, end.path().y)).covariance);
        for (i, j) in (0..5).flat_map(|i| (0..5).map(move |j| (i, j))) {
            assert_near(carried[i][j] as f32, expected[i] * expected[j], 0.02 * scales[i] * scales[j]);
        }
    }
}

const SCATTERING: MaterialEffects =
    MaterialEffects { phi_variance: 4e-4, tan_lambda_variance: 8e-4, loss: 0.0 };

/// A particle through seven scattering layers: the filter after the last cluster, its χ², and the truth there.
fn fitted_particle(rng: &mut Rng) -> (State, f64, Helix) {
    let mut truth = Helix::random(rng);
    let mut clusters = Vec::new();
    for (index, arc) in [3.0, 1.0, 1.0, 15.0, 5.0, 10.0, 5.0].into_iter().enumerate() {
        if index > 0 {
            let slant = f64::from(slant_thickness(truth.path(), LAYER.thickness));
            let [phi, slope] = [SCATTERING.phi_variance, SCATTERING.tan_lambda_variance]
                .map(|rate| (f64::from(rate) * slant).sqrt());
            truth = displaced(truth, [0.0, 0.0, phi * gauss(rng), slope * gauss(rng), 0.0]);
        }
        truth = truth.after(arc);
        clusters.push(displaced(truth, [1e-3 * gauss(rng), 2e-3 * gauss(rng), 0.0, 0.0, 0.0]).cluster());
    }
    let curvature = curvature_through(clusters[0], clusters[3], clusters[6]);
    let seed = FilterStart { first: clusters[0], second: clusters[1], curvature, lever: 37.0, travel: 1.0 };
    let (mut state, mut chi2) = (start_filter(seed, LAYER, SCATTERING), 0.0);
    for (index, &cluster) in clusters.iter().enumerate().skip(1) {
        if index > 1 {
            state = cross_material(state, SCATTERING, LAYER.thickness, 1.0);
        }
        let update = take_cluster(
            move_to_layer(state, 0.0, true, cluster),
            cluster,
            LAYER.variance_rphi,
            LAYER.variance_z,
        );
        (state, chi2) = (update.state, chi2 + f64::from(update.chi2));
    }
    (state, chi2, truth)
}

fn is_positive_definite(mut matrix: [[f64; 5]; 5]) -> bool {
    (0..5).all(|pivot| {
        let row = matrix[pivot];
        for below in &mut matrix[pivot + 1..] {
            let factor = below[pivot] / row[pivot];
            below.iter_mut().zip(row).for_each(|(entry, above)| *entry -= factor * above);
        }
        row[pivot] > 0.0
    })
}

#[test]
fn the_filter_has_unit_pulls_a_chi2_of_its_degrees_of_freedom_and_a_positive_covariance() {
    const PARTICLES: usize = 5000;
    let rng = &mut Rng::with_seed(7);
    let (mut squares, mut total_chi2) = ([0.0; 5], 0.0);
    for _ in 0..PARTICLES {
        let (state, chi2, truth) = fitted_particle(rng);
        let covariance = matrix(state.covariance);
        assert!(is_positive_definite(covariance), "{state:?}");
        for (i, error) in difference(helix_of(state), truth).into_iter().enumerate() {
            squares[i] += error * error / covariance[i][i];
        }
        total_chi2 += chi2;
    }
    squares.iter().for_each(|sum| assert_near((sum / PARTICLES as f64).sqrt() as f32, 1.0, 0.04));
    assert_near((total_chi2 / PARTICLES as f64) as f32, 2.0 * 7.0 - 5.0, 0.2);
}

/// A layer of any precision and material that silicon has, `radius` from the axis.
fn random_layer(rng: &mut Rng, radius: f64) -> Layer {
    let [variance_rphi, variance_z] = [(); 2].map(|()| spread(rng, 2e-4, 0.1).powi(2) as f32);
    Layer {
        radius: radius as f32,
        thickness: spread(rng, 5e-4, 0.05) as f32,
        variance_rphi,
        variance_z,
        ..LAYER
    }
}

#[test]
fn covariances_stay_positive_along_long_chains_of_random_layers() {
    let rng = &mut Rng::with_seed(9);
    let mut steps = 0;
    for trial in 0..4000 {
        let (start, travel) = (Helix::random(rng), if rng.bool() { 1.0 } else { -1.0 });
        let inverse_pt = start.curvature.abs() / 0.0015;
        let effects =
            material_effects(inverse_pt as f32, start.tan_lambda as f32, spread(rng, 5e-4, 2.0) as f32);
        let effects = MaterialEffects { loss: 0.0, ..effects };
        // Up to five times the layers of any detector, within a quarter of a turn.
        let (count, length) = (rng.usize(3..=60), spread(rng, 10.0, 110.0));
        let mut arcs: Vec<f64> =
            (0..count).map(|nth| 2.0 + length * (nth as f64 + 0.8 * rng.f64()) / count as f64).collect();
        arcs.sort_by(|a, b| (travel * a).total_cmp(&(travel * b)));
        let measure = |&arc: &f64| {
            let layer = random_layer(rng, arc);
            let [y, z] = [layer.variance_rphi, layer.variance_z].map(|variance| variance.sqrt().into());
            let [y, z] = [y, z].map(|error: f64| error * gauss(rng));
            (layer, displaced(start.after(arc), [y, z, 0.0, 0.0, 0.0]).cluster())
        };
        let hits: Vec<_> = arcs.iter().map(measure).collect();

        let (curvature, lever, travel) = (start.curvature as f32, length as f32, travel as f32);
        let seed = FilterStart { first: hits[0].1, second: hits[1].1, curvature, lever, travel };
        let mut state = start_filter(seed, hits[0].0, effects);
        for (step, &(layer, cluster)) in hits.iter().enumerate().skip(1) {
            state = move_to_layer(state, 0.0, true, cluster);
            let is_hole = step > 1 && rng.u32(..5) == 0;
            if !is_hole {
                state = take_cluster(state, cluster, layer.variance_rphi, layer.variance_z).state;
            }
            state = cross_material(state, effects, layer.thickness, travel);
            assert!(is_positive_definite(matrix(state.covariance)), "trial {trial}, step {step}: {state:?}");
            steps += 1;
        }
    }
    assert!(steps > 100_000);
}

#[test]
fn a_distant_point_counts_as_if_the_filter_had_gone_there_and_back() {
    let rng = &mut Rng::with_seed(8);
    for _ in 0..500 {
        let (state, _, truth) = fitted_particle(rng);
        let point =
            displaced(truth.after(-10.0), [0.01 * gauss(rng), 0.01 * gauss(rng), 0.0, 0.0, 0.0]).cluster();
        let there = take_cluster(move_to_layer(state, 0.0, true, point), point, 1e-4, 1e-4);
        let direct = take_distant_point(state, point.x, point.y, point.z, 1e-4, 1e-4);
        let back =
            transport(there.state, turn_to_point(there.state.path, direct.state.path.x, direct.state.path.y));

        assert_near(direct.chi2, there.chi2.into(), 0.02);
        assert_near(direct.determinant / there.determinant, 1.0, 1e-3);
        let (expected, actual) = (matrix(back.covariance), matrix(direct.state.covariance));
        for (i, error) in difference(helix_of(direct.state), helix_of(back)).into_iter().enumerate() {
            assert!(error.abs() < 0.05 * expected[i][i].sqrt(), "parameter {i} is off by {error}");
            assert_near((actual[i][i] / expected[i][i]) as f32, 1.0, 0.01);
        }
    }
}
