//! Each option has the effect that it promises.

use crate::sheet::Sheet;
use crate::support::{Desk, number};
use serde_json::Value;
use std::collections::HashSet;

fn desk() -> Desk {
    Desk::simulating("--rofs 30")
}

fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn complete(desk: &Desk, input: &str, options: &str) -> f64 {
    number(&desk.figures(input, options), "efficiency_full")
}

fn lengths(tracks: &Sheet) -> Vec<usize> {
    (0..tracks.rows()).map(|track| tracks.clusters_of(track).len()).collect()
}

fn count(desk: &Desk, name: &str) -> f64 {
    number(&desk.json("out/run.json")["counts"], name)
}

/// The warnings of a run, all of which must be in `run.json` too.
fn warnings(desk: &Desk, arguments: &str) -> String {
    let run = desk.ok(&format!("reco -o out --overwrite --backend cpu {arguments}"));
    let shown: Vec<&str> = run.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    assert_eq!(desk.json("out/run.json")["warnings"], Value::from(shown.clone()));
    shown.join("\n")
}

#[test]
fn the_field_scales_pt_and_its_sign_decides_the_charge() {
    let desk = desk();
    assert!(number(&desk.figures("frame", ""), "wrong_charge") < 0.005);
    assert!(number(&desk.figures("frame", "--bz -0.5"), "wrong_charge") > 0.995);
    assert!((number(&desk.figures("frame", "--bz 0.6"), "pt_bias") - 0.2).abs() < 0.02);
}

#[test]
fn with_no_field_straight_tracks_are_found_and_have_no_pt() {
    let desk = Desk::simulating("--rofs 30 --bz 0");
    let figures = desk.figures("frame", "");
    assert!(
        number(&figures, "efficiency_full") > 0.85 && number(&figures, "wrong_direction") < 0.005,
        "{figures}"
    );
    assert!(desk.sheet("out/tracks")["pt"].iter().all(|pt| pt.is_nan()));
}

#[test]
fn data_that_contradict_the_field_are_warned_of() {
    let (bent, straight) = (desk(), Desk::simulating("--rofs 30 --bz 0"));
    let noise = Desk::simulating("--rofs 30 --collisions 0");
    for desk in [&bent, &straight, &noise] {
        assert_eq!(warnings(desk, "frame"), "");
    }
    assert!(warnings(&straight, "frame --bz 0.5").contains("if it was off, pass --bz 0"));
    assert!(warnings(&bent, "frame --bz 0").contains("is the field really 0 T?"));
    bent.change_clusters(|sheet| {
        sheet["z"] = sheet["z"]
            .iter()
            .zip(&sheet["layer"])
            .map(|(z, layer)| if layer % 2.0 == 0.0 { *z } else { -z })
            .collect();
    });
    assert!(warnings(&bent, "changed").contains("long tracks; is the field really 0.5 T?"));
    assert!(warnings(&bent, "frame/clusters.parquet").contains("the nominal 0.5 T of its2 is used"));
}

#[test]
fn clusters_beyond_their_layers_ends_are_counted() {
    let desk = desk();
    desk.change_clusters(|sheet| sheet["z"][..3].fill(-90.0));
    assert!(warnings(&desk, "changed").contains("3 clusters have an impossible z"));
    assert_eq!(count(&desk, "impossible_z"), 3.0);
}

#[test]
fn a_beam_3_mm_off_the_axis_is_estimated() {
    let desk = Desk::simulating("--rofs 30 --beam -0.18,0.24");
    let (given, wrong) = (complete(&desk, "frame", ""), complete(&desk, "frame", "--beam 0,0 --mode sync"));
    assert!(wrong < 0.7 * given, "{wrong} against {given}");
    assert!(complete(&desk, "frame", "--beam 0,0 --beam auto") > given - 0.005);
    let beam = desk.json("out/run.json")["beam"].clone();
    assert!((beam[0].as_f64().unwrap() + 0.18).hypot(beam[1].as_f64().unwrap() - 0.24) < 0.003, "{beam}");
}

#[test]
fn min_pt_takes_the_slow_tracks_away_and_leaves_the_fast_ones() {
    let desk = desk();
    let (all, fast) = (desk.tracks("frame"), desk.tracks("frame --set min_pt=0.8"));
    let between = |tracks: &Sheet, least: f64, most: f64| {
        tracks.filter("pt", |pt| (least..most).contains(&pt)).rows() as f64
    };
    assert!(between(&fast, 0.0, 0.5) < 0.02 * between(&all, 0.0, 0.5));
    assert!(between(&fast, 1.0, 9.0) > 0.95 * between(&all, 1.0, 9.0));
}

