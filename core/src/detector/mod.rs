//! The detector, as tracks meet it.

pub mod dead_areas;
pub mod field;
pub mod layer;

pub use dead_areas::*;
pub use field::*;
pub use layer::*;
