//! Repeats, late hits, and layers that are not read out together.

use crate::sheet::{Sheet, shuffled};
use crate::support::{Desk, number};

const MERGING: &str = "--set delta_rof=1";

/// All rows of `sheet`, and then all again in the readout frames that are later by each of `delays`.
fn repeated(sheet: &Sheet, delays: &[f64]) -> Sheet {
    let rows = sheet.rows();
    let mut all = sheet.select((0..=delays.len()).flat_map(|_| 0..rows));
    for (copy, delay) in all["rof"][rows..].chunks_mut(rows).zip(delays) {
        copy.iter_mut().for_each(|rof| *rof += delay);
    }
    all
}

#[test]
fn each_particle_and_collision_is_found_once_and_in_its_readout_frame() {
    let desk = Desk::simulating("--rofs 40 --operated pixels,time");
    assert!(desk.ok("reco frame -o out").stderr.contains("--set delta_rof=1 merges"));
    let figures = desk.figures("frame", MERGING);
    assert_eq!(desk.json("out/run.json")["warnings"], serde_json::json!([]));
    assert!(
        number(&figures, "clone_rate") < 0.003 && number(&figures, "vertex_fake_rate") < 0.02,
        "{figures}"
    );
    assert!(number(&figures, "efficiency_full") > 0.95 && number(&figures, "right_rof") > 0.995, "{figures}");
    let (tracks, vertices) = (desk.sheet("out/tracks"), desk.sheet("out/vertices"));
    let rofs = desk.sheet("frame/clusters")["rof"].clone();
    assert!(tracks["rof"].is_sorted() && tracks["spans_rofs"].contains(&1.0));
    for track in (0..tracks.rows()).filter(|&track| tracks["vertex"][track] >= 0.0) {
        let rof = vertices["rof"][tracks["vertex"][track] as usize];
        let is_near = tracks.clusters_of(track).iter().any(|&row| (rof..=rof + 1.0).contains(&rofs[row]));
        assert_eq!(tracks["rof"][track] == rof, is_near, "track {track}");
    }
}

#[test]
fn repeats_of_any_length_leave_the_tracks_of_the_first_appearances() {
    let desk = Desk::simulating("--rofs 6");
    let mut clusters = desk.sheet("frame/clusters");
    clusters.change("rof", |rof| 30.0 * rof);
    repeated(&clusters, &[1.0]).write(&desk.path("once.parquet"));
    repeated(&clusters, &Vec::from_iter((1..20).map(f64::from))).write(&desk.path("often.parquet"));
    let options = format!("--bz 0.5 --beam 0.03,-0.02 {MERGING}");
    let [once, often] = ["once", "often"].map(|name| desk.tracks(&format!("{name}.parquet {options}")));
    assert!(once.rows() > 100);
    assert!((0..once.rows()).flat_map(|track| once.clusters_of(track)).all(|row| row < clusters.rows()));
    assert!(once == often, "{} tracks, and then {}", once.rows(), often.rows());
}

#[test]
fn the_order_of_the_rows_changes_no_merged_track() {
    let desk = Desk::simulating("--rofs 8 --operated");
    let order = shuffled(desk.sheet("frame/clusters").rows());
    desk.sheet("frame/clusters").select(order.iter().copied()).write(&desk.path("shuffled.parquet"));
    let options = format!("--bz 0.5 {MERGING}");
    let expected = desk.tracks(&format!("frame/clusters.parquet {options}"));
    assert_eq!(desk.tracks(&format!("shuffled.parquet {options}")).renumbered(&order), expected);
}

#[test]
fn a_hit_that_lasts_a_whole_pulse_is_not_late() {
    let desk = Desk::simulating("--rofs 10");
    let mut clusters = desk.sheet("frame/clusters");
    let delayed = clusters["rof"]
        .iter()
        .zip(&clusters["layer"])
        .map(|(rof, &layer)| 5.0 * rof + f64::from(layer == 0.0));
    clusters["rof"] = delayed.collect();
    repeated(&clusters, &[1.0]).write(&desk.path("late.parquet"));
    let with_layer_0 = |length: u32| {
        let tracks = desk.tracks(&format!("late.parquet --bz 0.5 {MERGING} --set rof_length_ns={length}"));
        tracks.filter("cluster0", |row| row >= 0.0).filter("cluster6", |row| row >= 0.0).rows()
    };
    // Seen in two readout frames of 15 µs, a hit cannot be of a collision in the one before.
    assert!(with_layer_0(5000) > 100);
    assert_eq!(with_layer_0(15000), 0);
}

