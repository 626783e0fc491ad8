//! The beam, lines and vertices stages.

pub mod beam;
pub mod lines;
pub mod vertices;
