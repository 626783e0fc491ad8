//! One input's way from its files to those of its result.

use crate::base::error::{Error, Result};
use crate::base::{memory, staging};
use crate::output::Contents;
use crate::{Clusters, Progress, ReadOptions, Reconstruction, Settings, StoredRun, Tracker, WriteOptions};
use std::path::Path;
use std::time::{Duration, Instant};

/// About what a cluster takes in a time frame, and a track in its table.
const FRAME_ROW_BYTES: u64 = 24;
const TRACK_ROW_BYTES: u64 = 300;

/// How inputs are read, and results stored.
pub struct Files {
    pub read: ReadOptions,
    pub write: WriteOptions,
    pub resume: Option<Resume>,
}

/// What else an earlier result must have been made with, for its input to be skipped.
pub struct Resume {
    pub settings: Settings,
    pub artefacts: bool,
}

/// An input on its way from file to file.
pub enum Task<T> {
    Done(StoredRun),
    Open {
        made: T,
        reading: Duration,
        /// What is wrong with the result that this one replaces.
        damage: Option<String>,
    },
}

/// A result that waits to be stored.
pub struct Unwritten {
    /// Without its tracks and clusters, if there are `contents`.
    pub result: Reconstruction,
    contents: Option<Contents>,
    tracks: usize,
    /// What the making of the contents took.
    writing: Duration,
}

impl Unwritten {
    /// A GPU's tracks lie in pinned memory, which is slow to get and to free, so they must not wait for the disk.
    fn new(mut result: Reconstruction) -> Unwritten {
        let (start, tracks) = (Instant::now(), result.tracks().len());
        let contents = result.contents();
        if contents.is_some() {
            release(&mut result);
        }
        Unwritten { result, contents, tracks, writing: start.elapsed() }
    }
}

fn release(result: &mut Reconstruction) {
    (result.output.tracks, result.output.clusters, result.artefacts) = Default::default();
}

/// What is kept of a stored result, until it is its turn to be told of.
pub struct Written {
    /// Without its tracks, clusters and artefacts, whose memory the next frames need.
    pub rest: Reconstruction,
    pub tracks: usize,
    pub writing: Duration,
}

impl Files {
    /// Refuses at once an input whose result could not be written.
    pub fn read(&self, input: &Path, folder: &Path) -> Result<Task<Clusters>> {
        staging::tidy(folder);
        let damage = match self.progress(input, folder).transpose()? {
            Some(Progress::Done(run)) => return Ok(Task::Done(run)),
            Some(Progress::Different(difference)) if !self.write.overwrite => {
                return Err(Error::Output(format!(
                    "{} holds another result: {difference}; pass --overwrite to replace it, or choose another folder",
                    folder.display()
                )));
            }
            Some(Progress::Damaged(damage)) => Some(damage),
            _ => None,
        };
        if let Err(refusal) = self.options(&damage).check(folder) {
            return self.unless_done(refusal, input, folder);
        }
        let start = Instant::now();
        Ok(Task::Open { made: Clusters::read(input, &self.read)?, reading: start.elapsed(), damage })
    }

    pub fn write(&self, task: Task<Unwritten>, input: &Path, folder: &Path) -> Result<Task<Written>> {
        match task {
            Task::Done(run) => Ok(Task::Done(run)),
            Task::Open { made: Unwritten { mut result, contents, tracks, writing }, reading, damage } => {
                let (start, options) = (Instant::now(), self.options(&damage));
                let written = match contents {
                    Some(contents) => contents.write(folder, &options),
                    None => result.write(folder, &options),
                };
                if let Err(refusal) = written {
                    return self.unless_done(refusal, input, folder);
                }
                release(&mut result);
                let made = Written { rest: result, tracks, writing: writing + start.elapsed() };
                Ok(Task::Open { made, reading, damage })
            }
        }
    }

    /// How far the work has come, if that matters, once no other run is writing the folder.
    fn progress(&self, input: &Path, folder: &Path) -> Option<Result<Progress>> {
        let Resume { settings, artefacts } = self.resume.as_ref()?;
        staging::wait_for(folder);
        Some(Progress::of(input, folder, settings, &self.read, self.write.format, *artefacts))
    }

    /// Another run that resumes the same job may have stored this very result meanwhile.
    fn unless_done<T>(&self, refusal: Error, input: &Path, folder: &Path) -> Result<Task<T>> {
        match self.progress(input, folder) {
            Some(Ok(Progress::Done(run))) => Ok(Task::Done(run)),
            _ => Err(refusal),
        }
    }

    fn options(&self, damage: &Option<String>) -> WriteOptions {
        WriteOptions { overwrite: self.write.overwrite || damage.is_some(), ..self.write.clone() }
    }
}

pub fn reconstruct(tracker: &mut Tracker, task: Result<Task<Clusters>>) -> Result<Task<Unwritten>> {
    let (clusters, reading, damage) = match task? {
        Task::Done(run) => return Ok(Task::Done(run)),
        Task::Open { made, reading, damage } => (made, reading, damage),
    };
    let (start, file) = (Instant::now(), clusters.origin.file.clone());
    let too_large =
        |problem| Error::Input(format!("{}: {problem}", file.as_deref().unwrap_or(Path::new("")).display()));
    memory::require(clusters.len() as u64 * FRAME_ROW_BYTES).map_err(too_large)?;
    let frame = tracker.load(&clusters)?;
    drop(clusters);
    let reading = reading + start.elapsed();
    let mut result = tracker.reconstruct(&frame)?;
    drop(frame);
    memory::require(result.tracks().len() as u64 * TRACK_ROW_BYTES).map_err(too_large)?;
    if let Some(input) = file.filter(|_| result.artefacts.is_some())
        && let Err(error) = result.add_labels(input)
    {
        result.warnings.push(format!("the tables have no labels: {error}"));
    }
    Ok(Task::Open { made: Unwritten::new(result), reading, damage })
}
