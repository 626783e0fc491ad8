//! Collisions that are closer together, more widely spread or more numerous than usual.

use crate::support::{Desk, number};

const ITS2: &str = include_str!("../../src/geometry/detectors/its2.toml");

/// With `frame` simulated in an ITS2 whose description has `old` replaced by `new`.
fn simulating_with(old: &str, new: &str, options: &str) -> Desk {
    let desk = Desk::new();
    assert!(ITS2.contains(old));
    desk.write("other.toml", ITS2.replace(old, new));
    desk.ok(&format!("simulate -o frame --detector other.toml --noise 0 {options}"));
    desk
}

/// The readout frame, x, y and z of each row of a table.
fn points(desk: &Desk, table: &str) -> Vec<[f64; 4]> {
    let sheet = desk.sheet(table);
    (0..sheet.rows()).map(|row| ["rof", "x", "y", "z"].map(|name| sheet[name][row])).collect()
}

/// The share of `collisions` that have a vertex of the last result within this distance (cm).
fn located(desk: &Desk, collisions: &[[f64; 4]], within: f64) -> f64 {
    assert!(collisions.len() >= 10, "{collisions:?}");
    let vertices = points(desk, "out/vertices");
    let distance =
        |a: &[f64; 4], b: &[f64; 4]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    let found = collisions.iter().filter(|own| vertices.iter().any(|vertex| distance(own, vertex) < within));
    found.count() as f64 / collisions.len() as f64
}

/// Reconstructs `frame` as plain ITS2, and tells whether it took another round for the setting `key`.
fn is_estimated(desk: &Desk, key: &str, options: &str) -> bool {
    desk.tracks(&format!("frame --detector its2 {options}"));
    desk.json("out/run.json")["warnings"].to_string().contains(&format!("--set {key}="))
}

#[test]
fn collisions_200_to_500_microns_apart_get_a_vertex_each() {
    let length = "luminous_half_length = 20.0";
    let desk = simulating_with(
        length,
        "luminous_half_length = 0.08",
        "--rofs 120 --collisions 1.5 --multiplicity 60",
    );
    let tracks = desk.tracks("frame --detector its2");
    let (collisions, vertices) = (points(&desk, "frame/collisions"), desk.sheet("out/vertices"));
    let rofs = || collisions.chunk_by(|a, b| a[0] == b[0]);
    let close = rofs().filter(|own| own.len() == 2 && (0.02..0.05).contains(&(own[0][3] - own[1][3]).abs()));
    let share = located(&desk, &close.flatten().copied().collect::<Vec<_>>(), 0.006);
    assert!(share >= 0.95, "{share}");
    let near = vertices.filter("z", |z| z.abs() < 0.15);
    for own in rofs() {
        assert!(near.filter("rof", |rof| rof == own[0][0]).rows() <= own.len(), "split: {own:?}");
    }
    for (row, &contributors) in (0..).zip(&vertices["contributors"]) {
        assert_eq!(
            tracks["vertex"].iter().filter(|&&own| own == f64::from(row)).count() as f64,
            contributors
        );
    }
}

#[test]
fn a_wide_luminous_region_is_estimated_or_given() {
    for (width, mode) in [(0.015, "async"), (0.05, "async"), (0.1, "sync")] {
        let desk = simulating_with(
            "beam_width = 0.003",
            &format!("beam_width = {width}"),
            "--rofs 30 --collisions 1 --multiplicity 50",
        );
        let collisions = points(&desk, "frame/collisions");
        assert!(!is_estimated(&desk, "beam_width", &format!("--mode {mode} --set beam_width={width}")));
        assert!(located(&desk, &collisions, 0.005) > 0.9, "{width}, given");

        assert!(is_estimated(&desk, "beam_width", &format!("--mode {mode}")), "{width}");
        assert!(located(&desk, &collisions, 0.005) > 0.9, "{width}");
        let (vertices, warnings) =
            (desk.read("out/vertices.parquet"), desk.json("out/run.json")["warnings"].to_string());
        let estimate: f64 =
            warnings.split("beam_width=").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!((0.4..2.5).contains(&(estimate / width)), "{estimate} for {width}");
        desk.tracks(&format!("frame --detector its2 --mode {mode} --set beam_width={estimate}"));
        assert!(
            desk.read("out/vertices.parquet") == vertices,
            "the width in the warning gives another result"
        );
    }
}

#[test]
fn stiff_tracks_are_found_from_vertices_off_the_beam_line() {
    let desk =
        simulating_with("beam_width = 0.003", "beam_width = 0.05", "--rofs 20 --multiplicity 30 --pt 3,10");
    let found = number(&desk.figures("frame", "--mode sync"), "efficiency");
    assert!(found > 0.95, "{found}");
}

#[test]
fn neither_poor_clusters_nor_a_misplaced_beam_pass_for_a_wide_region() {
    let poor = simulating_with("[5e-4, 5e-4]", "[4e-3, 4e-3]", "--rofs 40 --pt 1,3");
    assert!(!is_estimated(&poor, "beam_width", ""));
    assert!(!is_estimated(&Desk::simulating("--rofs 40 --noise 0"), "beam_width", "--beam 0.06,0"));
}

#[test]
fn collisions_beyond_the_inner_barrel_get_vertices() {
    let length = "luminous_half_length = 20.0";
    let desk =
        simulating_with(length, "luminous_half_length = 80.0", "--rofs 80 --collisions 1 --multiplicity 40");
    let mut far = points(&desk, "frame/collisions");
    far.retain(|collision| (22.0..35.0).contains(&collision[3].abs()));
    for (options, estimated) in [("--set luminous_half_length=50", false), ("", true)] {
        assert_eq!(is_estimated(&desk, "luminous_half_length", options), estimated);
        assert!(located(&desk, &far, 0.1) >= 0.85, "{options}");
    }
    assert!(!is_estimated(&desk, "luminous_half_length", "--set luminous_half_length=10"));
}

#[test]
fn sync_holds_with_200_collisions_in_a_readout_frame() {
    let [apart, piled_up] = ["--rofs 50 --collisions 2", "--rofs 1 --collisions 200"]
        .map(|options| number(&Desk::simulating(options).figures("frame", "--mode sync"), "efficiency"));
    assert!(apart > 0.9 && piled_up > apart - 0.05, "{piled_up} against {apart}");
}
