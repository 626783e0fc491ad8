//! What a back end is to do, and in which order.

mod displaced;
pub mod end_caps;
pub mod job;
pub mod multiplicity;
pub mod order;
pub mod presets;
pub mod routes;
pub mod steps;

pub use end_caps::*;
pub use job::*;
pub use multiplicity::*;
pub use order::*;
pub use presets::*;
pub use routes::*;
pub use steps::*;
