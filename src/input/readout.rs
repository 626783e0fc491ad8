//! Pixels and compact clusters, from tables and from arrays.

use super::calibration::{compact_files, each_row, files, narrow, read, required};
use super::dictionary::read_dictionary;
use super::names::{ROF_NAMES, TIME_NAMES, column_of, listing};
use super::set::Set;
use super::{ReadOptions, filters, place};
use crate::base::error::{Error, Result};
use crate::clusters::intervals::{STAMP, number_rofs};
use crate::clusters::readout::InputRows;
use crate::clusters::{Clusters, Columns};
use crate::table::{Kind, Table, Values};
use bytemuck::{Pod, Zeroable};

/// The names of each column, ours first.
const NAMES: [&[&str]; 9] = [
    &["chip", "chip_id", "mChipID"],
    &["row"],
    &["col", "column"],
    &["pattern_id"],
    ROF_NAMES,
    &["orbit"],
    &["bc"],
    TIME_NAMES[0],
    TIME_NAMES[1],
];

/// A fired pixel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Pixel {
    /// Its chip's id.
    pub chip: u16,
    /// Its row, from 0.
    pub row: u16,
    /// Its column, from 0.
    pub col: u16,
}

/// One of O2's compact clusters.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct CompactCluster {
    /// The corner of its bounding box or, for a group of shapes, the pixel nearest to its centre.
    pub pixel: Pixel,
    /// Its shape in the dictionary, or 2047 if it has none there.
    pub pattern_id: u16,
}

/// The tables that go with a detector's chips, read once for many frames. Cheap to clone.
///
/// ```no_run
/// use itstrack::{Backend, ChipTables, Clusters, Pixel, ReadOptions, Settings, Tracker};
///
/// let mut options = ReadOptions::default();
/// options.chips = Some("chips.csv.gz".into());
/// let tables = ChipTables::read(&options)?;
///
/// let pixels = [Pixel { chip: 4, row: 100, col: 200 }, Pixel { chip: 4, row: 101, col: 200 }];
/// let mut tracker = Tracker::new(Settings::default(), Backend::Auto)?;
/// let frame = tracker.load(&Clusters::from_pixels(&tables, &[0, 0], &pixels)?)?;
/// assert_eq!(tracker.reconstruct(&frame)?.cluster_table().unwrap().num_rows(), 1);
/// # Ok::<(), itstrack::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ChipTables(pub(crate) std::sync::Arc<Clusters>);

impl ChipTables {
    /// Reads the `chips` that `options` name, and any `dead_chips`, `hot_pixels` and `dictionary`, for their `detector`.
    pub fn read(options: &ReadOptions) -> Result<ChipTables> {
        let detector = options.detector_for(None)?;
        let none = Clusters::new(&detector, Columns::default())?;
        let none = none.calibrated(None, options)?.decoded(None, None, options)?;
        if none.calibration.chips.is_none() {
            return Err(Error::Settings("no table of the chips' places is named".into()));
        }
        Ok(ChipTables(none.into()))
    }
}

impl Clusters {
    /// Gives clusters the places of their chips and the dead ones, as [`ReadOptions`] does with files.
    pub fn with_chips(mut self, tables: &ChipTables) -> Result<Clusters> {
        if self.detector != tables.0.detector || self.chip_data.is_some() {
            return Err(Error::Input(
                "the chips' tables are for another detector, or these pixels have theirs".into(),
            ));
        }
        // Files alone no longer say what a result was made from.
        self.origin.made_from = serde_json::Value::Null;
        self.origin.warnings.extend_from_slice(&tables.0.origin.warnings);
        let own = std::mem::replace(&mut self.calibration, tables.0.calibration.clone()).alignment;
        let alignment = self.calibration.alignment.take().or(own);
        alignment.into_iter().try_fold(self, Clusters::aligned)
    }

    /// Pixels in any order, which are clustered when they are reconstructed. `rof` has each one's readout frame, or
    /// is empty if there is only one.
    pub fn from_pixels(tables: &ChipTables, rof: &[i64], pixels: &[Pixel]) -> Result<Clusters> {
        let pixel = |row: usize| wide(pixels[row]);
        Clusters::clone(&tables.0).holding_pixels(&of_arrays(pixels.len(), rof, &pixel))
    }

    /// The same for compact clusters. `patterns` are the bytes that O2 stores for them, in their order.
    pub fn from_compact(
        tables: &ChipTables,
        rof: &[i64],
        clusters: &[CompactCluster],
        patterns: &[u8],
    ) -> Result<Clusters> {
        let pixel = |row: usize| wide(clusters[row].pixel);
        let ids: Vec<i64> = clusters.iter().map(|cluster| cluster.pattern_id.into()).collect();
        Clusters::clone(&tables.0).holding_compact(&of_arrays(clusters.len(), rof, &pixel), &ids, patterns)
    }

    /// Reads the dictionary, and then any `readout`: a table of pixels or of compact clusters.
    pub(super) fn decoded(
        mut self,
        readout: Option<&Table>,
        set: Option<&Set>,
        options: &ReadOptions,
    ) -> Result<Clusters> {
        let [dictionary, patterns] =
            compact_files(set, options).map(|(stem, path)| self.open_beside(stem, path));
        if let Some(table) = dictionary? {
            let matrix = self.detector.matrix("compact clusters")?;
            self.calibration.dictionary =
                Some(read_dictionary(&table, matrix, &mut self.origin.warnings)?.into());
        }
        let patterns = patterns?;
        if let Some(table) = readout {
            return self.holding_table(table, patterns.as_ref(), options);
        }
        if !self.is_empty() && options.hot_pixels.is_some() && !self.calibration.hot_pixels.is_empty() {
            self.origin.warnings.push("the input is clusters, not pixels, so no hot pixel is masked".into());
        }
        Ok(self)
    }

