//! The global least-squares fit of an alignment. Internal to `itstrack`: nothing here is a stable API.
//!
//! Each track is linearised about its fit, and its own parameters and its scattering are eliminated, as in
//! Millepede. What remains of it goes to temporary files, the [`Records`]. The normal equations of the [`Bodies`]
//! are never formed: [`solve`] runs conjugate gradients, and reads the records once in each iteration.
//!
//! A movement is six numbers in the global frame: a shift `t` and a rotation vector `ω`, which take the point `p`
//! to `p + t + ω × p`. A body's movement includes those of the bodies that carry it.
//!
//! Every sum is taken in an order that does not depend on the number of threads.

#![forbid(unsafe_code)]

mod algebra;
mod bodies;
mod elimination;
mod equations;
mod group;
mod modes;
mod records;
mod residuals;
mod solver;

pub use algebra::Six;
pub use bodies::{Bodies, Body, Extent, Sensor};
pub use modes::WeakMode;
pub use records::{Records, Sample};
pub use residuals::Histogram;
pub use solver::{Solution, solve};
