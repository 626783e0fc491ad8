//! Odd values, odd frames and closed pipes give a result or a clear error, on every back end.

use crate::sheet::Sheet;
use crate::support::{Desk, Run};
use std::fs::File;
use std::process::Stdio;

/// Reconstructs `changed` on `backend`, and requires finite numbers, and the CPU's bits.
#[track_caller]
fn tracks(desk: &Desk, backend: &str, options: &str) -> Sheet {
    let tracks = desk.tracks(&format!("changed {options}"));
    for (name, values) in tracks.0.iter().chain(&desk.sheet("out/vertices").0) {
        let is_null = |value: &f64| value.is_nan() && name.contains("vertex_dca");
        assert!(values.iter().all(|value| value.is_finite() || is_null(value)), "{name}, with `{options}`");
    }
    if backend != "cpu" {
        desk.ok(&format!("reco changed {options} --backend {backend} -o other --overwrite"));
        desk.ok("compare out other");
    }
    tracks
}

fn assert_odd_frames_give_results(backend: &str) {
    let desk = Desk::with_frame();
    desk.change_clusters(|_| ());
    let usual = tracks(&desk, backend, "");

    desk.change_clusters(|sheet| *sheet = sheet.select((0..sheet.rows()).flat_map(|row| [row, row])));
    assert!(tracks(&desk, backend, "").rows() >= usual.rows());
    assert!(desk.json("out/run.json")["warnings"].to_string().contains("twice"));

    for layer in 0..7 {
        desk.change_clusters(|sheet| *sheet = sheet.filter("layer", |own| own != f64::from(layer)));
        assert!(tracks(&desk, backend, "")[&format!("cluster{layer}")].iter().all(|&row| row == -1.0));
        assert!(desk.json("out/run.json")["warnings"].to_string().contains(&format!("layer {layer}")));
    }
    for rows in [vec![], vec![0], vec![0; 1000]] {
        desk.change_clusters(|sheet| *sheet = sheet.select(rows.clone()));
        for options in ["", "--beam auto --set delta_rof=4", "--mode cosmics --artefacts"] {
            assert_eq!(tracks(&desk, backend, options).rows(), 0);
        }
    }
}

#[test]
fn duplicates_an_empty_layer_and_one_cluster_give_a_result() {
    assert_odd_frames_give_results("cpu");
}

/// Frames numbered from `first` give the tracks that those numbered from 0 give, under their own numbers.
fn assert_large_frame_numbers_are_kept(backend: &str) {
    let desk = Desk::with_frame();
    let (clusters, options) = (desk.sheet("frame/clusters").csv(), "--bz 0.5 --set delta_rof=1 --format csv");
    let shifted = |table: &str, first: u64| {
        let row = |line: &str| {
            let (rof, rest) = line.split_once(',').unwrap();
            format!("{},{rest}\n", rof.parse::<u64>().map_or(rof.to_owned(), |rof| (first + rof).to_string()))
        };
        table.lines().map(row).collect::<String>()
    };
    let tracks = |first| {
        desk.write("hits.csv", shifted(&clusters, first));
        desk.ok(&format!("reco hits.csv -o out --overwrite --backend {backend} {options}"));
        desk.ok("report hits.csv out");
        String::from_utf8(desk.read("out/tracks.csv")).unwrap()
    };
    let usual = tracks(0);
    assert!(usual.lines().count() > 20);
    for first in [4_000_000_000, (1 << 32) - 3, (1 << 63) - 6] {
        assert!(tracks(first) == shifted(&usual, first), "{first}");
    }
    desk.write("hits.csv", shifted(&clusters, 1 << 63));
    desk.fails(
        "reco hits.csv -o refused",
        1,
        &["line 2, column rof: 9223372036854775808 is above the limit"],
    );
}

#[test]
fn a_readout_frame_keeps_any_number_below_2_to_the_63() {
    assert_large_frame_numbers_are_kept("cpu");
}

