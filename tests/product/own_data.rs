//! Other people's detectors and data, and what a user may give beside the clusters.

use crate::support::{Desk, number, shared};
use serde_json::Value;
use std::process::Command;

/// The figures that a scorer of the shared folder gives the result in `out`.
pub fn score(desk: &Desk, scorer: &str, arguments: &[&str], data: &str) -> Value {
    let (folder, name) = data.rsplit_once('/').unwrap();
    let mut command = Command::new("python3");
    command
        .arg("-B")
        .arg(shared(scorer))
        .arg(shared(folder).join(name))
        .arg(desk.path("out"))
        .args(arguments);
    crate::support::Run::from(command.output().unwrap()).json()
}

pub fn assert_same_on_opencl(desk: &Desk, input: &str) {
    desk.ok(&format!("reco {input} -o device --backend opencl"));
    desk.ok("compare out device");
}

#[test]
#[ignore = "needs the shared data and its scorers, and PoCL"]
fn real_collisions_in_the_first_its_match_alices_own_tracks() {
    let desk = Desk::with_shared("public/alice-run1");
    desk.tracks("frame");
    let figures = score(&desk, "tools/score_real.py", &["--json"], "public/alice-run1");
    let figure = |name| number(&figures, name);
    assert!(figure("matched") >= 0.78 && figure("confirmed") >= 0.83, "{figures}");
    assert!(figure("pt_bias").abs() <= 0.02, "{figures}");
    assert!(figure("vertex_found") >= 0.95 && figure("vertices_per_event") <= 1.2, "{figures}");
    assert_same_on_opencl(&desk, "frame");
}

#[test]
#[ignore = "needs the shared data"]
fn a_real_event_with_the_field_off_runs_as_published() {
    let desk = Desk::with_shared("public/alice-run1");
    let tracks = desk.tracks("frame/1_Event0000_Clusters.csv.gz --detector its1 --bz 0 --where fDetId=0");
    assert!(tracks.rows() >= 8 && tracks["pt"].iter().all(|pt| pt.is_nan()));
    assert_eq!(desk.sheet("out/vertices").rows(), 1);
}

#[test]
#[ignore = "needs the shared data and its scorers, and PoCL"]
fn a_whole_trackml_event_gives_its_barrel_tracks() {
    let desk = Desk::with_shared("public/trackml");
    let input = "frame/event000021000-hits.csv.gz --detector trackml";
    desk.tracks(input);
    let figures = score(&desk, "tools/score_trackml.py", &[], "public/trackml/event000021000");
    assert!(number(&figures, "found") >= 0.88 && number(&figures, "pure") >= 0.90, "{figures}");
    assert_same_on_opencl(&desk, input);
}

#[test]
#[ignore = "needs the shared data"]
fn a_draft_of_trackml_has_its_cylinders_and_its_discs() {
    let desk = Desk::with_shared("public/trackml");
    let draft = desk.ok("detector draft frame/event000021000-hits.csv.gz");
    let layers = layers_of(&draft.stdout);
    let preset = layers_of(&desk.ok("detector show trackml-full").stdout);
    assert_eq!(layers.len(), 48);
    for theirs in &preset {
        let ours = layers.iter().find(|ours| ours["ids"] == theirs["ids"]).unwrap();
        let key = if theirs.get("z").is_some() { "z" } else { "radius" };
        assert!((ours[key].as_float().unwrap() - theirs[key].as_float().unwrap()).abs() < 0.2, "{ours}");
    }
}

#[test]
fn a_simulated_detector_with_dead_modules_gives_tracks_with_two_holes() {
    let desk = Desk::simulating("--detector its1 --rofs 20 --noise 10");
    let tracks = desk.tracks("frame --beam auto");
    let lengths: Vec<usize> = (0..tracks.rows()).map(|track| tracks.clusters_of(track).len()).collect();
    assert!(lengths.iter().filter(|&&length| length == 4).count() > 100);
    assert!(number(&desk.ok("evaluate frame out --json").json(), "fake_rate") < 0.1);
}

pub fn layers_of(detector: &str) -> Vec<toml::Value> {
    detector.parse::<toml::Table>().unwrap()["layers"].as_array().unwrap().clone()
}

#[test]
fn a_draft_has_the_layers_that_made_the_clusters_and_finds_their_tracks() {
    let desk = Desk::simulating("--rofs 20");
    let truth = layers_of(&desk.ok("detector show its2").stdout);
    desk.write("bare.csv", desk.sheet("frame/clusters").without(&["layer"]).csv());
    for input in ["frame", "bare.csv"] {
        let draft = desk.ok(&format!("detector draft {input}")).stdout;
        assert_eq!(layers_of(&draft).len(), truth.len());
        for (drafted, real) in layers_of(&draft).iter().zip(&truth) {
            for key in ["radius", "half_length"] {
                let ratio = drafted[key].as_float().unwrap() / real[key].as_float().unwrap();
                assert!((ratio - 1.0).abs() < 0.04, "{key} of {drafted}");
            }
        }
        desk.write("draft.toml", draft);
    }
    assert!(number(&desk.figures("frame", "--detector draft.toml"), "efficiency_full") > 0.9);
}

