//! The stages of a pass, from tracklets to the selection.

pub mod candidates;
mod cells;
pub mod clones;
mod extension;
pub mod finder;
mod following;
mod hole_recovery;
mod openings;
mod roads;
pub mod selection;
pub mod spill;
mod tracklets;
