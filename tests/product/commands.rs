//! The commands around `reco`.

use crate::support::{Desk, Run, number, shared};
use serde_json::Value;
use std::process::Command;

#[test]
fn demo_prints_its_quality_and_leaves_files_only_when_asked() {
    let desk = Desk::new();
    let temporary = Desk::new();
    let printed =
        Run::from(desk.command("demo --rofs 20").env("TMPDIR", temporary.path("")).output().unwrap()).stdout;
    let page = std::fs::read_to_string(printed.lines().last().unwrap()).unwrap();
    assert!(page.starts_with("<!doctype html>") && temporary.listing("").len() == 1);
    let line = printed.lines().find(|line| line.contains("on every layer are found")).unwrap();
    let percent: f64 = line.split_whitespace().next().unwrap().parse().unwrap();
    assert!(percent > 90.0 && printed.lines().count() == 13, "{printed}");
    assert!(desk.listing("").is_empty());
    desk.ok("demo --rofs 20 -o kept");
    let efficiency = number(&desk.ok("evaluate kept kept --json").json(), "efficiency");
    assert!((100.0 * efficiency - percent).abs() <= 0.05 && desk.path("kept/report.html").exists());

    let run = Run::from(desk.command("demo --rofs 1").env("TMPDIR", desk.path("absent")).output().unwrap());
    assert!(
        run.status == Some(1) && run.stderr.contains("absent takes no temporary files"),
        "{}",
        run.stderr
    );
}

#[test]
fn simulate_repeats_itself_for_a_seed_and_obeys_its_options() {
    let options = "--rofs 40 --multiplicity 10 --pt 5,50 --noise 50 --efficiency 0.5 --bz -1 --beam -0.2,0.1";
    let [desk, again, other] = [1, 1, 2].map(|seed| Desk::simulating(&format!("{options} --seed {seed}")));
    assert!(desk.read("frame/clusters.parquet") == again.read("frame/clusters.parquet"));
    assert!(desk.read("frame/clusters.parquet") != other.read("frame/clusters.parquet"));

    let clusters = desk.sheet("frame/clusters");
    let primaries = desk.sheet("frame/particles").filter("primary", |flag| flag == 1.0);
    assert!(
        primaries["px"].iter().zip(&primaries["py"]).all(|(px, py)| (4.999..50.001).contains(&px.hypot(*py)))
    );
    assert!(primaries["vx"].iter().all(|x| (x + 0.2).abs() < 0.015));
    let noise = clusters.filter("particle", |particle| particle < 0.0).rows() as f64;
    assert!((noise - 2000.0).abs() < 200.0, "{noise}");
    let innermost = clusters.filter("layer", |layer| layer == 0.0).rows() as f64;
    let share = innermost / (10 * desk.sheet("frame/collisions").rows()) as f64;
    assert!((share - 0.5).abs() < 0.07, "{share}");
    assert_eq!(desk.json("frame/set.json")["bz_tesla"], -1.0);
}

#[test]
fn the_manuals_own_detector_is_simulated_and_reconstructed() {
    let desk = Desk::new();
    let manual = include_str!("../../docs/own-data.md");
    let whole = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    desk.write("capped.toml", whole);
    desk.ok("simulate -o capped --detector capped.toml --rofs 20");
    let figures = desk.figures("capped", "");
    assert!(number(&figures, "efficiency_full") > 0.9 && number(&figures, "fake_rate") < 0.02, "{figures}");
    assert_eq!(desk.json("out/run.json")["warnings"], serde_json::json!([]));

    let barrel = whole.lines().filter(|line| !line.contains("radii") && !line.starts_with("solenoid"));
    desk.write("five.toml", Vec::from_iter(barrel).join("\n"));
    desk.ok("simulate -o frame --detector five.toml --rofs 20");
    let figures = desk.figures("frame", "");
    assert!(number(&figures, "efficiency_full") > 0.8 && number(&figures, "fake_rate") < 0.05, "{figures}");
    assert!(desk.sheet("out/tracks").0.iter().all(|(name, _)| name != "cluster5"));
    desk.fails("reco frame -o other --detector its2", 1, &["is far from that of layer"]);
}

#[test]
fn bench_reports_both_times_for_the_tracks_that_reco_finds() {
    let desk = Desk::with_frame();
    let report = desk.ok("bench frame --json --frames 3 --backend cpu --mode sync").json();
    assert_eq!(report["tracks"], desk.tracks("frame --mode sync").rows());
    assert_eq!(report["clusters"], desk.sheet("frame/clusters").rows());
    assert_eq!(report["backend"], "cpu");
    assert!(["ms_per_frame", "latency_ms", "fill_ms"].iter().all(|name| number(&report, name) > 0.0));
    assert!(number(&report["stages"]["index"], "milliseconds") > 0.0);
    desk.ok("simulate -o other --rofs 2 --seed 5");
    let tracks = desk.tracks("frame --mode sync").rows() + desk.tracks("other --mode sync").rows();
    let both = desk.ok("bench frame other --json --frames 4 --backend cpu --mode sync").json();
    assert_eq!(
        [&both["inputs"], &both["tracks"], &both["replayed"]],
        [2.into(), (tracks / 2).into(), serde_json::json!(0.0)].each_ref()
    );
    assert!(
        both["p99_ms"].as_f64() > Some(0.0) && both["latency_p99_ms"].as_f64() >= both["latency_ms"].as_f64()
    );
    assert!(desk.ok("bench frame --frames 1").stdout.contains("ms per frame"));
}

