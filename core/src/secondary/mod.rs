//! V0s: the decays of K⁰ₛ and Λ, and the conversions of photons.
//!
//! ```text
//! tracks ─▶ daughters ─▶ pairs ─▶ the fit under each mother ─▶ its odds ─▶ the best V0 of each track
//! ```

pub mod daughters;
pub mod decay_fit;
pub mod mothers;
pub mod odds;
pub mod pairs;
pub mod v0s;

pub use daughters::*;
pub use decay_fit::*;
pub use mothers::*;
pub use odds::*;
pub use pairs::*;
pub use v0s::*;
