//! Pixels or compact clusters, checked against their chips and put into the order that the back ends take.

use super::Clusters;
use super::intervals::Coverage;
use crate::base::error::{Error, Result};
use crate::base::limits::{self, MAX_ROFS, MAX_ROWS};
use crate::geometry::chips::Chips;
use crate::geometry::dictionary::Dictionary;
use crate::geometry::matrix::Matrix;
use itstrack_core::clustering::{box_of, covered_slot, packed_chip, packed_shape};
use itstrack_core::data::{ClusterShape, Items, NONE, PackedCluster};
use rayon::prelude::*;
use std::sync::Arc;

/// What the chips have sent in one time frame, by readout frame.
#[derive(Debug)]
pub(crate) struct ChipData {
    pub rof_numbers: Vec<u64>,
    /// Where each readout frame starts among the items, and then their number.
    pub starts: Vec<u32>,
    items: OwnItems,
    /// Each item's row in the input, unless they are the same.
    rows: Option<Vec<u32>>,
    /// The rows that give a pixel again, and its item.
    pub duplicates: Vec<(u32, u32)>,
    /// The input's rows, those that were left out included.
    pub input_rows: usize,
    /// Each readout frame's least value in the columns that pass through.
    pub stamps: Vec<(&'static str, Vec<i64>)>,
    pub coverage: Coverage,
}

#[derive(Debug)]
enum OwnItems {
    Pixels(Vec<[u16; 3]>),
    Compact { clusters: Vec<PackedCluster>, patterns: Vec<u32>, shapes: Vec<ClusterShape> },
}

/// The rows of an input, whichever items they hold.
pub(crate) struct InputRows<'a> {
    pub count: usize,
    /// Each one's readout frame; empty if there is only one.
    pub rof: &'a [i64],
    /// When each one's readout frame begins and ends (ns); empty if `rof` says all.
    pub intervals: [&'a [i64]; 2],
    /// Each one's chip, row and column.
    pub pixel: &'a (dyn Fn(usize) -> [i64; 3] + Sync),
    /// Whether each one is wanted; empty if all are.
    pub kept: &'a [bool],
    pub stamps: &'a [(&'static str, Vec<i64>)],
    /// Where a row is, as a message gives it.
    pub place: &'a dyn Fn(usize) -> String,
}

impl ChipData {
    pub fn items(&self) -> Items<'_> {
        match &self.items {
            OwnItems::Pixels(pixels) => Items::Pixels(pixels),
            OwnItems::Compact { clusters, patterns, shapes } => Items::Compact { clusters, patterns, shapes },
        }
    }

    /// That of items which lie elsewhere, in their order already: compact clusters with these `shapes`, or pixels.
    pub fn without_items(
        rof_numbers: Vec<u64>,
        starts: Vec<u32>,
        shapes: Option<&[ClusterShape]>,
    ) -> ChipData {
        let compact = |shapes: &[_]| OwnItems::Compact {
            clusters: Vec::new(),
            patterns: Vec::new(),
            shapes: shapes.into(),
        };
        ChipData {
            input_rows: starts[rof_numbers.len()] as usize,
            rof_numbers,
            starts,
            items: shapes.map_or(OwnItems::Pixels(Vec::new()), compact),
            rows: None,
            duplicates: Vec::new(),
            stamps: Vec::new(),
            coverage: Coverage::default(),
        }
    }

    /// The shapes that its compact clusters name.
    pub fn shapes(&self) -> &[ClusterShape] {
        if let OwnItems::Compact { shapes, .. } = &self.items { shapes } else { &[] }
    }

    pub fn are_pixels(&self) -> bool {
        matches!(self.items, OwnItems::Pixels(_))
    }

    /// The number of its items.
    pub fn len(&self) -> usize {
        self.starts[self.rof_numbers.len()] as usize
    }

    /// An item's row in the input.
    pub fn row(&self, item: u32) -> u32 {
        self.rows.as_ref().map_or(item, |rows| rows[item as usize])
    }

    /// For each row of the input, the value that its item has; `NONE` for one that was left out.
    pub fn by_row(&self, of_items: &[u32]) -> Vec<u32> {
        let mut values = vec![NONE; self.input_rows];
        let own = (0..of_items.len() as u32).map(|item| (self.row(item), item));
        for (row, item) in own.chain(self.duplicates.iter().copied()) {
            values[row as usize] = of_items[item as usize];
        }
        values
    }

    /// Takes the input's rows in `order`, or else as they are.
    fn new(input: &InputRows, chips: &Chips, order: Option<Vec<u32>>, items: OwnItems) -> Result<ChipData> {
        let row = |item: usize| order.as_ref().map_or(item, |order| order[item] as usize);
        let count = order.as_ref().map_or(input.count, Vec::len);
        let rof = |item: usize| input.rof_of(row(item));
        let mut starts: Vec<u32> = (0..count)
            .filter(|&item| item == 0 || rof(item) != rof(item - 1))
            .map(|item| item as u32)
            .collect();
        limits::check(starts.len(), MAX_ROFS, "readout frames").map_err(Error::Input)?;
        let rof_numbers = starts.iter().map(|&item| rof(item as usize) as u64).collect();
        starts.push(count as u32);
        let least = |values: &[i64]| {
            let of_rof = |ends: &[u32]| (ends[0]..ends[1]).map(|item| values[row(item as usize)]).min();
            starts.windows(2).filter_map(of_rof).collect()
        };
        let stamps = input.stamps.iter().map(|(name, values)| (*name, least(values))).collect();
        let coverage = input.coverage(chips, &starts, &row)?;
        Ok(ChipData {
            coverage,
            rof_numbers,
            starts,
            items,
            rows: order,
            duplicates: Vec::new(),
            input_rows: input.count,
            stamps,
        })
    }
}

