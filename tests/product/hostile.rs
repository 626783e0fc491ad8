//! One readout frame with far too much in it: it alone is cut short, alike on every back end.

use crate::support::Desk;
use itstrack::{Backend, Clusters, Columns, Detector, Reconstruction, Settings, Simulation, Tracker};
use rand::{RngExt, SeedableRng};
use serde_json::json;
use std::ops::Range;

const RADII: [f32; 7] = [2.34, 3.15, 3.93, 19.6, 24.55, 34.39, 39.34];
const VICTIM: u64 = 3;

/// Clusters on each of some layers, spread over a square of this side (cm) that the beam line sees whole.
#[derive(Clone, Debug)]
struct Blot {
    layers: Range<usize>,
    count: usize,
    side: f32,
}

const HOT_INNER_CHIPS: Blot = Blot { layers: 0..3, count: 20_000, side: 1.0 };
const HOT_OUTER_CHIPS: Blot = Blot { layers: 3..7, count: 20_000, side: 1.0 };
const ONE_POINT: Blot = Blot { layers: 3..7, count: 3000, side: 0.0 };
/// Each combination of these is a perfect track.
const ONE_TRACK: Blot = Blot { layers: 0..7, count: 12, side: 0.0 };
const NOISE: Blot = Blot { layers: 3..7, count: 30_000, side: 80.0 };

impl Blot {
    /// The layer, x, y and z of each cluster.
    fn clusters(&self) -> Vec<(usize, [f32; 3])> {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        let mut offset = || self.side * (rng.random::<f32>() - 0.5);
        let layers = self.layers.clone().flat_map(|layer| std::iter::repeat_n(layer, self.count));
        let cluster = |layer: usize| {
            let (sin, cos) = (1.0 + offset() / RADII[layer]).sin_cos();
            (layer, [RADII[layer] * cos, RADII[layer] * sin, 0.5 + offset()])
        };
        layers.map(cluster).collect()
    }
}

fn collisions() -> Columns {
    let mut simulation = Simulation::default();
    (simulation.rofs, simulation.collisions) = (Some(6), Some(3.0));
    let mut columns = simulation.run(&Detector::default()).unwrap().clusters().columns().clone();
    columns.alpha.clear();
    columns
}

fn reconstruct(tracker: &mut Tracker, blot: Option<&Blot>, assignments: &str) -> Reconstruction {
    let mut columns = collisions();
    for (layer, [x, y, z]) in blot.into_iter().flat_map(Blot::clusters) {
        columns.rof.push(VICTIM as i64);
        columns.layer.push(layer as u8);
        columns.x.push(x);
        columns.y.push(y);
        columns.z.push(z);
    }
    let mut settings = Settings::default();
    settings.set_all(&format!("bz=0.5; work_limit=20; {assignments}")).unwrap();
    tracker.set_settings(settings).unwrap();
    tracker
        .reconstruct(&tracker.load(&Clusters::new(&Detector::default(), columns).unwrap()).unwrap())
        .unwrap()
}

/// Every bit of the other readout frames' tracks. Their vertices are renumbered, so each stands for its own.
fn others(result: &Reconstruction) -> Vec<String> {
    let vertices: Vec<_> = result.vertices().collect();
    let tracks = result.tracks().filter(|track| track.rof != VICTIM);
    tracks
        .map(|mut track| format!("{:?} {track:?}", track.vertex.take().map(|place| &vertices[place])))
        .collect()
}

#[test]
fn only_the_hostile_readout_frame_is_cut_short() {
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let calm = reconstruct(&mut tracker, None, "beam=0,0");
    assert!(calm.cut_short().len() == 0 && others(&calm).len() > 100);
    for blot in [HOT_INNER_CHIPS, HOT_OUTER_CHIPS, ONE_POINT, ONE_TRACK, NOISE] {
        let result = reconstruct(&mut tracker, Some(&blot), "beam=0,0");
        let [cut] = &result.cut_short().collect::<Vec<_>>()[..] else { panic!("{blot:?} is not cut once") };
        assert_eq!(cut.rof, VICTIM, "{blot:?}");
        assert!(others(&result) == others(&calm), "{blot:?}");
        let own = result.tracks().filter(|track| track.rof == VICTIM);
        assert!(own.into_iter().all(|track| (track.pass as usize) < cut.finished_passes), "{blot:?}");
        assert!(result.warnings().iter().any(|warning| warning.starts_with("readout frame 3 (")), "{blot:?}");
    }
}

#[test]
fn a_readout_frame_that_is_cut_short_keeps_the_tracks_of_its_earlier_passes() {
    let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
    let blot = Blot { count: 3000, ..NOISE };
    let (cut, whole) = (
        reconstruct(&mut tracker, Some(&blot), "work_limit=3"),
        reconstruct(&mut tracker, Some(&blot), "work_limit=1000"),
    );
    let passes = cut.cut_short().next().expect("the limit is met").finished_passes;
    let rows = |result: &Reconstruction, passes: usize| -> Vec<_> {
        let own = result.tracks().filter(|track| track.rof == VICTIM && (track.pass as usize) < passes);
        own.map(|track| track.clusters).collect()
    };
    assert!(whole.cut_short().len() == 0 && !rows(&whole, passes).is_empty());
    assert_eq!(rows(&cut, usize::MAX), rows(&whole, passes));
}

