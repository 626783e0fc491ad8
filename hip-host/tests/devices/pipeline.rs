//! The GPU pipeline against the CPU's, bit for bit.

use crate::toy::{SEVEN_RADII, Toy, plan, usual_stages};
use bytemuck::{Pod, bytes_of};
use itstrack_core::data::{Errors, Vertex};
use itstrack_core::observer::{Observer, StageOutput, StageTables};
use itstrack_core::plan::{Plan, Preset, PresetOptions, Vertexing, passes_of};
use itstrack_hip_host::{Output, Pipeline, Queue, Result};
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const COLLISIONS: &[&[usize]] = &[&[30], &[400, 5, 65], &[], &[], &[1], &[31, 33], &[12], &[63]];

pub fn pipeline(queue: &Queue) -> Result<Pipeline> {
    Pipeline::with_module(queue.module().clone())
}

#[track_caller]
pub fn assert_same_bits<T: Pod + Debug>(case: &str, found: &[T], expected: &[T]) {
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(bytes_of(found) == bytes_of(expected), "{case}, {place}:\n{found:?}\n{expected:?}");
    }
    assert_eq!(found.len(), expected.len(), "{case}");
}

pub fn same_as_the_cpu(case: &str, pipeline: &mut Pipeline, plan: &Plan, toy: &Toy) -> Result<Output> {
    let expected = itstrack_cpu::Pipeline::new(1).unwrap().reconstruct(plan, toy.frame(), u64::MAX).unwrap();
    let found = pipeline.reconstruct(plan, toy.frame())?;
    assert_eq!(found.summary, expected.summary, "{case}");
    assert_same_bits(case, &found.vertices, &expected.vertices);
    assert_same_bits(case, &found.tracks, &expected.tracks);
    assert_same_bits(case, &found.trails, &expected.trails);
    assert_same_bits(case, &found.v0s, &expected.v0s);
    Ok(found)
}

pub fn every_mode_and_detector_gives_the_cpus_bits(queue: Queue) -> Result<()> {
    let mut pipeline = pipeline(&queue)?;
    let twelve: Vec<_> = (1..=12).map(|layer| 3.0 * layer as f32).collect();
    for radii in [SEVEN_RADII, &[3.0, 6.0, 12.0, 20.0], &twelve] {
        for preset in [Preset::Async, Preset::Sync, Preset::SyncMisaligned, Preset::Cosmics] {
            let (plan, case) = (plan(preset, radii), format!("{preset:?} on {} layers", radii.len()));
            let found = same_as_the_cpu(&case, &mut pipeline, &plan, &Toy::new(&plan, COLLISIONS))?;
            assert!(found.tracks.len() > 100, "{case} finds too little to compare");
        }
    }
    let plan = plan(Preset::Sync, SEVEN_RADII);
    let found = same_as_the_cpu("pile-up", &mut pipeline, &plan, &Toy::new(&plan, &[&[20; 120]]))?;
    assert!(found.summary.seed_vertices == 1 && found.vertices.len() > 80);
    // Among so many collisions some lie close enough to make one peak, which is split unless the frame is crowded.
    let found = same_as_the_cpu("close pairs", &mut pipeline, &plan, &Toy::new(&plan, &[&[20; 22][..]; 24]))?;
    let is_close = |a: &Vertex, b: &Vertex| a.rof == b.rof && (a.z - b.z).abs() < 0.03;
    assert!(found.vertices.windows(2).any(|pair| is_close(&pair[0], &pair[1])));
    Ok(())
}

