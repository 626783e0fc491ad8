//! A stored result's quality, against the truth if its input has any. `docs/quality.md` defines each figure.

pub mod columns;
pub mod compare;
pub mod corrections;
pub mod counts;
pub mod fates;
mod labels;
pub mod load;
pub mod losses;
mod own_clusters;
pub mod pulls;
pub mod statistics;
pub mod tracks;
pub mod trends;
pub mod truth;
pub mod v0s;
pub mod vertices;
pub mod wording;

pub use statistics::Sample;

use crate::base::error::{Error, Result};
use crate::input::set::{find_table, require_table};
use crate::output::run;
use crate::table::Table;
use crate::{Clusters, ReadOptions, Reconstruction};
use arrow_array::RecordBatch;
use fates::Fate;
use load::{Input, Track};
use own_clusters::OwnClusters;
use serde_json::{Map, Value};
use statistics::Estimate;
use std::path::{Path, PathBuf};
use truth::Truth;
use vertices::Point;

/// Figures by name, in the order in which they are shown. One that nothing enters is null.
pub type Figures = Map<String, Value>;

/// What is added to a measured figure's name to give that of its uncertainty.
pub const UNCERTAINTY: &str = "_uncertainty";

/// Why a result that was made from pixels may have no truth, though they have.
pub const NEEDS_ARTEFACTS: &str = "the truth of pixels reaches their clusters only through pixel_clusters.parquet, which `reco --artefacts` writes and `refit` does not";