impl InputRows<'_> {
    fn rof_of(&self, row: usize) -> i64 {
        self.rof.get(row).copied().unwrap_or(0)
    }

    fn fault(&self, row: usize, problem: String) -> Error {
        Error::Input(format!("{}: {problem}", (self.place)(row)))
    }

    /// Each row's chip, row and column; zeros for one that is not wanted.
    fn checked(&self, chips: &Chips, matrix: Matrix) -> Result<Vec<[u16; 3]>> {
        let InputRows { count, rof, pixel, kept, .. } = *self;
        limits::check(count, MAX_ROWS, "rows").map_err(Error::Input)?;
        if !rof.is_empty() && rof.len() != count {
            return Err(Error::Input(format!("rof has {} values, but there are {count} rows", rof.len())));
        }
        let check = |nth: usize| {
            if kept.get(nth) == Some(&false) {
                return Ok([0; 3]);
            }
            if let Some(number) = rof.get(nth).filter(|&&number| number < 0) {
                return Err(format!("the readout frame is {number}, but must not be negative"));
            }
            let [chip, row, col] = pixel(nth);
            matrix.check(row, col)?;
            Ok([chips.known(chip)?, row as u16, col as u16])
        };
        let all: Option<Vec<_>> = (0..count).into_par_iter().map(|nth| check(nth).ok()).collect();
        all.ok_or_else(|| {
            let (row, problem) =
                (0..count).find_map(|row| Some((row, check(row).err()?))).unwrap_or_default();
            self.fault(row, problem)
        })
    }

    /// What the intervals cover. `starts` group the items by readout frame, and `row` gives each item's.
    fn coverage(&self, chips: &Chips, starts: &[u32], row: &dyn Fn(usize) -> usize) -> Result<Coverage> {
        let [from, to] = self.intervals;
        if from.is_empty() {
            return Ok(Coverage::default());
        }
        let rofs = 0..starts.len() as u32 - 1;
        let begins: Vec<i64> = rofs.clone().map(|rof| from[row(starts[rof as usize] as usize)]).collect();
        let mut ends = vec![None; covered_slot(rofs.end, 0) as usize];
        for (rof, items) in rofs.clone().zip(starts.windows(2)) {
            for row in (items[0]..items[1]).map(|item| row(item as usize)) {
                let layer = chips.get((self.pixel)(row)[0]).map_or(0, |chip| chip.layer);
                let end = *ends[covered_slot(rof, layer.into()) as usize].get_or_insert(to[row]);
                if end != to[row] {
                    let (from, to) = (from[row], to[row]);
                    let problem = format!(
                        "layer {layer} has readout frames from {from} ns both to {end} and to {to} ns"
                    );
                    return Err(self.fault(row, problem));
                }
            }
        }
        // A layer that begins nothing there covers no more than that readout frame.
        let of_rofs = ends.chunks(covered_slot(1, 0) as usize).zip(&begins);
        let ends = of_rofs.flat_map(|(ends, begin)| ends.iter().map(move |end| end.unwrap_or(begin + 1)));
        let slots: Vec<u32> = (0..=rofs.end).map(|rof| covered_slot(rof, 0)).collect();
        Ok(Coverage::new(&begins, &slots, &ends.collect::<Vec<_>>()))
    }

    /// The wanted rows by readout frame, then by `key`, then as they come; none if all rows are `in_order` as they are.
    fn order<K: Ord + Send>(
        &self,
        key: impl Fn(usize) -> K + Sync,
        in_order: impl Fn(&(i64, K), &(i64, K)) -> bool + Sync,
    ) -> Option<Vec<u32>> {
        let InputRows { count, rof, kept, .. } = *self;
        let whole = |row: usize| (rof.get(row).copied().unwrap_or(0), key(row));
        if !kept.contains(&false)
            && (1..count).into_par_iter().all(|row| in_order(&whole(row - 1), &whole(row)))
        {
            return None;
        }
        let wanted = (0..count).into_par_iter().filter(|&row| kept.get(row) != Some(&false));
        let mut keyed: Vec<_> = wanted.map(|row| (whole(row), row as u32)).collect();
        keyed.par_sort_unstable();
        Some(keyed.into_iter().map(|(_, row)| row).collect())
    }
}

