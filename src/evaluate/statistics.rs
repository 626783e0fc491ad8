//! Summaries that ignore tails.

/// Fewer values give no width.
const MIN_VALUES: usize = 10;

/// The share of flags that are set.
pub fn share(flags: impl Iterator<Item = bool>) -> Option<f64> {
    let (set, all) = flags.fold((0_u64, 0_u64), |(set, all), flag| (set + u64::from(flag), all + 1));
    (all > 0).then(|| set as f64 / all as f64)
}

/// Values in ascending order, without those that are unknown.
pub struct Sample(Vec<f64>);

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Sample {
        let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        Sample(values)
    }
}

impl Sample {
    fn quantile(&self, share: f64) -> Option<f64> {
        let place = share * self.0.len().checked_sub(1)? as f64;
        let (below, above) = (self.0[place.floor() as usize], self.0[place.ceil() as usize]);
        Some(below + place.fract() * (above - below))
    }

    pub fn median(&self) -> Option<f64> {
        self.quantile(0.5)
    }

    /// Half of the central 68% interval.
    pub fn width(&self) -> Option<f64> {
        Some(0.5 * (self.quantile(0.8413)? - self.quantile(0.1587)?)).filter(|_| self.0.len() >= MIN_VALUES)
    }
}
