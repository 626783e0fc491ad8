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
//! The source follows the same way, and each folder imports only from those before it: `base`, `table`, `geometry`,
//! `clusters`, `input`, `settings`, `backend`, `result`, `tracker`, `output`, `simulate`, `evaluate`, `align`, `calibrate`,
//! `refit`, `report`, `cli`.
//!
//! # Limits
//!
//! Work is split to fit `max_memory`, and below the least that can do, the error says what is needed. A readout
//! frame that passes `work_limit` is no error: it is listed by [`Reconstruction::truncated_rofs`].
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
//! assert_eq!(tracker.reconstruct(&frame)?.truncated_rofs().len(), 0);
//! # Ok::<(), itstrack::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod align;
mod backend;
mod base;
mod calibrate;
mod cli;
mod clusters;
mod evaluate;
#[cfg(all(unix, any(fuzzing, test)))]
pub mod fuzzing;
mod geometry;
mod input;
mod output;
mod refit;
mod report;
mod result;
mod settings;
mod simulate;
mod table;
mod tracker;

pub use align::{AlignOptions, AlignedDetector, AlignmentRound, LayerResiduals, Survey, WeakMode};
/// The version of Arrow that [`Clusters::from_arrow`] and [`Reconstruction::track_table`] speak.
pub use arrow_array;
pub use backend::frame::TimeFrame;
pub use backend::frame_buffer::{FrameBuffer, FrameColumns, FrameKind, FrameLayout};
pub use backend::kernels::KernelOptions;
pub use backend::{Backend, Device};
pub use base::error::{Error, Result};
pub use calibrate::FaultMaps;
pub use cli::run_command;
pub use clusters::{Clusters, Columns};
pub use geometry::alignment::Alignment;
pub use geometry::detector::Detector;
pub use geometry::species::Species;
pub use geometry::units::Units;
pub use input::readout::{ChipTables, CompactCluster, Pixel};
pub use input::{ReadOptions, read_columns};
pub use output::WriteOptions;
pub use output::naming::result_folders;
pub use output::resume::{Progress, StoredRun};
pub use report::Report;
// For the Python package, and no part of the API that is kept.
#[doc(hidden)]
pub use report::Snapshot;
pub use result::clusters::MadeCluster;
pub use result::field::Field;
pub use result::hits::Hit;
pub use result::impact::VertexDca;
pub use result::truncation::{CutShort, TruncatedRof};
pub use result::v0s::V0;
pub use result::views::{View, ViewType};
pub use result::{Parameters, Reconstruction, Track, Vertex};
pub use settings::{Mode, Pass, PerLayer, Pointing, Seeding, Settings};
pub use simulate::{Effect, SimulatedFrame, Simulation, System};
pub use table::Format;
pub use tracker::{FrameInput, Pending, Tracker};