/// A wide first layer admits a cluster where the beam is, so this one reaches the back end.
fn assert_a_cluster_on_the_beam_line_does_no_harm(backend: &str) {
    let desk = Desk::with_frame();
    let its2 = desk.ok("detector show its2").stdout;
    desk.write("wide.toml", its2.replacen("radial_spread = 0.27", "radial_spread = 1.17", 1));
    for [x, y] in [[0.0, 0.0], [0.03, -0.02]] {
        desk.change_clusters(|sheet| {
            *sheet = sheet.without(&["alpha"]).select([0].into_iter().chain(0..sheet.rows()));
            [("layer", 0.0), ("x", x), ("y", y)].into_iter().for_each(|(name, value)| sheet[name][0] = value);
        });
        desk.fails("reco changed -o refused", 1, &["row 0: radius 0.0", "far from that of layer 0"]);
        for options in ["", "--set short_primaries=true", "--mode cosmics"] {
            assert!(
                tracks(&desk, backend, &format!("--detector wide.toml --beam {x},{y} {options}")).rows() > 0
            );
        }
    }
}

#[test]
fn a_cluster_on_the_beam_line_is_refused_or_does_no_harm() {
    assert_a_cluster_on_the_beam_line_does_no_harm("cpu");
}

/// Every number of the settings and of a seeding is set to each odd value in turn.
fn assert_odd_cuts_give_a_result_or_name_the_key(backend: &str) {
    let desk = Desk::simulating("--rofs 2 --noise 5");
    desk.change_clusters(|_| ());
    let printed = desk.ok(
        "settings --expand --bz 0.5 --set min_pt=0.1;window=4;max_rof_clusters=9;max_vertex_contributors=9",
    );
    let printed: toml::Table = printed.stdout.parse().unwrap();
    let numbers = |table: &toml::Table| {
        let is_number = |value: &toml::Value| value.is_float() || value.is_integer();
        let keys = table.iter().filter(|(key, value)| is_number(value) || key.starts_with("systematic"));
        keys.map(|(key, _)| key.clone()).filter(|key| key != "format_version").collect::<Vec<_>>()
    };
    let (settings, seeding) =
        (numbers(&printed), numbers(printed["passes"][0]["seedings"][0].as_table().unwrap()));
    assert!(settings.len() > 10 && seeding.len() > 8);
    for value in ["0", "-1", "1e30", "-inf", "nan"] {
        let of_seeding =
            |key| (key, format!("--set passes=[{{seedings=[{{layers=[4,5,6],{key}={value}}}]}}]"));
        let of_settings = settings.iter().map(|key| (key, format!("--set {key}={value}")));
        for (key, option) in of_settings.chain(seeding.iter().map(of_seeding)) {
            let run = desk.run(&format!("settings {option}"));
            if run.status != Some(0) {
                let problem = run.stderr.split_once(": ").and_then(|(_, rest)| rest.split_once(": "));
                assert!(
                    run.status == Some(2) && problem.unwrap().1.contains(key),
                    "{option}: {}",
                    run.stderr
                );
            } else if key == "bz" {
                desk.ok(&format!("reco changed {option} --backend {backend} -o other --overwrite"));
            } else {
                assert!(["0", "-1"].contains(&value), "{option}");
                tracks(&desk, backend, &option);
            }
        }
    }
}

