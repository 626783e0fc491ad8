//! What each of a frame's counts on the device stands for.

use super::capacities::{Capacities, Kind};
use crate::Result;
use itstrack_core::data::{PassCounts, Summary};

/// Where a count is reported.
#[derive(Clone, Copy)]
pub enum Report {
    Nowhere,
    Frame(fn(&mut Summary) -> &mut u64),
    Pass(u32, fn(&mut PassCounts) -> &mut u64),
    /// They were counted among the tracks of this pass, and are clones or lack the V0 that they need.
    Dropped(u32),
    FinalVertices,
    V0s,
    /// The clusters that were made of a readout.
    Clusters,
}

/// One entry for each count after the overflow flag, in the order of the chain.
#[derive(Clone, Default)]
pub struct Counters {
    entries: Vec<(Option<Kind>, Report)>,
}

impl Counters {
    /// The slot of a new count, which is the length of a list if it has a kind.
    pub fn open(&mut self, kind: Option<Kind>, report: Report) -> u32 {
        self.entries.push((kind, report));
        self.entries.len() as u32
    }

    fn read<'a>(&'a self, counts: &'a [u32]) -> impl Iterator<Item = (Option<Kind>, Report, u32)> + 'a {
        self.entries.iter().zip(&counts[1..]).map(|(&(kind, report), &count)| (kind, report, count))
    }

    /// The kind and length of every list.
    pub fn lengths<'a>(&'a self, counts: &'a [u32]) -> impl Iterator<Item = (Kind, u32)> + 'a {
        self.read(counts).filter_map(|(kind, _, count)| Some((kind?, count)))
    }

    /// Grows every list that overflowed, and tells whether there was one.
    pub fn make_room(&self, counts: &[u32], capacities: &mut Capacities) -> Result<bool> {
        let mut overflowed = false;
        for (kind, length) in self.lengths(counts) {
            overflowed |= capacities.fit(kind, length)?;
        }
        assert_eq!(overflowed, counts[0] != 0, "the overflow flag agrees with the counts");
        Ok(overflowed)
    }

    pub fn add_to(&self, summary: &mut Summary, counts: &[u32]) {
        for (_, report, count) in self.read(counts) {
            match report {
                Report::Frame(field) => *field(summary) += u64::from(count),
                Report::Pass(pass, field) => *field(&mut summary.passes[pass as usize]) += u64::from(count),
                Report::Dropped(pass) => summary.passes[pass as usize].tracks -= u64::from(count),
                Report::Nowhere | Report::FinalVertices | Report::V0s | Report::Clusters => {}
            }
        }
    }

    fn first(&self, counts: &[u32], is_wanted: fn(Report) -> bool) -> Option<u32> {
        self.read(counts).find(|&(_, report, _)| is_wanted(report)).map(|(.., count)| count)
    }

    /// The clusters that were made, whether they had room or not; none if the frame brought them.
    pub fn made_clusters(&self, counts: &[u32]) -> Option<u32> {
        self.first(counts, |report| matches!(report, Report::Clusters))
    }

    pub fn v0s(&self, counts: &[u32]) -> usize {
        self.first(counts, |report| matches!(report, Report::V0s)).unwrap_or(0) as usize
    }

    pub fn final_vertices(&self, counts: &[u32]) -> usize {
        self.first(counts, |report| matches!(report, Report::FinalVertices)).unwrap_or(0) as usize
    }
}
