//! The order in which a time frame is reconstructed. Both back ends walk this list.

use crate::index::{BEAM_STEP, FIRST_PASS_STEP, LINES_STEP, may_spill};
use crate::plan::{Plan, Vertexing};

/// One step of the reconstruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Makes the clusters, if the frame has a readout in their place, and counts them.
    Cluster,
    /// Estimates the beam position. From here on, this is the only step that needs the whole time frame at once.
    Beam,
    /// Sorts the clusters into grids around the beam.
    Index,
    /// Merges the clusters that one hit has left in several readout frames.
    MergeRepeats,
    /// Finds the vertices that tracks will point to, from the three innermost layers.
    SeedVertices,
    /// Takes those vertices from the user, or from the diamond, or has none.
    KnownVertices,
    /// Tells which dense readout frames share a collision with a neighbour. The others are searched alone.
    FindSpill,
    /// Finds the vertices again, from the tracks so far.
    RefreshVertices,
    /// Lets the next pass share the first clusters of the tracks so far.
    Lend,
    /// Makes the candidates of this pass: tracklets, cells, roads and following.
    Search(u32),
    /// Accepts the best of them.
    Select(u32),
    /// Takes back the clusters that were lent and not borrowed.
    Reclaim,
    /// Fits the accepted candidates, and puts the tracks in order.
    Fit,
    /// Gives the tracks their further clusters where sensors overlap, and fits those that have any again.
    AddHits,
    /// Finds the vertices of the result, from the tracks.
    FinalVertices,
    /// Finds the V0s, and drops the tracks that stand only as their daughters and are none. It has the number of passes.
    FindV0s(u32),
    /// Gathers the tables of the result.
    Collect,
}

impl Step {
    /// Its number for the [work limit](crate::index::work), if it searches.
    pub fn work_number(self) -> Option<u32> {
        match self {
            Step::Beam => Some(BEAM_STEP),
            Step::SeedVertices => Some(LINES_STEP),
            Step::Search(pass) | Step::FindV0s(pass) => Some(FIRST_PASS_STEP + pass),
            _ => None,
        }
    }
}

impl Plan {
    /// The steps that this plan takes, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step> + Clone {
        let is_seeded = self.vertexing == Vertexing::Seeded;
        let start = [
            Some(Step::Cluster),
            self.beam.is_none().then_some(Step::Beam),
            Some(Step::Index),
            (self.setup.delta_rof > 0).then_some(Step::MergeRepeats),
            Some(if is_seeded { Step::SeedVertices } else { Step::KnownVertices }),
            may_spill(self.setup).then_some(Step::FindSpill),
        ];
        let passes = (0..).zip(&self.passes).flat_map(move |(number, pass)| {
            let refresh = (pass.refresh_vertices && is_seeded).then_some(Step::RefreshVertices);
            let [lend, reclaim] =
                [Step::Lend, Step::Reclaim].map(|step| self.shares_in(number).then_some(step));
            [refresh, lend, Some(Step::Search(number)), Some(Step::Select(number)), reclaim]
        });
        let vertices = (self.vertexing != Vertexing::Off).then_some(Step::FinalVertices);
        let v0s = self.v0.then_some(Step::FindV0s(self.passes.len() as u32));
        let end = [Some(Step::Fit), self.hits.then_some(Step::AddHits), vertices, v0s, Some(Step::Collect)];
        start.into_iter().chain(passes).chain(end).flatten()
    }
}