impl Clusters {
    /// These clusters, which are none, with pixels in their place.
    pub(crate) fn holding_pixels(mut self, input: &InputRows) -> Result<Clusters> {
        let (chips, matrix) = self.chips_and_matrix("pixels")?;
        let mut pixels = input.checked(chips, matrix)?;
        let (mut order, mut duplicates) = (input.order(|row| pixels[row], PartialOrd::lt), Vec::new());
        if let Some(order) = &mut order {
            let pixel = |row: u32| (input.rof_of(row as usize), pixels[row as usize]);
            let mut distinct = Vec::with_capacity(order.len());
            for rows in order.chunk_by(|&a, &b| pixel(a) == pixel(b)) {
                duplicates.extend(rows[1..].iter().map(|&row| (row, distinct.len() as u32)));
                distinct.push(rows[0]);
            }
            pixels = distinct.iter().map(|&row| pixels[row as usize]).collect();
            *order = distinct;
        }
        let data = ChipData::new(input, chips, order, OwnItems::Pixels(pixels))?;
        if let Some(&(row, _)) = duplicates.iter().min() {
            self.origin.warnings.push(format!(
                "{}: this pixel is given twice in one readout frame; {} such rows count once",
                (input.place)(row as usize),
                duplicates.len()
            ));
        }
        Ok(self.holding(ChipData { duplicates, ..data }))
    }

    /// The same with compact clusters, which have these pattern ids. `patterns` are O2's bytes, in the rows' order.
    pub(crate) fn holding_compact(self, input: &InputRows, ids: &[i64], patterns: &[u8]) -> Result<Clusters> {
        let (chips, matrix) = self.chips_and_matrix("compact clusters")?;
        let corners = input.checked(chips, matrix)?;
        let dictionary = self.calibration.dictionary.clone();
        let starts = pattern_starts(input, ids, patterns, dictionary.as_deref())?;
        let shapes = dictionary.unwrap_or_default().shapes.clone();
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let patterns: Vec<u32> = patterns.chunks(4).map(word).collect();
        let pack = |nth: usize| packed(corners[nth], ids[nth] as u16, starts[nth]);
        let kept = input.kept;
        let sticks_out = |&nth: &usize| {
            kept.get(nth) != Some(&false) && reaches_off_chip(pack(nth), &shapes, &patterns, matrix)
        };
        if let Some(row) = (0..input.count).into_par_iter().find_first(sticks_out) {
            return Err(
                input.fault(row, format!("this cluster's shape reaches off its chip; {WRONG_DICTIONARY}"))
            );
        }
        let order = input.order(|row| packed_chip(pack(row)), PartialOrd::le);
        let clusters = match &order {
            Some(order) => order.iter().map(|&row| pack(row as usize)).collect(),
            None => (0..input.count).map(pack).collect(),
        };
        let data = ChipData::new(input, chips, order, OwnItems::Compact { clusters, patterns, shapes })?;
        Ok(self.holding(data))
    }

