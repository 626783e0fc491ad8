//! What a back end is to do, and in which order.

mod displaced;
pub mod job;
pub mod multiplicity;
pub mod presets;
pub mod steps;

pub use job::*;
pub use multiplicity::*;
pub use presets::*;
pub use steps::*;