pub fn every_setting_off_its_default_gives_the_cpus_bits(queue: Queue) -> Result<()> {
    type Change = fn(&mut Plan);
    let changes: [(&str, Change); 17] = [
        ("given vertices", |plan| plan.vertexing = Vertexing::Given),
        ("a given beam", |plan| plan.beam = Some([0.08, -0.05])),
        ("a reversed field", |plan| plan.setup.bz = -0.2),
        ("no field", |plan| plan.setup.bz = 0.0),
        ("neighbouring readout frames", |plan| plan.setup.delta_rof = 1),
        ("intervals of time", |plan| plan.setup.has_intervals = 1),
        ("intervals and repeats", |plan| (plan.setup.has_intervals, plan.setup.delta_rof) = (1, 1)),
        ("dead areas", |plan| plan.setup.dead_layers = 0b111_1111),
        ("shared clusters", |plan| plan.setup.shared_clusters = 6),
        ("no follower", |plan| plan.setup.follower = 0),
        ("few clusters skipped", |plan| (plan.setup.min_rof_clusters, plan.setup.delta_rof) = (150, 1)),
        ("many clusters skipped", |plan| plan.setup.max_rof_clusters = 1000),
        ("small vertices vetoed", |plan| {
            (plan.setup.min_vertex_contributors, plan.setup.delta_rof) = (20, 2)
        }),
        ("large vertices vetoed", |plan| plan.setup.max_vertex_contributors = 40),
        ("a diamond", |plan| {
            plan.vertexing =
                Vertexing::Diamond { position: Some([0.08, -0.05, 0.0]), width: [0.01, 0.01, 6.0] }
        }),
        ("vertices refreshed before every pass", |plan| {
            plan.passes.iter_mut().for_each(|pass| pass.refresh_vertices = true)
        }),
        ("short primaries", |plan| {
            plan.passes = passes_of(
                Preset::Async,
                &plan.layers,
                PresetOptions { short_primaries: true, ..Default::default() },
            )
        }),
    ];
    let (mut pipeline, usual) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    let mut toy = Toy::new(&usual, COLLISIONS);
    let unchanged = same_as_the_cpu("the defaults", &mut pipeline, &usual, &toy)?;
    for (case, change) in changes {
        let mut plan = usual.clone();
        change(&mut plan);
        let found = same_as_the_cpu(case, &mut pipeline, &plan, &Toy::new(&plan, COLLISIONS))?;
        assert_ne!(found.summary, unchanged.summary, "{case} changes nothing");
    }
    toy.alpha.clear();
    let found = same_as_the_cpu("no alpha", &mut pipeline, &usual, &toy)?;
    assert!(*found.tracks != *unchanged.tracks);
    let rows = 0..toy.frame().layer.len();
    toy.errors = rows
        .map(|row| Errors { rphi: 5e-4 * (1 + row % 3) as f32, z: 5e-4 * (1 + row % 5) as f32 })
        .collect();
    assert!(*same_as_the_cpu("own errors", &mut pipeline, &usual, &toy)?.tracks != *found.tracks);
    Ok(())
}

pub fn dense_readout_frames_are_parted_as_on_the_cpu(queue: Queue) -> Result<()> {
    let (mut pipeline, mut plan) = (pipeline(&queue)?, plan(Preset::Sync, SEVEN_RADII));
    plan.setup.delta_rof = 1;
    let found =
        same_as_the_cpu("spill", &mut pipeline, &plan, &Toy::new(&plan, &[&[20], &[1800], &[30], &[1500]]))?;
    assert!(found.summary.repeats > 1000);
    // The first large collision has late hits, and the second has no readout frame after it.
    let spanning =
        |rof| found.tracks.iter().filter(|track| track.rof == rof && track.spans_rofs != 0).count();
    assert!(spanning(1) > 50 && spanning(3) == 0, "{} and {}", spanning(1), spanning(3));
    Ok(())
}

