//! A script of version 0.1: its commands, flags, exit statuses, files and keys of JSON.

use crate::support::Desk;
use serde_json::Value;

#[track_caller]
fn assert_has_keys(record: &Value, keys: &str) {
    let lacking: Vec<_> = keys.split_whitespace().filter(|key| record.get(key).is_none()).collect();
    assert!(lacking.is_empty(), "{lacking:?} are not in {record}");
}

#[test]
fn a_script_reconstructs_and_studies_frames() {
    let desk = Desk::new();
    desk.ok("simulate -o frame --system pp --rofs 4 --seed 3 --bz 0.5 --beam 0.03,-0.02 --noise 10");
    desk.ok(
        "simulate -o stiff --rofs 2 --collisions 2 --multiplicity 9 --pt 1,2 --efficiency 1 --detector its2",
    );
    desk.write("settings.toml", desk.ok("settings --mode sync --expand").stdout);
    desk.write("detector.toml", desk.ok("detector show its2").stdout);

    let reco = "reco frame stiff -o out --backend cpu --device 0 --detector detector.toml --config settings.toml \
        --bz 0.5 --beam auto --threads 1 --max-memory 1G --set fit_mass=0.14 \
        --configKeyValues ITSCATrackerParam.deltaRof=1 --artefacts";
    desk.ok(reco);
    assert_eq!(desk.run(reco).status, Some(1));
    desk.ok(&format!("{reco} --resume"));
    let run = desk.json("out/frame/run.json");
    assert_has_keys(
        &run,
        "format_version version input backend device kernels beam counts milliseconds stages",
    );
    assert_has_keys(&run, "settings warnings cut_short");
    assert_has_keys(
        &run["counts"],
        "clusters skipped_rows rofs skipped_rofs seed_vertices vertices tracks passes",
    );
    assert_has_keys(&run["stages"], "transfer beam index lines vertices tracklets cells roads selection fit");
    assert_eq!(run["counts"]["tracks"], desk.sheet("out/frame/tracks").rows());

    desk.ok("reco frame/clusters.parquet -o text --backend cpu --format csv --units cm --first-layer 0 \
        --columns alpha= --where rof=1 --tracking-mode async --subfolders --overwrite");
    assert!(desk.path("text/frame/tracks.csv").exists() && desk.path("text/frame/vertices.csv").exists());
    desk.ok("reco frame -o given --backend cpu --vertices out/frame/vertices.parquet");
    desk.ok("compare out/frame out/frame");
    assert_eq!(desk.run("compare out/frame given -o both.html").status, Some(1));
    assert_eq!(desk.run("reco frame -o none --set no_such_setting=1").status, Some(2));

    let figures = desk.ok("evaluate frame out/frame --json --lost").json();
    assert_has_keys(&figures, "tracks vertices efficiency efficiency_full fake_rate pt_resolution pulls");
    desk.ok("report frame out/frame -o report.html --rofs 0,1 --overwrite");
    let times = desk.ok("bench frame --backend cpu --frames 1 --json").json();
    assert_has_keys(
        &times,
        "ms_per_frame latency_ms fill_ms stages frames clusters vertices tracks mode device",
    );
}

/// These need a GPU, a compiler or much time, so they are only parsed.
#[test]
fn the_other_commands_take_their_flags() {
    let desk = Desk::new();
    let kernels = "--specialise --block-size 64 --no-cache --verbose";
    for command in [
        &format!("reco frame -o out --backend hip --device all --kernels bundle --profile {kernels} --force"),
        &format!("bench frame --backend cuda --kernels bundle --profile {kernels}"),
        &format!("demo -o out --overwrite --system pbpb --rofs 2 --backend opencl --mode cosmics {kernels}"),
        &format!("kernels build --arch gfx906,sm_90 --device 0 -o bundle --overwrite --bz 0.2 {kernels}"),
        "kernels list bundle --json",
        "kernels list --arch gfx906",
        "kernels verify bundle",
        "kernels unpack bundle -o parts",
        "kernels pack parts -o bundle --overwrite",
        "kernels cache --clear",
        "detector draft clusters.csv --units mm",
        "devices --json",
        "selftest --backend hip",
        "completions bash",
    ] {
        desk.ok(&format!("{command} --help"));
    }
}
