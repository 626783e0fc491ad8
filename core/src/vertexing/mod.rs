//! From lines to the beam position and the vertices.

pub mod beam;
pub mod beam_fit;
pub mod impact;
pub mod lines;
pub mod luminous_region;
pub mod merging;
pub mod splitting;
pub mod vertices;

pub use beam::*;
pub use beam_fit::*;
pub use impact::*;
pub use lines::*;
pub use luminous_region::*;
pub use merging::*;
pub use splitting::*;
pub use vertices::*;
