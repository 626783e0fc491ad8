//! What an alignment has found, and how well.

use super::model::Model;
use super::survey::Level;
use crate::base::inputs::Inputs;
use crate::geometry::alignment::Alignment;
use itstrack_align::{Histogram, Six};

/// The errors of the clusters and of the material explain a typical χ² / ndf up to this.
const MAX_CHI2: f64 = 1.5;

/// What [`Tracker::align`](crate::Tracker::align) has found.
pub struct AlignedDetector {
    pub(super) alignment: Alignment,
    pub(super) rounds: Vec<AlignmentRound>,
    /// Of the first round and of the last: each layer's residuals, across the beam and along it.
    pub(crate) histograms: [Vec<[Histogram; 2]>; 2],
    pub(super) weak_modes: Vec<WeakMode>,
    pub(crate) bodies: Vec<(Level, Vec<Six>)>,
    pub(crate) files: Inputs,
    pub(super) warnings: Vec<String>,
}

/// One reconstruction of all inputs, and the fit that follows it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlignmentRound {
    /// From 1.
    pub number: usize,
    /// The share of the survey's errors that was added to the clusters'.
    pub widening: f64,
    /// The tracks in the fit.
    pub tracks: u64,
    /// The vertices that join them.
    pub vertices: u64,
    /// The geometric mean of the tracks' χ² / ndf before the fit, with those errors.
    pub chi2_per_ndf: f64,
    /// How far the fit has moved the sensors, in units of their statistical errors.
    pub step: f64,
}

/// Half of the central 68% of a layer's unbiased residuals, across the beam and along it, for tracks above 0.5 GeV/c.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LayerResiduals {
    /// In the first round (cm); NaN if the layer had no cluster.
    pub before: [f64; 2],
    /// In the last (cm).
    pub after: [f64; 2],
}

/// A movement of the whole detector that tracks can hardly tell. Each size is the root mean square over the sensors.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WeakMode {
    /// Such as `curl` or `twist`.
    pub name: &'static str,
    /// How much of it was fitted (cm).
    pub size: f64,
    /// The error of that (cm).
    pub error: f64,
    /// The error that the survey alone would leave (cm).
    pub survey_error: f64,
    /// The share of what is known of it that comes from the survey, and not from the data.
    pub survey_share: f64,
}

impl WeakMode {
    /// Whether most of what is known of it comes from the data. If not, it is the survey that holds it.
    pub fn is_decided(&self) -> bool {
        self.survey_share < 0.5
    }
}

impl AlignedDetector {
    /// Where the sensors are.
    pub fn alignment(&self) -> &Alignment {
        &self.alignment
    }

    /// The rounds that it took.
    pub fn rounds(&self) -> &[AlignmentRound] {
        &self.rounds
    }

    /// For each layer, from the innermost.
    pub fn residuals(&self) -> impl ExactSizeIterator<Item = LayerResiduals> {
        let widths = |histograms: &[Histogram; 2]| histograms.each_ref().map(Histogram::width);
        let [before, after] = &self.histograms;
        before
            .iter()
            .zip(after)
            .map(move |(before, after)| LayerResiduals { before: widths(before), after: widths(after) })
    }

    /// Those that its bodies can take.
    pub fn weak_modes(&self) -> &[WeakMode] {
        &self.weak_modes
    }

    /// What the user should be told.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn with_doubts(mut self) -> AlignedDetector {
        let chi2 = self.rounds.last().map_or(0.0, |round| round.chi2_per_ndf);
        self.warnings.extend((chi2 > MAX_CHI2).then(|| {
            format!(
                "the tracks' χ²/ndf is still {chi2:.1}: parts smaller than the aligned bodies have moved, or the \
                 detector's resolution or material is understated"
            )
        }));
        if self.weak_modes.iter().any(|mode| mode.name == "curl" && !mode.is_decided()) {
            self.warnings.push(
                "the data have not decided the curl, which biases the pT of the two charges in opposite ways; add more \
                 tracks, or an input with no field"
                    .into(),
            );
        }
        self
    }

    /// The sentence that names the movements which are left to the survey.
    pub(crate) fn undecided(&self) -> Option<String> {
        let names: Vec<&str> =
            self.weak_modes.iter().filter(|mode| !mode.is_decided()).map(|mode| mode.name).collect();
        (!names.is_empty())
            .then(|| format!("The data could not decide, and the survey holds: {}.", names.join(", ")))
    }

    /// The residuals, the bodies' movements and the weak modes as named tables of text, each with a header.
    pub(crate) fn tables(&self) -> [(&'static str, Vec<Vec<String>>); 3] {
        fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
            [header.iter().map(|&cell| cell.into()).collect()].into_iter().chain(rows).collect()
        }
        let microns = |cm: f64| if cm.is_nan() { "-".into() } else { format!("{:.1}", 1e4 * cm) };
        let residuals = self.residuals().enumerate().map(|(layer, LayerResiduals { before, after })| {
            [layer.to_string()]
                .into_iter()
                .chain([before[0], after[0], before[1], after[1]].map(microns))
                .collect()
        });
        let bodies = self.bodies.iter().map(|(level, movements)| {
            let rms = |nth: usize| {
                (movements.iter().map(|each| each[nth] * each[nth]).sum::<f64>() / movements.len() as f64)
                    .sqrt()
            };
            let turns = [3, 4, 5].map(|nth| format!("{:.3}", 1e3 * rms(nth)));
            [level.name().into(), movements.len().to_string()]
                .into_iter()
                .chain([0, 1, 2].map(rms).map(microns))
                .chain(turns)
                .collect()
        });
        let modes = self.weak_modes.iter().map(|mode| {
            let share = format!("{:.0}%", 100.0 * mode.survey_share);
            [mode.name.into()]
                .into_iter()
                .chain([mode.size, mode.error, mode.survey_error].map(microns))
                .chain([share])
                .collect()
        });
        [
            ("Residuals (µm)", table(&["layer", "rφ before", "rφ after", "z before", "z after"], residuals)),
            (
                "Movements on the parent (rms; µm and mrad)",
                table(&["body", "count", "x", "y", "z", "about x", "about y", "about z"], bodies),
            ),
            (
                "Weak modes (rms; µm)",
                table(&["movement", "fitted", "error", "survey alone", "survey's share"], modes),
            ),
        ]
    }
}

impl std::fmt::Debug for AlignedDetector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("AlignedDetector").field("rounds", &self.rounds.len()).finish_non_exhaustive()
    }
}

impl Model {
    /// How the bodies of each level have moved on their parents.
    pub fn movements_by_level(&self, fitted: &[Six]) -> Vec<(Level, Vec<Six>)> {
        let mut levels: Vec<_> = self.levels.iter().map(|&level| (level, Vec::new())).collect();
        for (nth, body) in self.bodies.all().iter().enumerate() {
            levels[body.level].1.push(self.bodies.own_movement(nth, fitted));
        }
        levels.retain(|(_, movements)| !movements.is_empty());
        levels
    }
}
