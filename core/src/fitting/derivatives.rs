//! A fitted track as a linear model: how its offsets from its clusters depend on its parameters and on its
//! scattering. An alignment is fitted to these. Like the residuals, this runs on the host alone.

use crate::data::{Cluster, HitList, MAX_HITS, NONE};
use crate::fitting::{FitStart, FitView, fit_seed_of, hit_of, pass_to_beam, variances_of};
use crate::math::{abs, sqrt};
use crate::propagation::{
    MaterialEffects, Path, State, Turn, Vector, advance, arm_at_radius, cross_material, dot_row, offset_of,
    p_row, turn_to_point, turn_to_radius, y_row, z_row,
};
use bytemuck::Zeroable;

/// y, z, azimuth, tan λ and curvature at the beam line.
pub const TRACK_PARAMETERS: usize = 5;

/// Those, and for the beam pipe and each layer two angles of scattering and the loss of energy.
const UNKNOWNS: usize = TRACK_PARAMETERS + 3 * (MAX_HITS + 1);

/// A track beside one of its clusters, or its vertex. Of each pair, the first is across the track, to its left, and
/// the second along z.
#[derive(Clone, Copy, Debug)]
pub struct PointOnTrack {
    /// The track, relative to the beam line. It is not scattered, so it owes nothing to the residuals.
    pub path: Path,
    /// The point less the track (cm).
    pub offset: [f32; 2],
    /// The point's own variances (cm²).
    pub variance: [f32; 2],
    /// How the track moves here by each parameter, and then by one standard deviation of each effect of material.
    pub derivatives: [[f64; UNKNOWNS]; 2],
}

/// A path, and how it changes by each unknown so far.
struct Reference {
    path: Path,
    effects: MaterialEffects,
    changes: heapless::Vec<Vector, UNKNOWNS>,
}

impl Reference {
    fn advance(&mut self, turn: Turn) {
        let (y, z, p) = (y_row(turn), z_row(self.path, turn), p_row(self.path, turn));
        for change in &mut self.changes {
            *change =
                Vector { y: dot_row(y, *change), z: dot_row(z, *change), p: dot_row(p, *change), ..*change };
        }
        self.path = advance(self.path, turn);
    }

    /// Goes to `radius`, and tells whether it gets there.
    fn reach(&mut self, radius: f32) -> bool {
        let is_reached = abs(arm_at_radius(self.path, radius)) < radius;
        if is_reached {
            self.advance(turn_to_radius(self.path, radius));
        }
        is_reached
    }

    fn cross(&mut self, thickness: f32) {
        let exact = State { path: self.path, ..State::zeroed() };
        let State { path, covariance } = cross_material(exact, self.effects, thickness, 1.0);
        let none = Vector::zeroed();
        self.path = path;
        self.changes.extend([
            Vector { p: sqrt(covariance.pp), ..none },
            Vector { t: sqrt(covariance.tt), ..none },
            Vector { k: sqrt(covariance.kk), ..none },
        ]);
    }

    /// Goes to beside a point, whose `variance` may depend on the direction there.
    fn pass(&mut self, [x, y, z]: [f32; 3], variance: impl Fn(Path) -> [f32; 2]) -> PointOnTrack {
        self.advance(turn_to_point(self.path, x, y));
        let (path, mut derivatives) = (self.path, [[0.0; UNKNOWNS]; 2]);
        for (nth, change) in self.changes.iter().enumerate() {
            (derivatives[0][nth], derivatives[1][nth]) = (change.y.into(), change.z.into());
        }
        let offset = offset_of(path, x, y, z);
        PointOnTrack { path, offset: [offset.across, offset.z], variance: variance(path), derivatives }
    }
}

/// Fits a particle of `mass` (GeV/c²), and hands `take` its points from the inside out: first its `vertex`, if
/// that is given, relative to the beam line and with a variance (cm²). Gives its curvature (1/cm).
pub fn linearised(
    view: FitView,
    hits: HitList,
    start: FitStart,
    mass: f32,
    vertex: Option<([f32; 3], f32)>,
    mut take: impl FnMut(PointOnTrack),
) -> f32 {
    let seed = fit_seed_of(view, hits, start, mass);
    let fit = pass_to_beam(view, hits, seed);
    let none = Vector::zeroed();
    let parameters = [
        Vector { y: 1.0, ..none },
        Vector { z: 1.0, ..none },
        Vector { p: 1.0, ..none },
        Vector { t: 1.0, ..none },
        Vector { k: 1.0, ..none },
    ];
    let mut track =
        Reference { path: fit.state.path, effects: fit.effects, changes: parameters.into_iter().collect() };
    if let Some((position, variance)) = vertex {
        take(track.pass(position, |_| [variance; 2]));
    }
    let from_beam = seed.from_beam != 0 || vertex.is_some();
    if from_beam && track.reach(view.setup.pipe_radius) {
        track.cross(view.setup.pipe_thickness);
    }
    for index in if from_beam { 0 } else { seed.inner.index }..=seed.outer.index {
        let (layer, hit) = (view.layers[index as usize], hit_of(view, hits, index));
        let Cluster { x, y, z, tag } = hit.cluster;
        if tag != NONE {
            take(track.pass([x, y, z], |path| {
                let variances = variances_of(view.has_alpha, hit, path);
                [variances.across, variances.z]
            }));
        }
        if tag != NONE || track.reach(layer.radius) {
            track.cross(layer.thickness);
        }
    }
    fit.state.path.curvature
}
