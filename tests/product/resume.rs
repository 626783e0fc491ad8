//! `reco --resume` skips what is done, and nothing else.

use crate::support::Desk;
use itstrack::{Format, Progress, ReadOptions, Settings, StoredRun};
use std::fs;

const RESUME: &str = "reco frame -o out --backend cpu --resume";

/// Whether the command leaves the result in `out` alone. A new one has other times in its `run.json`.
#[track_caller]
fn skips(desk: &Desk, command: &str) -> bool {
    let before = desk.read("out/run.json");
    let says_so = desk.ok(command).stderr.contains("out is done already");
    assert_eq!(desk.read("out/run.json") == before, says_so, "{command}");
    says_so
}

#[test]
fn only_the_inputs_that_are_not_done_are_reconstructed() {
    let desk = Desk::with_frame();
    ["a", "b"].iter().for_each(|name| desk.write(name, desk.read("frame/clusters.parquet")));
    desk.write("c", "x,y\n1,2\n");
    desk.fails("reco a c frame -o out --backend cpu --resume", 1, &["1 of 3 inputs failed"]);
    let before = desk.read("out/a/run.json");
    desk.write("c", desk.read("a"));
    let run = desk.ok("reco a b c frame -o out --backend cpu --resume");
    assert!(run.stderr.contains("2 of 4 inputs were done already"), "{}", run.stderr);
    assert_eq!(desk.read("out/a/run.json"), before);
    desk.ok("compare out/a out/b");
    desk.ok("compare out/a out/c");
}

#[test]
fn what_has_no_bearing_on_the_result_does_not_count() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o out --backend cpu --threads 1");
    for options in ["--threads 3", "--overwrite", "--mode async --detector its2", "--set follower=true"] {
        assert!(skips(&desk, &format!("{RESUME} {options}")), "{options}");
    }
    fs::rename(desk.path("frame"), desk.path("moved")).unwrap();
    desk.write("moved/clusters.parquet", desk.read("moved/clusters.parquet"));
    assert!(skips(&desk, "reco moved -o out --resume"));
}

#[test]
fn a_map_of_the_field_counts_by_its_values() {
    let desk = Desk::simulating("--rofs 2");
    let write_map = |bz: f64| {
        let rows = ["0,-90", "0,90", "45,-90", "45,90"].map(|point| format!("{point},0.001,{bz}\n"));
        desk.write("map.csv", format!("r,z,br,bz\n{}", rows.concat()));
    };
    let mapped = format!("{RESUME} --field map.csv");
    write_map(0.51);
    desk.ok(RESUME);
    desk.fails(&mapped, 1, &["another field"]);
    assert!(!skips(&desk, &format!("{mapped} --overwrite")) && skips(&desk, &mapped));
    desk.fails(RESUME, 1, &["another field"]);
    write_map(0.52);
    desk.fails(&mapped, 1, &["another field"]);
}

#[test]
fn another_setting_or_option_is_named_and_redone_only_when_asked() {
    let desk = Desk::simulating("--rofs 2");
    desk.write("vertices.csv", "rof,x,y,z\n0,0,0,1\n");
    desk.write("thick.toml", desk.ok("detector show its2").stdout.replace("0.011", "0.012"));
    for (options, difference) in [
        ("--mode sync", "mode was \"async\", and is \"sync\""),
        ("--bz -0.5", "bz was 0.5, and is -0.5"),
        ("--set min_pt=0.3", "min_pt was unset, and is 0.3"),
        ("--beam auto", "beam was"),
        ("--where rof=1", "the option where"),
        ("--columns alpha=", "the option columns"),
        ("--units cm", "the option units"),
        ("--detector thick.toml", "detector"),
        ("--vertices vertices.csv", "without given vertices"),
        ("--format csv", "another format"),
        ("--artefacts", "without artefacts"),
    ] {
        desk.ok("reco frame -o out --backend cpu --overwrite");
        desk.fails(&format!("{RESUME} {options}"), 1, &[difference, "--overwrite"]);
        assert!(!skips(&desk, &format!("{RESUME} {options} --overwrite")), "{options}");
        assert!(skips(&desk, &format!("{RESUME} {options}")), "{options}");
        desk.fails(RESUME, 1, &["holds another result"]);
    }
}

