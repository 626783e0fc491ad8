//! The distribution of residuals, in memory that does not grow with their number.

/// The width of a bin (cm).
const BIN: f64 = 2e-4;

/// The bins on each side of 0. What lies beyond them counts in the last.
const HALF: usize = 2500;

#[derive(Clone, Debug, PartialEq)]
pub struct Histogram(Vec<u64>);

impl Default for Histogram {
    fn default() -> Histogram {
        Histogram(vec![0; 2 * HALF])
    }
}

impl Histogram {
    pub(crate) fn add(&mut self, value: f64) {
        if value.is_finite() {
            self.0[((value / BIN + HALF as f64) as usize).min(2 * HALF - 1)] += 1;
        }
    }

    pub fn count(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The centre (cm) and the count of each bin.
    pub fn bins(&self) -> impl Iterator<Item = (f64, u64)> {
        self.0.iter().enumerate().map(|(nth, &count)| ((nth as f64 + 0.5 - HALF as f64) * BIN, count))
    }

    /// The value below which this share lies (cm); NaN if it is empty.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut left = share * self.count() as f64;
        for (centre, count) in self.bins().filter(|bin| bin.1 > 0) {
            if left <= count as f64 {
                return centre + (left / count as f64 - 0.5) * BIN;
            }
            left -= count as f64;
        }
        f64::NAN
    }

    /// Half of the central 68% (cm).
    pub fn width(&self) -> f64 {
        0.5 * (self.quantile(0.8413) - self.quantile(0.1587))
    }
}

impl<'a> std::iter::Sum<&'a Histogram> for Histogram {
    fn sum<I: Iterator<Item = &'a Histogram>>(parts: I) -> Histogram {
        parts.fold(Histogram::default(), |mut sum, part| {
            sum.0.iter_mut().zip(&part.0).for_each(|(sum, count)| *sum += count);
            sum
        })
    }
}
