//! The plots of decays and conversions.

use super::chart::{Chart, Style, linear, percent};
use super::page::Section;
use crate::evaluate::Study;
use crate::evaluate::statistics::even_edges;
use crate::evaluate::v0s::{MOTHERS, Mother, Outcome, RADIUS_EDGES, V0};

/// The Armenteros plot shows an even sample of no more V0s than this.
const MOST_DOTS: usize = 6000;
/// A bin with fewer true V0s would only stretch the axis.
const LEAST_ENTRIES: usize = 5;

/// The mass of all candidates for `mother`, and of those that are selected, within `reach` of its own (GeV/c²).
fn peak(v0s: &[V0], mother: &Mother, reach: f64) -> Chart {
    let edges = even_edges(mother.mass - reach, mother.mass + reach, 50);
    let all = v0s.iter().filter(|v0| v0.hypothesis.abs() == mother.pdg);
    Chart::over(format!("Mass of {}", mother.symbol), linear("Mass (GeV/c²)"), linear("V0s"), &edges)
        .histogram(Style::Steps, "Selected", mother.selected(v0s).map(|v0| v0.mass))
        .histogram(Style::Points, "All candidates", all.map(|v0| v0.mass))
}

pub fn section(study: &Study, v0s: &[V0]) -> Section {
    let [kaon, lambda, photon] = &MOTHERS;
    let stride = v0s.iter().filter(|v0| v0.pdg != 0).count().div_ceil(MOST_DOTS).max(1);
    let mut armenteros =
        Chart::over("Armenteros-Podolanski plot", linear("α"), linear("qT (GeV/c)"), &[-1.0, 1.0]);
    for mother in &MOTHERS {
        armenteros = armenteros.dots(
            mother.symbol,
            mother
                .selected(v0s)
                .step_by(stride)
                .map(|v0| v0.armenteros)
                .filter(|[alpha, _]| alpha.abs() <= 1.0),
        );
    }
    let radii = photon.selected(v0s).map(|v0| v0.position[0].hypot(v0.position[1]));
    let reach = study.input.detector.layers()[study.layer_count() - 4].radius * 1.25;
    let mut charts = vec![
        peak(v0s, kaon, 0.1),
        peak(v0s, lambda, 0.04),
        armenteros,
        Chart::over(
            "Where photons convert",
            linear("Radius (cm)"),
            linear("Photons"),
            &even_edges(0.0, reach, 50),
        )
        .histogram(Style::Steps, "", radii),
    ];
    for (truth, mother) in
        study.truth.iter().flat_map(|truth| MOTHERS.iter().map(move |mother| (truth, mother)))
    {
        let outcome = Outcome::of(study, truth, v0s, mother);
        let shares =
            outcome.by_radius().map(|(count, efficiency)| efficiency.filter(|_| count >= LEAST_ENTRIES));
        let title = format!("Efficiency for {} against its radius", mother.symbol);
        charts.push(
            Chart::over(
                title,
                linear("Radius of the decay point (cm)"),
                percent("Efficiency (%)"),
                &RADIUS_EDGES,
            )
            .shares("", shares),
        );
    }
    let text = "Λ includes its antiparticle. A true V0 counts if both daughters have p_T ≥ 0.1 GeV/c and four layers. \
        The Armenteros-Podolanski plot leaves out the slow V0s of which one daughter flies backward.";
    Section::new("V0s", text, charts)
}
