//! One fixed job for each device-wide primitive, timed by the device's events.

use itstrack_core::data::NONE;
use itstrack_core::index::SortItem;
use itstrack_hip_host::primitives::{self, Bins, Segments, Selected};
use itstrack_hip_host::{Buffer, Device, Event, Module, Queue, Result};
use itstrack_hip_kernels::Count;
use std::{sync::Arc, time::Duration};

pub const ITEMS: u32 = 10_000_000;

#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "CUB is compared in two of them")]
pub enum Primitive {
    Fill,
    Scan,
    Reduce,
    Select,
    Histogram,
    Sort,
}

/// What the primitives are given.
pub struct Input {
    /// Numbers below `ITEMS`; one in eight is `NONE` instead.
    pub values: Vec<u32>,
    pub keys: Vec<u64>,
    /// Of segments with up to eight items, as the index has.
    pub starts: Vec<u32>,
}

impl Input {
    pub fn new() -> Input {
        let mut random = fastrand::Rng::with_seed(1);
        let values =
            (0..ITEMS).map(|_| if random.u8(..8) == 0 { NONE } else { random.u32(..ITEMS) }).collect();
        let keys = (0..ITEMS).map(|_| random.u64(..)).collect();
        let next_start = |&start: &u32| (start < ITEMS).then(|| ITEMS.min(start + random.u32(..=8)));
        Input { values, keys, starts: std::iter::successors(Some(0), next_start).collect() }
    }
}

/// An input on a device, with room for the outputs.
pub struct Workloads {
    queue: Queue,
    segments: u32,
    values: Buffer<u32>,
    unsorted: Buffer<SortItem>,
    starts: Buffer<u32>,
    output: Buffer<u32>,
    sorted: Buffer<SortItem>,
    total: Buffer<u64>,
    count: Buffer<u32>,
    scratch: Buffer<u64>,
}

impl Workloads {
    pub fn new(device: &Device, input: &Input) -> Result<Workloads> {
        let queue = Queue::new(Arc::new(Module::new(device)?))?;
        let (stream, items) = (queue.stream(), ITEMS as usize);
        let scratch =
            primitives::scan_scratch_len(queue.tuning(), ITEMS).max(primitives::sort_scratch_len(items));
        let item = |(&key, &value)| SortItem { key, tie: 0, value };
        Ok(Workloads {
            segments: input.starts.len() as u32 - 1,
            values: stream.buffer_from(&input.values)?,
            unsorted: stream.buffer_from(&Vec::from_iter(input.keys.iter().zip(&input.values).map(item)))?,
            starts: stream.buffer_from(&input.starts)?,
            output: Buffer::new(device, items + 1)?,
            sorted: Buffer::new(device, items)?,
            total: Buffer::new(device, 1)?,
            count: Buffer::new(device, 1)?,
            scratch: Buffer::new(device, scratch)?,
            queue,
        })
    }

    /// The device's time for `runs` runs.
    pub fn time(&self, primitive: Primitive, runs: u64) -> Result<Duration> {
        let (stream, device) = (self.queue.stream(), self.queue.device());
        let (start, end) = (Event::new(device)?, Event::new(device)?);
        stream.record(&start)?;
        (0..runs).try_for_each(|_| self.run(primitive))?;
        stream.record(&end)?;
        end.synchronise()?;
        Ok(Duration::from_secs_f64(end.milliseconds_since(&start)? / 1e3))
    }

    fn run(&self, primitive: Primitive) -> Result<()> {
        let Workloads { queue, values, unsorted, starts, output, sorted, total, count, scratch, .. } = self;
        let items = Count::Host(ITEMS);
        match primitive {
            Primitive::Fill => primitives::fill(queue, output, items, 7),
            Primitive::Scan => primitives::exclusive_scan(queue, scratch, values, items, output),
            Primitive::Reduce => primitives::reduce(queue, values, items, total),
            Primitive::Select => primitives::select(
                queue,
                scratch,
                values,
                items,
                Selected { values: output, counts: count, slot: 0 },
            ),
            Primitive::Histogram => primitives::histogram(
                queue,
                values,
                items,
                Bins { count: items, sizes: output, arrivals: None },
            ),
            Primitive::Sort => {
                let segments = Segments { count: Count::Host(self.segments), starts };
                primitives::segmented_sort(queue, scratch, segments, unsorted, sorted)
            }
        }
    }
}
