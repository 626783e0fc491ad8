//! The beam, lines and vertices stages.

pub mod beam;
mod histogram;
pub mod lines;
pub mod vertices;
mod voters;
