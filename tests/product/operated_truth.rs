//! `evaluate` and the report on the detector as operated.

use crate::pages::{browse, data_of};
use crate::simulated_operation::csv;
use crate::support::{Desk, number};
use serde_json::Value;
use std::fmt::Write;

const RADII: [f64; 7] = [2.34, 3.15, 3.93, 19.61, 24.55, 34.38, 39.33];

/// Two primaries of a collision that is seen in readout frames 4 to 6, and belongs to 5. Particle 0 has rows 0 to 6
/// in readout frame 5 and rows 7 to 13 in 6. Particle 1 has rows 14 to 19 on layers 1 to 6, and a part of row 0.
fn two_particles() -> Desk {
    let desk = Desk::new();
    let mut clusters = String::from("rof,layer,x,y,z,chip,particle,second_particle\n");
    for (rof, particle, layers) in [(5, 0, 0..7), (6, 0, 0..7), (5, 1, 1..7)] {
        for layer in layers {
            let second = if (rof, layer) == (5, 0) { 1 } else { -1 };
            writeln!(clusters, "{rof},{layer},{},0,{particle},{layer},{particle},{second}", RADII[layer])
                .unwrap();
        }
    }
    desk.write("frame/clusters.csv", clusters);
    let particles = "particle,collision,pdg,charge,primary,px,py,pz,vx,vy,vz\n0,0,211,1,1,1,0,0,0,0,0\n1,0,211,1,1,1,0,0,0,0,0\n";
    desk.write("frame/particles.csv", particles);
    desk.write("frame/collisions.csv", "collision,rof,x,y,z,n_charged,first_rof,last_rof\n0,5,0,0,1,9,4,6\n");
    desk
}

fn write_tracks(desk: &Desk, tracks: &[&str]) {
    let header = "pt,eta,phi,charge,rof,cluster0,cluster1,cluster2,cluster3,cluster4,cluster5,cluster6";
    desk.write("out/tracks.csv", format!("{header}\n1,0,0,1,{}\n", tracks.join("\n1,0,0,1,")));
}

fn some<const N: usize>(desk: &Desk, names: [&str; N]) -> [f64; N] {
    let figures = desk.ok("evaluate frame out --json").json();
    names.map(|name| number(&figures, name))
}

#[test]
fn a_particle_counts_once_over_all_readout_frames_and_a_merged_cluster_serves_both_of_its_particles() {
    let desk = two_particles();
    write_tracks(
        &desk,
        &["4,0,1,2,3,4,5,13", "6,7,8,9,10,11,12,6", "5,0,14,15,16,17,18,-1", "5,7,14,15,16,17,18,19"],
    );
    let names = [
        "fake_rate",
        "clone_rate",
        "right_rof",
        "efficiency_full",
        "efficiency_gapped",
        "efficiency_gapped_full",
    ];
    assert_eq!(some(&desk, names), [0.25, 0.5, 2.0 / 3.0, 1.0, 1.0, 0.0]);
    // No cluster is in the track's own readout frame.
    desk.ok("report frame out");
    write_tracks(&desk, &["3,0,1,2,3,4,5,6"]);
    desk.fails("evaluate frame out", 1, &["line 2", "readout frame"]);
}

#[test]
fn a_collision_has_one_vertex_in_any_readout_frame_in_which_it_is_seen() {
    let desk = two_particles();
    write_tracks(&desk, &["5,0,1,2,3,4,5,6"]);
    for (rofs, expected) in [([4, 6], [1.0, 0.5]), ([3, 6], [1.0, 0.5]), ([3, 7], [0.0, 1.0])] {
        desk.write("out/vertices.csv", format!("rof,x,y,z\n{},0,0,1.01\n{},0,0,1.02\n", rofs[0], rofs[1]));
        assert_eq!(some(&desk, ["vertex_efficiency", "vertex_fake_rate"]), expected, "{rofs:?}");
    }
}

