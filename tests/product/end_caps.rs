//! Detectors with discs, and fields that vary.

use crate::own_data::{assert_same_on_opencl, layers_of, score};
use crate::support::{Desk, number, shared};
use itstrack::{Backend, Detector, Field, Settings, Simulation, Tracker};
use serde_json::Value;

const ALICE_3: &str = include_str!("../../examples/alice3.toml");

/// With the detector of this text, and a frame of it.
fn simulated(detector: &str, options: &str) -> Desk {
    let desk = Desk::new();
    desk.write("detector.toml", detector);
    desk.ok(&format!("simulate -o frame --detector detector.toml {options}"));
    desk
}

/// A detector file with cylinders at these radii, and discs at these z on both sides.
fn detector_of(radii: &[f64], planes: &[f64]) -> String {
    let sensors = "thickness = 0.005, resolution = [0.001, 0.001], efficiency = 0.99 },\n";
    let cylinders = radii
        .iter()
        .map(|r| format!("{{ radius = {r:?}, radial_spread = 0.1, half_length = 30.0, {sensors}"));
    let planes = planes.iter().flat_map(|&z| [z, -z]);
    let discs = planes.map(|z| format!("{{ z = {z:?}, z_spread = 0.1, radii = [2.0, 25.0], {sensors}"));
    let layers: String = cylinders.chain(discs).collect();
    format!(
        "name = \"own\"\nnominal_bz = 1.5\nbeam_width = 0.002\nluminous_half_length = 10.0\nlayers = [\n{layers}]\n"
    )
}

/// A map out to r = 50 and |z| = 100 cm, every 10 cm.
fn map_of(field: impl Fn(f64, f64) -> [f64; 2]) -> String {
    let points = (-10..=10).flat_map(|z| (0..=5).map(move |r| (10.0 * f64::from(r), 10.0 * f64::from(z))));
    let rows = points.map(|(r, z)| format!("{r},{z},{},{}\n", field(r, z)[0], field(r, z)[1]));
    format!("r,z,br,bz\n{}", rows.collect::<String>())
}

/// A field with no divergence that falls to a half at |z| = 100 cm.
fn falling(r: f64, z: f64) -> [f64; 2] {
    [0.25e-4 * r * z, 0.5 - 0.25e-4 * z * z]
}

#[track_caller]
fn assert_good(figures: &Value, efficiency: f64) {
    assert!(number(figures, "long_primaries") > 100.0, "{figures}");
    assert!(number(figures, "efficiency") > efficiency && number(figures, "fake_rate") < 0.02, "{figures}");
    assert!(number(figures, "clone_rate") < 0.01, "{figures}");
}

#[test]
fn a_detector_with_discs_works_from_its_file_alone() {
    let desk = simulated(ALICE_3, "--rofs 3 --collisions 5 --multiplicity 80");
    let run = desk.ok("reco frame -o out --backend cpu --artefacts");
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    let figures = desk.ok("evaluate frame out --json").json();
    assert_good(&figures, 0.96);
    assert!(
        number(&figures, "pt_bias").abs() < 0.003 && (0.7..1.3).contains(&number(&figures, "chi2_per_ndf")),
        "{figures}"
    );
    let disc = &figures["residual_widths"][16];
    assert!(["rphi_pull", "z_pull"].iter().all(|pull| (0.75..1.3).contains(&number(disc, pull))), "{disc}");

    // Nearly every cluster of a found particle is on its track: those of overlapping petals, and those beyond the
    // twelfth layer.
    let (clusters, hits) = (desk.sheet("frame/clusters"), desk.sheet("out/hits"));
    let of_hit = |column: &str, hit: usize| clusters[column][hits["cluster"][hit] as usize];
    let rows: Vec<usize> = (0..hits.rows()).collect();
    let (mut taken, mut left, mut doubled, mut long) = (0, 0, 0, 0);
    for track in rows.chunk_by(|&a, &b| hits["track"][a] == hits["track"][b]).filter(|track| track.len() > 5)
    {
        let particle = of_hit("particle", track[0]);
        let layers = track.chunk_by(|&a, &b| of_hit("layer", a) == of_hit("layer", b)).count();
        taken += track.iter().filter(|&&hit| of_hit("particle", hit) == particle).count();
        left += clusters["particle"].iter().filter(|&&owner| owner == particle).count();
        (doubled, long) = (doubled + track.len() - layers, long + usize::from(layers > 12));
    }
    assert!(100 * taken > 97 * left && doubled > 100 && long > 10, "{taken} of {left}, {doubled}, {long}");

    desk.ok("report frame out -o report.html");
    desk.ok("refit frame out -o again --particle pion");
    assert_eq!(desk.sheet("again/tracks")["pt"], desk.sheet("out/tracks")["pt"]);
}

