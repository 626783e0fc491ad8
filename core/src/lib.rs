//! Everything in itstrack that decides. Internal to `itstrack`: nothing here is a stable API.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

pub mod frame;
pub mod math {
    //! Arithmetic that gives the same bits on every back end.
    mod primitives;
    pub use primitives::*;
}
pub mod plan;
pub mod results;
pub mod setup;

macro_rules! sources {
    ($($path:literal),* $(,)?) => { &[$((concat!("core/src/", $path), include_str!($path))),*] };
}

/// The path and text of each file that is translated for the kernels.
pub const SHARED_SOURCES: &[(&str, &str)] = sources!["setup.rs", "results.rs"];

/// The path and text of the functions whose twins are in the portability header.
pub const PRIMITIVES_SOURCE: (&str, &str) =
    ("core/src/math/primitives.rs", include_str!("math/primitives.rs"));