#[test]
fn a_results_own_clusters_belong_to_the_two_particles_with_most_of_their_pixels() {
    let desk = two_particles();
    // The result has one cluster on each layer, outermost first. Particle 0's pixel on layer 6 is masked.
    let own = (0..7).rev().map(|layer| format!("5,{layer},{},0,0,{layer},1\n", RADII[layer]));
    desk.write("out/clusters.csv", format!("rof,layer,x,y,z,chip,size\n{}", String::from_iter(own)));
    let store = |on_layer_0: &[i32], clusters: &str| {
        let chips = [1, 2, 3, 4, 5, 6]
            .map(|chip| (chip, 0))
            .into_iter()
            .chain(on_layer_0.iter().map(|&each| (0, each)));
        let pixels =
            chips.enumerate().map(|(col, (chip, particle))| format!("5,{chip},0,{col},{particle}\n"));
        desk.write("frame/pixels.csv", format!("rof,chip,row,col,particle\n{}", String::from_iter(pixels)));
        desk.write("out/pixel_clusters.csv", format!("cluster\n{}\n", clusters.replace(' ', "\n")));
    };
    desk.write(
        "frame/particles.csv",
        [desk.read("frame/particles.csv"), b"2,0,11,1,0,1,0,0,0,0,0\n".into()].concat(),
    );
    write_tracks(&desk, &["5,6,5,4,3,2,1,-1"]);
    let names = ["clusters", "long_primaries", "efficiency", "efficiency_full", "fake_rate"];
    store(&[-1, -1, 1, 2, 0], "5 4 3 2 1 -1 6 6 6 6 6");
    assert_eq!(some(&desk, names), [7.0, 1.0, 1.0, 0.0, 0.0]);
    store(&[2, 2, 1, 1, 0], "5 4 3 2 1 -1 6 6 6 6 6");
    assert_eq!(some(&desk, names), [7.0, 1.0, 0.0, 0.0, 1.0]);
    desk.ok("report frame out");

    for (clusters, words) in [
        ("5 4 3 2 1 -1", "has 6 rows, but"),
        ("5 4 3 2 1 -1 7", "line 8: the result has no cluster 7"),
        ("4 5 3 2 1 -1 6", "line 2: the result has no cluster 4 on this pixel's chip"),
    ] {
        store(&[0], clusters);
        desk.fails("evaluate frame out", 1, &[words]);
    }
}

#[test]
fn the_report_maps_each_layers_clusters_and_its_dead_chips_where_they_are() {
    let desk = Desk::simulating("--rofs 20 --operated dead,hot");
    desk.tracks("frame");
    desk.ok("report frame out");
    let (data, clusters) = (data_of(&desk, "report.html"), desk.sheet("frame/clusters"));
    let dead = csv(&desk, "frame/dead_chips.csv");
    let list = |value: &Value| value.as_array().unwrap().clone();
    let mut hot = 0.0;
    for (map, layer) in list(&data["occupancy"]).iter().zip((0..7).map(f64::from)) {
        let own = clusters.filter("layer", |each| each == layer);
        let counted: u64 =
            list(&map["counts"]).iter().flat_map(list).filter_map(|count| count.as_u64()).sum();
        assert_eq!(counted, own.rows() as u64);
        assert_eq!(list(&map["dead_chips"]).len(), dead.filter("layer", |each| each == layer).rows());
        // A hot pixel's cluster lies within its chip's outline.
        for chip in list(&map["hot_chips"]) {
            let (on_it, end) =
                (own.filter("chip", |id| id == number(&chip, "id")), |axis: &str, end: usize| {
                    chip[axis][end].as_f64().unwrap()
                });
            for row in 0..on_it.rows() {
                let turn = (on_it["y"][row].atan2(on_it["x"][row]) - end("phi", 0) + 1e-3)
                    .rem_euclid(std::f64::consts::TAU);
                assert!(
                    turn < end("phi", 1) - end("phi", 0) + 2e-3 && end("phi", 1) - end("phi", 0) < 0.6,
                    "{chip}"
                );
                assert!((end("z", 0) - 1e-3..end("z", 0) + 3.0).contains(&on_it["z"][row]), "{chip}");
            }
            hot += number(&chip, "hot_pixels");
        }
    }
    assert_eq!(hot, 300.0);
}

#[test]
#[ignore = "needs Chromium, and Python with playwright"]
fn a_browser_draws_the_maps() {
    let desk = Desk::simulating("--rofs 2 --operated");
    desk.tracks("frame");
    desk.ok("report frame out");
    let text = browse(&desk, "look report.html")[0]["text"].to_string();
    let dead = csv(&desk, "frame/dead_chips.csv").filter("layer", |layer| layer == 6.0).rows();
    assert!(text.contains("Occupancy of layer 6") && text.contains(&format!("Dead chips: {dead}")), "{text}");
}
