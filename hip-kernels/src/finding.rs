//! The kernels of a pass, from tracklets to the selection.

use crate::arguments::kernels;
use itstrack_core::config::Setup;
use itstrack_core::data::Cluster;
use itstrack_core::finding::{Candidate, Cell, Opening, Tracklet};

/// Lists of branches are stored in groups of this many, quad by quad: see `finding/branches.h`.
pub const BRANCH_GROUP: u32 = 32;

/// The clusters that each lane looks through at a time, for those that start tracks.
pub const OPENING_SPAN: u32 = 2;

kernels! {
    /// Notes which readout frames have passed the work limit, and charges the others for opening a pass.
    BeginStep = "finding/" begin_step {
        /// The indexed frame.
        view: EventView,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The work so far. Of that for the beam only the most is kept, after the last sum.
        work: Work,
        /// The step from which each readout frame starts nothing.
        stops: Out<u32>,
        /// The step that begins.
        step: Value<u32>,
        /// The pass's first count. After an overflow before that, nothing is begun.
        first: Tally,
        /// The pass's first seeding.
        first_config: Value<u32>,
        /// One past its last.
        end_config: Value<u32>,
        /// Where each readout frame's vertices start, and then their number.
        vertex_starts: In<u32>,
    }

    /// Pairs each unused cluster that starts a seeding with each origin that it may point to.
    OpenTracklets = "finding/" open_tracklets {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The step from which each readout frame starts nothing.
        stops: In<u32>,
        /// This step.
        step: Value<u32>,
        /// The pass's first count. After an overflow before that, nothing is begun.
        first: Tally,
        /// Which slice of the clusters is taken.
        slice: Value<u32>,
        /// How many slices there are. They take the clusters in turn.
        slices: Value<u32>,
        /// The number of clusters.
        cluster_count: Count,
        /// The pass's first seeding.
        first_config: Value<u32>,
        /// One past its last.
        end_config: Value<u32>,
        /// Where each readout frame's vertices start, and then their number.
        vertex_starts: In<u32>,
        /// Tracklets that have only their outer cluster.
        openings: OutList<Opening>,
    }

    /// The same for the seedings that step over dead areas, where they may meet some.
    OpenOverDeadAreas = "finding/" open_over_dead_areas {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The step from which each readout frame starts nothing.
        stops: In<u32>,
        /// This step.
        step: Value<u32>,
        /// The pass's first count. After an overflow before that, nothing is begun.
        first: Tally,
        /// Which slice of the clusters is taken.
        slice: Value<u32>,
        /// How many slices there are. They take the clusters in turn.
        slices: Value<u32>,
        /// The number of clusters.
        cluster_count: Count,
        /// The pass's first seeding.
        first_config: Value<u32>,
        /// One past its last.
        end_config: Value<u32>,
        /// Where each readout frame's vertices start, and then their number.
        vertex_starts: In<u32>,
        /// Tracklets that have only their outer cluster.
        openings: OutList<Opening>,
    }

    /// Looks for the inner clusters of the open tracklets.
    FindTracklets = "finding/" find_tracklets {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// Tracklets that have only their outer cluster.
        openings: List<Opening>,
        /// The tracklets.
        tracklets: OutList<Tracklet>,
    }

    /// Continues tracklets into the cells of the first level.
    FindCells = "finding/" find_cells {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The tracklets.
        tracklets: List<Tracklet>,
        /// The cells of the first level, at the start of the array of all cells.
        cells: OutList<Cell>,
        /// The places of the cells that end a road; `NONE` for one that has found no room.
        road_ends: OutList<u32>,
    }

    /// Continues the cells of one level into those of the next.
    FindNeighbours = "finding/" find_neighbours {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// Where the outer level starts in the array of all cells.
        first_outer: Value<u32>,
        /// How many cells it has.
        outer: Count,
        /// Where the new level starts there.
        first_inner: Value<u32>,
        /// The array of all cells, with the length of the new level.
        cells: OutList<Cell>,
        /// The places of the cells that end a road; `NONE` for one that has found no room.
        road_ends: OutList<u32>,
    }

    /// Completes and fits the chains of cells.
    FitRoads = "finding/" fit_roads {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The cells of all levels.
        cells: In<Cell>,
        /// The places of those that end a road.
        road_ends: List<u32>,
        /// The roads that passed their fit.
        roads: Tally,
        /// Those with layers left to follow.
        branches: OutList<u32>,
        /// Those that may be whole tracks.
        candidates: OutList<Candidate>,
    }

    /// Takes every branch across one more layer.
    FollowBranches = "finding/" follow_branches {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The branches before the layer.
        parents: List<u32>,
        /// Those beyond it with layers left to follow.
        branches: OutList<u32>,
        /// Those beyond it that may be whole tracks.
        candidates: OutList<Candidate>,
    }

    /// Extends the chains of cells inward and outward, in a detector that is no plain barrel.
    ExtendChains = "finding/" extend_chains {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The cells of all levels.
        cells: In<Cell>,
        /// The places of those that end a road.
        road_ends: List<u32>,
        /// The chains that were followed outward.
        roads: Tally,
        /// Those that may be whole tracks.
        candidates: OutList<Candidate>,
    }

    /// Keeps the accepted candidates for the fit, since the next pass takes their memory.
    KeepTracks = "finding/" keep_tracks {
        /// The indexed frame.
        view: EventView,
        /// The pass's candidates.
        candidates: In<Candidate>,
        /// What the selection accepted.
        accepted: List<u64>,
        /// Those of them that are clones, and make no track.
        clones: Tally,
        /// The candidates of all passes that make a track.
        sources: OutList<Candidate>,
        /// Their anchors.
        anchors: Out<u32>,
    }

    /// Files the tracks under their anchors, from where they are listed in order.
    MarkAnchors = "finding/" mark_anchors {
        /// The anchor of each track.
        anchors: List<u32>,
        /// For each cluster that anchors a track, that track's place.
        track_of_anchor: Out<u32>,
    }

    /// Marks as used the further clusters that the accepted candidates have where sensors overlap.
    ReserveOverlaps = "finding/" reserve_overlaps {
        /// The indexed frame.
        view: EventView,
        /// The pass.
        pass: Value<u32>,
        /// Its candidates.
        candidates: In<Candidate>,
        /// What the selection accepted.
        accepted: List<u64>,
        /// The view's clusters.
        clusters: Out<Cluster>,
    }

    /// Lends the first clusters of the tracks so far to the next pass, or takes them back.
    LendClusters = "finding/" lend_clusters {
        /// 0 to lend them, and 1 to take them back.
        reclaims: Value<u32>,
        /// The candidate of each track.
        sources: List<Candidate>,
        /// The indexed clusters.
        clusters: Out<Cluster>,
    }

    /// Drops the candidates that are blocked, and lets the others claim their clusters.
    ClaimClusters = "finding/" claim_clusters {
        /// What holds for every pass.
        setup: Value<Setup>,
        /// The round of the selection, from 0.
        turn: Value<u32>,
        /// The clusters.
        clusters: In<Cluster>,
        /// The pass's candidates.
        candidates: In<Candidate>,
        /// The last round's claimants; in round 0 only the length counts, and all candidates take part.
        undecided: List<u32>,
        /// Each cluster's best claimant.
        claims: Out<u64>,
        /// The candidates that made claims.
        claimants: OutList<u32>,
    }

    /// Accepts the candidates that won all their claims.
    AcceptWinners = "finding/" accept_winners {
        /// The pass.
        pass: Value<u32>,
        /// The round of the selection, from 0.
        turn: Value<u32>,
        /// The pass's candidates.
        candidates: In<Candidate>,
        /// Those that made claims.
        claimants: List<u32>,
        /// Each cluster's best claimant; left as it is.
        claims: Out<u64>,
        /// Those of the winners become used.
        clusters: Out<Cluster>,
        /// Each winner's anchor in the high word, and its place among the candidates in the low.
        accepted: OutList<u64>,
    }

    /// Runs further rounds, in one block, until every candidate is decided.
    FinishSelection = "finding/" finish_selection {
        /// What holds for every pass.
        setup: Value<Setup>,
        /// The pass.
        pass: Value<u32>,
        /// The pass's candidates.
        candidates: In<Candidate>,
        /// The last round's claimants; used up as working space.
        undecided: OutList<u32>,
        /// Each cluster's best claimant.
        claims: Out<u64>,
        /// Those of the winners become used.
        clusters: Out<Cluster>,
        /// As in [`AcceptWinners`].
        accepted: OutList<u64>,
    }
}
