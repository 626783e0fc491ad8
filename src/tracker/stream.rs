//! Many frames in flight together.

use super::Tracker;
use crate::base::error::{Error, Result};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

impl Tracker {
    /// Calls `work` on each input, with as many in flight as keep the device busy, and hands the outcomes to
    /// `deliver` in order. `work` gets this tracker or one like it, to load and reconstruct a frame with.
    ///
    /// The inputs are drawn on a thread of their own, and delivered on the caller's, so reading and writing
    /// overlap the work. On a GPU most such frames are replayed as a graph, and have no times by stage.
    /// A fault of the device touches only the frames that meet it.
    ///
    /// ```no_run
    /// # use itstrack::{Backend, Clusters, ReadOptions, Settings, Tracker};
    /// # let files: Vec<std::path::PathBuf> = Vec::new();
    /// let mut tracker = Tracker::new(Settings::default(), Backend::Auto)?;
    /// tracker.stream(
    ///     files.iter().map(|file| Clusters::read(file, &ReadOptions::default())),
    ///     |tracker, clusters| tracker.reconstruct(&tracker.load(&clusters?)?),
    ///     |result| println!("{:?}", result.map(|result| result.tracks().len())),
    /// )?;
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn stream<I: Send, T: Send>(
        &mut self,
        inputs: impl IntoIterator<Item = I, IntoIter: Send>,
        work: impl Fn(&mut Tracker, I) -> T + Sync,
        mut deliver: impl FnMut(T),
    ) -> Result<()> {
        let lasting_warnings = self.warnings.len();
        let (mut inputs, work, this) = (inputs.into_iter(), &work, &mut *self);
        let mut partners = Vec::new();
        let streamed = thread::scope(|scope| {
            let (this, partners) = (this, &mut partners);
            let (feed, arrivals) = sync_channel(0);
            scope.spawn(move || inputs.try_for_each(|input| feed.send(input).ok()));
            // The first goes alone, and shows how much memory a frame takes.
            let Ok(input) = arrivals.recv() else { return Ok(()) };
            let first = work(this, input);
            match this.partners() {
                Ok(made) => *partners = made,
                Err(error) => {
                    deliver(first);
                    return Err(error);
                }
            }

            let (announce, outcomes) = sync_channel(1 + partners.len());
            let desk = Arc::new(Mutex::new((arrivals, announce)));
            for tracker in partners.iter_mut().chain([this]) {
                let desk = desk.clone();
                scope.spawn(move || {
                    while let Some((input, outcome)) = take_turn(&desk) {
                        // Nobody listens only after a panic, which the scope passes on.
                        let _ = outcome.send(work(tracker, input));
                    }
                });
            }
            drop(desk);
            deliver(first);
            outcomes.into_iter().map_while(|outcome| outcome.recv().ok()).for_each(deliver);
            Ok(())
        });
        self.engine.end_stream();
        self.warnings.truncate(lasting_warnings);
        streamed
    }

    fn partners(&mut self) -> Result<Vec<Tracker>> {
        if self.settings.max_memory.is_some() {
            // One frame may need all of it.
            return Ok(Vec::new());
        }
        match self.engine.begin_stream() {
            Ok(engines) => Ok(engines.into_iter().map(|engine| self.with_engine(engine)).collect()),
            Err(fault @ Error::Device { .. }) => {
                self.warnings.push(format!("{}: {fault}; frames go one at a time", self.device()));
                Ok(Vec::new())
            }
            Err(other) => Err(other),
        }
    }
}

/// Where inputs arrive, and where the places of their outcomes are queued in the same order.
type Desk<I, T> = Mutex<(Receiver<I>, SyncSender<Receiver<T>>)>;

/// The next input, and where its outcome goes.
fn take_turn<I, T>(desk: &Desk<I, T>) -> Option<(I, SyncSender<T>)> {
    let (arrivals, announce) = &*desk.lock().ok()?;
    let input = arrivals.recv().ok()?;
    let (outcome, place) = sync_channel(1);
    announce.send(place).ok()?;
    Some((input, outcome))
}
