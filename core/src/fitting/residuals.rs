//! Unbiased residuals: where a cluster lies, against where the track's other clusters expect it.
//!
//! The fit's two passes each predict a cluster from one side, and the two predictions are combined. This runs
//! on the host, from finished tracks, so it is not translated for the kernels and may use double precision.

use crate::data::{Cluster, HitList, MAX_HITS, NONE, cluster_on};
use crate::detector::is_disc;
use crate::fitting::{
    FitPass, FitStart, FitView, Hit, fit_seed_of, hit_of, layer_in_slot, reach_beam, start_inward,
    start_outward, step_pass,
};
use crate::math::{Direction, direction_of, hypot, sqrt};
use crate::propagation::{State, cross_slant, has_field, offset_of, slant_in};

/// A cluster of this variance (cm²) brings a pass beside it and teaches it nothing.
const IGNORED: f32 = 1e12;

/// A cluster less the track's crossing of its sensor's plane: first across the beam, towards rising azimuth,
/// and then along it or, on a disc, along the radius.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residual {
    /// The differences (cm). The first is NaN if the other clusters cannot tell the curvature.
    pub value: [f32; 2],
    /// Their standard deviations, from the track's errors and the cluster's (cm).
    pub error: [f32; 2],
}

/// A state relative to a cluster beside it: y, z, azimuth, tan λ and curvature.
#[derive(Clone, Copy)]
struct Prediction {
    values: [f64; 5],
    covariance: [[f64; 5]; 5],
}

impl Prediction {
    fn new(state: State, cluster: Cluster, heading: Direction) -> Prediction {
        let (path, c) = (state.path, state.covariance);
        let offset = offset_of(path, cluster.x, cluster.y, cluster.z);
        let turn = path.direction.sin * heading.cos - path.direction.cos * heading.sin;
        let covariance = [
            [c.yy, c.zy, c.py, c.ty, c.ky],
            [c.zy, c.zz, c.pz, c.tz, c.kz],
            [c.py, c.pz, c.pp, c.tp, c.kp],
            [c.ty, c.tz, c.tp, c.tt, c.kt],
            [c.ky, c.kz, c.kp, c.kt, c.kk],
        ];
        Prediction {
            values: [-offset.across, -offset.z, turn, path.tan_lambda, path.curvature].map(f64::from),
            covariance: covariance.map(|row| row.map(f64::from)),
        }
    }

    /// The weighted mean with an independent prediction, by eliminating one parameter after another.
    fn combined(mut self, other: Prediction) -> Prediction {
        use core::array::from_fn;
        let mut gap: [f64; 5] = from_fn(|i| other.values[i] - self.values[i]);
        let mut sum: [[f64; 5]; 5] = from_fn(|i| from_fn(|j| self.covariance[i][j] + other.covariance[i][j]));
        let mut links = self.covariance;
        for pivot in 0..5 {
            let (spread, row, link, step) = (sum[pivot][pivot], sum[pivot], links[pivot], gap[pivot]);
            // Without a field the curvature is fixed, and has no spread.
            if spread <= 0.0 {
                continue;
            }
            for i in 0..5 {
                self.values[i] += link[i] * step / spread;
                gap[i] -= row[i] * step / spread;
                for j in 0..5 {
                    self.covariance[i][j] -= link[i] * link[j] / spread;
                    links[i][j] -= row[i] * link[j] / spread;
                    sum[i][j] -= row[i] * row[j] / spread;
                }
            }
        }
        self
    }
}

