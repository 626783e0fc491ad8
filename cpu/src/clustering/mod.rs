//! The clustering stage. No cluster spans two chips, so each thread takes some chips through all readout frames.

mod compact;
mod labels;
mod runs;

use compact::Decoder;
use itstrack_core::clustering::{covered_slot, packed_chip, packed_shape, place_cluster, source_of_sums};
use itstrack_core::data::{ClusterSource, Errors, Frame, Items, NONE, Readout, Stage, StageCost};
use itstrack_core::index::may_spill;
use itstrack_core::plan::Plan;
use itstrack_output::{Array, ClusterTable, Output};
use labels::{Components, Labels, Piece};
use rayon::prelude::*;
use runs::{ENDS, find_runs};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

/// A share of the chips should have this many items in a readout frame, to be worth the search for them.
const LEAST_SHARE: usize = 64;
/// It should have about this many, for its labels to stay in the cache.
const USUAL_SHARE: usize = 512;
/// But that is not worth a share with fewer items than this in all.
const LEAST_ITEMS: usize = 1 << 15;
/// The items that are looked at for each share, to make the shares equal.
const SAMPLES: usize = 64;

/// Makes the clusters of a frame's readout, in `pool`, and leaves the `rest` to be done with them.
pub fn after_clustering<E>(
    pool: &rayon::ThreadPool,
    plan: &Plan,
    frame: Frame,
    rest: impl FnOnce(Frame) -> Result<Output, E>,
) -> Result<Output, E> {
    let Some(readout) = frame.readout else { return rest(frame) };
    let start = Instant::now();
    let table = pool.install(|| make_clusters(readout, &merged_rofs(plan, frame)));
    let milliseconds = 1e3 * start.elapsed().as_secs_f64();
    let mut output = rest(table.frame(frame))?;
    output.costs[Stage::Clustering as usize] = StageCost { milliseconds, bytes: 0 };
    Ok(Output { clusters: Some(Arc::new(table)), ..output })
}

/// 1 for each readout frame whose repeats are merged into the one before by their pixels; empty if none are.
pub fn merged_rofs(plan: &Plan, frame: Frame) -> Vec<u32> {
    frame.follows(0..if may_spill(plan.setup) { frame.rof_numbers.len() } else { 0 }).collect()
}

/// The clusters of `readout`, on the threads of the current pool. `follows` is what [`merged_rofs`] gives.
pub fn make_clusters(readout: Readout, follows: &[u32]) -> ClusterTable {
    let shares = for_each_share(readout, follows, false, |components| placed(readout, &components));
    let of_all = |rof: usize| shares.iter().map(|share| share.rof_starts[rof]).sum();
    let mut table =
        ClusterTable { rof_starts: column(0..readout.starts.len(), of_all), ..ClusterTable::default() };
    rayon::scope(|scope| {
        scope.spawn(|_| table.layer = joined(&shares, |share| &share.layer));
        scope.spawn(|_| table.x = joined(&shares, |share| &share.x));
        scope.spawn(|_| table.y = joined(&shares, |share| &share.y));
        scope.spawn(|_| table.z = joined(&shares, |share| &share.z));
        scope.spawn(|_| table.alpha = joined(&shares, |share| &share.alpha));
        scope.spawn(|_| table.errors = joined(&shares, |share| &share.errors));
        scope.spawn(|_| table.last_rof = joined(&shares, |share| &share.last_rof));
        scope.spawn(|_| table.sources = joined(&shares, |share| &share.sources));
    });
    table
}

/// The table of one share.
fn placed(readout: Readout, Components { clusters, starts, .. }: &Components) -> ClusterTable {
    let place = |piece: &Piece| {
        let (chip, listed) = match readout.items {
            Items::Pixels(pixels) => (pixels[piece.first as usize][0].into(), Errors { rphi: 0.0, z: 0.0 }),
            Items::Compact { clusters, shapes, .. } => {
                let own = clusters[piece.first as usize];
                (packed_chip(own), shapes[packed_shape(own) as usize].errors)
            }
        };
        let sums = piece.on_chip(chip);
        (place_cluster(sums, readout.placements[chip as usize], listed), source_of_sums(sums, piece.first))
    };
    let placed: Vec<_> = clusters.iter().map(place).collect();
    let chip = |source: &ClusterSource| &readout.placements[source.chip as usize];
    ClusterTable {
        rof_starts: Array::new(starts.clone()),
        x: column(&placed, |(placed, _)| placed.x),
        y: column(&placed, |(placed, _)| placed.y),
        z: column(&placed, |(placed, _)| placed.z),
        errors: column(&placed, |(placed, _)| placed.errors),
        alpha: column(&placed, |(_, source)| chip(source).alpha),
        layer: column(&placed, |(_, source)| chip(source).layer as u8),
        last_rof: column(clusters.iter().zip(&placed), |(piece, (_, source))| {
            let slot = covered_slot(piece.last_rof, chip(source).layer);
            readout.covered.get(slot as usize).copied().unwrap_or(piece.last_rof)
        }),
        sources: column(&placed, |&(_, source)| source),
    }
}

