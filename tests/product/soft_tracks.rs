//! Particles that are soft for the field, or slow for their mass.

use crate::support::{Desk, number};

fn figure(simulation: &str, options: &str, name: &str) -> f64 {
    number(
        &Desk::simulating(&format!("--rofs 30 --multiplicity 20 {simulation}")).figures("frame", options),
        name,
    )
}

#[test]
fn the_least_pt_falls_with_the_field() {
    let desk = Desk::simulating("--rofs 30 --multiplicity 20 --particle pion --pt 0.06,0.6 --bz 0.2");
    let [found, hidden] = ["", "--set min_pt=0.2"].map(|options| desk.figures("frame", options));
    assert!(number(&found, "soft_primaries") > 150.0 && number(&found, "efficiency_soft") > 0.9, "{found}");
    assert!(number(&hidden, "efficiency_soft") < 0.3, "{hidden}");
    let sync = figure("--particle pion --pt 0.1,0.6 --bz -0.2", "--mode sync", "efficiency");
    assert!(sync > 0.95, "{sync}");
}

#[test]
fn tracks_that_turn_back_before_the_outer_layers_are_seeded_further_in() {
    // In 3 T a particle under 0.18 GeV/c does not reach the outermost layer.
    let strong = "--particle pion --pt 0.1,0.6 --bz 3";
    let found = figure(strong, "", "efficiency_gapped");
    assert!(found > 0.9, "{found}");
}

#[test]
fn slow_nuclei_and_protons_are_found_whole() {
    for particle in
        ["helium3 --pt 0.8,1.2", "helium4 --pt 0.9,1.2", "deuteron --pt 0.5,0.7", "proton --pt 0.28,0.4"]
    {
        let complete = figure(&format!("--particle {particle}"), "", "efficiency_full");
        assert!(complete > 0.88, "{particle}: {complete}");
    }
}
