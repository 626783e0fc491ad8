//! What `reco --artefacts` writes, and what `evaluate` and `compare` make of it.

use crate::sheet::{Sheet, shuffled};
use crate::support::{Desk, number};
use serde_json::Value;
use std::collections::HashSet;

const DENSE: &str = "--rofs 2 --multiplicity 600 --noise 2000";

fn rows_of(table: &Sheet, row: usize) -> Vec<usize> {
    let columns = table.0.iter().filter(|(name, _)| name.starts_with("cluster"));
    columns.filter(|(_, rows)| rows[row] >= 0.0).map(|(_, rows)| rows[row] as usize).collect()
}

#[test]
fn artefacts_change_no_track_and_are_as_many_as_were_counted() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o plain --backend cpu");
    let tracks = desk.tracks("frame --artefacts --threads 1");
    assert!(desk.ok("compare plain out").stdout.contains("only out has artefacts"));
    desk.ok("reco frame -o text --backend cpu --artefacts --threads 2 --format csv");
    assert!(desk.ok("compare out text").stdout.contains("cells are identical"));

    let counts = &desk.json("out/run.json")["counts"];
    let total =
        |name| counts["passes"].as_array().unwrap().iter().map(|pass| number(pass, name)).sum::<f64>();
    for (table, count) in [
        ("lines", number(counts, "lines")),
        ("seed_vertices", number(counts, "seed_vertices")),
        ("tracklets", total("tracklets")),
        ("cells", total("cells") + total("neighbours")),
        ("roads", total("roads")),
        ("candidates", total("candidates")),
        ("residuals", (0..tracks.rows()).map(|row| rows_of(&tracks, row).len() as f64).sum()),
    ] {
        assert!(count > 0.0 && desk.sheet(&format!("out/{table}")).rows() as f64 == count, "{table}");
    }
    let sets = |table: &Sheet| (0..table.rows()).map(|row| rows_of(table, row)).collect::<HashSet<_>>();
    assert!(sets(&tracks).is_subset(&sets(&desk.sheet("out/candidates"))));
    let halves =
        sets(&desk.sheet("out/lines")).into_iter().flat_map(|line| [[line[1], line[0]], [line[2], line[1]]]);
    assert!(
        halves.map(Vec::from).collect::<HashSet<_>>().is_subset(&sets(&desk.sheet("out/line_tracklets")))
    );
}

#[test]
fn a_line_runs_through_the_clusters_that_it_names_also_when_they_are_sampled() {
    let desk = Desk::simulating("--rofs 1 --multiplicity 1500");
    desk.tracks("frame --artefacts --mode sync");
    let (lines, clusters) = (desk.sheet("out/lines"), desk.sheet("frame/clusters"));
    assert!(lines.rows() > 100 && clusters.filter("layer", |layer| layer == 1.0).rows() > 1000);
    for row in 0..lines.rows() {
        let ends = rows_of(&lines, row);
        let [x, y, z] = ["x", "y", "z"].map(|axis| clusters[axis][ends[2]] - clusters[axis][ends[0]]);
        assert!((z / x.hypot(y) - lines["tan_lambda"][row]).abs() < 0.01, "line {row}");
    }
}

#[test]
fn labels_are_the_truth_of_the_rows_that_an_item_names() {
    let desk = Desk::simulating(DENSE);
    desk.change_clusters(|sheet| *sheet = sheet.select(shuffled(sheet.rows())));
    desk.tracks("changed --artefacts");
    let clusters = desk.sheet("changed/clusters");
    for name in ["line_tracklets", "lines", "tracklets", "cells", "roads", "candidates", "tracks"] {
        let table = desk.sheet(&format!("out/{name}"));
        for row in 0..table.rows() {
            let (rows, particle) = (rows_of(&table, row), table["particle"][row]);
            let own = rows.iter().filter(|&&at| clusters["particle"][at] == particle).count();
            assert!(own > 0 && rows.iter().all(|&at| clusters["rof"][at] == table["rof"][row]), "{name}");
            assert_eq!(table["pure"][row] == 1.0, own == rows.len() && particle >= 0.0, "{name}");
        }
        assert!(table["pure"].contains(&0.0) && table["pure"].contains(&1.0), "{name}");
    }
    let collisions = desk.sheet("changed/collisions");
    for name in ["out/vertices", "out/seed_vertices"] {
        let pure = desk.sheet(name).filter("collision", |collision| collision >= 0.0);
        let truth = collisions.select(pure["collision"].iter().map(|&row| row as usize));
        assert!(
            pure.rows() > 0 && pure["z"].iter().zip(&truth["z"]).all(|(a, b)| (a - b).abs() < 0.05),
            "{name}"
        );
    }

    desk.write("bare.csv", clusters.without(&["particle"]).csv());
    assert!(desk.tracks("bare.csv --bz 0.5 --artefacts").0.iter().all(|(name, _)| name != "pure"));
}

#[test]
fn an_earlier_results_artefacts_go_with_it_and_a_users_file_of_that_name_stays() {
    let desk = Desk::with_frame();
    desk.write("out/cells.csv", "mine");
    desk.fails("reco frame -o out --artefacts --format csv", 1, &["cells.csv", "exists already"]);
    desk.tracks("frame --artefacts");
    desk.tracks("frame");
    assert_eq!(desk.listing("out"), ["cells.csv", "run.json", "tracks.parquet", "vertices.parquet"]);
}