pub fn lists_that_start_at_one_element_grow_and_are_kept(queue: Queue) -> Result<()> {
    let (mut pipeline, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    let toy = Toy::new(&plan, COLLISIONS);
    pipeline.start_with_least_room();
    assert!(same_as_the_cpu("growing", &mut pipeline, &plan, &toy)?.redone >= 7);
    assert_eq!(same_as_the_cpu("grown", &mut pipeline, &plan, &toy)?.redone, 0);
    Ok(())
}

#[derive(Debug, Default)]
struct CellCounter(AtomicU64);

impl Observer for CellCounter {
    fn see(&self, _: StageTables, items: StageOutput) {
        if let StageOutput::Cells(cells) = items {
            self.0.fetch_add(cells.len() as u64, Relaxed);
        }
    }

    fn forget(&self) {
        self.0.store(0, Relaxed);
    }
}

pub fn an_observer_sees_a_frame_once_however_often_it_is_redone(queue: Queue) -> Result<()> {
    let (mut pipeline, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    let (toy, counter) = (Toy::new(&plan, COLLISIONS), CellCounter::default());
    pipeline.start_with_least_room();
    let found = pipeline.reconstruct_observed(&plan, toy.frame(), Some(&counter))?;
    let cells: u64 = found.summary.passes.iter().map(|pass| pass.cells + pass.neighbours).sum();
    assert!(found.redone > 0 && cells > 0);
    assert_eq!(counter.0.into_inner(), cells);
    Ok(())
}

pub fn the_finishing_loop_selects_what_the_rounds_would(queue: Queue) -> Result<()> {
    let (mut pipeline, mut plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    pipeline.limit_selection_rounds(1);
    // Sharing lets a candidate that lost one round win a later one.
    for shared_clusters in [0, 6] {
        plan.setup.shared_clusters = shared_clusters;
        same_as_the_cpu("one round", &mut pipeline, &plan, &Toy::new(&plan, &[&[1500], &[40]]))?;
    }
    Ok(())
}

pub fn frames_of_any_size_may_follow_one_another(queue: Queue) -> Result<()> {
    let (mut pipeline, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    let many_small: Vec<&[usize]> = vec![&[3]; 300];
    let frames: [&[&[usize]]; 7] = [&[], &[&[]], COLLISIONS, &[&[1]], &many_small, &[], &[&[1500, 2]]];
    let mut outputs = Vec::new();
    for (number, collisions) in frames.into_iter().enumerate() {
        let found =
            same_as_the_cpu(&format!("frame {number}"), &mut pipeline, &plan, &Toy::new(&plan, collisions))?;
        outputs.push((found.tracks.to_vec(), found));
    }
    for (copy, output) in &outputs {
        assert_same_bits("a result that was held", &output.tracks, copy);
    }
    Ok(())
}

pub fn counts_around_a_wavefront_give_the_cpus_bits(queue: Queue) -> Result<()> {
    let (mut pipeline, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    for count in [0, 1, 31, 32, 33, 63, 64, 65] {
        let (particles, rofs) = (Toy::new(&plan, &[&[count]]), Toy::new(&plan, &vec![&[4][..]; count]));
        let vertices = Toy::new(&plan, &[&vec![6; count]]);
        let clusters = Toy::new(&plan, &[&[12]]).first_clusters(count);
        let toys = [("particles", particles), ("rofs", rofs), ("vertices", vertices), ("clusters", clusters)];
        for (what, toy) in toys {
            same_as_the_cpu(&format!("{count} {what}"), &mut pipeline, &plan, &toy)?;
        }
    }
    Ok(())
}

pub fn cloned_streams_run_side_by_side_and_time_their_stages(queue: Queue) -> Result<()> {
    let (mut first, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    let toy = Toy::new(&plan, COLLISIONS);
    let run = |mut pipeline: Pipeline| {
        let costs = same_as_the_cpu("a twin", &mut pipeline, &plan, &toy).unwrap().costs;
        for stage in usual_stages() {
            assert!(costs[stage as usize].milliseconds > 0.0, "{stage:?}");
        }
    };
    same_as_the_cpu("alone", &mut first, &plan, &toy)?;
    let clones = first.clone_streams()?;
    assert_eq!(clones.len(), 7, "small frames go eight at a time");
    std::thread::scope(|scope| {
        for clone in clones {
            scope.spawn(|| run(clone));
        }
        run(first);
    });
    Ok(())
}

pub fn frames_that_take_turns_keep_their_bits_while_their_common_memory_grows(queue: Queue) -> Result<()> {
    let (mut first, plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    // With no frame to go by, it expects large ones.
    let second = first.clone_streams()?.pop().unwrap();
    std::thread::scope(|scope| {
        for (mut pipeline, sizes) in [(first, [30, 200, 200, 40]), (second, [90, 90, 20, 300])] {
            let plan = &plan;
            scope.spawn(move || {
                for particles in sizes {
                    same_as_the_cpu("in turn", &mut pipeline, plan, &Toy::new(plan, &[&[particles], &[9]]))
                        .unwrap();
                }
            });
        }
    });
    Ok(())
}

pub fn a_stream_of_small_frames_is_outgrown_by_a_large_one(queue: Queue) -> Result<()> {
    let (mut first, mut plan) = (pipeline(&queue)?, plan(Preset::Sync, SEVEN_RADII));
    // The large readout frame is skipped, as only its size matters here.
    plan.setup.max_rof_clusters = 10_000;
    let (small, large) = (Toy::new(&plan, COLLISIONS), Toy::new(&plan, &[&[30], &[170_000]]));
    assert!(large.frame().layer.len() > 1 << 20);
    first.reconstruct(&plan, small.frame())?;
    let mut second = first.clone_streams()?.pop().unwrap();
    first.replay_frames(false);
    second.replay_frames(false);
    second.reconstruct(&plan, small.frame())?;
    assert!(!first.is_outgrown());
    second.reconstruct(&plan, large.frame())?;
    assert!(first.is_outgrown());
    assert_eq!(first.clone_streams()?.len(), 3, "large frames go four at a time");
    assert!(!first.is_outgrown());
    Ok(())
}

pub fn one_graph_serves_frames_of_about_one_size(queue: Queue) -> Result<()> {
    let (mut pipeline, mut plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
    plan.beam = Some([0.08, -0.05]);
    pipeline.replay_frames(true);
    let mut run = |plan: &Plan, collisions: &[&[usize]]| {
        let found = same_as_the_cpu("a replay", &mut pipeline, plan, &Toy::new(plan, collisions));
        found.map(|found| found.replayed)
    };
    let has_graphs = queue.device().has_graphs();
    assert!(!run(&plan, &[&[300], &[40, 9]])?);
    run(&plan, &[&[300], &[40, 9]])?;
    assert_eq!(run(&plan, &[&[300], &[40, 9]])?, has_graphs);
    assert_eq!(run(&plan, &[&[20], &[150, 70]])?, has_graphs);
    plan.beam = plan.beam.map(|[x, y]| [x + 0.002, y]);
    assert_eq!(run(&plan, &[&[200], &[40], &[9]])?, has_graphs, "another beam, and a readout frame more");
    assert_eq!(run(&plan, &[&[250]])?, has_graphs);
    assert!(!run(&plan, &[&[200], &[40], &[9], &[30]])?);
    plan.beam = None;
    assert!(!run(&plan, &[&[200], &[40], &[9], &[30]])?);
    assert_eq!(run(&plan, &[&[200], &[40], &[30]])?, has_graphs, "the beam's share of each is another");
    plan.setup.bz = -0.2;
    assert!(!run(&plan, &[&[300], &[40], &[9]])?);
    Ok(())
}

#[test]
fn every_set_of_vector_instructions_and_thread_count_gives_the_same_bits() {
    let plan = plan(Preset::Async, SEVEN_RADII);
    let toy = Toy::new(&plan, &[&[1500, 40], &[30], &[], &[900], &[65, 5]]);
    let run = |threads, vectors| {
        itstrack_cpu::Pipeline::new(threads)
            .unwrap()
            .with_vectors(vectors)
            .reconstruct(&plan, toy.frame(), u64::MAX)
            .unwrap()
    };
    let sets = itstrack_cpu::Vectors::available();
    let expected = run(1, sets[0]);
    assert!(expected.tracks.len() > 1000);
    for (threads, vectors) in (2..).zip(sets) {
        let found = run(threads, vectors);
        assert_eq!(found.summary, expected.summary, "{}", vectors.name());
        assert_same_bits(vectors.name(), &found.vertices, &expected.vertices);
        assert_same_bits(vectors.name(), &found.tracks, &expected.tracks);
    }
}
