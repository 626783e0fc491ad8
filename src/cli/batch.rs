//! `itstrack reco` on many inputs, which are read, reconstructed and written side by side, on one device or several.

use super::console;
use super::job::{Files, Task, Unwritten, Written, reconstruct};
use super::queue::InputQueue;
use super::read_ahead::{ReadAhead, inputs_that_fit};
use super::summary::tell_task;
use crate::Tracker;
use crate::base::error::{Error, Result};
use crate::tracker::{FEWEST_IN_FLIGHT, Stages};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

/// The inputs of one device that are read, reconstructed or written together, and those that are reconstructed.
const MOST_UNDER_WAY: usize = 16;
const AT_WORK: usize = 4;
/// So many inputs may finish before an earlier one that is slow, whose line comes first.
const BACKLOG_PER_THREAD: usize = 4;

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
    read: Mutex<ReadAhead>,
    devices: usize,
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
    read: ReadAhead,
) -> Result<Tally> {
    let queue = InputQueue::new(inputs.len(), trackers.len());
    let batch = Batch {
        files,
        inputs,
        folders,
        queue,
        read: Mutex::new(read),
        devices: trackers.len(),
        start: Instant::now(),
        tally: Mutex::default(),
    };
    batch.queue.run(trackers, |place, tracker| batch.work(place, tracker))?;
    Ok(batch.tally.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Batch<'_> {
    /// One round of the tracker in this `place`.
    fn work(&self, place: usize, tracker: &mut Tracker) -> Result<()> {
        let (device, known_warnings) = (tracker.device().clone(), tracker.warnings.clone());
        let drawn = std::iter::from_fn(|| self.queue.draw(place));
        let read = |number: usize| {
            let ahead = self.read.lock().unwrap_or_else(PoisonError::into_inner).remove(&number);
            (number, ahead.unwrap_or_else(|| self.files.read(&self.inputs[number], &self.folders[number])))
        };
        let work = |tracker: &mut Tracker, (number, task)| (number, reconstruct(tracker, task));
        let finish = |(number, task): (usize, Result<Task<Unwritten>>)| {
            let input = &self.inputs[number];
            match &task {
                Err(fault @ (Error::Device { .. } | Error::Memory { limit: None, .. }))
                    if self.queue.hand_back(place, number) =>
                {
                    return Err(format!("{device}: {fault}; {} goes to another device", input.display()));
                }
                Ok(Task::Open { made, .. }) if *made.result.device() != device => self.queue.rest(place),
                _ => {}
            }
            Ok((number, task.and_then(|task| self.files.write(task, input, &self.folders[number]))))
        };
        let threads = self.threads_for(tracker);
        let stages =
            Stages { threads, at_work: AT_WORK, backlog: BACKLOG_PER_THREAD * threads, read, work, finish };
        tracker.stream_through(drawn, stages, |outcome| match outcome {
            Ok((number, written)) => self.tell(number, written, &known_warnings),
            Err(handed_back) => console::warning(handed_back),
        })
    }

    /// The inputs that one device has under way. A GPU waits for the files, so it gets as many as the cores can serve.
    fn threads_for(&self, tracker: &Tracker) -> usize {
        let (fewest, most) =
            (FEWEST_IN_FLIGHT, if tracker.is_one_at_a_time() { FEWEST_IN_FLIGHT } else { MOST_UNDER_WAY });
        (rayon::current_num_threads().min(inputs_that_fit()) / self.devices)
            .clamp(fewest, most)
            .min(self.inputs.len().div_ceil(self.devices))
    }

    fn tell(&self, number: usize, written: Result<Task<Written>>, known_warnings: &[String]) {
        let (all, folder) = (self.inputs.len(), &self.folders[number]);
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
