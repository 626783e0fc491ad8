//! Each device-wide primitive on each device: `cargo bench -p itstrack-hip-host`.

mod workloads;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use itstrack_hip_host::{Api, Device, devices};
use std::cell::LazyCell;
use workloads::{ITEMS, Input, Primitive::*, Workloads};

fn primitives(criterion: &mut Criterion) {
    let input = LazyCell::new(Input::new);
    let found = Api::ALL.into_iter().flat_map(devices).flatten();
    for info in found.filter(|info| info.unusable.is_none()) {
        // A device that the filter leaves out is never opened.
        let workloads = LazyCell::new(|| {
            Device::open(info.api, info.index).and_then(|device| Workloads::new(&device, &input)).unwrap()
        });
        let mut group = criterion.benchmark_group(format!("{}-{}", info.api, info.index).to_lowercase());
        group.throughput(Throughput::Elements(ITEMS.into())).sample_size(20);
        for primitive in [Fill, Scan, Reduce, Select, Histogram, Sort] {
            group.bench_function(format!("{primitive:?}").to_lowercase(), |bencher| {
                let workloads = &*workloads;
                bencher.iter_custom(|runs| workloads.time(primitive, runs).unwrap());
            });
        }
    }
}

criterion_group!(benches, primitives);
criterion_main!(benches);
