//! From pixels, or from O2's compact clusters, to clusters at global positions.
//!
//! Pixels that touch at a side or a corner are one cluster. Where repeats are merged, so is a pixel with the same
//! pixel in the next readout frame. Compact clusters are linked only in time, if they share a pixel. A back end
//! finds the connected components in its own way, and numbers them in the order of their first items. All that
//! follows is made of integer sums, so it does not depend on that way.

pub mod compact;
pub mod pixels;
pub mod sums;

pub use compact::*;
pub use pixels::*;
pub use sums::*;
