//! The report and the figures of a result that has not been stored.

use super::page::{PAGE, Page};
use crate::base::destination::Destination;
use crate::base::error::Result;
use crate::base::inputs::Inputs;
use crate::evaluate::Study;
use crate::{Clusters, Reconstruction};
use std::ops::RangeInclusive;
use std::path::Path;

/// The page of plots, with an event display, that `itstrack report` writes.
pub struct Report(pub(super) Page, pub(super) Inputs);

impl Reconstruction {
    /// Its report, given the `clusters` that it was made of. If they were read from a file with truth, that is used.
    ///
    /// The display shows the readout frames in `rofs`; without any, the busiest and a few typical ones.
    pub fn report(&self, clusters: &Clusters, rofs: &[RangeInclusive<i64>]) -> Result<Report> {
        Report::of(&Study::of(self, clusters)?, clusters, rofs)
    }

    /// What `itstrack evaluate --json` prints, given the `clusters` that it was made of.
    pub fn quality_json(&self, clusters: &Clusters) -> Result<String> {
        Ok(serde_json::Value::from(Study::of(self, clusters)?.figures()).to_string())
    }
}

impl Report {
    pub(super) fn of(study: &Study, clusters: &Clusters, rofs: &[RangeInclusive<i64>]) -> Result<Report> {
        Ok(Report(super::quality(study, rofs)?, clusters.origin.inputs.clone()))
    }

    /// The whole page, which needs no other file and no network.
    pub fn html(&self) -> String {
        self.0.html()
    }

    /// Stores it, whole or not at all. An earlier page is replaced, and any other file only with `overwrite`.
    pub fn write(&self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        Destination::new(path.as_ref(), PAGE, overwrite, self.1.clone())?.write(self.0.html())
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Report").field("title", &self.0.title).finish_non_exhaustive()
    }
}
