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
    Size,
    Rof,
    /// What the numbers of readout frames start afresh with, as in `--columns rof=orbit+rof`.
    RofPeriod,
    TimeFrom,
    TimeTo,
    Layer,
    Chip,
    Volume,
    /// ACTS's number of a surface, which holds the volume and the layer.
    Geometry,
    Orbit,
    BunchCrossing,
}

pub const ROF_NAMES: &[&str] =
    &["rof", "rof_id", "readout_frame", "event", "event_id", "event_number", "event_nr", "evt", "evt_id"];
/// Those of the start and the end of an interval of time.
pub const TIME_NAMES: [&[&str]; 2] = [&["time_from", "time_from_ns"], &["time_to", "time_to_ns"]];

/// Each role's names, ours first. Of several in one file the earliest listed is taken.
const NAMES: &[(Role, &[&str])] = &[
    (Role::X, &["x", "global_x", "gx", "fV.fX", "fX", "sp_x", "pos_x", "hit_x", "tx"]),
    (Role::Y, &["y", "global_y", "gy", "fV.fY", "fY", "sp_y", "pos_y", "hit_y", "ty"]),
    (Role::Z, &["z", "global_z", "gz", "fV.fZ", "fZ", "sp_z", "pos_z", "hit_z", "tz"]),
    (Role::Alpha, &["alpha"]),
    (Role::SigmaRphi, &["sigma_rphi", "error_rphi"]),
    (Role::SigmaZ, &["sigma_z", "error_z"]),
    (Role::Rof, ROF_NAMES),
    (Role::TimeFrom, TIME_NAMES[0]),
    (Role::TimeTo, TIME_NAMES[1]),
    (Role::Layer, &["layer", "layer_id"]),
    (Role::Chip, &["chip", "chip_id", "mChipID", "fSubdetId"]),
    (Role::Volume, &["volume", "volume_id"]),
    (Role::Geometry, &["geometry_id"]),
    (Role::Orbit, &["orbit"]),
    (Role::BunchCrossing, &["bc"]),
    (Role::Size, &["size", "cluster_size"]),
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

/// How many of a column's units make a centimetre. The unit in its name holds, and else `usual`.
pub fn per_cm(name: &str, usual: Units) -> f64 {
    let last_word = name.trim_end_matches([']', ')']).rsplit(['[', '(', '_', ' ', '/']).next();
    match last_word {
        Some("um" | "µm" | "μm") => 1e4,
        _ => split_unit(name).1.unwrap_or(usual).per_cm(),
    }
}

/// Whether a cell of a header is one of the names that are looked for.
pub fn is_known(name: &str, given: &[(String, String)]) -> bool {
    static OURS: LazyLock<HashSet<String>> =
        LazyLock::new(|| NAMES.iter().flat_map(|(_, names)| names.iter().map(|name| plain(name))).collect());
    // A cell such as `"x,` comes of splitting at the wrong separator.
    let own = name.rsplit('.').next().unwrap_or(name);
    ([name, own].iter().any(|name| OURS.contains(&split_unit(name).0))
        && !name.contains([',', ';', '\t', '|', '*']))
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

/// What the user has called the column with these `names`, if anything.
fn chosen<'a>(names: &[&str], options: &'a ReadOptions) -> Option<&'a str> {
    options
        .columns
        .iter()
        .rfind(|(ours, _)| names.contains(&ours.as_str()))
        .map(|(_, theirs)| theirs.as_str())
}

/// What stands before the names of the clusters' columns, as in a struct's `hits.x` or in uproot's list `hits_x`.
fn prefix<'a>(table: &'a Table, options: &ReadOptions) -> Result<&'a str> {
    let names = NAMES[0].1;
    let ours: Vec<String> = names.iter().map(|name| plain(name)).collect();
    let is_x = |name: &str| ours.contains(&split_unit(name).0);
    let of = |column: usize| {
        let (name, has_lists) = (&table.columns[column], table.has_lists(column));
        let marks = name.match_indices(|mark| mark == '.' || mark == '_' && has_lists).take(8);
        let splits = marks.map(|(place, _)| name.split_at(place + 1));
        splits.filter(|(_, own)| is_x(own)).map(|(prefix, _)| prefix).find(|_| has_lists || !is_x(name))
    };
    if let Some(theirs) = chosen(names, options) {
        return Ok(find(table, theirs, "").ok().and_then(of).unwrap_or_default());
    }
    // A name that is known as it stands comes first.
    if let Some(column) = column_named(table, names)? {
        return Ok(of(column).unwrap_or_default());
    }
    let mut found = (0..table.columns.len()).filter_map(|column| Some((of(column)?, &table.columns[column])));
    let Some((prefix, first)) = found.next() else { return Ok("") };
    found
        .find(|other| other.0 != prefix)
        .map_or(Ok(prefix), |(_, second)| Err(ambiguous(table, "x", first, second)))
}

