//! What must hold for random detectors, settings and occupancies. A failure names its seed.

use crate::same_bits::{MOVES, bits};
use crate::sheet::shuffled;
use itstrack::{Backend, Clusters, Columns, Detector, Reconstruction, Settings, Simulation, Track, Tracker};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use std::collections::HashSet;

const SEEDS: std::ops::Range<u64> = 0..120;

struct Case {
    seed: u64,
    clusters: Clusters,
    bz: f64,
    moves: String,
}

/// Evenly in its logarithm.
fn spread(rng: &mut Pcg32, low: f64, high: f64) -> f64 {
    rng.random_range(low.ln()..high.ln()).exp()
}

fn random_detector(rng: &mut Pcg32) -> Detector {
    let mut text = "format_version = 1\nname = 'random'\nnominal_bz = 0.5\nbeam_width = 0.003\n\
                    luminous_half_length = 20.0\npipe = { radius = 1.5, thickness = 0.002 }\n"
        .to_owned();
    let (mut radius, precision) = (spread(rng, 2.0, 5.0), spread(rng, 3e-4, 3e-3));
    for _ in 0..rng.random_range(4..=12) {
        let resolution = [precision * spread(rng, 1.0, 3.0), precision * spread(rng, 1.0, 30.0)];
        let (radial_spread, half_length) = (spread(rng, 0.05, 0.3), 10.0 + radius * spread(rng, 1.0, 2.5));
        let (thickness, efficiency) = (spread(rng, 1e-3, 0.03), rng.random_range(0.9..1.0));
        text += &format!(
            "[[layers]]\nradius = {radius}\nradial_spread = {radial_spread}\nhalf_length = {half_length}\n\
             thickness = {thickness}\nresolution = {resolution:?}\nefficiency = {efficiency}\n"
        );
        radius += spread(rng, 0.8, 15.0);
    }
    Detector::from_toml(&text).unwrap()
}

/// The rows of `columns` that `rows` names.
fn select(columns: &Columns, rows: &[usize]) -> Columns {
    fn picked<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
        rows.iter().filter_map(|&row| values.get(row).copied()).collect()
    }
    let mut selected = Columns::default();
    (selected.rof, selected.layer) = (picked(&columns.rof, rows), picked(&columns.layer, rows));
    [selected.x, selected.y, selected.z, selected.alpha] =
        [&columns.x, &columns.y, &columns.z, &columns.alpha].map(|values| picked(values, rows));
    selected
}

impl Case {
    /// From a few noise clusters to some hundred particles in a readout frame, which come in no order.
    fn new(seed: u64) -> Case {
        let rng = &mut Pcg32::seed_from_u64(seed);
        let detector = random_detector(rng);
        let bz = spread(rng, 0.2, 2.0) * [1.0, 1.0, -1.0, -1.0, 0.0].choose(rng).unwrap();
        let mut simulation = Simulation::default();
        (simulation.seed, simulation.bz, simulation.rofs) = (seed, Some(bz), Some(rng.random_range(1..=5)));
        (simulation.collisions, simulation.noise) = (Some(spread(rng, 0.8, 4.0)), spread(rng, 1.0, 500.0));
        simulation.multiplicity = Some(spread(rng, 3.0, 250.0) as u32);
        simulation.pt = rng.random_bool(0.3).then_some([0.05, 100.0]);
        let mut columns = simulation.run(&detector).unwrap().clusters().columns().clone();
        for rof in &mut columns.rof {
            *rof = 4_000_000_000 - *rof - i64::from(rng.random_bool(0.02));
        }
        if rng.random_bool(0.3) {
            columns.alpha.clear();
        }
        if rng.random_bool(0.3) {
            // Ties in the keys that clusters are sorted by.
            columns.z.iter_mut().for_each(|z| *z = (*z * 512.0).round() / 512.0);
        }
        // The others name layers that not every detector has, or contradict the field.
        let suits = |each: &&&str| !each.starts_with("passes") && !each.starts_with("bz");
        let count = rng.random_range(0..4);
        let moves: Vec<&str> = MOVES.sample(rng, count).filter(suits).copied().collect();
        Case { seed, clusters: Clusters::new(&detector, columns).unwrap(), bz, moves: moves.join(";") }
    }

    fn run_on(&self, tracker: &mut Tracker, clusters: &Clusters) -> Reconstruction {
        let mut settings = Settings::default();
        settings.set_all(&format!("bz={}; {}", self.bz, self.moves)).unwrap();
        tracker.set_settings(settings).unwrap();
        let result = tracker.reconstruct(&tracker.load(clusters).unwrap());
        result.unwrap_or_else(|error| panic!("{self}: {error}"))
    }

