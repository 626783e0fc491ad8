//! Vertices and fitted tracks from the clusters of a silicon tracker, with the same bits on GPUs and CPUs.
//!
//! A time frame flows one way: [`Clusters`], read from a file or made from arrays, are loaded into a
//! [`TimeFrame`], which a [`Tracker`] turns into a [`Reconstruction`]. This is what `itstrack reco` does:
//!
//! ```
//! use itstrack::{Backend, Clusters, ReadOptions, Settings, Simulation, Tracker, WriteOptions};
//! # let folder = tempfile::tempdir().unwrap();
//! # let (input, output) = (folder.path().join("frame"), folder.path().join("out"));
//! # let mut simulation = Simulation::default();
//! # simulation.rofs = Some(4);
//! # simulation.run(&itstrack::Detector::default())?.write(&input, false)?;
//!
//! let mut tracker = Tracker::new(Settings::default(), Backend::Cpu)?;
//! let clusters = Clusters::read(&input, &ReadOptions::default())?;
//! let frame = tracker.load(&clusters)?;
//! let result = tracker.reconstruct(&frame)?;
//!
//! assert!(result.tracks().any(|track| track.pt > Some(1.0)));
//! result.write(&output, &WriteOptions::default())?;
//! # Ok::<(), itstrack::Error>(())
//! ```
//!
//! Lengths are in cm, momenta in GeV/c and the field in T; z runs along the beam.
//!
//! # Limits
//!
//! Work is split to fit `max_memory`, and below the least that can do, the error says what is needed. A readout
//! frame that passes `work_limit` is no error: it is listed by [`Reconstruction::cut_short`].
//!
//! ```
//! use itstrack::{Backend, Detector, Error, Settings, Simulation, Tracker};
//!
//! let mut simulation = Simulation::default();
//! simulation.rofs = Some(4);
//! let simulated = simulation.run(&Detector::default())?;
//!
//! let mut settings = Settings::default();
//! settings.max_memory = Some(1000);
//! let mut tracker = Tracker::new(settings.clone(), Backend::Cpu)?;
//! let frame = tracker.load(simulated.clusters())?;
//! let Err(Error::Memory { needed, .. }) = tracker.reconstruct(&frame) else { panic!("it fits") };
//!
//! settings.max_memory = Some(needed);
//! tracker.set_settings(settings)?;
//! assert_eq!(tracker.reconstruct(&frame)?.cut_short().len(), 0);
//! # Ok::<(), itstrack::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod artefacts;
mod backend;
mod beam;
mod cli;
mod clusters;
mod compare;
mod cut_short;
mod detector;
mod digest;
mod error;
mod evaluate;
mod frame;
#[cfg(all(unix, any(fuzzing, test)))]
pub mod fuzzing;
mod helix;
mod input;
mod limits;
mod output;
mod propagate;
mod reconstruction;
mod report;
mod screening;
mod settings;
mod simulate;
mod stored;
mod table;
mod tracker;
mod twins;
mod warnings;

/// The version of Arrow that [`Clusters::from_arrow`] and [`Reconstruction::track_table`] speak.
pub use arrow_array;
pub use backend::kernels::KernelOptions;
pub use backend::{Backend, Device};
pub use cli::run_command;
pub use clusters::{Clusters, Columns};
pub use cut_short::CutShort;
pub use detector::Detector;
pub use error::{Error, Result};
pub use frame::TimeFrame;
pub use input::{ReadOptions, Units, read_columns};
pub use output::naming::result_folders;
pub use output::resume::{Progress, StoredRun};
pub use output::{Format, WriteOptions};
pub use reconstruction::{Parameters, Reconstruction, Track, Vertex};
pub use report::Report;
pub use settings::{Mode, Pass, PerLayer, Pointing, Seeding, Settings};
pub use simulate::{SimulatedFrame, Simulation, System};
pub use tracker::Tracker;

/// The number that a person would have typed for this float: 0.1, not 0.10000000149.
fn as_typed(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}