#[test]
fn the_layers_of_clusters_and_a_draft_of_the_discs_follow_from_positions_alone() {
    let detector = detector_of(&[3.0, 6.0, 12.0, 24.0], &[40.0, 55.0, 70.0, 90.0]);
    let desk = simulated(&detector, "--rofs 2 --collisions 5 --multiplicity 200 --noise 0");
    desk.write("bare.csv", desk.sheet("frame/clusters").without(&["layer"]).csv());
    let given = desk.tracks("frame --beam auto");
    assert_eq!(desk.tracks("bare.csv --detector detector.toml")["pt"], given["pt"]);
    for input in ["frame", "bare.csv"] {
        let drafted = layers_of(&desk.ok(&format!("detector draft {input}")).stdout);
        assert_eq!(drafted.len(), 12, "{drafted:?}");
        for real in layers_of(&detector) {
            let key = if real.get("z").is_some() { "z" } else { "radius" };
            let place = |layer: &toml::Value| layer.get(key).and_then(toml::Value::as_float).unwrap_or(0.0);
            assert!(
                drafted.iter().any(|layer| (place(layer) - place(&real)).abs() < 0.1),
                "{real}: {drafted:?}"
            );
        }
    }
}

#[test]
fn sixty_four_layers_many_cylinders_and_discs_alone_all_give_their_tracks() {
    let planes: Vec<f64> = (0..30).map(|nth| 35.0 + 5.0 * f64::from(nth)).collect();
    let radii: Vec<f64> = (0..16).map(|nth| 3.0 + 1.5 * f64::from(nth)).collect();
    for (detector, options) in [
        (detector_of(&[3.0, 6.0, 12.0, 24.0], &planes), ""),
        (detector_of(&radii, &[]), ""),
        (detector_of(&[], &planes[..8]), ""),
        (detector_of(&radii[..4], &planes[..6]), "--bz 0 --pt 0.5,3"),
    ] {
        let desk =
            simulated(&detector, &format!("--rofs 2 --collisions 3 --multiplicity 70 --noise 20 {options}"));
        assert_good(&desk.figures("frame", ""), 0.93);
    }
}

#[test]
fn a_map_mends_the_momenta_in_a_barrel_and_a_uniform_one_changes_no_bit() {
    let desk = Desk::new();
    desk.write("falling.csv", map_of(falling));
    desk.write("uniform.csv", map_of(|_, _| [0.0, 0.5]));
    desk.ok("simulate -o frame --field falling.csv --rofs 10 --multiplicity 40");
    let mapped = desk.figures("frame", "");
    assert_good(&mapped, 0.96);
    assert!(number(&mapped, "pt_bias").abs() < 0.006, "{mapped}");
    let without = desk.figures("frame", "--detector its2");
    assert!(number(&without, "pt_bias") > 0.012, "{without}");
    desk.ok("reco frame -o uniform --backend cpu --field uniform.csv");
    desk.ok("compare out uniform");

    let its2 = desk.ok("detector show its2").stdout;
    desk.write("maps/named.toml", format!("field = \"../falling.csv\"\n{its2}"));
    assert_eq!(desk.figures("frame", "--detector maps/named.toml")["pt_bias"], mapped["pt_bias"]);
}

#[test]
fn a_map_that_cannot_be_used_is_refused_with_its_fault() {
    let (desk, whole) = (Desk::with_frame(), map_of(falling));
    let keeping =
        |keeps: fn(&str) -> bool| whole.lines().filter(|line| keeps(line)).collect::<Vec<_>>().join("\n");
    for (map, words) in [
        (
            keeping(|line| !line.starts_with("20,30,")),
            "1 of its 126 points are missing, the first at r = 20, z = 30",
        ),
        (keeping(|line| !line.starts_with("50,") && !line.starts_with("40,")), "does not cover the detector"),
        (keeping(|line| !line.contains(",-")), "does not cover the detector"),
        (keeping(|line| !line.starts_with("0,")), "starts at r = 10"),
        (format!("{whole}20,30,0,0.1\n"), "twice"),
        (whole.replace("br,", "bx,"), "there is no br"),
        (map_of(|_, _| [0.0, 5000.0]), "must be from -20 to 20 T"),
        (map_of(|_, z| [0.0, 0.01 * z]), "nearly zero at the origin"),
    ] {
        desk.write("map.csv", map);
        desk.fails("reco frame -o out --field map.csv", 1, &["map.csv", words]);
    }
}

