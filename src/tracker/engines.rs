//! The pipelines of one device, at which the frames in flight take turns.

use crate::backend::host_memory::HostMemory;
use crate::backend::{Device, Engine};
use crate::base::error::{Error, Result};
use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// There is one until frames wait for each other. It then shows how many more pay, for frames like its last.
pub struct Engines {
    pub device: Device,
    /// Whether a frame has been looked at for dead areas, and the last one showed none.
    pub had_no_dead_areas: AtomicBool,
    state: Mutex<State>,
    has_changed: Condvar,
}

struct State {
    idle: Vec<Box<dyn Engine>>,
    busy: usize,
    is_streaming: bool,
    /// A lost device is opened again by one engine, which then gets new partners. So does one whose frames have grown.
    needs_partners: bool,
    /// Frames get an engine in the order of their asking.
    next_ticket: u64,
    served: u64,
    memory: HostMemory,
    /// Why there is only one, if more were wanted.
    warning: Option<String>,
}

/// An engine that is in use. It goes back also after a panic.
struct Turn<'a> {
    engine: Option<Box<dyn Engine>>,
    engines: &'a Engines,
}

impl Engines {
    pub fn new(engine: Box<dyn Engine>) -> Engines {
        let (device, memory) = (engine.device().clone(), engine.host_memory());
        let state = State {
            idle: vec![engine],
            busy: 0,
            is_streaming: false,
            needs_partners: false,
            next_ticket: 0,
            served: 0,
            memory,
            warning: None,
        };
        Engines {
            device,
            had_no_dead_areas: false.into(),
            state: Mutex::new(state),
            has_changed: Condvar::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn memory(&self) -> HostMemory {
        self.state().memory.clone()
    }

    pub fn warning(&self) -> Option<String> {
        self.state().warning.clone()
    }

    /// Waits for an engine, and lends it to `work`. If that is to be `alone`, all others are released first.
    pub fn with_one<T>(&self, alone: bool, work: impl FnOnce(&mut dyn Engine) -> Result<T>) -> Result<T> {
        let mut state = self.state();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        let must_wait = |state: &mut State| {
            state.served != ticket
                || state.idle.is_empty()
                || (state.busy > 0 && (alone || state.needs_partners))
        };
        let mut state = self.has_changed.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        let mut engine = state.idle.pop().expect("it has waited for one");
        if alone || state.needs_partners {
            state.idle.clear();
            engine.end_stream();
            (state.is_streaming, state.needs_partners, state.warning) = (false, false, None);
        }
        (state.served, state.busy) = (ticket + 1, state.busy + 1);
        drop(state);
        self.has_changed.notify_all();

        let mut turn = Turn { engine: None, engines: self };
        let engine = turn.engine.insert(engine);
        let outcome = work(&mut **engine);
        let is_lost = matches!(outcome, Err(Error::Device { is_lost: true, .. }));
        self.state().needs_partners |= is_lost || engine.has_outgrown_stream();
        outcome
    }

    /// Adds the partners of `engine`, which is lent out, unless it has them.
    pub fn begin_stream(&self, engine: &mut dyn Engine) {
        if std::mem::replace(&mut self.state().is_streaming, true) {
            return;
        }
        match engine.begin_stream() {
            Ok(partners) => self.state().idle.extend(partners),
            Err(fault) => {
                self.state().warning = Some(format!("{}: {fault}; frames go one at a time", self.device))
            }
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.engines.state();
        if let Some(engine) = self.engine.take() {
            state.memory = engine.host_memory();
            state.idle.push(engine);
        }
        state.busy -= 1;
        self.engines.has_changed.notify_all();
    }
}
