//! Checks a device's arithmetic against the host's, and that its graphs compute.

use crate::primitives::{exclusive_scan, scan_scratch_len};
use crate::{Buffer, Error, Grid, Queue, Result};
use itstrack_core::math;
use itstrack_hip_kernels::{
    Count,
    primitives::{PROBE_RESULTS, ProbeArithmetic},
};

const TRIALS: u32 = 1 << 14;

/// Values at which comparisons and conversions go wrong.
const EDGES: [f32; 12] = [
    0.0,
    -0.0,
    -0.75,
    2_147_483_520.0,
    2_147_483_648.0,
    -2_147_483_648.0,
    -2_147_483_904.0,
    9.3e18,
    -9.3e18,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// Quotients that Newton's steps get wrong, unless the reciprocal that they start from is good enough: a power of two
/// over a mantissa of all ones. No random pair is such.
const HARD_QUOTIENTS: [[f32; 2]; 4] = [
    [1.0, 1f32.next_down()],
    [-4.0, 2f32.next_down()],
    [0.5, -1024f32.next_down()],
    [1024.0, 0.25f32.next_down()],
];

/// Whether frames may be replayed as graphs. A driver can get a graph wrong without failing any call, and the frame
/// before would then pass for this one. So each device first has to replay one rightly.
pub(crate) fn may_replay(queue: &Queue) -> bool {
    // A stream of its own, since one whose capture has failed may be of no further use.
    queue.device().has_proven_graphs(|| replays_rightly(&Queue::new(queue.module().clone())?))
}

/// Records one kernel twice, with different arguments, and replays that on new values.
fn replays_rightly(queue: &Queue) -> Result<bool> {
    let (stream, count) = (queue.stream(), Count::Host(4));
    let [values, sums] = [stream.buffer_from(&[0; 4])?, stream.buffer_from(&[0; 5])?];
    let scratch = Buffer::new(queue.device(), scan_scratch_len(queue.tuning(), 4))?;
    let graph = stream.capture(|| {
        exclusive_scan(queue, &scratch, &values, count, &sums)?;
        exclusive_scan(queue, &scratch, &sums, count, &sums)
    })?;
    for (given, expected) in [([3, 1, 4, 1], [0, 0, 3, 7, 15]), ([2, 7, 1, 8], [0, 0, 2, 11, 21])] {
        stream.with_copies(|copies| copies.upload(&given, &values).and_then(|()| stream.replay(&graph)))?;
        if stream.read(&sums, 5)? != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Fails unless the device rounds, compares and converts exactly as `core` does on the host.
pub fn probe_arithmetic(queue: &Queue) -> Result<()> {
    let trials: Vec<_> = (0..TRIALS).map(operands).collect();
    let inputs = queue.stream().buffer_from(trials.as_flattened())?;
    let words = (TRIALS * PROBE_RESULTS) as usize;
    let results = Buffer::new(queue.device(), words)?;
    let kernel = ProbeArithmetic { items: Count::Host(TRIALS), operands: &inputs, results: &results };
    queue.launch(Grid::Threads(TRIALS), kernel)?;
    compare(&queue.device().info().name, &trials, &queue.stream().read(&results, words)?)
}

fn compare(device: &str, trials: &[[f32; 3]], results: &[u32]) -> Result<()> {
    for (&[a, b, c], results) in trials.iter().zip(results.chunks(PROBE_RESULTS as usize)) {
        for ((operation, expected), &found) in expected(a, b, c).into_iter().zip(results) {
            // The bits of a NaN are not specified, and none reaches a result.
            let is_nan = |bits| f32::from_bits(bits).is_nan();
            if found != expected && !(c.is_nan() && is_nan(found) && is_nan(expected)) {
                let operands = format!("a = {a:e}, b = {b:e}, c = {c:e}");
                return Err(Error::Arithmetic {
                    device: device.to_owned(),
                    operation,
                    operands,
                    found,
                    expected,
                });
            }
        }
    }
    Ok(())
}

/// `a` and `b` span 2⁻³⁰ to 2³⁰. `c` is an edge, or nearly cancels their product, which shows contraction.
fn operands(trial: u32) -> [f32; 3] {
    let scattered = |n: u32| {
        let hash = (u64::from(n) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        f32::from_bits((hash >> 32) as u32 & 0x807f_ffff | (97 + (hash >> 16) as u32 % 60) << 23)
    };
    let hard = HARD_QUOTIENTS.get(trial as usize).copied();
    let [a, b] = hard.unwrap_or([scattered(2 * trial), scattered(2 * trial + 1)]);
    [a, b, EDGES.get(trial as usize).copied().unwrap_or(a * b * -0.999)]
}

fn expected(a: f32, b: f32, c: f32) -> [(&'static str, u32); PROBE_RESULTS as usize] {
    [
        ("sqrt(|a|)", math::sqrt(math::abs(a)).to_bits()),
        ("a / b", (a / b).to_bits()),
        ("a * b + c", (a * b + c).to_bits()),
        ("min(a, c)", math::min(a, c).to_bits()),
        ("max(a, c)", math::max(a, c).to_bits()),
        ("to_i32(c)", math::to_i32(c) as u32),
        ("the low word of to_i64(c)", math::to_i64(c) as u32),
        ("the high word of to_i64(c)", (math::to_i64(c) >> 32) as u32),
        ("count_ones(b)", math::count_ones(b.to_bits())),
        ("leading_zeros(b & 0xff)", math::leading_zeros(b.to_bits() & 0xff)),
        ("to_i64(a) as f32", (math::to_i64(a) as f32).to_bits()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_contracts_is_refused() {
        let trials: Vec<_> = (0..100).map(operands).collect();
        let mut results: Vec<_> =
            trials.iter().map(|&[a, b, c]| expected(a, b, c).map(|(_, bits)| bits)).collect();
        assert_eq!(compare("exact", &trials, results.as_flattened()), Ok(()));
        for (result, [a, b, c]) in results.iter_mut().zip(&trials) {
            result[2] = a.mul_add(*b, *c).to_bits();
        }
        let refusal = compare("fusing", &trials, results.as_flattened()).unwrap_err().to_string();
        assert!(refusal.starts_with("fusing gets a * b + c wrong"), "{refusal}");
    }
}
