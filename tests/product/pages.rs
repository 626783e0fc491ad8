//! The pages of `report` and `compare`, as files and in a browser.

use crate::support::{Desk, Run, number};
use serde_json::Value;
use std::process::Command;

/// What a page hands to its scripts.
fn data_of(desk: &Desk, name: &str) -> Value {
    let html = String::from_utf8(desk.read(name)).unwrap();
    let (_, rest) = html.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn browse(desk: &Desk, arguments: &str) -> Value {
    let mut command = Command::new("python3");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser.py")).args(arguments.split(' '));
    Run::from(command.current_dir(desk.path("")).output().unwrap()).json()
}

#[test]
fn the_display_holds_the_chosen_readout_frames_with_their_fakes_and_missed_particles() {
    let desk = Desk::simulating("--rofs 3 --multiplicity 400 --noise 1000");
    let tracks = desk.tracks("frame --artefacts");
    desk.ok("report frame out --rofs 2,0-1");
    let (data, clusters) = (data_of(&desk, "report.html"), desk.sheet("frame/clusters"));
    let frames = data["display"]["frames"].as_array().unwrap();
    let mut missed = 0;
    for (frame, rof) in frames.iter().zip([2.0, 0.0, 1.0]) {
        let (shown, own) = (frame["tracks"].as_array().unwrap(), tracks.filter("rof", |each| each == rof));
        assert_eq!(frame["own"], clusters.filter("rof", |each| each == rof).rows());
        let is_pure =
            |track: &Value| f64::from(track["truth"][0] == track["clusters"].as_array().unwrap().len());
        assert_eq!(shown.iter().map(is_pure).collect::<Vec<_>>(), own["pure"]);
        missed += frame["missed"].as_array().unwrap().len();
    }
    let lost = desk.ok("evaluate frame out --lost --json").json()["lost"].as_array().unwrap().len();
    assert!(frames.len() == 3 && missed > 0 && missed == lost && tracks["pure"].contains(&0.0));
    desk.fails("report frame out --rofs 7", 2, &["readout frame 7", "0 to 2"]);
}

#[test]
fn a_page_replaces_an_earlier_page_and_nothing_else() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    desk.ok("report frame out -o new/page.html");
    desk.ok("compare out out -o new/page.html");
    assert_eq!(desk.listing("new"), ["page.html"]);
    desk.write("notes.txt", "mine");
    desk.fails("report frame out -o notes.txt", 1, &["not one of itstrack's pages", "--overwrite"]);
    desk.fails("report frame out -o new --overwrite", 1, &["is not a plain file"]);
    desk.ok("compare out out");
}

#[test]
fn without_truth_evaluate_gives_what_can_be_known() {
    let desk = Desk::with_frame();
    let mut clusters = desk.sheet("frame/clusters").without(&["particle"]);
    ["x", "y", "z"].into_iter().for_each(|name| clusters.change(name, |cm| 10.0 * cm));
    desk.write("hits.csv", clusters.csv());
    let tracks = desk.tracks("hits.csv --units mm --bz 0.5");
    let run = desk.ok("evaluate hits.csv out --units mm --json");
    let figures = run.json();
    assert!(run.stderr.contains("has no truth") && figures.get("efficiency").is_none());
    assert_eq!(figures["clusters"], clusters.rows());
    let on_layer = tracks.filter("cluster4", |row| row >= 0.0).rows() as f64 / tracks.rows() as f64;
    assert_eq!(number(&figures["by_layer"][4], "tracks_with_cluster"), on_layer);
    assert!((number(&figures, "vertex_median_x") - 0.03).abs() < 0.005, "{figures}");
    assert!((0.7..1.3).contains(&number(&figures, "chi2_per_ndf")), "{figures}");
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn the_display_changes_frame_zooms_pans_hovers_and_saves_with_no_error_and_no_request() {
    let desk = Desk::with_frame();
    let tracks = desk.tracks("frame --artefacts");
    desk.ok("report frame out --rofs 0-5");
    let seen = &browse(&desk, "use report.html")[0];
    assert_eq!(seen["opened"]["title"], "Readout frame 0, xy");
    assert_eq!(seen["changed"]["title"], "Readout frame 1, xy");
    for (before, after) in [("opened", "changed"), ("changed", "zoomed"), ("zoomed", "panned")] {
        assert_ne!(seen[before]["canvas"], seen[after]["canvas"], "{after}");
        assert_eq!(seen[before]["ticks"] == seen[after]["ticks"], after == "changed", "{after}");
    }
    let (row, tooltip) =
        (number(&seen["hovered"], "row") as usize, seen["hovered"]["tooltip"].as_str().unwrap());
    let pt: f64 = tooltip.split("pT ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(
        tooltip.starts_with(&format!("Track {row},")) && (pt - tracks["pt"][row]).abs() < 1e-3,
        "{tooltip}"
    );
    assert!(number(&seen["saved_view"], "paths") > tracks.filter("rof", |rof| rof == 1.0).rows() as f64);
    assert!(seen["saved_chart"]["text"].as_str().unwrap().contains("pT (GeV/c)"));
    for chart in ["Pull of tan λ", "Where secondaries are lost", "Median residual", "Time by stage"] {
        assert!(seen["charts"].as_array().unwrap().contains(&chart.into()), "{chart}");
    }
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn pages_show_names_as_text_say_when_they_are_empty_and_overlay_two_runs() {
    let desk = Desk::with_frame();
    let (file, detector) = ("<script>a.csv", "</script><script>console.error(1)</script><!--");
    let preset = include_str!("../../src/geometry/detectors/its2.toml");
    desk.write("odd.toml", preset.replacen("\"its2\"", &format!("{detector:?}"), 1));
    desk.write(file, desk.sheet("frame/clusters").csv());
    desk.ok(&format!("reco {file} --detector odd.toml --bz 0 -o straight --backend cpu --artefacts"));
    desk.ok(&format!("report {file} straight -o names.html"));
    desk.change_clusters(|sheet| *sheet = sheet.select([]));
    desk.ok("reco changed -o nothing --backend cpu --artefacts --format csv");
    desk.ok("report changed nothing -o empty.html");
    desk.tracks("frame --artefacts");
    assert_eq!(desk.run("compare out straight -o both.html").status, Some(1));
    assert_eq!(desk.run("compare out nothing -o half.html").status, Some(1));

    let seen = browse(&desk, "look names.html empty.html both.html half.html");
    let says = |page: usize, words: &str| seen[page]["text"].as_str().unwrap().contains(words);
    assert!(
        says(0, file)
            && says(0, detector)
            && says(0, "has no truth")
            && seen[0]["scripts"] == seen[1]["scripts"]
    );
    assert!(says(1, "This result is empty") && says(2, "The two results differ"));
    for chart in
        ["Tracklet φ", "Tracklet tan λ", "Line z", "Cell curvature", "Track p_T", "Track η", "Vertex z"]
    {
        assert!(seen[2]["charts"].as_array().unwrap().contains(&chart.into()), "{chart}");
    }
}
