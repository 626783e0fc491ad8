//! Numbers as people type them.

/// The number that a person would have typed for this float: 0.1, not 0.10000000149.
pub fn as_typed(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// Reads `0.1,-0.2`.
pub fn two_numbers(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers =
        text.split_once(',').and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    numbers.ok_or("expected two numbers parted by a comma")
}
