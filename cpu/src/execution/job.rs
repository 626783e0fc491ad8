//! What all stages of a time frame share.

use crate::execution::timer::StageTimer;
use crate::execution::vectors::Vectors;
use itstrack_core::config::{SeedConfig, is_packed};
use itstrack_core::data::{Frame, HitList, MAX_HITS, NONE};
use itstrack_core::finding::{Candidate, Spill};
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;

/// What is the same for every batch of a time frame.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub plan: &'a Plan,
    pub configs: &'a [SeedConfig],
    pub frame: Frame<'a>,
    pub observer: Option<&'a dyn Observer>,
    pub beam: [f32; 2],
    /// What is known already, if the batches are cut where no collision spills.
    pub prescan: Option<&'a Prescan>,
    pub timer: &'a StageTimer,
    pub vectors: Vectors,
}

impl Job<'_> {
    /// Whether repeats are still to be found by their position. Those of pixels are merged as they are clustered.
    pub fn has_unmerged_repeats(&self) -> bool {
        self.frame.last_rof.is_empty() || self.plan.setup.has_intervals != 0
    }

    /// Whether tracks are fitted only once they have all their hits. Where nearly all gain some, that saves a fit.
    pub fn leaves_fit_to_trails(&self) -> bool {
        let plan = self.plan;
        plan.hits && is_packed(plan.setup) && !plan.passes.iter().any(|pass| pass.refresh_vertices)
    }
}

/// What the steps up to `FindSpill` have shown of a whole frame. With it, a batch need not see its neighbours.
#[derive(Default)]
pub struct Prescan {
    /// For each row of the frame, the readout frames in which its hit is seen, or 0 for a repeat.
    pub appearances: Vec<u8>,
    /// For each readout frame.
    pub spills: Vec<Spill>,
}

/// An accepted candidate, and its anchor.
pub type Accepted = (Candidate, u32);

/// Sets `hits` to what `core`'s `hits_of` gives, without a branch or a copy.
#[inline(always)]
pub fn list_hits(candidate: &Candidate, hits: &mut HitList) {
    let (mut layers, mut count) = (0, 0);
    hits.clusters = [NONE; MAX_HITS];
    for (layer, &cluster) in candidate.clusters.iter().enumerate() {
        hits.clusters[count] = cluster;
        layers |= u32::from(cluster != NONE) << layer;
        count += usize::from(cluster != NONE);
    }
    hits.layers = layers;
}
