//! Where two stored results first part.

use crate::base::error::Result;
use crate::input::set::require_table;
use crate::output::{run, tables};
use crate::result::artefacts::TABLES;
use crate::table::{Kind, Table, Values};
use std::fmt;
use std::path::{Path, PathBuf};

/// What the comparison of one table showed.
enum Verdict {
    /// Every bit of this many rows is the same.
    Identical(usize),
    Different(Difference),
}

struct Difference {
    summary: String,
    /// The pass of the first row that differs, in a table that is in order of passes.
    pass: Option<i64>,
    /// Where that row is, and both records.
    detail: String,
}

/// The verdict on each table that two results both have, in the order of the chain.
pub struct Comparison {
    verdicts: Vec<(&'static str, Verdict)>,
    /// The paths of those tables, in the same order.
    paths: Vec<[PathBuf; 2]>,
    /// The result that alone has artefacts.
    lopsided: Option<PathBuf>,
}

impl Comparison {
    /// Compares every bit of each table, whatever their formats.
    pub fn of(folders: [&Path; 2]) -> Result<Comparison> {
        let records = [run::read(folders[0])?, run::read(folders[1])?].map(Option::unwrap_or_default);
        let artefact = |side: usize, stem| Some(folders[side].join(run::artefact(&records[side], stem)?));
        let in_both = |stem| Some((stem, [artefact(0, stem)?, artefact(1, stem)?]));
        let [stages @ .., residuals] = TABLES;
        let mut all: Vec<_> = stages.into_iter().filter_map(in_both).collect();
        for stem in ["tracks", "vertices"] {
            all.push((stem, [require_table(folders[0], stem)?, require_table(folders[1], stem)?]));
        }
        for (setting, stem) in [("hits", "hits"), ("v0", "v0s")] {
            if records.iter().all(|record| record["settings"][setting] == true) {
                all.push((stem, [require_table(folders[0], stem)?, require_table(folders[1], stem)?]));
            }
        }
        all.extend(in_both(residuals));

        let mut verdicts = Vec::new();
        for (stem, paths) in &all {
            let [first, second] = paths.each_ref().map(|path| Table::open(path, &tables::is_whole));
            verdicts.push((*stem, compare_tables([first?, second?])?));
        }
        let alone = (0..2).find(|&side| artefact(side, residuals).is_some() && in_both(residuals).is_none());
        let paths = all.into_iter().map(|(_, paths)| paths).collect();
        Ok(Comparison { verdicts, paths, lopsided: alone.map(|side| folders[side].to_owned()) })
    }

    /// The files of a table that both results have.
    pub fn paths(&self, stem: &str) -> Option<&[PathBuf; 2]> {
        self.verdicts.iter().position(|(name, _)| *name == stem).map(|place| &self.paths[place])
    }

    pub fn is_identical(&self) -> bool {
        self.first_difference().is_none()
    }

