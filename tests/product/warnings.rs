//! Inputs that give a result, but not the one that was wanted: each is said to be so.

use crate::support::{Desk, number};

fn frame() -> Desk {
    Desk::simulating("--rofs 20")
}

#[track_caller]
fn assert_warns(desk: &Desk, arguments: &str, words: &str) {
    desk.tracks(arguments);
    let warnings = desk.json("out/run.json")["warnings"].clone();
    assert_eq!(warnings.as_array().unwrap().len(), 1, "{arguments}: {warnings}");
    assert!(warnings.to_string().contains(words), "{arguments}: {warnings}");
}

#[test]
fn sound_input_draws_no_warning() {
    let desk = frame();
    for options in ["", "--mode sync", "--vertices frame/collisions.parquet", "--set diamond=true"] {
        desk.tracks(&format!("frame {options}"));
        assert_eq!(desk.json("out/run.json")["warnings"].to_string(), "[]", "{options}");
    }
}

/// The number that stands before `unit` in the only warning of the last run.
#[track_caller]
fn told(desk: &Desk, unit: &str) -> f64 {
    let warning = desk.json("out/run.json")["warnings"][0].as_str().unwrap().to_owned();
    let number =
        warning.split_once(unit).and_then(|(before, _)| before.split_whitespace().last()?.parse().ok());
    number.unwrap_or_else(|| panic!("{warning}"))
}

/// Copies `frame` to `changed`, with `shift(layer, azimuth)` added to one coordinate of each cluster.
fn move_clusters(desk: &Desk, axis: &str, shift: impl Fn(f64, f64) -> f64) {
    desk.change_clusters(|sheet| {
        let moved = |row: usize| {
            sheet[axis][row] + shift(sheet["layer"][row], sheet["y"][row].atan2(sheet["x"][row]))
        };
        sheet[axis] = (0..sheet.rows()).map(moved).collect();
    });
}

#[test]
fn a_field_of_the_wrong_size_is_told_with_about_the_right_one() {
    let desk = frame();
    for (given, words) in [("1", "pT is too high"), ("-0.8", "pT is too high"), ("0.2", "pT is too low")] {
        assert_warns(&desk, &format!("frame --bz {given}"), words);
        assert!((told(&desk, " T than").abs() - 0.5).abs() < 0.13, "{given}");
    }
    assert_warns(&desk, "frame --bz 5", "in kilogauss, as O2 gives it, pass --bz 0.5");
    assert_warns(&Desk::simulating("--rofs 40 --bz -0.2"), "frame --bz -2", "pass --bz -0.2");
}

#[test]
fn stiff_tracks_and_generous_errors_are_no_fault() {
    let runs = [(Desk::simulating("--rofs 20 --pt 5,10"), ""), (frame(), "--mode sync-misaligned")];
    for (desk, options) in runs {
        assert!(desk.tracks(&format!("frame {options}")).rows() > 500);
        assert_eq!(desk.json("out/run.json")["warnings"].to_string(), "[]", "{options}");
    }
}

#[test]
fn a_field_too_weak_to_bend_anything_is_none() {
    let desk = Desk::simulating("--rofs 6 --bz 0");
    desk.ok("reco frame --backend cpu -o none");
    for given in ["1e-30", "-0.001"] {
        assert_warns(&desk, &format!("frame --bz {given}"), "taken as none");
        desk.ok("compare none out");
    }
}

#[test]
fn a_shifted_barrel_or_layer_is_named_with_its_shift() {
    let desk = frame();
    for (axis, layers, cm, name) in [
        ("z", 0.0..=2.0, 0.3, "layers 0 to 2"),
        ("y", 0.0..=2.0, -0.1, "layers 0 to 2"),
        ("z", 4.0..=4.0, 0.06, "layer 4"),
    ] {
        move_clusters(&desk, axis, |layer, _| if layers.contains(&layer) { cm } else { 0.0 });
        assert_warns(&desk, "changed --beam auto", &format!("the clusters of {name} seem shifted"));
        assert!(
            (told(&desk, &format!(" mm in {axis}")) / (10.0 * cm) - 1.0).abs() < 0.25,
            "{axis} of {name}"
        );
    }
    move_clusters(&desk, "z", |layer, _| if layer == 5.0 { 4.0 } else { 0.0 });
    desk.tracks("changed");
    assert!(
        desk.json("out/run.json")["warnings"]
            .to_string()
            .contains("few of the tracks that cross layer 5 have")
    );
}

