//! Fitting on the host, from a frame's own columns.

use crate::data::{
    Cluster, Errors, Frame, HitList, NONE, SensorPoint, Track, Trail, centred_cluster, tag_of,
};
use crate::fitting::{FitStart, FitView, fit_start_of, fit_trail, refitted_track};
use crate::plan::Plan;
use bytemuck::Zeroable;

impl<'a> FitView<'a> {
    /// The view of `clusters`, which are relative to `beam` and whose positions in the frame's columns are `rows`.
    pub fn new(
        plan: &'a Plan,
        frame: Frame<'a>,
        beam: [f32; 2],
        clusters: &'a [Cluster],
        rows: &'a [u32],
    ) -> Self {
        let (Frame { alpha, errors, .. }, [beam_x, beam_y]) = (frame, beam);
        let [has_alpha, has_errors] = [alpha.len(), errors.len()].map(|len| u32::from(len > 0));
        let (setup, layers) = (plan.setup, &plan.layers);
        let field = bytemuck::cast_slice(frame.field);
        FitView { setup, beam_x, beam_y, layers, field, clusters, rows, alpha, has_alpha, errors, has_errors }
    }
}

/// `track`, whose clusters in the view are `hits`, with the parameters that its trail gives.
#[inline]
pub fn track_with_trail(view: FitView, track: Track, hits: HitList, trail: Trail, start: FitStart) -> Track {
    let fitted = fit_trail(view, hits, &[trail], 0, start, view.setup.fit_mass);
    refitted_track(view, track, hits, trail.count, fitted)
}

/// Calls `fit` with what it takes to fit a finished track again: a view of its clusters alone, its hits there,
/// and the start of the first seeding of its pass that could have found it.
pub fn with_track<R>(
    plan: &Plan,
    frame: Frame,
    beam: [f32; 2],
    track: &Track,
    fit: impl FnOnce(FitView, HitList, FitStart) -> R,
) -> R {
    let seedings = &plan.passes[track.pass as usize].seedings;
    let seeding = seedings.iter().find(|seeding| seeding.layers & !track.hits.layers == 0);
    let start = fit_start_of(plan.setup, *seeding.unwrap_or(&seedings[0]));
    with_rows(plan, frame, beam, track.hits.clusters, |view, clusters| {
        fit(view, HitList { clusters, ..track.hits }, start)
    })
}

/// Calls `fit` with a view of the clusters at these positions in the frame's columns, and with their places there.
pub fn with_rows<const N: usize, R>(
    plan: &Plan,
    frame: Frame,
    beam: [f32; 2],
    rows: [u32; N],
    fit: impl FnOnce(FitView, [u32; N]) -> R,
) -> R {
    let points = rows.map(|row| if row == NONE { SensorPoint::zeroed() } else { frame.point(row as usize) });
    let clusters: [Cluster; N] = core::array::from_fn(|place| {
        let (point, layer) = (points[place], frame.layer.get(rows[place] as usize).copied().unwrap_or(0));
        centred_cluster(point.x, point.y, point.z, beam[0], beam[1], tag_of(0, layer.into()))
    });
    let alpha = points.map(|point| point.alpha);
    let errors = rows.map(|row| frame.errors.get(row as usize).copied().unwrap_or(Errors::zeroed()));
    let places = core::array::from_fn(|place| if rows[place] == NONE { NONE } else { place as u32 });
    let view =
        FitView { alpha: &alpha, errors: &errors, ..FitView::new(plan, frame, beam, &clusters, &places) };
    fit(view, places)
}
