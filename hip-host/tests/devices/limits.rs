//! The memory limit and the work limit, against the CPU.

use crate::pipeline::{pipeline, same_as_the_cpu};
use crate::toy::{SEVEN_RADII, Toy, plan};
use itstrack_core::config::POINTS_TO_NOTHING;
use itstrack_core::data::{Errors, Frame, Truncation};
use itstrack_core::plan::{Plan, Preset, Vertexing};
use itstrack_hip_host::{Device, Error, Faults, Output, Pipeline, Queue, Result};

/// Two large collisions share the second readout frame. The gaps in the numbers part the others in threes.
const COLLISIONS: &[&[usize]] = &[&[30], &[500, 400], &[], &[200], &[1], &[31, 33], &[300], &[63]];

fn bytes(output: &Output) -> u64 {
    output.costs.iter().map(|cost| cost.bytes).sum()
}

/// What the pipeline asks for when it is given nothing.
fn advice(pipeline: &mut Pipeline, plan: &Plan, toy: &Toy) -> u64 {
    match pipeline.reconstruct(&Plan { max_memory: Some(0), ..plan.clone() }, toy.frame()) {
        Err(Error::TooLittleMemory { needed }) => needed,
        other => panic!("no memory gives {other:?}"),
    }
}

/// Lowers the limit from that advice until it is refused, and gives the last one. `held` must stay within each.
fn squeeze(
    case: &str,
    pipeline: &mut Pipeline,
    plan: &Plan,
    toy: &Toy,
    held: impl Fn(&Output) -> u64,
) -> Result<u64> {
    let (mut limit, mut least) = (advice(pipeline, plan, toy), None);
    loop {
        match same_as_the_cpu(case, pipeline, &Plan { max_memory: Some(limit), ..plan.clone() }, toy) {
            Err(Error::TooLittleMemory { .. }) => return Ok(least.expect("the advice is enough")),
            output => assert!(held(&output?) <= limit, "{case}: over {limit} bytes"),
        }
        (least, limit) = (Some(limit), limit / 8 * 7);
    }
}

pub fn a_frame_that_is_split_gives_the_cpus_bits(queue: Queue) -> Result<()> {
    type Change = fn(&mut Plan);
    let changes: [(&str, Change); 5] = [
        ("the defaults", |_| ()),
        ("given vertices and beam", |plan| {
            (plan.vertexing, plan.beam) = (Vertexing::Given, Some([0.08, -0.05]))
        }),
        ("runs of neighbours", |plan| plan.setup.delta_rof = 1),
        ("one run of neighbours", |plan| plan.setup.delta_rof = 2),
        ("skipped and shared", |plan| (plan.setup.min_rof_clusters, plan.setup.shared_clusters) = (250, 1)),
    ];
    for (case, change) in changes {
        let (mut pipeline, mut plan) = (pipeline(&queue)?, plan(Preset::Async, SEVEN_RADII));
        change(&mut plan);
        let mut toy = Toy::new(&plan, COLLISIONS);
        let rows = 0..toy.frame().layer.len();
        toy.errors = rows.map(|row| Errors { rphi: 5e-4 * (1 + row % 3) as f32, z: 5e-4 }).collect();
        let whole = bytes(&same_as_the_cpu(case, &mut pipeline, &plan, &toy)?);
        let least = squeeze(case, &mut pipeline, &plan, &toy, bytes)?;
        assert!(least < whole, "{case} takes {least} bytes when split, and {whole} whole");
    }
    Ok(())
}

pub fn a_search_far_larger_than_its_readout_frame_is_done_in_slices(queue: Queue) -> Result<()> {
    let (mut pipeline, mut plan) = (pipeline(&queue)?, plan(Preset::Sync, SEVEN_RADII));
    for seeding in plan.passes.iter_mut().flat_map(|pass| &mut pass.seedings) {
        (seeding.pointing, seeding.min_road_score, seeding.min_pt, seeding.window) =
            (POINTS_TO_NOTHING, -20.0, 0.05, 10.0);
        seeding.impact_xy = 7.0;
    }
    let toy = Toy::new(&plan, &[&[700, 700]]);
    let whole = bytes(&same_as_the_cpu("whole", &mut pipeline, &plan, &toy)?);
    let least = squeeze("in slices", &mut pipeline, &plan, &toy, bytes)?;
    assert!(least < whole / 2, "{least} bytes in slices, and {whole} whole");
    Ok(())
}

pub fn lists_of_one_element_grow_within_the_limit_as_the_driver_sees_it(queue: Queue) -> Result<()> {
    let (faults, info) = (Faults::default(), queue.device().info());
    let mut pipeline = Pipeline::new(&Device::open_faulty(info.api, info.index, &faults)?)?;
    let plan = plan(Preset::Async, SEVEN_RADII);
    pipeline.start_with_least_room();
    faults.take_most_bytes();
    squeeze("growing", &mut pipeline, &plan, &Toy::new(&plan, COLLISIONS), |output| {
        let most = faults.take_most_bytes() as u64;
        assert!(output.redone > 7 && most >= bytes(output));
        most
    })?;
    Ok(())
}

/// The cuts that a back end ends up with, given a way to run it.
fn settled(mut truncations_of: impl FnMut(&[Truncation]) -> Vec<Truncation>) -> Vec<Truncation> {
    let mut truncations = Vec::new();
    loop {
        let more = truncations_of(&truncations);
        if more.is_empty() {
            return truncations;
        }
        truncations.extend(more);
        truncations.sort_unstable();
    }
}

pub fn the_work_limit_truncates_where_the_cpus_does_to_the_unit(queue: Queue) -> Result<()> {
    let (mut pipeline, cpu) = (pipeline(&queue)?, itstrack_cpu::Pipeline::new(2).unwrap());
    let mut steps = std::collections::BTreeSet::new();
    for (delta_rof, beam, is_split) in [(0, None, false), (1, Some([0.08, -0.05]), false), (0, None, true)] {
        let mut plan = Plan { beam, ..plan(Preset::Async, SEVEN_RADII) };
        plan.setup.delta_rof = delta_rof;
        let mut toy = Toy::new(&plan, COLLISIONS);
        let most = same_as_the_cpu("no cuts", &mut pipeline, &plan, &toy)?.summary.most_work;
        plan.max_memory = is_split.then(|| advice(&mut pipeline, &plan, &toy));
        for limit in [most, most - 1, most / 2, most / 8, most / 64] {
            plan.max_work = limit;
            let run_cpu = |truncations: &[Truncation]| {
                cpu.reconstruct(&plan, Frame { truncations, ..toy.frame() }, u64::MAX).unwrap().truncations
            };
            let expected = settled(run_cpu);
            let found = settled(|truncations| {
                pipeline.reconstruct(&plan, Frame { truncations, ..toy.frame() }).unwrap().truncations
            });
            assert_eq!(found, expected, "with {limit} of {most}");
            assert_eq!(found.is_empty(), limit == most, "with {limit} of {most}");
            steps.extend(found.iter().map(|truncation| truncation.step));
            toy.truncations = found;
            same_as_the_cpu("cut short", &mut pipeline, &plan, &toy)?;
        }
    }
    assert!(steps.len() >= 4, "only the steps {steps:?} met the limit");
    Ok(())
}
