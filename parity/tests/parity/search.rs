//! Finds valid arguments for a function, knowing only their types.
//!
//! Arguments are valid if the Rust original returns: no index out of bounds, no division by zero, no
//! failed `debug_assert!`, no endless loop. Random ones are tried first. Those that reach a new block
//! are then changed a little at a time, which gets past the cuts at the top of a function.

use crate::probe::{Probe, Word};
use crate::trace;
use fastrand::Rng;
use std::collections::HashSet;

/// Fewer valid cases than this fail the test.
pub const ENOUGH_CASES: usize = 64;
/// Cases that are kept although they reach nothing new.
const PLAIN_CASES: usize = 256;
/// Lengths of slices and the trials at each. Longer ones are tried only if too few cases stay in bounds.
const ROUNDS: [(usize, usize); 3] = [(16, 6000), (512, 1500), (16384, 200)];

pub struct Case {
    pub arguments: Vec<u32>,
    pub result: Vec<u32>,
}

/// Cases for `probe`. Adds the blocks that they run to `reached`.
pub fn cases(probe: &Probe, reached: &mut HashSet<usize>) -> Vec<Case> {
    if probe.arguments.is_empty() {
        let (result, blocks) = trace::run(|| (probe.run)(&[], 0)).expect(probe.name);
        reached.extend(blocks);
        return vec![Case { arguments: Vec::new(), result }];
    }
    let mut cases = Vec::new();
    for (length, trials) in ROUNDS {
        search(probe, length, trials, &mut cases, reached);
        if cases.len() >= ENOUGH_CASES {
            return cases;
        }
    }
    panic!("only {} random calls of `{}` returned, so it cannot be compared", cases.len(), probe.name);
}

fn search(probe: &Probe, length: usize, trials: usize, cases: &mut Vec<Case>, reached: &mut HashSet<usize>) {
    let (kinds, blank) = lay_out(probe, length);
    let mut rng = Rng::with_seed(length as u64);
    let mut seen = Vec::new();
    let mut pioneers: Vec<Vec<u32>> = Vec::new();
    for _ in 0..trials {
        let style = Style::random(&mut rng);
        // Recent pioneers have got furthest.
        let parent = (!pioneers.is_empty() && rng.u32(..3) > 0)
            .then(|| &pioneers[rng.usize(..pioneers.len()).max(rng.usize(..pioneers.len()))]);
        let mut arguments = parent.unwrap_or(&blank).clone();
        let one_in = if parent.is_some() { 2 << rng.u32(..4) } else { 1 };
        for (word, &kind) in arguments.iter_mut().zip(&kinds) {
            if rng.u32(..one_in) == 0 {
                *word = style.draw(kind, *word, &mut rng);
            }
        }
        if parent == Some(&arguments) {
            continue;
        }
        let Some((result, blocks)) = trace::run(|| (probe.run)(&arguments, length)) else { continue };
        let mut is_pioneer = false;
        for block in blocks {
            seen.resize(seen.len().max(block + 1), false);
            is_pioneer |= !std::mem::replace(&mut seen[block], true);
        }
        if is_pioneer {
            pioneers.push(arguments.clone());
        }
        // A NaN equals any other, so a result full of them would prove little.
        let is_telling = probe.result.iter().zip(&result).all(|(&(_, kind), &word)| !is_nan(kind, word));
        if is_pioneer || (cases.len() < PLAIN_CASES && is_telling) {
            cases.push(Case { arguments, result });
        }
    }
    reached.extend((0..seen.len()).filter(|&block| seen[block]));
}

pub fn is_nan(kind: Word, word: u32) -> bool {
    kind == Word::Float && f32::from_bits(word).is_nan()
}

/// The kind of every word, slices' items included, and words in which only the slices' starts are set.
fn lay_out(probe: &Probe, length: usize) -> (Vec<Word>, Vec<u32>) {
    let mut kinds = probe.arguments.to_vec();
    let mut words = vec![0; kinds.len()];
    for (at, kind) in probe.arguments.iter().enumerate() {
        if let Word::Slice(item) = kind {
            // Items may need an alignment of 8 bytes.
            kinds.resize(kinds.len().next_multiple_of(2), Word::Truth);
            words[at] = kinds.len() as u32;
            kinds.extend(item.repeat(length));
        }
    }
    words.resize(kinds.len(), 0);
    (kinds, words)
}

/// How the values of one trial are drawn.
struct Style {
    /// Integers stay below this, so that they can serve as indices.
    integer_limit: u32,
    /// Floats lie within this many powers of two of 1.
    float_octaves: i32,
    /// Of 256 values, how many are negative, and how many are extreme.
    negative: u8,
    extreme: u8,
}

impl Style {
    fn random(rng: &mut Rng) -> Style {
        Style {
            integer_limit: [2, 3, 4, 8, 12, 16, 128, 1 << 16, u32::MAX][rng.usize(..9)],
            float_octaves: [1, 3, 6, 12, 24][rng.usize(..5)],
            negative: [0, 16, 128][rng.usize(..3)],
            extreme: [0, 0, 8, 64][rng.usize(..4)],
        }
    }

    fn draw(&self, kind: Word, old: u32, rng: &mut Rng) -> u32 {
        const FLOATS: [f32; 10] =
            [0.0, -0.0, 1.0, -1.0, 0.5, 1e-40, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        let (is_negative, is_extreme) = (rng.u8(..) < self.negative, rng.u8(..) < self.extreme);
        match kind {
            Word::Slice(_) => old,
            Word::Truth => rng.u32(..2),
            Word::Float if is_extreme && rng.bool() => FLOATS[rng.usize(..FLOATS.len())].to_bits(),
            Word::Float if is_extreme => rng.u32(..),
            Word::Float => {
                let exponent = (127 + rng.i32(-self.float_octaves..self.float_octaves)) as u32;
                u32::from(is_negative) << 31 | exponent << 23 | rng.u32(..1 << 23)
            }
            _ if is_extreme => [0, u32::MAX, 1 << 31, u32::MAX >> 1, rng.u32(..)][rng.usize(..5)],
            Word::High if is_negative => u32::MAX,
            Word::High if self.integer_limit < 128 => 0,
            Word::Signed if is_negative => !rng.u32(..self.integer_limit),
            _ => rng.u32(..self.integer_limit),
        }
    }
}
