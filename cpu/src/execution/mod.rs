//! Threads, vector lanes, memory, and the counting of time and work.

pub mod job;
pub mod lanes;
pub mod memory;
pub mod schedule;
pub mod timer;
pub mod vectors;
pub mod work;
