//! `itstrack reco` on many inputs, which are read, reconstructed and written side by side, on one device or several.

use super::console;
use super::job::{Files, Task, reconstruct};
use super::queue::InputQueue;
use super::summary::tell_task;
use crate::base::error::{Error, Result};
use crate::{Reconstruction, Tracker};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

#[derive(Default)]
pub struct Tally {
    done: usize,
    pub skipped: usize,
    pub failed: usize,
}

struct Batch<'a> {
    files: &'a Files,
    inputs: &'a [PathBuf],
    folders: &'a [PathBuf],
    queue: InputQueue,
    start: Instant,
    /// Whoever holds it may print, so that the lines of an input stay together.
    tally: Mutex<Tally>,
}

/// Takes each input to the folder in its place.
pub fn run(
    trackers: &mut [Tracker],
    files: &Files,
    inputs: &[PathBuf],
    folders: &[PathBuf],
) -> Result<Tally> {
    let queue = InputQueue::new(inputs.len(), trackers.len());
    let batch = Batch { files, inputs, folders, queue, start: Instant::now(), tally: Mutex::default() };
    batch.queue.run(trackers, |place, tracker| batch.work(place, tracker))?;
    Ok(batch.tally.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Batch<'_> {
    /// One round of the tracker in this `place`.
    fn work(&self, place: usize, tracker: &mut Tracker) -> Result<()> {
        let (device, known_warnings) = (tracker.device().clone(), tracker.warnings.clone());
        let drawn = std::iter::from_fn(|| self.queue.draw(place));
        let read = drawn.map(|number| (number, self.files.read(&self.inputs[number], &self.folders[number])));
        let work = |tracker: &mut Tracker, (number, task)| (number, reconstruct(tracker, task));
        tracker.stream(read, work, |(number, task)| {
            match &task {
                Err(fault @ (Error::Device { .. } | Error::Memory { limit: None, .. }))
                    if self.queue.hand_back(place, number) =>
                {
                    let input = self.inputs[number].display();
                    return console::warning(format_args!(
                        "{device}: {fault}; {input} goes to another device"
                    ));
                }
                Ok(Task::Open { made, .. }) if *made.device() != device => self.queue.rest(place),
                _ => {}
            }
            self.finish(number, task, &known_warnings);
        })
    }

    fn finish(&self, number: usize, task: Result<Task<Reconstruction>>, known_warnings: &[String]) {
        let (all, folder) = (self.inputs.len(), &self.folders[number]);
        let written = task.and_then(|task| self.files.write(task, &self.inputs[number], folder));
        let is_skipped = matches!(written, Ok(Task::Done(_)));

        let Tally { done, skipped, failed } = &mut *self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        *skipped += usize::from(is_skipped);
        *failed += usize::from(written.is_err());
        console::tell(format_args!("[{done}/{all}] {}", self.inputs[number].display()));
        written.map_or_else(console::error, |task| tell_task(task, folder, known_warnings, |_| ()));
        let seconds_left =
            self.start.elapsed().as_secs_f64() / (*done - *skipped) as f64 * (all - *done) as f64;
        if !is_skipped && seconds_left >= 5.0 {
            console::tell(format_args!("about {seconds_left:.0} s to go"));
        }
    }
}
