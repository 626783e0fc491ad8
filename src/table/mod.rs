//! Columns of numbers in files of any supported format, read and written. Nothing here knows what they mean.

mod arrow;
mod cells;
pub(crate) mod compressed;
mod content;
mod encode;
mod filter;
mod floats;
mod header;
mod ipc;
mod nesting;
pub(crate) mod number;
mod pages;
mod parquet;
pub(crate) mod parts;
mod spares;
mod text;
mod thrift;

pub use content::hush_decoders;
pub use encode::{Format, Value, encoded_for};
pub use filter::Filter;
pub use spares::Spares;

use crate::base::error::{Error, Result};
use crate::base::limits::{self, Allowance, MAX_COLUMNS, MAX_ROWS};
use crate::base::{digest, memory};
use arrow_array::RecordBatchReader;
use content::Form;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// An open table whose column names are known.
pub struct Table {
    /// What messages call it.
    pub name: String,
    /// Its columns' names, as written. The members of a struct are columns such as `hits.x`.
    pub columns: Vec<String>,
    /// Of the file or folder, as it was read.
    pub checksum: String,
    body: Body,
}

enum Body {
    /// One for each file, and at least one.
    Arrow(Vec<arrow::Source>),
    Text(text::Source),
}

/// How a column is to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Whole,
    /// A whole number, to which a fraction is rounded.
    Rounded,
    /// Divided by this before it is rounded to 32 bits.
    Real(f64),
    /// As `Real(1.0)`, with NaN for an empty cell.
    RealOrEmpty,
}

/// A column that was read.
#[derive(Debug)]
pub enum Values {
    Whole(Vec<i64>),
    Real(Vec<f32>),
}

/// The part of a table that was asked for.
///
/// If a column of it holds lists, each entry of those counts as a data row, and the other columns are repeated.
#[derive(Default)]
pub struct Selection {
    /// The columns, in the order of asking.
    pub values: Vec<Values>,
    /// With filters, whether each data row was kept.
    pub kept: Vec<bool>,
    /// With lists, the number of entries in each row of the table.
    pub list_lengths: Vec<u32>,
    /// What was passed over, for the user to know.
    pub notices: Vec<String>,
}

impl Table {
    /// Opens a file, a folder of parts, or standard input for `-`, and recognises the format from the content.
    ///
    /// In text, the header is the line above the data with the most cells that `is_known`.
    pub fn open(path: &Path, is_known: &dyn Fn(&str) -> bool) -> Result<Table> {
        if !path.is_dir() || path == "-" {
            return Table::of_file(path, 1, is_known);
        }
        let (parts, name) = (parts::list(path)?, path.display().to_string());
        let (mut sources, mut checksums) = (Vec::new(), Vec::new());
        for part in &parts {
            let table = Table::of_file(&path.join(part), parts.len(), is_known)?;
            let Body::Arrow(own) = table.body else {
                return Err(fault(&table.name)("it is text, but a part must be Parquet or Arrow IPC".into()));
            };
            sources.extend(own.into_iter().map(|source| source.with_constants(parts::keys(part))));
            checksums.push(table.checksum);
        }
        // Writers leave empty parts, whose columns may be others.
        if sources.iter().any(|source| source.rows > 0) {
            sources.retain(|source| source.rows > 0);
        }
        let first =
            sources.first().ok_or_else(|| fault(&name)("it is a folder with no Parquet parts".into()))?;
        let (mut columns, mut seen) = (first.columns.clone(), HashSet::<&String>::from_iter(&first.columns));
        columns.extend(
            sources.iter().flat_map(|source| &source.columns).filter(|name| seen.insert(name)).cloned(),
        );
        Table {
            name,
            columns,
            checksum: parts::joint_checksum(&parts, &checksums),
            body: Body::Arrow(sources),
        }
        .checked()
    }

    /// The file is one of so many `parts`.
    fn of_file(path: &Path, parts: usize, is_known: &dyn Fn(&str) -> bool) -> Result<Table> {
        let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
        let content = content::read(path).map_err(Error::io(path))?.map_err(fault(&name))?;
        let (checksum, allowance) = (digest::of(&content), Allowance::of(content.len()).among(parts));
        let (columns, body) = recognise(&name, content, allowance, is_known).map_err(fault(&name))?;
        Table { name, columns, checksum, body }.checked()
    }