#[test]
fn narrow_windows_lose_tracks() {
    let desk = desk();
    assert!(complete(&desk, "frame", "--set window=1") < complete(&desk, "frame", "") - 0.1);
}

#[test]
fn a_listed_pass_replaces_the_modes_and_only_the_follower_fills_its_gaps() {
    let desk = desk();
    desk.write(
        "outer.toml",
        "[[passes]]\nseedings = [{ layers = [2, 4, 5], min_length = 4, max_holes = 3 }]\n",
    );
    assert!(complete(&desk, "frame", "--config outer.toml") > 0.8);
    let tracks = desk.tracks("frame --config outer.toml --set useTrackFollower=0");
    assert!(
        tracks.rows() > 500
            && ["cluster3", "cluster6"].iter().all(|layer| tracks[layer].iter().all(|&row| row < 0.0))
    );
    assert!(tracks["pass"].iter().all(|&pass| pass == 0.0));
}

#[test]
fn systematic_errors_recover_a_displaced_layer_along_their_own_axis() {
    let desk = Desk::simulating("--rofs 30 --pt 2,5");
    desk.change_clusters(|sheet| {
        sheet["z"] = sheet["z"]
            .iter()
            .zip(&sheet["layer"])
            .map(|(z, &layer)| if layer == 1.0 { z + 0.03 } else { *z })
            .collect();
    });
    assert!(complete(&desk, "changed", "--set ITSCATrackerParam.sysErrY2[1]=9e-4") < 0.3);
    assert!(complete(&desk, "changed", "--set ITSCATrackerParam.sysErrZ2[1]=9e-4") > 0.9);
    assert!(complete(&desk, "changed", "--mode sync-misaligned") > 0.8);
    let [plain, wide] = ["", "--set systematic_error_rphi=0.01"]
        .map(|option| median(&desk.tracks(&format!("frame {option}"))["inner_cov_y_y"]));
    assert!(wide > 5.0 * plain);
}

#[test]
fn the_diamond_replaces_the_vertexer_and_seeds_only_near_itself() {
    let desk = desk();
    assert!(complete(&desk, "frame", "--set useDiamond=true") > 0.9);
    assert!(count(&desk, "lines") == 0.0 && count(&desk, "vertices") > 50.0);
    desk.write("narrow.toml", "diamond = true\ndiamond_width = [0.05, 0.05, 0.5]\n[[passes]]\nseedings = [{ layers = [3, 4, 5, 6] }]\n");
    let tracks = desk.tracks("frame --config narrow.toml --set diamondPos[2]=5.");
    assert!(tracks.rows() > 50 && 20 * tracks.filter("z", |z| (z - 5.0).abs() > 3.0).rows() < tracks.rows());
}

#[test]
fn a_short_luminous_region_leaves_out_the_collisions_beyond_it() {
    let desk = desk();
    let beyond = |options: &str| {
        desk.tracks(&format!("frame {options}"));
        desk.sheet("out/vertices").filter("z", |z| z.abs() > 3.0).rows()
    };
    assert!(beyond("") > 20 && beyond("--set luminous_half_length=2") == 0);
}

#[test]
fn delta_rof_joins_neighbouring_numbers_only_and_marks_the_track() {
    let desk = desk();
    let delay = |by: f64| {
        desk.change_clusters(|sheet| {
            sheet["rof"] = sheet["rof"]
                .iter()
                .zip(&sheet["layer"])
                .map(|(rof, &layer)| 5.0 * rof + if layer == 4.0 { by } else { 0.0 })
                .collect();
        });
    };
    delay(2.0);
    assert_eq!(complete(&desk, "changed", "--set delta_rof=1"), 0.0);
    delay(1.0);
    assert_eq!(complete(&desk, "changed", ""), 0.0);
    assert!(complete(&desk, "changed", "--set delta_rof=1") > 0.9);
    let (tracks, rofs) = (desk.sheet("out/tracks"), desk.sheet("changed/clusters")["rof"].clone());
    for track in 0..tracks.rows() {
        let own: Vec<f64> = tracks.clusters_of(track).iter().map(|&row| rofs[row]).collect();
        assert_eq!(tracks["rof"][track], own.iter().copied().fold(f64::INFINITY, f64::min));
        assert_eq!(tracks["spans_rofs"][track] == 1.0, own.iter().any(|&rof| rof != own[0]));
    }
}

