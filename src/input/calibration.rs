//! The tables that say where the chips are, which are dead, and which pixels are hot.

use super::ReadOptions;
use super::alignment::{MOVEMENT, read_alignment};
use super::names::{column_named, listing, per_cm, plain};
use super::set::Set;
use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::geometry::calibration::{Calibration, HotPixel};
use crate::geometry::chips::{BODIES, Chip, Chips};
use crate::geometry::detector::Detector;
use crate::geometry::units::Units;
use crate::table::{Kind, Table, Values};
use std::path::{Path, PathBuf};

pub(super) const ID: &[&str] = &["chip_id", "chip"];
const ROW: &[&str] = &["row"];
const COL: &[&str] = &["col", "column"];
pub const CENTRE: [&str; 3] = ["cx", "cy", "cz"];
pub const ROTATION: [&str; 9] = ["r00", "r01", "r02", "r10", "r11", "r12", "r20", "r21", "r22"];

/// Each table's name, in a folder and in `run.json`, and its file: the one that is given, or else the folder's.
pub fn files(set: Option<&Set>, options: &ReadOptions) -> [(&'static str, Option<PathBuf>); 4] {
    let [chips, dead, hot] =
        [("chips", &options.chips), ("dead_chips", &options.dead_chips), ("hot_pixels", &options.hot_pixels)]
            .map(|(stem, given)| chosen(set, stem, given));
    // One that lay in a folder would be applied unawares.
    [chips, dead, hot, ("alignment", options.alignment.clone().filter(|path| is_file(path)))]
}

/// Whether an option names a file, and does not leave one out.
pub(super) fn is_file(path: &Path) -> bool {
    !path.as_os_str().eq_ignore_ascii_case("none")
}

/// The same for the tables that compact clusters are decoded with.
pub fn compact_files(set: Option<&Set>, options: &ReadOptions) -> [(&'static str, Option<PathBuf>); 2] {
    [
        chosen(set, "cluster_dictionary", &options.dictionary),
        chosen(set, "cluster_patterns", &options.patterns),
    ]
}

fn chosen(set: Option<&Set>, stem: &'static str, given: &Option<PathBuf>) -> (&'static str, Option<PathBuf>) {
    match given {
        Some(path) => (stem, is_file(path).then(|| path.clone())),
        None => (stem, set.and_then(|set| set.table(stem))),
    }
}

/// Opens one of these tables.
pub fn open(path: &Path) -> Result<Table> {
    let names = [
        ID,
        ROW,
        COL,
        &CENTRE,
        &ROTATION,
        &MOVEMENT,
        &BODIES,
        &["layer", "pattern_id", "xCOG", "zCOG", "is_group", "byte"],
    ]
    .concat();
    Table::open(path, &|cell| names.iter().any(|name| plain(name) == plain(cell)))
}

impl Clusters {
    /// Opens a table that goes with these clusters, and notes its checksum.
    pub(super) fn open_beside(&mut self, stem: &str, path: Option<PathBuf>) -> Result<Option<Table>> {
        let table = path.as_deref().map(open).transpose()?;
        self.origin.inputs = std::mem::take(&mut self.origin.inputs).and(&path);
        if let Some((made_from, table)) = self.origin.made_from.as_object_mut().zip(table.as_ref()) {
            made_from.insert(stem.into(), table.checksum.clone().into());
        }
        Ok(table)
    }

    /// Reads the tables that go with these clusters.
    pub(super) fn calibrated(mut self, set: Option<&Set>, options: &ReadOptions) -> Result<Clusters> {
        let mut tables = Vec::new();
        for (stem, path) in files(set, options) {
            tables.push(self.open_beside(stem, path)?);
        }
        let [chips, dead, hot, alignment] = [0, 1, 2, 3].map(|nth| tables[nth].as_ref());
        self = self.with_chip_tables([chips, dead, hot])?;
        let Some(table) = alignment else { return Ok(self) };
        let (ideal, notices) = (self.calibration.chips.as_ref(), &mut self.origin.warnings);
        let alignment = read_alignment(table, ideal, &self.detector, notices)?;
        self.aligned(alignment)
    }

    fn with_chip_tables(mut self, [chips, dead, hot]: [Option<&Table>; 3]) -> Result<Clusters> {
        let notices = &mut self.origin.warnings;
        let Some(chips) = chips.map(|table| read_chips(table, &self.detector, notices)).transpose()? else {
            notices.extend(dead.iter().chain(&hot).map(|table| {
                format!(
                    "{} is not used, since the chips' places are unknown; give them with --chips",
                    table.name
                )
            }));
            return Ok(self);
        };
        let hot = hot.map(|table| read_hot_pixels(table, &chips, &self.detector, notices));
        self.calibration = Calibration {
            dead_chips: dead.map(|table| read_dead_chips(table, &chips, notices)).transpose()?,
            hot_pixels: hot.transpose()?.unwrap_or_default(),
            chips: Some(chips),
            alignment: None,
            dictionary: None,
        };
        Ok(self)
    }
}

/// The chips of a table. Without a column `layer`, a chip's layer follows from its radius.
pub fn read_chips(table: &Table, detector: &Detector, notices: &mut Vec<String>) -> Result<Chips> {
    detector.require_barrel("a table of chips")?;
    let mut wanted = vec![(required(table, ID)?, Kind::Whole)];
    for name in CENTRE.iter().chain(&ROTATION) {
        let column = required(table, &[name])?;
        wanted.push((column, Kind::Real(per_cm(&table.columns[column], Units::Cm))));
    }
    let optional: Result<Vec<_>> =
        ["layer"].iter().chain(&BODIES).map(|name| column_named(table, &[name])).collect();
    let optional = optional?;
    wanted.extend(optional.iter().flatten().map(|&column| (column, Kind::Whole)));

    let mut values = read(table, &wanted, notices)?.into_iter();
    let ids = values.next().map(Values::into_whole).unwrap_or_default();
    let reals: Vec<Vec<f32>> = values.by_ref().take(12).map(Values::into_real).collect();
    let wholes: Vec<Option<Vec<i64>>> =
        optional.iter().map(|column| column.and_then(|_| values.next()).map(Values::into_whole)).collect();
    let chip = |row: usize| -> Result<Chip, String> {
        let three = |first: usize| [0, 1, 2].map(|nth| reals[first + nth][row]);
        let id = narrow("chip_id", ids[row], u16::MAX)?;
        let mut chip =
            Chip { id, layer: 0, centre: three(0), rotation: [3, 6, 9].map(three), bodies: [None; 4] };
        chip.layer = match &wholes[0] {
            Some(layers) => narrow("layer", layers[row], detector.layer_count() as u8 - 1)?,
            None => detector.layer_at(chip.radius()).unwrap_or(0) as u8,
        };
        for (nth, name) in BODIES.iter().enumerate() {
            let number = wholes[1 + nth].as_ref().map(|numbers| narrow(name, numbers[row], u32::MAX));
            chip.bodies[nth] = number.transpose()?;
        }
        Ok(chip)
    };
    if ids.is_empty() {
        return Err(Error::Input(format!("{}: there is no chip in it", table.name)));
    }
    Chips::checked(detector, &each_row(table, ids.len(), chip)?)
        .map_err(|(row, problem)| Error::Input(format!("{}: {problem}", table.place(row))))
}

/// The ids in a table of dead chips, rising, and each once.
pub fn read_dead_chips(table: &Table, chips: &Chips, notices: &mut Vec<String>) -> Result<Vec<u16>> {
    let [ids] = wholes(table, [ID], notices)?;
    each_row(table, ids.len(), |row| chips.known(ids[row])).map(distinct)
}

/// The pixels in a table of hot pixels, rising, and each once.
pub fn read_hot_pixels(
    table: &Table,
    chips: &Chips,
    detector: &Detector,
    notices: &mut Vec<String>,
) -> Result<Vec<HotPixel>> {
    let [ids, rows, cols] = wholes(table, [ID, ROW, COL], notices)?;
    let pixel = |nth: usize| {
        detector.description().matrix.map_or(Ok(()), |matrix| matrix.check(rows[nth], cols[nth]))?;
        let (row, col) = (narrow("row", rows[nth], u16::MAX)?, narrow("col", cols[nth], u16::MAX)?);
        Ok(HotPixel { chip: chips.known(ids[nth])?, row, col })
    };
    each_row(table, ids.len(), pixel).map(distinct)
}

pub(super) fn narrow<T: TryFrom<i64> + PartialOrd + std::fmt::Display>(
    name: &str,
    value: i64,
    most: T,
) -> Result<T, String> {
    let narrowed = T::try_from(value).ok().filter(|value| *value <= most);
    narrowed.ok_or_else(|| format!("{name} is {value}, but must be from 0 to {most}"))
}

fn distinct<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort_unstable();
    values.dedup();
    values
}

pub(super) fn required(table: &Table, names: &[&str]) -> Result<usize> {
    column_named(table, names)?.ok_or_else(|| {
        Error::Input(format!("{}: there is no column {} among {}", table.name, names[0], listing(table)))
    })
}

pub(super) fn read(
    table: &Table,
    wanted: &[(usize, Kind)],
    notices: &mut Vec<String>,
) -> Result<Vec<Values>> {
    let selection = table.read(wanted, &[])?;
    notices.extend(selection.notices.iter().map(|notice| format!("{}: {notice}", table.name)));
    Ok(selection.values)
}

fn wholes<const N: usize>(
    table: &Table,
    names: [&[&str]; N],
    notices: &mut Vec<String>,
) -> Result<[Vec<i64>; N]> {
    let wanted: Result<Vec<_>> =
        names.iter().map(|names| Ok((required(table, names)?, Kind::Whole))).collect();
    let mut values = read(table, &wanted?, notices)?.into_iter();
    Ok(names.map(|_| values.next().map(Values::into_whole).unwrap_or_default()))
}

pub(super) fn each_row<T>(
    table: &Table,
    rows: usize,
    make: impl Fn(usize) -> Result<T, String>,
) -> Result<Vec<T>> {
    let made = |row| make(row).map_err(|problem| Error::Input(format!("{}: {problem}", table.place(row))));
    (0..rows).map(made).collect()
}
