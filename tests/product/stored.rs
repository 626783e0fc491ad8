//! What users stored with each format version, in `stored/`. Never change those files: add a folder.

use crate::support::{Desk, number};

fn with_version(version: u32) -> Desk {
    let desk = Desk::new();
    let folder = format!("{}/tests/product/stored/{version}", env!("CARGO_MANIFEST_DIR"));
    std::os::unix::fs::symlink(folder, desk.path("old")).unwrap();
    desk
}

#[test]
fn a_result_of_version_1_opens_whole() {
    let desk = with_version(1);
    let figures = desk.ok("evaluate old/frame old/result --json").json();
    assert_eq!(["tracks", "vertices", "efficiency"].map(|name| number(&figures, name)), [37.0, 6.0, 1.0]);
    assert!((number(&figures, "pt_bias") - 0.020_564).abs() < 1e-6);
    desk.ok("compare old/result old/result");
    desk.ok("report old/frame old/result -o report.html");
}

#[test]
fn settings_and_a_detector_of_version_1_keep_every_value() {
    let desk = with_version(1);
    let is_kept = |stored: &str, printed: String| {
        let stored: toml::Table = String::from_utf8(desk.read(stored)).unwrap().parse().unwrap();
        assert_within(&stored.into(), &printed.parse::<toml::Table>().unwrap().into());
    };
    is_kept("old/settings.toml", desk.ok("settings --config old/settings.toml").stdout);
    is_kept("old/detector.toml", desk.ok("detector show old/detector.toml").stdout);
    assert!(desk.tracks("old/frame --config old/settings.toml --detector old/detector.toml").rows() > 30);
}

#[test]
fn every_version_up_to_the_one_that_is_written_has_its_files() {
    let desk = Desk::with_frame();
    desk.tracks("frame");
    for version in 1..=number(&desk.json("out/run.json"), "format_version") as u32 {
        let desk = with_version(version);
        assert_eq!(desk.json("old/result/run.json")["format_version"], version);
        desk.ok("evaluate old/frame old/result");
        desk.ok("settings --config old/settings.toml --detector old/detector.toml");
    }
}

#[test]
fn each_file_of_a_newer_version_is_refused_by_name() {
    let desk = with_version(1);
    let reco = "reco new/frame -o out --config new/settings.toml --detector new/detector.toml";
    let readers =
        ["evaluate old/frame new/result", "report old/frame new/result", "compare old/result new/result"];
    for (file, before_version, commands, status) in [
        ("result/run.json", &b"\"format_version\": "[..], &readers[..], 1),
        // In Parquet's metadata, a field's kind and a length stand between a key and its value.
        ("result/tracks.parquet", b"itstrack.format_version\x18\x01", &readers, 1),
        ("result/vertices.parquet", b"itstrack.format_version\x18\x01", &readers, 1),
        ("frame/clusters.parquet", b"itstrack.format_version\x18\x01", &[reco], 1),
        ("frame/set.json", b"\"format_version\": ", &[reco], 1),
        ("detector.toml", b"format_version = ", &[reco], 1),
        ("settings.toml", b"format_version = ", &[reco], 2),
    ] {
        desk.shell("rm -rf new; cp -rL old new; chmod -R u+w new");
        let mut bytes = desk.read(&format!("old/{file}"));
        let place = bytes.windows(before_version.len()).position(|found| found == before_version).unwrap();
        bytes[place + before_version.len()] = b'9';
        desk.write(&format!("new/{file}"), bytes);
        for command in commands {
            desk.fails(command, status, &[file, "format_version 9 is newer than this itstrack reads"]);
        }
    }
}

/// Later versions may add keys, and raise the version.
fn assert_within(stored: &toml::Value, now: &toml::Value) {
    match (stored, now) {
        (toml::Value::Table(stored), now) => {
            let kept = stored.iter().filter(|(key, _)| *key != "format_version");
            kept.for_each(|(key, value)| assert_within(value, &now[key]));
        }
        (toml::Value::Array(stored), toml::Value::Array(now)) if stored.len() == now.len() => {
            stored.iter().zip(now).for_each(|(stored, now)| assert_within(stored, now));
        }
        _ => assert_eq!(stored, now),
    }
}
