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
