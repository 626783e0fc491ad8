//! From a list of hits to track parameters and residuals.

pub mod derivatives;
pub mod fit;
pub mod hits;
pub mod residuals;
pub mod stored;
pub mod tracks;
pub mod trails;

pub use derivatives::*;
pub use fit::*;
pub use hits::*;
pub use residuals::*;
pub use stored::*;
pub use tracks::*;
pub use trails::*;