/// The residual of `hit`, from the states that come to it from outside and from inside.
fn residual_of(
    hit: Hit,
    on_disc: bool,
    has_alpha: u32,
    outer: Option<State>,
    inner: Option<State>,
) -> Option<Residual> {
    let heading = outer.or(inner)?.path.direction;
    let sides = [outer, inner].into_iter().flatten();
    let Prediction { values, covariance } =
        sides.map(|state| Prediction::new(state, hit.cluster, heading)).reduce(Prediction::combined)?;
    let [across, z, _, tan_lambda, _] = values.map(|value| value as f32);
    let [yy, zy, zz] = [covariance[0][0], covariance[1][0], covariance[1][1]].map(|value| value as f32);

    let radius = hypot(hit.cluster.x, hit.cluster.y);
    let radial = Direction { cos: hit.cluster.x / radius, sin: hit.cluster.y / radius };
    let normal = if has_alpha != 0 { direction_of(hit.alpha) } else { radial };
    let facing = normal.cos * heading.cos + normal.sin * heading.sin;
    if on_disc {
        // A track that lies above the cluster has met the disc earlier.
        let slant = normal.cos * heading.sin - normal.sin * heading.cos;
        let rows = [[facing, -slant / tan_lambda], [-slant, -facing / tan_lambda]];
        let variances = rows.map(|[a, b]| (a * a * yy + 2.0 * a * b * zy + b * b * zz).max(0.0));
        return Some(Residual {
            value: rows.map(|[a, b]| -(a * across + b * z)),
            error: [sqrt(variances[0] + hit.variance_rphi), sqrt(variances[1] + hit.variance_z)],
        });
    }
    // A track that lies to one side meets the plane earlier or later, and so at another z.
    let climb = tan_lambda * (normal.sin * heading.cos - normal.cos * heading.sin) / facing;
    Some(Residual {
        value: [-across / facing, climb * across - z],
        error: [
            sqrt(yy.max(0.0) / (facing * facing) + hit.variance_rphi),
            sqrt((zz - 2.0 * climb * zy + climb * climb * yy).max(0.0) + hit.variance_z),
        ],
    })
}

/// The residual in each slot that has a hit, for a particle of `mass` (GeV/c²).
pub fn unbiased_residuals(
    view: FitView,
    hits: HitList,
    start: FitStart,
    mass: f32,
) -> [Option<Residual>; MAX_HITS] {
    let (setup, seed) = (view.setup, fit_seed_of(view, hits, start, mass));
    let hit = |index: u32| hit_of(view, hits, index);
    let layer = |index: u32| view.layers[layer_in_slot(view, hits, index) as usize];
    // Takes a pass through a layer, and gives its state just outside that, without the layer's cluster.
    let step = |pass: &mut FitPass, index: u32, travel: f32| {
        let (layer, hit, before) = (layer(index), hit(index), *pass);
        *pass = step_pass(view, layer, index, travel, before, hit);
        let blind = Hit { variance_rphi: IGNORED, variance_z: IGNORED, ..hit };
        let state = step_pass(view, layer, index, travel, before, blind).state;
        if travel > 0.0 {
            cross_slant(state, before.effects, slant_in(layer, state.path), travel)
        } else {
            state
        }
    };

    let (mut from_outside, mut from_inside) = ([None; MAX_HITS], [None; MAX_HITS]);
    let mut inward = start_inward(setup, seed);
    for index in (0..seed.outer.index).rev() {
        from_outside[index as usize] = Some(step(&mut inward, index, -1.0));
    }
    let mut outward = start_outward(setup, seed, reach_beam(setup, seed.leans_on_beam, inward));
    for index in seed.inner.index + 1..=seed.outer.index {
        from_inside[index as usize] = Some(step(&mut outward, index, 1.0));
    }

    let length = hits.layers.count_ones();
    core::array::from_fn(|index| {
        (cluster_on(hits, index as u32) != NONE).then_some(())?;
        let mut residual = residual_of(
            hit(index as u32),
            is_disc(layer(index as u32)),
            view.has_alpha,
            from_outside[index],
            from_inside[index],
        )?;
        if length < 4 && has_field(setup) {
            (residual.value[0], residual.error[0]) = (f32::NAN, f32::NAN);
        }
        Some(residual)
    })
}
