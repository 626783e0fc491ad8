//! A driver around another, for tests: it fails the calls that it is told to, and keeps account of what is alive.

use super::{Compiled, Driver, Handle, Object, Pinned, Shape, Toolchain};
use crate::{Error, Result};
use itstrack_hip_kernels::Argument;
use std::{
    collections::{HashMap, HashSet},
    ffi::CStr,
    mem::take,
    ops::Range,
    ptr::null,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

/// Steers the driver of [`Device::open_faulty`](crate::Device::open_faulty). Clones steer the same one.
#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<Books>>);

#[derive(Default)]
struct Books {
    calls: Vec<&'static str>,
    /// Places in `calls`.
    failing: Range<usize>,
    /// By kind, handle and, for pinned memory, addresses.
    alive: Vec<(Option<Object>, Handle, Range<usize>)>,
    /// The stream of all work that nobody has waited for, and for a copy the host's address.
    in_flight: HashSet<(Handle, usize)>,
    recording: HashSet<Handle>,
    misuses: Vec<String>,
    /// The bytes of each allocation on the device.
    sizes: HashMap<Handle, usize>,
    most_bytes: usize,
}

impl Faults {
    /// Counts the calls from 0 again, and fails those at these places. A range up to `usize::MAX` is a lost
    /// device, which drops its work and answers nothing.
    pub fn fail(&self, places: Range<usize>) {
        let mut books = self.books();
        (books.calls, books.failing) = (Vec::new(), places);
    }

    /// The calls since [`Faults::fail`].
    pub fn calls(&self) -> Vec<&'static str> {
        self.books().calls.clone()
    }

    /// The number of objects and pinned blocks that have been made and not released.
    pub fn alive(&self) -> usize {
        self.books().alive.len()
    }

    /// Whether no kernel may still run, and no copy still read or write the host's memory.
    pub fn is_idle(&self) -> bool {
        self.books().in_flight.is_empty()
    }

    /// The most bytes that were allocated on the device at once, since this was last asked.
    pub fn take_most_bytes(&self) -> usize {
        take(&mut self.books().most_bytes)
    }

    /// What was released twice, or while work used it.
    pub fn misuses(&self) -> Vec<String> {
        self.books().misuses.clone()
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Faulty {
    inner: Box<dyn Driver>,
    faults: Faults,
    /// Where the inner driver has no graphs they are imitated, so that replaying is tested without a GPU.
    imitation: Mutex<Imitation>,
}

#[derive(Default)]
struct Imitation {
    /// By the stream that is recording.
    captures: HashMap<Handle, Vec<Launch>>,
    graphs: HashMap<Handle, Vec<Launch>>,
    last_graph: Handle,
}

struct Launch {
    function: Handle,
    shape: Shape,
    arguments: Vec<Kept>,
}

enum Kept {
    Array(Handle),
    Value(Vec<u8>),
}

impl Kept {
    fn of(argument: &Argument) -> Kept {
        match *argument {
            Argument::Array(handle) => Kept::Array(handle),
            Argument::Value(bytes) => Kept::Value(bytes.to_vec()),
        }
    }

    fn argument(&self) -> Argument<'_> {
        match self {
            Kept::Array(handle) => Argument::Array(*handle),
            Kept::Value(bytes) => Argument::Value(bytes),
        }
    }
}

impl Faulty {
    pub fn new(inner: Box<dyn Driver>, faults: &Faults) -> Faulty {
        Faulty { inner, faults: faults.clone(), imitation: Mutex::default() }
    }

    /// Counts a call, and decides whether it fails.
    fn admit(&self, call: &'static str) -> Result<()> {
        let mut books = self.faults.books();
        let fails = books.failing.contains(&books.calls.len());
        books.calls.push(call);
        if !fails {
            return Ok(());
        }
        if books.failing.end == usize::MAX {
            for (stream, _) in take(&mut books.in_flight) {
                if !books.recording.contains(&stream) {
                    // SAFETY: a stream's work is struck off when it is released.
                    unsafe { self.inner.synchronise_stream(stream)? };
                }
            }
        }
        Err(Error::Call { call, code: -1, name: "an injected fault".to_owned() })
    }

    fn make(&self, call: &'static str, object: Object, make: impl Fn() -> Result<Handle>) -> Result<Handle> {
        self.admit(call)?;
        make().inspect(|&handle| self.faults.books().alive.push((Some(object), handle, 0..0)))
    }

    /// A release that fails has still taken the object, as the vendors' do when they report an earlier fault.
    fn strike_off(&self, call: &'static str, object: Option<Object>, handle: Handle) -> Result<()> {
        let admitted = self.admit(call);
        let Books { alive, in_flight, misuses, sizes, .. } = &mut *self.faults.books();
        if object == Some(Object::Memory) {
            sizes.remove(&handle);
        }
        let Some(place) = alive.iter().position(|entry| (entry.0, entry.1) == (object, handle)) else {
            misuses.push(format!("{object:?} {handle:#x} was released twice"));
            return admitted;
        };
        let (.., addresses) = alive.swap_remove(place);
        let before = in_flight.len();
        in_flight.retain(|&(stream, host)| {
            !addresses.contains(&host) && (object, handle) != (Some(Object::Stream), stream)
        });
        misuses.extend((in_flight.len() < before).then(|| format!("{call} came while work was in flight")));
        admitted
    }

    fn note_work(&self, stream: Handle, host: *const u8) {
        let mut books = self.faults.books();
        if !books.recording.contains(&stream) {
            books.in_flight.insert((stream, host as usize));
        }
    }

    fn imitation(&self) -> Option<MutexGuard<'_, Imitation>> {
        (!self.inner.has_graphs()).then(|| self.imitation.lock().unwrap_or_else(PoisonError::into_inner))
    }

    unsafe fn destroy(&self, object: Object, handle: Handle) -> Result<()> {
        match self.imitation().filter(|_| object == Object::Graph) {
            Some(mut imitation) => drop(imitation.graphs.remove(&handle)),
            // SAFETY: the caller's promises.
            None => unsafe { self.inner.release(object, handle)? },
        }
        Ok(())
    }
}

