//! The C interface, as C and C++ programs meet it.

use itstrack::run_command;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

const C: [&str; 3] = ["cc", "-xc", "-std=c99"];
const CPP: [&str; 3] = ["c++", "-xc++", "-std=c++11"];

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A temporary folder.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `clusters.csv` with the first of these columns, in an order that mixes the readout frames.
    fn write_clusters(&self, columns: usize) {
        let mut simulation = itstrack::Simulation::default();
        simulation.rofs = Some(6);
        let frame = simulation.run(&itstrack::Detector::default()).unwrap();
        let all = frame.clusters().columns();
        let row = |row: usize| {
            let errors = [4e-4 * (1 + row % 2) as f32, 5e-4 * (1 + row % 3) as f32];
            let reals = [all.x[row], all.y[row], all.z[row], all.alpha[row], errors[0], errors[1]];
            let wholes = [4_000_000_000 + all.rof[row], all.layer[row].into()].map(|value| value.to_string());
            [&wholes[..], &reals.map(|value| value.to_string())].concat()[..columns].join(",") + "\n"
        };
        let header = ["rof", "layer", "x", "y", "z", "alpha", "sigma_rphi", "sigma_z"][..columns].join(",");
        let rows: String = (0..all.x.len()).step_by(2).chain((1..all.x.len()).step_by(2)).map(row).collect();
        fs::write(self.path("clusters.csv"), header + "\n" + &rows).unwrap();
    }

    /// Compiles `source` against the shared library, which cargo has put beside this test, and runs it.
    /// `<itstrack.h>` is today's header.
    fn run(&self, [compiler, language @ ..]: [&str; 3], source: &str, arguments: &[&str]) -> Output {
        let library = std::env::current_exe().unwrap().with_file_name("");
        let mut compile = Command::new(compiler);
        compile
            .args(language)
            .args(["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread"])
            .arg(in_crate(source));
        compile.arg("-I").arg(in_crate("include")).arg("-L").arg(&library).args(["-litstrack_c", "-o"]);
        assert!(compile.arg(self.path("program")).status().unwrap().success());
        let mut program = Command::new(self.path("program"));
        program.args(arguments).env("LD_LIBRARY_PATH", library).current_dir(self.path(""));
        let output = program.stdin(File::open(self.path("clusters.csv")).unwrap()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// Each printed line is `vertex` or `track`, and `column=value` pairs. Gives the share of the columns that are.
    fn assert_same_as_the_command(&self, printed: Output, options: &[&str]) -> f64 {
        let [input, out] = ["clusters.csv", "out"].map(|name| self.path(name).display().to_string());
        let usual = ["itstrack", "reco", &input, "-o", &out, "--overwrite", "--format=csv", "--backend=cpu"];
        assert_eq!(run_command([&usual, options].concat()), 0);
        let printed = String::from_utf8(printed.stdout).unwrap();
        let (mut compared, mut cells) = (0, 0);
        let optional = [("hit ", "hits"), ("v0 ", "v0s")].into_iter().filter(|_| options.contains(&"--v0"));
        for (word, table) in [("vertex ", "vertices"), ("track ", "tracks")].into_iter().chain(optional) {
            let stored = fs::read_to_string(self.path(&format!("out/{table}.csv"))).unwrap();
            let (header, rows) = stored.split_once('\n').unwrap();
            let lines: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix(word)).collect();
            assert!(lines.len() > 5 && lines.len() == rows.lines().count(), "{} {table}", lines.len());
            for (line, row) in lines.iter().zip(rows.lines()) {
                let row: HashMap<_, _> = header.split(',').zip(row.split(',')).collect();
                for (column, value) in line.split(' ').map(|pair| pair.split_once('=').unwrap()) {
                    assert_eq!(bits(value), bits(row[column]), "{column} of {line}");
                    compared += 1;
                }
                cells += row.len();
            }
        }
        f64::from(compared) / cells as f64
    }
}

/// A whole number, or the bits of a float; nothing for a null.
fn bits(text: &str) -> Option<(u32, i64)> {
    let text = text.replace("true", "1").replace("false", "0");
    let real: f32 = text.parse().ok().filter(|real: &f32| !real.is_nan())?;
    Some((real.to_bits(), text.parse::<f64>().unwrap() as i64 * i64::from(real.fract() == 0.0)))
}

fn assert_the_example_works(language: [&str; 3]) {
    let desk = Desk::new();
    desk.write_clusters(5);
    let printed = desk.run(language, "examples/reconstruct.c", &["backend", "cpu", "mode", "sync"]);
    assert!(String::from_utf8_lossy(&printed.stderr).contains("warning: no field is given"));
    desk.assert_same_as_the_command(printed, &["--mode=sync"]);
}

