//! What goes into a back end, and what comes out of it.

pub mod chips;
pub mod cluster;
pub mod frame;
pub mod hit_list;
pub mod limits;
pub mod movement;
pub mod readout;
pub mod results;
pub mod summary;
pub mod trail;
pub mod v0;

pub use chips::*;
pub use cluster::*;
pub use frame::*;
pub use hit_list::*;
pub use limits::*;
pub use movement::*;
pub use readout::*;
pub use results::*;
pub use summary::*;
pub use trail::*;
pub use v0::*;