#[test]
fn a_shared_cluster_completes_two_tracks_that_have_merged_there() {
    let desk =
        Desk::simulating("--rofs 60 --collisions 1 --multiplicity 4 --pt 1,2 --noise 0 --efficiency 1");
    // A twin of each particle, turned about the axis by an angle that is nil on layer 0 and grows outward.
    desk.change_clusters(|sheet| {
        let mut twins = sheet.filter("layer", |layer| layer > 0.0);
        for row in 0..twins.rows() {
            let (x, y) = (twins["x"][row], twins["y"][row]);
            let (sin, cos) = (5e-4 * (x.hypot(y) - 2.34)).sin_cos();
            (twins["x"][row], twins["y"][row]) = (x * cos - y * sin, x * sin + y * cos);
        }
        sheet.0.iter_mut().zip(twins.0).for_each(|((_, values), (_, more))| values.extend(more));
    });
    let reuses = |options: &str| {
        let tracks = desk.tracks(&format!("changed {options}"));
        let uses: Vec<usize> = (0..tracks.rows()).flat_map(|track| tracks.clusters_of(track)).collect();
        uses.len() - HashSet::<&usize>::from_iter(&uses).len()
    };
    assert_eq!(reuses(""), 0);
    assert!(reuses("--set shared_clusters=1") > 50);
}

#[test]
fn short_primaries_adds_true_tracks_of_three_inner_clusters() {
    let desk = desk();
    // Every tenth particle ends before the outer layers.
    desk.change_clusters(|sheet| {
        *sheet = sheet.select(
            (0..sheet.rows())
                .filter(|&row| sheet["layer"][row] < 3.0 || sheet["particle"][row] % 10.0 != 0.0),
        );
    });
    let owners = desk.sheet("changed/clusters")["particle"].clone();
    let plain = desk.tracks("changed");
    assert!(lengths(&plain).iter().all(|&length| length > 3));
    let tracks = desk.tracks("changed --set findShortTracks=true");
    let short: Vec<Vec<usize>> =
        (0..tracks.rows()).map(|track| tracks.clusters_of(track)).filter(|rows| rows.len() == 3).collect();
    let pure = short.iter().filter(|rows| rows.iter().all(|&row| owners[row] == owners[rows[0]])).count();
    assert!(short.len() > 50 && 10 * pure > 8 * short.len(), "{pure} of {}", short.len());
    assert!(tracks.rows() >= plain.rows() + short.len());
}

#[test]
fn the_right_fit_mass_gives_slow_protons_their_chi2() {
    let desk = Desk::simulating("--rofs 60 --pt 0.4,0.6");
    let (owners, particles) =
        (desk.sheet("frame/clusters")["particle"].clone(), desk.sheet("frame/particles"));
    let of_protons = |options: &str| {
        let tracks = desk.tracks(&format!("frame {options}"));
        let is_proton = |&track: &usize| {
            tracks
                .clusters_of(track)
                .iter()
                .all(|&row| owners[row] >= 0.0 && particles["pdg"][owners[row] as usize].abs() == 2212.0)
        };
        median(
            &(0..tracks.rows())
                .filter(is_proton)
                .map(|track| tracks["chi2"][track] / tracks["ndf"][track])
                .collect::<Vec<_>>(),
        )
    };
    let (as_pions, as_protons) = (of_protons(""), of_protons("--set fit_mass=0.938"));
    assert!(as_pions > 1.4 * as_protons && (0.6..1.3).contains(&as_protons), "{as_pions} and {as_protons}");
}

#[test]
fn readout_frames_are_skipped_by_their_number_of_clusters() {
    let desk = desk();
    let rofs = desk.sheet("frame/clusters")["rof"].clone();
    let is_kept = |rof: f64| (400..=700).contains(&rofs.iter().filter(|&&other| other == rof).count());
    let kept: Vec<f64> = (0..30).map(f64::from).filter(|&rof| is_kept(rof)).collect();
    let expected = desk.tracks("frame").filter("rof", |rof| kept.contains(&rof)).without(&["vertex"]);
    let tracks = desk.tracks("frame --set min_rof_clusters=400 --set max_rof_clusters=700");
    assert!((1..25).contains(&kept.len()) && tracks.without(&["vertex"]) == expected);
    assert_eq!(count(&desk, "skipped_rofs"), (30 - kept.len()) as f64);
}

