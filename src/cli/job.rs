//! One input's way from its files to those of its result.

use crate::base::error::{Error, Result};
use crate::base::staging;
use crate::{Clusters, Progress, ReadOptions, Reconstruction, Settings, StoredRun, Tracker, WriteOptions};
use std::path::Path;
use std::time::{Duration, Instant};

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

impl Files {
    /// Refuses at once an input whose result could not be written.
    pub fn read(&self, input: &Path, folder: &Path) -> Result<Task<Clusters>> {
        staging::tidy(folder);
        let progress = self.resume.as_ref().map(|Resume { settings, artefacts }| {
            Progress::of(input, folder, settings, &self.read, self.write.format, *artefacts)
        });
        let damage = match progress.transpose()? {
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
        self.options(&damage).check(folder)?;
        let start = Instant::now();
        Ok(Task::Open { made: Clusters::read(input, &self.read)?, reading: start.elapsed(), damage })
    }

    /// Adds the time that it took.
    pub fn write(
        &self,
        task: Task<Reconstruction>,
        folder: &Path,
    ) -> Result<Task<(Reconstruction, Duration)>> {
        match task {
            Task::Done(run) => Ok(Task::Done(run)),
            Task::Open { made, reading, damage } => {
                let start = Instant::now();
                made.write(folder, &self.options(&damage))?;
                Ok(Task::Open { made: (made, start.elapsed()), reading, damage })
            }
        }
    }

    fn options(&self, damage: &Option<String>) -> WriteOptions {
        WriteOptions { overwrite: self.write.overwrite || damage.is_some(), ..self.write.clone() }
    }
}

pub fn reconstruct(tracker: &mut Tracker, task: Result<Task<Clusters>>) -> Result<Task<Reconstruction>> {
    let (clusters, reading, damage) = match task? {
        Task::Done(run) => return Ok(Task::Done(run)),
        Task::Open { made, reading, damage } => (made, reading, damage),
    };
    let start = Instant::now();
    let frame = tracker.load(&clusters)?;
    drop(clusters);
    let reading = reading + start.elapsed();
    let mut result = tracker.reconstruct(&frame)?;
    if let Some(input) = result.info.origin.file.clone().filter(|_| result.artefacts.is_some())
        && let Err(error) = result.add_labels(input)
    {
        result.warnings.push(format!("the tables have no labels: {error}"));
    }
    Ok(Task::Open { made: result, reading, damage })
}
