//! Each stage on each device, on simulated frames: `cargo bench --bench stages -- cuda-0/pbpb`.
//!
//! A stage is timed within whole reconstructions, by the device's events on a GPU.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use itstrack::{Backend, Detector, Settings, Simulation, System, Tracker};
use itstrack_core::data::Stage;
use std::cell::LazyCell;

fn stages(criterion: &mut Criterion) {
    for (name, system) in [("pp", System::Pp), ("pbpb", System::Pbpb)] {
        let simulated = LazyCell::new(|| {
            let mut simulation = Simulation::default();
            simulation.system = system;
            simulation.run(&Detector::default()).unwrap()
        });
        for device in Backend::Auto.devices().unwrap() {
            // A device that the filter leaves out is never opened.
            let mut ready = LazyCell::new(|| {
                let tracker = Tracker::on_device(Settings::default(), device.backend, device.number).unwrap();
                let frame = tracker.load(simulated.clusters()).unwrap();
                (tracker, frame)
            });
            let mut group = criterion.benchmark_group(format!("{}-{}/{name}", device.backend, device.number));
            group.sample_size(10).sampling_mode(SamplingMode::Flat);
            let applies = |stage: &Stage| *stage != Stage::Transfer || device.backend != Backend::Cpu;
            for stage in Stage::ALL.into_iter().filter(applies) {
                group.bench_function(stage.name(), |bencher| {
                    let (tracker, frame) = &mut *ready;
                    let mut settings = Settings::default();
                    settings.estimate_beam = stage == Stage::Beam;
                    tracker.set_settings(settings).unwrap();
                    let mut time = |_| {
                        let result = tracker.reconstruct(frame).unwrap();
                        result.stage_times().find(|(name, _)| *name == stage.name()).unwrap().1
                    };
                    bencher.iter_custom(|runs| (0..runs).map(&mut time).sum());
                });
            }
        }
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
