//! From clusters to accepted candidates, in the order tracklets, cells, roads, following and selection.

pub mod branch;
pub mod cells;
pub mod clones;
pub mod extension;
pub mod following;
pub mod hole_recovery;
pub mod origin;
pub mod overlaps;
mod packed_branch;
pub mod roads;
pub mod selection;
pub mod sharing;
pub mod spill;
pub mod tracklets;
pub mod walk;
mod wedge;

pub use branch::*;
pub use cells::*;
pub use clones::*;
pub use extension::*;
pub use following::*;
pub use hole_recovery::*;
pub use origin::*;
pub use overlaps::*;
pub use packed_branch::*;
pub use roads::*;
pub use selection::*;
pub use sharing::*;
pub use spill::*;
pub use tracklets::*;
pub use walk::*;
pub use wedge::*;
