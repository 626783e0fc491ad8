//! Reading columns of Arrow's arrays, whether they come from Parquet, from Arrow IPC or from memory.

use super::content::damaged;
use super::nesting::{self, Leaf};
use super::{Fault, Filter, Kind, Selection, Values, cells, lost_digits, require_room};
use crate::base::limits::{self, Allowance, MAX_ROWS};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, StringArray};
use arrow_schema::{DataType, Field};
use rayon::prelude::*;
use std::iter::repeat_n;
use std::ops::Range;

/// The successive rows of one column.
pub type Arrays<'a> = Box<dyn Iterator<Item = Result<ArrayRef, String>> + 'a>;

/// Where arrays come from.
pub trait Decoder: Send + Sync {
    /// The column that `leaf` is in. Its other leaves may be left out.
    fn arrays(&self, leaf: &Leaf) -> Result<Arrays<'_>, String>;
}

impl Decoder for Vec<RecordBatch> {
    fn arrays(&self, &Leaf { root, .. }: &Leaf) -> Result<Arrays<'_>, String> {
        Ok(Box::new(self.iter().map(move |batch| Ok(batch.column(root).clone()))))
    }
}

/// One file, or a table in memory.
pub struct Source {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: usize,
    leaves: Vec<Leaf>,
    allowance: Allowance,
    decoder: Box<dyn Decoder>,
}

impl Source {
    pub fn new<'a>(
        name: &str,
        fields: impl Iterator<Item = &'a Field>,
        rows: u64,
        allowance: Allowance,
        decoder: impl Decoder + 'static,
    ) -> Result<Source, String> {
        limits::check(rows, MAX_ROWS, "rows")?;
        let (columns, leaves) = nesting::leaves(fields)?.into_iter().unzip();
        Ok(Source {
            name: name.into(),
            columns,
            rows: rows as usize,
            leaves,
            allowance,
            decoder: Box::new(decoder),
        })
    }

    pub fn of_batches(name: &str, reader: impl RecordBatchReader) -> Result<Source, String> {
        let schema = reader.schema();
        let batches: Vec<RecordBatch> =
            reader.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        let rows = batches.iter().map(|batch| batch.num_rows() as u64).sum();
        Source::new(name, schema.fields().iter().map(AsRef::as_ref), rows, Allowance::of(usize::MAX), batches)
    }

    /// Adds columns that have one value throughout, unless it has them.
    pub fn with_constants<'a>(mut self, constants: impl Iterator<Item = (&'a str, &'a str)>) -> Source {
        for (name, value) in constants {
            if !self.columns.iter().any(|own| own == name) {
                self.columns.push(name.into());
                self.leaves.push(Leaf::new(0, Some(value.into())));
            }
        }
        self
    }

    /// Its leaf for one of the `columns` of the whole table, whose other parts may have them in another order.
    fn leaf(&self, columns: &[String], column: usize) -> Option<&Leaf> {
        let is_it = |&own: &usize| self.columns.get(own) == Some(&columns[column]);
        [column].into_iter().chain(0..self.columns.len()).find(is_it).map(|own| &self.leaves[own])
    }

    pub fn has_lists(&self, columns: &[String], column: usize) -> bool {
        self.leaf(columns, column).is_some_and(|leaf| leaf.has_lists)
    }

    pub(super) fn read(
        &self,
        columns: &[String],
        wanted: &[(usize, Kind)],
        filters: &[Filter],
    ) -> Result<Selection, Fault> {
        let open = |number: usize| {
            let fault = |problem| Err(Fault { place: None, column: Some(number), problem });
            match self.leaf(columns, number) {
                None => fault("other parts have it, but this one has not".into()),
                Some(leaf) if cells::has_cells(&leaf.kind) => Ok(Column { source: self, leaf, number }),
                Some(leaf) => fault(format!("it holds {}, but must hold numbers", leaf.kind)),
            }
        };
        let all = wanted.iter().map(|&(column, _)| column).chain(filters.iter().map(|filter| filter.column));
        let all = all.map(open).collect::<Result<Vec<_>, _>>()?;
        let lengths =
            all.iter().find(|column| column.leaf.has_lists).map(Column::list_lengths).transpose()?;
        let lengths = lengths.as_deref();
        let rows = lengths.map_or(self.rows, |lengths| lengths.iter().map(|&length| length as usize).sum());
        self.allowance.check_bytes(rows as u64 * wanted.len() as u64 * size_of::<f32>() as u64)?;
        require_room(rows, wanted)?;

        let mut kept = vec![true; if filters.is_empty() { 0 } else { rows }];
        for (filter, column) in filters.iter().zip(&all[wanted.len()..]) {
            let keeps = filter.test(&column.leaf.kind);
            column.visit(lengths, |array, picks, row| {
                cells::visit(array, picks, &mut |cell| {
                    kept[*row] &= keeps(cell);
                    *row += 1;
                    Ok(())
                })
            })?;
        }
        let read = |(column, &(_, kind)): (&Column, &(usize, Kind))| column.read(kind, lengths, &kept, rows);
        let values: Vec<Result<Values, Fault>> = all.par_iter().zip(wanted).map(read).collect();
        let values: Vec<Values> = values.into_iter().collect::<Result<_, _>>()?;
        let notices = all.iter().zip(&values).filter_map(|(column, values)| {
            let bits = [(DataType::Float32, 24), (DataType::Float16, 11)];
            let (kind, bits) = bits.into_iter().find(|(kind, _)| *kind == column.leaf.kind)?;
            let how = || format!("beyond the {} that its type {kind} can count to", 1 << bits);
            (values.most()? >= 1 << bits).then(|| lost_digits(&columns[column.number], &how()))
        });
        Ok(Selection {
            notices: notices.collect(),
            values,
            kept,
            list_lengths: lengths.unwrap_or_default().to_vec(),
        })
    }
}