#[test]
fn a_wrong_disc_is_refused_and_so_is_what_works_only_in_a_barrel() {
    for (from, to, words) in [
        ("z = -26.0, z_spread = 0.0,", "z = -26.0,", "or z, z_spread and radii"),
        ("z = -30.0", "z = -26.0", "layers 11 and 12 are discs in the same place"),
        ("[0.5, 3.0]", "[3.0, 0.5]", "layer 11: the outer of the radii"),
        ("radius = 150.0", "radius = 50.0", "solenoid.radius"),
        (
            "radius = 1.2, radial_spread = 0.01, half_length = 25.0",
            "z = 9, z_spread = 0, radii = [1, 2]",
            "cylinders first",
        ),
    ] {
        let error = Detector::from_toml(&ALICE_3.replacen(from, to, 1)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let desk = simulated(ALICE_3, "--rofs 1 --multiplicity 5");
    desk.fails("align frame -o alignment.csv", 1, &["only for a barrel"]);
}

#[test]
fn a_fitted_track_is_carried_through_the_field_to_its_last_cluster() {
    let thin = ALICE_3
        .replace("thickness = 0.01,", "thickness = 1e-6,")
        .replace("thickness = 0.001,", "thickness = 1e-6,");
    let mut simulation = Simulation::default();
    (simulation.rofs, simulation.multiplicity, simulation.pt) = (Some(2), Some(60), Some([0.5, 2.0]));
    let frame = simulation.run(&Detector::from_toml(&thin.replace("0.0004", "0.0")).unwrap()).unwrap();
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let loaded = tracker.load(frame.clusters()).unwrap();
    let result = tracker.reconstruct(&loaded).unwrap();

    // The fit and `Field` share no propagation, and with no material the fit's two ends are one path.
    let far: Vec<_> = result.tracks().filter(|track| track.outer.position()[2].abs() > 300.0).collect();
    let median = |of: &dyn Fn(&itstrack::Track) -> f32| {
        let mut values: Vec<f32> = far.iter().map(of).collect();
        *values.select_nth_unstable_by(far.len() / 2, f32::total_cmp).1
    };
    let miss = |field: &Field, track: &itstrack::Track| {
        let [x, y, z] = track.outer.position();
        let [there_x, there_y, _] = field.at_z(&track.inner, z.into()).unwrap().position();
        (there_x - x).hypot(there_y - y)
    };
    let (field, uniform) = (result.field(), Field::uniform(2.0));
    let misses = [median(&|track| miss(&field, track)), median(&|track| miss(&uniform, track))];
    assert!(far.len() > 30 && misses[0] < 0.01 && misses[1] > 0.3, "{} tracks, {misses:?}", far.len());

    // In a coil that is all but endless, the steps give what the formulas for a helix do.
    let endless = Field::of(&Detector::from_toml(&ALICE_3.replace("750.0", "1e6")).unwrap());
    for track in &far {
        let (stepped, exact) =
            (endless.at_radius(&track.inner, 4.0).unwrap(), track.inner.at_radius(4.0, 2.0).unwrap());
        assert!((stepped.values[1] - exact.values[1]).abs() < 1e-3, "{stepped:?} {exact:?}");
        for variance in [0, 2, 5, 9, 14] {
            assert!(
                (stepped.covariance[variance] / exact.covariance[variance] - 1.0).abs() < 0.01,
                "{stepped:?} {exact:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs PoCL"]
fn discs_in_a_solenoid_give_the_same_bits_on_opencl_and_with_any_threads() {
    let desk = simulated(ALICE_3, "--rofs 2 --collisions 3 --multiplicity 60");
    desk.tracks("frame --threads 1");
    assert_same_on_opencl(&desk, "frame");
    desk.ok("reco frame -o threads --backend cpu --threads 3");
    desk.ok("compare out threads");
}

#[test]
#[ignore = "needs the shared data and its scorers"]
fn the_whole_of_trackml_is_found_in_a_real_event_and_in_a_simulated_one() {
    for (folder, event, map) in [
        ("public/trackml", "event000021000", "field-fitted.csv"),
        ("data/discs", "event000900001", "field.csv"),
    ] {
        let (desk, map) = (Desk::with_shared(folder), shared(&format!("{folder}/{map}")));
        desk.ok(&format!(
            "reco frame/{event}-hits.csv.gz -o out --backend cpu --detector trackml-full --field {}",
            map.display()
        ));
        let figures = score(&desk, "tools/score_discs.py", &["--json"], &format!("{folder}/{event}"));
        let figure = |name| number(&figures, name);
        assert!(figure("found_1gev") > 0.99 && figure("found_300mev") > 0.985, "{figures}");
        assert!(figure("fake_rate") < 0.005 && figure("clone_rate") < 0.003, "{figures}");
        assert!(figure("pt_bias_forward").abs() < 0.005, "{figures}");
        assert!(figures["trackml_score"].as_f64().is_none_or(|score| score > 0.97), "{figures}");
        assert!(number(&desk.json("out/run.json")["counts"], "vertices") > 95.0);
    }
}
