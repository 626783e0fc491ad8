//! Reading the clusters that a user brings.

pub(crate) mod alignment;
pub(crate) mod calibration;
pub(crate) mod centres;
mod columns;
mod dictionary;
mod draft;
mod duplicates;
mod layers;
mod memory;
mod names;
pub(crate) mod provenance;
pub(crate) mod readout;
mod rofs;
pub(crate) mod set;
pub(crate) mod vertices;

pub use columns::read_columns;
pub(crate) use draft::draft_detector;

use crate::base::error::{Error, Result};
use crate::clusters::{Clusters, Columns};
use crate::geometry::detector::Detector;
use crate::geometry::units::Units;
use crate::table::{Filter, Selection, Table, Values, row_and_entry};
use names::{Mapping, Role};
use set::Set;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// What cannot be told from a cluster file itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The detector. Unset, it is the one that the folder's `set.json` names, or else ITS2.
    pub detector: Option<Detector>,
    /// A map of the field, in place of the detector's own. See [`Detector::with_field`].
    pub field: Option<PathBuf>,
    /// Pairs of our name for a column and the file's. An empty name says that the file has none.
    pub columns: Vec<(String, String)>,
    /// The unit of the positions and errors whose names give none. Unset, it is mm for TrackML and ACTS, or else cm.
    pub units: Option<Units>,
    /// Pairs of a column and a value that a row must have. Several values for one column are alternatives.
    pub only_where: Vec<(String, String)>,
    /// The number that the file gives the innermost layer.
    pub first_layer: u8,
    /// A table of vertices to seed tracks from, in place of those that the vertexer would find.
    pub vertices: Option<PathBuf>,
    /// A table of the chips' places. Unset, it is `chips` in the input's folder; `none` leaves that out.
    pub chips: Option<PathBuf>,
    /// A table of the chips that give nothing. Unset, it is `dead_chips` in the folder; `none` leaves that out.
    pub dead_chips: Option<PathBuf>,
    /// A table of the pixels to mask. Unset, it is `hot_pixels` in the folder; `none` leaves that out.
    pub hot_pixels: Option<PathBuf>,
    /// A table of the shapes that compact clusters name. Unset, it is `cluster_dictionary` in the folder.
    pub dictionary: Option<PathBuf>,
    /// A table of the bytes of the compact clusters' patterns. Unset, it is `cluster_patterns` in the folder.
    pub patterns: Option<PathBuf>,
    /// A table of where the sensors really are, such as `itstrack align` writes. Each cluster is moved there.
    pub alignment: Option<PathBuf>,
    /// Whether to fill [`Columns::chip`] even with no alignment, as [`Tracker::align`](crate::Tracker::align) needs it.
    pub keep_chips: bool,
}

impl ReadOptions {
    /// The detector that they name, or else the one of `set`, in the field of any map that they name.
    pub(crate) fn detector_for(&self, set: Option<&Set>) -> Result<Detector> {
        let unnamed = || set.map_or_else(|| Ok(Detector::default()), Set::detector);
        let detector = self.detector.clone().map_or_else(unnamed, Ok)?;
        self.field.iter().try_fold(detector, |detector, map| detector.with_field(map))
    }

    fn needs_chips(&self) -> bool {
        self.keep_chips || self.alignment.as_deref().is_some_and(calibration::is_file)
    }
}

