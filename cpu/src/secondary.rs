//! The V0 stage.

use crate::execution::job::{Accepted, Job};
use crate::execution::lanes::{LANES, LaneSet, Lanes, compute, passing_among};
use crate::execution::vectors::with_vectors;
use crate::index::Index;
use bytemuck::Zeroable;
use itstrack_core::data::{NONE, Stage, Track, V0, Vertex};
use itstrack_core::fitting::{FitView, hits_of};
use itstrack_core::index::EventView;
use itstrack_core::secondary::{
    Daughter, Judged, MOTHERS, Momenta, PAIR_WORK, Pair, PairOrigin, V0Odds, Verdict, daughter_claim,
    daughter_mass, daughter_of, final_vertex, fit_daughter, holds_daughters, may_come_from, meet_as,
    mothers_of, odds_as, pair_of, pair_origin, stands_alone, v0_as, verdict_of,
};
use rayon::prelude::*;
use std::ops::Range;

/// The tracks in one piece of work, and the positive daughters in one.
const TRACK_PIECE: usize = 1024;
const DAUGHTER_PIECE: usize = 32;

/// The V0s of a batch.
pub struct Decays {
    /// They name the tracks that are kept, by their places among those.
    pub v0s: Vec<V0>,
    /// Whether each track is kept.
    pub is_kept: Vec<bool>,
    /// The number of pairs that were fitted.
    pub pairs: u64,
}

/// What the search for pairs reads.
struct Search<'a> {
    job: Job<'a>,
    index: &'a Index,
    view: EventView<'a>,
    vertex_starts: &'a [u32],
    accepted: &'a [Accepted],
    daughters: &'a [Daughter],
    /// The places of the negative ones, and their momenta in lanes.
    negatives: Vec<u32>,
    momenta: Vec<Lanes<Momenta>>,
}

/// Finds the V0s among `tracks`, which are those of `accepted`. `vertices` are global, and `step` is its number.
pub fn find_v0s(
    job: Job,
    index: &Index,
    step: u32,
    (accepted, tracks): (&[Accepted], &[Track]),
    vertices: &[Vertex],
) -> Decays {
    let view = index.view(job, vertices);
    let first_of = |rof: usize| vertices.partition_point(|vertex| (vertex.rof as usize) < rof) as u32;
    let vertex_starts: Vec<u32> = (0..=index.reach.len()).map(first_of).collect();
    let mut daughters: Vec<Daughter> = bytemuck::zeroed_vec(tracks.len());
    daughters.par_chunks_mut(TRACK_PIECE).enumerate().for_each(|(piece, daughters)| {
        let _watch = job.timer.stopwatch(Stage::V0s);
        for (place, daughter) in (piece * TRACK_PIECE..).zip(daughters) {
            let candidate = accepted[place].0;
            *daughter = daughter_of(view, &vertex_starts, tracks[place], hits_of(candidate), candidate.score);
        }
    });
    job.timer.holds(Stage::V0s, &daughters);

    let of_charge =
        |charge| (0..daughters.len() as u32).filter(|&at| daughters[at as usize].charge == charge).collect();
    let (mut positives, negatives): (Vec<u32>, Vec<u32>) = (of_charge(1), of_charge(-1));
    let starting: Vec<u32> = index.starting(job, step).collect();
    positives.retain(|&place| starting.binary_search(&daughters[place as usize].rof).is_ok());
    let in_lanes = |places: &[u32]| {
        let mut lanes = Lanes::default();
        lanes.fill(places, |&place| daughters[place as usize].momenta);
        lanes
    };
    let momenta = negatives.chunks(LANES).map(in_lanes).collect();
    let search = Search {
        job,
        index,
        view,
        vertex_starts: &vertex_starts,
        accepted,
        daughters: &daughters,
        negatives,
        momenta,
    };
    let pieces: Vec<_> =
        positives.par_chunks(DAUGHTER_PIECE).map(|positives| search.v0s_of(positives)).collect();

    let _watch = job.timer.stopwatch(Stage::V0s);
    let pairs = pieces.iter().map(|(_, pairs)| pairs).sum();
    let mut v0s: Vec<V0> = pieces.into_iter().flat_map(|(v0s, _)| v0s).collect();
    let stands = |(((candidate, _), track), daughter): ((&Accepted, &Track), &Daughter)| {
        let seeding = job.configs[candidate.config as usize].seeding;
        stands_alone(seeding, candidate.score, *daughter, track.vertex != NONE)
    };
    let mut is_kept: Vec<bool> = accepted.iter().zip(tracks).zip(&daughters).map(stands).collect();
    settle(&mut v0s, &mut is_kept);
    Decays { v0s, is_kept, pairs }
}

