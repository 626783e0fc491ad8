//! Where things are: a detector's layers and chips, a particle's path between them, and units of length.

pub mod alignment;
pub mod calibration;
pub mod chips;
pub mod detector;
pub mod dictionary;
pub mod helix;
pub mod matrix;
pub mod species;
pub mod units;
