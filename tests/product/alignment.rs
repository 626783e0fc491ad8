//! `--alignment` moves the clusters to their sensors' real places, and `align` finds those.

use crate::sheet::Sheet;
use crate::support::{Desk, number};
use itstrack::{AlignOptions, Backend, Clusters, Detector, ReadOptions, Settings, Tracker};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use std::f64::consts::TAU;

const COLLISIONS: &str = "--system pbpb --rofs 8 --collisions 2 --multiplicity 300 --pt 0.3,3 --noise 10";
const RADII: [f64; 7] = [2.34, 3.15, 3.93, 19.61, 24.55, 34.38, 39.33];
const STAVES: usize = 10;
/// Of a stave.
const CHIPS: usize = 4;
const ALL_CHIPS: usize = RADII.len() * STAVES * CHIPS;

/// A shift (cm), and a rotation about the z axis (rad).
type Move = [f64; 4];

fn moved([x, y, z]: [f64; 3], [dx, dy, dz, turn]: Move) -> [f64; 3] {
    [x * turn.cos() - y * turn.sin() + dx, x * turn.sin() + y * turn.cos() + dy, z + dz]
}

fn layer_of(chip: usize) -> usize {
    chip / (STAVES * CHIPS)
}

/// Staves and chips that are about as far off as the default survey says.
fn random_moves() -> Vec<Move> {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(5);
    let mut draw = || -> Move { std::array::from_fn(|_| StandardNormal.sample(&mut random)) };
    let staves: Vec<Move> = (0..ALL_CHIPS / CHIPS).map(|_| draw()).collect();
    let of_chip = |chip: usize| {
        let (own, stave) = (draw(), staves[chip / CHIPS]);
        let size = if layer_of(chip) < 3 { 0.01 } else { 0.02 };
        let [dx, dy, dz] = [0, 1, 2].map(|axis| size * (stave[axis] + 0.1 * own[axis]));
        [dx, dy, dz, 0.2 * size * stave[3] / RADII[layer_of(chip)]]
    };
    (0..ALL_CHIPS).map(of_chip).collect()
}

fn chips_after(moves: &[Move]) -> Sheet {
    let row = |(chip, &movement): (usize, &Move)| {
        let (layer, stave) = (layer_of(chip), chip / CHIPS % STAVES);
        let (phi, radius) = ((stave as f64 + 0.5) * TAU / STAVES as f64, RADII[layer]);
        let z = ((chip % CHIPS) as f64 - 1.5) * 0.8 * radius;
        let centre = moved([radius * phi.cos(), radius * phi.sin(), z], movement);
        let (sin, cos) = (phi + movement[3]).sin_cos();
        let numbers = [chip, layer, 2 * stave / STAVES, stave].map(|number| number as f64);
        [&numbers[..], &centre, &[-sin, -cos, 0.0, cos, -sin, 0.0, 0.0, 0.0, 1.0]].concat()
    };
    let rows: Vec<Vec<f64>> = moves.iter().enumerate().map(row).collect();
    let names = "chip_id layer half_barrel stave cx cy cz r00 r01 r02 r10 r11 r12 r20 r21 r22".split(' ');
    Sheet(
        names.zip(0..).map(|(name, nth)| (name.into(), rows.iter().map(|row| row[nth]).collect())).collect(),
    )
}

/// Copies `frame` to `changed` as a detector reports it whose chips have moved so, with a column `chip`. The chips'
/// ideal places are in `chips.csv`, and their real ones in `true.csv`.
fn misalign(desk: &Desk, moves: &[Move]) {
    desk.change_clusters(|sheet| {
        let mut chips = Vec::new();
        for row in 0..sheet.rows() {
            let ([x, y, z], layer) =
                (["x", "y", "z"].map(|name| sheet[name][row]), sheet["layer"][row] as usize);
            let stave = ((y.atan2(x).rem_euclid(TAU) / TAU * STAVES as f64) as usize).min(STAVES - 1);
            let along = ((z / (0.8 * RADII[layer]) + 2.0) as usize).min(CHIPS - 1);
            let chip = (layer * STAVES + stave) * CHIPS + along;
            let [dx, dy, dz, turn] = moves[chip];
            let seen = moved([x - dx, y - dy, z - dz], [0.0, 0.0, 0.0, -turn]);
            ["x", "y", "z"].into_iter().zip(seen).for_each(|(name, value)| sheet[name][row] = value);
            sheet["alpha"][row] -= turn;
            chips.push(chip as f64);
        }
        sheet.0.push(("chip".into(), chips));
    });
    desk.write("chips.csv", chips_after(&[[0.0; 4]; ALL_CHIPS]).csv());
    desk.write("true.csv", chips_after(moves).csv());
}

