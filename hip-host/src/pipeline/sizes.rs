//! The sizes that are known before a frame is run.

use super::{
    clustering::ReadoutSizes,
    finding::SELECTION_ROUNDS,
    part::{Goal, Part},
};
use crate::{Error, Result};
use itstrack_core::data::MAX_HITS;
use itstrack_core::index::is_timed;
use itstrack_core::vertexing::{beam_share, line_sample};

/// Kernels count in 32 bits, and stride up to a grid beyond their count.
pub const MOST_ITEMS: u64 = (1 << 31) - 1;

pub fn checked_count(count: u64, what: &str) -> Result<u32> {
    if count > MOST_ITEMS {
        let advice = "cut the time frame into shorter ones, or use the CPU back end";
        return Err(Error::Unsupported(format!("a GPU cannot hold over {MOST_ITEMS} {what}; {advice}")));
    }
    Ok(count as u32)
}

/// With the plan and the lists' room, they settle every launch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sizes {
    pub goal: Goal,
    /// No fewer than the frame's. Kernels read the true number on the device, so a graph serves many frames.
    pub clusters: u32,
    pub readout: ReadoutSizes,
    pub has_alpha: bool,
    pub has_errors: bool,
    pub has_last_rof: bool,
    pub is_timed: bool,
    pub has_trails: bool,
    /// The words of the map of dead areas.
    pub dead_areas: usize,
    /// The sensors of the alignment; 0 if there is none.
    pub movements: u32,
    /// The seeding vertices that the host knows.
    pub known_vertices: u32,
    pub rofs: u32,
    pub grids: u32,
    pub bins: u32,
    /// The most clusters of one readout frame that start a line for the beam.
    pub beam_share: u32,
    /// The most clusters that start a line, for the beam or for the vertices.
    pub sampled_lines: u32,
    pub passes: usize,
    pub configs: usize,
    /// The levels of cells in the longest seeding.
    pub levels: usize,
    /// A pass searches from so many shares of the clusters in turn, and then selects from all.
    pub slices: u32,
    pub selection_rounds: u32,
}

impl Sizes {
    pub fn of(part: &Part, clusters: u64, selection_rounds: u32) -> Result<Sizes> {
        let Part { plan, frame, configs, .. } = part;
        let rofs = part.rofs.len() as u64;
        let grids = rofs * plan.layers.len() as u64;
        // The claims are cleared as two words for each cluster.
        checked_count(2 * clusters, "words of claims on clusters")?;
        let bins = checked_count(clusters + grids + 1, "bins")? - 1;
        let beam_share = beam_share(frame.rof_numbers.len() as u32);
        let is_made = frame.readout.is_some();
        Ok(Sizes {
            goal: part.goal,
            clusters: clusters as u32,
            readout: frame.readout.map(ReadoutSizes::of).unwrap_or_default(),
            has_alpha: is_made || !frame.alpha.is_empty(),
            has_errors: is_made || !frame.errors.is_empty(),
            has_last_rof: is_made || !frame.last_rof.is_empty(),
            is_timed: is_timed(plan.setup),
            has_trails: plan.hits,
            dead_areas: frame.dead_areas.len(),
            movements: checked_count(frame.movements.len() as u64, "sensors")?,
            known_vertices: checked_count(part.known_vertices.len() as u64, "vertices")?,
            rofs: rofs as u32,
            grids: grids as u32,
            bins,
            beam_share,
            sampled_lines: clusters.min(rofs * u64::from(line_sample(plan.setup).max(beam_share))) as u32,
            passes: plan.passes.len(),
            configs: configs.len(),
            levels: configs.iter().map(|config| config.length as usize - 2).fold(1, usize::max),
            slices: 1,
            selection_rounds,
        })
    }

    /// Whether a later step needs the candidates that the tracks were made of.
    pub fn keeps_sources(self) -> bool {
        self.has_trails
    }

    /// The most counts that the frame uses.
    pub fn slots(self) -> usize {
        let of_slice = 8 + 2 * MAX_HITS;
        17 + self.passes * (8 + SELECTION_ROUNDS as usize + self.slices as usize * of_slice)
    }
}