    fn checked(self) -> Result<Table> {
        limits::check(self.columns.len(), MAX_COLUMNS, "columns").map_err(fault(&self.name))?;
        Ok(self)
    }

    /// A table that is in memory already. None of its data is copied.
    pub fn of_batches(name: &str, batches: impl RecordBatchReader) -> Result<Table> {
        let source = arrow::Source::of_batches(name, batches).map_err(fault(name))?;
        let columns = source.columns.clone();
        Ok(Table { name: name.into(), columns, checksum: String::new(), body: Body::Arrow(vec![source]) })
    }

    /// Reads the `wanted` columns of the rows that pass every filter.
    pub fn read(&self, wanted: &[(usize, Kind)], filters: &[Filter]) -> Result<Selection> {
        let (mut pieces, mut rows) = (Vec::new(), 0);
        let mut add = |piece: Result<Selection, Fault>, name: &str| {
            let piece = piece.map_err(|fault| fault.in_file(name, &self.columns))?;
            rows += piece.values.first().map_or(0, Values::len).max(piece.kept.len());
            pieces.push(piece);
            limits::check(rows, MAX_ROWS, "rows").map_err(fault(&self.name))
        };
        match &self.body {
            Body::Text(source) => add(source.read(wanted, filters), &self.name)?,
            Body::Arrow(sources) => {
                for source in sources {
                    add(source.read(&self.columns, wanted, filters), &source.name)?;
                }
            }
        }
        if pieces.len() > 1 {
            require_room(rows, wanted).map_err(fault(&self.name))?;
        }
        Ok(Selection::join(pieces, wanted))
    }

    /// Whether a column holds a list in each row.
    pub fn has_lists(&self, column: usize) -> bool {
        matches!(&self.body, Body::Arrow(sources) if sources[0].has_lists(&self.columns, column))
    }

    /// The position of the column with exactly this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let position = self.columns.iter().position(|column| column == name);
        position.ok_or_else(|| Error::Input(format!("{}: there is no column {name}", self.name)))
    }

    /// Reads every row of the columns with exactly these names.
    pub fn read_named(&self, names: &[impl AsRef<str>], kind: Kind) -> Result<Vec<Values>> {
        let wanted: Result<Vec<_>> =
            names.iter().map(|name| Ok((self.column(name.as_ref())?, kind))).collect();
        Ok(self.read(&wanted?, &[])?.values)
    }

    /// Where row `row` of the table is, as a message gives it.
    pub fn place(&self, mut row: usize) -> String {
        match &self.body {
            Body::Text(source) => format!("{}, line {}", self.name, source.line_of(row)),
            Body::Arrow(sources) => {
                let holder = sources
                    .iter()
                    .find(|source| row.checked_sub(source.rows).map(|rest| row = rest).is_none());
                format!("{}, row {row}", holder.map_or(&self.name, |source| &source.name))
            }
        }
    }
}

/// What [`Table::checksum`] would be; none for a pipe, which can be read only once.
pub fn checksum(path: &Path) -> Result<Option<String>> {
    if !path.is_dir() || path == "-" {
        return digest::of_file(path);
    }
    let parts = parts::list(path)?;
    let checksums: Result<Option<Vec<_>>> =
        parts.iter().map(|part| digest::of_file(&path.join(part))).collect();
    Ok(checksums?.map(|checksums| parts::joint_checksum(&parts, &checksums)))
}

/// The table's row that holds a data row, and what a message adds to say where in its lists, if it has any.
pub fn row_and_entry(list_lengths: &[u32], mut data_row: usize) -> (usize, String) {
    let holds = |&length: &u32| data_row.checked_sub(length as usize).map(|rest| data_row = rest).is_none();
    match list_lengths.iter().position(holds) {
        Some(row) => (row, format!(", entry {data_row}")),
        None => (data_row, String::new()),
    }
}

fn fault(name: &str) -> impl Fn(String) -> Error {
    move |problem| Error::Input(format!("{name}: {problem}"))
}

