//! Reading a map of the field from a table.

use super::field::{Extent, FieldMap, MAX_POINTS};
use crate::base::error::{Error, Result};
use crate::base::numbers::as_typed;
use crate::table::{Kind, Table, Values};
use std::path::Path;

const COLUMNS: [&str; 4] = ["r", "z", "br", "bz"];
/// Coordinates that differ by less than this are one line of the grid (cm).
const SAME_LINE: f32 = 2e-3;

fn is_named(theirs: &str, ours: &str) -> bool {
    theirs.replace('_', "").eq_ignore_ascii_case(ours)
}

/// The lines of a grid along one axis, in order.
struct Axis(Vec<f32>);

impl Axis {
    fn of(values: &[f32]) -> Axis {
        let mut lines = values.to_vec();
        lines.sort_unstable_by(f32::total_cmp);
        lines.dedup_by(|next, kept| *next - *kept < SAME_LINE);
        Axis(lines)
    }

    fn line_of(&self, value: f32) -> usize {
        self.0.partition_point(|&line| line <= value).saturating_sub(1)
    }

    /// The line at or before `value`, and how far that is towards the next.
    fn cell_of(&self, value: f64) -> (usize, f64) {
        let line = self.line_of(value as f32).min(self.0.len() - 2);
        let [low, high] = [self.0[line], self.0[line + 1]].map(as_typed);
        (line, ((value - low) / (high - low)).clamp(0.0, 1.0))
    }

    /// The span of lines that covers `from..=to` as far as it can, and its points at their least distance.
    fn span(&self, from: f64, to: f64, most: usize) -> (f64, f64, impl Fn(f64) -> usize) {
        let first = self.cell_of(from).0;
        let lines = &self.0[first..=self.cell_of(to).0.max(first) + 1];
        let step = lines.windows(2).map(|pair| pair[1] - pair[0]).fold(f32::MAX, f32::min);
        let points = move |length: f64| ((length / f64::from(step)).round() as usize).clamp(1, most - 1) + 1;
        (as_typed(lines[0]), as_typed(lines[lines.len() - 1]), points)
    }
}

/// The map in a file: all of it, or the part over a detector, which reaches from some radius over some extent.
pub fn read(path: &Path, detector: Option<(f64, Extent)>) -> Result<FieldMap> {
    let table = Table::open(path, &|name| COLUMNS.iter().any(|ours| is_named(name, ours)))?;
    let fault = |problem: String| Error::Input(format!("{}: {problem}", table.name));
    let mut wanted = Vec::new();
    for ours in COLUMNS {
        let place = table.columns.iter().position(|theirs| is_named(theirs, ours)).ok_or_else(|| {
            fault(format!("a field map needs the columns r, z (cm), br and bz (T), but there is no {ours}"))
        })?;
        wanted.push((place, Kind::Real(1.0)));
    }
    let columns: Vec<Vec<f32>> =
        table.read(&wanted, &[])?.values.into_iter().map(Values::into_real).collect();
    let [r, z, br, bz] = [0, 1, 2, 3].map(|column| &columns[column]);
    let at_row = |row: usize, problem: &str| Error::Input(format!("{}: {problem}", table.place(row)));
    if let Some(row) =
        (0..r.len()).find(|&row| r[row] < 0.0 || columns.iter().any(|all| !all[row].is_finite()))
    {
        return Err(at_row(row, "r, z, br and bz must be finite numbers, and r must not be negative"));
    }

    let (radii, planes) = (Axis::of(r), Axis::of(z));
    let width = radii.0.len();
    if width < 2 || planes.0.len() < 2 {
        return Err(fault("a field map needs two values of r or more, and two of z".into()));
    }
    let mut rows: Vec<(usize, usize)> =
        (0..r.len()).map(|row| (planes.line_of(z[row]) * width + radii.line_of(r[row]), row)).collect();
    rows.sort_unstable();
    let field_of = |row: usize| [br[row], bz[row]];
    if let Some(pair) =
        rows.windows(2).find(|pair| pair[0].0 == pair[1].0 && field_of(pair[0].1) != field_of(pair[1].1))
    {
        return Err(at_row(pair[1].1, "this point of the grid is there twice, with different fields"));
    }
    rows.dedup_by_key(|(point, _)| *point);
    let size = width * planes.0.len();
    if rows.len() < size {
        let first = (0..rows.len()).find(|&point| rows[point].0 != point).unwrap_or(rows.len());
        return Err(fault(format!(
            "the grid has holes: {} of its {size} points are missing, the first at r = {}, z = {}",
            size - rows.len(),
            radii.0[first % width],
            planes.0[first / width]
        )));
    }
    let ends = [radii.0[width - 1], planes.0[0], planes.0[planes.0.len() - 1]].map(as_typed);
    let (r_from, [r_to, z_from, z_to]) = detector.unwrap_or((f64::MAX, ends));
    if f64::from(radii.0[0]) > r_from {
        return Err(fault(format!(
            "the map starts at r = {} cm, so it does not cover the detector, which starts at {r_from:.1} cm",
            radii.0[0]
        )));
    }

    let field = |r: f64, z: f64| {
        let ((column, outward), (plane, along)) = (radii.cell_of(r), planes.cell_of(z));
        let corners = [
            (0, (1.0 - outward) * (1.0 - along)),
            (1, outward * (1.0 - along)),
            (width, (1.0 - outward) * along),
            (width + 1, outward * along),
        ];
        [br, bz].map(|part| {
            corners
                .iter()
                .map(|(step, weight)| weight * f64::from(part[rows[plane * width + column + step].1]))
                .sum()
        })
    };
    let (_, r_end, r_points) = radii.span(0.0, r_to, MAX_POINTS[0]);
    let (z_start, z_end, z_points) = planes.span(z_from.min(0.0), z_to.max(0.0), MAX_POINTS[1]);
    let map = FieldMap::sampled([r_points(r_end), z_points(z_end - z_start)], [r_end, z_start, z_end], field);
    map.validate([r_to, z_from, z_to]).map_err(fault)?;
    Ok(map)
}
