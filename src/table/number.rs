//! One cell's value, whether its file holds it as a number or as text.

use super::{Kind, Values};

/// A cell, before it is given the type of its column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Empty,
    Whole(i128),
    Real(f64),
    Text(&'a str),
}

/// The sign between a number's whole part and its fraction. The other one groups thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

/// A cell's text without the spaces and quotes around it.
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'-' | b'0'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9'] => text,
        _ => text
            .trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}')),
    }
}

impl<'a> Cell<'a> {
    /// Reads trimmed text.
    pub fn parse(text: &'a str, mark: Mark) -> Cell<'a> {
        if text.is_empty() {
            return Cell::Empty;
        }
        let plain = if mark == Mark::Point || !text.contains('.') { Cell::plain(text) } else { None };
        plain.or_else(|| Cell::local(text, mark)).unwrap_or(Cell::Text(text))
    }

    fn plain(text: &str) -> Option<Cell<'static>> {
        // Layers and most event numbers are short, and need no float's parser.
        if text.len() <= 4
            && let Ok(small) = text.parse::<u16>()
        {
            return Some(Cell::Real(small.into()));
        }
        // A float holds every whole number below 2⁵³ exactly. Event numbers go beyond that.
        let number: f64 = text.parse().ok()?;
        let large = if number.abs() >= 9e15 { text.parse().ok() } else { None };
        Some(large.map_or(Cell::Real(number), Cell::Whole))
    }

    /// A number as a spreadsheet shows it in some country, or a truth value.
    fn local(text: &str, mark: Mark) -> Option<Cell<'static>> {
        let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
        let groups = |c: char| c == grouping || matches!(c, '\'' | '’' | '\u{a0}' | '\u{202f}' | ' ');
        let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let mut buffer = [0; 64];
        let mut length = 0;
        let mut write = |part: &str| {
            buffer.get_mut(length..length + part.len())?.copy_from_slice(part.as_bytes());
            length += part.len();
            Some(())
        };
        let unsigned = whole.strip_prefix(['-', '\u{2212}']).inspect(|_| _ = write("-")).unwrap_or(whole);
        let grouped = unsigned.contains(groups);
        for (place, group) in unsigned.split(groups).enumerate() {
            let fits = if place == 0 {
                (1..=3).contains(&group.len()) && !group.starts_with('0')
            } else {
                group.len() == 3
            };
            write(group).filter(|()| fits || !grouped)?;
        }
        if whole.len() < text.len() {
            write(".")?;
            write(fraction)?;
        }
        let flag = || text.to_lowercase().parse::<bool>().ok().map(|flag| Cell::Whole(flag.into()));
        Cell::plain(std::str::from_utf8(&buffer[..length]).ok()?).or_else(flag)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Cell::Whole(_) | Cell::Real(_))
    }

    /// Appends the value to a column of this `kind`, or says why it cannot be.
    #[inline]
    pub fn push_to(self, values: &mut Values, kind: Kind) -> Result<(), String> {
        let divisor = if let Kind::Real(divisor) = kind { divisor } else { 1.0 };
        match (values, self) {
            (Values::Real(values), Cell::Real(number)) => values.push((number / divisor) as f32),
            (Values::Real(values), Cell::Whole(number)) => values.push((number as f64 / divisor) as f32),
            (Values::Real(values), Cell::Empty) if kind == Kind::RealOrEmpty => values.push(f32::NAN),
            (Values::Whole(values), Cell::Whole(number)) if number as i64 as i128 == number => {
                values.push(number as i64)
            }
            (Values::Whole(values), Cell::Real(number))
                if number.abs() < 9e15 && number as i64 as f64 == number =>
            {
                values.push(number as i64);
            }
            (Values::Whole(values), Cell::Real(number)) if kind == Kind::Rounded && number.abs() < 9e15 => {
                values.push(number.round() as i64)
            }
            _ => return Err(self.complaint()),
        }
        Ok(())
    }

    #[cold]
    fn complaint(self) -> String {
        match self {
            Cell::Empty => "the value is missing".into(),
            Cell::Whole(number) => format!("{number} is above the limit of {}", i64::MAX),
            Cell::Real(number) if number.fract() == 0.0 => {
                format!("{number:e} has lost digits; store it as an integer")
            }
            Cell::Real(number) => format!("{number} is not a whole number"),
            Cell::Text(text) => {
                format!("`{}` is not a number", text.chars().take(40).collect::<String>().escape_debug())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decimal_mark_decides_what_the_other_sign_means() {
        for (text, with_point, with_comma) in [
            ("1.234", Some(1.234), Some(1234.0)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("-1,5", None, Some(-1.5)),
            ("0.125", Some(0.125), None),
            ("−1.234,5", None, Some(-1234.5)),
            ("1'234'567", Some(1234567.0), Some(1234567.0)),
            ("2,5E-03", None, Some(0.0025)),
            ("12 34", None, None),
            ("-", None, None),
        ] {
            for (mark, number) in [(Mark::Point, with_point), (Mark::Comma, with_comma)] {
                assert_eq!(Cell::parse(text, mark), number.map_or(Cell::Text(text), Cell::Real), "{mark:?}");
            }
        }
    }

    #[test]
    fn a_large_event_number_keeps_every_digit() {
        assert_eq!(Cell::parse("9007199254740993", Mark::Point), Cell::Whole((1 << 53) + 1));
    }
}
