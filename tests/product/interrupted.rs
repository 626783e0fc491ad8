//! What a command writes appears whole or not at all, whichever of its steps meets a kill, Ctrl-C or a full disk.

use crate::support::{Desk, Run};
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

const INTERRUPT: i32 = 2;
const KILL: i32 = 9;
const TERMINATE: i32 = 15;
const STOP: i32 = 19;
const RECO: &str = "reco frame --backend cpu --threads 1 -o home/out";

/// With a small frame, and `mishap.c` compiled.
fn desk() -> Desk {
    let desk = Desk::simulating("--rofs 1 --collisions 2 --noise 0");
    desk.write("mishap.c", include_str!("mishap.c"));
    desk.shell("cc -shared -fPIC mishap.c -o mishap.so -ldl");
    desk
}

/// The command, with a signal or else a full disk at this step.
fn unlucky(desk: &Desk, arguments: &str, step: usize, signal: Option<i32>) -> Command {
    let mut command = desk.command(arguments);
    command.env("LD_PRELOAD", desk.path("mishap.so")).env("MISHAP_STEP", step.to_string());
    command.envs(signal.map(|signal| ("MISHAP_SIGNAL", signal.to_string())));
    command
}

/// The files in `home/out` that are not hidden. Of `run.json`, the part that is the same in every run.
fn visible(desk: &Desk) -> BTreeMap<String, Vec<u8>> {
    let names = if desk.path("home/out").exists() { desk.listing("home/out") } else { Vec::new() };
    let content = |name: &str| match name {
        "run.json" => desk.json("home/out/run.json")["checksums"].to_string().into(),
        _ => desk.read(&format!("home/out/{name}")),
    };
    names
        .into_iter()
        .filter(|name| !name.starts_with('.'))
        .map(|name| (name.clone(), content(&name)))
        .collect()
}

fn leftovers(desk: &Desk) -> String {
    desk.shell("find home -name '.*'").stdout
}

/// Lets each step of a command go wrong in turn, starting from what the folder `start` holds. In a folder that
/// has other files, a kill may leave some files of one side, but never with the one that is the `mark`.
fn assert_whole_at_every_step(desk: &Desk, arguments: &str, signal: Option<i32>, mark: Option<&str>) {
    let reset = || desk.shell("rm -rf home; mkdir -p start; cp -r start home");
    reset();
    let before = visible(desk);
    desk.ok(arguments);
    let after = visible(desk);
    assert!(before != after);
    let mut outcomes = [0, 0];
    for step in 1.. {
        reset();
        let output = unlucky(desk, arguments, step, signal).output().unwrap();
        let (ended_by, run) = (output.status.signal(), Run::from(output));
        if !run.stderr.contains("mishap") {
            break;
        }
        let place = format!("{arguments}, step {step}, signal {signal:?}\n{}", run.stderr);
        let found = visible(desk);
        outcomes[usize::from(found == after)] += 1;
        if found != before && found != after {
            let is_part_of =
                |all: &BTreeMap<_, _>| found.iter().all(|(name, file)| all.get(name) == Some(file));
            assert!(mark.is_some_and(|mark| !found.contains_key(mark)) && signal == Some(KILL), "{place}");
            assert!(is_part_of(&before) || is_part_of(&after), "{place}");
            if mark == Some("run.json") {
                desk.fails("compare home/out home/out", 1, &["was killed"]);
                desk.fails(RECO, 1, &["exists already"]);
                assert!([&before, &after].contains(&&visible(desk)), "{place}");
            }
        }
        match (run.status, signal) {
            (Some(0), _) => assert!(found == after, "{place}"),
            (_, Some(_)) => assert_eq!(ended_by, signal, "{place}"),
            (status, None) => {
                assert!(status == Some(1) && run.stderr.to_lowercase().contains("space"), "{place}")
            }
        }
        let could_clear_up = signal.map_or(run.status == Some(1), |signal| signal != KILL);
        if !could_clear_up {
            assert!(desk.run(arguments).status == Some(0) || found == after, "{place}");
            assert!(visible(desk) == after, "{place}");
        }
        assert_eq!(leftovers(desk), "", "{place}");
    }
    assert!(outcomes[0] > 2 && outcomes[1] > 0, "{arguments}: {outcomes:?}");
}

fn assert_whole_after_any_mishap(desk: &Desk, arguments: &str, mark: Option<&str>) {
    for signal in [Some(KILL), Some(INTERRUPT), None] {
        assert_whole_at_every_step(desk, arguments, signal, mark);
    }
}

#[test]
fn a_new_result_appears_whole_or_not_at_all() {
    let desk = desk();
    assert_whole_after_any_mishap(&desk, RECO, None);
    assert_whole_at_every_step(&desk, &format!("{RECO} --resume"), Some(TERMINATE), None);
    desk.shell("mkdir start/out");
    assert_whole_at_every_step(&desk, &format!("{RECO} --resume"), Some(KILL), None);
}

#[test]
fn a_result_is_replaced_in_one_step_and_its_folder_stays() {
    let desk = desk();
    desk.ok("reco frame --backend cpu -o start/out --format csv");
    assert_whole_after_any_mishap(&desk, &format!("{RECO} --overwrite"), None);
    let number = || desk.path("home/out").metadata().unwrap().ino();
    let before = number();
    desk.ok(&format!("{RECO} --overwrite"));
    assert_eq!(number(), before);
}

