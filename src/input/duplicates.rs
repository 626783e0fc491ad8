//! Rows that are there more than once, as after a join or a job that was run again.

use super::Rows;
use super::names::Role;
use crate::table::Values;
use foldhash::fast::RandomState;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

/// Leaves out each row that is the same as an earlier one in every column that was read. Returns their number.
pub fn remove(rows: &mut Rows) -> usize {
    let columns: Vec<&Values> = rows.values.values().collect();
    let count = columns.first().map_or(0, |values| values.len());
    let cells = |row: usize| {
        columns.iter().map(move |values| match values {
            Values::Whole(values) => values[row] as u64,
            Values::Real(values) => values[row].to_bits().into(),
        })
    };
    let state = &RandomState::default();
    let repeats_in = |group: Range<usize>| {
        let mut firsts = HashMap::with_capacity_and_hasher(group.len(), state.clone());
        group.filter(move |&row| {
            let mut hasher = state.build_hasher();
            cells(row).for_each(|cell| hasher.write_u64(cell));
            let first = *firsts.entry(hasher.finish()).or_insert(row);
            first != row && cells(first).eq(cells(row))
        })
    };
    // Readout frames that are in order are searched one by one, which stays within the cache.
    let mut starts = vec![0];
    if let Some(Values::Whole(rofs)) = rows.values.get(&Role::Rof)
        && rofs.is_sorted()
    {
        starts.extend((1..count).filter(|&row| rofs[row] != rofs[row - 1]));
    }
    starts.push(count);
    let repeats: Vec<usize> =
        starts.par_windows(2).flat_map_iter(|ends| repeats_in(ends[0]..ends[1])).collect();
    if !repeats.is_empty() {
        let mut kept = vec![true; count];
        repeats.iter().for_each(|&row| kept[row] = false);
        rows.retain(&kept);
    }
    repeats.len()
}