impl Clusters {
    /// Reads a cluster file, a folder with `clusters.parquet` and perhaps `set.json`, a folder of Parquet parts,
    /// or, for `-`, standard input.
    ///
    /// A table with `chip`, `row` and `col` and no position is pixels or, with `pattern_id`, compact clusters. A
    /// folder may hold `pixels.parquet` in place of clusters.
    ///
    /// The format is recognised from the content: Parquet, Arrow IPC, CSV or TSV, compressed or not.
    pub fn read(input: impl AsRef<Path>, options: &ReadOptions) -> Result<Clusters> {
        let set = Set::locate(input.as_ref())?;
        let detector = options.detector_for(Some(&set))?;
        let table = open(&set.clusters, options)?;
        let (clusters, readout) = Clusters::unless_readout(&table, Some(&set), options, &detector)?;
        let mut clusters = set.describe(clusters)?;
        let of_vertices = options.vertices.as_deref().map(vertices::open).transpose()?;
        clusters.origin.inputs = clusters.origin.inputs.and(&options.vertices).and(&options.field);
        let checksum = of_vertices.as_ref().map(|table| table.checksum.as_str());
        clusters.origin.made_from = provenance::made_from(&table.checksum, checksum, &set, options);
        let clusters = clusters.calibrated(Some(&set), options)?.decoded(readout, Some(&set), options)?;
        of_vertices.iter().try_fold(clusters, Clusters::seeded_from)
    }

    /// The clusters of a table; or none and the table, if it holds a readout, which needs the chips to be read.
    fn unless_readout<'a>(
        table: &'a Table,
        set: Option<&Set>,
        options: &ReadOptions,
        detector: &Detector,
    ) -> Result<(Clusters, Option<&'a Table>)> {
        if readout::is_readout(table, set, options)? {
            return Ok((Clusters::new(detector, Columns::default())?, Some(table)));
        }
        Ok((Clusters::of_table(table, options, detector)?, None))
    }

    fn seeded_from(mut self, table: &Table) -> Result<Clusters> {
        let (given, notices) = vertices::read(table, self.origin.units.unwrap_or(Units::Cm), &self.detector)?;
        self.vertices = given;
        self.conditions.has_vertices = true;
        self.origin.warnings.extend(notices);
        Ok(self)
    }

    fn of_table(table: &Table, options: &ReadOptions, detector: &Detector) -> Result<Clusters> {
        let mut read = Rows::read(table, options, Some(detector))?;
        let foreign = layers::keep_barrel(&mut read, detector);
        if foreign > 0 {
            let (name, part) =
                (detector.name(), if detector.disc_count() == 0 { "the barrel of " } else { "" });
            read.notices.push(format!("skipped {foreign} rows of volumes that are not in {part}{name}"));
        }

        let (numbers, lengths) = (read.numbers.take(), std::mem::take(&mut read.list_lengths));
        let place = |row: usize| place(table, &numbers, &lengths, row);
        let [x, y, z, alpha, sigma_rphi, sigma_z] =
            [Role::X, Role::Y, Role::Z, Role::Alpha, Role::SigmaRphi, Role::SigmaZ]
                .map(|role| read.real(role));
        let chip = layers::chips(&mut read, options, detector)
            .map_err(|(row, problem)| Error::Input(format!("{}: {problem}", place(row))))?;
        let layer = layers::assign(&mut read, [&x, &y, &z], detector, options.first_layer)
            .map_err(|(row, problem)| Error::Input(format!("{}: {problem}", place(row))))?;
        let rof = read.whole(Role::Rof).unwrap_or_default();
        let [time_from, time_to] =
            [Role::TimeFrom, Role::TimeTo].map(|role| read.whole(role).unwrap_or_default());
        let has_rofs = !rof.is_empty() && time_from.is_empty();
        let size = read.real(Role::Size);
        let columns =
            Columns { rof, time_from, time_to, layer, x, y, z, alpha, sigma_rphi, sigma_z, chip, size };
        let mut clusters = Clusters::checked(detector, columns, &place)?;
        for (name, role) in [("orbit", Role::Orbit), ("bc", Role::BunchCrossing)] {
            clusters.stamps.extend(read.whole(role).map(|values| (name, values)));
        }
        let orbits = clusters.stamps.iter().find(|(name, _)| *name == "orbit").map(|(_, values)| &values[..]);
        read.notices.extend(
            has_rofs.then(|| rofs::reuse(&clusters.columns.rof, &clusters.columns.layer, orbits)).flatten(),
        );
        clusters.rows = numbers;
        clusters.origin.units = Some(read.units);
        clusters.origin.skipped_rows = read.skipped + foreign;
        clusters
            .origin
            .warnings
            .extend(read.notices.iter().map(|notice| format!("{}: {notice}", table.name)));
        Ok(clusters)
    }
}

