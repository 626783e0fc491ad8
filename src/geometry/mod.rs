//! Where things are: a detector's layers, chips and field, a particle's path between them, and units of length.

pub mod alignment;
pub mod calibration;
pub mod chips;
pub mod detector;
pub mod dictionary;
pub mod field;
pub mod field_file;
pub mod flight;
pub mod helix;
mod layer;
pub mod matrix;
pub mod species;
pub mod units;
