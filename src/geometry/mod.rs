//! Where things are: a detector's layers, a particle's path between them, and units of length.

pub mod detector;
pub mod helix;
pub mod units;
