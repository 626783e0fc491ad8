//! The C interface of `itstrack`. `include/itstrack.h` is made from this crate, and is what callers read.
//!
//! # Safety
//!
//! For every function:
//! 1. A pointer is null, or valid for what it is said to hold. Text ends in a zero.
//! 2. A handle came from this library, and is not freed while or before it is used.

#![allow(clippy::missing_safety_doc)]

mod boundary;
mod clusters;
mod frames;
mod growth;
mod options;
mod readout;
mod results;
mod tracker;
mod v0s;
mod views;

pub use boundary::{Status, itstrack_last_error, itstrack_version};
pub use clusters::Clusters;
pub use frames::*;
pub use options::*;
pub use readout::*;
pub use results::*;
pub use tracker::*;
pub use v0s::*;
pub use views::*;
