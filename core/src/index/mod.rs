//! Putting clusters where they can be found, and finding them.

pub mod dead;
pub mod dead_map;
pub mod grid;
pub mod repeats;
pub mod search;
pub mod time;
pub mod view;
pub mod work;

pub use dead::*;
pub use dead_map::*;
pub use grid::*;
pub use repeats::*;
pub use search::*;
pub use time::*;
pub use view::*;
pub use work::*;
