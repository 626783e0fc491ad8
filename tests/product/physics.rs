//! The physics that the default settings must reach on the shared sets. Limits are in percent.
//!
//! Each floor lies within half a point of what is measured. A change that gains more than that raises it.

use crate::support::{Desk, number};
use serde_json::Value;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{LazyLock, Mutex, OnceLock};

type Limits<'a> = &'a [(&'a str, RangeInclusive<f64>)];

const fn at_least(limit: f64) -> RangeInclusive<f64> {
    limit..=f64::INFINITY
}

const fn at_most(limit: f64) -> RangeInclusive<f64> {
    0.0..=limit
}

const fn under(limit: f64) -> RangeInclusive<f64> {
    at_most(limit.next_down())
}

/// A shared set's figures in a mode, worked out once for all the tests that ask.
fn figures(set: &'static str, mode: &'static str) -> &'static Value {
    static KNOWN: LazyLock<Mutex<HashMap<[&str; 2], &OnceLock<Value>>>> = LazyLock::new(Mutex::default);
    let cell = *KNOWN.lock().unwrap().entry([set, mode]).or_insert_with(|| Box::leak(Box::default()));
    cell.get_or_init(|| Desk::with_shared(set).figures("frame", &format!("--mode {mode}")))
}

/// Fails with every figure that is outside its limits.
#[track_caller]
fn hold(figures: &Value, limits: Limits) {
    let miss = |(name, range): &(&str, RangeInclusive<f64>)| {
        let is_share = !(name.ends_with("_um")
            || name.ends_with("width")
            || ["median", "shared_clusters"].contains(name));
        let value = number(figures, name) * if is_share { 100.0 } else { 1.0 };
        (!range.contains(&value)).then(|| format!("{name} is {value:.3}, outside {range:.2?}"))
    };
    let misses: Vec<String> = limits.iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{}", misses.join("; "));
}

/// The least efficiencies (all, complete, gapped and complete, secondary, secondary and complete), and the most fakes.
#[track_caller]
fn hold_finding(figures: &Value, efficiencies: &[f64], fakes: f64) {
    let names = [
        "efficiency",
        "efficiency_full",
        "efficiency_gapped_full",
        "efficiency_secondary",
        "efficiency_secondary_full",
    ];
    let mut limits: Vec<_> = names.into_iter().zip(efficiencies.iter().copied().map(at_least)).collect();
    limits.extend([("fake_rate", at_most(fakes)), ("shared_clusters", at_most(0.0))]);
    hold(figures, &limits);
}

/// The least efficiencies (complete, gapped and complete, secondary, of vertices), and the most fake tracks and vertices.
#[track_caller]
fn hold_operated(figures: &Value, efficiencies: [f64; 4], [fakes, fake_vertices]: [f64; 2]) {
    let names = ["efficiency_full", "efficiency_gapped_full", "efficiency_secondary", "vertex_efficiency"];
    let mut limits: Vec<_> = names.into_iter().zip(efficiencies.map(at_least)).collect();
    limits.extend([("fake_rate", at_most(fakes)), ("vertex_fake_rate", at_most(fake_vertices))]);
    limits.extend([("clone_rate", at_most(0.3)), ("right_rof", at_least(99.5))]);
    hold(figures, &limits);
}

const FIT: Limits = &[
    ("pt_resolution", at_most(5.35)),
    ("pt_bias", -0.5..=0.5),
    ("clone_rate", at_most(0.5)),
    ("wrong_direction", under(0.5)),
    ("wrong_charge", under(0.5)),
];

/// The resolution of short tracks. O2's is 8.6% in pp and 8.3% in Pb-Pb.
const SHORT_PP: Limits = &[("pt_resolution_short", at_most(6.9))];
const SHORT_PBPB: Limits = &[("pt_resolution_short", at_most(6.5))];

macro_rules! on_shared_data {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs the shared data"]
        fn $name() {
            $body
        }
    )*};
}

