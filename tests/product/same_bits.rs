//! Neither the back end, the number of threads nor the order of the rows changes a bit.

use crate::sheet::shuffled;
use crate::support::Desk;
use itstrack::{Backend, Detector, Reconstruction, Settings, Simulation, Tracker};

/// Between them these move every setting off its default, and each changes the result.
pub const MOVES: &[&str] = &[
    "mode=sync",
    "mode=sync-misaligned",
    "mode=cosmics",
    "bz=-0.4",
    "bz=0",
    "beam=0.04,-0.01",
    "estimate_beam=true",
    "beam_width=0.01",
    "luminous_half_length=4",
    "min_pt=0.4",
    "window=2",
    "follower=false",
    "systematic_error_rphi=0.002",
    "systematic_error_z=[0.001,0,0.002,0.01]",
    "diamond=true",
    "diamond=true; diamond_position=0,0,3; diamond_width=0.1,0.1,1",
    "delta_rof=1",
    "delta_rof=1; rof_length_ns=9000; pulse_length_ns=8000",
    "shared_clusters=1",
    "shared_clusters=2",
    "short_primaries=true",
    "hits=true",
    "hits=true; delta_rof=1",
    "v0=true",
    "v0=true; hits=true; delta_rof=1",
    "fit_mass=0.938",
    "fit_charge=2",
    "min_rof_clusters=600",
    "max_rof_clusters=600",
    "min_rof_multiplicity=30; max_rof_multiplicity=80",
    "max_rof_multiplicity=30; multiplicity_acceptance=2.5",
    "min_vertex_multiplicity=15; max_vertex_multiplicity=30",
    "min_pt_factor=3",
    "window_factor=0.6",
    "min_vertex_contributors=25",
    "max_vertex_contributors=25",
    "work_limit=0.3",
    "passes=[{seedings=[{layers=[1,2,4],pointing='beam',mass=0.5,min_length=5,max_holes=2,branches=1,window=3}]},\
     {refresh_vertices=true,seedings=[{layers=[5,6],impact_xy=0.01,impact_z=0.02,abundance=0.1,min_road_score=1,min_score=5}]}]",
];

fn moved(assignments: &str) -> Settings {
    let mut settings = Settings::default();
    assert!(settings.set_all(assignments).unwrap().is_empty());
    settings
}

/// Every bit of the result: a float's debug form tells it from every other.
pub fn bits(result: &Reconstruction) -> String {
    format!(
        "{:?} {:?} {:?} {:?} {:?}",
        result.beam(),
        result.v0s().collect::<Vec<_>>(),
        result.hits().collect::<Vec<_>>(),
        result.vertices().collect::<Vec<_>>(),
        result.tracks().collect::<Vec<_>>()
    )
}

/// The results of the default settings, and then of each move, on one small frame.
fn results(backend: Backend, threads: usize) -> Vec<String> {
    let mut simulation = Simulation::default();
    (simulation.rofs, simulation.collisions) = (Some(8), Some(3.0));
    let mut columns = simulation.run(&Detector::default()).unwrap().clusters().columns().clone();
    // Something for `delta_rof` to join, and rivals for the same clusters.
    columns.rof.iter_mut().step_by(20).for_each(|rof| *rof += 1);
    for row in (0..columns.x.len()).filter(|row| row % 3 == 0) {
        columns.rof.push(columns.rof[row]);
        columns.layer.push(columns.layer[row]);
        for (values, shift) in
            [(&mut columns.x, 0.0), (&mut columns.y, 0.0), (&mut columns.z, 5e-4), (&mut columns.alpha, 0.0)]
        {
            values.push(values[row] + shift);
        }
    }
    // Overlapping sensors: a second cluster a little farther along the ray from the beam line.
    for row in (0..columns.x.len()).filter(|row| row % 7 == 0) {
        let scale = 1.0 + 0.02 / columns.x[row].hypot(columns.y[row]);
        columns.rof.push(columns.rof[row]);
        columns.layer.push(columns.layer[row]);
        for (values, factor) in [
            (&mut columns.x, scale),
            (&mut columns.y, scale),
            (&mut columns.z, scale),
            (&mut columns.alpha, 1.0),
        ] {
            values.push(values[row] * factor);
        }
    }
    let clusters = itstrack::Clusters::new(&Detector::default(), columns).unwrap().with_beam(0.03, -0.02);
    let mut tracker = Tracker::new(moved(&format!("threads={threads}")), backend).unwrap();
    let frame = tracker.load(&clusters).unwrap();
    let result = |assignments: &&str| {
        tracker.set_settings(moved(assignments)).unwrap();
        bits(&tracker.reconstruct(&frame).unwrap())
    };
    [""].iter().chain(MOVES).map(result).collect()
}

#[track_caller]
fn assert_same_with_every_move(backend: Backend, threads: usize) {
    let (expected, found) = (results(Backend::Cpu, 1), results(backend, threads));
    let moves = [""].iter().chain(MOVES).zip(expected.iter().zip(&found));
    let differing: Vec<_> =
        moves.filter(|(_, (expected, found))| expected != found).map(|(name, _)| name).collect();
    assert!(differing.is_empty(), "{backend} differs with {differing:?}");
}

#[test]
fn the_moves_cover_every_setting_and_each_changes_the_result() {
    let as_json = |assignments: &str| serde_json::to_value(moved(assignments)).unwrap();
    // Three change no track, and the last is moved on pixels in `pixels.rs`.
    let others = ["threads", "max_memory", "slim_tracks", "pixel_delta_rof"];
    for (key, default) in
        as_json("").as_object().unwrap().iter().filter(|(key, _)| !others.contains(&key.as_str()))
    {
        assert!(
            MOVES.iter().any(|assignments| as_json(assignments)[key] != *default),
            "no move changes {key}"
        );
    }
    let results = results(Backend::Cpu, 1);
    let idle: Vec<_> = MOVES
        .iter()
        .zip(&results[1..])
        .filter(|(_, result)| **result == results[0])
        .map(|(name, _)| name)
        .collect();
    assert!(idle.is_empty(), "{idle:?} change nothing");
}

#[test]
fn three_threads_give_the_bits_of_one_with_each_setting_moved() {
    assert_same_with_every_move(Backend::Cpu, 3);
}

#[test]
#[ignore = "needs the shared data"]
fn collisions_give_the_same_tracks_on_two_threads_and_shuffled() {
    for set in ["data/pp", "data/pbpb"] {
        let desk = Desk::with_shared(set);
        let expected = desk.tracks("frame --threads 1");
        desk.ok("reco frame -o two --backend cpu --threads 2");
        desk.ok("compare out two");
        let order = shuffled(desk.json("out/run.json")["counts"]["clusters"].as_u64().unwrap() as usize);
        desk.change_clusters(|sheet| *sheet = sheet.select(order.clone()));
        assert!(desk.tracks("changed").renumbered(&order) == expected, "{set}");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_gives_the_cpus_bits_with_each_setting_moved() {
    assert_same_with_every_move(Backend::Opencl, 0);
}

#[test]
#[ignore = "needs PoCL"]
fn selftest_passes_on_opencl() {
    assert!(Desk::new().ok("selftest --backend opencl").stdout.contains("\nopencl 0 ("));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_gives_the_cpus_bits_with_each_setting_moved_on_gpu() {
    assert_same_with_every_move(Backend::Cuda, 0);
}