#[test]
fn dense_readout_frames_are_searched_together_only_if_they_share_a_collision() {
    let desk = Desk::simulating("--system pbpb --rofs 2 --collisions 1 --multiplicity 1500 --seed 1");
    let tracklets = || {
        let passes = desk.json("out/run.json")["counts"]["passes"].clone();
        passes.as_array().unwrap().iter().map(|pass| number(pass, "tracklets")).sum::<f64>()
    };
    let whole = number(&desk.figures("frame", ""), "efficiency_full");
    let apart = tracklets();
    assert!(desk.sheet("out/vertices")["rof"].ends_with(&[0.0, 1.0]));
    assert!(!desk.tracks(&format!("frame {MERGING}"))["spans_rofs"].contains(&1.0));
    assert!((tracklets() / apart - 1.0).abs() < 0.05);

    desk.change_clusters(|sheet| sheet["rof"].iter_mut().step_by(8).for_each(|rof| *rof = 1.0));
    assert!(number(&desk.figures("changed", MERGING), "efficiency_full") > whole - 0.03);
}

/// The frame's clusters, as if its layers had readout frames of one, two and three times its own.
fn staggered(desk: &Desk) -> Sheet {
    const TICK: f64 = 4940.3;
    let clusters = desk.sheet("frame/clusters");
    let interval = |(&rof, &layer): (&f64, &f64)| {
        let (length, delay) =
            [(1.0, 0.0), (1.0, 0.0), (1.0, 0.0), (2.0, 1.0), (2.0, 1.0), (3.0, 0.0), (3.0, 2.0)]
                [layer as usize];
        let start: f64 = ((rof + 3.0 - delay) / length).floor() * length + delay;
        (TICK * start, TICK * (start + length))
    };
    let (from, to) = clusters["rof"].iter().zip(&clusters["layer"]).map(interval).unzip();
    let mut sheet = clusters.without(&["rof"]);
    sheet.0.extend([("time_from".into(), from), ("time_to".into(), to)]);
    sheet
}

#[test]
fn a_track_of_staggered_layers_has_an_instant_in_common() {
    let desk = Desk::simulating("--rofs 30");
    let complete =
        |tracks: &Sheet| (0..tracks.rows()).filter(|&track| tracks.clusters_of(track).len() == 7).count();
    let (expected, vertices) = (complete(&desk.tracks("frame")), desk.sheet("out/vertices").rows());
    let clusters = staggered(&desk);
    clusters.write(&desk.path("staggered.parquet"));
    let tracks = desk.tracks("staggered.parquet --bz 0.5");
    assert!(100 * complete(&tracks) >= 98 * expected, "{} of {expected}", complete(&tracks));
    assert!(desk.sheet("out/vertices").rows().abs_diff(vertices) <= 2);
    for own in (0..tracks.rows()).map(|track| tracks.clusters_of(track)) {
        let latest_start = own.iter().map(|&row| clusters["time_from"][row]).fold(0.0, f64::max);
        assert!(own.iter().all(|&row| clusters["time_to"][row] > latest_start + 1.0));
    }
}

#[test]
fn times_of_plain_readout_frames_stand_in_for_their_numbers() {
    let desk = Desk::with_frame();
    let mut clusters = desk.sheet("frame/clusters");
    for (name, after) in [("time_from", 0.0), ("time_to", 1.0)] {
        clusters.0.push((name.into(), clusters["rof"].iter().map(|rof| 4940.3 * (rof + after)).collect()));
    }
    desk.write("timed.csv", clusters.without(&["rof"]).csv());
    let expected = desk.tracks("frame/clusters.parquet --bz 0.5");
    assert_eq!(desk.tracks("timed.csv --bz 0.5").without(&["time_from"]), expected);
}

#[test]
fn intervals_are_read_from_a_text_of_no_rows_and_from_one_of_megabytes() {
    let desk = Desk::new();
    for count in [0, 100_000] {
        let row =
            |nth: u32| format!("0,39.3,{},{}.25,{}.25\n", nth % 50, nth / 50 * 5000, (nth / 50 + 1) * 5000);
        desk.write(
            "many.csv",
            format!("x,y,z,time_from,time_to\n{}", String::from_iter((0..count).map(row))),
        );
        desk.tracks("many.csv");
        assert_eq!(number(&desk.json("out/run.json")["counts"], "clusters"), f64::from(count));
    }
}

#[test]
fn a_bad_interval_is_refused_by_its_line() {
    let desk = Desk::new();
    desk.write("back.csv", "x,y,z,time_from,time_to\n2.3,0,0,0,10\n3.1,0,0,20,10\n");
    desk.fails("reco back.csv -o out", 1, &["line 3", "time_to (10 ns) must be after time_from (20 ns)"]);
    desk.write("half.csv", "x,y,z,time_from\n2.3,0,0,0\n");
    desk.fails("reco half.csv -o out", 1, &["each needs both"]);
    let rows: String = (0..100).map(|start| format!("2.3,0,0,{start},1000\n")).collect();
    desk.write("long.csv", format!("x,y,z,time_from,time_to\n{rows}"));
    desk.fails("reco long.csv -o out", 1, &["line 2", "over 64 other intervals"]);
}
