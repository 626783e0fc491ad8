//! The clustering stage. No cluster spans two chips, so each thread takes some chips through all readout frames.

mod labels;
mod runs;

use itstrack_core::clustering::{PixelSums, packed_chip, packed_shape, place_cluster, source_of_sums};
use itstrack_core::data::{Errors, Frame, Items, NONE, Readout, Stage, StageCost};
use itstrack_core::index::is_timed;
use itstrack_core::plan::Plan;
use itstrack_output::{Array, ClusterTable, Output};
use labels::{Components, components};
use rayon::prelude::*;
use std::sync::Arc;
use std::time::Instant;

/// A share of the chips should have this many items in a readout frame, to be worth the search for them.
const LEAST_SHARE: usize = 64;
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

/// 1 for each readout frame whose repeats are merged into the one before; empty if none are.
pub fn merged_rofs(plan: &Plan, frame: Frame) -> Vec<u32> {
    frame.follows(0..if is_timed(plan.setup) { frame.rof_numbers.len() } else { 0 }).collect()
}

/// The clusters of `readout`, on the threads of the current pool. `follows` is what [`merged_rofs`] gives.
pub fn make_clusters(readout: Readout, follows: &[u32]) -> ClusterTable {
    let shares = label_shares(readout, follows, false);
    let mut rof_starts = vec![0];
    let mut clusters: Vec<&(PixelSums, u32)> = Vec::new();
    for rof in 0..readout.starts.len() - 1 {
        for share in &shares {
            clusters.extend(&share.clusters[share.starts[rof] as usize..share.starts[rof + 1] as usize]);
        }
        rof_starts.push(clusters.len() as u32);
    }
    let chip = |sums: &PixelSums| &readout.placements[sums.chip as usize];
    let place = |&&(sums, first): &&(PixelSums, u32)| {
        let listed = match readout.items {
            Items::Pixels(_) => Errors { rphi: 0.0, z: 0.0 },
            Items::Compact { clusters, shapes, .. } => {
                shapes[packed_shape(clusters[first as usize]) as usize].errors
            }
        };
        let own = chip(&sums);
        (
            place_cluster(sums, *own, listed),
            own.alpha,
            own.layer as u8,
            sums.last_rof,
            source_of_sums(sums, first),
        )
    };
    let made: Vec<_> = clusters.par_iter().map(place).collect();
    ClusterTable {
        rof_starts: Array::new(rof_starts),
        x: column(&made, |(placed, ..)| placed.x),
        y: column(&made, |(placed, ..)| placed.y),
        z: column(&made, |(placed, ..)| placed.z),
        errors: column(&made, |(placed, ..)| placed.errors),
        alpha: column(&made, |&(_, alpha, ..)| alpha),
        layer: column(&made, |&(_, _, layer, ..)| layer),
        last_rof: column(&made, |&(.., last_rof, _)| last_rof),
        sources: column(&made, |&(.., source)| source),
    }
}

fn column<R, T: Send + Sync + 'static>(records: &[R], value: impl Fn(&R) -> T) -> Array<T> {
    Array::new(records.iter().map(value).collect::<Vec<_>>())
}

/// For each item, its place in the table that [`make_clusters`] makes; `NONE` if it is masked.
pub fn clusters_of_items(readout: Readout, follows: &[u32]) -> Vec<u32> {
    let shares = label_shares(readout, follows, true);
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

/// The components of each share of the chips, by rising chip.
fn label_shares(readout: Readout, follows: &[u32], keeps_members: bool) -> Vec<Components> {
    let (count, rofs) = (readout.count(), readout.starts.len() - 1);
    let chip_of = |item: usize| match readout.items {
        Items::Pixels(pixels) => u32::from(pixels[item][0]),
        Items::Compact { clusters, .. } => packed_chip(clusters[item]),
    };
    let shares = (count / (LEAST_SHARE * rofs.max(1))).clamp(1, 4 * rayon::current_num_threads());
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
        components(readout, shares, keeps_members)
    };
    limits.par_windows(2).map(of_share).collect()
}