on_shared_data! {
    pp_async_finds_enough: hold_finding(figures("data/pp", "async"), &[97.6, 95.3, 85.7, 67.8, 61.9], 4.3);
    pbpb_async_finds_enough: hold_finding(figures("data/pbpb", "async"), &[96.6, 94.8, 79.9, 51.2, 43.0], 5.1);
    pbpb_frame_async_finds_enough: hold_finding(figures("data/pbpb-frame", "async"), &[96.3, 94.4, 78.4, 48.7, 41.6], 4.9);
    pp_sync_finds_enough: hold_finding(figures("data/pp", "sync"), &[90.1, 90.1], 2.7);
    pbpb_frame_sync_finds_enough: hold_finding(figures("data/pbpb-frame", "sync"), &[89.4, 89.4], 3.3);
    misaligned_pp_finds_enough: hold_finding(figures("data/pp-misaligned", "sync-misaligned"), &[94.1, 93.1, 83.3, 66.3, 60.6], 8.8);
    cosmics_finds_enough: hold_finding(figures("data/cosmics", "cosmics"), &[99.5, 96.4], 0.5);

    operated_pp_is_found_once: hold_operated(figures("data/pp-operated", "async --set delta_rof=1"), [96.3, 88.1, 62.1, 98.5], [3.6, 0.7]);
    operated_pbpb_is_found_once: hold_operated(figures("data/pbpb-operated", "async --set delta_rof=1"), [94.5, 83.6, 48.4, 100.0], [4.4, 0.0]);

    pp_async_fits_well: hold(figures("data/pp", "async"), FIT);
    pbpb_async_fits_well: hold(figures("data/pbpb", "async"), FIT);
    pbpb_frame_async_fits_well: hold(figures("data/pbpb-frame", "async"), FIT);
    pp_sync_fits_well: hold(figures("data/pp", "sync"), FIT);
    pbpb_frame_sync_fits_well: hold(figures("data/pbpb-frame", "sync"), FIT);

    pp_short_tracks_fit_well: hold(figures("data/pp", "async"), SHORT_PP);
    pbpb_short_tracks_fit_well: hold(figures("data/pbpb", "async"), SHORT_PBPB);
    pbpb_frame_short_tracks_fit_well: hold(figures("data/pbpb-frame", "async"), SHORT_PBPB);

    pp_vertices_are_found_and_precise: hold(figures("data/pp", "async"), &[
        ("vertex_efficiency", at_least(98.9)),
        ("vertex_fake_rate", at_most(0.6)),
        ("vertex_z_resolution_um", at_most(17.0)),
        ("vertex_xy_error_um", at_most(17.0)),
    ]);
    pp_vertex_errors_are_honest: hold(figures("data/pp", "async"), &[("vertex_z_pull_width", 0.75..=1.25)]);
    pbpb_frame_vertices_are_found: hold(figures("data/pbpb-frame", "async"), &[("vertex_efficiency", at_least(99.5))]);
    pp_track_errors_are_honest: hold_pulls(figures("data/pp", "async"));
    pbpb_track_errors_are_honest: hold_pulls(figures("data/pbpb", "async"));

    pions_of_alices_own_simulation_are_found: hold(figures("public/o2sim-pions", "async"), &[
        ("efficiency_full", at_least(90.3)),
        ("wrong_charge", under(0.5)),
    ]);

    rotating_the_frame_changes_little: rotation(&Desk::with_shared("data/pp"));
    mirroring_the_frame_and_its_field_changes_little: mirroring(&Desk::with_shared("data/pp"));
    estimating_the_beam_changes_little: estimated_beam(&Desk::with_shared("data/pp"));
    clusters_in_the_next_rof_are_recovered: late_clusters(&Desk::with_shared("data/pp"));
    any_one_layer_may_be_dead: dead_layers(&Desk::with_shared("data/pp"));
}

#[track_caller]
fn hold_pulls(figures: &Value) {
    let pulls = figures["pulls"].as_array().unwrap();
    let is_honest =
        |pull: &Value| number(pull, "median").abs() <= 0.1 && (number(pull, "width") - 1.0).abs() <= 0.15;
    assert!(pulls.len() == 5 && pulls.iter().all(is_honest), "{}", figures["pulls"]);
}

