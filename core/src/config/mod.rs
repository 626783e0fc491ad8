//! The settings, as plain data that the kernels read.

pub mod seeding;
pub mod setup;

pub use seeding::*;
pub use setup::*;
