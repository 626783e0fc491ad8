//! What all stages of a time frame share.

use crate::execution::timer::StageTimer;
use crate::execution::vectors::Vectors;
use itstrack_core::config::{SeedConfig, is_packed};
use itstrack_core::data::Frame;
use itstrack_core::finding::Candidate;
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
    pub timer: &'a StageTimer,
    pub vectors: Vectors,
}

impl Job<'_> {
    /// Whether tracks are fitted only once they have all their hits. Where nearly all gain some, that saves a fit.
    pub fn leaves_fit_to_trails(&self) -> bool {
        let plan = self.plan;
        plan.hits && is_packed(plan.setup) && !plan.passes.iter().any(|pass| pass.refresh_vertices)
    }
}

/// An accepted candidate, and its anchor.
pub type Accepted = (Candidate, u32);
