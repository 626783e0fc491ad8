//! Summaries that ignore tails, each with its 68% interval.

/// Fewer values give no width.
const MIN_VALUES: usize = 10;
/// The share of a normal distribution within one standard deviation.
const ONE_SIGMA: f64 = 0.6826;

/// A measured number, and the ends of its 68% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn around(value: f64, uncertainty: f64) -> Estimate {
        Estimate { value, low: value - uncertainty, high: value + uncertainty }
    }

    /// A number of entries, with Poisson's spread.
    pub fn count(count: usize) -> Estimate {
        Estimate::around(count as f64, (count as f64).sqrt())
    }

    pub fn uncertainty(self) -> f64 {
        0.5 * (self.high - self.low)
    }

    pub fn times(self, factor: f64) -> Estimate {
        Estimate { value: self.value * factor, low: self.low * factor, high: self.high * factor }
    }
}

/// The share of flags that are set, with Wilson's interval, which stays honest at 0 and 1.
pub fn share(flags: impl Iterator<Item = bool>) -> Option<Estimate> {
    let (set, all) = flags.fold((0.0, 0.0), |(set, all), flag| (set + f64::from(flag), all + 1.0_f64));
    let (centre, reach) = ((set + 0.5) / (all + 1.0), (set * (all - set) / all + 0.25).sqrt() / (all + 1.0));
    (all > 0.0).then(|| Estimate { value: set / all, ..Estimate::around(centre, reach) })
}

/// The items whose keys lie from each edge up to the next.
pub fn binned<T>(edges: &[f64], items: impl Iterator<Item = (f64, T)>) -> Vec<Vec<T>> {
    let mut bins: Vec<Vec<T>> = edges.windows(2).map(|_| Vec::new()).collect();
    for (key, item) in items {
        if let Some(bin) = bins.get_mut(edges.partition_point(|&edge| edge <= key).wrapping_sub(1)) {
            bin.push(item);
        }
    }
    bins
}

/// The edges of `count` bins of equal width.
pub fn even_edges(low: f64, high: f64, count: u32) -> Vec<f64> {
    (0..=count).map(|step| low + (high - low) * f64::from(step) / f64::from(count)).collect()
}

/// The edges of `count` bins of equal width on a logarithmic axis.
pub fn log_edges(low: f64, high: f64, count: u32) -> Vec<f64> {
    even_edges(0.0, (high / low).ln(), count).into_iter().map(|power| low * power.exp()).collect()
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
        let place = share.clamp(0.0, 1.0) * self.0.len().checked_sub(1)? as f64;
        let (below, above) = (self.0[place.floor() as usize], self.0[place.ceil() as usize]);
        Some(below + place.fract() * (above - below))
    }

    /// What `of` makes of a share of the values. Their number within any bounds is binomial, which gives an
    /// interval whatever their distribution.
    fn estimate(&self, share: f64, of: impl Fn(f64) -> Option<f64>) -> Option<Estimate> {
        let spread = (share * (1.0 - share) / self.0.len().max(1) as f64).sqrt();
        Some(Estimate { value: of(share)?, low: of(share - spread)?, high: of(share + spread)? })
    }

    pub fn median(&self) -> Option<f64> {
        self.quantile(0.5)
    }

    /// The median, with its interval.
    pub fn centre(&self) -> Option<Estimate> {
        self.estimate(0.5, |share| self.quantile(share))
    }

    /// Half of the central 68% interval.
    pub fn width(&self) -> Option<Estimate> {
        let half =
            |share: f64| Some(0.5 * (self.quantile(0.5 + 0.5 * share)? - self.quantile(0.5 - 0.5 * share)?));
        self.estimate(ONE_SIGMA, half).filter(|_| self.0.len() >= MIN_VALUES)
    }

    pub fn mean(&self) -> Option<Estimate> {
        let count = self.0.len() as f64;
        let mean = self.0.iter().sum::<f64>() / count;
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        (count > 0.0).then(|| Estimate::around(mean, squares.sqrt() / count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;
    use rand_distr::{Distribution, StandardNormal};

    #[test]
    fn stated_uncertainties_are_the_scatter_of_repeated_experiments() {
        let mut normal = StandardNormal.sample_iter(rand_pcg::Pcg64::seed_from_u64(1));
        let samples: Vec<Sample> = (0..300).map(|_| normal.by_ref().take(400).collect()).collect();
        let summaries: [fn(&Sample) -> Option<Estimate>; 4] =
            [Sample::centre, Sample::width, Sample::mean, |all| {
                share(all.0.iter().map(|&value| value > 1.0))
            }];
        for (summary, truth) in summaries.into_iter().zip([0.0, 1.0, 0.0, 0.1587]) {
            let estimates = || samples.iter().filter_map(summary);
            let scatter = (estimates().map(|each| (each.value - truth).powi(2)).sum::<f64>() / 300.0).sqrt();
            let stated = estimates().map(Estimate::uncertainty).sum::<f64>() / 300.0;
            assert!((stated / scatter - 1.0).abs() < 0.12, "{stated} against {scatter}");
        }
    }
}
