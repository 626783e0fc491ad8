//! Typed launches, and their timers.

use crate::{Device, Event, Module, Result, Stream, driver::Shape};
use itstrack_core::config::{Setup, is_simple};
use itstrack_hip_kernels::{Kernel, Tuning};
use std::{cell::RefCell, sync::Arc};

/// The threads that one multiprocessor of a current GPU can hold.
const RESIDENT_THREADS: u32 = 2048;

/// The threads of a small block: whole wavefronts on every GPU.
const SMALL_BLOCK: u32 = 64;

/// The most work that a launch may find. Its grid covers that, or fills the device if that takes less.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// Items that take a thread each.
    Threads(u32),
    /// Items that take a wavefront each.
    Waves(u32),
    /// Items that take a block each.
    Blocks(u32),
    /// The same in small blocks, where the device has such. The kernel must go by `block_size()`.
    SmallBlocks(u32),
}

/// A stream, with the kernels to launch on it.
pub struct Queue {
    stream: Stream,
    module: Arc<Module>,
    timers: Option<RefCell<KernelTimers>>,
    is_trusted: bool,
}

/// Events before and after each launch. They are kept for the next round.
#[derive(Default)]
struct KernelTimers {
    events: Vec<[Event; 2]>,
    launched: Vec<&'static str>,
}

impl Queue {
    /// A new stream on the device of `module`.
    pub fn new(module: Arc<Module>) -> Result<Queue> {
        Ok(Queue { stream: Stream::new(module.device())?, module, timers: None, is_trusted: true })
    }

    /// For after a failure: [`Queue::renew`] is to replace its stream, whose work must not race the next one's.
    pub(crate) fn distrust(&mut self) {
        self.stream.settle();
        self.is_trusted = false;
    }

    pub(crate) fn renew(&mut self) -> Result<()> {
        if !self.is_trusted {
            (self.stream, self.is_trusted) = (Stream::new(self.device())?, true);
            self.time_kernels(self.timers.is_some());
        }
        Ok(())
    }

    /// Its stream, for copies, events and graphs.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Its kernels.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// What its kernels were compiled with.
    pub fn tuning(&self) -> Tuning {
        self.module.tuning()
    }

    /// Queues a kernel.
    pub fn launch<K: Kernel>(&self, grid: Grid, kernel: K) -> Result<()> {
        self.launch_named(K::NAME, grid, kernel)
    }

    /// The same for a kernel whose view has this `setup`, which a quicker copy of it may serve.
    pub fn launch_for<K: Kernel>(&self, setup: Setup, grid: Grid, kernel: K) -> Result<()> {
        let name = if is_simple(setup) { self.module.for_simple_frames(K::NAME) } else { K::NAME };
        self.launch_named(name, grid, kernel)
    }

    fn launch_named<K: Kernel>(&self, name: &str, grid: Grid, kernel: K) -> Result<()> {
        let launch =
            || self.module.launch_as(&self.stream, name, self.shape(K::NAME, grid), &kernel.arguments());
        let Some(timers) = &self.timers else { return launch() };
        let KernelTimers { events, launched } = &mut *timers.borrow_mut();
        if events.len() == launched.len() {
            events.push([Event::new(self.device())?, Event::new(self.device())?]);
        }
        let [start, end] = &events[launched.len()];
        self.stream.record(start)?;
        launch()?;
        self.stream.record(end)?;
        launched.push(K::NAME);
        Ok(())
    }

    fn shape(&self, kernel: &str, grid: Grid) -> Shape {
        let Tuning { block, wave, .. } = self.tuning().for_kernel(kernel);
        let (wanted, threads) = match grid {
            Grid::Threads(items) => (items.div_ceil(block), block),
            Grid::Waves(items) => (items.div_ceil(block / wave), block),
            // OpenCL, which has no wavefronts, compiles a kernel for one size of block.
            Grid::SmallBlocks(items) if wave > 1 => (items, SMALL_BLOCK.min(block)),
            Grid::Blocks(items) | Grid::SmallBlocks(items) => (items, block),
        };
        let most = self.device().info().multiprocessors * (RESIDENT_THREADS / threads);
        Shape { blocks: wanted.min(most).max(1), threads }
    }

    /// Turns the timing of each launch on or off. While it is off it costs nothing.
    pub fn time_kernels(&mut self, on: bool) {
        self.timers = on.then(RefCell::default);
    }

    /// The name and the milliseconds of each launch since the last call. The stream must have finished them.
    pub fn take_kernel_times(&self) -> Result<Vec<(&'static str, f64)>> {
        let Some(timers) = &self.timers else { return Ok(Vec::new()) };
        let KernelTimers { events, launched } = &mut *timers.borrow_mut();
        let timed = launched.drain(..).zip(events);
        timed.map(|(name, [start, end])| Ok((name, end.milliseconds_since(start)?))).collect()
    }
}