    fn run(&self, tracker: &mut Tracker) -> Reconstruction {
        self.run_on(tracker, &self.clusters)
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "seed {} ({} T, `{}`)", self.seed, self.bz, self.moves)
    }
}

fn tracker(backend: Backend, threads: usize) -> Tracker {
    let mut settings = Settings::default();
    settings.threads = threads;
    Tracker::new(settings, backend).unwrap()
}

/// One tracker takes all the frames, so that each finds what another has left in its buffers.
fn assert_random_frames_agree(backend: Backend) {
    let (mut reference, mut other) = (tracker(Backend::Cpu, 1), tracker(backend, 3));
    let (mut with_tracks, mut without) = (0, 0);
    for case in SEEDS.map(Case::new) {
        let (expected, found) = (case.run(&mut reference), case.run(&mut other));
        assert!(bits(&found) == bits(&expected), "{case}: {found:?} against {expected:?}");

        let order = shuffled(case.clusters.len());
        let mixed = Clusters::new(case.clusters.detector(), select(case.clusters.columns(), &order)).unwrap();
        let mixed = case.run_on(&mut other, &mixed);
        let renumbered = |mut track: Track| {
            track.clusters.iter_mut().flatten().for_each(|row| *row = order[*row]);
            track
        };
        assert!(mixed.tracks().map(renumbered).eq(expected.tracks()), "{case}, shuffled");
        assert!(mixed.vertices().eq(expected.vertices()), "{case}, shuffled");

        // The electrons of a conversion may share their first two.
        let first = if case.moves.contains("v0=true") { 2 } else { 0 };
        let own = |track: Track| track.clusters.into_iter().flatten().skip(first);
        let rows: Vec<usize> = found.tracks().flat_map(own).collect();
        let is_shared = HashSet::<&usize>::from_iter(&rows).len() < rows.len();
        assert!(!is_shared || case.moves.contains("shared_clusters"), "{case} shares a cluster");
        *(if rows.is_empty() { &mut without } else { &mut with_tracks }) += 1;
    }
    assert!(with_tracks > 3 * without && without > 0, "{with_tracks} frames have tracks, and {without} none");
}

#[test]
fn threads_agree_on_random_frames() {
    assert_random_frames_agree(Backend::Cpu);
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_agrees_on_random_frames() {
    assert_random_frames_agree(Backend::Opencl);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_agrees_on_random_frames_on_gpu() {
    assert_random_frames_agree(Backend::Cuda);
}

#[test]
#[ignore = "needs an AMD GPU"]
fn hip_agrees_on_random_frames_on_gpu() {
    assert_random_frames_agree(Backend::Hip);
}

/// Whether Cholesky's method can take the first `size` rows of this lower triangle apart.
fn is_positive_definite(triangle: &[f32], size: usize) -> bool {
    let mut root = [[0.0_f64; 5]; 5];
    let entries = (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)));
    entries.zip(triangle).all(|((row, column), &entry)| {
        let rest = f64::from(entry) - (0..column).map(|k| root[row][k] * root[column][k]).sum::<f64>();
        root[row][column] = if row == column { rest.sqrt() } else { rest / root[column][column] };
        rest.is_finite() && (row != column || rest > 0.0)
    })
}

#[test]
fn fitted_covariances_are_positive_in_random_frames() {
    assert!(is_positive_definite(&[1.0, 0.9, 1.0], 2) && !is_positive_definite(&[1.0, 1.1, 1.0], 2));
    let (mut tracker, mut tracks, mut vertices) = (tracker(Backend::Cpu, 1), 0, 0);
    for case in SEEDS.map(Case::new) {
        let result = case.run(&mut tracker);
        for track in result.tracks() {
            let size = if case.bz == 0.0 { 4 } else { 5 };
            let is_sound =
                [track.inner, track.outer].iter().all(|end| is_positive_definite(&end.covariance, size));
            assert!(is_sound && track.chi2 >= 0.0, "{case}: {track:?}");
        }
        for vertex in result.vertices() {
            assert!(is_positive_definite(&vertex.covariance, 3), "{case}: {vertex:?}");
        }
        (tracks, vertices) = (tracks + result.tracks().len(), vertices + result.vertices().len());
    }
    assert!(tracks > 5000 && vertices > 100, "{tracks} tracks and {vertices} vertices are too few");
}
