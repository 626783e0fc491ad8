//! Each call of the driver fails in turn.

use crate::pipeline::assert_same_bits;
use crate::toy::{SEVEN_RADII, Toy, plan, usual_stages};
use itstrack_core::plan::{Plan, Preset};
use itstrack_hip_host::{Api, Device, Error, Faults, Module, Output, Pipeline, Result};
use itstrack_hip_kernels::prelude;
use std::{collections::BTreeSet, ops::Range, sync::Arc};

/// The calls that fail, if the first is at this place.
type Outage = fn(usize) -> Range<usize>;

const ONE_CALL: Outage = |place| place..place + 1;
/// The second is the first that cleans up.
const TWO_CALLS: Outage = |place| place..place + 2;
const FOR_GOOD: Outage = |place| place..usize::MAX;

/// The calls that failed, with their stages.
type Seen = BTreeSet<(&'static str, &'static str)>;

struct Rig {
    faults: Faults,
    module: Arc<Module>,
    plan: Plan,
    /// Frames of one size but with other tracks, so that what one leaves behind does not pass for the other's.
    frames: [(Toy, itstrack_hip_host::Output); 2],
}

impl Rig {
    fn new(api: Api) -> Rig {
        Rig::with_preset(api, Preset::Async)
    }

    fn with_preset(api: Api, preset: Preset) -> Rig {
        let faults = Faults::default();
        let module = Arc::new(Module::new(&Device::open_faulty(api, 0, &faults).unwrap()).unwrap());
        let plan = plan(preset, SEVEN_RADII);
        let frames = [[&[20][..], &[9]], [&[8], &[19]]].map(|collisions| Rig::solved(&plan, &collisions));
        Rig { faults, module, plan, frames }
    }

    fn solved(plan: &Plan, collisions: &[&[usize]]) -> (Toy, itstrack_hip_host::Output) {
        let toy = Toy::new(plan, collisions);
        let expected =
            itstrack_cpu::Pipeline::new(1).unwrap().reconstruct(plan, toy.frame(), u64::MAX).unwrap();
        assert!(expected.tracks.len() > 10);
        (toy, expected)
    }

    fn pipeline(&self) -> Pipeline {
        Pipeline::with_module(self.module.clone()).unwrap()
    }

    /// Whatever result there is must be the CPU's.
    fn run(&self, pipeline: &mut Pipeline, frame: usize) -> Result<Output> {
        let (toy, expected) = &self.frames[frame];
        let found = pipeline.reconstruct(&self.plan, toy.frame())?;
        assert_eq!(found.summary, expected.summary);
        assert_same_bits("vertices", &found.vertices, &expected.vertices);
        assert_same_bits("tracks", &found.tracks, &expected.tracks);
        Ok(found)
    }

    /// Fails each call of the frame that follows `prepare`, each time on a new pipeline.
    fn fail_each_call_of_a_frame(&self, outage: Outage, prepare: impl Fn(&mut Pipeline)) -> Seen {
        let ready = || {
            let mut pipeline = self.pipeline();
            prepare(&mut pipeline);
            pipeline
        };
        let afterwards = |mut pipeline| drop(self.run(&mut pipeline, 1).unwrap());
        fail_each_call(&self.faults, outage, ready, |pipeline| self.run(pipeline, 0), afterwards)
    }
}

/// Fails each call of `work` in turn, between `before` and `afterwards`.
fn fail_each_call<S, T>(
    faults: &Faults,
    outage: Outage,
    before: impl Fn() -> S,
    work: impl Fn(&mut S) -> Result<T>,
    afterwards: impl Fn(S),
) -> Seen {
    let trial = |failing: Range<usize>| {
        let (alive, mut state) = (faults.alive(), before());
        faults.fail(failing.clone());
        let (outcome, calls) = (work(&mut state), faults.calls());
        assert!(faults.is_idle(), "after calls {failing:?} failed");
        faults.fail(0..0);
        afterwards(state);
        let error = outcome.err();
        assert_eq!((faults.alive(), faults.misuses()), (alive, vec![]), "after calls {failing:?} failed");
        (error, calls)
    };
    let (error, calls) = trial(0..0);
    assert_eq!(error, None);
    // A recording that fails costs only speed: the kernels are then launched one by one.
    let first = calls.iter().position(|&call| call == "begin_capture").unwrap_or(calls.len());
    let recording = first..=calls.iter().rposition(|&call| call == "end_capture").unwrap_or(0);
    let mut seen = Seen::new();
    for (place, call) in calls.into_iter().enumerate() {
        match trial(outage(place)).0 {
            Some(ref error @ Error::Fault { stage, is_lost, .. }) => {
                assert_eq!(is_lost, outage(place).end == usize::MAX, "{place}: {error}");
                if !recording.contains(&place) && (call != "release" || outage(place).len() == 1) {
                    assert_eq!(error.call(), Some(call), "{place}: {error}");
                    assert!(error.to_string().starts_with(&format!("in stage {stage}, {call} failed")));
                    seen.insert((call, stage));
                }
            }
            None if recording.contains(&place) => drop(seen.insert((call, "no error"))),
            other => panic!("call {place}, {call}, failed and gave {other:?}"),
        }
    }
    seen
}

#[track_caller]
fn assert_has(seen: &Seen, expected: impl IntoIterator<Item = (&'static str, &'static str)>) {
    expected.into_iter().for_each(|fault| assert!(seen.contains(&fault), "no {fault:?} in {seen:?}"));
}

