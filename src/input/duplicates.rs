//! Rows that are there more than once, as after a join or a job that was run again.

use super::Rows;
use super::names::Role;
use crate::clusters::screen::rofs_are_sorted;
use crate::table::Values;
use foldhash::fast::RandomState;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

/// The bits that each row has in the sets that rule most rows out.
const BITS_PER_ROW: usize = 24;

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
    let position = |role| match rows.values.get(&role) {
        Some(Values::Real(values)) => Some(&values[..]),
        _ => None,
    };
    let positions: Vec<&[f32]> = [Role::X, Role::Y, Role::Z].into_iter().filter_map(position).collect();
    let state = &RandomState::default();
    let repeats_in = |group: Range<usize>| {
        let suspects = suspects(&positions, group);
        let mut firsts = HashMap::with_capacity_and_hasher(suspects.len(), state.clone());
        suspects.into_iter().filter(move |&row| {
            let mut hasher = state.build_hasher();
            cells(row).for_each(|cell| hasher.write_u64(cell));
            let first = *firsts.entry(hasher.finish()).or_insert(row);
            first != row && cells(first).eq(cells(row))
        })
    };
    // Readout frames that are in order are searched one by one, which stays within the cache.
    let (mut starts, mut start) = (vec![0], 0);
    if let Some(Values::Whole(rofs)) = rows.values.get(&Role::Rof)
        && rofs_are_sorted(rofs)
    {
        while let Some(&rof) = rofs.get(start) {
            start += rofs[start..].partition_point(|&other| other == rof);
            starts.push(start);
        }
    } else {
        starts.push(count);
    }
    let repeats: Vec<usize> =
        starts.par_windows(2).flat_map_iter(|ends| repeats_in(ends[0]..ends[1])).collect();
    if !repeats.is_empty() {
        let mut kept = vec![true; count];
        repeats.iter().for_each(|&row| kept[row] = false);
        rows.retain(&kept);
    }
    repeats.len()
}

/// The rows of `group` whose position has the same hash as another's. They are few, and include all duplicates.
fn suspects(positions: &[&[f32]], group: Range<usize>) -> Vec<usize> {
    let bits = (BITS_PER_ROW * group.len()).next_power_of_two().ilog2().clamp(u64::BITS.ilog2(), u32::BITS);
    let mut hashes = vec![0_u32; group.len()];
    for column in positions {
        for (hash, value) in hashes.iter_mut().zip(&column[group.clone()]) {
            *hash = (hash.rotate_left(15) ^ value.to_bits()).wrapping_mul(0x9e37_79b9);
        }
    }
    let place = |hash: u32| {
        let bit = (hash >> (u32::BITS - bits)) as usize;
        (bit / 64, 1_u64 << (bit % 64))
    };
    // The hashes that were seen once, and those that were seen again.
    let mut seen = vec![[0_u64; 2]; (1 << bits) / 64];
    for (word, bit) in hashes.iter().copied().map(place) {
        let [once, again] = seen[word];
        seen[word] = [once | bit, again | once & bit];
    }
    let is_shared = |(word, bit): (usize, u64)| seen[word][1] & bit != 0;
    let rows: Vec<(usize, u32)> = group.zip(hashes).filter(|&(_, hash)| is_shared(place(hash))).collect();
    // The whole hash rules out most of these, whose other columns would have to be fetched from memory.
    let mut is_repeated = HashMap::with_capacity_and_hasher(rows.len(), RandomState::default());
    for &(_, hash) in &rows {
        is_repeated.entry(hash).and_modify(|is_repeated| *is_repeated = true).or_insert(false);
    }
    rows.into_iter().filter(|(_, hash)| is_repeated[hash]).map(|(row, _)| row).collect()
}
