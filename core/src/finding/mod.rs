//! From clusters to accepted candidates, in the order tracklets, cells, roads, following and selection.

pub mod branch;
pub mod cells;
pub mod following;
pub mod hole_recovery;
pub mod origin;
pub mod roads;
pub mod selection;
pub mod tracklets;

pub use branch::*;
pub use cells::*;
pub use following::*;
pub use hole_recovery::*;
pub use origin::*;
pub use roads::*;
pub use selection::*;
pub use tracklets::*;