fn a_first_frame(api: Api, outage: Outage) {
    let seen = Rig::new(api).fail_each_call_of_a_frame(outage, |_| ());
    assert_has(&seen, usual_stages().skip(1).map(|stage| ("launch", stage.name())));
    assert_has(&seen, [("allocate", "allocation"), ("allocate_pinned", "allocation")]);
    assert_has(&seen, [("upload", "transfer"), ("download", "transfer"), ("synchronise_stream", "wait")]);
    assert_has(&seen, [("milliseconds_between", "timing")]);
}

/// The frame that is recorded, and one that only replays.
fn frames_in_flight(api: Api, outage: Outage) {
    let rig = Rig::new(api);
    let after = |frames: usize| {
        rig.fail_each_call_of_a_frame(outage, |pipeline| {
            // Frames of unknown size take turns with those on the cloned streams.
            pipeline.clone_streams().unwrap();
            pipeline.replay_frames(true);
            let replayed = (0..frames).map(|_| rig.run(pipeline, 0).unwrap().replayed);
            assert_eq!(replayed.filter(|&replayed| replayed).count(), frames - 1);
        })
    };
    let recorded = after(1);
    assert_has(&recorded, [("wait_for", "replay"), ("replay", "replay"), ("record", "replay")]);
    if outage(0).len() == 1 {
        assert_has(&recorded, ["begin_capture", "launch", "end_capture"].map(|call| (call, "no error")));
    }
    assert_has(&after(2), [("upload", "transfer"), ("replay", "replay"), ("synchronise_stream", "wait")]);
}

/// Buffers grow within the frame, which is redone.
fn a_frame_that_outgrows_its_buffers(api: Api, outage: Outage) {
    let mut rig = Rig::with_preset(api, Preset::Sync);
    // No guess allows for so many vertices.
    rig.frames[0] = Rig::solved(&rig.plan, &[&[4; 30][..]; 8]);
    assert!(rig.run(&mut rig.pipeline(), 0).unwrap().redone > 0);
    let seen = rig.fail_each_call_of_a_frame(outage, |_| ());
    assert_has(&seen, [("allocate", "allocation")]);
}

/// Its parts are run one after another, for the beam and then for the tracks.
fn a_frame_that_is_split(api: Api, outage: Outage) {
    let mut rig = Rig::with_preset(api, Preset::Sync);
    rig.frames[0] = Rig::solved(&rig.plan, &[&[60], &[60]]);
    let bytes = |output: Output| output.costs.iter().map(|cost| cost.bytes).sum::<u64>();
    rig.plan.max_memory = Some(bytes(rig.run(&mut rig.pipeline(), 0).unwrap()) * 7 / 8);
    rig.faults.fail(0..0);
    rig.run(&mut rig.pipeline(), 0).unwrap();
    assert!(rig.faults.calls().iter().filter(|&&call| call == "synchronise_stream").count() >= 4);
    assert_has(&rig.fail_each_call_of_a_frame(outage, |_| ()), [("download", "transfer")]);
}

fn opening_and_twins(api: Api, outage: Outage) {
    let rig = Rig::new(api);
    let (device, tuning) = (rig.module.device(), rig.module.tuning());
    let source = prelude(tuning) + "ENTRY one() {} ENTRY two() {}";
    let code = device.compile(&source).unwrap().code;
    let load =
        |_: &mut ()| device.in_stage("kernels", || Module::load(device, tuning, &code, ["one", "two"]));
    let seen = fail_each_call(&rig.faults, outage, || (), load, drop);
    assert_has(&seen, [("load_module", "kernels"), ("function", "kernels")]);

    let open = |_: &mut ()| device.in_stage("opening", || Pipeline::checked(rig.module.clone()));
    let seen = fail_each_call(&rig.faults, outage, || (), open, drop);
    assert_has(&seen, ["create_stream", "allocate_pinned", "upload", "launch"].map(|call| (call, "opening")));

    let ready = || {
        let mut pipeline = rig.pipeline();
        rig.run(&mut pipeline, 0).unwrap();
        pipeline
    };
    let clones = |pipeline: &mut Pipeline| device.in_stage("allocation", || pipeline.clone_streams());
    let afterwards = |mut pipeline| drop(rig.run(&mut pipeline, 1).unwrap());
    assert_has(
        &fail_each_call(&rig.faults, outage, ready, clones, afterwards),
        [("create_stream", "allocation")],
    );
}

macro_rules! each_call_fails {
    ($name:ident, $needs:literal, $api:expr, [$($test:ident = $case:ident($($outage:ident),*),)*]) => {
        mod $name {
            use super::*;
            $(
                #[test]
                #[ignore = $needs]
                fn $test() {
                    $($case($api, $outage);)*
                }
            )*
        }
    };
    ($name:ident, $needs:literal, $api:expr) => {
        each_call_fails!($name, $needs, $api, [
            any_call_of_a_frame_may_fail = a_first_frame(ONE_CALL, TWO_CALLS, FOR_GOOD),
            any_call_of_a_replayed_frame_may_fail = frames_in_flight(ONE_CALL, TWO_CALLS, FOR_GOOD),
            any_call_of_a_redone_frame_may_fail = a_frame_that_outgrows_its_buffers(ONE_CALL),
            any_call_of_a_split_frame_may_fail = a_frame_that_is_split(ONE_CALL),
            any_call_at_opening_may_fail = opening_and_twins(ONE_CALL, TWO_CALLS, FOR_GOOD),
        ]);
    };
}

each_call_fails!(opencl, "needs PoCL", Api::OpenCl);
each_call_fails!(cuda_on_gpu, "needs an NVIDIA GPU", Api::Cuda);
each_call_fails!(hip_on_gpu, "needs an AMD GPU", Api::Hip);
