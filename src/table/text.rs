//! CSV and TSV, as programs and spreadsheets write them.

use super::header::{self, Header};
use super::number::{Cell, Mark, trim};
use super::{Fault, Filter, Kind, Selection, Values, lost_digits, require_room};
use crate::base::limits::{self, MAX_LINE_BYTES, MAX_ROWS};
use crate::base::memory;
use arrow_schema::DataType;
use csv::StringRecord;
use rayon::prelude::*;
use std::ops::{ControlFlow, Range};

/// The bytes that one thread reads at a time.
const PIECE_BYTES: usize = 1 << 20;
/// The rows from which the decimal mark is told.
const SAMPLE_ROWS: usize = 1000;

pub struct Source {
    text: String,
    header: Header,
}

/// A line of the body that is not blank.
struct Row<'a> {
    record: &'a StringRecord,
    /// Which of the record's fields are cells: runs of spaces leave empty ones between them.
    cells: &'a [usize],
    /// Where it is in the text, perhaps with blank lines before it.
    bytes: Range<usize>,
}

/// The lines that are no data rows, but that the user may have taken for some.
#[derive(Default)]
struct Skipped {
    headers: usize,
    commented: usize,
}

impl Row<'_> {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |&field| trim(&self.record[field]))
    }

    /// `#N/A` and its like are a spreadsheet's broken cells, in a row that must not vanish.
    fn is_comment(&self) -> bool {
        let first = self.cell(0);
        first.starts_with('#') && !(first == "#N/A" || first.ends_with(['!', '?']) && !first.contains(' '))
    }
}

/// Refuses what is no text, and what has too long a line or too many. The start of a file will do.
pub fn check(text: &str) -> Result<(), String> {
    let bytes = text.as_bytes();
    if bytes.iter().take(1 << 12).any(|&byte| byte == 0) {
        return Err(
            "this is neither Parquet, Arrow IPC nor text in UTF-8 or in UTF-16 with a byte-order mark".into(),
        );
    }
    let mut start = 0;
    while let Some(window) = bytes.get(start..=start + MAX_LINE_BYTES) {
        start += 1 + window.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).ok_or_else(|| {
            format!(
                "line {} is longer than the limit of {MAX_LINE_BYTES} bytes",
                1 + line_ends(&bytes[..start])
            )
        })?;
    }
    // A row takes four bytes at the least, so most files need no counting.
    let ends = if bytes.len() as u64 > 4 * MAX_ROWS { line_ends(bytes) } else { 0 };
    limits::check(ends.saturating_sub(1), MAX_ROWS, "lines below the first")
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

pub fn open(content: Vec<u8>, is_known: &dyn Fn(&str) -> bool) -> Result<(Vec<String>, Source), String> {
    memory::require(content.len() as u64)?;
    let mut text = encoding_rs::UTF_8.decode(&content).0.into_owned();
    drop(content);
    check(&text)?;
    if !text.trim_end().contains('\n') {
        text = text.replace('\r', "\n");
    }
    let header = header::find(&text, is_known)
        .ok_or("no line names the columns; add a header such as `rof,layer,x,y,z`")?;
    if header.separator == b' ' && text.contains('\t') {
        text = text.replace('\t', " ");
    }
    let mut source = Source { text, header };
    let names = &mut source.header.names;
    while names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    if source.has_unnamed_index() {
        source.header.names.insert(0, String::new());
    }
    Ok((source.header.names.clone(), source))
}

impl Source {
    pub(super) fn read(&self, wanted: &[(usize, Kind)], filters: &[Filter]) -> Result<Selection, Fault> {
        require_room(line_ends(self.text.as_bytes()), wanted)?;
        let mark = self.decimal_mark(wanted);
        let read = |piece| self.read_piece(piece, wanted, filters, mark);
        let pieces: Vec<_> = self.pieces().into_par_iter().map(read).collect();
        let mut sound = Vec::new();
        let (mut headers, mut commented) = (0, 0);
        for piece in pieces {
            // Counting lines is slow, so it is done for the first fault alone.
            let (piece, skipped) = piece.map_err(|(bytes, fault)| Fault {
                place: Some(format!("line {}", self.line(&bytes))),
                ..fault
            })?;
            sound.push(piece);
            headers += skipped.headers;
            commented += skipped.commented;
        }
        let mut all = Selection::join(sound, wanted);
        let rounded = all.values.iter().zip(wanted).filter(|(values, _)| self.has_six_digits(values));
        let names = rounded.map(|(_, &(column, _))| &self.header.names[column]);
        all.notices.extend(names.map(|name| lost_digits(name, "that were printed as 1.23457e+06 is")));
        for (count, what) in [
            (self.header.rows_above, "rows of numbers above the header"),
            (headers, "repeats of the header"),
            (commented, "whole rows that start with #"),
        ] {
            all.notices.extend((count > 0).then(|| format!("skipped {count} {what}")));
        }
        Ok(all)
    }

