//! What any part may need: errors, limits, checksums, and files that appear whole or not at all.

pub mod destination;
pub mod digest;
pub mod error;
pub mod folder;
pub mod inputs;
pub mod limits;
pub mod memory;
pub mod numbers;
mod replace;
pub mod staging;
pub mod stored;
pub mod threads;
