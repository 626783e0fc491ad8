//! The plots that need truth.

use super::chart::{Axis, Chart, ETA, PHI, PT, Style, linear, log, percent};
use super::page::Section;
use crate::evaluate::fates::Class;
use crate::evaluate::losses::{self, Loss};
use crate::evaluate::statistics::{Estimate, Sample, binned, even_edges, share};
use crate::evaluate::trends::{self, Bins, MULTIPLICITY_EDGES, Trend};
use crate::evaluate::truth::Truth;
use crate::evaluate::{Study, pulls, tracks, vertices};
use std::f64::consts::TAU;

const PT_EDGES: [f64; 19] =
    [0.1, 0.12, 0.14, 0.17, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0];
const EFFICIENCY: Axis = percent("Efficiency (%)");
const FOUND: [&str; 2] = ["Found", "Found with all of its layers"];
const MULTIPLICITY: Axis = log("Charged primaries in the collision, |η| < 1");
/// A bin with fewer particles or tracks would only stretch the axis.
const LEAST_ENTRIES: usize = 10;

/// One figure against pT, in percent.
pub struct Curve {
    pub title: &'static str,
    x: Axis,
    y: Axis,
    pub values: Vec<Option<Estimate>>,
}

impl Curve {
    pub fn axes(&self) -> Chart {
        Chart::over(self.title, self.x, self.y, &PT_EDGES)
    }

    fn chart(&self, name: &str) -> Chart {
        self.axes().shares(name, self.values.iter().copied())
    }
}

/// The efficiency, that with every layer, the fake rate and the momentum resolution.
pub fn curves(study: &Study, truth: &Truth) -> [Curve; 4] {
    let labelled = tracks::label(truth, &study.tracks);
    let bins = tracks::by_pt(study, truth, &labelled, &PT_EDGES);
    let found = |which: usize| {
        bins.iter()
            .map(|bin| bin.efficiencies[which].filter(|_| bin.long_primaries >= LEAST_ENTRIES))
            .collect()
    };
    let tracks = binned(&PT_EDGES, labelled.iter().map(|each| (each.track.pt, ())));
    let fakes =
        bins.iter().zip(tracks).map(|(bin, all)| bin.fake_rate.filter(|_| all.len() >= LEAST_ENTRIES));
    let resolutions = bins.iter().map(|bin| bin.pt_resolution).collect();
    let curve = |title, x, y, values| Curve { title, x, y, values };
    [
        curve("Efficiency for long primaries against p_T", PT, EFFICIENCY, found(0)),
        curve("Found with every layer against p_T", PT, EFFICIENCY, found(1)),
        curve("Fake rate", log("Reconstructed p_T (GeV/c)"), linear("Fake tracks (%)"), fakes.collect()),
        curve("Momentum resolution", PT, linear("σ(p_T) / p_T (%)"), resolutions),
    ]
}