    /// Whether the largest whole number was printed with six digits at most, as C++ and spreadsheets do unasked.
    fn has_six_digits(&self, values: &Values) -> bool {
        let Some(most) = values.most().filter(|&most| most >= 1_000_000) else { return false };
        let spelled = format!("{most:e}");
        let (digits, power) = spelled.split_once('e').unwrap_or_default();
        let fraction = digits.get(2..).filter(|fraction| (2..=5).contains(&fraction.len()));
        fraction.is_some_and(|fraction| {
            let ways = [(".", "e"), (".", "E"), (",", "E")];
            ways.iter().any(|(mark, e)| self.text.contains(&format!("{mark}{fraction}{e}+{power:0>2}")))
        })
    }

    /// The line, from 1, of data row `wanted`.
    pub fn line_of(&self, wanted: usize) -> usize {
        let mut rows = 0;
        let line = self.visit_data(|row| {
            rows += 1;
            if rows > wanted { ControlFlow::Break(self.line(&row.bytes)) } else { ControlFlow::Continue(()) }
        });
        line.unwrap_or(0)
    }

    /// The line of the row in these `bytes`.
    fn line(&self, bytes: &Range<usize>) -> usize {
        let own = &self.text.as_bytes()[bytes.clone()];
        let start = bytes.end - own.trim_ascii_start().len();
        1 + line_ends(&self.text.as_bytes()[..start])
    }

    /// Hands each data row to `take`, until it breaks.
    fn visit_data<T>(&self, mut take: impl FnMut(&Row) -> ControlFlow<T>) -> Option<T> {
        self.visit(self.header.end..self.text.len(), |row| {
            if row.is_comment() || self.repeats_header(row) { ControlFlow::Continue(()) } else { take(row) }
        })
    }

    /// Hands each row in `range` to `take`, until it breaks.
    fn visit<T>(&self, range: Range<usize>, mut take: impl FnMut(&Row) -> ControlFlow<T>) -> Option<T> {
        let mut reader = header::reader(&self.text[range.clone()], self.header.separator);
        let (mut record, mut cells) = (StringRecord::new(), Vec::new());
        let mut start = range.start;
        // Reading cannot fail: the text is in memory and in UTF-8, and rows may have any length.
        while reader.read_record(&mut record).unwrap_or(false) {
            cells.clear();
            cells.extend(
                (0..record.len()).filter(|&field| self.header.separator != b' ' || !record[field].is_empty()),
            );
            let bytes = start..range.start + reader.position().byte() as usize;
            start = bytes.end;
            let row = Row { record: &record, cells: &cells, bytes };
            if (0..cells.len()).all(|column| row.cell(column).is_empty()) {
                continue;
            }
            if let ControlFlow::Break(result) = take(&row) {
                return Some(result);
            }
        }
        None
    }

    /// Whether the rows start with an index that the header leaves out, as pandas and R print them.
    fn has_unnamed_index(&self) -> bool {
        let columns = self.header.names.len();
        let one_more = |row: &Row| row.cells.len() == columns + 1 && !row.cell(columns).is_empty();
        self.header.separator == b' '
            && self.visit_data(|row| ControlFlow::Break(one_more(row))) == Some(true)
    }

    fn repeats_header(&self, row: &Row) -> bool {
        let last = self.header.names.len().saturating_sub(1);
        let same = |column: usize| self.header.names.get(column).is_some_and(|name| row.cell(column) == name);
        same(last) && (0..last).all(same)
    }

    /// Whether a quote that is never closed has made one cell of the rows after it.
    fn swallows_rows(&self, row: &Row) -> bool {
        let separator = char::from(self.header.separator);
        let is_row = |line: &str| line.split(separator).count() >= self.header.names.len();
        row.record.as_slice().contains('\n')
            && row.record.iter().any(|field| field.lines().skip(1).any(is_row))
    }