/// A column that is being read.
struct Column<'a> {
    source: &'a Source,
    leaf: &'a Leaf,
    /// In the whole table.
    number: usize,
}

impl Column<'_> {
    fn fault(&self, place: Option<String>, problem: String) -> Fault {
        Fault { place, column: Some(self.number), problem }
    }

    /// Hands `take` each run of the table's rows, with its values and perhaps the span of each row's list.
    fn decode(
        &self,
        mut take: impl FnMut(Range<usize>, ArrayRef, Option<Vec<Range<usize>>>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let fault = |problem| self.fault(None, problem);
        let wrong_length = || fault(damaged("the column has another length than the table"));
        let mut row = 0;
        for array in self.source.decoder.arrays(self.leaf).map_err(fault)? {
            let array = array.map_err(fault)?;
            let rows = row..row + array.len();
            row = Some(rows.end).filter(|&end| end <= self.source.rows).ok_or_else(wrong_length)?;
            let (values, spans) = nesting::flatten(self.leaf, array);
            take(rows, values, spans)?;
        }
        if row == self.source.rows { Ok(()) } else { Err(wrong_length()) }
    }

    fn list_lengths(&self) -> Result<Vec<u32>, Fault> {
        let (mut lengths, mut entries) = (Vec::new(), 0_u64);
        self.decode(|_, _, spans| {
            for span in spans.into_iter().flatten() {
                entries = entries.saturating_add(span.len() as u64);
                lengths.push(span.len() as u32);
            }
            Ok(self.source.allowance.check_rows(entries)?)
        })?;
        Ok(lengths)
    }

    /// Hands `take` each array, with the places of its cells unless they are all, and the number of the data row
    /// to count on. With the `lengths` of lists, a column that has none gives each cell once for each entry.
    fn visit(
        &self,
        lengths: Option<&[u32]>,
        mut take: impl FnMut(&dyn Array, Option<&[usize]>, &mut usize) -> Result<(), String>,
    ) -> Result<(), Fault> {
        let mut row = 0;
        let mut take = |array: &dyn Array, picks: Option<Vec<usize>>| {
            take(array, picks.as_deref(), &mut row).map_err(|problem| {
                let (row, entry) = super::row_and_entry(lengths.unwrap_or_default(), row);
                self.fault(Some(format!("row {row}{entry}")), problem)
            })
        };
        if let Some(value) = &self.leaf.constant {
            let count = lengths.map_or(self.source.rows, |lengths| lengths.iter().sum::<u32>() as usize);
            return take(&StringArray::from(vec![value.as_str()]), Some(vec![0; count]));
        }
        self.decode(|rows, values, spans| {
            let Some(lengths) = lengths.map(|lengths| &lengths[rows.clone()]) else {
                return take(&values, None);
            };
            let Some(spans) = spans else {
                let picks =
                    lengths.iter().enumerate().flat_map(|(row, &length)| repeat_n(row, length as usize));
                return take(&values, Some(picks.collect()));
            };
            if let Some(row) = (0..spans.len()).find(|&row| spans[row].len() != lengths[row] as usize) {
                let problem = format!(
                    "its list has {} entries, but another column's has {}",
                    spans[row].len(),
                    lengths[row]
                );
                return Err(self.fault(Some(format!("row {}", rows.start + row)), problem));
            }
            match spans.first().zip(spans.last()) {
                Some((first, last)) if spans.windows(2).all(|pair| pair[0].end == pair[1].start) => {
                    take(&values.slice(first.start, last.end - first.start), None)
                }
                _ => take(&values, Some(spans.into_iter().flatten().collect())),
            }
        })
    }

    fn read(&self, kind: Kind, lengths: Option<&[u32]>, kept: &[bool], rows: usize) -> Result<Values, Fault> {
        let mut values = Values::with_capacity(kind, rows - kept.iter().filter(|&&kept| !kept).count());
        self.visit(lengths, |array, picks, row| {
            if kept.is_empty() && picks.is_none() && cells::extend_in_bulk(&mut values, kind, array) {
                *row += array.len();
                return Ok(());
            }
            cells::visit(array, picks, &mut |cell| {
                if kept.get(*row) != Some(&false) {
                    cell.push_to(&mut values, kind)?;
                }
                *row += 1;
                Ok(())
            })
        })?;
        Ok(values)
    }
}