fn layers(figures: &Value) -> &[Value] {
    figures["residual_widths"].as_array().unwrap()
}

#[test]
fn residuals_have_pulls_of_unit_width_on_every_layer() {
    for bz in [0.5, -0.2] {
        let desk = Desk::simulating(&format!("--rofs 40 --noise 0 --pt 0.7,3 --bz {bz}"));
        let figures = desk.figures("frame", "--artefacts");
        assert_eq!(layers(&figures).len(), 7);
        for (layer, name) in
            layers(&figures).iter().flat_map(|layer| [(layer, "rphi_pull"), (layer, "z_pull")])
        {
            assert!((number(layer, name) - 1.0).abs() < 0.1, "{name} in {layer}");
        }
    }
}

#[test]
fn a_displaced_layer_shows_in_full_in_its_residuals() {
    // A fit that included the cluster would follow it most of the way.
    let desk = Desk::simulating("--rofs 12 --noise 0 --pt 3,6");
    let (along, across) = (10e-4, -12e-4);
    desk.change_clusters(|sheet| {
        for row in (0..sheet.rows()).filter(|&row| sheet["layer"][row] == 1.0).collect::<Vec<_>>() {
            let (sin, cos) = sheet["alpha"][row].sin_cos();
            sheet["x"][row] -= across * sin;
            sheet["y"][row] += across * cos;
            sheet["z"][row] += along;
        }
    });
    desk.tracks("changed --artefacts");
    let residuals =
        desk.sheet("out/residuals").filter("layer", |layer| layer == 1.0).filter("pure", |pure| pure == 1.0);
    for (name, shift) in [("rphi", across), ("z", along)] {
        let mut values = residuals[name].to_vec();
        values.sort_by(f64::total_cmp);
        assert!((values[values.len() / 2] - shift).abs() < 1.5e-4, "{name}: {}", values[values.len() / 2]);
    }
}

#[test]
fn a_particle_is_lost_at_the_stage_that_needs_its_displaced_cluster() {
    let desk = Desk::simulating("--rofs 8 --noise 0 --efficiency 1 --pt 1,2");
    let clusters = desk.sheet("frame/clusters");
    let found = desk.tracks("frame --mode sync --artefacts").filter("pure", |pure| pure == 1.0);
    let victims =
        (0..found.rows()).filter(|&row| rows_of(&found, row).len() == 7 && found["eta"][row].abs() < 0.5);
    let victims: Vec<f64> = victims.map(|row| found["particle"][row]).collect();
    // One hole is allowed, so following fails only for two displaced clusters.
    let cases: [(&[f64], &str); 4] =
        [(&[5.0], "tracklets"), (&[4.0], "cells"), (&[3.0], "neighbours"), (&[0.0, 1.0, 2.0], "following")];
    desk.change_clusters(|sheet| {
        for row in 0..sheet.rows() {
            let case = cases.iter().zip(&victims).find(|(_, victim)| **victim == clusters["particle"][row]);
            if case.is_some_and(|((layers, _), _)| layers.contains(&clusters["layer"][row])) {
                sheet["z"][row] += 3.0;
            }
        }
    });
    desk.tracks("changed --mode sync --artefacts");
    let figures = desk.ok("evaluate changed out --json --lost").json();
    let lost = figures["lost"].as_array().unwrap();
    for ((_, stage), victim) in cases.iter().zip(victims) {
        assert_eq!(lost.iter().find(|each| number(each, "particle") == victim).unwrap()["stage"], *stage);
    }
    let counted: f64 =
        figures["lost_by_stage"].as_array().unwrap().iter().map(|row| number(row, "long_primaries")).sum();
    assert_eq!(
        counted,
        (number(&figures, "long_primaries") * (1.0 - number(&figures, "efficiency"))).round()
    );
    desk.tracks("changed");
    desk.fails("evaluate changed out --lost", 1, &["--artefacts"]);
}

#[test]
fn compare_names_the_earliest_stage_pass_layer_and_row_that_differ() {
    let desk = Desk::simulating(DENSE);
    desk.tracks("frame --artefacts");
    desk.ok("reco frame -o other --backend cpu --artefacts");
    let (mut tracklets, cells) = (desk.sheet("out/tracklets"), desk.sheet("out/cells"));
    *tracklets["odds"].last_mut().unwrap() += 1.0;
    tracklets.write(&desk.path("other/tracklets.parquet"));
    cells.select((0..cells.rows()).filter(|&row| row != 5)).write(&desk.path("other/cells.parquet"));

    let run = desk.run("compare out other");
    let place = format!("first part in cells, pass 0, layer {}, row 5:", cells["layer"][5]);
    assert!(run.status == Some(1) && run.stdout.contains(&place), "{}", run.stdout);
    let record = run.stdout.lines().find(|line| line.contains("cluster_outer")).unwrap();
    let shown: Vec<f64> = record.split_whitespace().filter_map(|cell| cell.parse().ok()).collect();
    assert_eq!(shown, cells["cluster_outer"][5..7]);
    assert!(run.stdout.contains("tracklets differ: 1 of") && run.stdout.contains("lines are identical"));
}
