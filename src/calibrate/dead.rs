//! Dead chips: those of a body that is silent although the chips beside it say that it should not be.
//!
//! A chip's peers are those of its layer at the same z, which see the same particles. They tell how many separate
//! hits it should have had, n, and so that a live one is silent with a probability of e⁻ⁿ. A body's n is the sum of
//! its chips', so a module can be judged long before a single chip.

use crate::geometry::chips::{BODIES, Chip, Chips};
use std::collections::BTreeMap;

/// The number of live bodies of each kind that may be expected to be called dead.
const FALSE_BODIES: f64 = 0.01;
/// Peers lie within this distance in z, and the chips of a lane within this one across the beam (cm).
const RING_WIDTH: f32 = 1.0;
const LANE_WIDTH: f32 = 0.2;
/// A chip's count is cut at this many times its peers' median, so that a shower or a noisy chip weighs little.
const MAX_COUNT_RATIO: f64 = 4.0;
/// Leaving out the silent chips raises mean² / variance by up to this much.
const TRUNCATION_BIAS: f64 = 4.0;
/// A layer is taken to have at least this share of the other layers' hits.
const LEAST_LAYER_SHARE: f64 = 0.004;

pub struct Verdict {
    /// Places among the chips, rising.
    pub dead: Vec<usize>,
    /// The other silent chips, which may be dead or may just have seen no particle.
    pub undecided: usize,
}

/// The chips of one layer at one z.
#[derive(Clone, Copy, Default)]
struct Ring {
    /// Those that are not known to be dead, and those of them with a count.
    chips: usize,
    hit: usize,
    /// Their mean count, in units of the layer's variance over its mean: the hits of a chip, if most have several.
    hits: f64,
}

impl Ring {
    /// The hits that one of its chips should have had, at the least, judged without `silent` others.
    fn expected(&self, silent: usize) -> f64 {
        let peers = self.chips - silent;
        let by_silence = ((peers + 1) as f64 / (peers - self.hit + 1) as f64).ln();
        if 2 * self.hit > peers { by_silence.max(self.hits - TRUNCATION_BIAS) } else { by_silence }
    }
}

/// `counts` are each chip's pixels or clusters, without the hot ones, and `fired` whether it gave anything at all.
pub fn judge(chips: &Chips, counts: &[u64], fired: &[bool]) -> Verdict {
    let chips = chips.all();
    let (mut rings, ring_of) = rings(chips, counts);
    let mut is_dead = vec![false; chips.len()];
    let all_hits: f64 = rings.iter().map(|ring| ring.hit as f64 * ring.expected(0).max(1.0)).sum();
    for (depth, bodies) in bodies(chips).iter().enumerate() {
        let least = (bodies.len() as f64 / FALSE_BODIES).ln();
        for body in bodies.iter().filter(|body| body.iter().all(|&chip| !fired[chip])) {
            let mut members: BTreeMap<usize, usize> = BTreeMap::new();
            body.iter()
                .filter(|&&chip| !is_dead[chip])
                .for_each(|&chip| *members.entry(ring_of[chip]).or_default() += 1);
            let expected = match depth {
                // A whole layer has no peers.
                0 => LEAST_LAYER_SHARE * all_hits,
                _ => members.iter().map(|(&ring, &count)| count as f64 * rings[ring].expected(count)).sum(),
            };
            if expected > least {
                members.iter().for_each(|(&ring, count)| rings[ring].chips -= count);
                body.iter().for_each(|&chip| is_dead[chip] = true);
            }
        }
    }
    let dead: Vec<usize> = (0..chips.len()).filter(|&chip| is_dead[chip]).collect();
    Verdict { undecided: fired.iter().filter(|&&fired| !fired).count() - dead.len(), dead }
}

/// The chips of each body, for each kind from layers down to lanes and single chips.
fn bodies(chips: &[Chip]) -> Vec<Vec<Vec<usize>>> {
    let named = |depth: usize| {
        let mut bodies: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (place, chip) in chips.iter().enumerate() {
            bodies.entry((chip.layer, &chip.bodies[..depth])).or_default().push(place);
        }
        bodies.into_values().collect()
    };
    // A lane, which shares one data link, is a run of chips end to end within a module.
    let is_in_line = |&a: &usize, &b: &usize| {
        let (a, b) = (&chips[a], &chips[b]);
        let distance = (a.centre[0] - b.centre[0]).hypot(a.centre[1] - b.centre[1]);
        (a.layer, a.bodies) == (b.layer, b.bodies) && distance < LANE_WIDTH
    };
    let places = Vec::from_iter(0..chips.len());
    let lanes = places.chunk_by(is_in_line).map(Vec::from).collect();
    (0..=BODIES.len()).map(named).chain([lanes, places.chunks(1).map(Vec::from).collect()]).collect()
}

/// The rings, and the place among them of each chip's.
fn rings(chips: &[Chip], counts: &[u64]) -> (Vec<Ring>, Vec<usize>) {
    let z = |chip: usize| chips[chip].centre[2];
    let mut order = Vec::from_iter(0..chips.len());
    order.sort_by(|&a, &b| chips[a].layer.cmp(&chips[b].layer).then(z(a).total_cmp(&z(b))));
    let (mut rings, mut ring_of) = (Vec::new(), vec![0; chips.len()]);
    for mut rest in order.chunk_by(|&a, &b| chips[a].layer == chips[b].layer) {
        let (first, mut squares, mut weight) = (rings.len(), 0.0, 0.0);
        while let Some(&start) = rest.first() {
            let members;
            (members, rest) = rest.split_at(rest.partition_point(|&chip| z(chip) - z(start) < RING_WIDTH));
            members.iter().for_each(|&chip| ring_of[chip] = rings.len());
            let mut seen: Vec<f64> =
                members.iter().map(|&chip| counts[chip] as f64).filter(|&count| count > 0.0).collect();
            seen.sort_by(f64::total_cmp);
            let most = seen.get(seen.len() / 2).map_or(0.0, |median| MAX_COUNT_RATIO * median);
            seen.iter_mut().for_each(|count| *count = count.min(most));
            let mean = seen.iter().sum::<f64>() / seen.len().max(1) as f64;
            squares += seen.iter().map(|count| (count - mean).powi(2)).sum::<f64>();
            weight += mean * seen.len().saturating_sub(1) as f64;
            rings.push(Ring { chips: members.len(), hit: seen.len(), hits: mean });
        }
        // A hit gives several pixels in several readout frames. The variance over the mean is at least their number.
        let of_hit = if weight > 0.0 { (squares / weight).max(1.0) } else { f64::INFINITY };
        rings[first..].iter_mut().for_each(|ring| ring.hits /= of_hit);
    }
    (rings, ring_of)
}
