//! GPU drivers and the GPU pipeline. Internal to `itstrack`: nothing here is a stable API.
//!
//! From the bottom up:
//!
//! 1. `driver::sys`: bindgen's bindings for the HIP runtime and hiprtc, loaded at run time.
//! 2. `driver`: calls that return [`Result`], behind one trait. HIP and CUDA share one table of
//!    functions and all the code above it; OpenCL is the trait's other implementation.
//! 3. [`Device`], [`Buffer`], [`HostBuffer`], [`Stream`], [`Event`], [`Graph`] and [`Module`]: safe, owning types.
//! 4. [`Queue`] launches the kernels of the list by their typed arguments, and [`primitives`] are the
//!    device-wide algorithms.
//! 5. [`supply`] loads the kernels from a compiler, or from the cache or a bundle of [`store`].
//! 6. [`Pipeline`] reconstructs time frames.

#![deny(unsafe_code)]

mod api;
#[allow(unsafe_code)]
mod device;
#[allow(unsafe_code)]
mod driver;
mod error;
mod pipeline;
pub mod primitives;
mod probe;
mod queue;
pub mod store;
pub mod supply;

pub use api::Api;
pub use device::{Buffer, Copies, Device, Event, Graph, HostBuffer, Module, Stream};
pub use driver::{Compiled, Compiler, DeviceInfo, Faults, Toolchain, devices, shrink_stacks};
pub use error::{Error, Result};
pub use itstrack_hip_kernels::Tuning;
pub use pipeline::{Need, Output, Pipeline, Pool};
pub use probe::probe_arithmetic;
pub use queue::{Grid, Queue};