#[test]
fn the_example_gives_the_commands_bits() {
    assert_the_example_works(C);
}

#[test]
fn a_map_of_the_field_gives_the_commands_bits() {
    let desk = Desk::new();
    desk.write_clusters(5);
    let point = |nth: i32| (nth % 3 * 25, nth / 3 * 50 - 100);
    let row = |(r, z): (i32, i32)| format!("{r},{z},0,{}\n", 0.5 - 1e-5 * f64::from(z * z));
    let map = desk.path("map.csv").display().to_string();
    fs::write(&map, format!("r,z,br,bz\n{}", String::from_iter((0..15).map(point).map(row)))).unwrap();
    let printed = desk.run(C, "examples/reconstruct.c", &["backend", "cpu", "field", &map]);
    desk.assert_same_as_the_command(printed, &["--field", &map]);
}

#[test]
#[ignore = "needs a C++ compiler"]
fn the_example_is_cpp_too() {
    assert_the_example_works(CPP);
    assert_the_worker_works(CPP);
}

fn assert_the_worker_works(language: [&str; 3]) {
    let desk = Desk::new();
    desk.write_clusters(6);
    let printed = desk.run(language, "examples/worker.c", &["9", "backend", "cpu", "bz", "0.5"]).stdout;
    let mut tracker = itstrack::Tracker::new(Default::default(), itstrack::Backend::Cpu).unwrap();
    let clusters = itstrack::Clusters::read(desk.path("clusters.csv"), &Default::default()).unwrap();
    let result = tracker.reconstruct(&tracker.load(&clusters).unwrap()).unwrap();
    let (all, stiff) = (result.tracks().len(), result.tracks().filter(|track| track.pt > Some(1.0)).count());
    let expected = format!("9 frames gave {} tracks, {} of them", 9 * all, 9 * stiff);
    assert!(stiff > 0 && printed.starts_with(expected.as_bytes()), "{}", String::from_utf8_lossy(&printed));
}

#[test]
fn the_worker_gets_every_frames_tracks() {
    assert_the_worker_works(C);
}

#[test]
fn filled_frames_go_in_and_results_are_read_in_place() {
    let desk = Desk::new();
    fs::write(desk.path("clusters.csv"), "").unwrap();
    assert_eq!(desk.run(C, "tests/c/frames.c", &[]).stdout, b"done\n");
}

#[test]
fn every_field_has_the_bits_of_the_commands_column() {
    let desk = Desk::new();
    desk.write_clusters(8);
    let printed = desk.run(C, "tests/c/every_field.c", &[]);
    assert_eq!(
        desk.assert_same_as_the_command(
            printed,
            &["--bz=-0.5", "--set=deltaRof=1", "--set=hits=true", "--v0"]
        ),
        1.0
    );
}

#[test]
fn pixels_and_compact_clusters_go_in() {
    let desk = Desk::new();
    let chips = "chip_id,cx,cy,cz,r00,r01,r02,r10,r11,r12,r20,r21,r22\n4,2.3,0,1,0,-1,0,1,0,0,0,0,1\n";
    fs::write(desk.path("chips.csv"), chips).unwrap();
    fs::write(desk.path("clusters.csv"), "").unwrap();
    assert_eq!(desk.run(C, "tests/c/readout.c", &[]).stdout, b"done\n");
}

#[test]
fn misuse_gets_a_status_and_a_message() {
    let desk = Desk::new();
    desk.write_clusters(5);
    assert_eq!(desk.run(C, "tests/c/misuse.c", &[]).stdout, b"done\n");
}

#[test]
fn the_header_is_what_cbindgen_makes_of_the_source() {
    let config = cbindgen::Config::from_file(in_crate("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(in_crate("src/lib.rs")).generate();
    let (mut made, header) = (Vec::new(), in_crate("include/itstrack.h"));
    bindings.unwrap().write(&mut made);
    if std::env::var_os("ITSTRACK_WRITE_HEADER").is_some() {
        fs::write(&header, &made).unwrap();
    }
    assert!(made == fs::read(header).unwrap(), "the header is stale; ITSTRACK_WRITE_HEADER=1 renews it");
}

/// `released/` holds each release's header, and a program that knows no other. Neither may ever change.
#[test]
fn a_program_built_against_version_0_1_gives_the_commands_bits() {
    let desk = Desk::new();
    desk.write_clusters(8);
    fs::write(desk.path("settings.toml"), "format_version = 1\nmode = \"sync\"\n").unwrap();
    let printed = desk.run(C, "tests/c/released/0.1/program.c", &[]);
    desk.assert_same_as_the_command(printed, &["--mode=sync", "--bz=-0.5", "--set=deltaRof=1"]);
}
