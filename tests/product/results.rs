//! What `reco` stores, and what it will not destroy.

use crate::sheet::shuffled;
use crate::support::Desk;
use parquet::file::reader::{FileReader, SerializedFileReader};

#[test]
fn a_result_is_three_files_that_carry_their_version_and_agree() {
    let desk = Desk::with_frame();
    let run = desk.ok("reco frame -o deep/out --backend cpu");
    assert_eq!(run.stdout, "");
    assert!(
        ["running on cpu", "tracklets", "index"].iter().all(|word| run.stderr.contains(word)),
        "{}",
        run.stderr
    );
    assert_eq!(desk.listing("deep"), ["out"]);
    assert_eq!(desk.listing("deep/out"), ["run.json", "tracks.parquet", "vertices.parquet"]);

    let record = desk.json("deep/out/run.json");
    let (tracks, vertices) = (desk.sheet("deep/out/tracks"), desk.sheet("deep/out/vertices"));
    assert_eq!(record["format_version"], 1);
    assert_eq!(record["counts"]["tracks"], tracks.rows());
    assert_eq!(record["counts"]["clusters"], desk.sheet("frame/clusters").rows());
    assert_eq!(record["settings"]["beam"], serde_json::json!([0.03, -0.02]));
    assert_eq!(record["warnings"], serde_json::json!([]));
    let file = SerializedFileReader::new(std::fs::File::open(desk.path("deep/out/tracks.parquet")).unwrap())
        .unwrap();
    let pairs = file.metadata().file_metadata().key_value_metadata().unwrap();
    assert!(
        pairs.iter().any(|pair| pair.key == "itstrack.format_version" && pair.value.as_deref() == Some("1"))
    );

    let linked = tracks.filter("vertex", |vertex| vertex >= 0.0);
    assert!(2 * linked.rows() > tracks.rows());
    assert_eq!(vertices.select(linked["vertex"].iter().map(|&row| row as usize))["rof"], linked["rof"]);
}

#[test]
fn shuffled_rows_and_sparse_large_rof_numbers_give_the_same_tracks() {
    let desk = Desk::with_frame();
    let mut expected = desk.tracks("frame");
    let order = shuffled(desk.sheet("frame/clusters").rows());
    let renumber = |rof: f64| 4e9 + 1e12 * rof;
    desk.change_clusters(|sheet| {
        *sheet = sheet.select(order.clone());
        sheet.change("rof", renumber);
    });
    expected.change("rof", renumber);
    assert!(expected.rows() > 50 && desk.tracks("changed").renumbered(&order) == expected);
}

#[test]
fn orbit_and_bunch_crossing_pass_through() {
    let desk = Desk::with_frame();
    let orbits = |rofs: &[f64]| rofs.iter().map(|rof| 3e9 + (rof / 4.0).floor()).collect::<Vec<_>>();
    let crossings = |rofs: &[f64]| rofs.iter().map(|rof| 198.0 * rof).collect::<Vec<_>>();
    desk.change_clusters(|sheet| {
        sheet["orbit"] = orbits(&sheet["rof"]);
        sheet["bc"] = crossings(&sheet["rof"]);
        *sheet = sheet.select(shuffled(sheet.rows()));
    });
    for table in [desk.tracks("changed"), desk.sheet("out/vertices")] {
        assert!(
            table.rows() > 0
                && table["orbit"] == orbits(&table["rof"])
                && table["bc"] == crossings(&table["rof"])
        );
    }
}

#[test]
fn csv_tables_hold_the_same_bits_and_nulls_as_parquet_ones() {
    for (field, has_field) in [("--bz 0.5", true), ("--bz 0", false)] {
        let desk = Desk::simulating(&format!("--rofs 4 {field}"));
        let tracks = desk.tracks("frame");
        desk.ok("reco frame -o text --format csv");
        let text = String::from_utf8(desk.read("text/tracks.csv")).unwrap();
        assert!(tracks.rows() > 0 && text.lines().count() == 1 + tracks.rows());
        for (row, line) in text.lines().skip(1).enumerate() {
            for (cell, (name, values)) in
                line.split(',').zip(&tracks.0).filter(|(_, (name, _))| name != "spans_rofs")
            {
                let is_null = !has_field && (name == "pt" || name == "charge" || name.ends_with("q_over_pt"));
                assert_eq!((values[row].is_nan(), cell.is_empty()), (is_null, is_null), "{name}");
                assert!(is_null || cell.parse::<f64>().unwrap() as f32 == values[row] as f32, "{name}");
            }
        }
        desk.ok("compare out text");
    }
}