#[test]
fn a_draft_of_what_is_no_detector_is_refused() {
    let desk = Desk::with_frame();
    let mut in_mm = desk.sheet("frame/clusters");
    ["x", "y", "z"].into_iter().for_each(|axis| in_mm.change(axis, |cm| 10.0 * cm));
    desk.write("mm.csv", in_mm.csv());
    desk.fails("detector draft mm.csv", 1, &["--units mm"]);
    desk.ok("detector draft mm.csv --units mm");
    desk.fails("detector draft frame --where layer=2", 1, &["no detector", "not 1"]);
    desk.write("none.csv", "x,y,z\n");
    desk.fails("detector draft none.csv", 1, &["no detector", "not 0"]);
    desk.write("nan.csv", "x,y,z\n1,2,3\n1,nan,3\n");
    desk.fails("detector draft nan.csv", 1, &["line 3", "finite"]);
}

#[test]
fn given_vertices_seed_the_tracks_in_place_of_the_vertexers() {
    let desk = Desk::simulating("--rofs 10");
    let sync = |options: &str| desk.figures("frame", &format!("--mode sync {options}"));
    let usual = number(&sync(""), "efficiency_full");
    assert!(number(&sync("--vertices frame/collisions.parquet"), "efficiency_full") >= usual - 0.01);
    assert_eq!(desk.json("out/run.json")["counts"]["lines"], 0);
    let tracks = desk.read("out/tracks.parquet");

    let collisions = desk.sheet("frame/collisions");
    desk.write("twice.csv", collisions.select((0..collisions.rows()).rev().chain([0])).csv());
    let run = desk.ok("reco frame -o again --backend cpu --mode sync --vertices twice.csv");
    assert!(run.stderr.contains("1 rows repeat another") && desk.read("again/tracks.parquet") == tracks);

    desk.write("early.csv", collisions.filter("rof", |rof| rof < 5.0).csv());
    assert!(desk.tracks("frame --mode sync --vertices early.csv")["rof"].iter().all(|&rof| rof < 5.0));
}

#[test]
fn a_results_vertices_can_be_given_again() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o first --backend cpu");
    assert!(number(&desk.figures("frame", "--vertices first/vertices.parquet"), "efficiency_full") > 0.9);
}

#[test]
fn wrong_vertices_are_refused_by_line() {
    let desk = Desk::with_frame();
    for (content, words) in [
        ("rof,x,y\n0,0,0\n", &["need a column z"][..]),
        ("rof,x,y,z\n0,0,0,1\n1,0,0,95\n", &["line 3", "x_mm"]),
        ("rof,x,y,z\n0,nan,0,1\n", &["line 2", "NaN"]),
        ("rof,x,y,z\n-1,0,0,1\n", &["line 2", "negative"]),
        ("rof,x,y,z,sigma_z\n0,0,0,1,-0.1\n", &["line 2", "errors"]),
    ] {
        desk.write("given.csv", content);
        desk.fails("reco frame -o out --backend cpu --vertices given.csv", 1, words);
    }
    desk.write("given.csv", "rof,x_mm,y_mm,z_mm\n0,0,0,95\n");
    desk.ok("reco frame -o out --backend cpu --vertices given.csv");
    desk.fails("reco frame -o other --backend cpu --vertices given.csv --set diamond=true", 2, &["diamond"]);
}

#[test]
fn a_clusters_own_errors_weigh_it_in_the_fit() {
    let desk = Desk::with_frame();
    let usual = desk.tracks("frame");
    let clusters = desk.sheet("frame/clusters").csv();
    let with = |name: &str, value: &str| {
        let mut lines = clusters.lines();
        let header = format!("{},{name}\n", lines.next().unwrap());
        desk.write(
            "own/clusters.csv",
            header + &lines.map(|line| format!("{line},{value}\n")).collect::<String>(),
        );
        desk.write("own/set.json", desk.read("frame/set.json"));
    };
    let median_ratio = |column: &str| {
        let own = desk.tracks("own");
        assert_eq!(own["cluster3"], usual["cluster3"]);
        let mut ratios: Vec<f64> =
            own[column].iter().zip(&usual[column]).map(|(own, usual)| own / usual).collect();
        ratios.sort_by(f64::total_cmp);
        ratios[ratios.len() / 2]
    };
    // At the outermost cluster a track is known about as well as that cluster is.
    with("sigma_z", "0.0005");
    assert!((median_ratio("outer_cov_z_z") - 1.0).abs() < 1e-3);
    with("sigma_z_mm", "0.01");
    assert!((median_ratio("outer_cov_z_z") - 4.0).abs() < 0.3);
    assert!((median_ratio("outer_cov_y_y") - 1.0).abs() < 0.01);
    with("sigma_rphi", "0.0015");
    assert!((median_ratio("outer_cov_y_y") - 9.0).abs() < 0.3);
    with("sigma_rphi", "0");
    desk.fails("reco own -o none --backend cpu", 1, &["line 2", "--columns sigma_rphi="]);
}