pub fn sections(study: &Study, truth: &Truth) -> Vec<Section> {
    let [found, complete, fakes, resolution] = curves(study, truth);
    let mut efficiency = vec![found.chart(FOUND[0]).shares(FOUND[1], complete.values.into_iter())];
    let axes = [
        ("against η", ETA),
        ("against φ", PHI),
        ("by species", linear("")),
        ("by production radius", linear("Production radius (cm)")),
        ("by multiplicity", MULTIPLICITY),
    ];
    efficiency.extend(trends::all(study, truth).into_iter().zip(axes).map(trend_chart));

    let errors = pulls::errors(&tracks::label(truth, &study.tracks), study.bz);
    let impact = pulls::impact_resolutions(&errors, &PT_EDGES);
    let precision = vec![
        fakes.chart(""),
        resolution.chart(""),
        Chart::over("Impact-parameter resolution of primary pions", PT, log("Resolution (µm)"), &PT_EDGES)
            .points("xy", impact.iter().map(|bin| bin[0]))
            .points("z", impact.iter().map(|bin| bin[1])),
    ];
    let names = ["y", "z", "sin φ", "tan λ", "q/p_T"].into_iter().enumerate();
    let mut sections = vec![
        Section::new(
            "Efficiency",
            "A particle is found if a track of four clusters or more has none but its own. Long primaries have \
             p_T ≥ 0.1 GeV/c and a cluster on every layer, or with discs on six. Error bars are 68% intervals, and bins of \
             under ten particles are left out.",
            efficiency,
        ),
        Section::new(
            "Fakes and resolution",
            "One foreign cluster makes a track fake. A resolution is half of the central 68% interval, on pure \
             tracks. Bins of under ten tracks are left out.",
            precision,
        ),
        Section::new(
            "Pulls",
            "Each parameter's error over its stated error, at the beam line, for primary pions above 0.2 GeV/c. \
             If the stated errors are right, the width is 1.",
            names
                .filter_map(|(index, name)| pull_chart(name, pulls::pulls(&errors, index).collect()))
                .collect(),
        ),
    ];
    sections.extend(truth.collisions.as_ref().zip(study.vertices.as_ref()).map(|(collisions, found)| {
        let bins = vertices::by_multiplicity(collisions, found);
        let chart = |title, y| Chart::over(title, MULTIPLICITY, y, &MULTIPLICITY_EDGES);
        let charts = vec![
            chart("Vertex efficiency", EFFICIENCY)
                .shares("", bins.iter().map(|bin| share(bin.iter().map(Option::is_some)))),
            chart("Vertex resolution in z", log("Resolution (µm)"))
                .points("", bins.iter().map(|bin| Sample::from_iter(bin.iter().flatten().copied()).width())),
        ];
        Section::new(
            "Vertexing",
            "A collision is found if it has a vertex of its own within 500 µm in z.",
            charts,
        )
    }));
    sections
}

fn trend_chart((trend, (against, x)): (Trend, (&str, Axis))) -> Chart {
    let title = format!("Efficiency for {} {against}", trend.class.name().replace('_', " "));
    let shares = |which: usize| {
        trend.rows.iter().map(move |&(count, both)| both[which].filter(|_| count >= LEAST_ENTRIES))
    };
    Chart::new(title, x, EFFICIENCY, trend.bins.clone())
        .shares(FOUND[0], shares(0))
        .shares(FOUND[1], shares(1))
}

fn pull_chart(name: &str, pulls: Vec<f64>) -> Option<Chart> {
    let sample: Sample = pulls.iter().copied().collect();
    let summary =
        format!("Median {:.2}, width {:.2}", sample.median()?, sample.width()?.value).replace('-', "−");
    let edges = even_edges(-5.0, 5.0, 50);
    let height = pulls.len() as f64 * (edges[1] - edges[0]) / TAU.sqrt();
    let normal = edges.windows(2).map(|bin| height * (-0.125 * (bin[0] + bin[1]).powi(2)).exp());
    let chart =
        Chart::over(format!("Pull of {name}"), linear("(Fitted − true) / σ"), linear("Tracks"), &edges)
            .histogram(Style::Points, &summary, pulls.into_iter());
    Some(chart.with(Style::Curve, "Unit Gaussian", normal.map(|value| Some(Estimate::around(value, 0.0)))))
}

pub fn losses(study: &Study) -> Option<Section> {
    let counts = losses::counts(study)?;
    let chart = |class: Class| {
        let all = study.fates.iter().filter(|fate| fate.class == class).count();
        let shares = counts.iter().map(|stage| share((0..all).map(|nth| nth < stage[class as usize])));
        let name = class.name().replace('_', " ");
        let bins = Bins::Names(Loss::NAMES.map(String::from).into());
        Chart::new(
            format!("Where {name} are lost"),
            linear("Share of all such particles (%)"),
            linear(""),
            bins,
        )
        .with(Style::Bars, "", shares.map(|share| Some(share?.times(100.0))))
    };
    let text = "A particle is lost at the stage after the last that made something of its clusters alone, in any pass.";
    Some(Section::new("Losses", text, Class::ALL.map(chart).into()))
}