/// `efficiency_full` of plain pp, in percent.
fn pp_complete() -> f64 {
    100.0 * number(figures("data/pp", "async"), "efficiency_full")
}

/// The changed frame must be found as well as plain pp, and its tracks must still point the right way.
#[track_caller]
fn hold_unchanged(figures: &Value) {
    let within = (pp_complete() - 0.5).next_up()..=(pp_complete() + 0.5).next_down();
    hold(
        figures,
        &[("efficiency_full", within), ("wrong_direction", under(0.5)), ("wrong_charge", under(0.5))],
    );
}

/// Writes pp as `changed`, with a linear map applied to every vector across the beam. Returns the beam's flag.
fn transform(desk: &Desk, map: impl Fn(f64, f64) -> (f64, f64)) -> String {
    desk.change_frame(|table, sheet| {
        let pairs: &[_] = if table == "particles" { &[("px", "py"), ("vx", "vy")] } else { &[("x", "y")] };
        for &(x, y) in pairs {
            let mapped: (Vec<_>, Vec<_>) = sheet[x].iter().zip(&sheet[y]).map(|(&x, &y)| map(x, y)).unzip();
            (sheet[x], sheet[y]) = mapped;
        }
        if table == "clusters" {
            sheet.change("alpha", |alpha| {
                let (x, y) = map(alpha.cos(), alpha.sin());
                y.atan2(x)
            });
        }
    });
    let set = desk.json("frame/set.json");
    let (x, y) = map(number(&set, "beam_x"), number(&set, "beam_y"));
    format!("--beam {x},{y}")
}

fn rotation(desk: &Desk) {
    let (sin, cos) = 2.1_f64.sin_cos();
    let beam = transform(desk, |x, y| (x * cos - y * sin, x * sin + y * cos));
    hold_unchanged(&desk.figures("changed", &beam));
}

fn mirroring(desk: &Desk) {
    let beam = transform(desk, |x, y| (x, -y));
    hold_unchanged(&desk.figures("changed", &format!("{beam} --bz -0.5")));
}

fn estimated_beam(desk: &Desk) {
    hold_unchanged(&desk.figures("frame/clusters.parquet", "--bz 0.5"));
    assert!(number(&desk.json("out/run.json")["counts"], "beam_lines") > 0.0);
}

fn late_clusters(desk: &Desk) {
    // The rows of a readout frame are in no order, so every tenth is a fair sample.
    desk.change_clusters(|sheet| sheet["rof"].iter_mut().step_by(10).for_each(|rof| *rof += 1.0));
    hold(
        &desk.figures("changed", "--set deltaRof=1"),
        &[("efficiency_full", at_least((pp_complete() - 0.5).next_up()))],
    );
}

fn dead_layers(desk: &Desk) {
    let without = |dead: u8| {
        desk.change_clusters(|sheet| *sheet = sheet.filter("layer", |layer| layer != f64::from(dead)));
        100.0 * number(&desk.figures("changed", ""), "efficiency_gapped_full")
    };
    let efficiencies: Vec<f64> = (0..7).map(without).collect();
    let floors = [80.3, 80.1, 79.9, 86.6, 88.8, 80.5, 86.5];
    assert!(
        efficiencies.iter().zip(floors).all(|(&efficiency, floor)| efficiency >= floor),
        "{efficiencies:.1?}"
    );
}

#[test]
fn tracks_of_5_to_50_gev_are_found_as_well_as_those_of_1() {
    let [slow, fast] = ["1,1", "5,50"].map(|pt| {
        let figures = Desk::simulating(&format!("--rofs 100 --pt {pt}")).figures("frame", "");
        number(&figures, "efficiency_full")
    });
    // About 4,000 primaries each: half a point is several standard errors of the difference.
    assert!(slow > 0.95 && fast > slow - 0.005, "{fast} against {slow}");
}

#[test]
fn errors_are_honest_in_another_field_too() {
    hold_pulls(&Desk::simulating("--rofs 150 --bz -1").figures("frame", ""));
}