    fn holding(mut self, data: ChipData) -> Clusters {
        self.origin.skipped_rows = data.input_rows - data.len();
        self.conditions.has_pixels = true;
        Clusters { chip_data: Some(Arc::new(data)), ..self }
    }

    pub(crate) fn chips_and_matrix(&self, items: &str) -> Result<(&Chips, Matrix)> {
        let chips = self.calibration.chips.as_ref().ok_or_else(|| {
            Error::Input(format!(
                "{items} need the places of their chips; give a table of them with --chips, or name a folder that has \
                 chips.csv.gz"
            ))
        })?;
        Ok((chips, self.detector.matrix(items)?))
    }
}

/// The compact cluster with this chip, row and column, this pattern id, and a pattern that starts at this byte.
pub(super) fn packed(corner: [u16; 3], id: u16, pattern: u32) -> PackedCluster {
    let [chip, row, col] = corner.map(u32::from);
    PackedCluster { chip_and_shape: chip << 16 | u32::from(id), row_and_col: row << 16 | col, pattern }
}

pub(super) fn reaches_off_chip(
    cluster: PackedCluster,
    shapes: &[ClusterShape],
    patterns: &[u32],
    matrix: Matrix,
) -> bool {
    let own = box_of(cluster, shapes[packed_shape(cluster) as usize], patterns);
    let is_beyond = |first: u32, span: u32, all: u16| u64::from(first) + u64::from(span) > all.into();
    is_beyond(own.top, own.rows, matrix.rows) || is_beyond(own.left, own.columns, matrix.columns)
}

/// The length of the pattern that these bytes start with, and whether it has any pixel; none if they end before it.
pub(super) fn first_pattern(bytes: &[u8]) -> Option<(usize, bool)> {
    let places = bytes.first_chunk().map(|&[rows, columns]| usize::from(rows) * usize::from(columns))?;
    let bits = bytes.get(2..2 + places.div_ceil(8))?;
    let first_on = (0..).step_by(8).zip(bits).find(|(_, byte)| **byte != 0);
    Some((
        2 + bits.len(),
        first_on.is_some_and(|(before, byte)| before + (byte.leading_zeros() as usize) < places),
    ))
}

const WRONG_DICTIONARY: &str = "is the dictionary the one that the clusters were made with?";

/// The byte at which each cluster's pattern starts, or `NONE`. Each one's length is in its first two bytes.
fn pattern_starts(
    input: &InputRows,
    ids: &[i64],
    patterns: &[u8],
    given: Option<&Dictionary>,
) -> Result<Vec<u32>> {
    limits::check(patterns.len(), 1 << 31, "bytes of patterns").map_err(Error::Input)?;
    let (default, mut next) = (Dictionary::default(), 0);
    let start_of = |(row, &id): (usize, &i64)| {
        let listed =
            usize::try_from(id).ok().and_then(|id| *given.unwrap_or(&default).has_pattern.get(id)?);
        let lack = if given.is_some() { "the dictionary does not list" } else { "needs a --dictionary" };
        if !listed.ok_or_else(|| input.fault(row, format!("pattern_id is {id}, which {lack}")))? {
            return Ok(NONE);
        }
        let start = next;
        let Some((length, has_pixel)) = first_pattern(&patterns[start..]) else {
            let problem = "the patterns end before this cluster's; are they given, with --patterns, and";
            return Err(input.fault(row, format!("{problem} {WRONG_DICTIONARY}")));
        };
        if !has_pixel {
            return Err(input.fault(row, format!("this cluster's pattern has no pixel; {WRONG_DICTIONARY}")));
        }
        next += length;
        Ok(start as u32)
    };
    let starts = ids.iter().enumerate().map(start_of).collect::<Result<_>>()?;
    match patterns.len() - next {
        0 => Ok(starts),
        left => Err(Error::Input(format!("{left} bytes of the patterns are left over; {WRONG_DICTIONARY}"))),
    }
}
