//! Where two stored results first part.

use crate::error::Result;
use crate::input::set::require_table;
use crate::output::{run, tables};
use crate::table::{Kind, Table, Values};
use std::path::Path;

/// What the comparison of one table showed.
pub enum Verdict {
    /// Every bit of this many rows is the same.
    Identical(usize),
    Different(String),
}

/// Compares each table of two results, whatever their formats.
pub fn results(folders: [&Path; 2]) -> Result<Vec<(&'static str, Verdict)>> {
    for folder in folders {
        run::read(folder)?;
    }
    let compare = |stem| {
        let [first, second] =
            folders.map(|folder| Table::open(&require_table(folder, stem)?, &tables::is_whole));
        Ok((stem, compare_tables([first?, second?])?))
    };
    ["vertices", "tracks"].into_iter().map(compare).collect()
}

fn compare_tables(tables: [Table; 2]) -> Result<Verdict> {
    for (one, other) in [(&tables[0], &tables[1]), (&tables[1], &tables[0])] {
        if let Some(name) = one.columns.iter().find(|name| !other.columns.contains(name)) {
            return Ok(Verdict::Different(format!("only {} has the column {name}", one.name)));
        }
    }
    let names = &tables[0].columns;
    let [first, second] = tables.each_ref().map(|table| {
        let kind =
            |name| if tables::is_whole(name) && name != "charge" { Kind::Whole } else { Kind::RealOrEmpty };
        let wanted: Result<Vec<_>> = names.iter().map(|name| Ok((table.column(name)?, kind(name)))).collect();
        table.read(&wanted?, &[]).map(|selection| selection.values)
    });
    let columns = [first?, second?];
    let [rows, other_rows] = columns.each_ref().map(|values| values.first().map_or(0, Values::len));
    let differs = |row| columns[0].iter().zip(&columns[1]).any(|(a, b)| bits(a, row) != bits(b, row));
    let mut differing = (0..rows.min(other_rows)).filter(|&row| differs(row));
    let counts = if rows == other_rows {
        format!("{rows} rows each")
    } else {
        format!("{rows} rows against {other_rows}")
    };
    let Some(row) = differing.next() else {
        return Ok(if rows == other_rows { Verdict::Identical(rows) } else { Verdict::Different(counts) });
    };
    let mut text = format!("{counts}; {} differ, and the first is row {row}", 1 + differing.count());
    let cells = names.iter().zip(columns[0].iter().zip(&columns[1]));
    let shown = cells.filter(|(name, (a, b))| tables::is_whole(name) || bits(a, row) != bits(b, row));
    for (name, (a, b)) in shown.take(24) {
        let mark = if bits(a, row) == bits(b, row) { "" } else { "  <" };
        text += &format!("\n  {name:<32}{:>16}{:>16}{mark}", cell(a, row), cell(b, row));
    }
    Ok(Verdict::Different(text))
}

fn bits(values: &Values, row: usize) -> i64 {
    match values {
        Values::Whole(values) => values[row],
        Values::Real(values) => values[row].to_bits().into(),
    }
}

fn cell(values: &Values, row: usize) -> String {
    match values {
        Values::Whole(values) => values[row].to_string(),
        Values::Real(values) if values[row].is_nan() => "null".into(),
        Values::Real(values) => format!("{:?}", values[row]),
    }
}