#[test]
fn an_earlier_result_is_replaced_only_when_asked_and_then_as_a_whole() {
    let desk = Desk::with_frame();
    desk.write("out/notes.txt", "mine");
    desk.ok("reco frame -o out");
    let before = desk.read("out/tracks.parquet");
    desk.fails("reco frame -o out --mode sync", 1, &["exists already", "--overwrite"]);
    desk.fails("reco absent -o out --overwrite", 1, &["absent"]);
    assert_eq!(desk.read("out/tracks.parquet"), before);
    desk.ok("reco frame -o out --overwrite --format csv");
    assert_eq!(desk.listing("out"), ["notes.txt", "run.json", "tracks.csv", "vertices.csv"]);
    desk.fails("simulate -o frame --rofs 1", 1, &["exists already"]);
}

#[test]
fn several_inputs_go_to_folders_of_their_names_and_a_bad_one_stops_no_other() {
    let desk = Desk::with_frame();
    desk.write("second.v2.parquet", desk.read("frame/clusters.parquet"));
    desk.write("third/clusters.parquet", desk.read("frame/clusters.parquet"));
    desk.write("bad.csv", "x,y\n1,2\n");
    desk.fails(
        "reco frame/ bad.csv second.v2.parquet third/clusters.parquet -o out",
        1,
        &["bad.csv", "1 of 4 inputs failed"],
    );
    assert_eq!(desk.listing("out"), ["frame", "second.v2", "third"]);
    desk.ok("compare out/second.v2 out/third");
    desk.fails("reco frame frame/clusters.parquet -o twice", 2, &["would both be written"]);
}

#[test]
fn a_result_in_arrow_is_the_same_and_serves_every_command() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o parquet --artefacts --set hits=true");
    let reco = "reco frame -o arrow --artefacts --set hits=true --format arrow --resume";
    desk.ok(reco);
    let renamed = desk.listing("parquet").into_iter().map(|name| name.replace(".parquet", ".arrow"));
    assert_eq!(desk.listing("arrow"), Vec::from_iter(renamed));
    assert!(desk.read("arrow/tracks.arrow").starts_with(b"ARROW1"));
    assert!(desk.ok("compare parquet arrow").stdout.contains("tracklets are identical"));
    assert_eq!(
        desk.ok("evaluate frame arrow --json").json(),
        desk.ok("evaluate frame parquet --json").json()
    );
    assert!(desk.ok(reco).stderr.contains("done already"));
    desk.ok("report frame arrow -o page.html");
    desk.ok("refit frame arrow -o protons --particle proton --format arrow");
    desk.ok("reco frame -o arrow --overwrite");
    assert_eq!(desk.listing("arrow"), ["run.json", "tracks.parquet", "vertices.parquet"]);
}

#[test]
fn slim_tracks_lack_just_the_covariances_and_the_outer_state() {
    let desk = Desk::with_frame();
    let (mut whole, figures) = (desk.tracks("frame"), desk.ok("evaluate frame out --json").json());
    desk.ok("reco frame -o slim --set slim_tracks=true");
    let columns = whole.0.len();
    whole.0.retain(|(name, _)| !name.starts_with("outer_") && !name.contains("_cov_"));
    assert_eq!(
        (columns - whole.0.len(), format!("{:?}", whole.0)),
        (37, format!("{:?}", desk.sheet("slim/tracks").0))
    );
    let slim = desk.ok("evaluate frame slim --json").json();
    assert!(slim["efficiency"] == figures["efficiency"] && slim["pulls"][0]["width"].is_null(), "{slim}");
    desk.ok("report frame slim -o page.html");
    desk.fails("refit frame slim -o protons --particle proton", 1, &["slim_tracks"]);
}
