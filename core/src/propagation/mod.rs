//! A particle on its way: helix, material, Kalman filter, and the odds of its clusters.

pub mod bending;
pub mod helix;
pub mod kalman;
pub mod material;
pub mod odds;
pub mod surfaces;

pub use bending::*;
pub use helix::*;
pub use kalman::*;
pub use material::*;
pub use odds::*;
pub use surfaces::*;