    /// The mark that most of the first real numbers have last.
    fn decimal_mark(&self, wanted: &[(usize, Kind)]) -> Mark {
        let (mut rows, mut commas_ahead) = (0, 0);
        self.visit_data(|row| {
            for &(column, _) in wanted.iter().filter(|(_, kind)| *kind != Kind::Whole) {
                let cell = row.cell(column);
                commas_ahead += cell.rfind(',').cmp(&cell.rfind('.')) as i32;
            }
            rows += 1;
            if rows < SAMPLE_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        if commas_ahead > 0 { Mark::Comma } else { Mark::Point }
    }

    /// Cuts the body at line ends that are outside quotes.
    fn pieces(&self) -> Vec<Range<usize>> {
        let bytes = self.text.as_bytes();
        let quotes = |part: &[u8]| {
            if part.contains(&b'"') { part.iter().filter(|&&byte| byte == b'"').count() } else { 0 }
        };
        let mut pieces = Vec::new();
        let mut start = self.header.end;
        while start < bytes.len() {
            let mut end = bytes.len().min(start + PIECE_BYTES);
            let mut count = quotes(&bytes[start..end]);
            for line in bytes[end..].split_inclusive(|&byte| byte == b'\n') {
                (end, count) = (end + line.len(), count + quotes(line));
                if count % 2 == 0 {
                    break;
                }
            }
            pieces.push(start..end);
            start = end;
        }
        pieces
    }

    fn read_piece(
        &self,
        piece: Range<usize>,
        wanted: &[(usize, Kind)],
        filters: &[Filter],
        mark: Mark,
    ) -> Result<(Selection, Skipped), (Range<usize>, Fault)> {
        let mut values: Vec<Values> =
            wanted.iter().map(|&(_, kind)| Values::with_capacity(kind, 0)).collect();
        let (mut kept, mut skipped) = (Vec::new(), Skipped::default());
        let tests: Vec<_> =
            filters.iter().map(|filter| (filter.column, filter.test(&DataType::Utf8))).collect();
        let mut take = |row: &Row| {
            if row.is_comment() && !self.swallows_rows(row) {
                let is_number = |&(column, _): &(usize, Kind)| {
                    column == 0 || Cell::parse(row.cell(column), mark).is_number()
                };
                skipped.commented += usize::from(wanted.iter().all(is_number));
                return Ok(());
            }
            if self.repeats_header(row) {
                skipped.headers += 1;
                return Ok(());
            }
            self.check_shape(row).map_err(|problem| (None, problem))?;
            let cell = |column| Cell::parse(row.cell(column), mark);
            if !filters.is_empty() {
                kept.push(tests.iter().all(|(column, keeps)| keeps(cell(*column))));
                if kept.last() == Some(&false) {
                    return Ok(());
                }
            }
            wanted.iter().zip(&mut values).try_for_each(|(&(column, kind), values)| {
                cell(column).push_to(values, kind).map_err(|problem| {
                    let has_number = wanted.iter().any(|&(column, _)| cell(column).is_number());
                    let advice = if has_number {
                        ""
                    } else {
                        "; if the line holds units or a remark, start it with #"
                    };
                    (Some(column), problem + advice)
                })
            })
        };
        let fault = self.visit(piece, |row| match take(row) {
            Ok(()) => ControlFlow::Continue(()),
            Err((column, problem)) => {
                ControlFlow::Break((row.bytes.clone(), Fault { place: None, column, problem }))
            }
        });
        fault.map_or(Ok((Selection { values, kept, ..Selection::default() }, skipped)), Err)
    }

    /// A row with a cell too many or too few would put numbers under the wrong names.
    fn check_shape(&self, row: &Row) -> Result<(), String> {
        let (cells, columns) = (row.cells.len(), self.header.names.len());
        if self.swallows_rows(row) {
            return Err("a quote opens here and takes in the rows below; close it".into());
        }
        if cells >= columns && (columns..cells).all(|column| row.cell(column).is_empty()) {
            return Ok(());
        }
        let advice = match self.header.separator {
            b',' if cells > columns => "numbers with decimal commas need quotes, or `;` as the separator",
            _ => "complete the row, or start the line with # if it is a remark",
        };
        Err(format!("the row has {cells} cells, but the header has {columns}; {advice}"))
    }
}