fn column<R, T: Send + Sync + 'static>(
    records: impl IntoIterator<Item = R>,
    value: impl Fn(R) -> T,
) -> Array<T> {
    Array::new(records.into_iter().map(value).collect::<Vec<_>>())
}

/// One column of all shares, by readout frame. There is at least one share.
fn joined<T: Copy + Send + Sync + 'static>(
    shares: &[ClusterTable],
    of: fn(&ClusterTable) -> &[T],
) -> Array<T> {
    let parts: Vec<(&[u32], &[T])> = shares.iter().map(|share| (&*share.rof_starts, of(share))).collect();
    let mut all = Vec::with_capacity(parts.iter().map(|(_, values)| values.len()).sum());
    for rof in 1..parts[0].0.len() {
        parts.iter().for_each(|(starts, values)| {
            all.extend_from_slice(&values[starts[rof - 1] as usize..starts[rof] as usize])
        });
    }
    Array::new(all)
}

/// For each item, its place in the table that [`make_clusters`] makes; `NONE` if it is masked.
pub fn clusters_of_items(readout: Readout, follows: &[u32]) -> Vec<u32> {
    let shares = for_each_share(readout, follows, true, |components| components);
    let (mut places, mut count) = (vec![Vec::new(); shares.len()], 0);
    for rof in 0..readout.starts.len() - 1 {
        for (share, places) in shares.iter().zip(&mut places) {
            let first = count;
            count += share.starts[rof + 1] - share.starts[rof];
            places.extend(first..count);
        }
    }
    let mut of_items = vec![NONE; readout.count()];
    for (share, places) in shares.iter().zip(&places) {
        share.members.iter().for_each(|&(item, own)| of_items[item as usize] = places[own as usize]);
    }
    of_items
}

/// What is made of the components of each share of the chips, by rising chip.
fn for_each_share<T: Send>(
    readout: Readout,
    follows: &[u32],
    keeps_members: bool,
    make: impl Fn(Components) -> T + Sync,
) -> Vec<T> {
    let (count, rofs) = (readout.count(), readout.starts.len() - 1);
    let chip_of = |item: usize| match readout.items {
        Items::Pixels(pixels) => u32::from(pixels[item][0]),
        Items::Compact { clusters, .. } => packed_chip(clusters[item]),
    };
    let in_a_rof = count / rofs.max(1);
    let shares = (in_a_rof / LEAST_SHARE)
        .min(4 * rayon::current_num_threads())
        .max((in_a_rof / USUAL_SHARE).min(count / LEAST_ITEMS))
        .max(1);
    let mut sample: Vec<u32> = (0..count).step_by(count / (SAMPLES * shares) + 1).map(chip_of).collect();
    sample.sort_unstable();
    let mut limits = vec![0];
    limits.extend((1..shares).map(|nth| sample[nth * sample.len() / shares]).chain([NONE]));

    let first_from = |rof: usize, chip: u32| {
        let (start, end) = (readout.starts[rof] as usize, readout.starts[rof + 1] as usize);
        start
            + match readout.items {
                Items::Pixels(pixels) => pixels[start..end].partition_point(|own| u32::from(own[0]) < chip),
                Items::Compact { clusters, .. } => {
                    clusters[start..end].partition_point(|&own| packed_chip(own) < chip)
                }
            }
    };
    let of_share = |chips: &[u32]| {
        let items = |rof| first_from(rof, chips[0])..first_from(rof, chips[1]);
        let shares = (0..rofs).map(|rof| (items(rof), follows.get(rof) == Some(&1)));
        make(components(readout, shares, keeps_members))
    };
    limits.par_windows(2).map(of_share).collect()
}

/// `shares` has, for each readout frame, the items on some chips, and whether it continues the one before.
fn components(
    readout: Readout,
    shares: impl Iterator<Item = (Range<usize>, bool)>,
    keeps_members: bool,
) -> Components {
    let mut labels = Labels::new(keeps_members);
    match readout.items {
        Items::Pixels(pixels) => {
            let (mut before, mut now, mut starts) = (ENDS.to_vec(), Vec::new(), Vec::new());
            for (rof, (items, continues)) in (0..).zip(shares) {
                find_runs(items.start, &pixels[items], readout.mask, &mut starts, &mut now);
                labels.add_runs(rof, if continues { &before } else { &ENDS }, &mut now);
                std::mem::swap(&mut before, &mut now);
            }
        }
        Items::Compact { clusters, patterns, shapes } => {
            let (decoder, mut before) = (Decoder { patterns, shapes, mask: readout.mask }, Vec::new());
            for (rof, (items, continues)) in (0..).zip(shares) {
                let continued = if continues { &before[..] } else { &[] };
                before = labels.add_compact(decoder, rof, items.start, &clusters[items], continued);
            }
        }
    }
    labels.finish()
}
