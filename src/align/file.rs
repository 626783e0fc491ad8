//! An alignment as the table that `--alignment` reads.

use super::AlignedDetector;
use crate::base::destination::{Destination, Kind};
use crate::base::error::{Error, Result};
use crate::base::inputs::{Inputs, refusal};
use crate::geometry::alignment::Alignment;
use crate::geometry::chips::BODIES;
use crate::input::alignment::MOVEMENT;
use crate::input::calibration::{CENTRE, ROTATION};
use crate::table::{Value, encoded_for};
use arrow_array::{ArrayRef, RecordBatch};
use std::path::{Path, PathBuf};

impl Alignment {
    /// The chips' real places, in the columns of a table of chips. For a detector with no such table, the movement of
    /// each layer and module.
    pub fn table(&self) -> RecordBatch {
        fn column<T, V: Value>(rows: &[T], value: impl Fn(&T) -> V) -> ArrayRef {
            V::array(rows.iter().map(value).collect())
        }
        let parts = self.sensors().parts();
        let mut columns = vec![
            ("chip_id", column(&parts, |&(_, chip)| chip.map_or(-1, i64::from))),
            ("layer", column(&parts, |&(layer, _)| layer)),
        ];
        if let Some(chips) = self.chips().map(|chips| chips.all()) {
            let known =
                (0..).zip(BODIES).filter(|&(nth, _)| chips.iter().all(|chip| chip.bodies[nth].is_some()));
            columns
                .extend(known.map(|(nth, name)| (name, column(chips, |chip| chip.bodies[nth].unwrap_or(0)))));
            columns
                .extend((0..).zip(CENTRE).map(|(nth, name)| (name, column(chips, |chip| chip.centre[nth]))));
            let element = |nth: usize| column(chips, |chip| chip.rotation.as_flattened()[nth]);
            columns.extend((0..).zip(ROTATION).map(|(nth, name)| (name, element(nth))));
        } else {
            let element = |nth: usize| {
                column(self.movements(), |each| [each.pivot, each.shift, each.turn].as_flattened()[nth])
            };
            columns.extend(
                (0..).zip(CENTRE.into_iter().chain(MOVEMENT)).map(|(nth, name)| (name, element(nth))),
            );
        }
        RecordBatch::try_from_iter(columns).expect("each column has a value for each sensor")
    }
}

/// Where an alignment may be written without loss.
pub struct AlignmentFile(Destination, PathBuf);

impl AlignmentFile {
    pub fn new(path: &Path, overwrite: bool, inputs: Inputs) -> Result<AlignmentFile> {
        let destination = Destination::new(path, Kind { plural: "alignments", mark: "" }, true, inputs)?;
        // Results may rest on an earlier alignment, so it is not replaced unasked, as a page is.
        if path.exists() && !overwrite {
            return Err(refusal(path, "exists already; pass --overwrite to replace it"));
        }
        Ok(AlignmentFile(destination, path.into()))
    }

    pub fn write(&self, alignment: &Alignment) -> Result<()> {
        self.0.write(encoded_for(&self.1, &alignment.table()).map_err(Error::io(&self.1))?)
    }
}

impl AlignedDetector {
    /// Stores its [`Alignment::table`], whole or not at all: as Parquet if the name ends in `.parquet`, and else as
    /// CSV, which is compressed if it ends in `.gz`. An existing file is replaced only with `overwrite`.
    pub fn write(&self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        AlignmentFile::new(path.as_ref(), overwrite, self.files.clone())?.write(&self.alignment)
    }
}