// SAFETY, for every block below: the promises of `Driver`'s callers are passed on.
impl Driver for Faulty {
    fn free_memory(&self) -> Result<Option<u64>> {
        self.admit("free_memory").and_then(|()| self.inner.free_memory())
    }

    fn allocate(&self, bytes: usize) -> Result<Handle> {
        let handle = self.make("allocate", Object::Memory, || self.inner.allocate(bytes))?;
        let Books { sizes, most_bytes, .. } = &mut *self.faults.books();
        sizes.insert(handle, bytes);
        *most_bytes = sizes.values().sum::<usize>().max(*most_bytes);
        Ok(handle)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned> {
        self.admit("allocate_pinned")?;
        let pinned = self.inner.allocate_pinned(bytes)?;
        let start = pinned.address as usize;
        self.faults.books().alive.push((None, pinned.handle, start..start + bytes));
        Ok(pinned)
    }

    unsafe fn release_pinned(&self, pinned: Pinned) -> Result<()> {
        self.strike_off("release_pinned", None, pinned.handle)
            .and(unsafe { self.inner.release_pinned(pinned) })
    }

    unsafe fn release(&self, object: Object, handle: Handle) -> Result<()> {
        self.strike_off("release", Some(object), handle).and(unsafe { self.destroy(object, handle) })
    }

    fn create_stream(&self) -> Result<Handle> {
        self.make("create_stream", Object::Stream, || self.inner.create_stream())
    }

    unsafe fn synchronise_stream(&self, stream: Handle) -> Result<()> {
        self.admit("synchronise_stream")?;
        unsafe { self.inner.synchronise_stream(stream)? };
        self.faults.books().in_flight.retain(|work| work.0 != stream);
        Ok(())
    }

    unsafe fn upload(&self, stream: Handle, from: *const u8, to: Handle, bytes: usize) -> Result<()> {
        self.admit("upload")?;
        self.note_work(stream, from);
        unsafe { self.inner.upload(stream, from, to, bytes) }
    }

    unsafe fn download(&self, stream: Handle, from: Handle, to: *mut u8, bytes: usize) -> Result<()> {
        self.admit("download")?;
        self.note_work(stream, to);
        unsafe { self.inner.download(stream, from, to, bytes) }
    }

    unsafe fn copy(&self, stream: Handle, from: Handle, to: Handle, bytes: usize) -> Result<()> {
        self.admit("copy").and_then(|()| unsafe { self.inner.copy(stream, from, to, bytes) })
    }

    fn create_event(&self) -> Result<Handle> {
        self.make("create_event", Object::Event, || self.inner.create_event())
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()> {
        self.admit("record").and_then(|()| unsafe { self.inner.record(stream, event) })
    }

    unsafe fn wait_for(&self, stream: Handle, event: Handle) -> Result<()> {
        self.admit("wait_for").and_then(|()| unsafe { self.inner.wait_for(stream, event) })
    }

    unsafe fn synchronise_event(&self, event: Handle) -> Result<()> {
        self.admit("synchronise_event").and_then(|()| unsafe { self.inner.synchronise_event(event) })
    }

    unsafe fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f64> {
        self.admit("milliseconds_between")?;
        unsafe { self.inner.milliseconds_between(start, end) }
    }

    fn toolchain(&self) -> Result<Toolchain> {
        self.admit("toolchain").and_then(|()| self.inner.toolchain())
    }

    fn compile(&self, source: &str) -> Result<Compiled> {
        self.admit("compile").and_then(|()| self.inner.compile(source))
    }

    fn load_module(&self, code: &[u8]) -> Result<Handle> {
        self.make("load_module", Object::Module, || self.inner.load_module(code))
    }

    fn build_module(&self, source: &str) -> Result<Handle> {
        self.make("build_module", Object::Module, || self.inner.build_module(source))
    }

    unsafe fn function(&self, module: Handle, name: &CStr) -> Result<Handle> {
        self.make("function", Object::Function, || unsafe { self.inner.function(module, name) })
    }

    unsafe fn launch(&self, stream: Handle, function: Handle, shape: Shape, with: &[Argument]) -> Result<()> {
        self.admit("launch")?;
        self.note_work(stream, null());
        if let Some(capture) = self.imitation().as_mut().and_then(|all| all.captures.get_mut(&stream)) {
            capture.push(Launch { function, shape, arguments: with.iter().map(Kept::of).collect() });
            return Ok(());
        }
        unsafe { self.inner.launch(stream, function, shape, with) }
    }

    fn has_graphs(&self) -> bool {
        true
    }

    unsafe fn begin_capture(&self, stream: Handle) -> Result<()> {
        self.admit("begin_capture")?;
        // If the device is lost while it records, its earlier work cannot be waited for.
        unsafe { self.inner.synchronise_stream(stream)? };
        self.faults.books().recording.insert(stream);
        let Some(mut imitation) = self.imitation() else {
            return unsafe { self.inner.begin_capture(stream) };
        };
        imitation.captures.insert(stream, Vec::new());
        Ok(())
    }

    /// The recording ends also if this fails, as the vendors' does.
    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle> {
        self.faults.books().recording.remove(&stream);
        let graph = match self.imitation().as_deref_mut() {
            Some(Imitation { captures, graphs, last_graph }) => {
                *last_graph += 1;
                graphs.insert(*last_graph, captures.remove(&stream).unwrap_or_default());
                *last_graph
            }
            None => unsafe { self.inner.end_capture(stream)? },
        };
        self.make("end_capture", Object::Graph, || Ok(graph))
            .or_else(|error| unsafe { self.destroy(Object::Graph, graph) }.and(Err(error)))
    }

    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<()> {
        self.admit("replay")?;
        self.note_work(stream, null());
        let Some(imitation) = self.imitation() else { return unsafe { self.inner.replay(stream, graph) } };
        imitation.graphs[&graph].iter().try_for_each(|Launch { function, shape, arguments }| {
            let arguments: Vec<_> = arguments.iter().map(Kept::argument).collect();
            unsafe { self.inner.launch(stream, *function, *shape, &arguments) }
        })
    }
}
