//! Vertices that the user gives, to seed tracks from.

use super::Units;
use super::names::{ROF_NAMES, column_named, listing, per_cm};
use crate::base::error::{Error, Result};
use crate::base::limits::{self, MAX_ROF_VERTICES, MAX_VERTICES};
use crate::clusters::GivenVertex;
use crate::geometry::detector::Detector;
use crate::table::{Kind, Selection, Table, Values, row_and_entry};
use itstrack_core::data::Vertex;
use std::path::Path;

/// A vertex without errors is taken to be this precise in each direction (cm).
const DEFAULT_ERROR: f32 = 0.01;
const POSITIONS: [&[&str]; 3] =
    [&["x", "vertex_x", "vx"], &["y", "vertex_y", "vy"], &["z", "vertex_z", "vz"]];
const ERRORS: [&str; 3] = ["sigma_x", "sigma_y", "sigma_z"];
const VARIANCES: [&str; 3] = ["cov_x_x", "cov_y_y", "cov_z_z"];
/// The columns that mark a result's vertices and a simulation's collisions, which are in cm whatever the clusters are in.
const OUR_TABLES: [[&str; 4]; 2] =
    [["x", "cov_x_x", "cov_z_z", "contributors"], ["x", "rof", "collision", "n_charged"]];

pub fn open(path: &Path) -> Result<Table> {
    let is_known =
        |name: &str| POSITIONS.iter().any(|names| names.iter().any(|ours| name.eq_ignore_ascii_case(ours)));
    Table::open(path, &|name| is_known(name) || super::names::is_known(name, &[]))
}

/// The vertices of a file, in an order that does not depend on its rows', and what the user should know of it.
/// `units` hold for the columns whose names do not give theirs.
pub fn read(table: &Table, mut units: Units, detector: &Detector) -> Result<(Vec<GivenVertex>, Vec<String>)> {
    let mut notices = Vec::new();
    let is_ours = OUR_TABLES.iter().any(|names| names.iter().all(|name| table.column(name).is_ok()));
    if is_ours && units != Units::Cm {
        units = Units::Cm;
        notices
            .push("it has the columns that itstrack writes, so it is read in cm, unlike the clusters".into());
    }
    // The columns are read together, since some may hold lists.
    let mut wanted = Vec::new();
    let mut want = |names: &[&str], power: i32| -> Result<Option<usize>> {
        let Some(place) = column_named(table, names)? else { return Ok(None) };
        let scale = per_cm(&table.columns[place], units).powi(power);
        wanted.push((place, if power == 0 { Kind::Whole } else { Kind::Real(scale) }));
        Ok(Some(wanted.len() - 1))
    };
    let mut axes = Vec::new();
    for axis in 0..3 {
        let position = want(POSITIONS[axis], 1)?.ok_or_else(|| {
            let (file, name, theirs) = (&table.name, POSITIONS[axis][0], listing(table));
            Error::Input(format!("{file}: vertices need a column {name}, but the columns are {theirs}"))
        })?;
        let error = want(&[ERRORS[axis]], 1)?;
        axes.push((position, error, if error.is_none() { want(&[VARIANCES[axis]], 2)? } else { None }));
    }
    let has_rofs = want(ROF_NAMES, 0)?.is_some();
    let Selection { mut values, list_lengths, notices: more, .. } = table.read(&wanted, &[])?;
    notices.extend(more);
    let rofs = match values.pop_if(|_| has_rofs) {
        Some(rofs) => rofs.into_whole(),
        None if list_lengths.is_empty() => vec![0; values[0].len()],
        None => super::rofs::of_lists(&list_lengths),
    };
    let reals: Vec<Vec<f32>> = values.into_iter().map(Values::into_real).collect();

    let fault = |problem| Error::Input(format!("{}: {problem}", table.name));
    limits::check(rofs.len(), MAX_VERTICES, "vertices").map_err(fault)?;

    let mut vertices = Vec::with_capacity(rofs.len());
    for (row, &rof) in rofs.iter().enumerate() {
        let [x, y, z] = [0, 1, 2].map(|axis| reals[axes[axis].0][row]);
        let [xx, yy, zz] = [0, 1, 2].map(|axis| match axes[axis] {
            (_, Some(error), _) => reals[error][row] * reals[error][row].abs(),
            (_, _, Some(variance)) => reals[variance][row],
            _ => DEFAULT_ERROR.powi(2),
        });
        let vertex =
            Vertex { rof: 0, x, y, z, covariance: [xx, 0.0, yy, 0.0, 0.0, zz], contributors: 0, chi2: 0.0 };
        check(rof, vertex, detector).map_err(|problem| {
            let (row, entry) = row_and_entry(&list_lengths, row);
            Error::Input(format!("{}{entry}: {problem}", table.place(row)))
        })?;
        vertices.push((rof as u64, vertex));
    }
    let key = |(rof, vertex): &GivenVertex| (*rof, bytemuck::cast::<Vertex, [u32; 12]>(*vertex));
    vertices.sort_unstable_by_key(key);
    vertices.dedup_by_key(|given| key(given));
    for group in vertices.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() as u64 > MAX_ROF_VERTICES) {
        let things = format!("vertices in readout frame {}", group[0].0);
        limits::check(group.len(), MAX_ROF_VERTICES, &things).map_err(fault)?;
    }
    let repeats = rofs.len() - vertices.len();
    notices.extend((repeats > 0).then(|| format!("{repeats} rows repeat another, and count once")));
    Ok((vertices, notices.iter().map(|notice| format!("{}: {notice}", table.name)).collect()))
}

fn check(rof: i64, Vertex { x, y, z, covariance, .. }: Vertex, detector: &Detector) -> Result<(), String> {
    let first = &detector.layers()[0];
    let is_inside =
        f64::from(x.hypot(y)) <= 0.5 * first.radius && f64::from(z.abs()) <= 2.0 * first.half_length;
    if rof < 0 {
        return Err(format!("the readout frame is {rof}, but must not be negative"));
    }
    if !is_inside {
        return Err(format!(
            "a vertex at ({x:?}, {y:?}, {z:?}) cm is not well inside the first layer of {}; if the file is in mm, name \
             its columns x_mm and so on",
            detector.name()
        ));
    }
    if covariance.iter().any(|variance| !(0.0..=1e4).contains(variance)) {
        return Err("a vertex's errors must be from 0 to 100 cm".into());
    }
    Ok(())
}