fn open(path: &Path, options: &ReadOptions) -> Result<Table> {
    Table::open(path, &|name| names::is_known(name, &options.columns))
}

/// Where the `row`th of the rows that were kept is, as a message gives it.
fn place(table: &Table, numbers: &Option<Vec<u32>>, list_lengths: &[u32], row: usize) -> String {
    let (row, entry) =
        row_and_entry(list_lengths, numbers.as_ref().map_or(row, |numbers| numbers[row] as usize));
    table.place(row) + &entry
}

/// The columns that were read, by their meaning.
struct Rows {
    values: HashMap<Role, Values>,
    /// Each one's data row in the file, once some have been left out.
    numbers: Option<Vec<u32>>,
    /// If the data rows are the entries of lists, their number in each row of the table.
    list_lengths: Vec<u32>,
    /// How many `--where` has left out, or were duplicates.
    skipped: usize,
    /// The unit of lengths whose names give none.
    units: Units,
    /// What the user should know of the reading.
    notices: Vec<String>,
}

impl Rows {
    fn read(table: &Table, options: &ReadOptions, detector: Option<&Detector>) -> Result<Rows> {
        let mapping = Mapping::new(table, options, detector)?;
        let filters = filters(table, options)?;
        let Selection { values, kept, list_lengths, mut notices } =
            table.read(&mapping.wanted(), &filters)?;
        let filtered = kept.iter().filter(|&&kept| !kept).count();
        if filtered > 0 {
            notices.push(format!("skipped {filtered} of {} rows, which --where leaves out", kept.len()));
        }
        let mut rows = Rows {
            values: mapping.roles().zip(values).collect(),
            numbers: (!filters.is_empty())
                .then(|| (0..).zip(&kept).filter(|row| *row.1).map(|row| row.0).collect()),
            list_lengths,
            skipped: filtered,
            units: mapping.units,
            notices: [mapping.notices, notices].concat(),
        };
        rofs::number(&mut rows).map_err(|problem| Error::Input(format!("{}: {problem}", table.name)))?;
        let repeats = duplicates::remove(&mut rows);
        rows.skipped += repeats;
        rows.notices.extend(
            (repeats > 0).then(|| format!("skipped {repeats} duplicates: the input has those rows twice")),
        );
        layers::split_geometry(&mut rows, detector);
        Ok(rows)
    }

    fn real(&mut self, role: Role) -> Vec<f32> {
        self.values.remove(&role).map(Values::into_real).unwrap_or_default()
    }

    fn whole(&mut self, role: Role) -> Option<Vec<i64>> {
        self.values.remove(&role).map(Values::into_whole)
    }

    fn retain(&mut self, kept: &[bool]) {
        fn retain<T>(values: &mut Vec<T>, kept: &[bool]) {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        }
        retain(self.numbers.get_or_insert_with(|| (0..kept.len() as u32).collect()), kept);
        for values in self.values.values_mut() {
            match values {
                Values::Whole(values) => retain(values, kept),
                Values::Real(values) => retain(values, kept),
            }
        }
    }
}

fn filters(table: &Table, options: &ReadOptions) -> Result<Vec<Filter>> {
    let mut filters: Vec<Filter> = Vec::new();
    for (name, value) in &options.only_where {
        let column = names::find(table, name, "--where")?;
        match filters.iter_mut().find(|filter| filter.column == column) {
            Some(filter) => filter.values.push(value.clone()),
            None => filters.push(Filter { column, values: vec![value.clone()] }),
        }
    }
    Ok(filters)
}
