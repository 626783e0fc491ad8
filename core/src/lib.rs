//! Everything in itstrack that decides. Internal to `itstrack`: nothing here is a stable API.
//!
//! Each folder imports only from those before it:
//!
//! | Folder | Holds |
//! |---|---|
//! | [`math`] | Arithmetic that gives the same bits everywhere |
//! | [`data`], [`detector`], [`config`] | Clusters, tracks and vertices; layers; cuts |
//! | [`propagation`] | Helix, material, Kalman filter and odds |
//! | [`index`] | Grids of clusters, searches in them, and the work limit |
//! | [`plan`] | The passes of each mode, and the order of the steps |
//! | [`clustering`], [`vertexing`], [`finding`], [`fitting`], [`secondary`] | The stages, each as the work on one item |
//! | [`observer`] | How a back end shows the items of each stage |
//!
//! The loops over items belong to the back ends.
//!
//! A stage's work on one item is a single function, which the kernels call. It is made of look-ups, which take
//! an [`index::EventView`], and of arithmetic, which takes only values, so that the CPU can run it across vector lanes.
//!
//! The files in [`SHARED_SOURCES`] are translated for the kernels, so they keep to a subset of Rust.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

pub mod clustering;
pub mod config;
pub mod data;
pub mod detector;
pub mod finding;
pub mod fitting;
pub mod index;
pub mod math;
pub mod observer;
pub mod plan;
pub mod propagation;
pub mod secondary;
pub mod vertexing;

macro_rules! sources {
    ($($path:literal),* $(,)?) => { &[$((concat!("core/src/", $path), include_str!($path))),*] };
}

/// The path and text of each file that is translated for the kernels.
pub const SHARED_SOURCES: &[(&str, &str)] = sources![
    "math/mod.rs",
    "math/layer_sets.rs",
    "data/limits.rs",
    "data/cluster.rs",
    "data/chips.rs",
    "data/hit_list.rs",
    "data/movement.rs",
    "data/results.rs",
    "data/trail.rs",
    "data/v0.rs",
    "detector/layer.rs",
    "detector/dead_areas.rs",
    "detector/field.rs",
    "config/setup.rs",
    "config/seeding.rs",
    "propagation/helix.rs",
    "propagation/material.rs",
    "propagation/kalman.rs",
    "propagation/surfaces.rs",
    "propagation/bending.rs",
    "propagation/odds.rs",
    "index/grid.rs",
    "index/view.rs",
    "index/search.rs",
    "index/time.rs",
    "index/repeats.rs",
    "index/dead.rs",
    "index/work.rs",
    "clustering/pixels.rs",
    "clustering/sums.rs",
    "clustering/compact.rs",
    "vertexing/lines.rs",
    "vertexing/vertices.rs",
    "vertexing/splitting.rs",
    "vertexing/beam.rs",
    "finding/origin.rs",
    "finding/tracklets.rs",
    "finding/wedge.rs",
    "finding/cells.rs",
    "finding/branch.rs",
    "finding/packed_branch.rs",
    "finding/hole_recovery.rs",
    "finding/roads.rs",
    "finding/following.rs",
    "finding/walk.rs",
    "finding/extension.rs",
    "finding/selection.rs",
    "finding/sharing.rs",
    "finding/overlaps.rs",
    "finding/clones.rs",
    "finding/spill.rs",
    "fitting/hits.rs",
    "fitting/fit.rs",
    "fitting/trails.rs",
    "fitting/tracks.rs",
    "secondary/mothers.rs",
    "secondary/daughters.rs",
    "secondary/pairs.rs",
    "secondary/decay_fit.rs",
    "secondary/v0s.rs",
    "secondary/odds.rs"
];

/// The path and text of the functions that the portability header defines for itself.
pub const PRIMITIVES_SOURCE: (&str, &str) =
    ("core/src/math/primitives.rs", include_str!("math/primitives.rs"));
