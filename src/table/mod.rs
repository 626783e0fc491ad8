//! Columns of numbers in files of any supported format, read and written. Nothing here knows what they mean.

mod arrow;
mod content;
mod encode;
mod header;
mod ipc;
pub(crate) mod number;
mod parquet;
mod text;
mod thrift;

pub use arrow::IS_DECODING;
pub use encode::{Format, Value};

use crate::base::error::{Error, Result};
use crate::base::limits::{self, Allowance, MAX_COLUMNS, MAX_ROWS};
use arrow_array::RecordBatchReader;
use content::Form;
use std::path::Path;

/// An open table whose column names are known.
pub struct Table {
    /// What messages call it.
    pub name: String,
    /// Its columns' names, as written.
    pub columns: Vec<String>,
    /// Of the file, as it was read.
    pub checksum: String,
    allowance: Allowance,
    body: Body,
}

enum Body {
    Arrow(arrow::Source),
    Text(text::Source),
}

/// How a column is to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Whole,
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

/// Keeps the rows whose cell in `column` equals one of `values`, as a number or as text.
pub struct Filter {
    pub column: usize,
    pub values: Vec<String>,
}

/// The part of a table that was asked for.
#[derive(Default)]
pub struct Selection {
    /// The columns, in the order of asking.
    pub values: Vec<Values>,
    /// With filters, whether each data row was kept.
    pub kept: Vec<bool>,
    /// What was passed over, for the user to know.
    pub notices: Vec<String>,
}

impl Table {
    /// Opens a file, or standard input for `-`, and recognises its format from its content.
    ///
    /// In text, the header is the line above the data with the most cells that `is_known`.
    pub fn open(path: &Path, is_known: &dyn Fn(&str) -> bool) -> Result<Table> {
        let name =
            if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
        let fault = |problem| Error::Input(format!("{name}: {problem}"));
        let content = content::read(path).map_err(Error::io(path))?.map_err(fault)?;
        let checksum = crate::base::digest::of(&content);
        let allowance = Allowance::of(content.len());
        let (columns, body) = recognise(content, allowance, is_known).map_err(fault)?;
        limits::check(columns.len(), MAX_COLUMNS, "columns").map_err(fault)?;
        Ok(Table { name, columns, checksum, allowance, body })
    }

    /// A table that is in memory already. None of its data is copied.
    pub fn of_batches(name: &str, batches: impl RecordBatchReader) -> Result<Table> {
        let fault = |problem| Error::Input(format!("{name}: {problem}"));
        let source = arrow::Source::collect(batches).map_err(|error| fault(error.to_string()))?;
        limits::check(source.rows(), MAX_ROWS, "rows").map_err(fault)?;
        Ok(Table {
            name: name.into(),
            columns: source.names(),
            checksum: String::new(),
            allowance: Allowance::of(usize::MAX),
            body: Body::Arrow(source),
        })
    }

    /// Reads the `wanted` columns of the rows that pass every filter.
    pub fn read(&self, wanted: &[(usize, Kind)], filters: &[Filter]) -> Result<Selection> {
        let beyond = |problem| Error::Input(format!("{}: {problem}", self.name));
        if let Body::Arrow(source) = &self.body {
            let cells = source.rows() as u64 * wanted.len() as u64;
            self.allowance.check_bytes(cells * size_of::<f32>() as u64).map_err(beyond)?;
        }
        let selection = match &self.body {
            Body::Arrow(source) => source.read(wanted, filters),
            Body::Text(source) => source.read(wanted, filters),
        };
        let selection = selection.map_err(|fault| {
            let column = fault.column.map(|column| format!(", column {}", self.columns[column]));
            let place = fault.place.map(|place| format!(", {place}"));
            let (place, column) = (place.unwrap_or_default(), column.unwrap_or_default());
            Error::Input(format!("{}{place}{column}: {}", self.name, fault.problem))
        })?;
        let rows = selection.values.first().map_or(0, Values::len).max(selection.kept.len());
        limits::check(rows, MAX_ROWS, "rows").map_err(beyond)?;
        Ok(selection)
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

    /// Where data row `row` is, as a message gives it.
    pub fn place(&self, row: usize) -> String {
        match &self.body {
            Body::Arrow(_) => format!("{}, row {row}", self.name),
            Body::Text(source) => format!("{}, line {}", self.name, source.line_of(row)),
        }
    }
}

fn recognise(
    mut content: Vec<u8>,
    allowance: Allowance,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<(Vec<String>, Body), String> {
    if Form::of(&content)? == Form::Gzip {
        content = content::gunzip(&content)?;
    }
    let source = match Form::of(&content)? {
        Form::Gzip => return Err("it is gzipped twice; unpack it once".into()),
        Form::Text => {
            return text::open(content, is_known).map(|(columns, source)| (columns, Body::Text(source)));
        }
        Form::Parquet => arrow::Source::Parquet(parquet::File::open(content.into(), allowance)?),
        Form::Ipc => ipc::read(&content, allowance)?,
    };
    Ok((source.names(), Body::Arrow(source)))
}

/// What went wrong in reading, and where.
struct Fault {
    place: Option<String>,
    column: Option<usize>,
    problem: String,
}

impl Values {
    fn new(kind: Kind) -> Values {
        if kind == Kind::Whole { Values::Whole(Vec::new()) } else { Values::Real(Vec::new()) }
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
            Kind::Whole => {
                Values::Whole(parts.into_iter().map(Values::into_whole).collect::<Vec<_>>().concat())
            }
            _ => Values::Real(parts.into_iter().map(Values::into_real).collect::<Vec<_>>().concat()),
        }
    }
}
