//! The detector, as tracks meet it.

pub mod layer;

pub use layer::*;