    /// The earliest in the chain, which runs through all stages of one pass before it starts the next.
    fn first_difference(&self) -> Option<(&'static str, &Difference)> {
        let mut different = self.verdicts.iter().filter_map(|(stem, verdict)| match verdict {
            Verdict::Different(difference) => Some((*stem, difference)),
            Verdict::Identical(_) => None,
        });
        let first = different.next()?;
        let is_earlier = |a: Option<i64>, b: Option<i64>| a.zip(b).is_some_and(|(a, b)| a < b);
        Some(
            different
                .fold(first, |held, next| if is_earlier(next.1.pass, held.1.pass) { next } else { held }),
        )
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.verdicts.iter().map(|(stem, verdict)| match verdict {
            Verdict::Identical(rows) => format!("{stem} are identical: {rows} rows"),
            Verdict::Different(difference) => format!("{stem} differ: {}", difference.summary),
        });
        out.write_str(&lines.collect::<Vec<_>>().join("\n"))?;
        if let Some(folder) = &self.lopsided {
            write!(out, "\nonly {} has artefacts, so they are not compared", folder.display())?;
        }
        if let Some((stem, difference)) = self.first_difference() {
            write!(out, "\n\nthey first part in {stem}{}", difference.detail)?;
            if self.paths("tracklets").is_none() {
                write!(out, "\n\nto find the stage before that, run both with --artefacts")?;
            }
        }
        Ok(())
    }
}

fn compare_tables(tables: [Table; 2]) -> Result<Verdict> {
    // Labels are not reconstructed, and only some runs have them.
    let [names, others] = tables.each_ref().map(|table| {
        table.columns.iter().filter(|name| !tables::LABELS.contains(&name.as_str())).collect::<Vec<_>>()
    });
    for (table, own, other) in [(&tables[0], &names, &others), (&tables[1], &others, &names)] {
        if let Some(name) = own.iter().find(|name| !other.contains(name)) {
            let summary = format!("only {} has the column {name}", table.name);
            return Ok(Verdict::Different(Difference { summary, pass: None, detail: String::new() }));
        }
    }
    let read = |table: &Table| {
        let kind =
            |name| if tables::is_whole(name) && name != "charge" { Kind::Whole } else { Kind::RealOrEmpty };
        let wanted: Result<Vec<_>> = names.iter().map(|name| Ok((table.column(name)?, kind(name)))).collect();
        table.read(&wanted?, &[]).map(|selection| selection.values)
    };
    let columns = [read(&tables[0])?, read(&tables[1])?];
    let [rows, other_rows] = columns.each_ref().map(|values| values.first().map_or(0, Values::len));
    let differs = |row| columns[0].iter().zip(&columns[1]).any(|(a, b)| bits(a, row) != bits(b, row));
    let mut differing = (0..rows.max(other_rows)).filter(|&row| differs(row));
    let Some(row) = differing.next() else { return Ok(Verdict::Identical(rows)) };
    let summary = if rows == other_rows {
        format!("{} of {rows} rows, from row {row} on", 1 + differing.count())
    } else {
        format!("{rows} rows against {other_rows}, from row {row} on")
    };

    // Where one table has an extra row, that is the one that sorts first.
    let both = |name: &str| {
        let column = names.iter().position(|known| *known == name);
        column.map_or([None; 2], |column| columns.each_ref().map(|side| bits(&side[column], row)))
    };
    let [passes, levels, layers] = ["pass", "level", "layer"].map(both);
    let side = (0..2)
        .filter(|&side| row < [rows, other_rows][side])
        .min_by_key(|&side| (passes[side], levels[side], std::cmp::Reverse(layers[side])))
        .unwrap_or(0);
    let pass = passes[side].filter(|_| names.iter().any(|name| *name == "seeding"));
    let changed_cluster = names.iter().filter(|name| both(name)[0] != both(name)[1]);
    let layer =
        layers[side].or(changed_cluster.filter_map(|name| name.strip_prefix("cluster")?.parse().ok()).max());
    let places = [("pass", passes[side]), ("layer", layer), ("row", Some(row as i64))];
    let mut detail: String =
        places.iter().filter_map(|(name, value)| Some(format!(", {name} {}", (*value)?))).collect();
    detail += &format!(
        ":\n  A is {}\n  B is {}\n  {:<32}{:>16}{:>16}",
        tables[0].name, tables[1].name, "", "A", "B"
    );
    for (name, (a, b)) in names.iter().zip(columns[0].iter().zip(&columns[1])) {
        let mark = if bits(a, row) == bits(b, row) { "" } else { "  <" };
        detail += &format!("\n  {name:<32}{:>16}{:>16}{mark}", cell(a, row), cell(b, row));
    }
    Ok(Verdict::Different(Difference { summary, pass, detail }))
}

fn bits(values: &Values, row: usize) -> Option<i64> {
    match values {
        Values::Whole(values) => values.get(row).copied(),
        Values::Real(values) => values.get(row).map(|value| value.to_bits().into()),
    }
}

fn cell(values: &Values, row: usize) -> String {
    match values {
        _ if row >= values.len() => "no row".into(),
        Values::Whole(values) => values[row].to_string(),
        Values::Real(values) if values[row].is_nan() => "null".into(),
        Values::Real(values) => format!("{:?}", values[row]),
    }
}