    /// These clusters, which are none, with the pixels or compact clusters of `table` in their place.
    fn holding_table(
        mut self,
        table: &Table,
        patterns: Option<&Table>,
        options: &ReadOptions,
    ) -> Result<Clusters> {
        let is_ours = |name: &str| NAMES.iter().any(|names| names.contains(&name));
        if let Some((ours, _)) =
            options.columns.iter().find(|(ours, theirs)| !is_ours(ours) && !theirs.is_empty())
        {
            let all = NAMES.map(|names| names[0]).join(", ");
            return Err(Error::Settings(format!("--columns: `{ours}` is none of {all}; write OURS=THEIRS")));
        }
        let places: Vec<_> =
            NAMES.iter().map(|names| column_of(names, table, options)).collect::<Result<_>>()?;
        let kinds = NAMES.map(|names| if TIME_NAMES.contains(&names) { Kind::Rounded } else { Kind::Whole });
        let wanted: Vec<_> =
            places.iter().zip(kinds).filter_map(|(place, kind)| Some(((*place)?, kind))).collect();
        // All rows are read, as those that are left out have their patterns too.
        let (selection, filters) = (table.read(&wanted, &[])?, filters(table, options)?);
        let kept = if filters.is_empty() { Vec::new() } else { table.read(&wanted[..1], &filters)?.kept };
        let mut values = selection.values.into_iter().map(Values::into_whole);
        let [chip, row, col, ids, rof, orbit, bc, from, to] =
            std::array::from_fn(|nth| places[nth].and_then(|_| values.next()));

        let mut notices = selection.notices;
        if rof.is_none() && from.is_none() && !options.columns.iter().any(|(ours, _)| ours == "rof") {
            notices.push("there is no column rof or event, so all rows are one readout frame".into());
        }
        let left_out = kept.iter().filter(|&&kept| !kept).count();
        if left_out > 0 {
            notices.push(format!("skipped {left_out} of {} rows, which --where leaves out", kept.len()));
        }
        self.origin.warnings.extend(notices.iter().map(|notice| format!("{}: {notice}", table.name)));
        let stamps = [(STAMP, from.clone()), ("orbit", orbit), ("bc", bc)];
        let stamps = stamps.into_iter().filter_map(|(name, own)| Some((name, own?)));
        let [chip, row, col, mut rof, from, to] =
            [chip, row, col, rof, from, to].map(Option::unwrap_or_default);
        let place = |row| place(table, &None, &selection.list_lengths, row);
        if !from.is_empty() || !to.is_empty() {
            // The rows that are left out have no say.
            let rows = Vec::from_iter((0..chip.len()).filter(|&row| kept.get(row) != Some(&false)));
            let own =
                |column: &[i64]| Vec::from_iter(rows.iter().filter_map(|&row| column.get(row).copied()));
            let numbers =
                number_rofs([&own(&from), &own(&to)], &own(&rof), rows.len(), &|nth| place(rows[nth]));
            rof = vec![0; chip.len()];
            rows.iter().zip(numbers.map_err(Error::Input)?).for_each(|(&row, number)| rof[row] = number);
        }
        let input = InputRows {
            count: chip.len(),
            rof: &rof,
            intervals: [&from, &to],
            pixel: &|nth| [chip[nth], row[nth], col[nth]],
            kept: &kept,
            stamps: &stamps.collect::<Vec<_>>(),
            place: &place,
        };
        let Some(ids) = ids else { return self.holding_pixels(&input) };
        let bytes = patterns.map(|table| read_patterns(table, &mut self.origin.warnings)).transpose()?;
        self.holding_compact(&input, &ids, &bytes.unwrap_or_default())
    }
}

/// Whether a table is to be read as pixels or as compact clusters. One with positions is only if it has pattern ids
/// too, and their chips and patterns are given.
pub(super) fn is_readout(table: &Table, set: Option<&Set>, options: &ReadOptions) -> Result<bool> {
    let can_be_decoded = files(set, options)[0].1.is_some() && compact_files(set, options)[1].1.is_some();
    let has = |names: &[&str]| Ok::<_, Error>(column_of(names, table, options)?.is_some());
    if super::names::has_position(table, options)? && !(can_be_decoded && has(NAMES[3])?) {
        return Ok(false);
    }
    let found = [has(NAMES[0])?, has(NAMES[1])?, has(NAMES[2])?];
    match found.iter().position(|found| !found) {
        None => Ok(true),
        Some(missing) if found.iter().filter(|&&found| found).count() == 2 => {
            let (file, ours, theirs) = (&table.name, NAMES[missing][0], listing(table));
            Err(Error::Input(format!(
                "{file}: pixels need a column {ours}, but there are {theirs}; name it with --columns {ours}=NAME"
            )))
        }
        Some(_) => Ok(false),
    }
}

fn read_patterns(table: &Table, notices: &mut Vec<String>) -> Result<Vec<u8>> {
    let wanted = [(required(table, &["byte"])?, Kind::Whole)];
    let bytes = read(table, &wanted, notices)?.pop().map(Values::into_whole).unwrap_or_default();
    each_row(table, bytes.len(), |row| narrow("byte", bytes[row], u8::MAX))
}

fn wide(Pixel { chip, row, col }: Pixel) -> [i64; 3] {
    [chip, row, col].map(i64::from)
}

fn of_arrays<'a>(
    count: usize,
    rof: &'a [i64],
    pixel: &'a (dyn Fn(usize) -> [i64; 3] + Sync),
) -> InputRows<'a> {
    InputRows {
        count,
        rof,
        intervals: [&[], &[]],
        pixel,
        kept: &[],
        stamps: &[],
        place: &|row| format!("row {row}"),
    }
}