#[test]
fn collisions_at_one_point_are_joined_no_farther_than_delta_rof() {
    const COLLISIONS: usize = 12;
    let mut columns = Columns::default();
    for (rof, track) in (0..COLLISIONS).flat_map(|rof| (0..4).map(move |track| (rof, track))) {
        let (sin, cos) = (1.5 * track as f32 + 0.37 * rof as f32).sin_cos();
        for (layer, radius) in (0..).zip(RADII) {
            // One track of each collision ends in the next readout frame.
            columns.rof.push(rof as i64 + i64::from(track == 0 && layer > 3));
            columns.layer.push(layer);
            columns.x.push(radius * cos);
            columns.y.push(radius * sin);
            columns.z.push(0.5 + radius * (0.2 * track as f32 - 0.3));
        }
    }
    let mut settings = Settings::default();
    settings.set_all("bz=0.5; beam=0,0; delta_rof=1").unwrap();
    let mut tracker = Tracker::new(settings, Backend::Cpu).unwrap();
    let frame = tracker.load(&Clusters::new(&Detector::default(), columns).unwrap()).unwrap();
    let sizes: Vec<_> =
        tracker.reconstruct(&frame).unwrap().vertices().map(|vertex| vertex.contributors).collect();
    assert_eq!(sizes, [8; COLLISIONS / 2]);
}

fn assert_decides_as_one_thread(backend: Backend) {
    let mut one_thread = Settings::default();
    one_thread.threads = 1;
    let mut trackers = [(one_thread, Backend::Cpu), (Settings::default(), backend)]
        .map(|(settings, backend)| Tracker::new(settings, backend).unwrap());
    for blot in [HOT_INNER_CHIPS, HOT_OUTER_CHIPS, ONE_POINT, ONE_TRACK, NOISE] {
        for assignments in ["", "delta_rof=1; beam=0,0", "max_memory=60M"] {
            let [expected, found] = trackers.each_mut().map(|tracker| {
                let result = reconstruct(tracker, Some(&blot), assignments);
                (result.cut_short().collect::<Vec<_>>(), format!("{:?}", result.tracks().collect::<Vec<_>>()))
            });
            assert_eq!(found.0, expected.0, "{blot:?} {assignments}");
            assert!(!found.0.is_empty() && found.1 == expected.1, "{blot:?} {assignments}");
        }
    }
}

#[test]
fn all_cores_decide_as_one_does() {
    assert_decides_as_one_thread(Backend::Cpu);
}

#[test]
#[ignore = "needs PoCL"]
fn opencl_decides_as_the_cpu_does() {
    assert_decides_as_one_thread(Backend::Opencl);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cuda_decides_as_the_cpu_does_on_gpu() {
    assert_decides_as_one_thread(Backend::Cuda);
}

#[test]
#[ignore = "needs the shared data"]
fn a_hot_square_centimetre_in_pp_is_reported_and_leaves_the_other_tracks_alone() {
    let desk = Desk::with_shared("data/pp");
    let mut columns = Clusters::read(desk.path("frame"), &Default::default()).unwrap().columns().clone();
    columns.alpha.clear();
    let mut rows = String::from("rof,layer,x,y,z\n");
    for row in 0..columns.x.len() {
        let Columns { rof, layer, x, y, z, .. } = &columns;
        rows += &format!("{},{},{},{},{}\n", rof[row], layer[row], x[row], y[row], z[row]);
    }
    desk.write("calm.csv", &rows);
    for (layer, [x, y, z]) in (Blot { count: 100_000, ..HOT_INNER_CHIPS }).clusters() {
        rows += &format!("7,{layer},{x},{y},{z}\n");
    }
    desk.write("hot.csv", &rows);

    let others = |name: &str| {
        let run = desk.ok(&format!("reco {name}.csv -o {name} --backend cpu --beam 0.03,-0.02 --format csv"));
        let tracks = String::from_utf8(desk.read(&format!("{name}/tracks.csv"))).unwrap();
        let vertex = tracks.lines().next().unwrap().split(',').position(|column| column == "vertex").unwrap();
        let unnumbered = |line: &str| -> Vec<String> {
            line.split(',')
                .enumerate()
                .filter(|(place, _)| *place != vertex)
                .map(|(_, cell)| cell.into())
                .collect()
        };
        (run.stderr, tracks.lines().map(unnumbered).filter(|cells| cells[0] != "7").collect::<Vec<_>>())
    };
    let ((_, expected), (said, found)) = (others("calm"), others("hot"));
    assert!(expected.len() > 20_000 && found == expected);
    assert!(said.contains("warning: readout frame 7 (no tracks) is cut short by the work limit"), "{said}");
    assert_eq!(
        desk.json("hot/run.json")["cut_short"],
        json!([{"rof": 7, "stage": "lines", "finished_passes": 0}])
    );
}

#[test]
#[ignore = "needs the shared data"]
fn the_busiest_collisions_take_under_a_tenth_of_the_work_limit() {
    for set in ["pp", "pbpb-central", "pbpb-frame"] {
        let desk = Desk::with_shared(&format!("data/{set}"));
        desk.ok("reco frame -o out --backend cpu --beam auto");
        let record = desk.json("out/run.json");
        let share = record["counts"]["most_work"].as_f64().unwrap() / 1e6 / Settings::default().work_limit;
        assert!(0.0 < share && share < 0.1 && record["cut_short"] == json!([]), "{set}: {share}");
    }
}
