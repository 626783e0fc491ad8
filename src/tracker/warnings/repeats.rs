//! Hits that are seen in several readout frames, and are not being merged.

use itstrack_core::data::Frame;
use itstrack_core::index::REPEAT_DISTANCE;

/// So many clusters of one readout frame are looked for in the next, in up to so many pairs of them.
const CLUSTERS: usize = 64;
const PAIRS: usize = 8;
/// No more pairs are begun once their later readout frames have had this many clusters.
const MOST_ROWS: usize = 20_000;
/// Fewer clusters tell nothing.
const LEAST_TRIED: usize = 48;

/// A warning, if a fifth of a sample of the clusters comes again in the next readout frame.
pub fn unmerged(frame: Frame) -> Option<String> {
    let rows = |rof: usize| frame.rows_of(rof..rof + 1);
    let follows = frame.follows(0..frame.rof_numbers.len()).enumerate().filter(|&(_, follows)| follows == 1);
    let (mut tried, mut repeated, mut seen) = (0, 0, 0);
    for (later, _) in follows.filter(|&(later, _)| rows(later - 1).len() >= CLUSTERS / 4).take(PAIRS) {
        let position = |row: usize| [frame.z[row], frame.x[row], frame.y[row]];
        let earlier = rows(later - 1);
        let mut sample: Vec<_> = earlier
            .clone()
            .step_by(earlier.len().div_ceil(CLUSTERS))
            .map(|row| (position(row), false))
            .collect();
        sample.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        for own in rows(later).map(position) {
            let first = sample.partition_point(|(other, _)| other[0] < own[0] - REPEAT_DISTANCE);
            for (other, found) in
                sample[first..].iter_mut().take_while(|(other, _)| other[0] < own[0] + REPEAT_DISTANCE)
            {
                *found |= (other[1] - own[1]).hypot(other[2] - own[2]) < REPEAT_DISTANCE;
            }
        }
        (tried, seen) = (tried + sample.len(), seen + rows(later).len());
        repeated += sample.iter().filter(|(_, found)| *found).count();
        if seen > MOST_ROWS {
            break;
        }
    }
    (tried >= LEAST_TRIED && 5 * repeated > tried).then(|| {
        "many clusters are repeated in the next readout frame, so particles are found more than once; \
         --set delta_rof=1 merges the repeats"
            .into()
    })
}
