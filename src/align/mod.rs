//! Finding where the sensors are from the tracks. The least-squares fit itself is in `itstrack-align`.

mod file;
mod model;
mod outcome;
mod rounds;
mod survey;

pub(crate) use file::AlignmentFile;
pub use outcome::{AlignedDetector, AlignmentRound, LayerResiduals, WeakMode};
pub use survey::Survey;

use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::tracker::Tracker;
use rounds::Job;

/// How [`Tracker::align`] goes about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlignOptions {
    /// How well the bodies are placed beforehand. A body with few tracks stays this near to its parent.
    pub survey: Survey,
    /// The most times that it reconstructs and fits.
    pub max_rounds: usize,
    /// Whether to fix the curl by demanding that both charges scatter alike at the same momentum.
    pub scattering_constraint: bool,
}

impl Default for AlignOptions {
    fn default() -> AlignOptions {
        AlignOptions { survey: Survey::default(), max_rounds: 12, scattering_constraint: true }
    }
}

impl Tracker {
    /// Finds where the sensors are from the tracks of so many `inputs`, as `itstrack align` does.
    ///
    /// Only one input is held at a time, so `read` is asked for each of several in every round, and must give the
    /// same clusters each time. They need [`ReadOptions::keep_chips`](crate::ReadOptions::keep_chips), or only whole
    /// layers are aligned. `progress` is told of each round, and an error from it ends the work.
    ///
    /// ```no_run
    /// use itstrack::{AlignOptions, Backend, Clusters, ReadOptions, Settings, Tracker};
    ///
    /// let mut options = ReadOptions::default();
    /// options.keep_chips = true;
    /// let folders = ["field-up", "field-down"];
    /// let read = |nth: usize| Clusters::read(folders[nth], &options);
    ///
    /// let mut tracker = Tracker::new(Settings::default(), Backend::Auto)?;
    /// let aligned = tracker.align(folders.len(), read, &AlignOptions::default(), |_| Ok(()))?;
    /// aligned.write("alignment.csv", false)?;
    ///
    /// let frame = tracker.load(&read(0)?.with_alignment(aligned.alignment())?)?;
    /// let result = tracker.reconstruct(&frame)?;
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn align(
        &mut self,
        inputs: usize,
        mut read: impl FnMut(usize) -> Result<Clusters>,
        options: &AlignOptions,
        mut progress: impl FnMut(&AlignmentRound) -> Result<()>,
    ) -> Result<AlignedDetector> {
        if inputs == 0 || options.max_rounds == 0 {
            return Err(Error::Settings("an alignment takes at least one input, and one round".into()));
        }
        let settings = self.settings().clone();
        let outcome = Job::new(self, inputs, &mut read, options).and_then(|job| job.run(&mut progress));
        self.set_settings(settings)?;
        outcome
    }
}
