use crate::{assert_near, between, setup};
use fastrand::Rng;
use itstrack_core::math::{asin_over_x, asinh, atan2, direction_of, ln};
use itstrack_core::propagation::{curvature_growth, material_effects, unit_curvature};

#[test]
fn polynomials_agree_with_the_functions_that_they_stand_for() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..100_000 {
        let [x, y] = [(); 2].map(|()| between(rng, -50.0, 50.0) as f32);
        assert_near(atan2(y, x), f64::from(y).atan2(x.into()), 5e-7);
        assert_near(asinh(x), f64::from(x).asinh(), 1e-6);

        let positive = 10f64.powf(between(rng, -25.0, 25.0)) as f32;
        assert_near(ln(positive), f64::from(positive).ln(), 1e-5);

        let angle = between(rng, -7.0, 7.0) as f32;
        assert_near(direction_of(angle).cos, f64::from(angle).cos(), 1e-6);
        assert_near(direction_of(angle).sin, f64::from(angle).sin(), 1e-6);

        let sine = between(rng, 0.001, 0.7);
        assert_near(asin_over_x(sine as f32), sine.asin() / sine, if sine < 0.5 { 2e-6 } else { 1e-4 });
    }
}

#[test]
fn polynomials_stay_finite_where_their_functions_do_not() {
    assert_eq!(atan2(0.0, 0.0), 0.0);
    for value in
        [ln(0.0), ln(-1.0), ln(f32::INFINITY), ln(f32::NAN), asin_over_x(5.0), direction_of(1e30).cos]
    {
        assert!(value.is_finite());
    }
}

#[test]
fn a_positive_particle_turns_clockwise_with_a_radius_of_pt_over_0_3_b() {
    assert_near(1.0 / unit_curvature(setup()), -100.0 / (0.299_792_458 * 0.5), 0.01);
}

#[test]
fn scattering_follows_highland() {
    for (pt, tan_lambda, mass, thickness) in
        [(1.0, 0.0, 0.14, 0.01), (0.2, 1.0, 0.14, 0.0036), (0.4, 0.5, 0.94, 0.02)]
    {
        let secant = f64::hypot(1.0, tan_lambda);
        let (momentum, path) = (pt * secant, thickness * secant);
        let beta = momentum / f64::hypot(momentum, mass);
        let angle = 0.0136 / (beta * momentum) * path.sqrt() * (1.0 + 0.038 * path.ln());
        let effects = material_effects(1.0 / pt as f32, tan_lambda as f32, mass as f32);
        assert_near((effects.phi_variance * thickness as f32).sqrt(), angle * secant, 0.05 * angle * secant);
        let in_slope = angle * secant * secant;
        assert_near((effects.tan_lambda_variance * thickness as f32).sqrt(), in_slope, 0.05 * in_slope);
    }
}

#[test]
fn energy_loss_follows_bethe() {
    // 1% of a radiation length of a light element: Z/A = 0.5, I = 120 eV, 0.28 g/cm².
    for (momentum, mass) in [(0.1, 0.14), (0.5, 0.14), (0.4, 0.94)] {
        let beta = momentum / f64::hypot(momentum, mass);
        let logarithm = (2.0 * 0.511e6 * (momentum / mass).powi(2) / 120.0).ln();
        let energy = 0.28 * 0.307e-3 * 0.5 / beta.powi(2) * (logarithm - beta.powi(2));
        let share = energy / (beta * momentum);
        let growth = curvature_growth(material_effects(1.0 / momentum as f32, 0.0, mass as f32), 0.01, 1.0);
        assert_near(growth - 1.0, share, 0.1 * share);
    }
}

#[test]
fn floats_become_integers_as_rusts_own_cast_makes_them() {
    // Every sign and exponent, with the first, a middle and the last mantissas.
    for high in 0..512u32 {
        for mantissa in [0, 1, 0x40_0000, 0x55_5555, 0x7f_ffff] {
            let x = f32::from_bits(high << 23 | mantissa);
            assert_eq!(itstrack_core::math::to_i32(x), x as i32, "{x}");
        }
    }
}
