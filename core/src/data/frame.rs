//! What a back end is handed.

use crate::data::{
    Errors, HitList, Movement, NONE, Readout, RofRange, SensorPoint, Trail, Vertex, moved_point,
};
use core::ops::Range;

/// A time frame's columns, grouped by readout frame and otherwise unsorted.
///
/// Whoever makes one has checked that every value is finite and every layer exists.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The number of each readout frame, strictly ascending.
    pub rof_numbers: &'a [u64],
    /// Where each readout frame starts in the columns, and then their length.
    pub rof_starts: &'a [u32],
    /// Each cluster's layer.
    pub layer: &'a [u8],
    /// Global x (cm).
    pub x: &'a [f32],
    /// Global y (cm).
    pub y: &'a [f32],
    /// Global z (cm).
    pub z: &'a [f32],
    /// Azimuth of each sensor's outward normal; empty if sensors are taken to face the axis.
    pub alpha: &'a [f32],
    /// Each cluster's own errors, all above zero; empty if those of the layers hold.
    pub errors: &'a [Errors],
    /// The last readout frame in which each cluster is seen, or that its interval of time covers; may be empty.
    pub last_rof: &'a [u32],
    /// With intervals of time, the readout frames whose clusters may share an instant with those of each.
    pub overlaps: &'a [RofRange],
    /// The [map](crate::detector::dead_areas) of dead areas; empty if there are none.
    pub dead_areas: &'a [u32],
    /// The points of the field's map, as pairs of its radial and its axial component; empty if it is uniform.
    pub field: &'a [[f32; 2]],
    /// Each cluster's sensor, as a place in `movements`; empty if nothing needs that.
    pub sensors: &'a [u32],
    /// What takes the clusters of each sensor to where they really are; empty if they are there already.
    pub movements: &'a [Movement],
    /// What the clusters are still to be made of, if anything. Every readout frame has none until then.
    pub readout: Option<Readout<'a>>,
    /// For `Vertexing::Given`: vertices in global coordinates, in order of their readout frames.
    pub vertices: &'a [Vertex],
    /// The readout frames that are cut short, in order.
    pub truncations: &'a [Truncation],
}

/// A readout frame that meets the [work limit](crate::index::work).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Truncation {
    /// Its place in the frame's list.
    pub rof: u32,
    /// The step in which it does. It starts nothing in that step, or in any later one.
    pub step: u32,
}

impl<'a> Frame<'a> {
    /// The step from which readout frame `rof` starts nothing; `NONE` if it is not cut short.
    pub fn stop_of(&self, rof: u32) -> u32 {
        self.truncations
            .binary_search_by_key(&rof, |truncation| truncation.rof)
            .map_or(NONE, |place| self.truncations[place].step)
    }

    /// Where the cluster at this position in the columns really is.
    #[inline]
    pub fn point(&self, row: usize) -> SensorPoint {
        let alpha = self.alpha.get(row).copied().unwrap_or_default();
        let point = SensorPoint { x: self.x[row], y: self.y[row], z: self.z[row], alpha };
        if self.movements.is_empty() {
            return point;
        }
        moved_point(self.movements[self.sensors[row] as usize], point)
    }

    /// The positions in the columns of the clusters of some readout frames.
    pub fn rows_of(&self, rofs: Range<usize>) -> Range<usize> {
        self.rof_starts[rofs.start] as usize..self.rof_starts[rofs.end] as usize
    }

    /// The readout frame of the cluster at this position in the columns.
    pub fn rof_holding(&self, row: u32) -> u32 {
        self.rof_starts.partition_point(|&start| start <= row) as u32 - 1
    }

    /// Whether no track joins readout frame `rof`, which is not the first, with those before it.
    pub fn is_apart(&self, rof: usize, delta_rof: u32) -> bool {
        self.reach(rof, delta_rof).first as usize == rof
    }

    /// `rofs` in runs, which begin only where `may_begin`. All but the last have `least` clusters or more.
    pub fn runs(
        self,
        rofs: Range<usize>,
        least: usize,
        may_begin: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Range<usize>> {
        let mut start = rofs.start;
        (start + 1..=rofs.end).filter_map(move |end| {
            let is_full = self.rows_of(start..end).len() >= least;
            let ends = end == rofs.end || (is_full && may_begin(end));
            ends.then(|| core::mem::replace(&mut start, end)..end)
        })
    }

    /// The readout frames that may share a track with `rof`: those that overlap it in time, and those whose
    /// numbers are within `delta_rof` of these.
    pub fn reach(&self, rof: usize, delta_rof: u32) -> RofRange {
        let (numbers, delta) = (self.rof_numbers, u64::from(delta_rof));
        let overlap = |rof: usize| {
            *self.overlaps.get(rof).unwrap_or(&RofRange { first: rof as u32, end: rof as u32 + 1 })
        };
        let first = numbers.partition_point(|&number| number < numbers[rof].saturating_sub(delta));
        let last = numbers[overlap(rof).end as usize - 1];
        let end = numbers.partition_point(|&number| number <= last.saturating_add(delta));
        RofRange { first: overlap(first).first, end: end as u32 }
    }

    /// For each of `rofs`, 1 if its number is the next after that of the one before it there, else 0.
    pub fn follows(self, rofs: Range<usize>) -> impl Iterator<Item = u32> {
        let numbers = &self.rof_numbers[rofs];
        (0..numbers.len()).map(|rof| u32::from(rof > 0 && numbers[rof] == numbers[rof - 1] + 1))
    }
}

impl HitList {
    /// Its clusters.
    pub fn as_slice(&self) -> &[u32] {
        &self.clusters[..self.layers.count_ones() as usize]
    }
}

impl Trail {
    /// Its clusters.
    pub fn as_slice(&self) -> &[u32] {
        &self.clusters[..self.count as usize]
    }
}

const _: () = assert!(size_of::<super::Track>().is_multiple_of(16));