impl Search<'_> {
    /// The V0s of these positive daughters, and the number of their pairs.
    fn v0s_of(&self, positives: &[u32]) -> (Vec<V0>, u64) {
        let &Search { job, index, view, vertex_starts, daughters, .. } = self;
        let _watch = job.timer.stopwatch(Stage::V0s);
        let tables = FitView::new(job.plan, job.frame, job.beam, &index.clusters, &index.rows);
        let fit = |pair: Pair| {
            let mut judged = [Judged::zeroed(); MOTHERS as usize];
            for number in (0..MOTHERS).filter(|number| pair.mothers >> number & 1 == 1) {
                let fits = [(0, pair.positive as usize), (1, pair.negative as usize)].map(|(side, place)| {
                    fit_daughter(
                        tables,
                        hits_of(self.accepted[place].0),
                        daughters[place],
                        daughter_mass(number, side),
                    )
                });
                let (prongs, vertex) =
                    (meet_as(tables, number, pair, &fits, 0), final_vertex(view, pair.vertex));
                let v0 = v0_as(tables, number, pair, prongs, vertex);
                let V0Odds { pointing_chi2, score, peak_score } =
                    odds_as(tables, number, v0, &fits, 0, prongs, vertex);
                judged[number as usize] = Judged { v0: V0 { pointing_chi2, score, ..v0 }, peak_score };
            }
            let Verdict { mother, pdg } = verdict_of(pair.mothers, &judged, 0);
            judged.get(mother as usize).map(|best| V0 { pdg, ..best.v0 })
        };
        let first_of =
            |rof: u32| self.negatives.partition_point(|&place| daughters[place as usize].rof < rof);
        let (mut v0s, mut pairs, mut mothers) = (Vec::new(), 0, Lanes::<u32>::default());
        let (mut work, mut trials, mut pointing) = (index.totals.counter(), Vec::new(), Pointing::default());
        let rof_of = |&place: &u32| daughters[place as usize].rof;
        for alike in positives.chunk_by(|a, b| rof_of(a) == rof_of(b)) {
            let (rof, reach) = (rof_of(&alike[0]), view.reach[rof_of(&alike[0]) as usize]);
            let partners = first_of(reach.first)..first_of(reach.end);
            let vertices = vertex_starts[reach.first as usize]..vertex_starts[reach.end as usize];
            trials.clear();
            // A few partners meet all of them while they are in the cache.
            for block in partners.start / LANES..partners.end.div_ceil(LANES) {
                if !work.admits(rof) {
                    break;
                }
                let (first, others) = (block * LANES, &self.momenta[block]);
                let lanes = partners.start.saturating_sub(first)..LANES.min(partners.end - first);
                work.add((alike.len() * lanes.len()) as u64);
                for &positive in alike {
                    let momenta = daughters[positive as usize].momenta;
                    compute!(job.vectors, mothers, |lane, _| mothers_of(momenta, others.get(lane)));
                    for lane in mothers
                        .passing(lanes.end, |possible| possible != 0)
                        .filter(|&lane| lane >= lanes.start)
                    {
                        trials.push([positive, self.negatives[first + lane], mothers.get(lane)]);
                    }
                }
                // Those that do not fill the lanes wait for more.
                let ready =
                    trials.len() - if first + LANES < partners.end { trials.len() % LANES } else { 0 };
                for some in trials[..ready].chunks(LANES) {
                    for lane in pointing.among(self, some, vertices.clone()) {
                        let [positive, negative, possible] = some[lane];
                        let pair = pair_of(view, vertex_starts, daughters, positive, negative, possible);
                        if pair.vertex != NONE {
                            pairs += 1;
                            work.add(PAIR_WORK.into());
                            v0s.extend(fit(pair));
                        }
                    }
                }
                trials.drain(..ready);
            }
        }
        v0s.sort_unstable_by_key(|v0| (v0.positive, v0.negative));
        (v0s, pairs)
    }
}

/// Room to tell in lanes which daughters meet and point to a vertex. Few of those with a mother's mass do.
#[derive(Default)]
struct Pointing {
    daughters: [Lanes<Daughter>; 2],
    possible: Lanes<u32>,
    origins: Lanes<[PairOrigin; 2]>,
}

impl Pointing {
    /// Those of `trials` that may do so to one of `vertices`. Each has the places of two `daughters`, and their
    /// possible mothers.
    fn among(&mut self, search: &Search, trials: &[[u32; 3]], vertices: Range<u32>) -> LaneSet {
        let (Pointing { daughters: [positive, negative], possible, origins }, vectors) =
            (self, search.job.vectors);
        with_vectors!(vectors, {
            positive.gather(trials, |trial| &search.daughters[trial[0] as usize]);
            negative.gather(trials, |trial| &search.daughters[trial[1] as usize]);
            possible.fill(trials, |trial| trial[2]);
            let (positive, negative, possible) = (&*positive, &*negative, &*possible);
            compute!(vectors, *origins, move |lane, _| {
                let (a, b, mothers) = (positive.get(lane), negative.get(lane), possible.get(lane));
                [pair_origin(a, b, mothers, 0), pair_origin(a, b, mothers, 1)]
            });
            let mut lanes = 0;
            for vertex in vertices.map(|index| final_vertex(search.view, index)) {
                lanes |= passing_among::<LANES>(trials.len(), |lane| {
                    let [first, second] = origins.get(lane);
                    may_come_from(first, vertex) | may_come_from(second, vertex)
                });
            }
            LaneSet::of(lanes)
        })
    }
}

/// Leaves each track one selected V0, keeps the daughters of those, and drops the V0s of tracks that are not kept.
fn settle(v0s: &mut Vec<V0>, is_kept: &mut [bool]) {
    let mut claims = vec![0; is_kept.len()];
    for &v0 in v0s.iter().filter(|v0| v0.pdg != 0) {
        for (own, other) in [(v0.positive, v0.negative), (v0.negative, v0.positive)] {
            claims[own as usize] = daughter_claim(v0, other).max(claims[own as usize]);
        }
    }
    for v0 in v0s.iter_mut() {
        if holds_daughters(*v0, &claims) {
            (is_kept[v0.positive as usize], is_kept[v0.negative as usize]) = (true, true);
        } else {
            v0.pdg = 0;
        }
    }
    v0s.retain(|v0| is_kept[v0.positive as usize] && is_kept[v0.negative as usize]);
    let places: Vec<u32> =
        is_kept.iter().scan(0, |sum, &kept| Some(std::mem::replace(sum, *sum + u32::from(kept)))).collect();
    for v0 in v0s {
        (v0.positive, v0.negative) = (places[v0.positive as usize], places[v0.negative as usize]);
    }
}
