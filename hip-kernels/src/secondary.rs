//! The kernels of the V0 stage. Tracks are numbered in order of their anchors.

use crate::arguments::kernels;
use itstrack_core::data::{Errors, Track, V0};
use itstrack_core::finding::Candidate;
use itstrack_core::secondary::{Daughter, DaughterFit, Judged, Momenta, Pair, Prongs};

kernels! {
    /// Tells which tracks may be daughters, and which stand even if they are none.
    MakeDaughters = "secondary/" make_daughters {
        /// The indexed frame, with the vertices of the result.
        view: EventView,
        /// Where each readout frame's vertices start.
        vertex_starts: In<u32>,
        /// The first count of this step.
        first: Tally,
        /// The tracks, in order of their anchors.
        tracks: In<Track>,
        /// Their candidates.
        sources: In<Candidate>,
        /// Each track's place there.
        order: List<u32>,
        /// Each one's vertex, or `NONE`.
        links: In<u32>,
        /// Each one as a daughter.
        daughters: Out<Daughter>,
        /// Its number if it is a negative daughter, else `NONE`.
        negatives: Out<u32>,
        /// 1 if it stands alone, else 0.
        kept: Out<u32>,
        /// The claim on it, which is cleared.
        claims: Out<u64>,
    }

    /// Lists the momenta of the negative daughters.
    GatherMomenta = "secondary/" gather_momenta {
        /// Each track as a daughter.
        daughters: In<Daughter>,
        /// The numbers of the negative ones.
        negatives: List<u32>,
        /// Their momenta.
        momenta: Out<Momenta>,
    }

    /// Pairs each positive daughter with the negative ones.
    FindPairs = "secondary/" find_pairs {
        /// The indexed frame, with the vertices of the result.
        view: EventView,
        /// Where each readout frame's vertices start.
        vertex_starts: In<u32>,
        /// The work limit.
        work: Work,
        /// The step from which each readout frame starts nothing.
        stops: In<u32>,
        /// This step.
        step: Value<u32>,
        /// The number of tracks.
        track_count: Count,
        /// Each one as a daughter.
        daughters: In<Daughter>,
        /// The numbers of the negative daughters, in order.
        negatives: List<u32>,
        /// Their momenta.
        momenta: In<Momenta>,
        /// The pairs that are worth a fit.
        pairs: OutList<Pair>,
    }

    /// Fits the daughters of each pair under each mother that it may have.
    FitDaughters = "secondary/" fit_daughters {
        /// The indexed frame, with the vertices of the result.
        view: EventView,
        /// Each cluster's row in the frame's columns.
        rows: In<u32>,
        /// Optional: the azimuth of the sensor's normal, by row.
        alpha: In<f32>,
        /// Optional: each cluster's own errors, by row.
        errors: In<Errors>,
        /// The candidate of each track.
        sources: In<Candidate>,
        /// The tracks' places there.
        order: In<u32>,
        /// Each track as a daughter.
        daughters: In<Daughter>,
        /// The pairs.
        pairs: List<Pair>,
        /// The fits: by pair, then by mother, and the positive daughter first.
        fits: Out<DaughterFit>,
    }

    /// Takes those daughters to where they meet, and fits the decay point.
    MeetDaughters = "secondary/" meet_daughters {
        /// The indexed frame, with the vertices of the result.
        view: EventView,
        /// The pairs.
        pairs: List<Pair>,
        /// The fits of their daughters.
        fits: In<DaughterFit>,
        /// The daughters there: by pair, and then by mother.
        prongs: Out<Prongs>,
        /// What they are, but for the errors and the odds, in the same order.
        judged: Out<Judged>,
    }

    /// Fits each of those again, for its errors.
    FitV0s = "secondary/" fit_v0s {
        /// The pairs.
        pairs: List<Pair>,
        /// Their daughters where they meet.
        prongs: In<Prongs>,
        /// What they are, but for the odds: by pair, and then by mother.
        judged: Out<Judged>,
    }

    /// Gives each of those its odds.
    JudgeV0s = "secondary/" judge_v0s {
        /// The indexed frame, with the vertices of the result.
        view: EventView,
        /// The pairs.
        pairs: List<Pair>,
        /// The fits of their daughters.
        fits: In<DaughterFit>,
        /// Those daughters where they meet.
        prongs: In<Prongs>,
        /// What they are: by pair, and then by mother.
        judged: Out<Judged>,
    }

    /// Takes each pair as its likeliest mother, and lets the selected V0s claim their daughters.
    SelectV0s = "secondary/" select_v0s {
        /// The pairs.
        pairs: List<Pair>,
        /// What they are as each mother.
        judged: In<Judged>,
        /// Those that are worth keeping.
        v0s: OutList<V0>,
        /// The highest claim on each track.
        claims: Out<u64>,
    }

    /// Keeps the daughters of the V0s that stay selected.
    KeepDaughters = "secondary/" keep_daughters {
        /// The V0s.
        v0s: List<V0>,
        /// The highest claim on each track.
        claims: In<u64>,
        /// 1 for each track that is kept.
        kept: Out<u32>,
    }

    /// Lists the V0s whose daughters are kept, and names those by their rows in the result.
    GatherV0s = "secondary/" gather_v0s {
        /// The V0s.
        found: List<V0>,
        /// The highest claim on each track.
        claims: In<u64>,
        /// How many tracks are kept before each, and then in all.
        kept_before: In<u32>,
        /// The V0s of the result, in no set order.
        v0s: OutList<V0>,
    }
}