fn misaligned(simulation: &str) -> Desk {
    let desk = Desk::simulating(simulation);
    misalign(&desk, &random_moves());
    desk
}

/// Requires that `changed` with these options is nearly as good as `frame`, and far better than without them.
#[track_caller]
fn assert_restores(desk: &Desk, options: &str) {
    let [ideal, before, after] = [("frame", ""), ("changed", ""), ("changed", options)]
        .map(|(input, options)| desk.figures(input, options))
        .map(|figures| ["efficiency_full", "pt_resolution"].map(|name| number(&figures, name)));
    assert!(before[0] < 0.7 * ideal[0], "{before:?} against {ideal:?}");
    assert!(after[0] > ideal[0] - 0.01 && after[1] < 1.15 * ideal[1], "{after:?} against {ideal:?}");
}

#[test]
fn the_true_places_give_the_tracks_of_a_detector_that_has_not_moved() {
    let desk = misaligned("--rofs 6 --noise 20");
    let expected = desk.tracks("frame");
    let found = desk.tracks("changed --chips chips.csv --alignment true.csv");
    let by_clusters = |tracks: &Sheet| {
        let track = |row: usize| (tracks.clusters_of(row), [tracks["pt"][row], tracks["chi2"][row]]);
        (0..tracks.rows()).map(track).collect::<std::collections::BTreeMap<_, _>>()
    };
    let (expected, found) = (by_clusters(&expected), by_clusters(&found));
    assert!(expected.len() > 100 && expected.keys().eq(found.keys()));
    for ([pt, chi2], [found_pt, found_chi2]) in expected.values().zip(found.values()) {
        assert!((found_pt / pt - 1.0).abs() < 2e-3 && (found_chi2 - chi2).abs() < 0.03 * (1.0 + chi2));
    }
    assert_eq!(desk.tracks("changed --chips chips.csv --alignment chips.csv"), desk.tracks("changed"));
}

#[test]
fn aligning_the_chips_restores_the_tracks_with_the_same_file_on_any_threads() {
    let desk = misaligned(COLLISIONS);
    let align = |options: &str| desk.ok(&format!("align changed --chips chips.csv --backend cpu {options}"));
    let run = align("-o one.csv --threads 1 --report page.html");
    align("-o three.csv --threads 3");
    assert!(desk.read("one.csv") == desk.read("three.csv"));
    assert_restores(&desk, "--chips chips.csv --alignment one.csv");

    let innermost = run.stdout.lines().find(|line| line.starts_with("0 ")).unwrap();
    let widths: Vec<f64> = innermost.split_whitespace().map(|cell| cell.parse().unwrap()).collect();
    assert!(widths[1] > 100.0 && widths[2] < 25.0 && widths[3] > 100.0 && widths[4] < 25.0, "{innermost}");
    let undecided = run.stdout.lines().find(|line| line.contains("could not decide")).unwrap();
    assert!(undecided.contains("shift in z") && undecided.contains("rotation about z"), "{undecided}");
    assert!(run.stderr.contains("round 4: ") && !run.stderr.contains("warning"), "{}", run.stderr);
    assert!(String::from_utf8(desk.read("page.html")).unwrap().contains("Shift of each stave"));
}

#[test]
fn modules_are_aligned_with_no_table_of_chips() {
    let desk = misaligned(COLLISIONS);
    desk.ok("align changed -o modules.parquet --backend cpu");
    assert_eq!(desk.sheet("modules").rows(), ALL_CHIPS + RADII.len());
    assert_restores(&desk, "--alignment modules.parquet");
}

/// Half the difference between the two charges' mean errors in pT, above 1 GeV/c.
fn charge_bias(desk: &Desk, options: &str) -> f64 {
    let tracks = desk.tracks(&format!("changed {options}")).filter("pt", |pt| pt > 1.0);
    let (clusters, particles) = (desk.sheet("frame/clusters"), desk.sheet("frame/particles"));
    let errors = (0..tracks.rows()).filter_map(|row| {
        let particle = usize::try_from(clusters["particle"][*tracks.clusters_of(row).last()?] as i64).ok()?;
        let error = particles["px"][particle].hypot(particles["py"][particle]) / tracks["pt"][row] - 1.0;
        Some(tracks["charge"][row] * error.clamp(-0.5, 0.5))
    });
    errors.sum::<f64>() / tracks.rows() as f64
}

