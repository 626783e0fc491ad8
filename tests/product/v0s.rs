//! Decays and conversions.

use crate::sheet::Sheet;
use crate::support::{Desk, number};
use std::collections::HashSet;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The daughters have the right charges and the vertex's readout frame, and none is in two selected V0s.
#[track_caller]
fn assert_consistent(desk: &Desk) -> Sheet {
    let (v0s, tracks, vertices) =
        (desk.sheet("out/v0s"), desk.sheet("out/tracks"), desk.sheet("out/vertices"));
    let mut taken = HashSet::new();
    for row in 0..v0s.rows() {
        assert_eq!(vertices["rof"][v0s["vertex"][row] as usize], v0s["rof"][row]);
        for (side, charge) in [("positive", 1.0), ("negative", -1.0)] {
            let track = v0s[side][row] as usize;
            assert_eq!(tracks["charge"][track], charge);
            assert!((tracks["rof"][track] - v0s["rof"][row]).abs() <= 1.0);
            let [px, py, pz] = ["x", "y", "z"].map(|axis| v0s[format!("{side}_p{axis}").as_str()][row]);
            assert!(((pz / px.hypot(py)).asinh() - tracks["eta"][track]).abs() < 0.1, "V0 {row}");
            assert!(v0s["pdg"][row] == 0.0 || taken.insert(track));
        }
    }
    let passes = desk.json("out/run.json")["counts"]["passes"].clone();
    let counted: f64 = passes.as_array().unwrap().iter().map(|pass| number(pass, "tracks")).sum();
    assert_eq!(counted, tracks.rows() as f64);
    v0s
}

#[test]
fn kaons_peak_at_their_mass_and_decay_where_they_are_said_to() {
    let desk = Desk::simulating("--rofs 200");
    desk.tracks("frame --v0");
    let kaons = assert_consistent(&desk).filter("pdg", |pdg| pdg == 310.0);
    assert!(kaons.rows() > 150, "{}", kaons.rows());
    assert!((median(kaons["mass"].to_vec()) - 0.4976).abs() < 0.003);

    let (tracks, clusters, particles) =
        (desk.sheet("out/tracks"), desk.sheet("frame/clusters"), desk.sheet("frame/particles"));
    for axis in ["x", "y", "z"] {
        let pull = |row: usize| {
            let track = kaons["positive"][row] as usize;
            let cluster = tracks["cluster3"][track].max(tracks["cluster5"][track]);
            let truth = particles[format!("v{axis}").as_str()]
                .get(*clusters["particle"].get(cluster as usize)? as usize)?;
            Some((kaons[axis][row] - truth).abs() / kaons[format!("cov_{axis}_{axis}").as_str()][row].sqrt())
        };
        let width = median((0..kaons.rows()).filter_map(pull).collect()) / 0.6745;
        assert!((0.8..1.25).contains(&width), "{axis}: {width}");
    }
    desk.tracks("frame");
    assert!(!desk.path("out/v0s.parquet").exists());
}

#[test]
fn the_manuals_three_commands_lead_to_the_peaks() {
    let desk = Desk::simulating("--rofs 300");
    let figures = desk.figures("frame", "--v0");
    for (row, least) in figures["v0s"].as_array().unwrap().iter().zip([0.7, 0.55, 0.35]) {
        assert!(number(row, "findable") > 30.0 && number(row, "mass_bias_mev").abs() < 3.0, "{row}");
        assert!(number(row, "efficiency") > least && number(row, "purity") > 0.8, "{row}");
    }
    desk.ok("report frame out -o peaks.html");
    assert!(String::from_utf8_lossy(desk.read("peaks.html").as_ref()).contains("Mass of Λ"));
}

#[test]
fn v0s_follow_their_tracks_and_vertices_when_readout_frames_are_merged() {
    let desk = Desk::simulating("--rofs 60 --operated time");
    desk.tracks("frame --v0 --set delta_rof=1 --set hits=true");
    assert!(assert_consistent(&desk).rows() > 20);
    let (tracks, hits) = (desk.sheet("out/tracks"), desk.sheet("out/hits"));
    let listed: HashSet<_> =
        hits["track"].iter().zip(&hits["cluster"]).map(|(&a, &b)| (a as usize, b as i64)).collect();
    assert!(
        tracks["cluster3"]
            .iter()
            .enumerate()
            .all(|(track, &row)| row < 0.0 || listed.contains(&(track, row as i64)))
    );
}

