//! What a back end is to do, and in which order.

pub mod job;
pub mod presets;
pub mod steps;

pub use job::*;
pub use presets::*;
pub use steps::*;