#[test]
fn a_curl_is_taken_out_by_the_scattering_or_by_tracks_with_no_field() {
    let curl: Vec<Move> = (0..ALL_CHIPS).map(|chip| [0.0, 0.0, 0.0, 4e-5 * RADII[layer_of(chip)]]).collect();
    // Clusters at several radii within a rigid layer would tell the curl by themselves.
    let thin = Detector::default().to_toml();
    let thin = thin
        .lines()
        .map(|line| if line.starts_with("radial_spread") { "radial_spread = 0.01" } else { line });
    let thin = thin.collect::<Vec<_>>().join("\n");
    let [desk, straight] = ["", "--bz 0 --seed 2"].map(|field| {
        let desk = Desk::new();
        desk.write("thin.toml", &thin);
        desk.ok(&format!("simulate -o frame --detector thin.toml {COLLISIONS} {field}"));
        misalign(&desk, &curl);
        desk
    });
    let bias_after = |options: &str| {
        let always = "-o layers.csv.gz --overwrite --detector thin.toml --columns chip= --backend cpu";
        let warns =
            desk.ok(&format!("align changed {options} {always}")).stderr.contains("not decided the curl");
        (charge_bias(&desk, "--detector thin.toml --alignment layers.csv.gz").abs(), warns)
    };
    // The curl adds 0.053 c/GeV to q / pT, and the mean pT is 1.8 GeV/c.
    let before = charge_bias(&desk, "--detector thin.toml").abs();
    let (bias, warns) = bias_after("--no-scattering-constraint");
    assert!(before > 0.09 && bias > 0.5 * before && warns, "{before}, and then {bias}");
    let (bias, warns) = bias_after("");
    assert!(bias < 0.025 && !warns, "{bias}");
    let (bias, warns) =
        bias_after(&format!("{} --no-scattering-constraint", straight.path("changed").display()));
    assert!(bias < 0.01 && !warns, "{bias}");
}

#[test]
fn the_library_applies_what_it_has_found_as_the_command_does_its_file() {
    let desk = misaligned("--system pbpb --rofs 3 --collisions 2 --multiplicity 300 --pt 0.3,3 --noise 10");
    let mut options = ReadOptions::default();
    (options.chips, options.keep_chips) = (Some(desk.path("chips.csv")), true);
    let read = |_| Clusters::read(desk.path("changed"), &options);
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let aligned = tracker.align(1, read, &AlignOptions::default(), |_| Ok(())).unwrap();
    assert_eq!(*tracker.settings(), Settings::default());
    // The simulation scatters as the fit expects, so its linear model must give a χ² of about its degrees.
    assert!((0.75..1.1).contains(&aligned.rounds().last().unwrap().chi2_per_ndf), "{:?}", aligned.rounds());

    aligned.write(desk.path("found.csv"), false).unwrap();
    let frame = tracker.load(&read(0).unwrap().with_alignment(aligned.alignment()).unwrap()).unwrap();
    tracker.reconstruct(&frame).unwrap().write(desk.path("library"), &Default::default()).unwrap();
    assert_eq!(desk.sheet("library/tracks"), desk.tracks("changed --chips chips.csv --alignment found.csv"));
}

#[test]
fn an_alignment_that_fails_says_why_and_writes_nothing() {
    let desk = misaligned("--system pbpb --rofs 2 --collisions 2 --multiplicity 300 --pt 0.3,3 --noise 10");
    desk.ok("simulate -o few --rofs 1");
    let before = desk.listing("");
    let fails = |arguments: &str, status, words: &[&str]| {
        desk.fails(&format!("align {arguments} --report page.html --backend cpu"), status, words);
    };
    fails("few -o found.csv", 1, &["too few tracks"]);
    fails("changed -o found.csv --chips chips.csv --max-rounds 2", 1, &["not converged", "2 rounds"]);
    // Whole layers cannot make up for staves that have moved.
    fails("changed -o found.csv --columns chip=", 1, &["not converged", "smaller bodies"]);
    fails("changed frame -o found.csv --chips chips.csv", 1, &["frame/clusters.parquet", "no column chip"]);
    fails("changed -o true.csv", 1, &["true.csv exists already"]);
    fails("changed -o chips.csv --chips chips.csv --overwrite", 1, &["is the input"]);
    fails("changed -o found.csv --survey ladder=0.1", 2, &["no level `ladder`", "half_stave"]);
    fails("changed -o found.csv --survey stave=100", 2, &["stave", "cm"]);
    fails("changed - -o found.csv", 2, &["pipe"]);
    assert_eq!(desk.listing(""), before);
}

