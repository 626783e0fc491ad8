//! The kernels, for HIP, CUDA and OpenCL alike. Internal to `itstrack`: nothing here is a stable API.
//!
//! A kernel is a file in `kernels/` and an entry in a `kernels!` list. The entry gives the host its typed
//! arguments, and the file its C signature. [`source`] is the text that a compiler is given.

#![forbid(unsafe_code)]

mod arguments;
mod baked;
pub mod clustering;
pub mod finding;
pub mod fitting;
pub mod index;
pub mod primitives;
pub mod secondary;
mod source;
pub mod time;
pub mod vertexing;

pub use arguments::{
    Absent, Argument, Count, DeviceArray, EventView, In, Kernel, KernelSource, List, Out, OutList, Parameter,
    Tally, Work,
};
pub use baked::Baked;
pub use source::{HIP_OPTIONS, Tuning, prelude, simple_copy_of, source, specialised_source};

/// The constants, types and functions of `itstrack-core`, translated. It belongs after the portability header.
pub const CORE_HEADER: &str = include_str!(concat!(env!("OUT_DIR"), "/core.h"));

/// Every kernel.
pub fn kernels() -> impl Iterator<Item = &'static KernelSource> {
    [
        primitives::KERNELS,
        clustering::KERNELS,
        index::KERNELS,
        time::KERNELS,
        vertexing::KERNELS,
        finding::KERNELS,
        fitting::KERNELS,
        secondary::KERNELS,
    ]
    .into_iter()
    .flatten()
}
