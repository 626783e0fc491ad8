//! Fitting a result's tracks again as another kind of particle, with no new search.

mod stored;

use crate::backend::frame::TimeFrame;
use crate::backend::{Array, Backend, Output};
use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::result::Reconstruction;
use crate::settings::Settings;
use crate::tracker::Tracker;
use itstrack_core::data::{Frame, HitList, NONE, Summary, Track, Trail, Vertex};
use itstrack_core::fitting::{
    FitStart, fit_hits, fit_start_of, track_of, track_with_trail, with_rows, with_track,
};
use itstrack_core::plan::Plan;
use rayon::prelude::*;
use std::path::Path;
use std::time::Instant;

/// No track has this transverse momentum (GeV/c).
const UNREACHED_PT: f64 = 1000.0;

/// What a search has left, in the numbering of a time frame. Of the tracks' parameters only the first variance matters.
struct Found {
    beam: [f32; 2],
    tracks: Vec<Track>,
    /// One for each track, or none.
    trails: Vec<Trail>,
    vertices: Vec<Vertex>,
    warnings: Vec<String>,
}

impl Reconstruction {
    /// The same tracks in the same order, each fitted as a particle of this `mass` (GeV/c²) and size of `charge`.
    /// `clusters` are those that it was made of. The vertices stay as they are. It has no V0s, since those of
    /// this result hold for it too.
    ///
    /// ```
    /// use itstrack::{Backend, Detector, Settings, Simulation, Species, Tracker};
    /// # let mut simulation = Simulation::default();
    /// # simulation.rofs = Some(4);
    /// # let simulated = simulation.run(&Detector::default())?;
    /// # let clusters = simulated.clusters();
    ///
    /// let mut tracker = Tracker::new(Settings::default(), Backend::Cpu)?;
    /// let frame = tracker.load(clusters)?;
    /// let pions = tracker.reconstruct(&frame)?;
    /// let protons = pions.refit(clusters, Species::Proton.mass(), 1)?;
    /// assert_eq!(protons.tracks().len(), pions.tracks().len());
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn refit(&self, clusters: &Clusters, mass: f64, charge: u32) -> Result<Reconstruction> {
        let refitted = refit(clusters, &self.settings, mass, charge, |frame| {
            let (ours, theirs) = (&self.info, &frame.info);
            if ours.layer_counts != theirs.layer_counts || ours.rof_numbers != theirs.rof_numbers {
                return Err(Error::Input("these are not the clusters that the result was made of".into()));
            }
            Ok(Found {
                beam: self.beam(),
                tracks: self.output.tracks.to_vec(),
                trails: self.output.trails.to_vec(),
                vertices: self.output.vertices.to_vec(),
                warnings: Vec::new(),
            })
        })?;
        Ok(Reconstruction { setup: self.setup, ..refitted })
    }

    /// [`Reconstruction::refit`] of the result that is stored in `folder`.
    pub fn refit_stored(
        folder: impl AsRef<Path>,
        clusters: &Clusters,
        mass: f64,
        charge: u32,
    ) -> Result<Reconstruction> {
        let stored = stored::Stored::open(folder.as_ref())?;
        refit(clusters, &stored.settings, mass, charge, |frame| stored.read(frame))
    }
}

fn refit(
    clusters: &Clusters,
    settings: &Settings,
    fit_mass: f64,
    fit_charge: u32,
    find: impl FnOnce(&TimeFrame) -> Result<Found>,
) -> Result<Reconstruction> {
    // A result keeps too little of the clusters that it made of pixels, so a run that seeks no track makes them again.
    let idle = Settings {
        fit_mass,
        fit_charge,
        hits: false,
        v0: false,
        min_pt: Some(UNREACHED_PT),
        max_memory: None,
        ..settings.clone()
    };
    let mut tracker = Tracker::new(Settings { threads: rayon::current_num_threads(), ..idle }, Backend::Cpu)?;
    let mut frame = tracker.load(clusters)?;
    let made = if frame.conditions.has_pixels { tracker.reconstruct_quietly(&frame)?.clusters } else { None };
    if let Some(table) = made.clone() {
        frame = frame.with_clusters(table);
    }
    let Found { beam, mut tracks, trails, vertices, warnings } = find(&frame)?;
    let (_, before) = settings.plan(&frame.info.detector, frame.conditions)?;
    let (settings, plan) = Settings { fit_mass, fit_charge, v0: false, ..settings.clone() }
        .plan(&frame.info.detector, frame.conditions)?;
    let (columns, start) = (frame.view(), Instant::now());
    tracks.par_iter_mut().enumerate().for_each(|(place, track)| {
        let trail = trails.get(place);
        let fit = |plan: &Plan, start| fit_again(plan, columns, beam, track, trail, start);
        let start = start_of(&before, track, |start| fit(&before, start));
        *track = fit(&plan, FitStart { charge: fit_charge as f32, ..start });
    });
    let mut summary = Summary { beam, ..Summary::default() };
    tracks.iter().for_each(|track| summary.passes[track.pass as usize].tracks += 1);
    Ok(Reconstruction {
        output: Output {
            tracks: Array::new(tracks),
            trails: Array::new(trails),
            vertices: Array::new(vertices),
            summary,
            clusters: made,
            ..Output::default()
        },
        kernels: None,
        artefacts: None,
        truth: None,
        info: frame.info.clone(),
        settings,
        setup: plan.setup,
        device: tracker.device().clone(),
        elapsed: start.elapsed(),
        spares: Default::default(),
        warnings,
    })
}

/// `track` as the fit under `plan` makes it, of its trail if it has one.
fn fit_again(
    plan: &Plan,
    frame: Frame,
    beam: [f32; 2],
    track: &Track,
    trail: Option<&Trail>,
    start: FitStart,
) -> Track {
    let Some(trail) = trail else {
        let fitted = with_track(plan, frame, beam, track, |view, hits, _| {
            track_of(view, hits, 0, track.pass, fit_hits(view, hits, start, plan.setup.fit_mass))
        });
        let Track { rof, hits, vertex, spans_rofs, .. } = *track;
        return Track { rof, hits, vertex, spans_rofs, ..fitted };
    };
    with_rows(plan, frame, beam, trail.clusters, |view, clusters| {
        let place = |row| trail.as_slice().iter().position(|&held| held == row).map_or(NONE, |at| at as u32);
        let hits = HitList { clusters: track.hits.clusters.map(place), ..track.hits };
        track_with_trail(view, *track, hits, Trail { clusters, ..*trail }, start)
    })
}

/// What the fit under `plan` assumed of `track`. A result does not say which seeding of a pass has found a track,
/// and they may differ in whether it is a primary. The right one gives the track's error at the beam line back.
fn start_of(plan: &Plan, track: &Track, fit: impl Fn(FitStart) -> Track) -> FitStart {
    let seedings = &plan.passes[track.pass as usize].seedings;
    let mut starts: Vec<_> = seedings.iter().map(|&seeding| fit_start_of(plan.setup, seeding)).collect();
    // With a field, the momentum is measured rather than assumed.
    starts.dedup_by(|a, b| a == b || (plan.setup.bz != 0.0 && a.is_primary == b.is_primary));
    let misfit = |start: &FitStart| (fit(*start).inner.covariance[0] - track.inner.covariance[0]).abs();
    starts.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).expect("a pass has a seeding")
}