#[test]
fn compare_finds_one_changed_bit_and_one_missing_row() {
    let desk = Desk::with_frame();
    let mut tracks = desk.tracks("frame --threads 1");
    desk.ok("reco frame -o other --backend cpu --threads 2");
    assert!(desk.ok("compare out other").stdout.contains("tracks are identical"));

    tracks.select(0..tracks.rows() - 1).write(&desk.path("other/tracks.parquet"));
    let shorter = desk.run("compare out other");
    assert!(shorter.status == Some(1) && shorter.stdout.contains("rows against"), "{}", shorter.stdout);
    tracks["outer_cov_y_z"][9] = (tracks["outer_cov_y_z"][9] as f32).next_up().into();
    tracks.write(&desk.path("other/tracks.parquet"));
    let changed = desk.run("compare out other");
    assert!(
        changed.status == Some(1)
            && changed.stdout.contains("row 9")
            && changed.stdout.contains("outer_cov_y_z")
    );
    desk.fails("compare out absent", 1, &["absent"]);
}

#[test]
fn printed_settings_give_the_result_of_the_flags_that_made_them() {
    let desk = Desk::with_frame();
    let flags = "--tracking-mode sync_misaligned --set min_pt=0.4 --configKeyValues ;ITSCATrackerParam.sysErrY2[0]=100e-8;";
    let expected = desk.tracks(&format!("frame {flags}"));
    assert!(desk.tracks("frame") != expected);
    for expand in ["", "--expand"] {
        let printed = desk.ok(&format!("settings {flags} {expand}")).stdout;
        desk.write("mine.toml", &printed);
        assert!(desk.tracks("frame --config mine.toml") == expected);
        assert_eq!(desk.ok("settings --config mine.toml").stdout, printed);
    }
    assert!(desk.ok("settings --config mine.toml --mode async").stderr.contains("the passes are listed"));
}

#[test]
fn a_key_with_no_meaning_is_warned_of_once_and_recorded() {
    let desk = Desk::with_frame();
    let run = desk.ok("reco frame -o out --configKeyValues ITSVertexerParam.phiCut=0.5");
    assert_eq!(run.stderr.matches("warning: ITSVertexerParam.phiCut has no meaning here").count(), 1);
    assert!(desk.json("out/run.json")["warnings"].to_string().contains("phiCut"));
}

#[test]
fn selftest_passes_on_the_cpu() {
    let printed = Desk::new().ok("selftest --backend cpu").stdout;
    assert!(printed.contains("ok     Pb-Pb, async") && printed.ends_with("passed\n"), "{printed}");
}

#[test]
fn evaluate_refuses_another_inputs_result() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o out");
    desk.ok("simulate -o other --rofs 6 --seed 2");
    desk.fails("evaluate other out", 1, &["another input"]);
}

fn assert_agrees(name: &str, ours: &Value, theirs: &Value) {
    match theirs {
        Value::Object(figures) => {
            figures.iter().for_each(|(name, value)| assert_agrees(name, ours.get(name).expect(name), value))
        }
        Value::Array(rows) => {
            rows.iter().enumerate().for_each(|(row, value)| assert_agrees(name, &ours[row], value))
        }
        // The scorer subtracts in single precision.
        Value::Number(number) if number.is_f64() => {
            let (ours, theirs) = (ours.as_f64().expect(name), number.as_f64().unwrap());
            let slack =
                if name.contains("resolution") || name.contains("error") { 1e-3 * theirs } else { 2e-7 };
            assert!((ours - theirs).abs() <= slack, "{name}: {ours} against {theirs}");
        }
        _ => assert_eq!(ours, theirs, "{name}"),
    }
}

#[test]
#[ignore = "needs the shared data, and Python with numpy and pyarrow"]
fn evaluate_agrees_with_the_independent_scorer() {
    let sets = [
        ("pp", "--set shared_clusters=1"),
        ("pbpb", ""),
        ("pbpb-central", ""),
        ("pbpb-frame", "--mode sync"),
        ("pp-misaligned", "--mode sync-misaligned"),
        ("cosmics", "--mode cosmics"),
        ("pp-operated", ""),
        ("pbpb-operated", "--mode sync"),
    ];
    let shared_sets =
        sets.into_iter().map(|(set, options)| (Desk::with_shared(&format!("data/{set}")), options));
    for (desk, options) in shared_sets.chain([(Desk::with_frame(), "")]) {
        let ours = desk.figures("frame", options);
        let scorer = Command::new("python3")
            .arg(shared("tools/score.py"))
            .args(["frame", "out", "--json"])
            .current_dir(desk.path(""))
            .output();
        assert_agrees("", &ours, &Run::from(scorer.unwrap()).json());
    }
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    let desk = Desk::new();
    desk.write("script", desk.ok("completions bash").stdout);
    for (line, expected) in [("rec", "reco"), ("reco --res", "--resume"), ("reco --backend op", "opencl")] {
        let ask = format!(
            "source ./script; COMP_WORDS=(itstrack {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _itstrack itstrack ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        let answer =
            std::process::Command::new("bash").args(["-c", &ask]).current_dir(desk.path("")).output();
        assert_eq!(String::from_utf8(answer.unwrap().stdout).unwrap().trim(), expected);
    }
    for shell in ["zsh", "fish"] {
        assert!(desk.ok(&format!("completions {shell}")).stdout.contains("resume"));
    }
}