fn figures<const N: usize>(entries: [(&str, Value); N]) -> Figures {
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Some exact figures, and then measured ones with their uncertainties.
fn measured<const N: usize>(mut all: Figures, entries: [(&str, Option<Estimate>); N]) -> Figures {
    for (name, estimate) in entries {
        all.insert(name.to_owned(), estimate.map(|estimate| estimate.value).into());
        all.insert(format!("{name}{UNCERTAINTY}"), estimate.map(Estimate::uncertainty).into());
    }
    all
}

/// An input and its result, read and checked against each other.
pub struct Study {
    /// As the user named them.
    pub paths: [PathBuf; 2],
    /// The clusters that the tracks name: the input's, or those that the result made of its pixels.
    pub input: Input,
    /// `run.json`; null for another program's result.
    pub record: Value,
    /// The true field if the input states it, and else the one that was used.
    pub bz: Option<f64>,
    pub tracks: Vec<Track>,
    pub vertices: Option<Vec<Point>>,
    /// If the result has a table of them.
    pub v0s: Option<Vec<v0s::V0>>,
    pub truth: Option<Truth>,
    /// Whether only that table is missing for the pixels' truth to be used.
    pub lacks_pixel_clusters: bool,
    /// What became of each particle that is expected to be found. Empty without truth.
    pub fates: Vec<Fate>,
    /// By layer, if there are artefacts.
    pub residuals: Option<Vec<counts::Residuals>>,
}

impl Study {
    /// Unless `options` name a detector, it is the one that the result was made with.
    pub fn read(input_path: &Path, result: &Path, mut options: ReadOptions) -> Result<Study> {
        let record = run::read(result)?.unwrap_or_default();
        if options.detector.is_none() {
            let fault = |problem| Error::Input(format!("{}: {problem}", result.join("run.json").display()));
            options.detector = run::detector(&record).transpose().map_err(fault)?;
        }
        let own = OwnClusters::locate(input_path, result, &record)?;
        let clusters =
            own.as_ref().map_or_else(|| Clusters::read(input_path, &options), |own| own.read(&options))?;
        let tracks = columns::open(&require_table(result, "tracks")?)?;
        let vertices = find_table(result, "vertices").map(|path| columns::open(&path)).transpose()?;
        let has_v0s = record["settings"]["v0"] == true;
        let v0s = has_v0s.then(|| columns::open(&require_table(result, "v0s")?)).transpose()?;
        Study::new(
            [input_path.to_owned(), result.to_owned()],
            &*clusters.placed(None)?,
            own,
            record,
            &tracks,
            vertices.as_ref(),
        )?
        .with_v0s(v0s)
    }

    /// The same for a result that is in memory. Only clusters that were read from a file can have truth.
    pub fn of(result: &Reconstruction, clusters: &Clusters) -> Result<Study> {
        let clusters = &*clusters.placed(result.output.clusters.as_deref())?;
        Study::of_tables(
            clusters,
            run::record(result, &[]),
            [&result.track_table(), &result.vertex_table()],
            result.v0_table().as_ref(),
        )
    }

    /// The same, from its `run.json`, its tracks, its vertices and any V0s.
    pub fn of_tables(
        clusters: &Clusters,
        record: Value,
        [tracks, vertices]: [&RecordBatch; 2],
        v0s: Option<&RecordBatch>,
    ) -> Result<Study> {
        let (tracks, vertices) =
            (columns::in_memory("tracks", tracks)?, columns::in_memory("vertices", vertices)?);
        let paths = [clusters.origin.file.clone().unwrap_or("a table".into()), "in memory".into()];
        Study::new(paths, clusters, None, record, &tracks, Some(&vertices))?
            .with_v0s(v0s.map(|v0s| columns::in_memory("v0s", v0s)).transpose()?)
    }

    fn with_v0s(self, table: Option<Table>) -> Result<Study> {
        Ok(Study { v0s: table.map(|table| v0s::read(&table, self.tracks.len())).transpose()?, ..self })
    }

    fn new(
        paths: [PathBuf; 2],
        clusters: &Clusters,
        own: Option<OwnClusters>,
        record: Value,
        tracks: &Table,
        vertices: Option<&Table>,
    ) -> Result<Study> {
        let input = Input::new(clusters);
        let read_truth = || match &own {
            Some(own) => own.truth(&input),
            None => clusters.origin.file.as_ref().map_or(Ok(None), |file| Truth::read(file, &input)),
        };
        let (truth, tracks) = rayon::join(read_truth, || load::read_tracks(tracks, &input));
        let mut study = Study {
            paths,
            bz: clusters.conditions.bz.or(record["settings"]["bz"].as_f64()),
            tracks: tracks?,
            vertices: vertices.map(|table| Point::read_all(table, "contributors")).transpose()?,
            v0s: None,
            truth: truth?,
            lacks_pixel_clusters: own.is_some_and(|own| own.lacks_members()),
            input,
            record,
            fates: Vec::new(),
            residuals: None,
        };
        study.fates = fates::of_particles(&study)?;
        study.residuals = counts::read_residuals(&study)?;
        Ok(study)
    }

    pub fn long_length(&self) -> usize {
        self.input.detector.long_length()
    }

    /// The most layers that a row of the tracks has clusters on.
    pub fn longest(&self) -> usize {
        self.layer_count().min(itstrack_core::data::MAX_HITS)
    }

    pub fn layer_count(&self) -> usize {
        self.input.detector.layer_count()
    }

    /// The path of one of the result's artefacts, if it has that.
    pub fn artefact(&self, stem: &str) -> Option<PathBuf> {
        run::artefact(&self.record, stem).map(|name| self.paths[1].join(name))
    }

    pub fn figures(&self) -> Figures {
        let mut all = Figures::new();
        if let Some(truth) = &self.truth {
            let labelled = tracks::label(truth, &self.tracks);
            all.extend(tracks::score(self, truth, &labelled));
            all.extend(pulls::score(&pulls::errors(&labelled, self.bz)));
            all.extend(trends::all(self, truth).iter().map(|trend| (trend.name.to_owned(), trend.table())));
            if let Some((collisions, found)) = truth.collisions.as_ref().zip(self.vertices.as_ref()) {
                all.extend(vertices::score(collisions, found));
            }
            all.extend(losses::summary(self));
        }
        all.extend(counts::score(self));
        all.extend(self.v0s.iter().flat_map(|found| v0s::score(self, found)));
        all
    }
}