#[test]
fn among_other_files_old_and_new_never_mix_and_the_next_run_makes_it_whole() {
    let desk = desk();
    desk.ok("reco frame --backend cpu -o start/out --bz -0.5");
    desk.write("start/out/notes.txt", "mine");
    assert_whole_after_any_mishap(&desk, &format!("{RECO} --overwrite"), Some("run.json"));
}

#[test]
fn a_simulated_frame_appears_whole_or_not_at_all() {
    let desk = desk();
    desk.shell("mkdir start; cp -r frame start/out");
    assert_whole_after_any_mishap(&desk, "simulate -o home/out --rofs 1 --noise 1 --overwrite", None);
}

#[test]
fn pages_and_bundles_appear_whole_or_not_at_all() {
    let desk = desk();
    desk.tracks("frame");
    desk.write("parts/manifest.json", r#"{"format_version": 1, "objects": []}"#);
    desk.ok("kernels pack parts -o bundle");
    assert_whole_after_any_mishap(&desk, "kernels unpack bundle -o home/out", None);
    desk.write("start/out/file", "earlier");
    for command in ["report frame out", "compare out out", "kernels pack parts"] {
        assert_whole_after_any_mishap(&desk, &format!("{command} -o home/out/file --overwrite"), None);
    }
}

#[test]
fn a_file_above_the_size_limit_is_an_error_and_leaves_what_was_there() {
    let desk = Desk::with_frame();
    desk.ok("reco frame -o home/out --mode sync");
    desk.ok("report frame home/out -o home/out/page.html");
    let before = visible(&desk);
    for command in [
        "reco frame --backend cpu -o home/new",
        "reco frame --backend cpu -o home/out --overwrite --format csv",
        "simulate --rofs 6 -o home/new",
        "demo --backend cpu --rofs 6 -o home/new",
        "report frame home/out -o home/out/page.html",
    ] {
        let run = desk.shell(&format!("ulimit -f 8; \"$0\" {command}; echo $?"));
        assert!(run.stdout == "1\n" && run.stderr.contains("File too large"), "{command}\n{}", run.stderr);
        assert!(visible(&desk) == before && desk.listing("home") == ["out"] && leftovers(&desk).is_empty());
    }
}

#[test]
fn ctrl_c_removes_the_temporary_tables_of_the_demo_unless_it_is_ignored() {
    let desk = desk();
    fs::create_dir(desk.path("home")).unwrap();
    let mut demo = unlucky(&desk, "demo --backend cpu --rofs 2", 12, Some(INTERRUPT));
    assert_eq!(demo.env("TMPDIR", desk.path("home")).output().unwrap().status.signal(), Some(INTERRUPT));
    assert_eq!(desk.listing("home"), [""; 0]);
    let run =
        Run::from(unlucky(&desk, RECO, 5, Some(INTERRUPT)).env("MISHAP_IGNORED", "1").output().unwrap());
    assert!(run.stderr.contains("mishap") && visible(&desk).len() == 3);
}

#[test]
fn a_disk_without_locks_takes_results_too() {
    let desk = desk();
    for format in ["parquet", "csv"] {
        let mut command = unlucky(&desk, &format!("{RECO} --overwrite --format {format}"), 0, None);
        assert!(command.env("MISHAP_NO_LOCKS", "1").output().unwrap().status.success());
        assert!(visible(&desk).contains_key(&format!("tracks.{format}")) && leftovers(&desk).is_empty());
    }
}

#[test]
fn of_two_runs_for_one_folder_one_wins_whichever_step_the_first_has_reached() {
    let desk = desk();
    let commands = [RECO.to_owned(), format!("{RECO} --format csv")];
    let results = commands.each_ref().map(|command| {
        desk.shell("rm -rf home");
        desk.ok(command);
        visible(&desk)
    });
    for (start, option, winners) in [
        ("home", "", 1),
        ("home/out", "", 1),
        ("home/out", "--overwrite", 2),
        ("home", "--resume", 2),
        ("home/out", "--resume", 2),
    ] {
        // Two runs that resume one job both succeed.
        let other = &commands[usize::from(option != "--resume")];
        for step in 1.. {
            desk.shell(&format!("rm -rf home; mkdir -p {start}"));
            let mut first = unlucky(&desk, &format!("{} {option}", commands[0]), step, Some(STOP));
            let mut first = first.stderr(Stdio::piped()).spawn().unwrap();
            if !BufReader::new(first.stderr.take().unwrap()).lines().any(|line| line.unwrap() == "mishap") {
                assert!(first.wait().unwrap().success() && step > 5);
                break;
            }
            let state = |id: u32, part: &str| fs::read_to_string(format!("/proc/{id}/{part}")).unwrap();
            wait_until(|| state(first.id(), "status").contains("(stopped)"));
            let mut second =
                desk.command(&format!("{other} {option}")).stderr(Stdio::null()).spawn().unwrap();
            let waiter = format!(" WRITE {} ", second.id());
            let is_waiting = |line: &str| line.contains("->") && line.contains(&waiter);
            wait_until(|| {
                second.try_wait().unwrap().is_some()
                    || fs::read_to_string("/proc/locks").unwrap().lines().any(is_waiting)
            });
            desk.shell(&format!("kill -CONT {}", first.id()));
            let won = [first, second].map(|mut run| run.wait().unwrap().success());
            assert_eq!(won.iter().filter(|&&won| won).count(), winners, "{start} {option}, step {step}");
            assert!(
                (0..2).any(|run| won[run] && visible(&desk) == results[run]),
                "{start} {option}, step {step}"
            );
            assert_eq!(leftovers(&desk), "", "{start} {option}, step {step}");
        }
    }
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    while !holds() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
