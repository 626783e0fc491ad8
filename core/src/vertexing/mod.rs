//! From lines to the beam position and the vertices.

pub mod beam;
pub mod beam_fit;
pub mod lines;
pub mod merging;
pub mod vertices;

pub use beam::*;
pub use beam_fit::*;
pub use lines::*;
pub use merging::*;
pub use vertices::*;