#[test]
fn o2s_limits_count_the_particles_of_a_readout_frame_and_not_its_clusters() {
    let desk = Desk::simulating("--rofs 30 --noise 0");
    let outer = desk.sheet("frame/clusters").filter("layer", |layer| layer >= 3.0);
    // O2's estimate is close to the mean clusters on an outer layer, over its mean acceptance.
    let particles = |rof: f64| outer.filter("rof", |each| each == rof).rows() as f64 / 4.0 / 0.83;
    let all = desk.tracks("frame")["rof"].clone();
    let keys = "--configKeyValues fastMultConfig.cutMultClusLow=40;fastMultConfig.cutMultClusHigh=100";
    for (more, scale) in [("", 1.0), (";fastMultConfig.accCorr=1.66", 2.0)] {
        let kept = desk.tracks(&format!("frame {keys}{more}"))["rof"].clone();
        assert!((all.len() / 10..all.len()).contains(&kept.len()));
        assert!(kept.iter().all(|&rof| (35.0..110.0).contains(&(particles(rof) / scale))));
        assert!(
            all.iter().all(|&rof| kept.contains(&rof) || !(45.0..90.0).contains(&(particles(rof) / scale)))
        );
    }
    assert_eq!(desk.tracks("frame --set cutMultClusLow=40")["rof"], all);
    assert!(warnings(&desk, "frame --set cutMultClusLow=40").contains("cut nothing"));
    assert!(warnings(&desk, "frame --set nSigmaCut=3 --mode sync").contains("beyond 10 σ"));
}

#[test]
fn vertices_are_skipped_by_their_number_of_contributors() {
    let desk = Desk::simulating("--rofs 20 --multiplicity 40");
    let tracks = |limit: &str| desk.tracks(&format!("frame {limit}")).rows();
    let all = tracks("");
    assert!(10 * tracks("--set min_vertex_contributors=5 --set max_vertex_contributors=80") > 9 * all);
    assert!(20 * tracks("--set min_vertex_contributors=100") < all);
    assert!(20 * tracks("--set max_vertex_contributors=5") < all);
}

#[test]
fn sync_searches_less_than_async_and_cosmics_has_no_vertices() {
    let desk = desk();
    let tracklets = |mode: &str| {
        let tracks = desk.tracks(&format!("frame --mode {mode}")).rows();
        let passes = desk.json("out/run.json")["counts"]["passes"].clone();
        (tracks, passes.as_array().unwrap().iter().map(|pass| number(pass, "tracklets")).sum::<f64>())
    };
    let (sync, all) = (tracklets("sync"), tracklets("async"));
    assert!(sync.0 < all.0 && sync.1 < all.1, "{sync:?} against {all:?}");
    assert!(tracklets("cosmics").0 > 100 && count(&desk, "vertices") == 0.0);
}

#[test]
fn a_collision_that_is_spread_over_two_readout_frames_has_one_vertex() {
    let desk = Desk::simulating("--rofs 40");
    let whole = desk.figures("frame", "");
    for (step, one_in) in [(-1.0, 10), (1.0, 3)] {
        desk.change_frame(|table, sheet| {
            if table != "particles" {
                sheet.change("rof", |rof| rof + 1.0);
            }
            if table == "clusters" {
                sheet["rof"].iter_mut().step_by(one_in).for_each(|rof| *rof += step);
            }
        });
        let spread = desk.figures("changed", "--set delta_rof=1");
        assert!(number(&spread, "vertex_fake_rate") < 0.04, "{spread}");
        assert!(
            number(&spread, "vertex_efficiency") > number(&whole, "vertex_efficiency") - 0.04,
            "{spread}"
        );
        let (tracks, vertices) = (desk.sheet("out/tracks"), desk.sheet("out/vertices"));
        for (vertex, &contributors) in (0..).zip(&vertices["contributors"]) {
            assert_eq!(
                tracks["vertex"].iter().filter(|&&link| link == f64::from(vertex)).count() as f64,
                contributors
            );
        }
    }
}

#[test]
fn the_limits_on_contributors_tell_large_collisions_apart() {
    let desk = Desk::simulating("--system pbpb --rofs 1 --collisions 1 --multiplicity 3000 --seed 1");
    desk.tracks("frame --mode sync");
    let largest = desk.sheet("out/vertices")["contributors"].iter().copied().fold(0.0, f64::max);
    assert!(largest > 2000.0, "{largest}");
    assert!(desk.tracks("frame --mode sync --set min_vertex_contributors=1500").rows() > 2000);
    assert!(desk.tracks("frame --mode sync --set max_vertex_contributors=1000").rows() < 1000);
}

#[test]
fn the_diamond_follows_an_estimated_beam() {
    let desk = Desk::simulating("--rofs 20 --beam 0.3,0");
    let found = |options| {
        number(&desk.figures("frame", &format!("--mode sync --set diamond=true {options}")), "efficiency")
    };
    assert!((found("--beam auto") - found("--set diamond_position=0.3,0,0")).abs() < 0.01);
    assert!(found("--beam auto") > found("--set diamond_position=0,0,0") + 0.02);
}
