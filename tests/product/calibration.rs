//! `itstrack calibrate`.

use crate::simulated_operation::{csv, records};
use crate::support::Desk;
use std::collections::BTreeSet;

fn dead(desk: &Desk, folder: &str) -> BTreeSet<[i64; 1]> {
    records(&csv(desk, &format!("{folder}/dead_chips.csv")), ["chip_id"]).into_iter().collect()
}

/// Those that fire.
fn hot(desk: &Desk, folder: &str) -> BTreeSet<[i64; 3]> {
    let (all, dead) = (csv(desk, &format!("{folder}/hot_pixels.csv")), dead(desk, folder));
    records(&all, ["chip_id", "row", "col"])
        .into_iter()
        .filter(|&[chip, ..]| !dead.contains(&[chip]))
        .collect()
}

/// The share of the chips in `frame`'s dead bodies of these kinds that `maps` names.
fn found(desk: &Desk, parts: &[&str]) -> f64 {
    let (text, named) = (String::from_utf8(desk.read("frame/dead_chips.csv")).unwrap(), dead(desk, "maps"));
    let rows =
        text.lines().map(|line| Vec::from_iter(line.split(','))).filter(|cells| parts.contains(&cells[2]));
    let flags: Vec<bool> = rows.map(|cells| named.contains(&[cells[0].parse().unwrap()])).collect();
    flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}

const LARGE: &[&str] = &["module", "half_stave", "stave"];

/// Calibrates into `maps`, requires that nothing is named wrongly, and gives the warnings.
#[track_caller]
fn calibrate(desk: &Desk, arguments: &str) -> String {
    let run = desk.ok(&format!("calibrate -o maps --overwrite {arguments}"));
    assert_eq!(dead(desk, "maps").difference(&dead(desk, "frame")).count(), 0, "{arguments}");
    assert_eq!(hot(desk, "maps").difference(&hot(desk, "frame")).count(), 0, "{arguments}");
    run.stderr
}

#[test]
#[ignore = "needs the shared data"]
fn the_faults_of_the_operated_sets_are_found_and_nothing_else() {
    for (set, least) in [("pp", 1.0), ("pbpb", 1.0)] {
        let desk = Desk::with_shared(&format!("data/{set}-operated"));
        calibrate(&desk, "frame");
        assert_eq!(found(&desk, LARGE), 1.0, "{set}");
        let [named, all] = ["maps", "frame"].map(|folder| hot(&desk, folder).len() as f64);
        assert!(named >= least * all, "{set}: {named} of {all} hot pixels");
    }
}

#[test]
fn inputs_add_up_and_the_maps_serve_reco() {
    // Noise is the quickest way to give every chip some hits.
    let options = "--rofs 6 --noise 3000 --operated --fault-seed 5";
    let desk = Desk::simulating(options);
    desk.ok(&format!("simulate -o second {options} --seed 2"));
    let warnings = calibrate(&desk, "frame frame");
    assert!(warnings.contains("same data as an earlier input") && warnings.contains("only 6 readout frames"));
    let alone = found(&desk, LARGE);
    assert!(hot(&desk, "maps").is_empty() && found(&desk, &["half_stave", "stave"]) == 1.0);

    assert!(calibrate(&desk, "frame second").contains("silent chips are not called dead"));
    let of_clusters = dead(&desk, "maps");
    calibrate(&desk, "frame/pixels.parquet second/pixels.parquet --chips frame/chips.csv.gz");
    assert!(dead(&desk, "maps").symmetric_difference(&of_clusters).count() < 30);
    assert!(found(&desk, LARGE) == 1.0 && alone < 1.0 && found(&desk, &["chip"]) < 0.1, "{alone}");
    assert!(hot(&desk, "maps").len() as f64 > 0.97 * hot(&desk, "frame").len() as f64);
    let run = desk.ok(
        "reco frame -o out --backend cpu --dead-chips maps/dead_chips.csv --hot-pixels maps/hot_pixels.csv",
    );
    assert!(!run.stderr.contains("maps/"), "{}", run.stderr);
}

#[test]
fn a_chip_that_merely_saw_few_particles_is_not_dead() {
    let desk = Desk::new();
    for options in [
        "--rofs 1",
        "--rofs 3 --noise 0",
        "--rofs 12 --collisions 0",
        "--rofs 1 --collisions 1 --multiplicity 1500",
    ] {
        desk.ok(&format!("simulate -o frame --overwrite --operated {options}"));
        assert!(calibrate(&desk, "frame").contains("silent chips are not called dead"), "{options}");
    }
}

#[test]
fn clusters_without_rows_and_columns_give_dead_chips_alone_and_a_missing_layer_is_named() {
    let desk = Desk::simulating("--rofs 20 --operated");
    let clusters =
        desk.sheet("frame/clusters").without(&["row", "col"]).filter("layer", |layer| layer != 2.0);
    clusters.write(&desk.path("bare.parquet"));
    let run = desk.ok("calibrate bare.parquet --chips frame/chips.csv.gz -o maps");
    assert!(
        run.stderr.contains("hot pixels were not sought") && run.stderr.contains("all of layer 2"),
        "{}",
        run.stderr
    );
    assert_eq!((desk.listing("maps"), found(&desk, &["stave"])), (vec!["dead_chips.csv".into()], 1.0));
    let (named, truth) = (dead(&desk, "maps"), dead(&desk, "frame"));
    assert!(named.difference(&truth).all(|[chip]| (252..432).contains(chip)));
}

#[test]
fn what_cannot_be_calibrated_is_refused_and_no_map_is_replaced_unasked() {
    let desk = Desk::simulating("--rofs 1 --operated");
    desk.fails("calibrate frame/clusters.parquet -o maps", 1, &["--chips"]);
    let clusters = desk.sheet("frame/clusters");
    let changed = |column: &str, value: f64| {
        let mut sheet = clusters.clone();
        sheet[column][3] = value;
        sheet
    };
    for (sheet, words) in [
        (clusters.without(&["chip"]), "there is no column chip"),
        (changed("chip", 30_000.0), "row 3 is on chip 30000"),
        (changed("chip", 24_000.0), "row 3 is on chip 24000 of layer 0"),
        (changed("col", 1023.5), "row 3: col is 1024"),
    ] {
        sheet.write(&desk.path("changed.parquet"));
        desk.fails("calibrate changed.parquet --chips frame/chips.csv.gz -o maps", 1, &[words]);
    }
    assert!(!desk.path("maps").exists());
    desk.fails("calibrate frame -o frame", 1, &["dead_chips.csv exists already"]);
    desk.ok("calibrate frame -o frame --overwrite");
    assert!(hot(&desk, "frame").is_empty() && desk.path("frame/pixels.parquet").exists());
}
