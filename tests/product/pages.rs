//! The pages of `report` and `compare`, as files and in a browser.

use crate::support::{Desk, Run, number};
use serde_json::Value;
use std::process::Command;

/// What a page hands to its scripts.
pub fn data_of(desk: &Desk, name: &str) -> Value {
    let html = String::from_utf8(desk.read(name)).unwrap();
    let (_, rest) = html.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

pub fn browse(desk: &Desk, arguments: &str) -> Value {
    let mut command = Command::new("python3");
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser.py")).args(arguments.split(' '));
    Run::from(command.current_dir(desk.path("")).output().unwrap()).json()
}

#[track_caller]
fn assert_says(text: &Value, words: &[&str]) {
    let text = text.as_str().map_or_else(|| text.to_string(), String::from);
    words.iter().for_each(|each| assert!(text.contains(each), "`{each}` is not in {text}"));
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
fn the_display_opens_on_a_full_readout_frame_when_most_are_nearly_empty() {
    let desk = Desk::simulating("--rofs 16 --multiplicity 60 --noise 0");
    let clusters = desk.sheet("frame/clusters");
    let is_kept = |&row: &usize| clusters["rof"][row] < 3.0 || clusters["particle"][row] % 30.0 == 0.0;
    desk.change_clusters(|sheet| *sheet = clusters.select((0..clusters.rows()).filter(is_kept)));
    assert!(desk.tracks("changed").filter("rof", |rof| rof >= 3.0).rows() > 15);
    desk.ok("report changed out");
    let data = data_of(&desk, "report.html");
    let frames = data["display"]["frames"].as_array().unwrap();
    assert!(frames.len() > 1 && frames.iter().all(|frame| frame["tracks"].as_array().unwrap().len() >= 25));
}

#[test]
fn a_comparison_finds_each_runs_truth_or_says_why_not() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    let page = |options: &str| {
        desk.ok(&format!("compare out out -o both.html {options}"));
        let data = data_of(&desk, "both.html");
        (data["summary"].to_string().contains("Efficiency"), data["notices"].to_string())
    };
    assert!(page("").0);
    desk.fails("compare out out -o frame/clusters.parquet --overwrite", 1, &["is the input"]);
    std::fs::rename(desk.path("frame"), desk.path("moved")).unwrap();
    assert!(matches!(page(""), (false, notices) if notices.contains("--input")));
    assert!(page("--input moved").0);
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
        assert!(seen["charts"][chart].is_array(), "{chart}");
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
        assert!(seen[2]["charts"][chart].is_array(), "{chart}");
    }
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn a_report_tells_its_run_its_exact_values_and_what_its_plots_leave_out() {
    let desk = Desk::simulating("--rofs 12 --noise 20");
    // A collision for the first bin of multiplicity, which a log axis cannot start at 0.
    desk.change_frame(|table, sheet| {
        if table == "collisions" {
            sheet.change("n_charged", |count| if count % 3.0 == 0.0 { 0.0 } else { count });
        }
    });
    let tracks = desk.tracks("changed --set window=5 --set phiCut=1 --columns alpha= --beam 0.12,-0.02");
    desk.ok("report changed out");
    let seen = &browse(&desk, "read report.html")[0];
    assert_says(
        &seen["text"],
        &["Changed settings\nwindow = 5.0\nBack end", "alpha", "phiCut has no meaning"],
    );
    assert_says(
        &seen["saved"]["text"],
        &["Clusters per track", "Input: changed", "Result: out", "window = 5.0"],
    );

    let whole = (0..tracks.rows()).filter(|&track| tracks.clusters_of(track).len() == 7).count();
    assert_eq!(seen["tooltip"], format!("Clusters: 7\nTracks: {whole}"));
    assert_eq!(seen["values"]["Clusters per track"][5], serde_json::json!(["7", whole.to_string()]));

    let count = |is_outside: fn(f64) -> bool| tracks.filter("dca_xy", is_outside).rows();
    let (below, above) = (count(|cm| cm < -0.1), count(|cm| cm > 0.1));
    let note = format!("Not shown: {below} below −0.1, {above} above 0.1");
    assert_says(&seen["charts"]["Track impact parameter"], &[&note]);

    assert_eq!(seen["values"]["Vertex efficiency"][1][0], "0 to 2");
    assert_says(&seen["charts"]["Vertex efficiency"], &[r#"["0","2","#]);

    let mut shown = 0;
    for row in seen["values"]["Fake rate"].as_array().unwrap().iter().skip(1) {
        let (from, to) = row[0].as_str().unwrap().split_once(" to ").unwrap();
        let range = from.parse().unwrap()..to.parse().unwrap();
        assert_eq!(row[1] != "–", tracks.filter("pt", |pt| range.contains(&pt)).rows() >= 10, "{row}");
        shown += tracks.filter("pt", |pt| range.contains(&pt) && row[1] != "–").rows();
    }
    assert!((100..tracks.rows()).contains(&shown), "{shown}");
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn a_comparison_opens_with_a_summary_and_names_its_runs() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o runs/full --backend cpu");
    desk.ok("reco frame -o runs/stiff --backend cpu --set min_pt=0.5 --set zCut=1");
    assert_eq!(desk.run("compare runs/full runs/stiff -o both.html").status, Some(1));
    let seen = &browse(&desk, "read both.html")[0];
    let (opening, dump) = seen["text"].as_str().unwrap().split_once("tracks differ:").unwrap();
    let [full, stiff] = ["full", "stiff"].map(|run| desk.sheet(&format!("runs/{run}/tracks")).rows());
    let tracks = format!("Tracks\t{full}\t{stiff}\t−{}", full - stiff);
    let efficiency = 100.0 * number(&desk.ok("evaluate frame runs/full --json").json(), "efficiency");
    let efficiency = format!("Efficiency (%)\t{efficiency:.2} ±");
    assert_says(&opening.into(), &[&tracks, &efficiency, "min_pt = 0.5", "Warning from stiff: zCut"]);
    assert!(opening.contains("Save SVG") && !dump.contains("Save SVG"), "the dump comes after the plots");
    for chart in ["Quality of the fit", "Clusters on tracks", "Efficiency for long primaries against p_T"] {
        assert_eq!(seen["values"][chart][0].as_array().unwrap()[1..], ["full", "stiff"], "{chart}");
    }
    assert_says(&seen["saved"]["text"], &["Result: runs/full", "Result: runs/stiff"]);
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn the_display_counts_and_aims_at_real_vertices_and_works_on_a_phone() {
    let desk = Desk::with_frame();
    let rof = desk.tracks("frame")["rof"][0];
    // The truth claims that a large collision happened far from where its tracks are.
    desk.change_frame(|table, sheet| {
        if table == "collisions" {
            sheet.change("z", |z| z + 9.0);
            sheet.change("n_charged", |_| 900.0);
        }
    });
    desk.ok(&format!("report changed out --rofs {rof}"));
    let [vertices, missed] = ["out/vertices", "changed/collisions"]
        .map(|table| desk.sheet(table).filter("rof", |each| each == rof));
    let seen = &browse(&desk, "aim report.html")[0];
    let counts = [("Vertices", vertices.rows()), ("Missed collisions", missed.rows())];
    counts.iter().for_each(|(name, count)| assert_says(&seen["text"], &[&format!("{name}\n({count})")]));
    let largest = vertices["contributors"].iter().copied().fold(0.0, f64::max);
    assert_says(&seen["tooltip"], &[&format!("\n{largest} tracks")]);
    let place = |after: &str, axis: usize| seen[after][axis].as_f64().unwrap();
    assert!((0..2).all(|axis| (place("+", axis) - place("Reset", axis)).abs() < 0.01), "{seen}");
    assert!((place("Inner layers", 0) - 0.5).abs() < 0.005, "{seen}");

    let seen = &browse(&desk, "tap report.html")[0];
    for way in ["itself", "elsewhere", "escape"] {
        assert_eq!(seen[way], serde_json::json!([true, false]), "{way}");
    }
    assert_eq!(seen["overflow"], 0);
}
