//! A plot, as data. In its texts `p_T` is set with a subscript.

use crate::evaluate::statistics::Estimate;
use crate::evaluate::trends::Bins;
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Takes in 0.
    #[default]
    Linear,
    Log,
    /// Ends at 100.
    Percent,
}

#[derive(Clone, Copy, Serialize)]
pub struct Axis {
    pub label: &'static str,
    pub scale: Scale,
}

pub const fn linear(label: &'static str) -> Axis {
    Axis { label, scale: Scale::Linear }
}

pub const fn log(label: &'static str) -> Axis {
    Axis { label, scale: Scale::Log }
}

pub const fn percent(label: &'static str) -> Axis {
    Axis { label, scale: Scale::Percent }
}

pub const PT: Axis = log("p_T (GeV/c)");
pub const ETA: Axis = linear("η");
pub const PHI: Axis = linear("φ (rad)");

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// Markers with error bars.
    Points,
    /// A histogram's outline, with error bars.
    Steps,
    /// A smooth line to compare with.
    Curve,
    /// Level bars, one for each name.
    Bars,
}

#[derive(Serialize)]
struct Series {
    name: String,
    style: Style,
    /// For each bin, the value and the ends of its interval.
    values: Vec<Option<[f32; 3]>>,
    /// Only a histogram has it.
    outside: Option<Outside>,
}

/// The entries of a histogram that are in none of its bins.
#[derive(Default, Serialize)]
struct Outside {
    below: usize,
    above: usize,
    unknown: usize,
}

#[derive(Serialize)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    bins: Bins,
    series: Vec<Series>,
    /// In place of series, a scatter plot has named groups of dots.
    dots: Vec<(&'static str, Vec<[f32; 2]>)>,
    /// Whether a panel below shows the second series less the first.
    pub difference: bool,
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, bins: Bins) -> Chart {
        Chart { title: title.into(), x, y, bins, series: Vec::new(), dots: Vec::new(), difference: false }
    }

    pub fn over(title: impl Into<String>, x: Axis, y: Axis, edges: &[f64]) -> Chart {
        Chart::new(title, x, y, Bins::Edges(edges.to_vec()))
    }

    pub fn with(mut self, style: Style, name: &str, values: impl Iterator<Item = Option<Estimate>>) -> Chart {
        let ends = |Estimate { value, low, high }| [value, low, high].map(|number| number as f32);
        self.series.push(Series {
            name: name.into(),
            style,
            values: values.map(|each| each.map(ends)).collect(),
            outside: None,
        });
        self
    }

    pub fn points(self, name: &str, values: impl Iterator<Item = Option<Estimate>>) -> Chart {
        self.with(Style::Points, name, values)
    }

    pub fn dots(mut self, name: &'static str, places: impl Iterator<Item = [f64; 2]>) -> Chart {
        self.dots.push((name, places.map(|place| place.map(|value| value as f32)).collect()));
        self
    }

    /// Shares, as points in percent.
    pub fn shares(self, name: &str, values: impl Iterator<Item = Option<Estimate>>) -> Chart {
        self.points(name, values.map(|share| Some(share?.times(100.0))))
    }

    /// The number of `values` in each bin, and outside them. Named bins stand for 0, 1, 2 and so on.
    pub fn histogram(mut self, style: Style, name: &str, values: impl Iterator<Item = f64>) -> Chart {
        let edges = match &self.bins {
            Bins::Edges(edges) => edges.clone(),
            Bins::Names(names) => (0..=names.len()).map(|edge| edge as f64 - 0.5).collect(),
        };
        let (mut counts, mut outside) = (vec![0; edges.len() - 1], Outside::default());
        for value in values {
            // The last bin holds its upper edge too, so that an azimuth of π has a place.
            *match edges[..counts.len()].partition_point(|&edge| edge <= value) {
                _ if value.is_nan() => &mut outside.unknown,
                _ if value > edges[counts.len()] => &mut outside.above,
                0 => &mut outside.below,
                next => &mut counts[next - 1],
            } += 1;
        }
        let is_empty = counts.iter().sum::<usize>() + outside.below + outside.above == 0;
        self =
            self.with(style, name, counts.iter().map(|&count| (!is_empty).then(|| Estimate::count(count))));
        self.series.last_mut().expect("it has just been added").outside = Some(outside);
        self
    }
}

/// Bins called 0, 1, 2 and so on.
pub fn numbered(count: usize) -> Bins {
    Bins::Names((0..count).map(|number| number.to_string()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_histogram_accounts_for_every_entry() {
        let values = [-0.1, 0.0, 0.9, 1.0, 2.0, 2.0, 2.1, f64::INFINITY, f64::NAN];
        let chart =
            Chart::over("", ETA, ETA, &[0.0, 1.0, 2.0]).histogram(Style::Steps, "", values.into_iter());
        let series = &json!(chart)["series"][0];
        assert_eq!([&series["values"][0][0], &series["values"][1][0]], [2.0, 3.0]);
        assert_eq!(series["outside"], json!({ "below": 1, "above": 2, "unknown": 1 }));
    }
}