#[test]
fn a_file_that_has_changed_is_noticed_even_with_its_old_size_and_date() {
    let desk = Desk::simulating("--rofs 2");
    desk.write("vertices.csv", "rof,x,y,z\n0,0,0,1\n");
    let command = format!("{RESUME} --vertices vertices.csv --artefacts");
    desk.ok(&command);
    for (file, text, difference) in [
        ("frame/clusters.parquet", "", "other clusters than frame/clusters.parquet"),
        ("frame/particles.parquet", "", "another truth"),
        ("vertices.csv", "0,0,0,1", "other vertices than vertices.csv"),
        ("frame/set.json", "\"rofs\": 2", "in set.json, rofs was 2, and is 3"),
    ] {
        let (original, date) = (desk.read(file), desk.path(file).metadata().unwrap().modified().unwrap());
        let place = String::from_utf8_lossy(&original).find(text).unwrap() + text.len();
        let mut changed = original.clone();
        changed[if text.is_empty() { 100 } else { place - 1 }] ^= 1;
        desk.write(file, changed);
        fs::File::open(desk.path(file)).unwrap().set_modified(date).unwrap();
        desk.fails(&command, 1, &[difference]);
        desk.write(file, original);
    }
    assert!(skips(&desk, &command));
}

#[test]
fn a_damaged_or_incomplete_result_is_redone() {
    let desk = Desk::simulating("--rofs 2");
    desk.ok("reco frame -o sound --backend cpu --artefacts");
    let command = format!("{RESUME} --artefacts");
    desk.ok(&command);
    for file in ["out/run.json", "out/tracks.parquet", "out/vertices.parquet", "out/cells.parquet"] {
        let mut flipped = desk.read(file);
        let cut = flipped[..100].to_vec();
        flipped[0] ^= 1;
        for content in [None, Some(cut), Some(flipped)] {
            content
                .map_or_else(|| fs::remove_file(desk.path(file)).unwrap(), |bytes| desk.write(file, bytes));
            let stderr = desk.ok(&command).stderr;
            assert!(stderr.contains("was not whole") && stderr.contains(&file[4..]), "{stderr}");
            desk.ok("compare sound out");
        }
    }
}

#[test]
fn what_cannot_be_compared_is_neither_skipped_nor_replaced() {
    let desk = Desk::simulating("--rofs 2");
    desk.write("out/tracks.csv", "rof,pt\n0,1.5\n");
    desk.fails(RESUME, 1, &["does not seem to have written it"]);
    desk.write("out/run.json", "{\"format_version\": 2}");
    desk.fails(RESUME, 1, &["format_version 2 is newer"]);
    desk.write("out/run.json", "{\"format_version\": 1}");
    desk.fails(RESUME, 1, &["does not say what it was made from"]);
    desk.ok("reco frame/clusters.parquet -o out --overwrite --backend cpu");
    desk.fails("reco - -o out --resume", 1, &["through a pipe"]);
}

#[test]
fn the_library_tells_what_is_done_and_gives_its_counts() {
    let desk = Desk::simulating("--rofs 2");
    let progress = |settings: &Settings| {
        let read = ReadOptions::default();
        Progress::of(desk.path("frame"), desk.path("out"), settings, &read, Format::Parquet, false).unwrap()
    };
    let mut settings = Settings::default();
    assert!(matches!(progress(&settings), Progress::ToDo) && StoredRun::read(desk.path("out")).is_err());
    let tracks = desk.tracks("frame").rows();
    let Progress::Done(run) = progress(&settings) else { panic!("it is not done") };
    assert_eq!([run.count("tracks"), run.count("rofs")], [Some(tracks as u64), Some(2)]);
    settings.follower = false;
    assert!(matches!(progress(&settings), Progress::Different(text) if text.contains("follower")));
}

#[test]
fn with_subfolders_a_single_input_that_is_left_keeps_its_place() {
    let desk = Desk::with_frame();
    desk.write("other.parquet", desk.read("frame/clusters.parquet"));
    desk.ok("reco frame other.parquet -o out --backend cpu");
    let before = desk.read("out/frame/run.json");
    desk.ok("reco frame -o out --backend cpu --resume --subfolders");
    assert_eq!(desk.listing("out"), ["frame", "other"]);
    assert_eq!(desk.read("out/frame/run.json"), before);
}
