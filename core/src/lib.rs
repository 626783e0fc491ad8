//! Everything in itstrack that decides. Internal to `itstrack`: nothing here is a stable API.
//!
//! From the ground up:
//!
//! - [`math`], [`helix`], [`material`], [`kalman`] and [`odds`] are the physics.
//! - [`plan`], [`presets`] and [`setup`] say what to do; [`frame`] and [`results`] are what goes in and out.
//! - [`index`], [`scene`] and [`search`] put clusters where they can be found, and [`work`] limits the searching.
//! - [`beam`], [`lines`], [`vertices`], [`tracklets`], [`cells`], [`roads`], [`following`], [`selection`]
//!   and [`fit`] are the stages, each as the work on one item. The loops over items are the back ends'.
//!
//! A stage's work on one item is a single function, which the kernels call. It is made of look-ups, which take
//! a [`scene::Scene`], and of arithmetic, which takes only values, so that the CPU can run it across vector lanes.
//!
//! The files in [`SHARED_SOURCES`] are translated for the kernels, so they keep to a subset of Rust.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

pub mod beam;
pub mod beam_fit;
pub mod branch;
pub mod cells;
pub mod fit;
pub mod follower;
pub mod following;
pub mod frame;
pub mod helix;
pub mod index;
pub mod kalman;
pub mod layer_sets;
pub mod lines;
pub mod material;
pub mod math;
pub mod odds;
pub mod origin;
pub mod outline;
pub mod plan;
pub mod presets;
pub mod residuals;
pub mod results;
pub mod roads;
pub mod scene;
pub mod search;
pub mod selection;
pub mod setup;
pub mod tracklets;
pub mod vertices;
pub mod witness;
pub mod work;

macro_rules! sources {
    ($($path:literal),* $(,)?) => { &[$((concat!("core/src/", $path), include_str!($path))),*] };
}

/// The path and text of each file that is translated for the kernels.
pub const SHARED_SOURCES: &[(&str, &str)] = sources![
    "math.rs",
    "setup.rs",
    "results.rs",
    "scene.rs",
    "index.rs",
    "search.rs",
    "helix.rs",
    "material.rs",
    "kalman.rs",
    "odds.rs",
    "beam.rs",
    "layer_sets.rs",
    "lines.rs",
    "vertices.rs",
    "tracklets.rs",
    "origin.rs",
    "cells.rs",
    "branch.rs",
    "follower.rs",
    "roads.rs",
    "following.rs",
    "selection.rs",
    "work.rs",
    "outline.rs",
    "fit.rs"
];

/// The path and text of the functions whose twins are in the portability header.
pub const PRIMITIVES_SOURCE: (&str, &str) =
    ("core/src/math/primitives.rs", include_str!("math/primitives.rs"));
