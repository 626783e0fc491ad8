//! Which of a file's columns means what.

use super::{ReadOptions, Units};
use crate::base::error::{Error, Result};
use crate::geometry::detector::Detector;
use crate::table::{Kind, Table};
use clap::ValueEnum;
use std::collections::HashSet;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    X,
    Y,
    Z,
    Alpha,
    SigmaRphi,
    SigmaZ,
    Rof,
    Layer,
    Chip,
    Volume,
    Orbit,
    BunchCrossing,
}

pub const ROF_NAMES: &[&str] =
    &["rof", "rof_id", "readout_frame", "event", "event_id", "event_number", "event_nr", "evt", "evt_id"];

/// Each role's names, ours first. Of several in one file the earliest listed is taken.
const NAMES: [(Role, &[&str]); 12] = [
    (Role::X, &["x", "global_x", "gx", "fV.fX", "fX", "sp_x", "pos_x", "hit_x", "tx"]),
    (Role::Y, &["y", "global_y", "gy", "fV.fY", "fY", "sp_y", "pos_y", "hit_y", "ty"]),
    (Role::Z, &["z", "global_z", "gz", "fV.fZ", "fZ", "sp_z", "pos_z", "hit_z", "tz"]),
    (Role::Alpha, &["alpha"]),
    (Role::SigmaRphi, &["sigma_rphi", "error_rphi"]),
    (Role::SigmaZ, &["sigma_z", "error_z"]),
    (Role::Rof, ROF_NAMES),
    (Role::Layer, &["layer", "layer_id"]),
    (Role::Chip, &["chip", "chip_id", "mChipID", "fSubdetId"]),
    (Role::Volume, &["volume", "volume_id"]),
    (Role::Orbit, &["orbit"]),
    (Role::BunchCrossing, &["bc"]),
];

/// A name without its case, spaces and punctuation.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Parts a name such as `X [mm]` or `x_mm` into its plain form and its unit of length.
fn split_unit(name: &str) -> (String, Option<Units>) {
    let bare = name.trim_end_matches([']', ')']);
    match bare.rsplit_once(['[', '(', '_', ' ', '/']) {
        Some((stem, "rad")) => (plain(stem), None),
        Some((stem, unit)) if Units::from_str(unit, true).is_ok() => {
            (plain(stem), Units::from_str(unit, true).ok())
        }
        _ => (plain(name), None),
    }
}

/// The unit of length that a column's name gives.
pub fn unit_of(name: &str) -> Option<Units> {
    split_unit(name).1
}

/// Whether a cell of a header is one of the names that are looked for.
pub fn is_known(name: &str, given: &[(String, String)]) -> bool {
    static OURS: LazyLock<HashSet<String>> =
        LazyLock::new(|| NAMES.iter().flat_map(|(_, names)| names.iter().map(|name| plain(name))).collect());
    // A cell such as `"x,` comes of splitting at the wrong separator.
    (OURS.contains(&split_unit(name).0) && !name.contains([',', ';', '\t', '|', '*']))
        || given.iter().any(|(_, theirs)| !name.is_empty() && theirs.eq_ignore_ascii_case(name))
}

pub fn listing(table: &Table) -> String {
    let names = table
        .columns
        .iter()
        .take(30)
        .map(|name| name.chars().take(40).collect::<String>().escape_debug().to_string());
    names.collect::<Vec<_>>().join(", ")
}

/// The column that an option names.
pub fn find(table: &Table, name: &str, option: &str) -> Result<usize> {
    let loosely = || table.columns.iter().position(|column| plain(column) == plain(name));
    table.column(name).ok().or_else(loosely).ok_or_else(|| {
        Error::Input(format!(
            "{}: {option} names `{name}`, but the columns are {}",
            table.name,
            listing(table)
        ))
    })
}

/// The column of `role`, by the user's word or by its name.
fn column_of(names: &[&str], table: &Table, options: &ReadOptions) -> Result<Option<usize>> {
    if let Some((_, theirs)) = options.columns.iter().rfind(|(ours, _)| names.contains(&ours.as_str())) {
        return if theirs.is_empty() { Ok(None) } else { find(table, theirs, "--columns").map(Some) };
    }
    column_named(table, names)
}

