use crate::{assert_near, between, gauss, setup};
use fastrand::Rng;
use itstrack_core::data::{NONE, Vertex};
use itstrack_core::math::Direction;
use itstrack_core::vertexing::{
    BEAM_BINS, BEAM_ITERATIONS, BEAM_STEPS, Line, VERTEX_ITERATIONS, Z_BINS, add_sums, beam_at, beam_bin,
    beam_sums, line_sums, no_sums, solve_beam, solve_vertex, stands_out, usual_cuts, vertex_at,
};

/// A line through a point, measured to 50 µm.
fn line_from(rng: &mut Rng, [x, y, z]: [f64; 3]) -> Line {
    let ((sin, cos), tan_lambda) = (between(rng, -3.2, 3.2).sin_cos(), between(rng, -1.5, 1.5));
    Line {
        rof: 0,
        direction: Direction { cos: cos as f32, sin: sin as f32 },
        tan_lambda: tan_lambda as f32,
        dca: (y * cos - x * sin + 0.005 * gauss(rng)) as f32,
        z: (z - tan_lambda * (x * cos + y * sin) + 0.005 * gauss(rng)) as f32,
        variance_dca: 25e-6,
        variance_z: 25e-6,
    }
}

/// `signal` lines through a point, and `noise` through random points within `spread` of it.
fn lines_around(rng: &mut Rng, point: [f64; 3], signal: usize, noise: usize, spread: f64) -> Vec<Line> {
    let line = |index| {
        let reach = if index < signal { 0.0 } else { spread };
        let through = point.map(|centre| centre + between(rng, -reach, reach));
        line_from(rng, through)
    };
    (0..signal + noise).map(line).collect()
}

#[test]
fn a_vertex_is_fitted_within_its_errors_despite_outliers() {
    let rng = &mut Rng::with_seed(9);
    let mut squares = [0.0; 3];
    for _ in 0..1000 {
        let point = [0.003 * gauss(rng), 0.003 * gauss(rng), between(rng, -15.0, 15.0)];
        let lines = lines_around(rng, point, 30, 5, 0.3);
        let mut vertex = vertex_at(setup(), 0, ((point[2] + 20.0) / 40.0 * f64::from(Z_BINS)) as u32);
        for _ in 0..VERTEX_ITERATIONS {
            let sums = lines
                .iter()
                .fold(no_sums(), |sums, line| add_sums(sums, line_sums(usual_cuts(), *line, vertex)));
            vertex = solve_vertex(setup(), vertex, sums);
        }
        assert!((29..=32).contains(&vertex.contributors), "{vertex:?}");
        for (axis, (fitted, diagonal)) in
            [(vertex.x, 0), (vertex.y, 2), (vertex.z, 5)].into_iter().enumerate()
        {
            squares[axis] +=
                (f64::from(fitted) - point[axis]).powi(2) / f64::from(vertex.covariance[diagonal]);
        }
    }
    squares.iter().for_each(|sum| assert_near((sum / 1000.0).sqrt() as f32, 1.0, 0.12));
}

#[test]
fn a_small_vertex_stands_out_only_away_from_a_large_one() {
    let at = |z, contributors| Vertex { z, contributors, ..vertex_at(setup(), 0, 0) };
    let large = [at(1.0, 2000)];
    assert!(!stands_out(usual_cuts(), at(1.05, 10), &large, 0, 1));
    assert!(stands_out(usual_cuts(), at(1.05, 200), &large, 0, 1));
    assert!(stands_out(usual_cuts(), at(4.0, 10), &large, 0, 1));
    assert!(!stands_out(usual_cuts(), at(4.0, 1), &large, 0, 0));
}

#[test]
fn a_beam_3_mm_off_the_axis_is_found_among_three_times_as_many_false_lines() {
    let rng = &mut Rng::with_seed(10);
    for (x, y) in [(0.3, 0.0), (-0.2, 0.22), (0.01, -0.3), (0.0, 0.0)] {
        let lines = lines_around(rng, [x, y, 0.0], 500, 1500, 0.5);
        let mut histogram = [0; BEAM_BINS as usize];
        for line in &lines {
            (0..BEAM_STEPS)
                .map(|step| beam_bin(*line, step))
                .filter(|&bin| bin != NONE)
                .for_each(|bin| histogram[bin as usize] += 1);
        }
        let mut beam = beam_at((0..BEAM_BINS).max_by_key(|&bin| histogram[bin as usize]).unwrap());
        for _ in 0..BEAM_ITERATIONS {
            beam = solve_beam(
                beam,
                lines.iter().fold(no_sums(), |sums, line| add_sums(sums, beam_sums(*line, beam))),
            );
        }
        assert_near(beam.x, x, 0.002);
        assert_near(beam.y, y, 0.002);
    }
}
