//! Putting clusters where they can be found, and finding them.

pub mod grid;
pub mod search;
pub mod view;
pub mod work;

pub use grid::*;
pub use search::*;
pub use view::*;
pub use work::*;
