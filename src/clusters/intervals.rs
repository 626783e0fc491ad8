//! Clusters that come with intervals of time, as when layers have readout frames of different lengths.
//!
//! Each distinct start begins a readout frame, and an interval covers all that begin within it. Two intervals
//! then share an instant exactly if they cover a common readout frame.

use itstrack_core::data::RofRange;

/// The column under which results give the start of their readout frame.
pub const STAMP: &str = "time_from";
/// The most readout frames that one interval may cover, as each search looks through them all.
const MAX_COVERED: usize = 64;

/// Checks the intervals of so many `rows`, and numbers the readout frames by them. `rofs` are the user's, if any.
pub fn number_rofs(
    [from, to]: [&[i64]; 2],
    rofs: &[i64],
    rows: usize,
    place: &dyn Fn(usize) -> String,
) -> Result<Vec<i64>, String> {
    if from.len() != rows || to.len() != rows {
        let (from, to) = (from.len(), to.len());
        return Err(format!(
            "{rows} rows have {from} values of time_from and {to} of time_to; each needs both"
        ));
    }
    if rows == 0 {
        return Ok(Vec::new());
    }
    let mut starts = from.to_vec();
    starts.sort_unstable();
    starts.dedup();
    let first_from = |time: i64| starts.partition_point(|&start| start < time);
    for (row, (&from, &to)) in from.iter().zip(to).enumerate() {
        if to <= from {
            return Err(format!("{}: time_to ({to} ns) must be after time_from ({from} ns)", place(row)));
        }
        if first_from(to) - first_from(from) > MAX_COVERED {
            return Err(format!(
                "{}: over {MAX_COVERED} other intervals start between {from} and {to} ns; time_from and time_to must be \
                 the ends of the cluster's readout frame",
                place(row)
            ));
        }
    }
    let places: Vec<usize> = from.iter().map(|&from| first_from(from)).collect();
    let numbers = users_numbers(rofs, &places, starts.len()).unwrap_or_else(|| {
        let shortest = from.iter().zip(to).map(|(from, to)| to.abs_diff(*from)).min().unwrap_or(1) as f64;
        // Counted from one to the next, so that rounded lengths open no gaps.
        let steps = |from: i64, to: i64| ((to as f64 - from as f64) / shortest).round().min(1e12) as i64;
        let later = starts.windows(2).map(|pair| steps(pair[0], pair[1]).max(1));
        let all = [steps(0, starts[0]).max(0)].into_iter().chain(later);
        all.scan(0_i64, |number, step| Some(*number + step).inspect(|&next| *number = next)).collect()
    });
    Ok(places.iter().map(|&place| numbers[place]).collect())
}

/// The user's own number of each start, if each has one and they rise with it.
fn users_numbers(rofs: &[i64], places: &[usize], count: usize) -> Option<Vec<i64>> {
    let mut numbers = vec![0; count];
    places.iter().zip(rofs).for_each(|(&place, &rof)| numbers[place] = rof);
    let agree =
        rofs.len() == places.len() && places.iter().zip(rofs).all(|(&place, &rof)| numbers[place] == rof);
    (agree && numbers.is_sorted_by(|a, b| a < b)).then_some(numbers)
}

/// What the back ends are told of intervals. Both are empty if none covers more than its own readout frame.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The last readout frame that each cluster covers, or for a readout each layer of each readout frame.
    pub last_rof: Vec<u32>,
    /// For each readout frame, those whose clusters may share an instant with its own.
    pub overlaps: Vec<RofRange>,
}

impl Coverage {
    /// From the time at which each readout frame starts, and the ends of clusters that are grouped by them.
    pub fn new(starts: &[i64], rof_starts: &[u32], time_to: &[i64]) -> Coverage {
        let last = |&to: &i64| starts.partition_point(|&start| start < to) as u32 - 1;
        let last_rof: Vec<u32> = time_to.iter().map(last).collect();
        let mut ends: Vec<u32> = Vec::new();
        for rows in rof_starts.windows(2) {
            let own = last_rof[rows[0] as usize..rows[1] as usize].iter().map(|last| last + 1);
            ends.push(own.chain(ends.last().copied()).max().unwrap_or(0));
        }
        let overlap = |(rof, &end): (u32, &u32)| RofRange {
            first: ends.partition_point(|&end| end <= rof) as u32,
            end,
        };
        let overlaps: Vec<RofRange> = (0..).zip(&ends).map(overlap).collect();
        if overlaps.iter().all(|own| own.end == own.first + 1) {
            Coverage::default()
        } else {
            Coverage { last_rof, overlaps }
        }
    }
}