#[test]
fn zero_negative_and_endless_cuts_give_a_result_or_name_the_key() {
    assert_odd_cuts_give_a_result_or_name_the_key("cpu");
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_gives_the_cpus_results_for_odd_frames_and_cuts() {
    assert_odd_frames_give_results("opencl");
    assert_large_frame_numbers_are_kept("opencl");
    assert_a_cluster_on_the_beam_line_does_no_harm("opencl");
    assert_odd_cuts_give_a_result_or_name_the_key("opencl");
}

#[test]
fn infinities_and_1e30_are_refused_with_their_place_in_every_column() {
    let desk = Desk::new();
    let clusters = [
        ("rof", "0"),
        ("layer", "0"),
        ("x", "2.3"),
        ("y", "0"),
        ("z", "1"),
        ("sigma_z", "0.001"),
        ("bc", "7"),
    ];
    let vertices =
        [("rof", "0"), ("x", "0"), ("y", "0"), ("z", "1"), ("sigma_z", "0.01"), ("cov_x_x", "1e-4")];
    let table = |columns: &[(&str, &str)], wrong: &str, value: &str| {
        let (names, cells): (Vec<&str>, Vec<&str>) =
            columns.iter().map(|&(name, cell)| (name, if name == wrong { value } else { cell })).unzip();
        format!("{}\n{}\n", names.join(","), cells.join(","))
    };
    desk.write("sound.csv", table(&clusters, "", ""));
    for value in ["inf", "-inf", "nan", "1e30", "-1e30", "1e300"] {
        for (columns, files) in [(&clusters[..], "odd.csv"), (&vertices[..], "sound.csv --vertices odd.csv")]
        {
            for (name, _) in columns {
                desk.write("odd.csv", table(columns, name, value));
                desk.fails(&format!("reco {files} -o out --backend cpu"), 1, &["odd.csv, line 2"]);
            }
        }
        for option in [format!("--bz {value}"), format!("--beam 0,{value}")] {
            desk.fails(&format!("reco sound.csv -o out {option}"), 2, &["but must be from"]);
            desk.fails(&format!("simulate -o out {option}"), 2, &[]);
        }
    }
    assert!(!desk.path("out").exists());
}

#[test]
fn a_table_that_is_cut_off_anywhere_is_refused() {
    let desk = Desk::simulating("--rofs 1 --collisions 0 --noise 5");
    let batch = desk.sheet("frame/clusters").batch();
    let mut arrow = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    arrow.write(&batch).unwrap();
    let mut options = itstrack::ReadOptions::default();
    options.detector = Some(itstrack::Detector::default());
    for whole in [desk.read("frame/clusters.parquet"), arrow.into_inner().unwrap()] {
        for length in 6..whole.len() {
            desk.write("cut", &whole[..length]);
            let error = itstrack::Clusters::read(desk.path("cut"), &options).unwrap_err().to_string();
            assert!(error.contains("cut: the file is damaged or cut off"), "{length}: {error}");
        }
    }
}

/// Each command, and whether it has an answer for standard output.
const COMMANDS: &[(&str, bool)] = &[
    ("demo --rofs 1 --backend cpu -o new", true),
    ("reco frame --backend cpu -o new", false),
    ("reco frame frame/particles.parquet --backend cpu -o new --resume", false),
    ("align frame -o new --backend cpu", false),
    ("calibrate frame -o new", false),
    ("refit frame out -o new --particle kaon", false),
    ("bench frame --backend cpu --frames 1", true),
    ("compare out out -o new", true),
    ("evaluate frame out", true),
    ("report frame out -o new", false),
    ("simulate --rofs 1 -o new", false),
    ("settings", true),
    ("detector show its2", true),
    ("detector draft frame", true),
    ("devices", true),
    ("selftest --backend cpu", true),
    ("kernels pack parts -o new", false),
    ("kernels unpack bundle -o new", false),
    ("kernels list bundle", true),
    ("kernels verify bundle", true),
    ("kernels cache", true),
    ("kernels build --arch mi50 -o new", false),
    ("completions bash", true),
    ("reco --colour", false),
    ("--help", true),
    ("--version", true),
];

#[test]
fn a_closed_pipe_changes_no_commands_outcome_and_a_full_disk_fails_its_answer() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    desk.write("parts/manifest.json", r#"{"format_version": 1, "objects": []}"#);
    desk.ok("kernels pack parts -o bundle");
    let help = desk.ok("--help").stdout;
    let listed = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in listed.filter(|&name| name.starts_with(char::is_alphabetic) && name != "help") {
        assert!(COMMANDS.iter().any(|(command, _)| command.starts_with(name)), "{name} is not tried");
    }

    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for &(command, has_answer) in COMMANDS {
        let outcome = |stdout: Stdio, stderr: Stdio| {
            desk.shell("rm -rf new");
            let run = Run::from(desk.command(command).stdout(stdout).stderr(stderr).output().unwrap());
            assert!(!run.stderr.contains("panicked"), "{command}: {}", run.stderr);
            (run.status, desk.shell("find new -type f | sort").stdout)
        };
        let usual = outcome(Stdio::piped(), Stdio::piped());
        assert_eq!(outcome(closed(), Stdio::piped()), usual, "{command}");
        assert_eq!(outcome(Stdio::piped(), closed()), usual, "{command}");
        if has_answer {
            let full = File::options().write(true).open("/dev/full").unwrap();
            assert_eq!(outcome(full.into(), Stdio::piped()).0, Some(1), "{command}");
        }
    }
}
