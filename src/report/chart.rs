//! A plot, as data. In its texts `p_T` is set with a subscript.

use crate::evaluate::statistics::{Estimate, binned};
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
}

#[derive(Serialize)]
pub struct Chart {
    title: String,
    x: Axis,
    y: Axis,
    bins: Bins,
    series: Vec<Series>,
    /// Whether a panel below shows the second series less the first.
    pub difference: bool,
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, bins: Bins) -> Chart {
        Chart { title: title.into(), x, y, bins, series: Vec::new(), difference: false }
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
        });
        self
    }

    pub fn points(self, name: &str, values: impl Iterator<Item = Option<Estimate>>) -> Chart {
        self.with(Style::Points, name, values)
    }

    /// Shares, as points in percent.
    pub fn shares(self, name: &str, values: impl Iterator<Item = Option<Estimate>>) -> Chart {
        self.points(name, values.map(|share| Some(share?.times(100.0))))
    }

    /// The number of `values` in each bin. Named bins stand for 0, 1, 2 and so on.
    pub fn histogram(self, style: Style, name: &str, values: impl Iterator<Item = f64>) -> Chart {
        let edges = match &self.bins {
            Bins::Edges(edges) => edges.clone(),
            Bins::Names(names) => (0..=names.len()).map(|edge| edge as f64).collect(),
        };
        let bins = binned(&edges, values.map(|value| (value, ())));
        let is_empty = bins.iter().all(Vec::is_empty);
        self.with(style, name, bins.iter().map(|bin| (!is_empty).then(|| Estimate::count(bin.len()))))
    }
}

/// Bins called 0, 1, 2 and so on.
pub fn numbered(count: usize) -> Bins {
    Bins::Names((0..count).map(|number| number.to_string()).collect())
}