fn recognise(
    name: &str,
    mut content: Vec<u8>,
    allowance: Allowance,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<(Vec<String>, Body), String> {
    if let Form::Compressed(codec) = Form::of(&content)? {
        content = compressed::unpack(&content, codec, allowance)?;
    }
    let source = match Form::of(&content)? {
        Form::Compressed(compressed::Codec::Gzip) => return Err("it is gzipped twice; unpack it once".into()),
        Form::Compressed(_) => return Err("it is compressed twice; unpack it once".into()),
        Form::Text => {
            return text::open(content, is_known).map(|(columns, source)| (columns, Body::Text(source)));
        }
        Form::Parquet => parquet::open(name, content.into(), allowance)?,
        Form::Ipc => ipc::open(name, content.into(), allowance)?,
    };
    Ok((source.columns.clone(), Body::Arrow(vec![source])))
}

/// Refuses rows for which there is no memory, with what is then made of them.
fn require_room(rows: usize, wanted: &[(usize, Kind)]) -> Result<(), String> {
    let bytes = |&(_, kind): &(usize, Kind)| if matches!(kind, Kind::Whole | Kind::Rounded) { 8 } else { 4 };
    memory::require(rows as u64 * (16 + wanted.iter().map(bytes).sum::<u64>()))
}

/// What went wrong in reading, and where.
struct Fault {
    place: Option<String>,
    column: Option<usize>,
    problem: String,
}

impl From<String> for Fault {
    fn from(problem: String) -> Fault {
        Fault { place: None, column: None, problem }
    }
}

impl Fault {
    fn in_file(self, name: &str, columns: &[String]) -> Error {
        let place = self.place.map(|place| format!(", {place}")).unwrap_or_default();
        let column = self.column.map(|column| format!(", column {}", columns[column])).unwrap_or_default();
        Error::Input(format!("{name}{place}{column}: {}", self.problem))
    }
}

impl Selection {
    /// The pieces of a table, one after another.
    fn join(mut pieces: Vec<Selection>, wanted: &[(usize, Kind)]) -> Selection {
        if pieces.len() == 1 {
            return pieces.remove(0);
        }
        let mut all = Selection::default();
        let mut columns: Vec<Vec<Values>> = wanted.iter().map(|_| Vec::new()).collect();
        for piece in pieces {
            columns.iter_mut().zip(piece.values).for_each(|(parts, part)| parts.push(part));
            all.kept.extend(piece.kept);
            all.list_lengths.extend(piece.list_lengths);
            all.notices.extend(piece.notices);
        }
        all.notices.dedup();
        let joined = columns.into_par_iter().zip(wanted).map(|(parts, &(_, kind))| Values::join(kind, parts));
        Selection { values: joined.collect(), ..all }
    }
}

/// The notice for a column of whole numbers that were rounded, in this way, before they were stored.
fn lost_digits(column: &str, how: &str) -> String {
    format!(
        "column {column} has whole numbers {how}, so they have lost digits, and readout frames whose numbers were \
         close have merged; store it as an integer"
    )
}

impl Values {
    fn with_capacity(kind: Kind, rows: usize) -> Values {
        match kind {
            Kind::Whole | Kind::Rounded => Values::Whole(Vec::with_capacity(rows)),
            _ => Values::Real(Vec::with_capacity(rows)),
        }
    }

    /// The largest of its whole numbers.
    fn most(&self) -> Option<i64> {
        if let Values::Whole(values) = self { values.iter().copied().max() } else { None }
    }

    pub fn len(&self) -> usize {
        match self {
            Values::Whole(values) => values.len(),
            Values::Real(values) => values.len(),
        }
    }

    /// The numbers of a column that was read as [`Kind::Whole`].
    pub fn into_whole(self) -> Vec<i64> {
        let Values::Whole(values) = self else { unreachable!("the column was read as real") };
        values
    }

    /// The numbers of any other column.
    pub fn into_real(self) -> Vec<f32> {
        let Values::Real(values) = self else { unreachable!("the column was read as whole") };
        values
    }

    /// The parts of a column of this `kind`, one after another.
    fn join(kind: Kind, parts: Vec<Values>) -> Values {
        match kind {
            Kind::Whole | Kind::Rounded => {
                Values::Whole(parts.into_iter().map(Values::into_whole).collect::<Vec<_>>().concat())
            }
            _ => Values::Real(parts.into_iter().map(Values::into_real).collect::<Vec<_>>().concat()),
        }
    }
}