/// The column with the first of `names` that the table has.
pub fn column_named(table: &Table, names: &[&str]) -> Result<Option<usize>> {
    let stems: Vec<String> = table.columns.iter().map(|name| split_unit(name).0).collect();
    for name in names {
        let name = plain(name);
        let mut matches = (0..stems.len()).filter(|&column| stems[column] == name);
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => {
                let (file, ours, first, second) =
                    (&table.name, names[0], &table.columns[first], &table.columns[second]);
                return Err(Error::Input(format!(
                    "{file}: both `{first}` and `{second}` could be {ours}; choose with --columns {ours}=NAME"
                )));
            }
            (Some(column), None) => return Ok(Some(column)),
            _ => {}
        }
    }
    Ok(None)
}

/// The columns to read.
pub struct Mapping {
    columns: Vec<(Role, usize, Kind)>,
    /// What the user should know of the choice.
    pub notices: Vec<String>,
    /// The unit of lengths whose names give none.
    pub units: Units,
}

impl Mapping {
    /// Without a detector, layers are told apart by whatever the file has.
    pub fn new(table: &Table, options: &ReadOptions, detector: Option<&Detector>) -> Result<Mapping> {
        let is_role = |ours: &str| NAMES.iter().any(|(_, names)| names.contains(&ours));
        if let Some((ours, _)) = options.columns.iter().find(|(ours, _)| !is_role(ours)) {
            let roles = NAMES.map(|(_, names)| names[0]).join(", ");
            return Err(Error::Settings(format!(
                "--columns: `{ours}` is none of {roles}; write OURS=THEIRS"
            )));
        }
        let mut found = Vec::new();
        for (role, names) in NAMES {
            match column_of(names, table, options)? {
                Some(column) => found.push((role, column)),
                None if matches!(role, Role::X | Role::Y | Role::Z) => {
                    let (file, ours, theirs) = (&table.name, names[0], listing(table));
                    return Err(Error::Input(format!(
                        "{file}: there is no column {ours} among {theirs}; name it with --columns {ours}=NAME"
                    )));
                }
                None => {}
            }
        }
        let has = |wanted| found.iter().any(|&(role, _)| role == wanted);
        let by_volume = has(Role::Volume) && has(Role::Layer);
        let has_ids =
            detector.is_none_or(|detector| detector.layers().iter().any(|layer| layer.ids.is_some()));
        let is_trackml =
            by_volume && find(table, "hit_id", "").is_ok() && find(table, "module_id", "").is_ok();
        if let Some(detector) = detector.filter(|_| is_trackml && !has_ids) {
            return Err(Error::Input(format!(
                "{}: this is a TrackML event, but {} gives its layers no volume and layer ids; pass --detector trackml",
                table.name,
                detector.name()
            )));
        }
        let by_chip =
            !has(Role::Layer) && detector.is_some_and(|detector| detector.layers()[0].first_chip.is_some());
        let mut notices = Vec::new();
        if !has(Role::Rof)
            && !is_trackml
            && detector.is_some()
            && !options.columns.iter().any(|(_, theirs)| theirs.is_empty())
        {
            notices.push("there is no column rof or event, so all rows are one readout frame; --columns rof=NAME names one".into());
        }

        let usual = if is_trackml { Units::Mm } else { Units::Cm };
        let kind = |role, column: usize| match role {
            Role::X | Role::Y | Role::Z | Role::SigmaRphi | Role::SigmaZ => {
                Some(Kind::Real(options.units.or(unit_of(&table.columns[column])).unwrap_or(usual).per_cm()))
            }
            Role::Alpha => Some(Kind::Real(1.0)),
            Role::Chip => by_chip.then_some(Kind::Whole),
            Role::Volume => (by_volume && has_ids).then_some(Kind::Whole),
            _ => Some(Kind::Whole),
        };
        let columns =
            found.iter().filter_map(|&(role, column)| Some((role, column, kind(role, column)?))).collect();
        Ok(Mapping { columns, notices, units: options.units.unwrap_or(usual) })
    }

    pub fn wanted(&self) -> Vec<(usize, Kind)> {
        self.columns.iter().map(|&(_, column, kind)| (column, kind)).collect()
    }

    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.columns.iter().map(|&(role, ..)| role)
    }
}
