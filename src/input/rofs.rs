//! The numbers of readout frames: making them where no one column has them, and noticing where they repeat.

use super::Rows;
use super::names::Role;
use crate::clusters::screen::rofs_are_sorted;
use crate::table::Values;
use std::collections::HashMap;
use std::iter::repeat_n;

/// Two runs of rows that share this many layers are no mere pieces of a file that is sorted by layer.
const SHARED_LAYERS: u32 = 3;

/// Gives a table of lists that has no numbers those of its rows, and joins the two of `--columns rof=orbit+rof`.
pub fn number(rows: &mut Rows) -> Result<(), String> {
    let numbers = match (rows.whole(Role::RofPeriod), rows.whole(Role::Rof)) {
        (Some(periods), Some(own)) => {
            let most = own.iter().copied().max().unwrap_or(0);
            let joined = |(&period, &own): (&i64, &i64)| {
                period.checked_mul(most.checked_add(1)?)?.checked_add(own).filter(|_| own >= 0)
            };
            let numbers: Option<Vec<i64>> = periods.iter().zip(&own).map(joined).collect();
            numbers
                .ok_or("the two columns of --columns rof= are negative, or too large to make one number of")?
        }
        (_, Some(own)) => own,
        _ if rows.list_lengths.is_empty() => return Ok(()),
        _ => {
            let all = of_lists(&rows.list_lengths);
            rows.numbers
                .as_ref()
                .map(|kept| kept.iter().map(|&entry| all[entry as usize]).collect())
                .unwrap_or(all)
        }
    };
    rows.values.insert(Role::Rof, Values::Whole(numbers));
    Ok(())
}

/// For each entry of lists with these lengths, the number of its row.
pub fn of_lists(lengths: &[u32]) -> Vec<i64> {
    (0..).zip(lengths).flat_map(|(row, &length)| repeat_n(row, length as usize)).collect()
}

/// A warning, if different readout frames seem to have one number.
pub fn reuse(rofs: &[i64], layers: &[u8], orbits: Option<&[i64]>) -> Option<String> {
    orbits.and_then(|orbits| across_orbits(rofs, orbits)).or_else(|| coming_back(rofs, layers))
}

fn across_orbits(rofs: &[i64], orbits: &[i64]) -> Option<String> {
    let mut spans = HashMap::new();
    for row in (0..rofs.len())
        .filter(|&row| row == 0 || (rofs[row], orbits[row]) != (rofs[row - 1], orbits[row - 1]))
    {
        let (first, last) = spans.entry(rofs[row]).or_insert((orbits[row], orbits[row]));
        (*first, *last) = (orbits[row].min(*first), orbits[row].max(*last));
    }
    let wider_than = |orbits| spans.iter().filter(move |(_, (first, last))| last.abs_diff(*first) >= orbits);
    // A few readout frames may reach into the next orbit.
    let most_reach_on = 2 * wider_than(1).count() > spans.len();
    let (rof, (first, last)) = wider_than(if most_reach_on { 1 } else { 2 }).min()?;
    Some(format!(
        "readout frame {rof} has clusters from orbit {first} to {last}, so frames of different orbits seem to share \
         numbers, and are merged; to keep them apart, pass --columns rof=orbit+NAME with the name of their column"
    ))
}

/// As in files that were joined, or with a counter that has overflowed.
fn coming_back(rofs: &[i64], layers: &[u8]) -> Option<String> {
    if rofs_are_sorted(rofs) {
        return None;
    }
    let runs = || rofs.chunk_by(|a, b| a == b);
    let (mut seen, mut start, mut first) =
        (HashMap::<i64, u64, foldhash::fast::RandomState>::default(), 0, None);
    for run in runs() {
        let own = layers[start..][..run.len()].iter().fold(0_u64, |set, layer| set | 1 << (layer % 64));
        let earlier = seen.entry(run[0]).or_default();
        first = first.or(((*earlier & own).count_ones() >= SHARED_LAYERS).then_some(run[0]));
        (*earlier, start) = (*earlier | own, start + run.len());
    }
    // Shuffled rows have many runs of each number, and every second one goes down.
    let (count, falls) = (runs().count(), rofs.windows(2).filter(|pair| pair[0] > pair[1]).count());
    let rof = first.filter(|_| count <= 4 * seen.len() || 5 * falls < 2 * count)?;
    Some(format!(
        "the number of readout frame {rof} comes back after others, and all its rows are merged; if they are different \
         frames, name what tells them apart, as in --columns rof=run+event, or make them separate inputs"
    ))
}