fn ambiguous(table: &Table, ours: &str, first: &str, second: &str) -> Error {
    Error::Input(format!(
        "{}: both `{first}` and `{second}` could be {ours}; choose with --columns {ours}=NAME",
        table.name
    ))
}

/// The column with these `names`, by the user's word or else by its name.
pub fn column_of(names: &[&str], table: &Table, options: &ReadOptions) -> Result<Option<usize>> {
    match chosen(names, options) {
        Some("") => Ok(None),
        Some(theirs) => find(table, theirs, "--columns").map(Some),
        None => column_named(table, names),
    }
}

/// Whether a table has a column for x.
pub fn has_position(table: &Table, options: &ReadOptions) -> Result<bool> {
    Ok(column_of(NAMES[0].1, table, options)?.is_some() || !prefix(table, options)?.is_empty())
}

/// The column with the first of `names` that the table has.
pub fn column_named(table: &Table, names: &[&str]) -> Result<Option<usize>> {
    column_within(table, "", names)
}

/// The same among the columns that start with `prefix`.
fn column_within(table: &Table, prefix: &str, names: &[&str]) -> Result<Option<usize>> {
    let stem = |name: &String| name.strip_prefix(prefix).map(|own| split_unit(own).0).unwrap_or_default();
    let stems: Vec<String> = table.columns.iter().map(stem).collect();
    for name in names {
        let name = plain(name);
        let mut matches = (0..stems.len()).filter(|&column| stems[column] == name);
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => {
                return Err(ambiguous(table, names[0], &table.columns[first], &table.columns[second]));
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
            let roles = NAMES.iter().map(|(_, names)| names[0]).collect::<Vec<_>>().join(", ");
            return Err(Error::Settings(format!(
                "--columns: `{ours}` is none of {roles}; write OURS=THEIRS"
            )));
        }
        let (mut found, prefix) = (Vec::new(), prefix(table, options)?);
        for &(role, names) in NAMES {
            let column = match chosen(names, options) {
                Some("") => None,
                Some(theirs) => match theirs
                    .split_once('+')
                    .filter(|_| role == Role::Rof && table.column(theirs).is_err())
                {
                    Some((period, own)) => {
                        found.push((Role::RofPeriod, find(table, period, "--columns")?));
                        Some(find(table, own, "--columns")?)
                    }
                    None => Some(find(table, theirs, "--columns")?),
                },
                None => column_within(table, prefix, names)?
                    .map_or_else(|| column_named(table, names), |own| Ok(Some(own)))?,
            };
            match column {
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
        let names = |name| find(table, name, "").is_ok();
        let is_trackml = by_volume && names("hit_id") && names("module_id");
        let is_acts = has(Role::Geometry) && ["tpx", "measurement_id", "hit_id"].into_iter().any(names);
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
        let has_lists = found.iter().any(|&(_, column)| table.has_lists(column));
        if !(has(Role::Rof) || has(Role::TimeFrom) || has_lists || is_trackml || is_acts)
            && detector.is_some()
            && chosen(ROF_NAMES, options).is_none()
        {
            notices.push("there is no column rof or event, so all rows are one readout frame; --columns rof=NAME names one".into());
        }

        let units = options.units.unwrap_or(if is_trackml || is_acts { Units::Mm } else { Units::Cm });
        let is_length = |role| matches!(role, Role::X | Role::Y | Role::Z | Role::SigmaRphi | Role::SigmaZ);
        for name in
            found.iter().filter(|&&(role, _)| is_length(role)).map(|&(_, column)| &table.columns[column])
        {
            if options.units.is_some() && per_cm(name, units) != units.per_cm() {
                notices.push(format!(
                    "column {name} is read in the unit that its name gives, not in that of --units"
                ));
            }
        }
        let kind = |role, column: usize| match role {
            _ if is_length(role) => Some(Kind::Real(per_cm(&table.columns[column], units))),
            Role::Geometry => (has_ids && !has(Role::Layer)).then_some(Kind::Whole),
            Role::TimeFrom | Role::TimeTo => Some(Kind::Rounded),
            Role::Alpha => Some(Kind::Real(1.0)),
            Role::Size => Some(Kind::RealOrEmpty),
            Role::Chip => (by_chip || options.needs_chips()).then_some(Kind::Whole),
            Role::Volume => (by_volume && has_ids).then_some(Kind::Whole),
            _ => Some(Kind::Whole),
        };
        let columns =
            found.iter().filter_map(|&(role, column)| Some((role, column, kind(role, column)?))).collect();
        Ok(Mapping { columns, notices, units })
    }

    pub fn wanted(&self) -> Vec<(usize, Kind)> {
        self.columns.iter().map(|&(_, column, kind)| (column, kind)).collect()
    }

    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.columns.iter().map(|&(role, ..)| role)
    }
}