#[test]
fn an_alignment_that_does_not_fit_the_input_is_refused() {
    let desk = misaligned("--rofs 2 --noise 20");
    let fails = |arguments: &str, words: &[&str]| {
        desk.fails(&format!("reco {arguments} -o out --backend cpu"), 1, words)
    };
    fails("changed --alignment true.csv", &["true.csv", "--chips"]);
    fails("frame --chips chips.csv --alignment true.csv", &["no column chip"]);
    let ideal = chips_after(&[[0.0; 4]; ALL_CHIPS]);
    desk.write("inner.csv", ideal.filter("layer", |layer| layer < 6.0).csv());
    fails("changed --chips inner.csv --alignment true.csv", &["chip 240 is not among"]);
    fails("changed --chips inner.csv --alignment inner.csv", &["row ", "on layer 6"]);
    desk.write("far.csv", chips_after(&[[0.0, 0.0, 2.0, 0.0]; ALL_CHIPS]).csv());
    fails("changed --chips chips.csv --alignment far.csv", &["chip 0 is shifted by 2.00 cm"]);
    let header = "layer,cx,cy,cz,dx,dy,dz,rx,ry,rz\n";
    desk.write("layers.csv", format!("{header}3,0,0,0,0,0,0,0,0,2\n"));
    fails("frame --alignment layers.csv", &["layer 3 is turned by 2.000 rad"]);
    desk.write("layers.csv", format!("{header}3,0,0,0,0.1,0,0,0,0,0\n3,0,0,0,0.2,0,0,0,0,0\n"));
    fails("frame --alignment layers.csv", &["line 3", "an earlier row"]);

    let run = desk.ok("reco changed --chips chips.csv --alignment inner.csv -o out --backend cpu");
    assert!(run.stderr.contains("lacks 40 of the 280 chips"), "{}", run.stderr);
}

#[test]
fn resuming_heeds_the_alignment() {
    let desk = misaligned("--rofs 2 --noise 20");
    let reco = "reco changed --chips chips.csv -o out --resume --backend cpu";
    for _ in 0..2 {
        desk.ok(&format!("{reco} --alignment true.csv"));
    }
    desk.fails(reco, 1, &["made with a table of alignment"]);
    desk.fails(&format!("{reco} --alignment chips.csv"), 1, &["other alignment"]);
}

#[test]
fn pixels_are_aligned_too() {
    let desk = Desk::simulating(
        "--operated pixels --system pbpb --rofs 4 --collisions 2 --multiplicity 300 --pt 0.3,3 --noise 10",
    );
    // A table that has layer 1 a tenth of a millimetre too far along z.
    desk.shell(
        r#"gzip -dc frame/chips.csv.gz | awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
           NR > 1 && $at["layer"] == 1 { $at["cz"] += 0.01 } 1' > wrong.csv"#,
    );
    desk.ok("align frame/pixels.parquet --bz 0.5 --chips wrong.csv -o found.csv --backend cpu");
    let whole = |options: &str| {
        let tracks = desk.tracks(&format!("frame/pixels.parquet --bz 0.5 {options}"));
        (0..tracks.rows()).filter(|&row| tracks.clusters_of(row).len() == RADII.len()).count() as f64
    };
    let [right, wrong, aligned] =
        ["--chips frame/chips.csv.gz", "--chips wrong.csv", "--chips wrong.csv --alignment found.csv"]
            .map(whole);
    assert!(wrong < 0.7 * right && aligned > 0.98 * right, "{right}, {wrong}, {aligned}");
}

fn assert_same_file_on(backend: &str) {
    let desk = misaligned("--system pbpb --rofs 2 --collisions 2 --multiplicity 300 --pt 0.3,3 --noise 10");
    for name in ["cpu", backend] {
        desk.ok(&format!("align changed --chips chips.csv -o {name}.csv --backend {name}"));
    }
    assert!(desk.read("cpu.csv") == desk.read(&format!("{backend}.csv")));
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_finds_the_cpus_alignment() {
    assert_same_file_on("opencl");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_finds_the_cpus_alignment_on_gpu() {
    assert_same_file_on("cuda");
}
