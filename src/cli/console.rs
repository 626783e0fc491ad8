//! Answers go to standard output, and messages and progress to standard error.

use crate::base::error::{Error, Result};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Prints a line of a command's answer. A reader that has left, as `head` does, is no failure.
pub fn answer(text: impl Display) -> Result<()> {
    answered(writeln!(io::stdout(), "{text}"))
}

/// The same for an answer that something else has printed.
pub fn answered(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io(Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}

/// Tells the user something. If nobody listens, the work goes on.
pub fn tell(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn warning(text: impl Display) {
    tell(format_args!("warning: {text}"));
}

pub fn error(text: impl Display) {
    tell(format_args!("error: {text}"));
}

/// A count with its thousands parted: 2,366,421.
pub fn grouped(count: impl Display) -> String {
    let mut text = count.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// A count with its noun: `1 vertex`, or `1,200 vertices`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// Rows of cells as aligned lines: the first column to the left, and the others to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let cell = |(column, cell): (usize, &String)| match (column, widths[column]) {
        (0, width) => format!("{cell:<width$}"),
        (_, width) => format!("  {cell:>width$}"),
    };
    let line = |row: &Vec<String>| row.iter().enumerate().map(cell).collect::<String>().trim_end().to_owned();
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_parted_from_the_right() {
        assert_eq!(
            [0, 999, 1000, 366852, 2366421].map(super::grouped),
            ["0", "999", "1,000", "366,852", "2,366,421"]
        );
    }
}