#[test]
fn displaced_staves_are_told_from_errors_that_are_too_small() {
    let desk = frame();
    let scattered = |seed: f64| (1e4 * seed.sin()).fract();
    move_clusters(&desk, "z", |layer, azimuth| 0.01 * scattered(40.0 * layer + (2.0 * azimuth).floor()));
    assert_warns(&desk, "changed", "The detector seems misaligned");
    desk.tracks("changed --mode sync-misaligned");
    assert_eq!(desk.json("out/run.json")["warnings"].to_string(), "[]");
    move_clusters(&desk, "z", |_, azimuth| 0.012 * scattered(azimuth).abs());
    assert_warns(&desk, "changed", "errors seem too small");
}

#[test]
#[ignore = "needs the shared data"]
fn among_the_shared_sets_only_the_misaligned_one_has_poor_fits() {
    let sets =
        "data/pp data/pbpb-central data/pp-misaligned data/cosmics public/alice-run1 public/o2sim-pions";
    for set in sets.split(' ') {
        let desk = Desk::with_shared(set);
        desk.tracks(if set == "data/cosmics" { "frame --mode cosmics" } else { "frame" });
        let warnings = desk.json("out/run.json")["warnings"].to_string();
        let is_right = if set.ends_with("misaligned") {
            warnings.contains("seems misaligned")
        } else {
            warnings == "[]"
        };
        assert!(is_right, "{set}: {warnings}");
    }
}

#[test]
fn covariances_are_finite_however_small_the_errors() {
    let desk = Desk::with_frame();
    let preset = desk.ok("detector show its2").stdout;
    let is_number = |letter: char| letter.is_ascii_digit() || ".e-".contains(letter);
    let without_material: Vec<_> =
        preset.split("thickness = ").map(|rest| rest.trim_start_matches(is_number)).collect();
    desk.write("bare.toml", without_material.join("thickness = 0.0"));
    desk.change_clusters(|sheet| {
        for name in ["sigma_rphi", "sigma_z"] {
            sheet[name] = vec![1.001e-5; sheet.rows()];
        }
    });
    for options in ["", "--bz 0", "--bz 5", "--detector bare.toml", "--detector bare.toml --mode cosmics"] {
        let tracks = desk.tracks(&format!("changed {options}"));
        assert!(tracks.rows() > 0, "{options}");
        for table in [tracks, desk.sheet("out/vertices")] {
            let is_known = |name: &&String| options != "--bz 0" || !name.ends_with("q_over_pt");
            for name in
                table.0.iter().map(|(name, _)| name).filter(|name| name.contains("cov_")).filter(is_known)
            {
                assert!(table[name.as_str()].iter().all(|value| value.is_finite()), "{options}: {name}");
            }
        }
    }
}

#[test]
fn a_wrong_beam_is_told_with_the_right_one() {
    let desk = Desk::simulating("--rofs 20 --beam 0.1,-0.2");
    for wrong in ["0.06,-0.2", "0,0"] {
        assert_warns(&desk, &format!("frame --beam {wrong}"), "--beam auto");
        let warning = desk.json("out/run.json")["warnings"][0].as_str().unwrap().to_owned();
        let told: Vec<f64> =
            warning.split(['(', ',', ')']).filter_map(|part| part.trim().parse().ok()).collect();
        assert!((told[0] - 0.1).hypot(told[1] + 0.2) < 0.005, "{warning}");
    }
}

#[test]
fn with_an_inner_layer_dead_the_beam_comes_from_the_tracks() {
    let desk = Desk::simulating("--rofs 20 --beam 0.1,-0.2");
    desk.change_clusters(|clusters| *clusters = clusters.filter("layer", |layer| layer != 1.0));
    assert_warns(&desk, "changed --beam auto", "no cluster on layer 1");
    assert!(number(&desk.ok("evaluate changed out --json").json(), "vertex_xy_error_um") < 40.0);
    assert_warns(&desk, "changed --mode sync", "async bridges a dead layer");
}

#[test]
fn rows_that_are_there_twice_are_noticed() {
    let desk = Desk::with_frame();
    desk.change_clusters(|clusters| *clusters = clusters.select((0..2 * clusters.rows()).map(|row| row / 2)));
    assert_warns(&desk, "changed", "rows twice");
}

#[test]
fn vertices_that_seed_nothing_are_noticed() {
    let desk = frame();
    let mut mirrored = desk.sheet("frame/collisions");
    mirrored.change("z", |z| -z);
    desk.write("mirrored.csv", mirrored.csv());
    assert_warns(&desk, "frame --vertices mirrored.csv", "come from the given vertices");
    assert_warns(&desk, "frame --set diamond=true --set min_vertex_contributors=5", "do not apply");
    assert_warns(&desk, "frame --set diamond=true --mode cosmics", "no pass points to a vertex");
    assert_eq!(desk.sheet("out/vertices").rows(), 0);
    assert_warns(&desk, "frame --set min_vertex_contributors=100000", "skip every readout frame");
}
