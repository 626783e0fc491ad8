//! Finding the header of a text table, and with it the separator.

use super::number::{Cell, Mark, trim};
use crate::base::limits::MAX_LINE_BYTES;

/// A space stands for any run of spaces and tabs. The star is that of ROOT's `TTree::Scan`.
const SEPARATORS: [u8; 6] = [b',', b';', b'\t', b'|', b'*', b' '];
/// How far down the header is looked for, in lines. It must also start within the length of the longest line.
const MAX_LINES: usize = 1000;

pub struct Header {
    pub names: Vec<String>,
    pub separator: u8,
    /// Where the line after it starts.
    pub end: usize,
    /// The rows of numbers above it, which are not read.
    pub rows_above: usize,
}

/// A reader of rows of any length, which passes over blank lines.
pub fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// The trimmed cells of one line; none if it lacks the separator.
fn split(line: &str, separator: u8) -> Vec<String> {
    let line = if separator == b' ' { line.replace('\t', " ") } else { line.to_owned() };
    // Setting up a reader takes far longer than reading a line.
    if !line.contains(char::from(separator)) {
        return Vec::new();
    }
    let record = reader(&line, separator).into_records().next().and_then(Result::ok).unwrap_or_default();
    let mut cells: Vec<String> = Vec::new();
    for cell in record.iter().map(trim).filter(|cell| separator != b' ' || !cell.is_empty()) {
        match cells.last_mut() {
            // In `x [cm]  y [cm]`, a unit is no column of its own.
            Some(name) if separator == b' ' && cell.starts_with(['[', '(']) => *name += cell,
            _ => cells.push(cell.to_owned()),
        }
    }
    cells
}

/// The line above the data that has the most known names; the lowest of those that tie.
pub fn find(text: &str, is_known: &dyn Fn(&str) -> bool) -> Option<Header> {
    let is_number =
        |cell: &&String| [Mark::Point, Mark::Comma].iter().any(|&mark| Cell::parse(cell, mark).is_number());
    let mut best: Option<((usize, usize), Header)> = None;
    let (mut end, mut rows_above) = (0, 0);
    for line in text.split_inclusive('\n').take(MAX_LINES) {
        if end.max(line.trim_end().len()) > MAX_LINE_BYTES {
            break;
        }
        end += line.len();
        // NumPy writes the header as a comment.
        let uncommented = line.trim_start_matches(['#', '\u{feff}']);
        let splits = SEPARATORS.map(|separator| (separator, split(uncommented, separator)));
        let is_data = splits.iter().any(|(_, cells)| {
            let numbers = cells.iter().filter(is_number).count();
            numbers >= 3 && 2 * numbers >= cells.iter().filter(|cell| !cell.is_empty()).count()
        });
        if is_data {
            if best.as_ref().is_some_and(|((known, _), _)| *known >= 2) {
                break;
            }
            rows_above += usize::from(!line.starts_with('#'));
            continue;
        }
        // Reversed, so that of two separators that tie, the one listed first is taken.
        for (separator, names) in splits.into_iter().rev().filter(|(_, names)| names.len() >= 2) {
            let known = names.iter().filter(|name| is_known(name)).count();
            let rank = (known, usize::from(known < 2 && separator != b' '));
            if best.as_ref().is_none_or(|(best, _)| rank >= *best) {
                best = Some((rank, Header { names, separator, end, rows_above }));
            }
        }
        // A table of one column, such as a list of chips, has no separator to go by.
        let alone = trim(uncommented);
        if best.as_ref().is_none_or(|((known, _), _)| *known == 0) && is_known(alone) {
            best = Some(((1, 0), Header { names: vec![alone.into()], separator: b',', end, rows_above }));
        }
    }
    best.map(|(_, header)| header)
}
