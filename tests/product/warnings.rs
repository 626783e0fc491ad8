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
