//! Many frames in flight together.

use super::Tracker;
use super::gate::Gate;
use crate::base::error::Result;
use crate::base::threads::not_started;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

/// What is done with each input of a stream.
pub(crate) struct Stages<R, W, F> {
    /// The most inputs that are under way together.
    pub threads: usize,
    /// The most of them that `work` has together. Each may hold pinned memory.
    pub at_work: usize,
    /// The most that are drawn and not yet delivered.
    pub backlog: usize,
    pub read: R,
    pub work: W,
    pub finish: F,
}

impl Tracker {
    /// Calls `work` on each input, with as many in flight as keep the device busy, and hands the outcomes to
    /// `deliver` in order. `work` gets this tracker or one like it, to load and reconstruct a frame with.
    ///
    /// The inputs are drawn on other threads, and delivered on the caller's, so reading and writing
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
        deliver: impl FnMut(T),
    ) -> Result<()> {
        let threads = self.frames_in_flight();
        let stages = Stages {
            threads,
            at_work: threads,
            backlog: threads,
            read: |input| input,
            work,
            finish: |outcome| outcome,
        };
        self.stream_through(inputs, stages, deliver)
    }

    /// The same, with stages before and after the work, which need no tracker.
    pub(crate) fn stream_through<I: Send, J, K, T: Send>(
        &mut self,
        inputs: impl IntoIterator<Item = I, IntoIter: Send>,
        stages: Stages<impl Fn(I) -> J + Sync, impl Fn(&mut Tracker, J) -> K + Sync, impl Fn(K) -> T + Sync>,
        deliver: impl FnMut(T),
    ) -> Result<()> {
        let (announce, outcomes) = sync_channel(stages.backlog);
        let (desk, gate) =
            (Mutex::new(Some((inputs.into_iter().enumerate(), announce))), Gate::with_places(0));
        let serve = |mut tracker: Tracker| {
            while let Some((nth, input, outcome)) = take_turn(&desk) {
                // The first goes alone, and shows how much memory a frame takes.
                let first = (nth == 0).then(|| gate.open_after(stages.at_work));
                let input = (stages.read)(input);
                let pass = first.unwrap_or_else(|| gate.enter(nth as u64));
                let made = (stages.work)(&mut tracker, input);
                if nth == 0 && tracker.settings.max_memory.is_none() {
                    let _ = tracker.engines.with_one(false, |engine| {
                        tracker.engines.begin_stream(engine);
                        Ok(())
                    });
                }
                drop(pass);
                // Nobody listens only after a panic, which the scope passes on.
                let _ = outcome.send((stages.finish)(made));
            }
        };
        let streamed = thread::scope(|scope| {
            let start = |tracker| thread::Builder::new().spawn_scoped(scope, || serve(tracker)).map(drop);
            start(self.share()).map_err(not_started)?;
            // With fewer threads it is only slower.
            let _ = (1..stages.threads).try_for_each(|_| start(self.share()));
            outcomes.into_iter().map_while(|outcome| outcome.recv().ok()).for_each(deliver);
            Ok(())
        });
        self.engines.with_one(true, |_| streamed)
    }
}

/// The inputs, and where the places of their outcomes are queued in the same order; nothing once all are drawn.
type Desk<I, T> = Mutex<Option<(I, SyncSender<Receiver<T>>)>>;

/// The next input with its number, and where its outcome goes.
fn take_turn<I, T>(desk: &Desk<impl Iterator<Item = (usize, I)>, T>) -> Option<(usize, I, SyncSender<T>)> {
    let mut desk = desk.lock().ok()?;
    let (mut inputs, announce) = desk.take()?;
    let ((nth, input), (outcome, place)) = (inputs.next()?, sync_channel(1));
    announce.send(place).ok()?;
    *desk = Some((inputs, announce));
    Some((nth, input, outcome))
}
