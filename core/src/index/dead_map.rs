//! Making the map of dead areas, on the host: from the chips that are known to be dead, or from a frame's clusters.

use crate::data::{Frame, MAX_HITS};
use crate::detector::{DEAD_LAYER_WORDS, DEAD_PHI_BITS, DEAD_ROW_WORDS, Layer, dead_phi_bin, dead_z_bin};
use crate::index::Patch;
use crate::math::{atan2, to_i32};
use core::ops::Range;

/// Clusters are counted in 2 to this power strips round each half of a layer.
const STRIP_BITS: u32 = 8;
const STRIPS: usize = 1 << STRIP_BITS;
/// Within a strip, clusters count once for each step of this length in z, so that a hit's repeats count once (cm).
const Z_STEP: f32 = 0.05;
/// What a gap should hold is taken from this many strips on its emptier side.
const FLANK: usize = 12;
/// The clusters that are looked at first, and the number that an empty area should have had among them to be
/// looked at again. Nearly every frame stops there.
const FIRST_LOOK: (usize, u32) = (1 << 15, 14);
/// The same to be taken as dead.
const SECOND_LOOK: (usize, u32) = (1 << 18, 40);

/// Sets the bins of layer `index` that a patch touches as dead, or those that it covers whole as alive.
pub fn paint_dead_map(map: &mut [u32], index: usize, layer: Layer, patch: Patch, is_dead: bool) {
    let inset = u32::from(!is_dead);
    let (first, last) = (dead_phi_bin(patch.phi_from), dead_phi_bin(patch.phi_to));
    let width = last.wrapping_sub(first) % (1 << DEAD_PHI_BITS) + 1;
    for z_bin in dead_z_bin(layer, patch.z_from) + inset..dead_z_bin(layer, patch.z_to) + 1 - inset {
        let row = &mut map[index * DEAD_LAYER_WORDS as usize + (z_bin * DEAD_ROW_WORDS) as usize..];
        for bin in first + inset..first + width - inset {
            let (word, bit) = (&mut row[(bin / 32 % DEAD_ROW_WORDS) as usize], 1 << (bin % 32));
            *word = if is_dead { *word | bit } else { *word & !bit };
        }
    }
}

/// The layers, as bits, on which a map has anything dead.
pub fn dead_layers_of(map: &[u32]) -> u32 {
    let has_dead = map.chunks(DEAD_LAYER_WORDS as usize).map(|layer| layer.iter().any(|&word| word != 0));
    has_dead.enumerate().map(|(layer, is_dead)| u32::from(is_dead) << layer).sum()
}

/// Hands `take` each layer's patches, as long as half of it or all, in which a frame has no cluster although it
/// should have many. Whole readout frames are looked at, so the order of their clusters does not matter.
pub fn find_dead_areas(frame: Frame, take: impl FnMut(usize, Patch)) {
    let mut has_gap = false;
    find_gaps(frame, FIRST_LOOK, |_, _| has_gap = true);
    if has_gap {
        find_gaps(frame, SECOND_LOOK, take);
    }
}

fn find_gaps(frame: Frame, (sample, least_expected): (usize, u32), mut take: impl FnMut(usize, Patch)) {
    let end = frame.rof_starts.iter().map(|&row| row as usize).find(|&row| row >= sample);
    for (layer, [back, front]) in count_strips(frame, 0..end.unwrap_or(frame.x.len())).iter().enumerate() {
        let whole = core::array::from_fn(|strip| back[strip] + front[strip]);
        for (counts, z_from, z_to) in
            [(back, f32::MIN, 0.0), (front, 0.0, f32::MAX), (&whole, f32::MIN, f32::MAX)]
        {
            // The strips at both edges are partly dead.
            let azimuth = |strip: usize| (strip as u32) << (32 - STRIP_BITS);
            for gap in empty_runs(counts, least_expected) {
                take(
                    layer,
                    Patch {
                        phi_from: azimuth(gap.start - 1),
                        phi_to: azimuth(gap.end + 1).wrapping_sub(1),
                        z_from,
                        z_to,
                    },
                );
            }
        }
    }
}

fn count_strips(frame: Frame, rows: Range<usize>) -> [[[u32; STRIPS]; 2]; MAX_HITS] {
    const BLOCK: usize = 256;
    let (mut seen, mut strips) = ([[[0_u128; STRIPS]; 2]; MAX_HITS], [0.0; BLOCK]);
    for first in rows.clone().step_by(BLOCK) {
        let block = first..rows.end.min(first + BLOCK);
        // Apart from the counting, this loop is vectorised.
        for (strip, (&x, &y)) in
            strips.iter_mut().zip(frame.x[block.clone()].iter().zip(&frame.y[block.clone()]))
        {
            *strip = (atan2(y, x) / core::f32::consts::TAU + 1.0) * STRIPS as f32;
        }
        for (strip, (&layer, &z)) in strips.iter().zip(frame.layer[block.clone()].iter().zip(&frame.z[block]))
        {
            seen[usize::from(layer)][usize::from(z > 0.0)][*strip as usize % STRIPS] |=
                1 << (to_i32(z * (1.0 / Z_STEP)) as u32 % u128::BITS);
        }
    }
    seen.map(|halves| halves.map(|strips| strips.map(u128::count_ones)))
}

/// The runs of empty strips that should hold `least_expected` clusters or more. They are numbered from 1 and may
/// pass the last strip. Where most strips are empty, the particles are not spread evenly, and there are none.
fn empty_runs(counts: &[u32; STRIPS], least_expected: u32) -> impl Iterator<Item = Range<usize>> {
    let is_even = 5 * counts.iter().filter(|&&count| count == 0).count() < 3 * STRIPS;
    let is_empty = |strip: usize| counts[strip % STRIPS] == 0;
    let starts = (1..=STRIPS).filter(move |&strip| is_empty(strip) && !is_empty(strip - 1));
    let runs = starts.map(move |start| start..start + (start..).take_while(|&strip| is_empty(strip)).count());
    let flank =
        |first: usize| (first..first + FLANK).map(|strip| u64::from(counts[strip % STRIPS])).sum::<u64>();
    runs.filter(move |run| {
        let beside = flank(run.start + STRIPS - FLANK).min(flank(run.end));
        is_even && run.len() as u64 * beside >= u64::from(least_expected) * FLANK as u64
    })
}