/// A frame in which crossings within 60 µm of each other have left one cluster, as they do in a sensor.
fn with_merged_clusters() -> Desk {
    let desk = Desk::simulating("--rofs 576");
    desk.change_clusters(|clusters| {
        let [rof, x, y, z] = ["rof", "x", "y", "z"].map(|name| &clusters[name]);
        let mut order = Vec::from_iter(0..clusters.rows());
        order.sort_by(|&a, &b| rof[a].total_cmp(&rof[b]).then(z[a].total_cmp(&z[b])));
        let is_apart = |&place: &usize| {
            let own = order[place];
            let mut near = order[..place].iter().rev().take_while(|&&row| (z[own] - z[row]).abs() < 0.006);
            !near.any(|&row| rof[own] == rof[row] && (x[own] - x[row]).hypot(y[own] - y[row]) < 0.006)
        };
        *clusters = clusters.select((0..order.len()).filter(is_apart).map(|place| order[place]));
    });
    desk
}

#[test]
fn the_electrons_of_a_conversion_share_their_first_clusters_and_no_other_tracks_do() {
    let desk = with_merged_clusters();
    let tracks = desk.tracks("frame --v0");
    let photons = assert_consistent(&desk).filter("pdg", |pdg| pdg == 22.0);
    let (mut pairs, mut shared) = (0, 0);
    for row in 0..photons.rows() {
        let [a, b] = ["positive", "negative"].map(|side| tracks.clusters_of(photons[side][row] as usize));
        let first = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
        (pairs, shared) = (pairs + usize::from(first > 0), shared + first);
    }
    // Some twenty photons convert just before the sensors of layer 3, into electrons that both cross the barrel.
    assert!(pairs >= 8, "{pairs} of {}", photons.rows());

    // One that belongs to a vertex stands without a V0.
    let unlinked = (0..tracks.rows()).filter(|&track| tracks["vertex"][track] < 0.0);
    let uses: Vec<usize> = unlinked.flat_map(|track| tracks.clusters_of(track)).collect();
    assert!(uses.len() - HashSet::<&usize>::from_iter(&uses).len() <= shared);
}

#[test]
#[ignore = "needs PoCL"]
fn clusters_are_shared_alike_on_opencl() {
    with_merged_clusters().assert_same_on_opencl("frame --v0 --set hits=true", ["tracks", "v0s", "hits"]);
}

#[test]
fn only_tracks_that_point_to_nothing_may_borrow() {
    let desk = Desk::with_frame();
    desk.write(
        "passes.toml",
        "[[passes]]\nshare_first_clusters = true\nseedings = [{ layers = [3, 4, 5, 6] }]\n",
    );
    desk.fails("reco frame -o out --v0 --config passes.toml", 2, &["passes[0]", "must point to nothing"]);
}

#[test]
fn v0s_need_a_field() {
    Desk::with_frame().fails("reco frame -o out --v0 --bz 0", 2, &["--v0", "field"]);
}

#[test]
fn the_search_for_pairs_keeps_to_the_work_limit() {
    let desk = Desk::simulating("--rofs 1 --collisions 1 --multiplicity 300 --seed 2");
    let tracks = desk.tracks("frame --v0").rows();
    let work = number(&desk.json("out/run.json")["counts"], "most_work");
    let fewer = desk.tracks(&format!("frame --v0 --set work_limit={}", (work - 1.0) / 1e6)).rows();
    assert_eq!(desk.json("out/run.json")["cut_short"][0]["stage"], "v0s");
    assert!(desk.sheet("out/v0s").rows() == 0 && (tracks - 10..=tracks).contains(&fewer));
}

#[test]
#[ignore = "needs the shared data"]
fn v0s_of_the_reference_sets_keep_their_floors() {
    // For K0s, Λ and γ the efficiency and the purity, and then the efficiency for secondaries.
    for (set, floors, secondaries) in [
        ("data/pp", [[0.74, 0.955], [0.62, 0.85], [0.42, 0.88]], 0.85),
        ("data/pbpb", [[0.485, 0.96], [0.43, 0.93], [0.3, 0.8]], 0.663),
    ] {
        let figures = Desk::with_shared(set).figures("frame", "--v0");
        for (row, [efficiency, purity]) in figures["v0s"].as_array().unwrap().iter().zip(floors) {
            assert!(number(row, "efficiency") > efficiency && number(row, "purity") > purity, "{set}: {row}");
        }
        let kaons = &figures["v0s"][0];
        assert!(
            number(kaons, "mass_bias_mev").abs() < 1.5 && number(kaons, "mass_width_mev") < 15.5,
            "{kaons}"
        );
        assert!((0.85..1.2).contains(&number(kaons, "pull_width")), "{kaons}");
        assert!(
            number(&figures, "efficiency_secondary") > secondaries && number(&figures, "fake_rate") < 0.052
        );
    }
}
